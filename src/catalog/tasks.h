#pragma once

#include "catalog/catalog.h"
#include "duck/result.h"

/// Task graphs, their schedules, and the record of a run.
namespace ingot::catalog {

/// The task's predecessors that still exist.
std::vector<ObjectId> predecessors_of(const Catalog& catalog, const Object& task);

/// The task that starts the graph of `task`, which is itself if it stands alone.
ObjectPtr root_of(const Catalog& catalog, const Object& task);

/// The root and the tasks after it, each after its predecessors, and last the finalizer.
std::vector<ObjectPtr> task_graph(const Catalog& catalog, const Object& root);

/// Throws for a cycle, a second finalizer, or a task that has two ways to start.
void require_valid_task_graphs(const Catalog& catalog);

/// Throws if the graph shares a task with another root. That is allowed while a graph is being
/// built, so it is checked only when the graph is to run.
void require_one_root(const Catalog& catalog, const Object& root);

/// Throws unless the text is an interval, or USING CRON with five fields and a time zone.
void require_valid_schedule(const std::string& schedule);

/// When the task's schedule next fires, which may be in the past. Unset if it is suspended or has
/// no schedule.
std::optional<Time> next_scheduled_run(const Catalog& catalog, const Object& task);

std::string to_string(TaskState state);

/// One row of sys.task_history.
struct TaskRecord {
  ObjectId task = 0;
  ObjectId root = 0;
  GraphRun run;
  TaskState state = TaskState::Succeeded;
  Time start;
  Time end;
  std::optional<Error> error;

  /// In the columns of the stored history.
  duck::Row stored(const Catalog& catalog) const;
};

}  // namespace ingot::catalog
