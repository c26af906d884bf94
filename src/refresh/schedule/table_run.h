#pragma once

#include "refresh/schedule/refresher.h"

namespace ingot::refresh {

/// One table's part in a GraphRun: its transaction, its entry in sys.activity, a second attempt in
/// full if need be, and the record of a failure.
class TableRun {
 public:
  TableRun(CompiledCache& cache, const LeasedTables& leased, ObjectId table, Trigger trigger)
      : cache_(cache),
        leased_(leased),
        table_(table),
        trigger_(trigger),
        result_{new_record(leased.catalog(), table, trigger)} {}

  /// Makes `run` only record that the table's `source` was not refreshed.
  void hold_back(const Refreshed& source);
  /// Makes `run` only record that the refresh was cancelled.
  void cancel(const Error& reason);
  /// Never throws. Cancelling `caller` cancels the refresh.
  Refreshed run(WorkerPool& workers, storage::Connection& caller);

 private:
  void refresh(Worker& worker, engine::Activity& caller);
  catalog::RefreshRecord attempt(storage::Connection& connection, const std::string& retry_reason);
  void require_still_wanted(const catalog::Catalog& catalog) const;
  void fail(const Error& error);
  void log_failure(storage::Connection& connection, const engine::Activity& caller) const;

  CompiledCache& cache_;
  const LeasedTables& leased_;
  ObjectId table_;
  Trigger trigger_;
  Refreshed result_;
  bool is_held_back_ = false;
};

}  // namespace ingot::refresh
