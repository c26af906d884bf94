#include "duck/vectors/table.h"

#include "duck/vectors/appended_rows.h"

#include <numeric>

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/duck_table_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/storage/data_table.hpp>
#include <duckdb/storage/statistics/numeric_stats.hpp>
#include <duckdb/storage/table/delete_state.hpp>
#include <duckdb/storage/table/row_group_collection.hpp>
#include <duckdb/storage/table/row_group_segment_tree.hpp>
#include <duckdb/storage/table/scan_state.hpp>
#include <duckdb/transaction/duck_transaction.hpp>
#include <duckdb/transaction/duck_transaction_manager.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

#include "base/ranges.h"

namespace ingot::duck {
namespace {

using duckdb::DataChunk;
using AddressSpan = std::span<const Address>;
using RowGroupNode = duckdb::SegmentNode<duckdb::RowGroup>;

/// Fetching one row by its address takes as long as scanning this many.
constexpr int64_t kRowsPerFetch = 200;
constexpr int64_t kChunkRows = STANDARD_VECTOR_SIZE;

duckdb::DuckTableEntry& entry_named(duckdb::ClientContext& context, const Strings& name) {
  const duckdb::QualifiedName qualified(duckdb::Identifier(), duckdb::Identifier(name.at(0)),
                                        duckdb::Identifier(name.at(1)));
  return duckdb::Catalog::GetEntry<duckdb::TableCatalogEntry>(context, qualified)
      .Cast<duckdb::DuckTableEntry>();
}

// How many of the first addresses lie close enough together to be worth a scan; zero if too few do.
size_t dense_prefix(AddressSpan addresses) {
  constexpr size_t kFewestRows = 8;
  size_t count = 1;
  while (count < addresses.size() &&
         addresses[count] - addresses[0] <
             kChunkRows + static_cast<int64_t>(count) * kRowsPerFetch &&
         addresses[count] - addresses[count - 1] < kChunkRows)
    ++count;
  return count >= kFewestRows ? count : 0;
}

// Adds the rows of `chunk`, whose addresses `address_of` gives, that are at the front of `wanted`.
template <typename AddressOf>
void add_wanted(const DataChunk& chunk, const AddressOf& address_of, AddressSpan& wanted,
                BatchBuilder& result) {
  duckdb::SelectionVector chosen(std::min<size_t>(wanted.size(), chunk.size()) + 1);
  size_t count = 0;
  for (size_t row = 0; row < chunk.size() && count < wanted.size(); ++row) {
    if (address_of(row) == wanted[count]) chosen.set_index(count++, row);
  }
  result.add(chunk, chosen, count);
  wanted = wanted.subspan(count);
}

Int128 as_integer(const duckdb::Value& value) {
  duckdb::Vector vector(value, duckdb::count_t(1));
  vector.Flatten();
  return Column(std::move(vector)).integers()[0].value_or(0);
}

}  // namespace

struct Generation::Pointers {
  duckdb::weak_ptr<duckdb::DataTable> table;
  duckdb::weak_ptr<duckdb::RowGroupSegmentTree> row_groups;
};

Generation::Change Generation::since(const Generation& earlier) const {
  if (!earlier.pointers_ || earlier.pointers_->table.lock() != pointers_->table.lock())
    return Change::Replaced;
  const auto row_groups = earlier.pointers_->row_groups.lock();
  return row_groups && row_groups == pointers_->row_groups.lock() ? Change::None
                                                                  : Change::Checkpointed;
}

bool Generation::is_gone() const { return pointers_ && pointers_->table.expired(); }

struct Table::Storage {
  using ColumnIds = duckdb::vector<duckdb::StorageIndex>;

  duckdb::ClientContext& context;
  AppendedRows& appended;
  duckdb::DuckTableEntry& entry;
  duckdb::DataTable& table = entry.GetStorage();
  duckdb::DuckTransaction& transaction = duckdb::DuckTransaction::Get(context, table.db);

  auto row_groups() const { return table.GetRowGroupCollection()->GetRowGroups(); }

  static ColumnIds ids_of(const Positions& positions) {
    ColumnIds ids;
    for (const size_t position : positions) ids.emplace_back(position);
    return ids;
  }

