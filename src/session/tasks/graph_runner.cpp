#include "session/tasks/graph_runner.h"

#include <fmt/format.h>

#include <utility>

#include "base/ranges.h"
#include "refresh/schedule/task_schedule.h"

namespace ingot::session {
namespace {

using catalog::GraphRun;
using catalog::TaskRecord;
using catalog::TaskState;

Parsed body_of(const Object& task) { return parse(task.definition.text, task.definition.dialect); }

// One DML statement commits together with its outcome, so a crash leaves both or neither.
bool is_atomic(const Parsed& body) {
  return std::holds_alternative<sql::Write>(body.statement.action) ||
         std::holds_alternative<sql::MultiInsert>(body.statement.action);
}

bool is_failure(TaskState state) {
  return state == TaskState::Failed || state == TaskState::Cancelled;
}

SessionOptions options_for(const Object& task, const Listener& listener) {
  return {.dialect = task.definition.dialect,
          .listener =
              [listener, name = task.name](sql::Diagnostic diagnostic) {
                diagnostic.message = fmt::format("in task {}: {}", name, diagnostic.message);
                diagnostic.offset = kNoOffset;
                if (listener) listener(diagnostic);
              },
          .is_confined = task.definition.is_confined,
          .actor = access::Actor::of(task.definition),
          .folder = task.definition.folder};
}

bool condition_holds(Session& session, const Object& task) {
  const std::string& condition = task.task().condition;
  if (condition.empty()) return true;
  auto rows = session.execute(
      parse(fmt::format("SELECT CAST(({}) AS BOOLEAN)", condition), task.definition.dialect));
  return rows && rows->values.all_rows().at(0).at(0) == "true";
}

}  // namespace

GraphRunner::GraphRunner(Instance& instance, engine::Activity& activity, ObjectPtr root,
                         Listener listener, const RunningTask* caller)
    : instance_(instance),
      activity_(activity),
      root_(std::move(root)),
      listener_(std::move(listener)),
      caller_(caller),
      connection_(instance.warehouse, own_activity_) {}

GraphRun GraphRunner::last_run() const {
  return instance_.warehouse.catalog()->progress(root_->id).graph_run.value_or(GraphRun());
}

std::vector<TaskRecord> GraphRunner::run_if_due() {
  const storage::CatalogPtr catalog = instance_.warehouse.catalog();
  if (!catalog->is_live(root_->id)) return {};
  root_ = catalog->find(root_->id);
  const auto due = refresh::due_run(*catalog, *root_, instance_.warehouse.now());
  if (!due) return {};
  if (due->id == 0) return start(*due);
  run_ = *due;
  return finish();
}

std::vector<TaskRecord> GraphRunner::run_by_hand() {
  // A scheduled run that a crash has left open comes first.
  if (const GraphRun last = last_run(); last.is_open && last.cause != refresh::kByHand) {
    run_ = last;
    finish();
  }
  return start(refresh::run_after(last_run(), refresh::kByHand, instance_.warehouse.now()));
}

std::vector<TaskRecord> GraphRunner::retry_last() {
  run_ = last_run();
  if (!has_failed() && !run_.is_open)
    throw invalid(fmt::format("the last run of {} has not failed", root_->name),
                  "Leave out RETRY LAST.");
  prepare_retry();
  run_.is_open = true;
  return finish();
}

std::vector<TaskRecord> GraphRunner::start(GraphRun run) {
  run_ = last_run();
  if (const ObjectPtr stopped = instance_.warehouse.catalog()->find(run_.running))
    end_task(*stopped, TaskState::Cancelled, run_.scheduled,
             Error(ErrorKind::Cancelled, "its EXECUTE TASK did not finish"));
  records_.clear();
  run_ = std::move(run);
  run_.id = instance_.warehouse.new_refresh_id();
  return finish();
}

bool GraphRunner::has_failed() const {
  return std::ranges::any_of(run_.outcomes,
                             [](const auto& outcome) { return is_failure(outcome.second); });
}

void GraphRunner::prepare_retry() {
  const storage::CatalogPtr catalog = instance_.warehouse.catalog();
  std::erase_if(run_.outcomes, [&](const auto& outcome) {
    const ObjectPtr task = catalog->find(outcome.first);
    return is_failure(outcome.second) || (task && task->task().finalizes != 0);
  });
  ++run_.attempt;
}

// A task follows when one predecessor has succeeded, and every other has too or is suspended.
bool GraphRunner::is_ready(const catalog::Catalog& catalog, const Object& task) const {
  if (run_.outcomes.contains(task.id)) return false;
  if (task.id == root_->id) return true;
  if (!task.task().is_started()) return false;
  const auto outcome_is = [&](ObjectId id, TaskState state) {
    return run_.outcomes.contains(id) && run_.outcomes.at(id) == state;
  };
  if (task.task().finalizes == root_->id) return !outcome_is(root_->id, TaskState::Skipped);
  const auto has_succeeded = [&](ObjectId id) { return outcome_is(id, TaskState::Succeeded); };
  const auto earlier = catalog::predecessors_of(catalog, task);
  return std::ranges::any_of(earlier, has_succeeded) &&
         std::ranges::all_of(earlier, [&](ObjectId id) {
           return has_succeeded(id) || (id != root_->id && !catalog.get(id).task().is_started());
         });
}

std::vector<TaskRecord> GraphRunner::finish() {
  const storage::CatalogPtr catalog = instance_.warehouse.catalog();
  const std::vector<ObjectPtr> graph = catalog::task_graph(*catalog, *root_);
  const auto run_ready = [&](bool finalizers) {
    for (const auto& task : graph) {
      if ((task->task().finalizes == root_->id) == finalizers && is_ready(*catalog, *task))
        run_task(task);
    }
  };
  const auto may_retry = [&] {
    const auto outcomes = mapped(run_.outcomes, [](const auto& outcome) { return outcome.second; });
    return contains(outcomes, TaskState::Failed) && !contains(outcomes, TaskState::Cancelled) &&
           run_.attempt <= root_->task().retries;
  };
  for (run_ready(false); may_retry(); run_ready(false)) prepare_retry();
  run_ready(true);
  close();
  return std::exchange(records_, {});
}

void GraphRunner::run_task(const ObjectPtr& task) {
  const Time start = instance_.warehouse.now();
  const RunningTask running{task, root_, &run_, caller_};
  Session session(instance_, options_for(*task, listener_));
  State& state = session.state();
  state.schema = task->parent;
  state.other_schemas = task->definition.path().others;
  std::tie(state.time_zone, state.week) =
      std::tie(task->definition.time_zone, task->definition.week);
  state.task = &running;
  try {
    const auto adoption = activity_.adopt(session.activity());
    const engine::ActivityRegistry::Registration listed(
        instance_.warehouse.activities(), session.activity(),
        {engine::ActivityRegistry::Kind::Task, task->id, state.id, task->definition.text,
         task->task().timeout});
    if (!run_body(session, task, start)) end_task(*task, TaskState::Skipped, start);
  } catch (const Error& error) {
    session.abandon();
    activity_.throw_if_cancelled();
    const bool is_cancelled =
        error.kind() == ErrorKind::Cancelled && error.condition() != Condition::Timeout;
    end_task(*task, is_cancelled ? TaskState::Cancelled : TaskState::Failed, start, error);
  }
}

bool GraphRunner::run_body(Session& session, const ObjectPtr& task, Time start) {
  // A task that takes the process down must not do so for ever.
  constexpr int64_t kMostStarts = 5;
  const Parsed body = body_of(*task);
  const bool was_interrupted = run_.running == task->id;
  if (was_interrupted && (!is_atomic(body) || run_.starts >= kMostStarts))
    throw invalid("the process ended while it ran");
  if (!was_interrupted && !condition_holds(session, *task)) return false;
  run_.running = task->id;
  ++run_.starts;
  save();
  if (!is_atomic(body)) {
    session.execute(body);
    if (session.in_transaction())
      throw invalid("it left a transaction open, which has been rolled back",
                    "End it with COMMIT.");
    end_task(*task, TaskState::Succeeded, start);
    return true;
  }
  session.execute({"", {sql::TransactionControl::Begin}});
  session.execute(body);
  const TaskRecord record =
      record_outcome(*session.transaction(), *task, TaskState::Succeeded, start, {});
  session.execute({"", {sql::TransactionControl::Commit}});
  announce(record);
  return true;
}

TaskRecord GraphRunner::record_outcome(storage::Transaction& transaction, const Object& task,
                                       TaskState state, Time start, std::optional<Error> error) {
  run_.outcomes[task.id] = state;
  run_.running = run_.starts = 0;
  TaskRecord record{task.id,         root_->id, run_, state, start, instance_.warehouse.now(),
                    std::move(error)};
  // A trigger that finds no rows is not worth an entry.
  const bool is_idle =
      state == TaskState::Skipped && task.id == root_->id && run_.cause == refresh::kByTrigger;
  if (!is_idle && transaction.catalog().find(task.id))
    transaction.journal().append(transaction.catalog(), record);
  save(transaction);
  return record;
}

void GraphRunner::end_task(const Object& task, TaskState state, Time start,
                           std::optional<Error> error) {
  storage::Transaction transaction(connection_);
  const TaskRecord record = record_outcome(transaction, task, state, start, std::move(error));
  transaction.commit();
  announce(record);
}

void GraphRunner::announce(const TaskRecord& record) {
  const storage::CatalogPtr catalog = instance_.warehouse.catalog();
  if (!catalog->find(record.task)) return;
  records_.push_back(record);
  if (instance_.tasks.observer) instance_.tasks.observer(*catalog, record);
}

void GraphRunner::close() {
  storage::Transaction transaction(connection_);
  transaction.lock(root_->id);
  if (!transaction.catalog().is_live(root_->id)) return;
  Object root = transaction.catalog().get(root_->id);
  auto& details = root.edit<catalog::TaskDetails>();
  if (std::exchange(run_.counted_since, details.resumed) != details.resumed) run_.failures = 0;
  if (run_.outcomes[root.id] != TaskState::Skipped)
    run_.failures = has_failed() ? run_.failures + 1 : 0;
  if (details.is_started() && details.failures_before_suspension > 0 &&
      run_.failures >= details.failures_before_suspension) {
    details.suspension = catalog::Suspension::AfterErrors;
    transaction.edit({root.id, root});
  }
  run_.is_open = false;
  run_.running = run_.starts = 0;
  // Only a retry needs the return values here. The history keeps them, where ERASE can reach them.
  if (!has_failed()) run_.return_values.clear();
  save(transaction);
  transaction.commit();
}

void GraphRunner::save(storage::Transaction& transaction) const {
  transaction.note_side_effect();
  if (transaction.catalog().find(root_->id))
    transaction.edit({root_->id, catalog::Progress{.refresh_id = run_.id, .graph_run = run_}});
}

void GraphRunner::save() {
  storage::Transaction transaction(connection_);
  save(transaction);
  transaction.commit();
}

std::vector<TaskRecord> run_due_tasks(Instance& instance, engine::Activity& activity,
                                      const Listener& listener) {
  std::vector<TaskRecord> records;
  for (const auto& root :
       refresh::due_tasks(*instance.warehouse.catalog(), instance.warehouse.now())) {
    if (const TaskRuns::Lock lock = instance.tasks.try_lock(root->id))
      append(records, GraphRunner(instance, activity, root, listener).run_if_due());
  }
  return records;
}

std::vector<Error> failures_among(const catalog::Catalog& catalog,
                                  const std::vector<TaskRecord>& records) {
  std::map<ObjectId, std::optional<Error>> last;
  for (const auto& record : records) last[record.task] = record.error;
  std::vector<Error> failures;
  for (const auto& [task, error] : last) {
    if (error && catalog.find(task))
      failures.push_back(
          error->within(fmt::format("the task {} failed", catalog.display_name(task)))
              .at(kNoOffset));
  }
  return failures;
}

}  // namespace ingot::session
