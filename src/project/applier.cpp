#include "project/applier.h"

#include <utility>

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "ingest/sources/runner.h"
#include "project/access.h"
#include "project/contracts.h"
#include "project/deploys/environments.h"
#include "project/deploys/placement.h"
#include "project/deploys/reloads.h"
#include "project/deploys/renames.h"
#include "project/deploys/seeds.h"
#include "refresh/compile/evolution.h"
#include "refresh/nodes/node.h"
#include "sql/parse.h"

namespace ingot::project {
namespace {

using catalog::ObjectId;
using catalog::ObjectPtr;

session::Parsed control(sql::TransactionControl command) { return {"", {command}}; }

bool declares_renames(const Step& step) {
  const auto is_renamed = [](const auto& field) { return !field.former_name().empty(); };
  return !step.renames.empty() ||
         (step.contract && std::ranges::any_of(step.contract->fields, is_renamed));
}

bool is_query_table(const catalog::Object& object) {
  return object.kind == Kind::DynamicTable && object.dynamic().mode != catalog::RefreshMode::Custom;
}

}  // namespace

Applier::Applier(StepSession& session, const Steps& steps, std::set<std::string> rebuilds,
                 std::set<std::string> seeded, AwaitedFiles& awaited)
    : session_(session),
      steps_(steps),
      rebuilds_(std::move(rebuilds)),
      seeded_(std::move(seeded)),
      awaited_(awaited) {
  session.session().execute(control(sql::TransactionControl::Begin));
  transaction().lock(storage::kNames);
}

Applier::~Applier() { session_.session().abandon(); }

void Applier::apply(int first_round, int last_round) {
  last_round_ = last_round;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].round >= first_round && steps_[i].round <= last_round)
      session_.within(steps_[i], [&] { apply(i); });
  }
  apply_access(
      session_, steps_,
      std::ranges::all_of(steps_, [&](const Step& step) { return step.round <= last_round; }),
      summary_);
  if (changed_.empty()) return;
  check_tables();
  mark_reloads();
}

// A dry run executes no hook, so it cannot try a changed hook or anything that depends on one.
bool Applier::awaits_hook(size_t index) {
  const Step& step = steps_[index];
  if (!session_.session().options().is_rehearsal) return false;
  if (std::ranges::any_of(concatenated(step.needs, step.follows),
                          [&](size_t other) { return untried_.contains(other); }))
    return true;
  if (!has_hook(step)) return false;
  prepare_sources(index);
  return rebuilds_.contains(key_of(step.subject, step.kind)) ||
         !is_up_to_date(transaction().catalog(), step);
}

void Applier::apply(size_t index) {
  const Step& step = steps_[index];
  if (step.role == Role::Access) return;
  const RowPolicy policy = rebuilds_.contains(key_of(step.subject, step.kind))
                               ? RowPolicy::Discard
                               : RowPolicy::KeepRows;
  for (const std::string& rename : apply_renames(transaction(), step, steps_, policy))
    note(index, "RENAMED", rename);
  if (awaits_hook(index)) {
    untried_.insert(index);
    changed_.insert(index);
    return summary_.actions.push_back(
        {"apply",
         join(Strings(step.subject.parts.begin() + (step.subject.parts.empty() ? 0 : 1),
                      step.subject.parts.end()),
              "."),
         "PLANNED",
         {},
         {},
         "it awaits a hook"});
  }
  for (const sql::Name& table : step.live_source().value_or(sql::LiveSource()).named_targets())
    drop_loaded_table(step, table, "its source is read again");
  if (const auto copy = step.role == Role::Seed ? std::nullopt : step.copy()) {
    drop_loaded_table(step, copy->table, "the files that are still there are loaded again");
    require_own_files(session_, step);
  }
  if (step.role == Role::Definition)
    step.is_contract() ? apply_contract(index) : apply_definition(index);
  if (step.role == Role::Definition && changed_.contains(index))
    record_renames(transaction(), step);
  if (!step.is_implied) note_environment(transaction(), step, session_.variables());
  if (step.role == Role::Definition && step.copy()) note_last_run(session_, step);
  if (step.role == Role::Seed || step.role == Role::Setting) apply_once(index);
  if (step.role == Role::Upload) session_.session().execute(step.parsed);
  if (step.role == Role::Load)
    session_.job_of(step, transaction().catalog()).table(transaction().catalog());
}

