#include "catalog/tasks.h"

#include <fmt/format.h>

#include <mutex>

#include "base/cron.h"
#include "base/ranges.h"
#include "duck/database.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::catalog {
namespace {

Strings schedule_words(const std::string& schedule) {
  return filtered(split(schedule, ' '), [](const std::string& word) { return !word.empty(); });
}

bool is_cron(const Strings& words) {
  return words.size() > 1 && same_name(words[0], "USING") && same_name(words[1], "CRON");
}

// Snowflake also takes the units' first letters.
std::optional<Duration> interval_of(const std::string& schedule) {
  for (const char* rest : {"", "in", "ec", "our"}) {
    if (const auto interval = parse_duration(std::string(trim(schedule)) + rest)) return interval;
  }
  return std::nullopt;
}

// DuckDB carries the zones' rules, which the machine may lack.
Duration zone_offset(const std::string& zone, Time time) {
  const sql::ExprPtr local = sql::call("timezone", {sql::string(zone), sql::instant(time)});
  int64_t micros = 0;
  duck::with_parser([&](duck::Connection& connection) {
    micros =
        connection.run(sql::print(sql::select({sql::call("epoch_us", {local})})).text()).count();
  });
  return from_micros(micros) - time;
}

// Cached, as the scheduler asks many times a second, and each offset takes a statement.
Time next_by_cron(const Strings& words, Time after) {
  constexpr size_t kMostKept = 10'000;
  static std::mutex mutex;
  static std::map<std::pair<Strings, Time>, Time> known;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find({words, after}); found != known.end()) return found->second;
  if (known.size() == kMostKept) known.clear();
  const Time next = Cron({words.begin() + 2, words.end() - 1}).next(after, [&](Time time) {
    return zone_offset(words.back(), time);
  });
  return known[{words, after}] = next;
}

/// `path` has the tasks that led here, and `checked` those that lead to no cycle.
void require_no_cycle(const Catalog& catalog, ObjectId task, std::vector<ObjectId> path,
                      std::set<ObjectId>& checked) {
  if (checked.contains(task)) return;
  const bool closes_cycle = contains(path, task);
  path.push_back(task);
  if (closes_cycle)
    throw invalid(
        "these tasks form a cycle: " +
        join(mapped(path, [&](ObjectId id) { return catalog.display_name(id); }), " after "))
        .with(Condition::CyclicDefinition);
  for (const ObjectId earlier : predecessors_of(catalog, catalog.get(task)))
    require_no_cycle(catalog, earlier, path, checked);
  checked.insert(task);
}

void require_one_way_to_start(const Catalog& catalog, const Object& task) {
  const TaskDetails& details = task.task();
  const auto earlier = predecessors_of(catalog, task);
  const std::vector<bool> ways{!details.schedule.empty(), !earlier.empty(),
                               catalog.is_live(details.finalizes)};
  if (std::ranges::count(ways, true) > 1)
    throw invalid(fmt::format("{} can have only one of SCHEDULE, AFTER and FINALIZE", task.name),
                  "The schedule belongs on the graph's root.");
  for (const ObjectId id : earlier) {
    if (catalog.is_live(catalog.get(id).task().finalizes))
      throw invalid(fmt::format("{} cannot follow {}, which is a finalizer", task.name,
                                catalog.get(id).name));
  }
}

}  // namespace

std::vector<ObjectId> predecessors_of(const Catalog& catalog, const Object& task) {
  return filtered(task.task().predecessors, [&](ObjectId id) { return catalog.is_live(id); });
}

ObjectPtr root_of(const Catalog& catalog, const Object& task) {
  if (catalog.is_live(task.task().finalizes)) return catalog.find(task.task().finalizes);
  const auto earlier = predecessors_of(catalog, task);
  return earlier.empty() ? catalog.find(task.id) : root_of(catalog, catalog.get(earlier[0]));
}

