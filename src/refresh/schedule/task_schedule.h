#pragma once

#include "catalog/tasks.h"

/// Which task graphs to run now: a pure function of the catalog and the clock.
namespace ingot::refresh {

/// The values of GraphRun::cause.
inline constexpr const char* kBySchedule = "SCHEDULE";
inline constexpr const char* kByTrigger = "TRIGGER";
inline constexpr const char* kByHand = "EXECUTE TASK";

/// The streams that a task's WHEN asks about.
std::vector<catalog::ObjectPtr> streams_of(const catalog::Catalog& catalog,
                                           const catalog::Object& task);

/// The run that the task's graph is due for, without an id. It may be one that a crash has left
/// open.
std::optional<catalog::GraphRun> due_run(const catalog::Catalog& catalog,
                                         const catalog::Object& root, Time now);

/// The roots of the graphs that are due.
std::vector<catalog::ObjectPtr> due_tasks(const catalog::Catalog& catalog, Time now);

/// A new run, which keeps from `last` only the state of the schedule and the count of failures.
catalog::GraphRun run_after(const catalog::GraphRun& last, const char* cause, Time scheduled);

}  // namespace ingot::refresh
