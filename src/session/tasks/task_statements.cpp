#include "session/tasks/task_statements.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "refresh/schedule/task_schedule.h"
#include "scripting/syntax.h"
#include "session/ddl/options.h"
#include "session/tasks/graph_runner.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

using catalog::TaskDetails;

void warn_of_failures(Context& context, const std::vector<catalog::TaskRecord>& records) {
  for (const Error& failure : failures_among(*context.instance.warehouse.catalog(), records))
    context.say(
        {sql::Diagnostic::Level::Warning, failure.message(), kNoOffset, "", failure.hint()});
}

void require_runnable_by_hand(const Context& context, const catalog::Catalog& catalog,
                              const Object& task, Offset offset) {
  const ObjectPtr root = catalog::root_of(catalog, task);
  if (root->id != task.id)
    throw invalid(fmt::format("{} runs only as part of the graph of {}", task.name, root->name),
                  fmt::format("Run EXECUTE TASK {}.", catalog.display_name(root->id)), offset);
  catalog::require_one_root(catalog, task);
  size_t depth = 1;
  for (const RunningTask* outer = context.state.task; outer; outer = outer->caller) {
    if (++depth > limits::kTaskDepth)
      throw unsupported(
          limits::exceeded("this chain of tasks that execute tasks", limits::kTaskDepth, "level"),
          "Join them in one graph, with AFTER.", offset);
    if (outer->root->id == task.id)
      throw invalid(task.name + " would wait for its own run to end", {}, offset);
  }
}

}  // namespace

// A replaced task keeps its id, so that the tasks after it still follow it.
void create_task(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  Object& task = creation.object;
  auto& details = task.edit<TaskDetails>();
  if (creation.existing) task.id = creation.existing->id;
  task.definition = context.definition("", task.parent);
  task.definition.folder = absolute_folder(context.state);
  apply_options(context, task, statement.options, Occasion::Create);
  if (creation.existing && statement.if_exists == sql::IfExists::Alter) {
    const TaskDetails& before = creation.existing->task();
    details.suspension = before.suspension;
    if (details.schedule == before.schedule) details.resumed = before.resumed;
  }
  change_predecessors(context, task, {.tasks = statement.predecessors});
  set_task_body(context, task, statement.body);
  set_task_condition(context, task, statement.condition);
  creation.commit_name(context);
  require_no_cycle(context, statement.name.offset);
}

ObjectId owned_task(Context& context, const sql::Name& name, const catalog::SearchPath& path) {
  const catalog::Catalog& names = context.catalog();
  const ObjectPtr task = context.rights().get(names, name, Kind::Task, path);
  context.rights().require(*task, "OWNERSHIP", name.offset);
  return task->id;
}

void change_predecessors(Context& context, Object& task,
                         const sql::alter::ChangePredecessors& change) {
  std::vector<ObjectId>& predecessors = task.edit<TaskDetails>().predecessors;
  for (const auto& name : change.tasks) {
    const ObjectId id = owned_task(context, name, task.definition.path());
    const bool was_there = std::erase(predecessors, id) > 0;
    if (change.verb == sql::alter::ChangePredecessors::Verb::Add) {
      predecessors.push_back(id);
    } else if (!was_there) {
      throw invalid(fmt::format("{} does not run after {}", task.name, name.text()), {},
                    name.offset);
    }
  }
}

void set_task_body(Context& context, Object& task, const sql::Fragment& body) {
  if (context.dialect != task.definition.dialect)
    throw invalid(fmt::format("{} is written in the {} dialect", task.name,
                              to_string(task.definition.dialect)),
                  "SET dialect first.");
  if (sql::sees_scripted(sql::Cursor(body, context.dialect)))
    scripting::parse(body, context.dialect);
  task.definition.text = body.text;
  task.definition.is_confined = task.definition.is_confined || context.options.is_confined;
}

void set_task_condition(Context& context, Object& task, const sql::Fragment& condition) {
  if (!condition.empty()) sql::parse_expr(condition, task.definition.dialect);
  task.edit<TaskDetails>().condition = condition.text;
  task.definition.is_confined = task.definition.is_confined || context.options.is_confined;
  // The scheduler relies on being able to read the streams' names.
  refresh::streams_of(context.catalog(), task);
}

void set_task_suspension(Context& context, Object& task, catalog::Suspension suspension) {
  auto& details = task.edit<TaskDetails>();
  const bool starts = suspension == catalog::Suspension::None && !details.is_started();
  details.suspension = suspension;
  if (!starts) return;
  details.resumed = context.transaction.time();
  const catalog::Catalog& catalog = context.catalog();
  if (catalog::root_of(catalog, task)->id != task.id) return;
  catalog::require_one_root(catalog, task);
  if (details.schedule.empty() && refresh::streams_of(catalog, task).empty() &&
      !context.options.only_defines)
    context.notice(task.name +
                   " has no SCHEDULE and waits for no stream, so only EXECUTE TASK runs it");
}

// As in Snowflake, a task's failure is in its history, and does not fail this statement.
void run(Context& context, const sql::ExecuteTask& execute) {
  context.refuse_in_transaction("EXECUTE TASK");
  const storage::CatalogPtr catalog = context.transaction.peek();
  const ObjectPtr root = catalog->get(execute.task, Kind::Task, context.state.path());
  require_runnable_by_hand(context, *catalog, *root, execute.task.offset);
  if (context.options.is_rehearsal) return;
  for (const auto& task : catalog::task_graph(*catalog, *root)) {
    if (task != root && !task->task().is_started())
      context.notice(
          fmt::format("{} is suspended, and does not run; ALTER TASK {} RESUME starts it",
                      task->name, catalog->display_name(task->id)));
  }
  engine::Activity& activity = context.connection.activity();
  const TaskRuns::Lock lock = context.instance.tasks.lock(root->id, activity);
  GraphRunner runner(context.instance, activity, root, context.options.listener,
                     context.state.task);
  warn_of_failures(context, execute.retries_last ? runner.retry_last() : runner.run_by_hand());
}

void run_due_tasks(Context& context) {
  if (!context.options.is_rehearsal)
    warn_of_failures(context, run_due_tasks(context.instance, context.connection.activity(),
                                            context.options.listener));
}

}  // namespace ingot::session
