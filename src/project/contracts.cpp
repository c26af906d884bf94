#include "project/contracts.h"

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "contract/model/hook.h"
#include "contract/rules/quality.h"
#include "contract/steps/masking.h"
#include "project/access.h"
#include "project/deploys/upgrading.h"
#include "refresh/nodes/node.h"
#include "session/ddl/incompatible_change.h"
#include "session/ddl/options.h"
#include "sql/print.h"
#include "sql/rewrites/constants.h"

namespace ingot::project {
namespace {

using catalog::ObjectId;
using catalog::ObjectPtr;

std::string written_options(const sql::FileOptions& options) {
  std::string text;
  for (const auto& option : options)
    text +=
        " " + option.key + " = (" + join(mapped(option.values, sql::string_literal), ", ") + ")";
  return text;
}

std::string pipe_statement(const contract::PipeSpec& spec) {
  const std::string table = join(mapped(spec.table, sql::quote_name), ".");
  const std::string start = "CREATE PIPE " + table + " AS ";
  if (!spec.live)
    return start + "COPY INTO " + table + " FROM " + sql::string_literal(spec.path) +
           written_options(spec.options);
  const sql::LiveSource& source = *spec.live;
  const std::string from = " FROM CONNECTION " +
                           (source.settings.empty() ? sql::quote_name(source.connection.text())
                                                    : "(" + written_options(source.settings) + ")");
  if (source.kind != sql::LiveSource::Kind::Tables)
    return start + "COPY INTO " + table + from + written_options(source.options);
  return fmt::format(
      "{}REPLICATE INTO {}{} TABLES = ({}.{} AS {}){}", start, sql::quote_name(spec.table[0]), from,
      sql::quote_name(source.tables.at(0).schema), sql::quote_name(source.tables[0].name),
      sql::quote_name(spec.table[1]), written_options(source.options));
}

// Raise this when contracts compile to different rows, so that their tables are defined again.
constexpr int kEdition = 3;
constexpr int kFirstReleasedEdition = 2;

/// Begins the entry of Deployment::seeds that has a contract's revisions.
constexpr std::string_view kRevisionsEntry = "revisions ";

/// Changes with the contract, and with the columns of what it reads.
std::string signature_of(const Step& step, const catalog::Catalog& catalog, int edition) {
  std::string text = spelled(step.contract->root()) + contract::masking_signature(*step.contract);
  text += "edition " + std::to_string(edition);
  if (!step.contract->keeps_cdc_fields) text += "without the fields of changes";
  if (has_hook(step)) text += contract::hook_task(*step.contract).dump();
  std::vector<query::Reference> references = contract::references_of(*step.contract);
  for (const auto& table : contract::tables_of(*step.contract)) {
    const ObjectPtr own = step.find(catalog, table);
    if (own && !own->dynamic().task.empty()) references.push_back({table});
    if (own && !own->dynamic().task.empty()) text += step.folder;
  }
  const ObjectPtr home = step.find(catalog, {step.subject.parts[1]}, Kind::Schema);
  const ObjectPtr current = step.find(catalog, step.scope, Kind::Schema);
  for (const auto& reference : references) {
    const ObjectPtr object =
        catalog.find({reference.name}, reference.like, {home->id, {current->id}});
    for (const auto& column : object ? object->columns : std::vector<catalog::Column>())
      text += std::to_string(catalog.root_of(object->id)) + column.name + column.type.name();
  }
  return "contract " + stable_hash(text);
}

Step table_step(const Step& step, sql::Create create) {
  std::string text = create.body.text;
  for (const auto& option : create.options)
    text +=
        "\n" + option.key + " " + sql::string_literal(option.value.value_or(sql::Fragment()).text);
  // The text's hash is stored, so these labels cannot change.
  for (const auto& [label, part] :
       {std::pair("(GATE)", create.contract.gate), std::pair("(TASK)", create.contract.task),
        std::pair("(CONTRACT)", create.contract.name)}) {
    if (!part.empty()) text += fmt::format("\n{} {}", label, sql::string_literal(part));
  }
  for (const auto& column : create.columns)
    text += "\n" + sql::quote_name(column.name) + " " + (column.type ? column.type->sql : "");
  Step table = step;
  table.subject = step.qualified(create.name, Kind::Table);
  table.kind = create.kind;
  // Quoted, so that the case of names counts.
  table.parsed = {sql::string_literal(text), {std::move(create)}, sql::Dialect::DuckDB};
  return table;
}

// Readers of a task's table need its columns, which are known only after the task has run.
void run_task_now(session::Session& session, const Step& table) {
  storage::Transaction& transaction = *session.transaction();
  const ObjectId id = subject_of(table, transaction.catalog())->id;
  transaction.lock(id);
  refresh::Run run{transaction, session.instance().refresher.cache(), nullptr,
                   session.instance().warehouse.new_refresh_id()};
  refresh::refresh_one(run, id, refresh::Trigger::Creation);
}

// Stored observations cannot be masked again, and their sources may be gone.
void require_same_masks(const catalog::Catalog& catalog, const Step& step) {
  const ObjectPtr kept = step.find(catalog, contract::kept_table_of(*step.contract));
  const ObjectPtr table = subject_of(step, catalog);
  if (!kept || !table || catalog.state(kept->id).rows() == 0 || has_masks_of(*table, step)) return;
  const std::string name = join(step.contract->table(), ".");
  throw invalid(
      fmt::format("the masks of {} have changed, or their secrets, and the rows that it keeps are "
                  "masked the old way",
                  name),
      fmt::format("To mask all that its source still has, and lose the rest, add --rebuild {}.",
                  name));
}

void drop_unwanted_observations(storage::Transaction& transaction, const Step& step,
                                RowPolicy policy) {
  const Strings name = contract::kept_table_of(*step.contract);
  const ObjectPtr kept = step.find(transaction.catalog(), name);
  const ObjectPtr keys =
      step.find(transaction.catalog(), contract::stored_keys_table_of(*step.contract));
  if (keys && policy == RowPolicy::Discard) drop(transaction, *keys);
  if (kept && policy == RowPolicy::Discard) return drop(transaction, *kept);
  if (kept && !contains(contract::tables_of(*step.contract), name))
    throw invalid(
        fmt::format("without its strategy, {} would lose rows that cannot be computed again",
                    join(step.contract->table(), ".")),
        fmt::format("To start again and lose them, add --rebuild {}.",
                    join(step.contract->table(), ".")));
}

bool is_up_to_date_in(int edition, const catalog::Catalog& catalog, const Step& step) {
  const auto exists = [&](const Strings& table) { return step.find(catalog, table) != nullptr; };
  if (!std::ranges::all_of(contract::tables_of(*step.contract), exists)) return false;
  const ObjectPtr table = subject_of(step, catalog);
  return contains(table->deployed.seeds, signature_of(step, catalog, edition)) &&
         table->deployed.signature != "altered";
}

contract::Revisions revisions_of(const Step& step, const catalog::Catalog& catalog) {
  contract::Revisions revisions{contract::revision_of(*step.contract)};
  const ObjectPtr table = subject_of(step, catalog);
  for (const auto& seed : table ? table->deployed.seeds : Strings()) {
    if (!seed.starts_with(kRevisionsEntry)) continue;
    const Strings known = concatenated(split(seed.substr(kRevisionsEntry.size()), ' '), {""});
    revisions.previous = known[0] == revisions.current ? known[1] : known[0];
  }
  return revisions;
}

Variables variables_in_name(const contract::Contract& contract, const Variables& variables) {
  const std::string written = lower(join(contract.written_table, "."));
  Variables found = variables;
  std::erase_if(found, [&](const auto& entry) {
    return written.find("${" + lower(entry.first) + "}") == std::string::npos;
  });
  return found;
}

/// Defines the tables of one contract.
class ContractDefiner {
 public:
  ContractDefiner(session::Session& session, const Step& step, RowPolicy policy)
      : session_(session),
        transaction_(*session.transaction()),
        step_(step),
        policy_(policy),
        deploy_{step.folder, revisions_of(step, transaction_.catalog()),
                policy == RowPolicy::KeepRows &&
                    is_up_to_date_in(kFirstReleasedEdition, transaction_.catalog(), step),
                policy == RowPolicy::Discard} {}