  duckdb::vector<duckdb::LogicalType> types_of(const Positions& positions) const {
    duckdb::vector<duckdb::LogicalType> types;
    for (const size_t position : positions) types.push_back(table.Columns()[position].Type());
    return types;
  }

  // Tables are written by one transaction at a time, so the rows that a snapshot has come first.
  Address committed_end(const duckdb::TransactionData& snapshot) const {
    duckdb::ScanOptions options(snapshot);
    options.delete_type = duckdb::DeletedScanType::INCLUDE_ALL_DELETED;
    std::array<duckdb::sel_t, kChunkRows> buffer;
    duckdb::SelectionVector rows(buffer.data(), buffer.size());
    const auto groups = row_groups();
    for (auto index = static_cast<int64_t>(groups->GetSegmentCount()); index-- > 0;) {
      const auto group = groups->GetSegmentByIndex(index);
      for (idx_t end = group ? group->GetCount() : 0; end > 0;) {
        const idx_t start = (end - 1) / kChunkRows * kChunkRows;
        const idx_t seen =
            group->GetNode().GetSelVector(options, start / kChunkRows, rows, end - start);
        if (seen > 0) return static_cast<Address>(group->GetRowStart() + start + seen);
        end = start;
      }
    }
    return 0;
  }

  /// Calls `use` with a row group and the offsets in it of some of the addresses, until all are
  /// used.
  template <typename Use>
  void by_row_group(AddressSpan addresses, const Use& use) const {
    const auto groups = row_groups();
    std::vector<idx_t> offsets;
    for (; !addresses.empty(); addresses = addresses.subspan(offsets.size())) {
      RowGroupNode& group = *groups->GetSegment(addresses[0]);
      offsets.clear();
      for (const Address address :
           addresses.first(std::min<size_t>(addresses.size(), kChunkRows))) {
        if (static_cast<idx_t>(address) >= group.GetRowEnd()) break;
        offsets.push_back(address - group.GetRowStart());
      }
      use(group, offsets);
    }
  }

  Addresses visible(AddressSpan addresses, const duckdb::TransactionData& snapshot) const {
    Addresses seen;
    duckdb::SelectionVector chosen(std::min<size_t>(addresses.size(), kChunkRows) + 1);
    by_row_group(addresses, [&](RowGroupNode& group, const std::vector<idx_t>& offsets) {
      const idx_t count = group.GetNode().Fetch(snapshot, offsets.data(), offsets.size(), chosen);
      for (idx_t i = 0; i < count; ++i) {
        const idx_t offset = offsets[count == offsets.size() ? i : chosen.get_index(i)];
        seen.push_back(static_cast<Address>(group.GetRowStart() + offset));
      }
    });
    return seen;
  }

  /// The first chunk may start before the range.
  template <typename Visit>
  void scan(const Positions& positions, AddressRange range, const Visit& visit) const {
    if (range.start >= range.end) return;
    duckdb::TableScanState state;
    state.Initialize(ids_of(positions));
    duckdb::CollectionScanState& rows = state.table_state;
    table.GetRowGroupCollection()->InitializeScanWithOffset(
        duckdb::QueryContext(), rows, ids_of(positions), range.start, range.end);
    auto next =
        static_cast<Address>(rows.GetRowGroup()->GetRowStart() + rows.vector_index * kChunkRows);
    duckdb::ScanOptions options(transaction);
    options.insert_type = duckdb::InsertedScanType::ALL_ROWS;
    options.delete_type = duckdb::DeletedScanType::INCLUDE_ALL_DELETED;
    DataChunk chunk;
    chunk.Initialize(context, types_of(positions));
    for (; next < range.end && rows.Scan(options, chunk); chunk.Reset()) {
      visit(chunk, next);
      next += static_cast<Address>(chunk.size());
    }
    if (next < range.end) throw internal_error("a scan ended before its last row");
  }

