#pragma once

#include "session/dml/pipes.h"
#include "session/session.h"

namespace ingot::session {

/// Runs a task graph, one task at a time. Each outcome is saved with the root, so that a run goes
/// on after a crash. The caller must hold the graph's lock in Instance::tasks.
class GraphRunner {
 public:
  /// Cancelling `activity` stops the run, and leaves it open.
  GraphRunner(Instance& instance, engine::Activity& activity, catalog::ObjectPtr root,
              Listener listener, const RunningTask* caller = nullptr);

  /// These return the records of the tasks that ran or were skipped. A task's failure is not
  /// thrown.
  std::vector<catalog::TaskRecord> run_if_due();
  std::vector<catalog::TaskRecord> run_by_hand();
  /// Runs again the tasks that failed in the last run, and those after them.
  std::vector<catalog::TaskRecord> retry_last();

 private:
  catalog::GraphRun last_run() const;
  std::vector<catalog::TaskRecord> start(catalog::GraphRun run);
  std::vector<catalog::TaskRecord> finish();
  bool has_failed() const;
  void prepare_retry();
  bool is_ready(const catalog::Catalog& catalog, const catalog::Object& task) const;
  void run_task(const catalog::ObjectPtr& task);
  /// Returns false if the task's WHEN does not hold.
  bool run_body(Session& session, const catalog::ObjectPtr& task, Time start);
  void end_task(const catalog::Object& task, catalog::TaskState state, Time start,
                std::optional<Error> error = {});
  catalog::TaskRecord record_outcome(storage::Transaction& transaction, const catalog::Object& task,
                                     catalog::TaskState state, Time start,
                                     std::optional<Error> error);
  void announce(const catalog::TaskRecord& record);
  void close();
  void save(storage::Transaction& transaction) const;
  void save();

  Instance& instance_;
  engine::Activity& activity_;
  catalog::ObjectPtr root_;
  Listener listener_;
  const RunningTask* caller_;
  /// For the bookkeeping, which a task's cancellation must not stop.
  engine::Activity own_activity_;
  storage::Connection connection_;
  catalog::GraphRun run_;
  std::vector<catalog::TaskRecord> records_;
};

/// Runs each graph that is due and not running, and returns the records.
std::vector<catalog::TaskRecord> run_due_tasks(Instance& instance, engine::Activity& activity,
                                               const Listener& listener);

/// "the task t failed: ..." for each task whose last attempt did not succeed.
std::vector<Error> failures_among(const catalog::Catalog& catalog,
                                  const std::vector<catalog::TaskRecord>& records);

}  // namespace ingot::session
