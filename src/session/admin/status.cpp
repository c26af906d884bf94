#include "session/admin/status.h"

#include "base/ranges.h"
#include "exchange/publishing.h"
#include "ingest/job.h"
#include "ingest/sources/runner.h"
#include "query/system_views.h"
#include "refresh/schedule/task_schedule.h"
#include "session/sources/source_health.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

using query::text_or_null;

constexpr const char* kSuspended = "suspended";

struct LastRefresh {
  std::optional<catalog::RefreshState> state;
  std::string summary;
  std::string error;
};

std::map<ObjectId, LastRefresh> last_refreshes(storage::Transaction& transaction) {
  const sql::Fragment query{R"(
      SELECT table_id, state, coalesce(refresh_action, state) || ', ' || duration_ms::BIGINT || ' ms', error
      FROM _ingot.refresh_history WHERE state <> 'SKIPPED' QUALIFY refresh_id = max(refresh_id) OVER (PARTITION BY table_id))"};
  std::map<ObjectId, LastRefresh> last;
  for (const auto& row :
       transaction.run(sql::parse_query(query, sql::Dialect::DuckDB)).all_rows()) {
    last[duck::as_integer(row[0])] = {catalog::refresh_state_named(row[1].value_or("")),
                                      row[2].value_or(""), row[3].value_or("")};
  }
  return last;
}

// A run that was skipped says nothing of the task's health.
std::map<ObjectId, LastRefresh> last_task_runs(storage::Transaction& transaction) {
  std::map<ObjectId, LastRefresh> last;
  if (transaction.catalog().live(Kind::Task).empty()) return last;
  const sql::Fragment query{R"(
      SELECT task_id, state, state || ', ' || date_diff('ms', start_time, end_time) || ' ms', error
      FROM _ingot.task_history WHERE state <> 'SKIPPED'
      QUALIFY row_number() OVER (PARTITION BY task_id ORDER BY run_id DESC, attempt_number DESC) = 1)"};
  for (const auto& row : transaction.run(sql::parse_query(query, sql::Dialect::DuckDB)).all_rows())
    last[duck::as_integer(row[0])] = {catalog::refresh_state_named(row[1].value_or("")),
                                      row[2].value_or(""), row[3].value_or("")};
  return last;
}

std::string rough(Duration age) {
  for (const Duration unit : std::initializer_list<Duration>{
           std::chrono::days(1), std::chrono::hours(1), std::chrono::minutes(1)}) {
    if (age >= unit) return format_duration(age / unit * unit);
  }
  return format_duration(std::chrono::floor<std::chrono::seconds>(age));
}

/// What is wrong with a dynamic table: a few words such as "upstream failed", and perhaps more.
struct BadHealth {
  std::string health;
  std::string detail;

  std::string message() const { return detail.empty() ? health : health + ": " + detail; }
};

std::optional<BadHealth> bad_health_of(const catalog::Catalog& catalog, const Object& table,
                                       const LastRefresh& last, Time now) {
  if (last.state && last.state != catalog::RefreshState::Succeeded)
    return BadHealth{lower(replace_all(to_string(*last.state), "_", " ")), last.error};
  if (!query::suspension_of(catalog, table.id).empty()) return BadHealth{kSuspended};
  const std::optional<Time> refreshed = catalog.progress(table.id).data_timestamp;
  if (!refreshed) return BadHealth{"never refreshed"};
  const Duration period = table.dynamic().schedule.period;
  // A refresh by interval starts only when the interval is over, so it gets a little longer.
  const Duration grace = table.dynamic().schedule.timing == catalog::Timing::Interval
                             ? std::chrono::seconds(5)
                             : Duration();
  if (period == Duration::zero() || now - *refreshed <= period + grace) return std::nullopt;
  return BadHealth{"stale", "older than " + format_duration(period)};
}

// Suspending a task by hand acknowledges its failure.
std::optional<BadHealth> bad_health_of_task(const Object& task, const LastRefresh& last) {
  if (task.task().suspension == catalog::Suspension::AfterErrors)
    return BadHealth{kSuspended, "after repeated failures"};
  if (!task.task().is_started() || !last.state || last.state == catalog::RefreshState::Succeeded)
    return std::nullopt;
  return BadHealth{lower(to_string(*last.state)), last.error};
}

