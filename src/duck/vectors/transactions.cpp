#include "duck/vectors/transactions.h"

// Included first, as it defines NDEBUG for DuckDB's headers.
#include "duck/vectors/internals.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/common/error_data.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/valid_checker.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/storage/storage_manager.hpp>
#include <duckdb/transaction/transaction.hpp>

#include "base/clock.h"
#include "duck/vectors/appended_rows.h"

// `begin` and `commit` call DuckDB directly, as a statement would take longer than their work.
namespace ingot::duck {

void Connection::begin() {
  const Stopwatch watch;
  guarded([&] {
    duckdb::ClientContext& context = context_of(*this);
    unwrapped(handle_->get()).BeginTransaction();
    duckdb::Transaction::Get(context, duckdb::Catalog::GetCatalog(context, duckdb::Identifier()));
  });
  if (trace_) trace_("BEGIN", watch.milliseconds());
}

void Connection::commit() {
  const Stopwatch watch;
  flush_appended_rows(*this);
  std::optional<Error> failure;
  try {
    unwrapped(handle_->get()).Commit();
  } catch (const std::exception& fault) {
    // DuckDB reports a failed commit as a transaction error, whatever its cause. So an I/O error
    // comes from the checkpoint that follows a successful one.
    if (duckdb::ErrorData(fault).Type() != duckdb::ExceptionType::IO)
      failure = diagnose(fault.what());
  }
  if (trace_) trace_("COMMIT", watch.milliseconds());
  if (failure) throw Error(*failure);
}

void flush_appended_rows(Connection& connection) {
  if (const auto& rows = connection.handle().appended_rows) guarded([&] { rows->flush(); });
}

void commit_alone(Connection& connection) {
  guarded([&] { AppendedRows::of(connection).commit_with([&] { connection.commit(); }); });
}

void roll_back(Connection& connection) {
  AppendedRows::of(connection).discard();
  connection.run("ROLLBACK");
}

bool is_aborted(Connection& connection) {
  duckdb::ClientContext& context = context_of(connection);
  return !context.transaction.HasActiveTransaction() ||
         duckdb::ValidChecker::IsInvalidated(context.ActiveTransaction());
}

// DuckDB only marks such a transaction as invalid, and offers no way to clear the mark.
bool resume(Connection& connection) {
  duckdb::ClientContext& context = context_of(connection);
  if (!context.transaction.HasActiveTransaction()) return false;
  duckdb::ValidChecker& checker = duckdb::ValidChecker::Get(context.ActiveTransaction());
  std::destroy_at(&checker);
  std::construct_at(&checker, *context.db);
  return true;
}

// DuckDB ignores storage_compatibility_version for a database in memory.
void keep_addresses_dense(Connection& connection) {
  guarded([&] {
    duckdb::ClientContext& context = context_of(connection);
    context.RunFunctionInTransaction([&] {
      duckdb::StorageManager& storage = duckdb::Catalog::GetCatalog(context, duckdb::Identifier())
                                            .GetAttached()
                                            .GetStorageManager();
      if (storage.InMemory()) storage.SetStorageVersion(duckdb::StorageVersion::V1_5_0);
    });
  });
}

size_t Connection::memory_limit() {
  return duckdb::BufferManager::GetBufferManager(context_of(*this)).GetMaxMemory();
}

}  // namespace ingot::duck
