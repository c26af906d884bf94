#pragma once

#include <map>
#include <set>

#include "catalog/progress.h"

/// What to refresh now: a pure function of the graph, its history and the clock.
namespace ingot::refresh {

inline constexpr int kFailuresBeforeSuspension = 5;

/// What the scheduler needs to know about one table.
struct ScheduledTable {
  catalog::ObjectId id = 0;
  std::set<catalog::ObjectId> upstream;
  catalog::Schedule schedule;
  Time created;
  catalog::Progress progress;
  bool is_running = false;
};

struct Decision {
  /// The tables to refresh together, at one data timestamp.
  std::vector<catalog::ObjectId> refresh;
  /// Tables that are due, but need a refresh that is still running. Their next refresh covers both
  /// intervals.
  std::vector<catalog::ObjectId> skip;
};

/// Chooses the tables to refresh at `now`. Each of `tables` must come after those that it reads.
/// Target lags fall due earlier by `slack`, or by 70% of a lag that is shorter.
Decision decide(const std::vector<ScheduledTable>& tables, Time now, Duration slack = {});

/// Counts a failed attempt, and suspends the table after too many scheduled ones in a row.
void note_scheduled_failure(catalog::Progress& progress, Time now);

}  // namespace ingot::refresh