// The load history has a pipe's bare name, which a pipe in another schema may share.
sql::ExprPtr is_from_pipe(storage::Transaction& transaction, const catalog::Object& pipe) {
  const catalog::Catalog& catalog = transaction.catalog();
  sql::ExprPtr has_name = sql::equal(sql::name("pipe_name"), sql::string(pipe.name));
  if (std::ranges::count(catalog.live(Kind::Pipe), pipe.name, &catalog::Object::name) == 1)
    return has_name;
  sql::Exprs holders{sql::integer(pipe.id)};
  try {
    if (const auto table = ingest::job_of(transaction.connection(), catalog, pipe).table(catalog))
      holders.push_back(sql::integer(table->id));
  } catch (const Error& error) {
    // A pipe that has lost its table or its volume loads nothing.
    if (error.kind() != ErrorKind::Invalid) throw;
  }
  return sql::all_of({has_name, sql::in_list(sql::name("table_id"), holders)});
}

// Any entry of the load history counts, as even a rejected file shows that the source is alive.
std::vector<Problem> silent_pipes(storage::Transaction& transaction) {
  std::vector<Problem> problems;
  for (const auto& pipe : transaction.catalog().live(Kind::Pipe)) {
    if (pipe->pipe().max_silence == Duration::zero() || pipe->pipe().is_paused ||
        pipe->pipe().live_source)
      continue;
    const sql::ExprPtr is_own =
        sql::all_of({is_from_pipe(transaction, *pipe),
                     sql::infix(sql::name("file_size"), ">", sql::integer(0))});
    const Time last = std::max(
        pipe->created,
        from_micros(transaction
                        .run(sql::select(
                            {sql::call("epoch_us", {sql::call("max", {sql::name("load_time")})})},
                            sql::table({catalog::kInternalSchema, "loads"}), is_own))
                        .count()));
    if (transaction.time() - last > pipe->pipe().max_silence)
      problems.push_back(
          {pipe->id, "silent",
           "silent: no file has come for more than " + format_duration(pipe->pipe().max_silence)});
  }
  return problems;
}

bool awaits_table(storage::Transaction& transaction, const Object& pipe) try {
  const catalog::Catalog& catalog = transaction.catalog();
  return !pipe.pipe().live_source &&
         !ingest::job_of(transaction.connection(), catalog, pipe).table(catalog);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Invalid) throw;
  return false;
}

std::vector<Problem> rejected_files(storage::Transaction& transaction) {
  const Strings pipes = mapped(transaction.catalog().live(Kind::Pipe),
                               [](const ObjectPtr& pipe) { return pipe->name; });
  static const sql::QueryPtr suspects = sql::parse_query(
      {"SELECT DISTINCT table_id FROM _ingot.loads WHERE state IN ('LOAD_FAILED', 'CHANGED')"},
      sql::Dialect::DuckDB);
  std::vector<Problem> problems;
  for (const auto& row : transaction.run(suspects).all_rows()) {
    const ObjectId holder = duck::as_integer(row[0]);
    const auto pipe = transaction.catalog().find(holder);
    // A pipe owns its load history only until its table exists.
    if (!transaction.catalog().is_live(holder) ||
        (pipe->kind == Kind::Pipe && !awaits_table(transaction, *pipe)))
      continue;
    for (const auto& load : ingest::LoadHistory(transaction, holder).stuck()) {
      if (contains(pipes, load.pipe)) problems.push_back({holder, "rejected_file", load.fault()});
    }
  }
  return problems;
}

// A pipe that has lost its table, its volume or its file format cannot even record its failure.
std::vector<Problem> broken_pipes(storage::Transaction& transaction) {
  const catalog::Catalog& catalog = transaction.catalog();
  std::vector<Problem> problems;
  for (const auto& pipe : catalog.live(Kind::Pipe)) {
    try {
      if (!pipe->pipe().is_paused && !pipe->pipe().live_source)
        ingest::job_of(transaction.connection(), catalog, *pipe).table(catalog);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Invalid) throw;
      problems.push_back({pipe->id, "broken", "broken: " + error.message()});
    }
  }
  return problems;
}