  std::vector<ObjectId> run() {
    transaction_.lock(storage::kNames);
    drop_unwanted_observations(transaction_, step_, policy_);
    require_same_masks(transaction_.catalog(), step_);
    contract::define_tables(*step_.contract, transaction_, deploy_, [&](sql::Create create) {
      define_or_upgrade(table_step(step_, std::move(create)));
    });
    catalog::Object table = *subject_of(step_, transaction_.catalog());
    table.deployed.seeds = {signature_of(step_, transaction_.catalog(), kEdition), masks_of(step_),
                            std::string(kRevisionsEntry) + deploy_.revisions.current + " " +
                                deploy_.revisions.previous};
    table.deployed.deployed_text = step_.contract->text;
    transaction_.lock(table.id);
    transaction_.edit({table.id, table});
    return changed_;
  }

 private:
  void define_or_upgrade(const Step& table) {
    const ObjectPtr before = subject_of(table, transaction_.catalog());
    bool has_changed = false;
    const auto work = [&] {
      has_changed =
          table.as<sql::Create>()->body_is_dml ? define_kept(table) : define_derived(table);
    };
    if (!before || !deploy_.is_upgrade) {
      work();
    } else if (redefine_in_place(transaction_, before->id, work)) {
      return;
    }
    if (has_changed && table.kind == Kind::DynamicTable)
      changed_.push_back(subject_of(table, transaction_.catalog())->id);
  }

  bool define_derived(const Step& table) {
    const bool has_changed =
        define(session_, table, policy_) != Change::Unchanged || follow_columns(session_, table);
    const bool is_task = !table.as<sql::Create>()->contract.task.empty();
    if (is_task && (has_changed || !deploy_.is_upgrade)) run_task_now(session_, table);
    return has_changed;
  }

