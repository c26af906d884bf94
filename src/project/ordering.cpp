#include "project/ordering.h"

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "contract/model/sources.h"
#include "project/contracts.h"
#include "query/dependencies.h"
#include "query/write/write_query.h"
#include "session/ddl/options.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::project {
namespace {

using query::Reference;
using References = std::vector<Reference>;

References file_references(const sql::FileQuery& files, sql::Dialect dialect) {
  References found = files.select.empty()
                         ? References()
                         : query::references_in(sql::parse_query(files.select, dialect));
  if (!files.source.volume.parts.empty())
    found.push_back({files.source.volume.parts, files.source.area == sql::FileSource::Area::Table
                                                    ? Kind::Table
                                                    : Kind::Volume});
  for (const auto& option : files.options) {
    if (option.key == "FORMAT_NAME") found.push_back({option.values, Kind::FileFormat});
  }
  return found;
}

References references_of(const sql::Create& create, sql::Dialect dialect) {
  References found = file_references({.options = create.file_options}, dialect);
  const auto add = [&](const sql::QueryPtr& query) { append(found, query::references_in(query)); };
  const sql::Option* backfill = session::find_option(create.options, "BACKFILL_FROM");
  for (const auto& table :
       {create.source, backfill ? backfill->value.value_or(sql::Fragment()) : sql::Fragment()}) {
    if (!table.empty()) add(sql::select({sql::star()}, sql::parse_table(table, dialect)));
  }
  for (const auto& column : create.columns) {
    if (!column.default_value.empty())
      add(sql::select({sql::parse_expr(column.default_value, dialect)}));
  }
  for (const auto& attachment : create.all_attachments())
    found.push_back({attachment.name.parts, attachment.kind});
  for (const auto& option : create.options) {
    for (const auto& role :
         option.key.starts_with("IN_") && option.value ? split(option.value->text, ',') : Strings())
      found.push_back({{role}, Kind::Role});
  }
  for (const auto& task : create.predecessors) found.push_back({task.parts, Kind::Task});
  if (const sql::Option* root = session::find_option(create.options, "FINALIZE"))
    found.push_back(
        {sql::Cursor(root->value.value_or(sql::Fragment()), sql::Dialect::Snowflake).name().parts,
         Kind::Task});
  // These bodies are bound only when they run.
  if (create.body.empty() || create.kind == Kind::Pipe || create.kind == Kind::Task ||
      create.kind == Kind::Procedure || create.routine.language != sql::Routine::Language::Sql)
    return found;
  add((create.kind == Kind::Function && !create.routine.returns_table) ||
              sql::is_policy(create.kind)
          ? sql::select({sql::parse_expr(create.body, dialect)})
      : create.body_is_dml
          ? query::everything_read_by(query::parse_write(create.body, dialect), dialect)
          : sql::parse_query(create.body, dialect));
  return found;
}

References source_references(const Step& step, const sql::LiveSource& source) {
  References found = file_references({.options = source.options}, step.parsed.dialect);
  if (!source.connection.parts.empty())
    found.push_back({source.connection.parts, Kind::Connection});
  if (source.kind == sql::LiveSource::Kind::Tables)
    found.push_back({source.target.parts, Kind::Schema});
  for (const sql::Name& target : source.named_targets()) {
    const Strings table = step.qualified(target, Kind::Table).parts;
    append(found, {{table}, {{table[0], table[1]}, Kind::Schema}});
  }
  return found;
}

References references_of(const Step& step) {
  const sql::Dialect dialect = step.parsed.dialect;
  References found{{step.scope, Kind::Schema}, {{step.scope[0]}, Kind::Database}};
  const Strings& subject = step.subject.parts;
  if (subject.size() > 1) found.push_back({{subject[0]}, Kind::Database});
  if (subject.size() > 2) found.push_back({{subject[0], subject[1]}, Kind::Schema});
  if (step.role != Role::Definition && !subject.empty()) found.push_back({subject, step.kind});
  if (const auto* create = step.as<sql::Create>()) append(found, references_of(*create, dialect));
  if (step.is_contract()) append(found, contract::references_of(*step.contract));
  for (const auto& table :
       step.is_contract() ? contract::tables_of(*step.contract) : std::vector<Strings>())
    found.push_back({{table[0]}, Kind::Schema});
  if (const auto* write = step.as<sql::Write>())
    append(found, query::references_in(query::everything_read_by(*write, dialect)));
  for (const auto& action :
       step.as<sql::Alter>() ? step.as<sql::Alter>()->actions : std::vector<sql::alter::Action>()) {
    if (const auto* change = std::get_if<sql::alter::ChangePredecessors>(&action))
      append(found, mapped(change->tasks, [](const sql::Name& task) {
               return Reference{task.parts, Kind::Task};
             }));
  }
  if (const auto source = step.live_source()) append(found, source_references(step, *source));
  if (const sql::Option* address =
          step.as<sql::Create>()
              ? session::find_option(step.as<sql::Create>()->options, "PUBLISH_TO")
              : nullptr) {
    const Strings parts = split(address->value.value_or(sql::Fragment()).text, '/');
    if (parts.size() == 4 && parts[0] == "kafka:") found.push_back({{parts[2]}, Kind::Connection});
  }
  if (const auto* put = step.as<sql::PutFiles>())
    append(found, file_references(put->target, dialect));
  if (const auto copy = step.is_implied ? std::nullopt : step.copy()) {
    const Strings table = step.qualified(copy->table, Kind::Table).parts;
    append(found, concatenated(file_references(copy->files, dialect),
                               {{table}, {{table[0], table[1]}, Kind::Schema}}));
  }
  return found;
}

/// Whether the step reads its inputs' rows once, when it runs.
bool reads_rows(const Step& step) {
  const auto* create = step.as<sql::Create>();
  return step.role == Role::Seed || has_hook(step) ||
         (create && create->kind == Kind::Table &&
          (!create->body.empty() || create->copy == sql::Create::Copy::Rows));
}

/// Whether the step starts from its inputs' committed versions.
bool reads_versions(const Step& step) {
  const auto* create = step.as<sql::Create>();
  return create &&
         (create->kind == Kind::Stream || session::find_option(create->options, "BACKFILL_FROM") ||
          (create->kind == Kind::DynamicTable && !create->source.empty()));
}

/// A depth-first topological sort of the steps, by the objects that they define, write and read.
class Sorter {
 public:
  explicit Sorter(Steps steps) : steps_(std::move(steps)) {
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      if (step.role == Role::Definition) note_definition(i);
      for (const auto& table :
           step.is_contract() ? contract::tables_of(*step.contract) : std::vector<Strings>())
        definitions_.emplace(key_of(step.qualified({table}, Kind::Table), Kind::Table), i);
      if (step.is_contract() && step.contract->has_qualified_bronze) note_foreign_bronze(step);
      if (step.role == Role::Seed || step.role == Role::Setting)
        writers_[key_of(step.subject, step.kind)].push_back(i);
      if (const auto copy = step.role == Role::Seed ? std::nullopt : step.copy())
        writers_[key_of(step.qualified(copy->table, Kind::Table), Kind::Table)].push_back(i);
      if (const auto source = step.live_source()) note_live_source(i, *source);
    }
  }