std::vector<Problem> late_copies(storage::Transaction& transaction) {
  constexpr Duration kGrace = std::chrono::minutes(1);
  const catalog::Catalog& catalog = transaction.catalog();
  std::vector<Problem> problems;
  for (const auto& [id, table] : catalog.objects()) {
    if (!exchange::awaits_publishing(catalog, *table)) continue;
    const auto unpublished = filtered(
        transaction.journal().versions(id), [&, &id = id](const catalog::TableState& state) {
          return state.version > catalog.progress(id).published.state.version;
        });
    if (transaction.time() - (unpublished.empty() ? catalog.state(id) : unpublished[0]).time >
        kGrace)
      problems.push_back(
          {id, "unpublished",
           "unpublished: its copy at " + table->table().publication.path + " is behind"});
  }
  return problems;
}

std::string freshness_of(const catalog::Catalog& catalog, ObjectId table, Time now) {
  const catalog::Progress progress = catalog.progress(table);
  if (!progress.data_timestamp) return "";
  const auto has_moved = [&](const auto& input) {
    return !catalog.is_live(input.first) ||
           catalog.state(input.first).version != input.second.version;
  };
  return rough(now - *progress.data_timestamp) + " old" +
         (std::ranges::any_of(progress.frontier, has_moved) ? ", changes pending" : "");
}

// Each graph's tasks stand together.
void add_tasks(storage::Transaction& transaction, query::RowsBuilder& rows, Strings& problems) {
  const catalog::Catalog& catalog = transaction.catalog();
  std::map<ObjectId, LastRefresh> last = last_task_runs(transaction);
  std::vector<ObjectPtr> tasks = catalog.live(Kind::Task);
  std::ranges::stable_sort(
      tasks, {}, [&](const ObjectPtr& task) { return catalog::root_of(catalog, *task)->id; });
  for (const auto& task : tasks) {
    const auto problem = bad_health_of_task(*task, last[task->id]);
    if (problem) problems.push_back(catalog.display_name(task->id) + ": " + problem->message());
    std::vector<ObjectId> inputs = catalog::predecessors_of(catalog, *task);
    append(inputs, mapped(refresh::streams_of(catalog, *task),
                          [](const ObjectPtr& stream) { return stream->id; }));
    rows.add({sql::string(catalog.display_name(task->id)), sql::null(),
              text_or_null(task->task().schedule), sql::string("task"),
              text_or_null(last[task->id].summary),
              sql::string(problem                     ? problem->health
                          : task->task().is_started() ? "ok"
                                                      : "not started"),
              text_or_null(join(
                  mapped(inputs, [&](ObjectId id) { return catalog.display_name(id); }), ", ")),
              sql::null()});
  }
}

// The sources are asked before any snapshot is taken, as they may be slow to answer.
void add_live_pipes(Instance& instance, Session& session, query::RowsBuilder& rows,
                    Strings& problems) {
  const storage::CatalogPtr catalog = instance.warehouse.catalog();
  const Following following = instance.refresher.server() == refresh::Refresher::Server::Running
                                  ? Following::Continuously
                                  : Following::OnDemand;
  for (const auto& pipe : live_pipes(*catalog)) {
    const catalog::SourceState state = ingest::source_state(session.connection(), pipe->id);
    const Time now = instance.warehouse.now();
    const std::vector<Problem> found = problems_of_source(*catalog, *pipe, state, following, now);
    for (const Problem& problem : found)
      problems.push_back(catalog->display_name(pipe->id) + ": " + problem.message);
    const Strings freshness{state.complete_until ? rough(now - *state.complete_until) + " old" : "",
                            backlog_text(*pipe, state)};
    rows.add({sql::string(catalog->display_name(pipe->id)), sql::null(), sql::null(),
              text_or_null(join(filtered(freshness, std::not_fn(&std::string::empty)), ", ")),
              sql::null(),
              sql::string(!found.empty()           ? replace_all(found[0].kind, "_", " ")
                          : pipe->pipe().is_paused ? "paused"
                                                   : "ok"),
              sql::string(pipe->pipe().live_source == sql::LiveSource::Kind::Topic ? "Kafka"
                                                                                   : "PostgreSQL"),
              sql::null()});
  }
}

}  // namespace

