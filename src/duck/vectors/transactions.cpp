#include "duck/vectors/internals.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/common/error_data.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/transaction/transaction.hpp>

#include "base/clock.h"

// The members of Connection that do without a statement, which would take longer than their work.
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

size_t Connection::memory_limit() {
  return duckdb::BufferManager::GetBufferManager(context_of(*this)).GetMaxMemory();
}

}  // namespace ingot::duck