// --rebuild drops a table that only a load defines.
void Applier::drop_loaded_table(const Step& step, const sql::Name& written,
                                const char* consequence) {
  const sql::Name name = step.qualified(written, Kind::Table);
  const ObjectPtr table = transaction().catalog().find(name, Kind::Table, catalog::kDefaultSchema);
  if (!table || rebuilds_.erase(key_of(name, Kind::Table)) == 0) return;
  drop(transaction(), *table);
  summary_.actions.push_back(
      {"apply", transaction().catalog().display_name(table->id), "REBUILT", {}, {}, consequence});
  changed_.insert(static_cast<size_t>(&step - steps_.data()));
}

void Applier::note(size_t index, const std::string& action, const std::string& detail) {
  changed_.insert(index);
  summary_.actions.push_back(
      {"apply",
       transaction().catalog().display_name(subject_of(steps_[index], transaction().catalog())->id),
       action,
       {},
       {},
       detail});
}

RowPolicy Applier::take_row_policy(const Step& step) {
  return rebuilds_.erase(key_of(step.subject, step.kind)) > 0 ? RowPolicy::Discard
                                                              : RowPolicy::KeepRows;
}

// A routine whose parameters were edited would otherwise stay, and calls might choose it.
void Applier::drop_former_overloads(const Step& step) {
  const catalog::Catalog& catalog = transaction().catalog();
  const ObjectPtr any = catalog.find({step.subject.parts}, step.kind, catalog::kDefaultSchema);
  for (const auto& overload : any ? catalog.overloads_of(*any) : std::vector<ObjectPtr>()) {
    const auto defines_it = [&](const Step& other) {
      return other.role == Role::Definition && other.kind == step.kind &&
             subject_of(other, catalog) == overload;
    };
    if (!overload->deployed.signature.empty() && std::ranges::none_of(steps_, defines_it))
      drop(transaction(), *overload);
  }
}

void Applier::apply_definition(size_t index) {
  const Step& step = steps_[index];
  const ObjectPtr before = subject_of(step, transaction().catalog());
  const RowPolicy policy = take_row_policy(step);
  if (!before || before->deployed.signature != signature_of(step.parsed.text, step) ||
      policy == RowPolicy::Discard)
    prepare_sources(index);
  if (sql::is_routine(step.kind)) drop_former_overloads(step);
  const Change change = define(session_.session(), step, policy);
  if (change == Change::Unchanged) return;
  const auto has_loaded = [&](ObjectId table) {
    return transaction().snapshot().state(table).inserted > 0;
  };
  if (before && step.copy() && !declares_renames(step) &&
      std::ranges::any_of(loaded_tables(step, transaction().catalog()), has_loaded) &&
      before->deployed.body_signature !=
          subject_of(step, transaction().catalog())->deployed.body_signature)
    session_.say({sql::Diagnostic::Level::Warning,
                  "the files that " + before->name + " has loaded keep their rows and columns",
                  step.subject.offset, "",
                  "Add --rebuild " + step.copy().value_or(sql::CopyInto()).table.text() +
                      " to load them the new way."});
  if (!before && step.copy() && step.contract && step.contract->has_qualified_bronze)
    session_.say({sql::Diagnostic::Level::Notice,
                  join(step.contract->table(), ".") + " loads its files into " +
                      step.copy().value_or(sql::CopyInto()).table.text() +
                      ", as the usual name is another contract's"});
  if (step.contract) return static_cast<void>(changed_.insert(index));
  note(index,
       change == Change::Created   ? "CREATED"
       : change == Change::Altered ? "ALTERED"
                                   : "REBUILT",
       to_string(step.kind));
  if (change == Change::Rebuilt && step.kind == Kind::DynamicTable)
    rebuilt_.push_back(subject_of(step, transaction().catalog())->id);
}

