#include "session/admin/status.h"

#include <mutex>
#include "base/ranges.h"
#include "exchange/publishing.h"
#include "ingest/job.h"
#include "ingest/sources/runner.h"
#include "query/system_views.h"
#include "refresh/compile/compile.h"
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
  /// False for a clone's first suspension, and for the wait of the tables below it.
  bool is_fault = true;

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

bool is_stopped(const catalog::Catalog& catalog, ObjectId table) {
  const catalog::Suspension own = catalog.progress(table).suspension;
  return own != catalog::Suspension::None && own != catalog::Suspension::AsClone;
}

bool has_stopped_table(const catalog::Catalog& catalog) {
  return std::ranges::any_of(catalog.live(Kind::DynamicTable), [&](const ObjectPtr& table) {
    return is_stopped(catalog, table->id);
  });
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

// Any file that is not empty counts, as even a rejected one shows that the source is alive.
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

// Only a table that has lost a source or a column can have stopped compiling by itself.
std::optional<BadHealth> broken_definition(storage::Transaction& transaction,
                                           const Object& table) try {
  const catalog::Catalog& catalog = transaction.catalog();
  const auto is_gone = [&](const auto& input) { return !catalog.is_live(input.first); };
  const auto lacks_column = [&](const catalog::Signature::Input& input) {
    return catalog.find(input.table) && std::ranges::any_of(input.columns, [&](const auto& column) {
             return column.second > 0 && !catalog.get(input.table).find_column(column.first);
           });
  };
  const auto& signature = catalog.storage(table.id).signature;
  if (std::ranges::any_of(catalog.progress(table.id).frontier, is_gone) ||
      (signature && std::ranges::any_of(signature->inputs, lacks_column)))
    refresh::compile(transaction, table);
  return std::nullopt;
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Invalid && error.kind() != ErrorKind::Denied) throw;
  return BadHealth{"broken", error.message()};
}

// The first fault among a contract's steps is the contract's own.
std::map<ObjectId, BadHealth> bad_healths(storage::Transaction& transaction,
                                          std::map<ObjectId, LastRefresh> last) {
  const catalog::Catalog& catalog = transaction.catalog();
  std::map<ObjectId, BadHealth> found;
  const bool has_stopped = has_stopped_table(catalog);
  const auto is_cause = [](const BadHealth& bad) { return is_one_of(bad.health, "failed broken"); };
  for (const auto& table : catalog.live(Kind::DynamicTable)) {
    std::optional<BadHealth> bad = broken_definition(transaction, *table);
    if (!bad) bad = bad_health_of(catalog, *table, last[table->id], transaction.time());
    if (!bad) continue;
    bad->is_fault =
        bad->health != kSuspended ||
        (has_stopped && catalog.progress(table->id).suspension != catalog::Suspension::AsClone);
    const auto [known, is_new] = found.emplace(catalog.reported_as(table->id), *bad);
    if (!is_new && is_cause(*bad) && !is_cause(known->second)) known->second = *bad;
  }
  // A quarantine that waits for its contract's steps has no fault of its own.
  std::erase_if(found, [&, all = found](const auto& entry) {
    const Object& table = catalog.get(entry.first);
    const ObjectPtr contract = catalog.child(table.parent, table.dynamic().contract);
    return contract && contract->id != table.id && all.contains(contract->id) &&
           !is_cause(entry.second);
  });
  return found;
}

/// The faults that a server has met at its pipes' last attempts.
struct PipeFaults {
  std::mutex mutex;
  std::map<ObjectId, std::string> of_pipe;
};