  /// `visit` gets each chunk, and the addresses of its rows.
  template <typename Visit>
  void scan_uncommitted(const Positions& positions, const Visit& visit) const {
    duckdb::LocalStorage& own = duckdb::LocalStorage::Get(transaction);
    if (!own.Find(table)) return;
    ColumnIds ids = ids_of(positions);
    ids.emplace_back(duckdb::COLUMN_IDENTIFIER_ROW_ID);
    duckdb::vector<duckdb::LogicalType> types = types_of(positions);
    types.emplace_back(duckdb::LogicalType::ROW_TYPE);
    duckdb::TableScanState state;
    state.Initialize(ids);
    own.InitializeScan(table, state.local_state, nullptr);
    DataChunk chunk;
    for (chunk.Initialize(context, types); state.local_state.Scan(transaction, chunk);
         chunk.Reset()) {
      chunk.data.back().Flatten();
      visit(chunk, duckdb::FlatVector::GetData<Address>(chunk.data.back()));
    }
  }

  void fetch_scattered(const Positions& positions, AddressSpan addresses,
                       BatchBuilder& result) const {
    const ColumnIds ids = ids_of(positions);
    for (size_t first = 0; first < addresses.size(); first += kChunkRows) {
      const AddressSpan part =
          addresses.subspan(first, std::min<size_t>(kChunkRows, addresses.size() - first));
      DataChunk chunk;
      chunk.Initialize(context, types_of(positions), part.size());
      duckdb::ColumnFetchState state;
      state.fetch_type = duckdb::FetchType::FORCE_FETCH;
      const duckdb::Vector rows(duckdb::LogicalType::ROW_TYPE,
                                duckdb::data_ptr_cast(const_cast<Address*>(part.data())),
                                part.size());
      table.Fetch(transaction, chunk, ids, rows, part.size(), state);
      result.add(chunk);
    }
  }

  /// Unset unless all the rows are in one batch that is still in memory.
  std::optional<RowBatch> fetch_appended(const Positions& positions,
                                         const Addresses& addresses) const {
    if (addresses.empty()) return std::nullopt;
    const auto from = [&](const RowBatch& rows, Address first) {
      RowBatch columns = rows.with_columns(positions);
      if (addresses.size() == rows.rows()) return columns;
      return columns.with_rows(mapped(
          addresses, [&](Address address) { return static_cast<uint32_t>(address - first); }));
    };
    if (const RowBatch* pending = appended.pending(entry);
        pending && addresses.front() >= duckdb::MAX_ROW_ID)
      return from(*pending, duckdb::MAX_ROW_ID);
    const auto* recent = appended.recent(entry, addresses.front(), addresses.back() + 1);
    return recent ? std::optional(from(recent->rows, recent->first)) : std::nullopt;
  }