// A contract's tables depend on its sources' columns, so the sources are always prepared.
void Applier::apply_contract(size_t index) {
  const Step& step = steps_[index];
  prepare_sources(index);
  const RowPolicy policy = take_row_policy(step);
  const bool is_new = !subject_of(step, transaction().catalog());
  const std::vector<catalog::ObjectId> changed = define_contract(session_.session(), step, policy);
  if (changed.empty()) return;
  for (const auto& notice : contract::project_notices(*step.contract))
    session_.say({sql::Diagnostic::Level::Notice, step.source + ": " + notice});
  note(index, is_new ? "CREATED" : "REBUILT", "contract");
  if (!is_new) append(rebuilt_, changed);
}

// Gives a step's sources the columns that they are about to have, so that the step binds against
// those.
void Applier::prepare_sources(size_t index) {
  const std::vector<size_t> sources = concatenated(steps_[index].needs, steps_[index].follows);
  for (const size_t other : sources) {
    const Step& source = steps_[other];
    if (prepared_.contains(other)) continue;
    prepare_sources(other);
    prepared_.insert(other);
    session_.within(source, [&] {
      const ObjectPtr object = subject_of(source, transaction().catalog());
      if (source.role != Role::Seed && source.copy()) {
        shape_table(other);
      } else if (source.live_source()) {
        shape_live_tables(source);
      } else if (source.role == Role::Definition && !source.contract && is_query_table(*object) &&
                 !changed_.contains(other)) {
        follow_columns(session_.session(), source);
      }
    });
  }
  for (const size_t other : sources) {
    if (steps_[other].role != Role::Seed && steps_[other].copy())
      session_.within(steps_[other], [&] { require_table(steps_[other]); });
  }
  steps_[index].enter(session_.session(), transaction().catalog());
}

void Applier::shape_table(size_t load) {
  const ingest::Job job = session_.job_of(steps_[load], transaction().catalog());
  if (!job.shapes_table()) return;
  // A rehearsal uploads nothing, so it has not seen what the project puts into a stage.
  const bool may_be_uploaded = job.copy.files.source.form == ingest::Form::Stage &&
                               contains(mapped(steps_, std::mem_fn(&Step::role)), Role::Upload);
  const ingest::FileNames* earlier =
      awaited_.contains(load) && !may_be_uploaded ? &awaited_[load] : nullptr;
  awaited_[load].merge(ingest::shape_table(transaction(), job, earlier));
}