  bool define_kept(const Step& table) {
    const ObjectPtr before = subject_of(table, transaction_.catalog());
    Change change = Change::Unchanged;
    try {
      change = define(session_, table, RowPolicy::KeepRows);
    } catch (const session::IncompatibleChange& error) {
      throw invalid(fmt::format("a run {} in the rows that are kept", error.obstacle()),
                    fmt::format("To start again and lose them, add --rebuild {}.",
                                join(step_.contract->table(), ".")));
    }
    const ObjectPtr after = subject_of(table, transaction_.catalog());
    if (before && before->definition.text != after->definition.text) {
      catalog::Progress progress = transaction_.catalog().progress(after->id);
      progress.fingerprint = catalog::kNeedsRebuild;
      transaction_.edit({after->id, progress});
    }
    return change != Change::Unchanged;
  }

  session::Session& session_;
  storage::Transaction& transaction_;
  const Step& step_;
  RowPolicy policy_;
  contract::Deploy deploy_;
  std::vector<ObjectId> changed_;
};

}  // namespace

contract::Contract contract_in(const Source& source, const Variables& variables,
                               const std::string& stage) {
  return {
      source.name,
      source.text,
      {stage, variables.contains("env") ? variables.at("env") : "",
       [&](const std::string& text, Offset offset) { return fill_text(text, variables, offset); }}};
}

void read_contract(const Source& source, const Variables& variables,
                   const ProjectSettings& settings, Steps& steps,
                   std::vector<PlacedFinding>& faults) {
  Step step{
      {source.text, {}, sql::Dialect::DuckDB}, Role::Definition, source.name, 1, source.folder};
  if (!contract::looks_like_contract(source.text)) {
    step.role = Role::Idle;
    step.parsed.statement.diagnostics.push_back(
        {sql::Diagnostic::Level::Notice, source.name + " is not a contract, and is left out"});
    return steps.push_back(std::move(step));
  }
  try {
    contract::Contract read = contract_in(source, variables);
    read.database = read["info"]["database"].text(settings.database);
    read.keeps_cdc_fields = settings.keeps_cdc_fields;
    step.contract = std::make_shared<const contract::Contract>(std::move(read));
    if ((*step.contract)["external_logic"]) contract::hook_task(*step.contract);
    for (const auto& spec : contract::pipe_specs_of(*step.contract, source.folder))
      ingest::read_options(spec.options, ingest::Form::Path);
    step.uses_env = mentions_env(source.text);
    step.name_variables = variables_in_name(*step.contract, variables);
    // Called only for its errors, so that they are reported with those of the other files.
    pipes_of(step);
    std::tie(step.subject, step.kind) =
        std::tuple(sql::Name{step.contract->table()}, Kind::DynamicTable);
    steps.push_back(std::move(step));
  } catch (const Error& error) {
    faults.push_back(placed(error, Place::in(source.name, source.text, 1, error.offset())));
  }
}

Steps pipes_of(const Step& step) {
  return mapped(contract::pipe_specs_of(*step.contract, step.folder),
                [&](const contract::PipeSpec& spec) {
                  Step pipe = step;
                  std::tie(pipe.line, pipe.subject, pipe.kind) =
                      std::tuple(step.place(spec.offset).line, sql::Name{spec.table}, Kind::Pipe);
                  pipe.parsed = session::parse(pipe_statement(spec), sql::Dialect::DuckDB);
                  return pipe;
                });
}

bool has_hook(const Step& step) { return step.is_contract() && (*step.contract)["external_logic"]; }

std::string masks_of(const Step& step) {
  return "masks " + stable_hash(contract::masking_signature(*step.contract));
}

bool has_masks_of(const catalog::Object& table, const Step& step) {
  contract::Contract former = *step.contract;
  for (auto& field : former.fields) {
    if (!field.former_name().empty()) field.name = field.former_name();
  }
  return contains(table.deployed.seeds, masks_of(step)) ||
         contains(table.deployed.seeds,
                  "masks " + stable_hash(contract::masking_signature(former)));
}

bool is_up_to_date(const catalog::Catalog& catalog, const Step& step) {
  return is_up_to_date_in(kEdition, catalog, with_masks_placed(catalog, step));
}

std::vector<ObjectId> define_contract(session::Session& session, const Step& step,
                                      RowPolicy policy) {
  if (policy == RowPolicy::KeepRows && step.refusal) throw Error(*step.refusal);
  if (policy == RowPolicy::KeepRows && is_up_to_date(session.transaction()->catalog(), step))
    return {};
  // A rebuild discards the observations, so the masks are placed as for a new contract.
  const Step placed = with_masks_placed(
      policy == RowPolicy::Discard ? catalog::Catalog() : session.transaction()->catalog(), step);
  return ContractDefiner(session, placed, policy).run();
}

}  // namespace ingot::project