  Steps sorted() {
    std::vector<PlacedFinding> faults;
    for (size_t i = 0; i < steps_.size(); ++i) {
      try {
        for (const auto& reference : references_of(steps_[i])) link(i, reference);
      } catch (const Error& error) {
        faults.push_back(placed(error, steps_[i].place(error.offset())));
      }
    }
    if (!faults.empty()) throw Faults(faults);
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i].role == Role::Upload) visit(i);
    }
    for (size_t i = 0; i < steps_.size(); ++i) visit(i);
    const auto position = [&](size_t index) {
      return static_cast<size_t>(std::ranges::find(order_, index) - order_.begin());
    };
    return mapped(order_, [&](size_t index) {
      Step step = steps_[index];
      std::tie(step.needs, step.follows) =
          std::pair(mapped(step.needs, position), mapped(step.follows, position));
      return step;
    });
  }

 private:
  // Each overload needs the one before it, and whatever uses the name needs the last.
  void note_definition(size_t index) {
    Step& step = steps_[index];
    const auto [entry, is_first] = definitions_.emplace(key_of(step.subject, step.kind), index);
    if (!is_first && sql::is_routine(step.kind))
      step.needs.push_back(std::exchange(entry->second, index));
  }

  void note_live_source(size_t index, const sql::LiveSource& source) {
    const Step& step = steps_[index];
    const std::vector<sql::Name> named = source.named_targets();
    for (const sql::Name& table : named)
      writers_[key_of(step.qualified(table, Kind::Table), Kind::Table)].push_back(index);
    if (named.empty() || named.size() < source.tables.size())
      replicating_all_.emplace(
          key_of(step.qualified({concatenated(source.target.parts, {""})}, Kind::Table),
                 Kind::Table),
          index);
  }

  // A pipe that replicates a whole schema may make any table that no step defines.
  std::vector<size_t> writers_of(const std::string& key) const {
    if (writers_.contains(key)) return writers_.at(key);
    std::vector<size_t> pipes;
    for (const auto& [prefix, pipe] : replicating_all_) {
      if (key.starts_with(prefix) && !definitions_.contains(key)) pipes.push_back(pipe);
    }
    return pipes;
  }

  void note_foreign_bronze(const Step& step) {
    const contract::Contract& own = *step.contract;
    contract::Contract usual = own;
    usual.has_qualified_bronze = false;
    for (const auto& source : concatenated(own["links"].list(), {own["source"]})) {
      if (contract::names_table(source)) continue;
      foreign_[key_of(step.qualified({table_behind(usual, source)}, Kind::Table), Kind::Table)] =
          join(table_behind(own, source), ".");
    }
  }

  // A definition looks in its own schema first.
  std::string key_for(const Step& step, const Reference& reference) const {
    std::string current = key_of(step.qualified({reference.name}, reference.like), reference.like);
    if (step.role != Role::Definition || step.subject.parts.size() != 3 ||
        step.kind == Kind::Table || step.kind == Kind::Pipe)
      return current;
    const Step home{.scope = {step.subject.parts[0], step.subject.parts[1]}};
    const std::string own =
        key_of(home.qualified({reference.name}, reference.like), reference.like);
    const bool is_itself = own == key_of(step.subject, step.kind) && own != current;
    return !is_itself && (definitions_.contains(own) || !writers_of(own).empty()) ? own : current;
  }

  bool is_loaded(const std::string& key) const {
    return writers_.contains(key) && std::ranges::any_of(writers_.at(key), [&](size_t writer) {
             return steps_[writer].contract != nullptr;
           });
  }

  void link(size_t index, const Reference& reference) {
    Step& step = steps_[index];
    const std::string key = key_for(step, reference);
    const bool is_defined = definitions_.contains(key);
    if (foreign_.contains(key) && !is_defined && !is_loaded(key))
      throw invalid(join(reference.name, ".") + " holds another contract's files",
                    fmt::format("This project's are in {}. For one name in every environment, give "
                                "each its own --db.",
                                foreign_.at(key)));
    const bool is_own = step.role == Role::Definition && key == key_of(step.subject, step.kind);
    if (is_defined && definitions_.at(key) != index && !is_own)
      step.needs.push_back(definitions_.at(key));
    const auto copy = step.copy();
    if (copy && step.role != Role::Seed &&
        key == key_of(step.qualified(copy->table, Kind::Table), Kind::Table))
      return;
    if (step.kind == Kind::Pipe && contains(writers_of(key), index)) return;
    for (const size_t writer : writers_of(key)) {
      const bool is_load =
          steps_[writer].role != Role::Seed && steps_[writer].role != Role::Setting;
      const bool is_same_table =
          step.role != Role::Definition && key == key_of(step.subject, step.kind);
      const bool keeps_file_order =
          (reads_rows(step) || reads_versions(step)) && steps_[writer].source == step.source;
      if (is_load || writer < index || !(is_same_table || keeps_file_order))
        (is_load && !is_defined ? step.needs : step.follows).push_back(writer);
    }
  }

  bool waits_for_path(size_t index, std::set<size_t>& seen) const {
    return contains(path_, index) ||
           (seen.insert(index).second && std::ranges::any_of(steps_[index].needs, [&](size_t need) {
              return waits_for_path(need, seen);
            }));
  }

  void visit(size_t index) {
    if (is_live_.contains(index)) return;
    Step& step = steps_[index];
    if (const auto first = std::ranges::find(path_, index); first != path_.end()) {
      const Strings names =
          mapped(concatenated(std::vector(first, path_.end()), {index}),
                 [&](size_t other) { return steps_[other].subject.parts.back(); });
      throw Faults(
          invalid("these definitions form a cycle: " + join(names, " -> "), "Each reads the next.")
              .with(Condition::CyclicDefinition),
          step.place());
    }
    path_.push_back(index);
    for (const size_t need : step.needs) visit(need);
    std::erase_if(step.follows, [&](size_t other) {
      std::set<size_t> seen;
      return waits_for_path(other, seen);
    });
    for (const size_t other : step.follows) visit(other);
    path_.pop_back();
    set_round(index);
    order_.push_back(index);
  }

  void set_round(size_t index) {
    Step& step = steps_[index];
    bool is_live =
        step.role == Role::Load || (step.role == Role::Definition &&
                                    (step.kind == Kind::DynamicTable || step.kind == Kind::Pipe));
    for (const size_t other : concatenated(step.needs, step.follows)) {
      const bool waits = reads_versions(step) ? steps_[other].subject.parts.size() == 3
                                              : reads_rows(step) && is_live_.at(other);
      step.round = std::max(step.round, steps_[other].round + (waits ? 1 : 0));
      is_live = is_live ||
                ((step.kind == Kind::View || step.kind == Kind::Function) && is_live_.at(other));
    }
    is_live_[index] = is_live;
  }

  Steps steps_;
  std::map<std::string, size_t> definitions_;
  std::map<std::string, std::vector<size_t>> writers_;
  /// The pipes that replicate whole schemas, by what the keys of their tables begin with.
  std::multimap<std::string, size_t> replicating_all_;
  /// The usual Bronze names that belong to another contract, each with this project's name for it.
  std::map<std::string, std::string> foreign_;
  std::vector<size_t> path_;
  std::vector<size_t> order_;
  /// For each sorted step: whether its rows come only with a load or a refresh.
  std::map<size_t, bool> is_live_;
};

}  // namespace

Steps in_dependency_order(Steps steps) {
  std::erase_if(steps, [](const Step& step) {
    return step.role == Role::Context || step.role == Role::Idle;
  });
  return Sorter(std::move(steps)).sorted();
}

}  // namespace ingot::project