// A source that is down must not stop a deploy whose tables are there. Its load reports the fault.
void Applier::shape_live_tables(const Step& pipe) {
  const ObjectPtr object = subject_of(pipe, transaction().catalog());
  const auto missing = [&] {
    return filtered(pipe.live_source().value_or(sql::LiveSource()).named_targets(),
                    [&](const sql::Name& table) {
                      return !transaction().catalog().find(pipe.qualified(table, Kind::Table),
                                                           Kind::Table, catalog::kDefaultSchema);
                    });
  };
  try {
    ingest::shape_tables(transaction(), object, [&](const std::string& message) {
      session_.say({sql::Diagnostic::Level::Notice, message});
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid || !missing().empty() ||
        ingest::tables_filled_by(transaction().catalog(), object->id).empty())
      throw;
  }
  for (const sql::Name& table : missing())
    throw invalid(fmt::format("the columns of {} are not known, as its topic has no message yet",
                              table.text()),
                  "Send a first message, or declare the table with CREATE TABLE.", table.offset);
}

void Applier::require_table(const Step& load) {
  const ingest::Job job = session_.job_of(load, transaction().catalog());
  if (job.table(transaction().catalog())) return;
  // A contract that may have been renamed lacks its Bronze table for that very reason.
  if (load.refusal && !rebuilds_.contains(key_of({load.contract->table()}, Kind::DynamicTable)))
    throw Error(*load.refusal);
  throw invalid(
      fmt::format("the columns of {} are not known, as no file that can be loaded is at {}",
                  job.copy.table.text(), job.location.name()),
      "Put a first file there, or declare the table with CREATE TABLE.",
      job.copy.files.source.offset);
}

void Applier::apply_once(size_t index) {
  const Step& step = steps_[index];
  const std::string signature = seed_signature(steps_, index);
  const ObjectPtr before = subject_of(step, transaction().catalog());
  const auto is_changed = [&](size_t other) { return changed_.contains(other); };
  // An earlier setting may have undone this one.
  const auto is_set_again = [&](size_t other) {
    return steps_[other].role == Role::Setting &&
           key_of(steps_[other].subject, steps_[other].kind) == key_of(step.subject, step.kind);
  };
  if (before && contains(before->deployed.seeds, signature) &&
      (step.role == Role::Seed || (std::ranges::none_of(step.needs, is_changed) &&
                                   std::ranges::none_of(changed_, is_set_again))))
    return;
  const bool is_marked_seeded =
      step.role == Role::Seed && seeded_.contains(key_of(step.subject, Kind::Table));
  // A script may have made the table, and run the same statements.
  const ObjectPtr committed = before ? transaction().snapshot().find(before->id) : nullptr;
  const bool is_adopted =
      step.role == Role::Seed && committed && committed->deployed.signature.empty() &&
      !before->deployed.signature.empty() && transaction().snapshot().state(before->id).rows() > 0;
  if (before && step.role == Role::Seed && !is_marked_seeded && !is_adopted)
    require_unedited_seeds(transaction().catalog(), steps_, step, *before);
  prepare_sources(index);
  if (is_adopted) {
    session_.say({sql::Diagnostic::Level::Warning,
                  "this statement is taken as done, because " + before->name +
                      " had rows before it was part of the project",
                  step.subject.offset});
  } else if (!is_marked_seeded) {
    session_.session().execute(step.parsed);
  }
  const ObjectPtr after = subject_of(step, transaction().catalog());
  if (!after) return;
  catalog::Object object = *after;
  if (is_marked_seeded || is_adopted) forget_removed_seeds(steps_, step, object);
  record_seed(steps_, index, object);
  transaction().edit({object.id, object});
  note(index, step.role == Role::Seed ? "SEEDED" : "ALTERED",
       step.source + ":" + std::to_string(step.line));
}

// A change may also break a definition that has not changed.
void Applier::check_tables() {
  const std::set<size_t> affected = affected_steps();
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (!affected.contains(i) || step.role != Role::Definition || step.is_contract() ||
        step.round > last_round_ || untried_.contains(i))
      continue;
    session_.within(step, [&] {
      const ObjectPtr object = subject_of(step, transaction().catalog());
      const auto is_gone = [&](const auto& input) {
        return !transaction().catalog().is_live(input.first);
      };
      if (!is_query_table(*object) &&
          std::ranges::any_of(transaction().catalog().progress(object->id).frontier, is_gone))
        throw invalid(object->name + " follows the changes of a table that is made again",
                      "Add --rebuild " + transaction().catalog().display_name(object->id) +
                          " to start it again too.");
      if (!changed_.contains(i) && (is_query_table(*object) || step.kind == Kind::View)) {
        prepare_sources(i);
        const sql::QueryPtr rows =
            sql::parse_query(step.as<sql::Create>()->body, step.parsed.dialect);
        transaction().connection().describe(
            query::prepare(transaction(), rows, query::Environment::of(object->definition)).query);
      }
      if (!changed_.contains(i) || step.kind != Kind::DynamicTable) return;
      for (const auto& finding :
           concatenated(checks::check_definition(
                            transaction(), session_.session().instance().refresher, object->id),
                        checks::check_exposure(transaction(), *object, object->definition))) {
        if (finding.severity == checks::Finding::Severity::Error)
          throw invalid(finding.message + " [" + finding.code + "]", finding.remedy);
        session_.say({sql::Diagnostic::Level::Warning, finding.message, step.subject.offset,
                      finding.code, finding.remedy});
      }
    });
  }
}

