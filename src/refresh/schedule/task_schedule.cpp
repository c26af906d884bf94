#include "refresh/schedule/task_schedule.h"

#include "base/ranges.h"
#include "sql/cursor.h"

namespace ingot::refresh {
namespace {

/// A stream that stays unconsumed triggers its task again after this time, as in Snowflake.
constexpr Duration kBetweenRepeatedTriggers = std::chrono::seconds(30);

std::optional<catalog::GraphRun> triggered_run(const catalog::Catalog& catalog,
                                               const catalog::Object& root,
                                               const catalog::GraphRun& last, Time now) {
  catalog::Version versions = 0;
  bool is_pending = false;
  for (const auto& stream : streams_of(catalog, root)) {
    for (const auto& [table, consumed] : catalog.progress(stream->id).frontier) {
      versions += catalog.state(table).version;
      is_pending = is_pending || catalog.state(table).version > consumed.version;
    }
  }
  const Duration interval = root.task().trigger_interval;
  const bool is_news = versions != last.versions_seen || last.last_fired < root.task().resumed;
  if (!is_pending ||
      now - last.last_fired < (is_news ? interval : std::max(interval, kBetweenRepeatedTriggers)))
    return std::nullopt;
  catalog::GraphRun run = run_after(last, kByTrigger, now);
  std::tie(run.last_fired, run.versions_seen) = std::pair(now, versions);
  return run;
}

}  // namespace

catalog::GraphRun run_after(const catalog::GraphRun& last, const char* cause, Time scheduled) {
  return {.cause = cause,
          .scheduled = scheduled,
          .is_open = true,
          .last_fired = last.last_fired,
          .versions_seen = last.versions_seen,
          .failures = last.failures,
          .counted_since = last.counted_since};
}

std::vector<catalog::ObjectPtr> streams_of(const catalog::Catalog& catalog,
                                           const catalog::Object& task) {
  std::vector<catalog::ObjectPtr> streams;
  for (sql::Cursor in({task.task().condition}, task.definition.dialect); !in.at_end();) {
    if (!in.accept("SYSTEM$STREAM_HAS_DATA (")) {
      in.next();
      continue;
    }
    const sql::Name name = sql::Cursor({in.string()}, sql::Dialect::Snowflake).name();
    const catalog::ObjectPtr stream =
        catalog.find(name, catalog::Kind::Stream, task.definition.path());
    if (stream && stream->kind == catalog::Kind::Stream) streams.push_back(stream);
  }
  return streams;
}

// The runs that were missed while nothing ran become one.
std::optional<catalog::GraphRun> due_run(const catalog::Catalog& catalog,
                                         const catalog::Object& root, Time now) {
  const catalog::TaskDetails& task = root.task();
  if (!task.is_started() || !catalog::predecessors_of(catalog, root).empty()) return std::nullopt;
  catalog::GraphRun last = catalog.progress(root.id).graph_run.value_or(catalog::GraphRun());
  if (last.is_open && last.cause != kByHand) return last;
  if (task.schedule.empty())
    return task.predecessors.empty() && task.finalizes == 0
               ? triggered_run(catalog, root, last, now)
               : std::nullopt;
  const Time scheduled = catalog::next_scheduled_run(catalog, root).value_or(Time::max());
  if (scheduled > now) return std::nullopt;
  catalog::GraphRun run = run_after(last, kBySchedule, scheduled);
  run.last_fired = now;
  return run;
}

std::vector<catalog::ObjectPtr> due_tasks(const catalog::Catalog& catalog, Time now) {
  return filtered(catalog.live(catalog::Kind::Task), [&](const catalog::ObjectPtr& task) {
    return due_run(catalog, *task, now).has_value();
  });
}

}  // namespace ingot::refresh
