#include "refresh/schedule/table_run.h"

#include "query/dependencies.h"
#include "refresh/nodes/gate.h"
#include "storage/file/checkpoint.h"

namespace ingot::refresh {

using catalog::RefreshState;

void TableRun::hold_back(const Refreshed& source) {
  is_held_back_ = true;
  if (source.is_overtaken()) result_.error = source.error;
  result_.record.state =
      trigger_ == Trigger::Scheduled && source.record.state == RefreshState::Cancelled
          ? RefreshState::Cancelled
          : RefreshState::UpstreamFailed;
  // A contract's steps are not known by name, so the cause is passed on.
  result_.record.error = leased_.catalog().get(source.record.table).is_internal_to_contract()
                             ? source.record.error
                             : fmt::format("its source {} was not refreshed",
                                           leased_.catalog().display_name(source.record.table));
}

void TableRun::cancel(const Error& reason) {
  is_held_back_ = true;
  fail(reason);
}

Refreshed TableRun::run(WorkerPool& workers, storage::Connection& caller) try {
  storage::Warehouse& warehouse = caller.warehouse();
  catalog::RefreshRecord& record = result_.record;
  record.refresh_id = warehouse.new_refresh_id();
  record.data_timestamp = leased_.lease->time();
  record.start_time = warehouse.now();
  const std::shared_ptr<Worker> worker = workers.borrow(warehouse);
  worker->connection.use_executor(caller.executor());
  if (!is_held_back_ || caller.activity().is_cancelled()) refresh(*worker, caller.activity());
  worker->activity.reset();
  if (!record.succeeded() && !result_.is_overtaken())
    log_failure(worker->connection, caller.activity());
  storage::checkpoint_if_due(worker->connection);
  return result_;
} catch (const Error& error) {
  if (!result_.error) fail(error);
  return result_;
} catch (const std::exception& fault) {
  if (!result_.error) fail(internal_error(fault.what()));
  return result_;
}

void TableRun::refresh(Worker& worker, engine::Activity& caller) {
  using Registry = engine::ActivityRegistry;
  const Stopwatch watch;
  const catalog::Object& table = leased_.catalog().get(table_);
  const auto adoption = caller.adopt(worker.activity);
  const Registry::Registration listed(worker.connection.warehouse().activities(), worker.activity,
                                      {.kind = Registry::Kind::Refresh,
                                       .object = table_,
                                       .text = table.definition.text,
                                       .timeout = table.dynamic().timeout});
  try {
    worker.activity.throw_if_cancelled();
    try {
      result_.record = attempt(worker.connection, "");
    } catch (const RetryInFull& cause) {
      result_.record = attempt(worker.connection, cause.message());
    }
    return;
  } catch (const GateFailure& stop) {
    std::tie(result_.record.quality, result_.record.contract) =
        std::tie(stop.quality, table.dynamic().contract);
    fail(stop);
  } catch (const Error& error) {
    fail(worker.activity.explained(error.at(kNoOffset)));
  } catch (const std::exception& fault) {
    fail(internal_error(fault.what()));
  }
  result_.record.duration_ms = watch.milliseconds();
}

catalog::RefreshRecord TableRun::attempt(storage::Connection& connection,
                                         const std::string& retry_reason) {
  Transaction transaction(connection);
  transaction.lock(table_);
  transaction.time();
  require_still_wanted(transaction.catalog());
  Run run{transaction, cache_, leased_.lease.get(), result_.record.refresh_id, retry_reason};
  catalog::RefreshRecord record = refresh_one(run, table_, trigger_);
  transaction.commit();
  return record;
}

void TableRun::require_still_wanted(const catalog::Catalog& catalog) const {
  if (trigger_ == Trigger::Scheduled &&
      catalog.progress(table_).suspension != catalog::Suspension::None)
    throw overtaken("it has been suspended");
  if (catalog.epoch() != leased_.catalog().epoch() && catalog.is_live(table_) &&
      query::dependencies_of(catalog, catalog.get(table_)).tables != leased_.graph->sources(table_))
    throw overtaken("its sources have changed");
}

// A refresh that reaches its own timeout has failed; any other that is stopped was cancelled.
void TableRun::fail(const Error& error) {
  const bool is_late = error.condition() == Condition::Timeout &&
                       leased_.catalog().get(table_).dynamic().timeout > Duration::zero();
  result_.error = error;
  result_.record.error = error.message();
  result_.record.state = error.kind() == ErrorKind::Cancelled && !is_late ? RefreshState::Cancelled
                                                                          : RefreshState::Failed;
}

// A statement that has preempted the refresh is about to write the table's progress itself. A stop
// of the scheduler is not the table's failure.
void TableRun::log_failure(storage::Connection& connection, const engine::Activity& caller) const {
  const bool is_preempted = result_.error && result_.error->condition() == Condition::Preempted;
  Transaction transaction(connection);
  transaction.log(result_.record);
  if (trigger_ == Trigger::Scheduled && !is_preempted && transaction.try_lock(table_) &&
      transaction.catalog().is_live(table_)) {
    catalog::Progress progress = transaction.catalog().progress(table_);
    progress.last_attempt = std::max(progress.last_attempt.value_or(Time()), leased_.lease->time());
    if (result_.error && !caller.is_cancelled())
      note_scheduled_failure(progress, leased_.lease->time());
    transaction.edit({table_, std::move(progress)});
  }
  transaction.commit();
}

}  // namespace ingot::refresh
