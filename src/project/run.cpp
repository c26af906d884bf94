#include "project/run.h"

#include <utility>

#include "access/rights.h"
#include "base/ranges.h"
#include "contract/steps/steps.h"
#include "exchange/publishing.h"
#include "project/contracts.h"
#include "project/deploys/arrivals.h"
#include "project/deploys/reloads.h"
#include "project/deploys/reservation.h"
#include "project/ordering.h"
#include "project/quality.h"
#include "project/reading.h"
#include "query/dependencies.h"
#include "query/write/write_query.h"
#include "refresh/nodes/node.h"
#include "refresh/nodes/standbys.h"
#include "session/dml/pipes.h"
#include "session/sources/live_pipes.h"
#include "session/tasks/graph_runner.h"
#include "sql/rewrite.h"
#include "storage/purge.h"

namespace ingot::project {
namespace {

using catalog::ObjectId;
using catalog::ObjectPtr;
using Level = sql::Diagnostic::Level;

std::string key_of_table(const std::string& name, const Steps& steps) {
  std::map<std::string, Strings> tables;
  for (const auto& step : steps) {
    const bool has_rows =
        step.kind == Kind::Table || step.kind == Kind::DynamicTable || step.kind == Kind::Stream;
    if (step.role == Role::Definition && has_rows)
      tables[key_of(step.subject, Kind::Table)] = step.subject.parts;
    for (const sql::Name& table : loaded_tables(step))
      tables[key_of(table, Kind::Table)] = table.parts;
  }
  const Strings found = filtered(mapped(tables, [](const auto& entry) { return entry.first; }),
                                 [&](const std::string& key) {
                                   return key.ends_with("\n" + replace_all(lower(name), ".", "\n"));
                                 });
  if (found.size() == 1) return found[0];
  if (found.size() > 1) throw invalid(name + " names several tables", "Write its schema too.");
  throw invalid(name + " names no table of the project",
                did_you_mean(name, mapped(tables, [](const auto& entry) {
                               return entry.second[1] + "." + entry.second[2];
                             })));
}

// A REFRESH USING body that follows no input adds its rows whether or not anything has changed.
bool runs_regardless(const catalog::Catalog& catalog, const catalog::Object& table) {
  const catalog::Progress progress = catalog.progress(table.id);
  return table.dynamic().mode == catalog::RefreshMode::Custom && progress.data_timestamp &&
         progress.frontier.empty();
}

// A table without a period of its own takes the shortest of its consumers'.
Duration period_of(const catalog::Catalog& catalog, const refresh::Graph& graph, ObjectId table) {
  Duration shortest = catalog.get(table).dynamic().schedule.period;
  if (shortest > Duration::zero()) return shortest;
  shortest = Duration::max();
  for (const ObjectId other : graph.order()) {
    if (graph.upstream(other).contains(table))
      shortest = std::min(shortest, period_of(catalog, graph, other));
  }
  return shortest;
}

std::string tally(const ingest::PipeRun& pipe_run) {
  using ingest::LoadState;
  const auto count = [&](LoadState state) {
    return std::ranges::count(pipe_run.loads, state, &ingest::Load::state);
  };
  int64_t rejected = 0;
  for (const auto& load : pipe_run.loads) rejected += load.has_rows() ? load.rows_rejected : 0;
  Strings parts;
  const auto add = [&](int64_t number, const char* noun, const char* what) {
    if (number > 0) parts.push_back(counted(number, noun) + what);
  };
  add(count(LoadState::Loaded) + count(LoadState::PartiallyLoaded), "file", "");
  add(count(LoadState::Retracted), "file", " replaced");
  add(rejected, "bad row", "");
  add(count(LoadState::Duplicate), "duplicate file", " skipped");
  add(std::ssize(pipe_run.stuck), "file", " not loaded");
  add(std::ssize(pipe_run.unfinished), "file", " still being written");
  return join(parts, ", ");
}

Error explained(const Error& error, const catalog::Catalog& catalog, ObjectId table) {
  const catalog::Object& object = catalog.get(table);
  const bool runs_steps = !object.dynamic().contract.empty() && object.name.ends_with("_checked");
  return (runs_steps ? contract::with_advice_on_steps(error) : error)
      .within(
          fmt::format("refresh of {} failed", catalog.display_name(catalog.reported_as(table))));
}

}  // namespace

Steps runnable_steps(const std::vector<Source>& sources, const session::SessionOptions& options,
                     const catalog::Catalog& catalog, const Reporter& reporter) {
  Steps steps = read_steps(sources, options, catalog);
  if (const auto refused = refusals(steps); !refused.empty()) throw Faults(refused);
  for (const auto& step : steps) {
    if (step.role != Role::Idle || !reporter) continue;
    for (const auto& diagnostic : step.parsed.statement.diagnostics)
      reporter(diagnostic, diagnostic.level == Level::Warning
                               ? std::optional(step.place(diagnostic.offset))
                               : std::nullopt);
    if (!step.as<sql::NoEffect>() && !step.as<sql::Refresh>() && !step.as<sql::RunPipe>() &&
        !step.as<sql::TransactionControl>() && !step.as<sql::UseRole>())
      reporter({Level::Warning, "this statement defines nothing, and is not run", kNoOffset, "",
                "Run it with ingot sql."},
               step.place());
  }
  return in_dependency_order(std::move(steps));
}

ProjectRun::ProjectRun(StepSession& session, const Steps& steps, const RunOverrides& overrides)
    : session_(session),
      instance_(session.session().instance()),
      steps_(steps),
      compares_rows_(overrides.compares_rows) {
  for (const auto& name : overrides.rebuilds) rebuilds_.insert(key_of_table(name, steps));
  for (const auto& name : overrides.seeded) seeded_.insert(key_of_table(name, steps));
  for (const auto& step : steps) last_round_ = std::max(last_round_, step.round);
}

Summary ProjectRun::run() {
  int last_changed = 0;
  if (last_round_ > 0) {
    // The run takes several transactions, so a dry run first checks that all of them will apply.
    StepSession quiet(instance_, rehearsal_options(), nullptr);
    with_tables_reserved(session_.session(), steps_, rebuilds_, Reserve::Written, [&] {
      Applier rehearsal(quiet, steps_, rebuilds_, seeded_, awaited_);
      rehearsal.apply(0, last_round_);
      last_changed = std::max(0, rehearsal.last_changed_round());
    });
  }
  for (int round = 0; round <= last_changed && summary_.errors.empty(); ++round) {
    const int through = round == last_changed ? last_round_ : round;
    apply(round, through);
    if (round == last_changed) report_leftovers(*instance_.warehouse.catalog());
    load(through);
    if (fixture_source.empty() || round < last_changed) refresh(through);
  }
  session::release_slots(session_.session().connection(),
                         [&](const sql::Diagnostic& diagnostic) { session_.say(diagnostic); });
  if (summary_.errors.empty() && run_tasks()) refresh(last_round_);
  return summary_;
}

// A server's own scheduler runs the tasks, and a project's tests run them by hand.
bool ProjectRun::run_tasks() {
  if (instance_.refresher.server() != refresh::Refresher::Server::None ||
      instance_.warehouse.options().is_scratch)
    return false;
  const auto records =
      session::run_due_tasks(instance_, session_.session().activity(),
                             [&](const sql::Diagnostic& diagnostic) { session_.say(diagnostic); });
  const auto catalog = instance_.warehouse.catalog();
  for (const auto& record : records)
    summary_.actions.push_back(
        {"task",
         catalog->display_name(record.task),
         to_string(record.state),
         {},
         std::chrono::duration<double, std::milli>(record.end - record.start).count()});
  append(summary_.errors, session::failures_among(*catalog, records));
  return contains(mapped(records, std::mem_fn(&catalog::TaskRecord::state)),
                  catalog::TaskState::Succeeded);
}

void ProjectRun::apply(int first_round, int last_round) {
  if (instance_.refresher.server() == refresh::Refresher::Server::Running)
    build_aside(first_round, last_round);
  with_tables_reserved(session_.session(), steps_, rebuilds_, Reserve::WrittenAndRead, [&] {
    retried_in_full([&](const std::string& retry_reason) {
      Applier applier(session_, steps_, rebuilds_, seeded_, awaited_);
      applier.apply(first_round, last_round);
      applier.commit(retry_reason);
      append(summary_.actions, applier.summary().actions);
    });
  });
  // The rows and hooks of this round may bring files for the next.
  awaited_.clear();
}

// A failed build aside is only a notice: the deploy's own transaction builds the table again, and
// reports any error.
void ProjectRun::build_aside(int first_round, int last_round) {
  Impacts impacts;
  StepSession quiet(instance_, rehearsal_options(), nullptr);
  with_tables_reserved(session_.session(), steps_, rebuilds_, Reserve::Written, [&] {
    Applier rehearsal(quiet, steps_, rebuilds_, seeded_, awaited_);
    rehearsal.apply(first_round, last_round);
    refresh::CompiledCache own_plans;
    impacts = rehearsal.impacts(own_plans);
    const std::set<ObjectId> later = rehearsal.tables_awaiting_reload();
    std::erase_if(impacts,
                  [&](const refresh::Impact& impact) { return later.contains(impact.table->id); });
  });
  Strings left_out;
  try {
    left_out = mapped(refresh::build_aside(session_.session().connection(), impacts),
                      [](const ObjectPtr& table) { return table->name; });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    left_out = {fmt::format("the new tables ({})", error.message())};
  }
  if (!left_out.empty())
    session_.say({Level::Notice, join(left_out, ", ") +
                                     " cannot be built aside, so refreshes wait for the rebuild"});
}

session::SessionOptions ProjectRun::rehearsal_options() const {
  return {.variables = session_.variables(),
          .is_rehearsal = true,
          .database = session_.session().options().database};
}

void ProjectRun::load(int last_round) {
  std::map<ObjectId, bool> is_complete;
  for (const auto& step : steps_) {
    const bool has_ended = step.round <= last_round && try_load(step);
    const storage::CatalogPtr catalog = instance_.warehouse.catalog();
    // A table of the project that no step loads any more awaits nothing.
    for (const ObjectPtr& object : objects_of(step, *catalog))
      is_complete.emplace(object->id, true);
    for (const ObjectId table : loaded_tables(step, *catalog))
      is_complete.emplace(table, true).first->second &= has_ended;
  }
  for (const auto& [table, has_ended] : is_complete) {
    if (has_ended) end_reload(session_.session().connection(), table);
  }
  end_needless_reloads(session_.session().connection(), instance_.refresher);
}

bool ProjectRun::try_load(const Step& step) {
  const auto source = instance_.warehouse.options().is_scratch ? std::nullopt : step.live_source();
  if ((!loads_files(step) && !source) || (!fixture_source.empty() && step.source != fixture_source))
    return false;
  bool has_ended = false;
  try {
    session_.within(step, [&] { has_ended = source ? catch_up(step, *source) : load(step); });
  } catch (const Faults& faults) {
    const auto& [finding, place] = faults.findings[0];
    const std::string table =
        (source ? source->target : step.copy().value_or(sql::CopyInto()).table).text();
    summary_.actions.push_back({"load", table, "FAILED"});
    summary_.errors.push_back(
        invalid(fmt::format("the load of {} failed: {}", table, finding.message), finding.remedy));
  }
  return has_ended;
}

bool ProjectRun::catch_up(const Step& step, const sql::LiveSource& source) {
  const ObjectPtr pipe = subject_of(step, *instance_.warehouse.catalog());
  if (pipe->pipe().is_paused) {
    summary_.actions.push_back({"load", source.target.text(), "PAUSED"});
    return false;
  }
  const Stopwatch watch;
  const ingest::SourceRun outcome =
      ingest::catch_up(session_.session().connection(), pipe->id,
                       [&](const std::string& message) { session_.say({Level::Notice, message}); });
  if (outcome.tables.empty()) summary_.actions.push_back({"load", source.target.text(), "NO_DATA"});
  for (const auto& [id, origin, counts] : outcome.tables)
    summary_.actions.push_back(
        {"load", instance_.warehouse.catalog()->display_name(id),
         counts.inserted + counts.deleted + outcome.rejected > 0 ? "LOADED" : "NO_DATA", counts,
         watch.milliseconds(),
         "from " + origin +
             (outcome.rejected > 0 ? ", " + counted(outcome.rejected, "bad message") : "")});
  if (!outcome.fault.empty()) session_.say({Level::Warning, outcome.fault});
  return outcome.fault.empty();
}

bool ProjectRun::load(const Step& step) {
  const auto before = instance_.warehouse.catalog();
  ingest::Job job = session_.job_of(step, *before);
  RunAction run_action{"load", job.copy.table.text(), "PAUSED"};
  if (step.role == Role::Definition && subject_of(step, *before)->pipe().is_paused) {
    summary_.actions.push_back(run_action);
    return false;
  }
  const Stopwatch watch;
  storage::Connection& connection = session_.session().connection();
  if (step.contract) job.load_order = earlier_load_order(connection, job);
  const ingest::PipeRun pipe_run = session::run_pipe(
      connection, job, [&](const sql::Diagnostic& diagnostic) { session_.say(diagnostic); });
  if (step.contract) append(late_files_[step.source], late_files(connection, job, pipe_run));
  const auto after = instance_.warehouse.catalog();
  const ObjectPtr table = job.table(*after);
  const catalog::TableState from = table ? before->state(table->id) : catalog::TableState();
  const catalog::TableState to = table ? after->state(table->id) : from;
  // A server's own poll may have taken the files meanwhile.
  const bool has_loaded =
      std::ranges::any_of(pipe_run.loads, &ingest::Load::has_rows) || to.inserted > from.inserted;
  const auto failures = std::ranges::count_if(pipe_run.loads, &ingest::Load::is_stuck);
  summary_.actions.push_back(
      {"load", table ? after->display_name(table->id) : run_action.name,
       has_loaded     ? "LOADED"
       : failures > 0 ? "FAILED"
                      : "NO_DATA",
       storage::RowCounts{to.inserted - from.inserted, to.deleted - from.deleted},
       watch.milliseconds(), tally(pipe_run)});
  if (failures > 0)
    summary_.errors.push_back(invalid(
        fmt::format("{} could not be loaded into {}", counted(failures, "file"), run_action.name),
        "The other files are loaded. Mend or remove the file, and run again."));
  return !lacks_former_files(connection, job, pipe_run);
}

std::vector<ObjectId> ProjectRun::tables_to_refresh(const catalog::Catalog& catalog, Time now,
                                                    int last_round) {
  const auto graph = instance_.refresher.graph(catalog);
  std::vector<ObjectPtr> left_out = left_behind(catalog);
  for (const auto& step : steps_) {
    if (step.round > last_round) append(left_out, objects_of(step, catalog));
  }
  // A clone that the project does not define waits to be resumed.
  for (const ObjectId id : graph->order()) {
    if (catalog.progress(id).suspension == catalog::Suspension::AsClone &&
        !catalog.storage(id).forks.empty() && std::ranges::none_of(steps_, [&](const Step& step) {
          return contains(objects_of(step, catalog), catalog.find(id));
        }))
      left_out.push_back(catalog.find(id));
  }
  std::set<ObjectId> doubtful;
  const auto is_refreshed = [&](ObjectId id) {
    const bool is_suspended = catalog.progress(id).suspension == catalog::Suspension::ByUser;
    const bool is_early = runs_regardless(catalog, catalog.get(id)) &&
                          now - catalog.progress(id).data_timestamp.value_or(now) <
                              period_of(catalog, *graph, id) / 4 * 3;
    const catalog::Progress progress = catalog.progress(id);
    // A refresh that never ends, or ends the process, must not keep a server from starting.
    const bool is_doubtful = instance_.refresher.server() == refresh::Refresher::Server::Starting &&
                             (progress.last_attempt > progress.data_timestamp ||
                              std::ranges::any_of(graph->upstream(id), [&](ObjectId source) {
                                return doubtful.contains(source);
                              }));
    if (is_doubtful) doubtful.insert(id);
    const char* reason = is_suspended ? "it is suspended"
                         : is_doubtful
                             ? "its last refresh did not succeed, so it is left to the scheduler"
                         : is_early ? "it is not due"
                                    : nullptr;
    if (reason)
      summary_.actions.push_back({"refresh", catalog.display_name(id), "SKIPPED", {}, {}, reason});
    return reason == nullptr;
  };
  return filtered(
      graph->with_ancestors(filtered(
          graph->order(), [&](ObjectId id) { return !contains(left_out, catalog.find(id)); })),
      is_refreshed);
}

void ProjectRun::refresh(int last_round) {
  storage::Connection& connection = session_.session().connection();
  std::vector<ObjectId> first_filled;
  const size_t earlier_actions = summary_.actions.size();
  const Time start = instance_.warehouse.now();
  refresh::until_not_overtaken(refresh::kMostAttempts, [&] {
    const refresh::LeasedTables leased = instance_.refresher.lease(
        instance_.warehouse, [&](const catalog::Catalog& catalog, const refresh::Graph& /*graph*/) {
          summary_.actions.resize(earlier_actions);
          return storage::Lease::Tables{
              tables_to_refresh(catalog, instance_.warehouse.now(), last_round)};
        });
    const catalog::Catalog& catalog = leased.catalog();
    const auto results = instance_.refresher.refresh(connection, leased, refresh::Trigger::Manual);
    refresh::require_not_overtaken(results);
    for (const auto& [record, error] : results) {
      const auto is_rebuild = [&, &table = record.table](const RunAction& run_action) {
        return run_action.step == "refresh" && run_action.name == catalog.display_name(table);
      };
      if (record.action != refresh::Action::NoData ||
          std::ranges::none_of(summary_.actions, is_rebuild))
        summary_.add(catalog, record);
      if (error) summary_.errors.push_back(explained(*error, catalog, record.table));
      if (record.succeeded() && !catalog.progress(record.table).data_timestamp &&
          catalog.get(record.table).dynamic().contract.empty())
        first_filled.push_back(record.table);
    }
  });
  {
    storage::Transaction transaction(connection);
    for (const auto& step : filtered(steps_, [&](const Step& step) {
           return step.is_contract() && step.round <= last_round;
         })) {
      report_quality(transaction, *before_, step, session_, summary_);
      warn_of_late_files(transaction, step, std::exchange(late_files_[step.source], {}), session_);
      report_skipped_versions(transaction, step, start, session_);
    }
    for (const ObjectId table : first_filled) {
      for (const auto& finding : checks::check_fan_outs(transaction, instance_.refresher, table))
        session_.say({Level::Warning, finding.message, kNoOffset, finding.code, finding.remedy});
    }
  }
  append(summary_.errors, exchange::publish_pending(connection, [&](const std::string& warning) {
           session_.say({Level::Warning, warning});
         }));
  storage::purge_expired(connection);
}

}  // namespace ingot::project
