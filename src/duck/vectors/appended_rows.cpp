#include "duck/vectors/appended_rows.h"

#include <duckdb/catalog/catalog_entry/duck_table_entry.hpp>
#include <duckdb/main/valid_checker.hpp>
#include <duckdb/storage/data_table.hpp>
#include <duckdb/storage/table/append_state.hpp>
#include <duckdb/storage/table/row_group_collection.hpp>
#include <duckdb/transaction/duck_transaction.hpp>
#include <duckdb/transaction/meta_transaction.hpp>

namespace ingot::duck {
namespace {

template <typename Use>
void in_chunks(const RowBatch& rows, const Use& use) {
  duckdb::DataChunk chunk;
  for (size_t first = 0; first < rows.rows(); first += STANDARD_VECTOR_SIZE) {
    slice_into(chunk, rows, first);
    use(chunk);
  }
}

}  // namespace

AppendedRows& AppendedRows::of(Connection& connection) {
  std::shared_ptr<AppendedRows>& rows = connection.handle().appended_rows;
  if (!rows) rows = std::make_shared<AppendedRows>(context_of(connection));
  return *rows;
}

void AppendedRows::append(duckdb::DuckTableEntry& table, RowBatch rows) {
  constexpr size_t kMostRows = size_t{8} * STANDARD_VECTOR_SIZE;
  flush(table);
  duckdb::DataTable& storage = table.GetStorage();
  if (rows.rows() > kMostRows || duckdb::LocalStorage::Get(context_, storage.db).Find(storage))
    return append_locally(table, rows);
  pending_.emplace(&table, std::move(rows));
}

const RowBatch* AppendedRows::pending(duckdb::DuckTableEntry& table) const {
  const auto found = pending_.find(&table);
  return found == pending_.end() ? nullptr : &found->second;
}

const AppendedRows::Placed* AppendedRows::recent(duckdb::DuckTableEntry& table, int64_t start,
                                                 int64_t end) const {
  const auto found = recent_.find(&table);
  if (found == recent_.end()) return nullptr;
  const auto& [rows, first, row_groups, bytes] = found->second;
  const bool has_them =
      start >= first && end <= first + static_cast<int64_t>(rows.rows()) &&
      row_groups.lock() == table.GetStorage().GetRowGroupCollection()->GetRowGroups();
  return has_them ? &found->second : nullptr;
}

void AppendedRows::flush() {
  while (!pending_.empty()) flush(*pending_.begin()->first);
}

void AppendedRows::flush(duckdb::DuckTableEntry& table) {
  const auto batch = pending_.extract(&table);
  if (batch.empty()) return;
  try {
    append_locally(table, batch.mapped());
  } catch (const std::exception& fault) {
    // The write that brought these rows has already succeeded, so nothing may commit without them.
    duckdb::ValidChecker::Invalidate(context_.ActiveTransaction(), fault.what());
    discard();
    throw;
  }
}

void AppendedRows::append_locally(duckdb::DuckTableEntry& table, const RowBatch& rows) {
  const duckdb::vector<duckdb::unique_ptr<duckdb::BoundConstraint>> no_constraints;
  duckdb::DataTable& storage = table.GetStorage();
  duckdb::LocalAppendState state;
  storage.InitializeLocalAppend(state, table, context_, no_constraints);
  in_chunks(rows, [&](duckdb::DataChunk& chunk) {
    storage.LocalAppend(state, table, context_, chunk, true);
  });
  storage.FinalizeLocalAppend(state);
}

// The steps that DuckDB's own commit takes for each table.
AppendedRows::Placed AppendedRows::place(duckdb::DuckTableEntry& table, const RowBatch& rows) {
  duckdb::DataTable& storage = table.GetStorage();
  auto& transaction = duckdb::DuckTransaction::Get(context_, storage.db);
  duckdb::TableAppendState state;
  storage.AppendLock(transaction, state);
  storage.InitializeAppend(transaction, state);
  in_chunks(rows, [&](duckdb::DataChunk& chunk) { storage.Append(chunk, state); });
  storage.FinalizeAppend(transaction, state);
  transaction.PushAppend(table, state.row_start, rows.rows());
  return {rows, state.row_start, storage.GetRowGroupCollection()->GetRowGroups()};
}

void AppendedRows::commit_with(const std::function<void()>& commit) {
  constexpr size_t kMostTables = 128;
  constexpr size_t kMostBytes = 1 << 22;
  std::map<const duckdb::DuckTableEntry*, Placed> placed;
  try {
    for (const auto& [table, rows] : std::exchange(pending_, {}))
      placed[table] = place(*table, rows);
    commit();
  } catch (...) {
    // DuckDB can revert an append only at the end of a table, so roll back before another commit
    // appends.
    if (context_.transaction.HasActiveTransaction()) context_.transaction.Rollback(nullptr);
    throw;
  }
  if (recent_.size() > kMostTables) recent_.clear();
  for (auto& [table, batch] : placed) {
    batch.bytes = batch.rows.bytes();
    recent_[table] = std::move(batch);
  }
  size_t bytes = 0;
  std::erase_if(recent_,
                [&](const auto& entry) { return (bytes += entry.second.bytes) > kMostBytes; });
}

}  // namespace ingot::duck