  void fetch_committed(const Positions& positions, AddressSpan addresses,
                       BatchBuilder& result) const {
    size_t scattered = 0;
    while (scattered < addresses.size()) {
      const size_t count = dense_prefix(addresses.subspan(scattered));
      if (count == 0) {
        ++scattered;
        continue;
      }
      fetch_scattered(positions, addresses.first(scattered), result);
      AddressSpan wanted = addresses.subspan(scattered, count);
      scan(positions, {wanted.front(), wanted.back() + 1},
           [&](const DataChunk& chunk, Address first) {
             add_wanted(
                 chunk, [&](size_t row) { return first + static_cast<Address>(row); }, wanted,
                 result);
           });
      addresses = addresses.subspan(std::exchange(scattered, 0) + count);
    }
    fetch_scattered(positions, addresses, result);
  }
};

// Declaring a write takes the lock that keeps checkpoints from renumbering rows.
Table::Table(Connection& connection, const Strings& name) {
  guarded([&] {
    duckdb::ClientContext& context = context_of(connection);
    storage_ = std::make_shared<Storage>(context, AppendedRows::of(connection),
                                         entry_named(context, name));
    duckdb::MetaTransaction::Get(context).ModifyDatabase(
        storage_->table.db, duckdb::DatabaseModificationType::INSERT_DATA |
                                duckdb::DatabaseModificationType::DELETE_DATA);
  });
}

Table::Positions Table::positions(const Strings& columns) const {
  return guarded([&] {
    return mapped(columns, [&](const std::string& name) -> size_t {
      return storage_->entry.GetColumns().GetColumn(duckdb::Identifier(name)).Physical().index;
    });
  });
}

Generation Table::generation() const {
  Generation generation;
  generation.pointers_ = std::make_shared<const Generation::Pointers>(
      storage_->table.shared_from_this(), storage_->row_groups());
  return generation;
}

int64_t Table::distinct_count(size_t position) const {
  return guarded([&] {
    const auto statistics =
        storage_->table.GetStatistics(storage_->context, duckdb::StorageIndex(position));
    return statistics ? static_cast<int64_t>(statistics->GetDistinctCount()) : 0;
  });
}

void Table::append(const Strings& columns, const RowBatch& rows) {
  const Positions given = positions(columns);
  std::vector<std::optional<Column>> placed(storage_->table.ColumnCount());
  for (size_t i = 0; i < given.size(); ++i) placed[given[i]] = rows.column(i);
  std::vector<Column> all;
  for (const auto& column : placed) {
    const duckdb::LogicalType& type = storage_->table.Columns()[all.size()].Type();
    all.push_back(column ? *column
                         : Column(duckdb::Vector(type, 1)).take(Indexes(rows.rows(), kNoRow)));
  }
  append({std::move(all), rows.rows()});
}

void Table::append(const RowBatch& rows) {
  if (rows.rows() == 0) return;
  duckdb::DataTable& table = storage_->table;
  if (rows.width() != table.ColumnCount()) throw internal_error("a row does not fit its table");
  std::vector<Column> columns = rows.columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    const duckdb::LogicalType& type = table.Columns()[i].Type();
    if (columns[i].vector().GetType() != type) columns[i] = cast_to(columns[i], type);
  }
  guarded([&] { storage_->appended.append(storage_->entry, RowBatch(std::move(columns))); });
}

int64_t Table::remove(const Addresses& addresses) {
  return guarded([&] {
    Storage& own = *storage_;
    if (!addresses.empty() && addresses.back() >= duckdb::MAX_ROW_ID) own.appended.flush(own.entry);
    const auto state = own.table.InitializeDelete(own.entry, own.context, {});
    const RowBatch all({Column::of_numbers(addresses)});
    DataChunk chunk;
    idx_t removed = 0;
    for (size_t first = 0; first < all.rows(); first += kChunkRows) {
      slice_into(chunk, all, first);
      removed += own.table.Delete(*state, own.context, own.entry, chunk.data[0], chunk.size());
    }
    return static_cast<int64_t>(removed);
  });
}

Address Table::committed_end() const {
  // A file that DuckDB 2 has made, as by COPY FROM DATABASE, drops an empty row group in place.
  Address next = 0;
  for (const auto& [start, end] : row_groups()) {
    if (start != std::exchange(next, end))
      throw needs_statements("the file's storage version leaves gaps between row addresses");
  }
  return guarded([&] { return storage_->committed_end(storage_->transaction); });
}

std::vector<AddressRange> Table::row_groups() const {
  return guarded([&] {
    std::vector<AddressRange> ranges;
    const auto groups = storage_->row_groups();
    for (const RowGroupNode& group : groups->SegmentNodes()) {
      ranges.push_back(
          {static_cast<Address>(group.GetRowStart()), static_cast<Address>(group.GetRowEnd())});
    }
    return ranges;
  });
}

std::optional<std::pair<Int128, Int128>> Table::bounds(size_t position,
                                                       AddressRange row_group) const {
  using duckdb::NumericStats;
  return guarded([&]() -> std::optional<std::pair<Int128, Int128>> {
    const auto groups = storage_->row_groups();
    const RowGroupNode& group = *groups->GetSegment(row_group.start);
    const auto statistics = group.GetNode().GetStatistics(position);
    if (static_cast<Address>(group.GetRowEnd()) < row_group.end ||
        statistics->GetStatsType() != duckdb::StatisticsType::NUMERIC_STATS ||
        !NumericStats::HasMinMax(*statistics))
      return std::nullopt;
    return std::pair(as_integer(NumericStats::Min(*statistics)),
                     as_integer(NumericStats::Max(*statistics)));
  });
}

