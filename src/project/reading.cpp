#include "project/reading.h"

#include <utility>

#include <span>
#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "project/contracts.h"
#include "project/deploys/placement.h"
#include "project/settings.h"
#include "session/variables.h"
#include "sql/print.h"
#include "sql/script.h"

namespace ingot::project {
namespace {

bool is_repeatable(const sql::alter::Action& action) {
  namespace alter = sql::alter;
  if (const auto* change = std::get_if<alter::ChangeColumn>(&action))
    return !change->name && !change->type && !change->not_null && !change->default_value;
  return std::holds_alternative<alter::SetOptions>(action) ||
         std::holds_alternative<sql::PrimaryKey>(action) ||
         std::holds_alternative<alter::ChangePredecessors>(action) ||
         std::holds_alternative<alter::Suspend>(action) ||
         std::holds_alternative<alter::Resume>(action);
}

bool loads_again(const sql::CopyInto& copy) {
  return copy.overwrite ||
         std::ranges::any_of(copy.files.options, [](const sql::FileOption& option) {
           return option.key == "FORCE" && find_name(option.values, "TRUE");
         });
}

void classify(Step& step) {
  const auto set = [&](Role role, const sql::Name& subject = {}, Kind kind = Kind::Table) {
    std::tie(step.role, step.subject, step.kind) = std::tie(role, subject, kind);
  };
  if (const auto* create = step.as<sql::Create>())
    set(Role::Definition, create->name, create->kind);
  if (const auto* write = step.as<sql::Write>()) set(Role::Seed, write->target.table);
  if (const auto* copy = step.as<sql::CopyInto>())
    set(loads_again(*copy) ? Role::Seed : Role::Load, copy->table);
  if (const auto* alter = step.as<sql::Alter>())
    set(std::ranges::all_of(alter->actions, is_repeatable) ? Role::Setting : Role::Imperative,
        alter->name, alter->kind);
  if (step.as<sql::Grant>() || step.as<sql::Attach>()) set(Role::Access);
  if (step.as<sql::PutFiles>()) set(Role::Upload);
  if (step.as<sql::Use>() || step.as<sql::SetSettings>() || step.as<sql::SetVariables>())
    set(Role::Context);
  const auto* pipe = step.as<sql::RunPipe>();
  if (step.as<sql::Drop>() || step.as<sql::Undrop>() || step.as<sql::Restore>() ||
      step.as<sql::LiveSource>() || (pipe && pipe->task != sql::RunPipe::Task::Load))
    set(Role::Imperative);
}

/// Evaluates the SET statements of one file. Its scratch database is opened lazily, as most files
/// have none.
class FileSettings {
 public:
  explicit FileSettings(const session::SessionOptions& options)
      : options_{options.dialect, options.variables}, state_(session::State::first(options_)) {}

  const session::State& state() const { return state_; }

  void set(const session::Parsed& statement) {
    if (!session_)
      session_.emplace(scratch_.emplace(storage::WarehouseOptions{.threads = 1}), options_);
    session_->execute(statement);
    state_ = session_->state();
  }