std::vector<ObjectPtr> task_graph(const Catalog& catalog, const Object& root) {
  const std::vector<ObjectPtr> tasks = catalog.live(Kind::Task);
  std::vector<ObjectPtr> graph{catalog.find(root.id)};
  std::set<ObjectId> placed{root.id};
  for (size_t before = 0; std::exchange(before, graph.size()) < graph.size();) {
    for (const auto& task : tasks) {
      const auto earlier = predecessors_of(catalog, *task);
      const bool is_ready = !earlier.empty() && std::ranges::all_of(earlier, [&](ObjectId id) {
        return placed.contains(id);
      });
      if (is_ready && placed.insert(task->id).second) graph.push_back(task);
    }
  }
  return concatenated(graph, filtered(tasks, [&](const ObjectPtr& task) {
                        return task->task().finalizes == root.id;
                      }));
}

void require_valid_task_graphs(const Catalog& catalog) {
  std::set<ObjectId> checked;
  std::set<ObjectId> finalized;
  for (const auto& task : catalog.live(Kind::Task)) {
    require_one_way_to_start(catalog, *task);
    require_no_cycle(catalog, task->id, {}, checked);
    if (!catalog.is_live(task->task().finalizes)) continue;
    const Object& root = catalog.get(task->task().finalizes);
    if (!predecessors_of(catalog, root).empty() || catalog.is_live(root.task().finalizes))
      throw invalid(
          fmt::format("{} finalizes {}, which is not a root task", task->name, root.name));
    if (!finalized.insert(root.id).second) throw invalid(root.name + " already has a finalizer");
  }
}

void require_one_root(const Catalog& catalog, const Object& root) {
  const auto graph =
      mapped(task_graph(catalog, root), [](const ObjectPtr& task) { return task->id; });
  const auto is_inside = [&](ObjectId id) { return contains(graph, id); };
  for (const auto& task : catalog.live(Kind::Task)) {
    if (!is_inside(task->id) && std::ranges::any_of(task->task().predecessors, is_inside))
      throw invalid(fmt::format("{} follows both {} and another root task", task->name, root.name),
                    "Put one root AFTER the other, or both after a new one.");
  }
}

void require_valid_schedule(const std::string& schedule) {
  const Strings words = schedule_words(schedule);
  if (is_cron(words) ? words.size() != 8
                     : interval_of(schedule).value_or(Duration()) < std::chrono::milliseconds(100))
    throw invalid(fmt::format("'{}' is not a value for SCHEDULE", schedule),
                  "Write an interval such as '5 MINUTES', or five fields and a time zone, as in "
                  "'USING CRON 0 4 * * * UTC'.");
  if (is_cron(words)) next_by_cron(words, Time());
}

std::optional<Time> next_scheduled_run(const Catalog& catalog, const Object& task) {
  const TaskDetails& details = task.task();
  if (!details.is_started() || details.schedule.empty()) return std::nullopt;
  const Time after = std::max(details.resumed,
                              catalog.progress(task.id).graph_run.value_or(GraphRun()).last_fired);
  const auto interval = interval_of(details.schedule);
  if (!interval) return next_by_cron(schedule_words(details.schedule), after);
  return details.resumed + ((after - details.resumed) / *interval + 1) * *interval;
}

std::string to_string(TaskState state) {
  constexpr std::array kNames{"SUCCEEDED", "FAILED", "SKIPPED", "CANCELLED"};
  return kNames.at(static_cast<size_t>(state));
}

duck::Row TaskRecord::stored(const Catalog& catalog) const {
  const Object& object = catalog.get(task);
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? duck::Cell() : text;
  };
  return {std::to_string(run.id),
          std::to_string(task),
          std::to_string(root),
          catalog.database_of(task).name,
          catalog.schema_of(task).name,
          object.name,
          to_string(state),
          run.cause,
          std::to_string(run.attempt),
          format_time(run.scheduled),
          format_time(start),
          format_time(end),
          error ? duck::Cell(error->sqlstate()) : std::nullopt,
          error ? duck::Cell(error->message()) : std::nullopt,
          run.return_values.contains(task) ? duck::Cell(run.return_values.at(task)) : std::nullopt,
          object.definition.text,
          text_or_null(object.task().condition)};
}

}  // namespace ingot::catalog