std::set<ObjectId> Applier::seeded_tables() {
  std::set<ObjectId> tables;
  for (const size_t index : changed_) {
    const ObjectPtr table = subject_of(steps_[index], transaction().catalog());
    if (table && steps_[index].role == Role::Seed) tables.insert(table->id);
  }
  return tables;
}

// A dropped table that no step reads is left to its load, unless a table outside the project reads
// it.
void Applier::mark_reloads() {
  const catalog::Catalog& snapshot = transaction().snapshot();
  refresh::Refresher& refresher = session_.session().instance().refresher;
  const auto is_missed = [&](ObjectId table) {
    return !transaction().catalog().is_live(table) &&
           !refresher.graph(snapshot)->downstream(table).empty();
  };
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.round <= last_round_ && !prepared_.contains(i) && !untried_.contains(i) &&
        std::ranges::any_of(loaded_tables(step, snapshot), is_missed))
      session_.within(step, [&] { step.copy() ? shape_table(i) : shape_live_tables(step); });
  }
  begin_reloads(transaction(), refresher, steps_);
}

std::set<ObjectId> Applier::tables_awaiting_reload() {
  const catalog::Catalog& catalog = transaction().catalog();
  return session_.session().instance().refresher.graph(catalog)->awaiting_reload(catalog);
}

int Applier::last_changed_round() const {
  int last = -1;
  for (const size_t index : changed_) last = std::max(last, steps_[index].round);
  return last;
}

std::set<size_t> Applier::affected_steps() const {
  std::set<size_t> affected = changed_;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (std::ranges::any_of(steps_[i].needs,
                            [&](size_t other) { return affected.contains(other); }))
      affected.insert(i);
  }
  return affected;
}

Impacts Applier::impacts(refresh::CompiledCache& cache) {
  const catalog::Catalog& catalog = transaction().catalog();
  std::set<ObjectId> reached;
  std::set<ObjectId> later;
  const std::set<size_t> affected = affected_steps();
  for (size_t i = 0; i < steps_.size(); ++i) {
    for (const auto& object : objects_of(steps_[i], catalog)) {
      if (steps_[i].round > last_round_ || untried_.contains(i)) {
        later.insert(object->id);
      } else if (affected.contains(i)) {
        reached.insert(object->id);
      }
    }
  }
  const auto graph = session_.session().instance().refresher.graph(catalog);
  // A table that names a renamed one has it as a source only in the earlier graph.
  const auto earlier = session_.session().instance().refresher.graph(transaction().snapshot());
  const std::set<ObjectId> existing(earlier->order().begin(), earlier->order().end());
  const auto is_reached = [&](ObjectId id) { return reached.contains(id); };
  for (const ObjectId table : graph->order()) {
    if (!later.contains(table) &&
        (std::ranges::any_of(graph->sources(table), is_reached) ||
         (existing.contains(table) && std::ranges::any_of(earlier->sources(table), is_reached))))
      reached.insert(table);
  }
  return refresh::impacts_on(transaction(), cache, filtered(graph->order(), is_reached));
}

void Applier::commit(const std::string& retry_reason) {
  const auto has_rows = [&](const auto& entry) {
    return transaction().catalog().progress(entry.first).data_timestamp.has_value();
  };
  if (!rebuilt_.empty() ||
      (!changed_.empty() && std::ranges::any_of(transaction().catalog().objects(), has_rows))) {
    const std::set<ObjectId> later = tables_awaiting_reload();
    Impacts reached = impacts(session_.session().instance().refresher.cache());
    std::erase_if(reached,
                  [&](const refresh::Impact& impact) { return later.contains(impact.table->id); });
    std::erase_if(rebuilt_, [&](ObjectId table) { return later.contains(table); });
    switch_tables(session_.session(), reached, rebuilt_, retry_reason, summary_);
  }
  session_.session().execute(control(sql::TransactionControl::Commit));
}

}  // namespace ingot::project
