#pragma once

#include "session/ddl/creation.h"

/// The parts of CREATE TASK and ALTER TASK.
namespace ingot::session {

void create_task(Context& context, Creation& creation);
/// Looks up a task that another is to follow, which takes its ownership.
ObjectId owned_task(Context& context, const sql::Name& name, const catalog::SearchPath& path);
void change_predecessors(Context& context, Object& task,
                         const sql::alter::ChangePredecessors& change);
void set_task_body(Context& context, Object& task, const sql::Fragment& body);
void set_task_condition(Context& context, Object& task, const sql::Fragment& condition);
void set_task_suspension(Context& context, Object& task, catalog::Suspension suspension);

/// Runs the graphs that are due, and warns of each task that fails.
void run_due_tasks(Context& context);

}  // namespace ingot::session