void Table::scan(const Positions& positions, AddressRange range, const Visitor& visit) const {
  if (range.start >= range.end) return;
  if (const auto* recent = storage_->appended.recent(storage_->entry, range.start, range.end)) {
    const RowBatch rows = recent->rows.with_columns(positions);
    if (std::cmp_equal(range.end - range.start, rows.rows())) return visit(rows, range.start);
  }
  guarded([&] {
    storage_->scan(positions, range, [&](DataChunk& chunk, Address first) {
      const size_t skipped = std::max(range.start, first) - first;
      std::vector<Column> columns;
      for (const duckdb::Vector& vector : chunk.data) {
        vector.Flatten();
        columns.emplace_back(skipped == 0 ? duckdb::Vector::Ref(vector)
                                          : duckdb::Vector(vector, skipped, chunk.size()));
      }
      visit({std::move(columns), chunk.size() - skipped}, std::max(range.start, first));
    });
  });
}

Addresses Table::uncommitted() const {
  const RowBatch* pending = storage_->appended.pending(storage_->entry);
  Addresses all(pending ? pending->rows() : 0);
  std::iota(all.begin(), all.end(), duckdb::MAX_ROW_ID);
  guarded([&] {
    storage_->scan_uncommitted({}, [&](const DataChunk& chunk, const Address* addresses) {
      all.insert(all.end(), addresses, addresses + chunk.size());
    });
  });
  return all;
}

Addresses Table::visible(const Addresses& addresses) const {
  return guarded([&] { return storage_->visible(addresses, storage_->transaction); });
}

// A row is dead if even the oldest snapshot sees both its insertion and its deletion.
Addresses Table::dead(const Addresses& addresses) const {
  return guarded([&] {
    const duckdb::TransactionData oldest(
        duckdb::MAX_TRANSACTION_ID,
        storage_->transaction.GetTransactionManager().LowestVisibilityBound());
    const AddressSpan inserted(
        addresses.begin(), std::ranges::lower_bound(addresses, storage_->committed_end(oldest)));
    Addresses gone;
    std::ranges::set_difference(inserted, storage_->visible(inserted, oldest),
                                std::back_inserter(gone));
    return gone;
  });
}

RowBatch Table::fetch(const Positions& positions, const Addresses& addresses) const {
  if (positions.empty()) return {{}, addresses.size()};
  if (std::optional<RowBatch> rows = storage_->fetch_appended(positions, addresses)) return *rows;
  return guarded([&] {
    BatchBuilder result(storage_->types_of(positions), addresses.size());
    const auto first_own = std::ranges::lower_bound(addresses, duckdb::MAX_ROW_ID);
    if (first_own != addresses.end()) storage_->appended.flush(storage_->entry);
    storage_->fetch_committed(positions, {addresses.begin(), first_own}, result);
    if (AddressSpan wanted(first_own, addresses.end()); !wanted.empty()) {
      storage_->scan_uncommitted(positions, [&](const DataChunk& chunk, const Address* own) {
        add_wanted(chunk, [&](size_t row) { return own[row]; }, wanted, result);
      });
    }
    if (result.rows() != addresses.size()) throw internal_error("a row is not at its address");
    return result.finish();
  });
}

int64_t Table::fetch_cost(AddressSpan addresses) {
  int64_t cost = 0;
  while (!addresses.empty()) {
    const size_t count = dense_prefix(addresses);
    cost += count == 0 ? kRowsPerFetch : addresses[count - 1] - addresses[0] + kChunkRows;
    addresses = addresses.subspan(std::max<size_t>(count, 1));
  }
  return cost;
}

std::vector<Strings> relation_names(Connection& connection) {
  duckdb::ClientContext& context = context_of(connection);
  std::vector<Strings> names;
  const auto add_from = [&](duckdb::SchemaCatalogEntry& schema) {
    schema.Scan(context, duckdb::CatalogType::TABLE_ENTRY, [&](duckdb::CatalogEntry& entry) {
      names.push_back({schema.name.GetIdentifierName(), entry.name.GetIdentifierName()});
    });
  };
  guarded([&] {
    context.RunFunctionInTransaction([&] {
      duckdb::Catalog::GetCatalog(context, duckdb::Identifier()).ScanSchemas(context, add_from);
    });
  });
  return names;
}

}  // namespace ingot::duck