Status status_of(Instance& instance, Session& session) {
  query::RowsBuilder rows(
      "name rows:BIGINT target_lag freshness last_refresh health reads quarantined:BIGINT");
  Strings problems;
  add_live_pipes(instance, session, rows, problems);
  storage::Transaction transaction(session.connection());
  const catalog::Catalog& catalog = transaction.catalog();
  const auto graph = instance.refresher.graph(catalog);
  std::map<ObjectId, LastRefresh> last = last_refreshes(transaction);
  const auto name_of = [&](ObjectId id) { return catalog.display_name(id); };
  checks::Findings findings;
  const std::vector<Problem> of_files =
      concatenated(rejected_files(transaction), silent_pipes(transaction));
  for (const auto& problem :
       concatenated(concatenated(of_files, broken_pipes(transaction)), late_copies(transaction)))
    problems.push_back(name_of(problem.object) + ": " + problem.message);
  for (const auto& table : catalog.live(Kind::Table)) {
    const auto stuck = std::ranges::count(of_files, table->id, &Problem::object);
    rows.add({sql::string(name_of(table->id)), sql::integer(catalog.state(table->id).rows()),
              sql::null(), sql::null(), sql::null(),
              text_or_null(stuck == 0 ? "" : counted(stuck, "file") + " not loaded"), sql::null(),
              sql::null()});
  }
  for (const ObjectId id : graph->order()) {
    std::optional<BadHealth> problem =
        bad_health_of(catalog, catalog.get(id), last[id], transaction.time());
    try {
      if (catalog.get(id).dynamic().contract.empty())
        append(findings, checks::check_fan_outs(transaction, instance.refresher, id));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Invalid) throw;
      problem = BadHealth{"broken", error.message()};
    }
    const auto quarantined = quarantined_beside(catalog, catalog.get(id));
    if (problem) problems.push_back(name_of(id) + ": " + problem->message());
    rows.add({sql::string(name_of(id)), sql::integer(catalog.state(id).rows()),
              text_or_null(query::target_lag_of(catalog.get(id))),
              text_or_null(freshness_of(catalog, id, transaction.time())),
              text_or_null(last[id].summary), sql::string(problem ? problem->health : "ok"),
              sql::string(join(mapped(graph->sources(id), name_of), ", ")),
              quarantined ? sql::integer(*quarantined) : sql::null()});
  }
  add_tasks(transaction, rows, problems);
  const sql::QueryPtr query = rows.query();
  return {{transaction.connection().describe(query), transaction.run(query)}, findings, problems};
}

std::vector<Problem> problems_of(storage::Transaction& transaction) {
  const catalog::Catalog& catalog = transaction.catalog();
  const Time now = transaction.time();
  std::map<ObjectId, LastRefresh> last = last_refreshes(transaction);
  std::vector<Problem> problems =
      concatenated(rejected_files(transaction), silent_pipes(transaction));
  append(problems, late_copies(transaction));
  for (const auto& pipe : live_pipes(catalog))
    append(problems,
           problems_of_source(catalog, *pipe,
                              catalog.progress(pipe->id).source.value_or(catalog::SourceState()),
                              Following::Continuously, now));
  for (const auto& table : catalog.live(Kind::DynamicTable)) {
    const auto problem = bad_health_of(catalog, *table, last[table->id], now);
    if (!problem) continue;
    problems.push_back({table->id, replace_all(problem->health, " ", "_"), problem->message()});
    if (problem->health != kSuspended &&
        catalog.progress(table->id).suspension != catalog::Suspension::None)
      problems.push_back({table->id, kSuspended, kSuspended});
  }
  last = last_task_runs(transaction);
  for (const auto& task : catalog.live(Kind::Task)) {
    if (const auto problem = bad_health_of_task(*task, last[task->id]))
      problems.push_back({task->id, problem->health, problem->message()});
  }
  return problems;
}

std::optional<int64_t> quarantined_beside(const catalog::Catalog& catalog, const Object& table) {
  const ObjectPtr quarantine = table.dynamic().contract.empty()
                                   ? nullptr
                                   : catalog.child(table.parent, table.name + "_quarantine");
  return quarantine ? std::optional(catalog.state(quarantine->id).rows()) : std::nullopt;
}

}  // namespace ingot::session
