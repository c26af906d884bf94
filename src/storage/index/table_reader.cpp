#include "storage/index/table_reader.h"

#include <numeric>

#include "base/ranges.h"
#include "duck/vectors/keys.h"
#include "engine/stored_names.h"
#include "storage/index/column_copy.h"
#include "storage/index/stamp_index.h"

namespace ingot::storage {
namespace {

using duck::Addresses;
using duck::RowBatch;

void require_own_rows(Transaction& transaction, ObjectId table) {
  if (transaction.catalog().storage(table).shared)
    throw needs_statements(transaction.catalog().display_name(table) +
                           " is a clone that has not been written");
}

Error too_many_rows(size_t most) {
  return needs_statements(
      fmt::format("one of its steps has more than the {} that fit in its share of memory",
                  counted(static_cast<int64_t>(most), "row")));
}

}  // namespace

size_t most_batch_rows(Transaction& transaction, size_t width) {
  constexpr size_t kMemoryPerValue = 128;
  const size_t values =
      std::min(transaction.warehouse().options().most_batch_values,
               transaction.connection().local().raw().memory_limit() / kMemoryPerValue);
  return values / std::max<size_t>(width, 1);
}

void require_room(Transaction& transaction, size_t rows, size_t width) {
  if (const size_t most = most_batch_rows(transaction, width); rows > most)
    throw too_many_rows(most);
}

Addresses chosen(const Addresses& addresses, const duck::Indexes& rows) {
  return mapped(rows, [&](uint32_t row) { return addresses[row]; });
}

// A read of more rows is left to a statement, which scans on all cores.
TableReader::TableReader(Transaction& transaction, ObjectId owner, Strings name, Rows rows)
    : transaction_(transaction),
      access_{transaction.connection().local(),
              transaction.warehouse().indexes(),
              transaction.number(),
              owner,
              std::move(name),
              rows == Rows::Versioned,
              transaction.warehouse().options().index_memory_limit.value_or(
                  transaction.connection().local().raw().memory_limit())},
      most_rows_(most_batch_rows(transaction, 16)) {}

TableReader TableReader::live(Transaction& transaction, ObjectId table) {
  require_own_rows(transaction, table);
  return {transaction, table, engine::live_table(table), Rows::Versioned};
}

// Removed rows count as unversioned, since Coverage needs an identity and a version to tell rows
// apart, and one transaction may remove several rows that share both.
TableReader TableReader::removed(Transaction& transaction, ObjectId table) {
  require_own_rows(transaction, table);
  return {transaction, table, engine::removed_table(table), Rows::Unversioned};
}

TableReader TableReader::stage(Transaction& transaction, ObjectId table, size_t stage) {
  return {transaction, table, engine::stage_table(table, stage), Rows::Unversioned};
}

Addresses TableReader::within_limit(Addresses addresses) const {
  if (addresses.size() > most_rows_) throw too_many_rows(most_rows_);
  return addresses;
}

Addresses TableReader::all_committed(Quota& quota) const {
  constexpr duck::Address kRowsPerStep = 1 << 14;
  Addresses all;
  for (duck::Address start = 0; start < access_.end; start += kRowsPerStep) {
    Addresses step(std::min(kRowsPerStep, access_.end - start));
    std::iota(step.begin(), step.end(), start);
    append(all, access_.table.visible(step));
    if (all.size() > quota.rows_per_key) {
      quota.is_exceeded = true;
      all.resize(quota.rows_per_key);
      break;
    }
    all = within_limit(std::move(all));
  }
  return all;
}

Addresses TableReader::find(const IndexKey& key, const RowBatch& keys, Quota* quota) {
  Quota unlimited;
  if (!quota) quota = &unlimited;
  const Addresses own = within_limit(access_.table.uncommitted());
  if (key.columns.empty()) return within_limit(concatenated(all_committed(*quota), own));
  const std::string expression =
      key.values ? access_.connection.time_zone() + key.values->text() : "";
  Addresses found = access_.cache.entry<KeyIndex>(access_, key.columns, expression)
                        ->find(access_, key, keys, *quota, most_rows_);
  if (!own.empty()) {
    const duck::Indexes groups = duck::Groups(keys, duck::Equality::Sql)
                                     .find(key.of(access_.connection, read(key.columns, own)));
    for (size_t row = 0; row < own.size(); ++row) {
      if (groups[row] != duck::kNoRow) found.push_back(own[row]);
    }
  }
  return within_limit(std::move(found));
}

std::shared_ptr<OrderedIndex> TableReader::ordered(const OrderedKey& key) {
  std::string name = "ordered " + access_.connection.time_zone();
  for (const auto& [descending, nulls_first] : key.orders)
    name += fmt::format(" {:d}{:d}", descending, nulls_first);
  if (key.key.values) name += key.key.values->text();
  auto index = access_.cache.entry<OrderedIndex>(access_, key.key.columns, name);
  return access_.table.uncommitted().empty() && index->try_catch_up(access_, key) ? index : nullptr;
}

Addresses TableReader::stamped_after(int stamp, Version version) {
  const Strings column{engine::stored_name(stamp)};
  Addresses found = access_.cache.entry<StampIndex>(access_, column)
                        ->after(access_, access_.table.positions(column)[0], version, most_rows_);
  const Addresses own = within_limit(access_.table.uncommitted());
  const RowBatch stamps = read(column, own);
  for (size_t row = 0; row < own.size(); ++row) {
    if (stamps.column(0).numbers()[row] > version) found.push_back(own[row]);
  }
  return within_limit(std::move(found));
}

// A few rows tell whether values are so long that all of them would not fit.
void TableReader::require_room_for(const Strings& columns, const Addresses& addresses) const {
  constexpr size_t kSample = 16;
  constexpr size_t kBytesPerValue = 16;
  require_room(transaction_, addresses.size(), columns.size());
  if (addresses.size() < 32 * kSample) return;
  const RowBatch sample = access_.table.fetch(access_.table.positions(columns),
                                              {addresses.end() - kSample, addresses.end()});
  require_room(transaction_, addresses.size(), sample.bytes() / kSample / kBytesPerValue);
}

RowBatch TableReader::read(const Strings& columns, const Addresses& addresses) {
  require_room_for(columns, addresses);
  const auto first_own = std::ranges::lower_bound(addresses, access_.end);
  if (columns.empty() || first_own == addresses.begin() || access_.end > HashChains::kMostRows)
    return access_.table.fetch(access_.table.positions(columns), addresses);
  RowBatch committed = read_committed(columns, {addresses.begin(), first_own});
  if (first_own == addresses.end()) return committed;
  return RowBatch::concatenated({committed, access_.table.fetch(access_.table.positions(columns),
                                                                {first_own, addresses.end()})});
}

RowBatch TableReader::read_committed(const Strings& columns, const Addresses& addresses) {
  const duck::Table::Positions positions = access_.table.positions(columns);
  const duck::Indexes rows(addresses.begin(), addresses.end());
  std::vector<std::shared_ptr<ColumnCopy>> copies;
  std::vector<std::optional<duck::Column>> values;
  duck::Table::Positions missing;
  for (size_t i = 0; i < columns.size(); ++i) {
    copies.push_back(access_.cache.entry<ColumnCopy>(access_, {columns[i]}));
    if (!values.emplace_back(copies[i]->read(access_, positions[i], rows)))
      missing.push_back(positions[i]);
  }
  const RowBatch fetched = access_.table.fetch(missing, addresses);
  // A change lies at the end of its table, and is read there as fast as from a copy.
  const bool is_recent = access_.end - addresses.front() <= 2 * std::ssize(addresses);
  const int64_t cost = missing.empty() || is_recent ? 0 : duck::Table::fetch_cost(addresses);
  std::vector<duck::Column> all;
  for (size_t i = 0, next = 0; i < columns.size(); ++i) {
    const std::optional<duck::Column>& copied = values[i];
    all.push_back(copied ? *copied : fetched.column(next++));
    if (!copied && !all[i].is_nested()) copies[i]->note_fetch(all[i], cost);
  }
  return RowBatch(std::move(all));
}

int64_t TableReader::distinct_count(const std::string& column) const {
  return access_.table.distinct_count(access_.table.positions({column})[0]);
}

}  // namespace ingot::storage