 private:
  session::SessionOptions options_;
  session::State state_;
  std::optional<session::Instance> scratch_;
  std::optional<session::Session> session_;
};

void read_script(const Source& source, const session::SessionOptions& options, Steps& steps,
                 std::vector<PlacedFinding>& faults) {
  FileSettings settings(options);
  sql::Script script;
  script.append(source.text);
  script.close();
  const session::State& state = settings.state();
  while (const auto statement = script.next(state.dialect())) {
    Step step{{statement->text}, Role::Idle,    source.name,
              statement->line,   source.folder, state.time_zone};
    step.week = state.week;
    step.uses_env = mentions_env(statement->text);
    try {
      step.parsed.text = fill_statement(step.parsed.text, options.variables, state.dialect());
      step.parsed.text =
          session::with_variables(step.parsed.text, state.variables, state.dialect());
      step.parsed = session::parse(step.parsed.text, state.chosen_dialect);
      classify(step);
      const auto* settings_statement = step.as<sql::SetSettings>();
      if (const sql::Setting* setting =
              settings_statement ? settings_statement->find("threads memory_limit") : nullptr)
        throw invalid("a project does not set " + setting->name.text(),
                      "Use --threads and --memory-limit.");
      if (step.role == Role::Context && !step.as<sql::Use>()) settings.set(step.parsed);
      steps.push_back(std::move(step));
    } catch (const Error& error) {
      faults.push_back(placed(error, step.place(error.offset())));
    }
  }
}

Strings scope_after(const Step& step, const Strings& databases) {
  const auto* use = step.as<sql::Use>();
  const auto* create = step.as<sql::Create>();
  if (use && (use->kind ? use->kind == Kind::Database
                        : find_name(databases, use->name.text()).has_value()))
    return {use->name.text(), catalog::kPublic};
  if (use) return step.qualified(use->name, Kind::Schema).parts;
  if (!create || step.parsed.dialect != sql::Dialect::Snowflake) return step.scope;
  if (create->kind == Kind::Database) return {create->name.text(), catalog::kPublic};
  return create->kind == Kind::Schema && !same_name(step.subject.parts[0], step.run_database)
             ? step.subject.parts
             : step.scope;
}

void resolve_names(Steps& steps, const catalog::Catalog& catalog) {
  Strings databases = mapped(catalog.live(Kind::Database),
                             [](const catalog::ObjectPtr& database) { return database->name; });
  for (const auto& step : steps) {
    if (step.role == Role::Definition && step.kind == Kind::Database)
      databases.push_back(step.subject.text());
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    if (i > 0 && steps[i - 1].source == step.source)
      step.scope = scope_after(steps[i - 1], databases);
    if (!step.subject.parts.empty()) step.subject = step.qualified(step.subject, step.kind);
  }
}

std::vector<sql::Name> tables_made_by(const Step& step) {
  if (step.is_contract())
    return mapped(contract::tables_of(*step.contract),
                  [](const Strings& table) { return sql::Name{table}; });
  if (const auto source = step.live_source())
    return {source->kind == sql::LiveSource::Kind::Tables
                ? sql::Name{concatenated(source->target.parts, {""}), source->target.offset}
                : source->target};
  const auto copy = step.copy();
  return copy && copy->files.source.form == sql::FileSource::Form::Path ? std::vector{copy->table}
                                                                        : std::vector<sql::Name>();
}

void add_implied_schemas(Steps& steps) {
  for (const Step& step : Steps(steps)) {
    for (const auto& table : tables_made_by(step)) {
      if (table.parts.size() < 2) continue;
      Step schema = step;
      schema.subject = step.qualified({{table.parts.begin(), table.parts.end() - 1}, table.offset},
                                      Kind::Schema);
      schema.parsed.statement = {sql::Create{Kind::Schema, sql::IfExists::Skip, schema.subject}};
      std::tie(schema.role, schema.kind, schema.is_implied) =
          std::tuple(Role::Definition, Kind::Schema, true);
      schema.renames.clear();
      // A contract's text is not SQL.
      if (std::exchange(schema.contract, nullptr))
        schema.parsed.text = "CREATE SCHEMA " + sql::quote_name(schema.subject.parts.back());
      steps.push_back(std::move(schema));
    }
  }
}

void add_implied_databases(Steps& steps) {
  std::set<std::string> known{"ingot"};
  for (const Step& step : Steps(steps)) {
    const std::string& name = step.contract ? step.contract->database : step.run_database;
    if (!known.insert(lower(name)).second) continue;
    const sql::Name subject{{name}};
    steps.push_back({.parsed = {"CREATE DATABASE " + sql::quote_name(name),
                                {sql::Create{Kind::Database, sql::IfExists::Skip, subject}},
                                sql::Dialect::DuckDB},
                     .role = Role::Definition,
                     .source = step.source,
                     .line = step.line,
                     .subject = subject,
                     .kind = Kind::Database,
                     .is_implied = true});
  }
}

// What a pipe, a task or a procedure writes is known only when it runs, so any mention counts.
bool names_production_in_body(const Step& step) {
  const auto* create = step.as<sql::Create>();
  if (!create || create->routine.language != sql::Routine::Language::Sql ||
      !contains(std::vector{Kind::Pipe, Kind::Task, Kind::Procedure}, create->kind))
    return false;
  const sql::Tokens tokens = sql::tokenize(create->body.text, step.parsed.dialect);
  for (size_t i = 0; i + 3 < tokens.size(); ++i) {
    if (tokens[i].is_name() && same_name(tokens[i].text, "ingot") && tokens[i + 1].is(".") &&
        tokens[i + 3].is("."))
      return true;
  }
  return false;
}

bool writes_production(const Step& step) {
  if (same_name(step.run_database, "ingot") || step.is_implied || step.role == Role::Context)
    return false;
  const auto is_there = [](const sql::Name& name) {
    return name.parts.size() > 1 && same_name(name.parts[0], "ingot");
  };
  const auto* create = step.as<sql::Create>();
  return is_there(step.subject) || names_production_in_body(step) ||
         (create && !create->renamed_from.parts.empty() &&
          is_there(step.qualified(create->renamed_from, step.kind)));
}

// In a warehouse that is in use, an environment starts as a clone, so an unknown database is more
// likely a typo.
void require_database(const std::string& name, const Steps& steps,
                      const catalog::Catalog& catalog) {
  const auto creates_it = [&](const Step& step) {
    return step.role == Role::Definition && step.kind == Kind::Database &&
           same_name(step.subject.text(), name);
  };
  const auto is_production = [&](const catalog::ObjectPtr& table) {
    return same_name(catalog.database_of(table->id).name, "ingot");
  };
  if (catalog.find({{name}}, Kind::Database, catalog::kDefaultSchema) ||
      std::ranges::any_of(steps, creates_it) ||
      std::ranges::none_of(catalog.live(Kind::Table), is_production))
    return;
  throw invalid(
      "there is no database " + name,
      fmt::format("Make it with CREATE DATABASE {} CLONE ingot, or without CLONE to start empty.",
                  name));
}

// Several files may each make sure that a schema or a database is there.
void drop_repeated_containers(Steps& steps) {
  const auto says_more = [](const Step& step) { return !step.as<sql::Create>()->options.empty(); };
  std::map<std::string, Step*> kept;
  for (auto& step : steps) {
    if (step.role != Role::Definition || (step.kind != Kind::Schema && step.kind != Kind::Database))
      continue;
    Step*& first = kept[key_of(step.subject, step.kind)];
    if (first && (!says_more(step) || signature_of(step.parsed.text, step) ==
                                          signature_of(first->parsed.text, *first))) {
      step.role = Role::Context;
    } else if (Step* earlier = std::exchange(first, &step); earlier && !says_more(*earlier)) {
      earlier->role = Role::Context;
    }
  }
}

}  // namespace

Steps read_steps(const std::vector<Source>& sources, const session::SessionOptions& options,
                 const catalog::Catalog& catalog) {
  Steps steps;
  std::vector<PlacedFinding> faults;
  const std::string database = options.database.empty() ? "ingot" : options.database;
  for (const auto& source : sources) {
    if (source.is_settings()) continue;
    const size_t first = steps.size();
    source.is_yaml() ? read_contract(source, options.variables,
                                     settings_of(sources, source.folder, database), steps, faults)
                     : read_script(source, options, steps, faults);
    for (Step& step : std::span(steps).subspan(first)) {
      step.run_database = database;
      step.scope[0] = step.contract ? step.contract->database : database;
    }
  }
  if (!faults.empty()) throw Faults(faults);
  require_database(database, steps, catalog);
  steps = with_contracts_placed(steps, options.variables, catalog);
  resolve_names(steps, catalog);
  add_implied_schemas(steps);
  add_implied_databases(steps);
  drop_repeated_containers(steps);
  return steps;
}

std::vector<PlacedFinding> refusals(const Steps& steps) {
  std::vector<PlacedFinding> found;
  std::map<std::string, const Step*> defined;
  for (const auto& step : steps) {
    if (step.role == Role::Imperative)
      found.push_back(placed(
          invalid("a project says what should exist, and cannot drop, rename, restore or change "
                  "columns",
                  "Write the outcome in the CREATE, or run this statement once with ingot sql."),
          step.place()));
    if (writes_production(step))
      found.push_back(placed(
          invalid(fmt::format("with --database {}, this could still change the database ingot",
                              step.run_database),
                  "Leave that database out of names, USE and info.database."),
          step.place(step.subject.offset)));
    if (step.role != Role::Definition) continue;
    const Step& first =
        *defined.emplace(key_of(step.subject, step.kind) + step.subject.signature, &step)
             .first->second;
    if (&first != &step)
      found.push_back(
          placed(invalid(fmt::format("{} is also defined at {}:{}", step.subject.parts.back(),
                                     first.source, first.line),
                         "Keep one definition."),
                 step.place(step.subject.offset)));
  }
  return found;
}

}  // namespace ingot::project
