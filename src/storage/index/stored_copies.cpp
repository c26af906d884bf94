#include "storage/index/stored_copies.h"

#include "base/ranges.h"
#include "duck/vectors/keys.h"
#include "storage/index/weighted_rows.h"
#include "storage/stored_values.h"
#include "storage/versions.h"

namespace ingot::storage {
namespace {

using duck::Indexes;
using duck::RowBatch;

// The few columns that best tell rows apart. Text is slow to scan, and counts for less.
RowBatch::Positions most_selective(const TableReader& reader, const catalog::Object& table,
                                   const std::vector<int>& columns, int64_t rows) {
  constexpr size_t kMostColumns = 4;
  constexpr double kAllowanceForCorrelation = 1000;
  std::multimap<double, size_t, std::greater<>> by_worth;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Type& type = column_with_id(table, columns[i]).type;
    const auto distinct = static_cast<double>(reader.distinct_count(stored_name(columns[i])));
    by_worth.emplace(distinct / (type.is_text() || type.is_json() ? 2 : 1), i);
  }
  RowBatch::Positions key;
  double combinations = 1;
  for (const auto& [worth, position] : by_worth) {
    key.push_back(position);
    combinations *= std::max(worth, 2.0);
    const double needed =
        static_cast<double>(rows) * (key.size() == 1 ? 0.4 : kAllowanceForCorrelation);
    if (combinations >= needed || key.size() == kMostColumns) break;
  }
  return key;
}

/// The key by which each table's rows are found. It is kept until the table has grown a good deal,
/// since another key needs another index. Thread-safe.
class RowKeys {
 public:
  RowBatch::Positions get(const TableReader& reader, const catalog::Catalog& catalog,
                          ObjectId table, const std::vector<int>& columns) {
    constexpr int64_t kGrowth = 4;
    const int64_t rows = catalog.state(table).rows();
    const std::scoped_lock lock(mutex_);
    Choice& choice = choices_[table];
    if (choice.columns != columns || rows > kGrowth * choice.rows)
      choice = {columns, rows, most_selective(reader, catalog.get(table), columns, rows)};
    return choice.key;
  }

 private:
  struct Choice {
    std::vector<int> columns;
    int64_t rows = 0;
    RowBatch::Positions key;
  };

  std::mutex mutex_;
  std::map<ObjectId, Choice> choices_;
};

}  // namespace

// A row may have far more copies than are to be removed, so the search starts with a small quota.
StoredRows find_copies(Transaction& transaction, ObjectId table, const std::vector<int>& columns,
                       const RowBatch& removals) {
  constexpr size_t kQuotaGrowth = 16;
  TableReader reader = TableReader::live(transaction, table);
  const RowBatch::Positions key =
      transaction.warehouse().shared<RowKeys>().get(reader, transaction.catalog(), table, columns);
  const IndexKey index{mapped(key, [&](size_t i) { return stored_name(columns[i]); })};
  const duck::Groups wanted(unweighted(removals), duck::Equality::Exact);
  for (size_t rows_per_key = kQuotaGrowth;; rows_per_key *= kQuotaGrowth) {
    Quota quota{rows_per_key};
    const duck::Addresses candidates = reader.find(index, removals.with_columns(key), &quota);
    const RowBatch stored = reader.read(mapped(columns, stored_name), candidates);
    const Indexes matches = wanted.find(stored);
    std::vector<int64_t> lacking = mapped(weights_of(removals), std::negate());
    Indexes taken;
    for (uint32_t row = 0; row < matches.size(); ++row) {
      if (matches[row] != duck::kNoRow && lacking[matches[row]]-- > 0) taken.push_back(row);
    }
    if (std::ranges::max(lacking) <= 0)
      return {chosen(candidates, taken), columns, stored.with_rows(taken)};
    if (!quota.is_exceeded)
      throw internal_error("rows that should be removed are not in the table");
  }
}

}  // namespace ingot::storage