// The problems of files, of the pipes that load them, and of published copies.
std::vector<Problem> problems_outside(storage::Transaction& transaction) {
  std::vector<Problem> problems =
      concatenated(rejected_files(transaction), silent_pipes(transaction));
  append(problems, concatenated(broken_pipes(transaction), late_copies(transaction)));
  auto& faults = transaction.warehouse().shared<PipeFaults>();
  const std::scoped_lock lock(faults.mutex);
  for (const auto& [pipe, message] : faults.of_pipe) {
    if (transaction.catalog().is_live(pipe))
      problems.push_back({pipe, "failed", "failed: " + message});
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

// Tasks are listed graph by graph.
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
  const std::vector<Problem> of_files = problems_outside(transaction);
  for (const auto& problem : of_files)
    problems.push_back(name_of(problem.object) + ": " + problem.message);
  for (const auto& table : catalog.live(Kind::Table)) {
    const auto stuck = std::ranges::count_if(of_files, [&](const Problem& problem) {
      return problem.object == table->id && problem.kind == "rejected_file";
    });
    rows.add({sql::string(name_of(table->id)), sql::integer(catalog.state(table->id).rows()),
              sql::null(), sql::null(), sql::null(),
              text_or_null(stuck == 0 ? "" : counted(stuck, "file") + " not loaded"), sql::null(),
              sql::null()});
  }
  const std::map<ObjectId, BadHealth> healths = bad_healths(transaction, last);
  for (const ObjectId id : graph->order()) {
    if (catalog.reported_as(id) != id) continue;
    std::optional<BadHealth> problem =
        healths.contains(id) ? std::optional(healths.at(id)) : std::nullopt;
    try {
      if (catalog.get(id).dynamic().contract.empty())
        append(findings, checks::check_fan_outs(transaction, instance.refresher, id));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Invalid) throw;
      problem = BadHealth{"broken", error.message()};
    }
    const auto quarantined = quarantined_beside(catalog, catalog.get(id));
    if (problem && problem->is_fault) problems.push_back(name_of(id) + ": " + problem->message());
    rows.add({sql::string(name_of(id)), sql::integer(catalog.state(id).rows()),
              text_or_null(query::target_lag_of(catalog.get(id))),
              text_or_null(freshness_of(catalog, id, transaction.time())),
              text_or_null(last[id].summary), sql::string(problem ? problem->health : "ok"),
              sql::string(join(mapped(reported_sources(catalog, *graph, id), name_of), ", ")),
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
  std::vector<Problem> problems = problems_outside(transaction);
  for (const auto& pipe : live_pipes(catalog))
    append(problems,
           problems_of_source(catalog, *pipe,
                              catalog.progress(pipe->id).source.value_or(catalog::SourceState()),
                              Following::Continuously, now));
  for (const auto& [table, bad] : bad_healths(transaction, last)) {
    if (bad.is_fault) problems.push_back({table, replace_all(bad.health, " ", "_"), bad.message()});
  }
  for (const auto& table : catalog.live(Kind::DynamicTable)) {
    const ObjectId id = catalog.reported_as(table->id);
    const auto is_told = [&](const Problem& problem) {
      return problem.object == id && problem.kind == kSuspended;
    };
    if (is_stopped(catalog, table->id) && std::ranges::none_of(problems, is_told))
      problems.push_back({id, kSuspended, kSuspended});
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

void set_pipe_fault(storage::Warehouse& warehouse, ObjectId pipe, const std::string& message) {
  auto& faults = warehouse.shared<PipeFaults>();
  const std::scoped_lock lock(faults.mutex);
  message.empty() ? static_cast<void>(faults.of_pipe.erase(pipe))
                  : static_cast<void>(faults.of_pipe[pipe] = message);
}

std::set<ObjectId> reported_sources(const catalog::Catalog& catalog, const refresh::Graph& graph,
                                    ObjectId table) {
  const Object& reader = catalog.get(table);
  std::set<ObjectId> sources;
  for (const ObjectId id : graph.sources(table)) {
    const Object& source = catalog.get(id);
    const bool is_step = !reader.dynamic().contract.empty() && source.parent == reader.parent &&
                         source.dynamic().contract == reader.dynamic().contract &&
                         source.dynamic().task.empty();
    is_step || source.is_internal_to_contract()
        ? sources.merge(reported_sources(catalog, graph, id))
        : static_cast<void>(sources.insert(id));
  }
  return sources;
}

}  // namespace ingot::session
