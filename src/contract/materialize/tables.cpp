#include "contract/materialize/tables.h"

#include <filesystem>

#include "base/ranges.h"
#include "contract/materialize/completing.h"
#include "contract/materialize/snapshots.h"
#include "contract/materialize/surrogate_keys.h"
#include "contract/model/hook.h"
#include "contract/model/live_sources.h"
#include "contract/model/sources.h"
#include "contract/rules/dataset_rules.h"
#include "contract/rules/outputs.h"
#include "contract/rules/quality.h"
#include "contract/rules/row_rules.h"
#include "query/prepare.h"
#include "sql/print.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;
using sql::name;

Strings beside(const Contract& contract, const std::string& prefix, const std::string& suffix) {
  return {contract.table()[0], prefix + contract.table()[1] + suffix};
}

bool comes_by_pipe(const Value& source) {
  return !names_table(source) && open_format_of(source).empty();
}

bool is_only_added_to(const Contract& contract) {
  if (!is_live_source(contract["source"])) return comes_by_pipe(contract["source"]);
  const sql::LiveSource source = live_source_of(contract);
  return source.option("ENVELOPE") == "none" || !source.option("WATERMARK").empty();
}

std::vector<Value> open_sources(const Contract& contract) {
  return filtered(
      concatenated(contract["links"].list(), {contract["source"]}),
      [](const Value& source) { return !names_table(source) && !comes_by_pipe(source); });
}

void collect_references(const Value& value, std::vector<query::Reference>& found) {
  if (is_one_of(value.key, "reference contract dim_table") && value.kind == Value::Kind::Scalar)
    found.push_back({split(value.scalar, '.')});
  for (const auto& item : value.items) collect_references(item, found);
}

// The pipe's options for changed files. Where the latest row wins, a file that repeats an earlier
// one is still new data, and a row that stays in a corrected file is not, unless files are
// snapshots.
sql::FileOptions change_options(const Contract& contract) {
  const bool goes_by_key =
      contract.is_keyed() || (contract.strategy == Strategy::None && !contract.primary_key.empty());
  const Value& written = contract["source"]["on_change"];
  const std::string usual = contract["materialization"]["deletion"] ? "append"
                            : goes_by_key                           ? "mend"
                            : contract.strategy == Strategy::Append ? "report"
                                                                    : "replace";
  sql::FileOptions options{
      {"ON_CHANGE", {upper(written ? written.choice("report replace mend append") : usual)}}};
  if (contract["materialization"]["deletion"]) {
    if (same_name(written.text(), "mend"))
      throw written.error("a snapshot needs all its rows, and mend loads only those that differ",
                          "Leave out on_change.");
    options.push_back({"SNAPSHOTS", {"TRUE"}});
  }
  if (goes_by_key || shows_latest_load(contract)) options.push_back({"SKIP_DUPLICATES", {"FALSE"}});
  return options;
}

std::string text_of(const QueryPtr& query) { return sql::print(query).text(); }

/// Defines a contract's dynamic tables: the validated rows, the quarantine, any observations, and
/// the contract's own table.
class TableMaker {
 public:
  TableMaker(const Contract& contract, query::Transaction& transaction, const Deploy& deploy,
             const std::function<void(sql::Create)>& define)
      : contract_(contract),
        deploy_(deploy),
        transaction_(transaction),
        define_(define),
        checked_(checked_table_of(contract)) {}

  void run() {
    for (const auto& source : open_sources(contract_)) source.blame([&] { mirror(source); });
    contract_.root().need("source").blame([&] { input_ = read_source(); });
    validated_ = validate(contract_, input_, describer());
    define(checked_, validated_.query, {});
    define(beside(contract_, "", "_quarantine"),
           quarantined_rows(contract_, validated_, sql::table(checked_)), {});
    const QueryPtr rows = keeps_observations(contract_)
                              ? keep_observations()
                              : sql::select(good_items(contract_, validated_), sql::table(checked_),
                                            has_status(RowStatus::Good));
    sql::Options options{{"TARGET_LAG", sql::Fragment{contract_["target_lag"].text("DOWNSTREAM")},
                          contract_["target_lag"].offset}};
    if (const Value& description = contract_["info"]["description"])
      options.push_back({"COMMENT", sql::Fragment{description.text()}});
    if (const Value& target = contract_["materialization"]; is_published(contract_))
      append(options,
             {{"PUBLISH_TO", sql::Fragment{target["target_path path"].text()}, target.offset},
              {"PUBLISH_FORMAT", sql::Fragment{open_format_of(target)}}});
    sql::ContractParts parts;
    if (!keeps_observations(contract_))
      parts.gate = gate(sql::select(names_of(validated_.columns), sql::table(checked_),
                                    has_status(RowStatus::Good)));
    define(contract_.table(), after_quarantine(with_stamps(contract_, rows)), options, parts);
  }

 private:
  query::Environment environment() const {
    return {
        .dialect = sql::Dialect::DuckDB,
        .schema =
            transaction_.catalog().get({{contract_.table()[0]}}, catalog::Kind::Schema, home_)->id,
        .second_schema = home_};
  }

  Describe describer() const {
    return [this](const QueryPtr& query) {
      return transaction_.connection().describe(
          query::prepare(transaction_, query, environment()).query);
    };
  }

  sql::TablePtr define_task(const Strings& table, const QueryPtr& input,
                            const exchange::Json& task) const {
    define(table, input, {}, {.task = task.dump()});
    return sql::table(table);
  }

  void mirror(const Value& source) const {
    const std::string path =
        in_folder(deploy_.folder, path_of(contract_, source.need("path").text(), deploy_.folder));
    define_task(table_behind(contract_, source), sql::select({aliased(sql::string(path), "path")}),
                exchange::reading_task(open_format_of(source), path));
  }

  // A name without a schema is in the default one, as it is in the project's SQL.
  Strings whole_name(const Value& source) const {
    const Strings table = table_behind(contract_, source);
    return table.size() == 1 && find(table) ? Strings{catalog::kPublic, table[0]} : table;
  }

  // A table that replaces another has a larger id, so its rows arrive later whatever their
  // versions.
  Input read_source() const {
    const Strings source = whole_name(contract_["source"]);
    const catalog::ObjectPtr table =
        transaction_.catalog().get({source}, catalog::Kind::Table, environment().schema);
    Input input{sql::table(source), sql::null(), sql::null(), sql::null(),
                table->find_column(catalog::kLoadVersion) != nullptr};
    const auto or_file = [&](const char* column, const char* otherwise) {
      return input.has_several_files ? sql::call("coalesce", {name(column), name(otherwise)})
                                     : name(otherwise);
    };
    if (table->has_rows()) {
      input.arrival = sql::infix(
          sql::cast(sql::integer(transaction_.catalog().root_of(table->id) << 32), Type("BIGINT")),
          "+", or_file(catalog::kLoadVersion, catalog::kRowVersion));
      input.line = or_file(catalog::kFileLine, catalog::kRowNumber);
    }
    input.hook = [this](const QueryPtr& rows) {
      return define_task(beside(contract_, "_", "_hooked"), rows, hook_task(contract_));
    };
    input.reads_schema_blocks = transaction_.warehouse().capabilities().runs_own_functions;
    if (input.has_several_files) input.file = name(catalog::kFileName);
    for (const auto& link : contract_["links"].list())
      input.links[link.need("name").text()] = sql::table(whole_name(link));
    return input;
  }

  void define(const Strings& table, const QueryPtr& query, sql::Options options,
              sql::ContractParts parts = {}) const {
    if (options.empty()) options.push_back({"TARGET_LAG", sql::Fragment{"DOWNSTREAM"}});
    parts.name = contract_.table()[1];
    define_({.kind = catalog::Kind::DynamicTable,
             .name = {table},
             .options = std::move(options),
             .body = {text_of(query)},
             .contract = std::move(parts)});
  }

  std::string gate(const QueryPtr& good, const std::vector<GateCheck>& checks = {}) const {
    const ExprPtr read =
        sql::share(sql::Expr{.kind = sql::ExprKind::Scalar,
                             .query = sql::select({sql::call("count_star")}, input_.rows)});
    return text_of(quality_query(contract_, validated_, sql::table(checked_), good, read,
                                 describer(), checks));
  }

  // An unused reference to the quarantine makes every refresh of the table refresh it too.
  QueryPtr after_quarantine(const QueryPtr& rows) const {
    sql::Query query = *sql::select({sql::star()}, sql::subquery(rows, "_rows"));
    query.ctes.push_back({.name = "_beside",
                          .query = sql::select({sql::integer(1)},
                                               sql::table(beside(contract_, "", "_quarantine")))});
    return sql::share(std::move(query));
  }

  catalog::ObjectPtr find(const Strings& table) const {
    return transaction_.catalog().find({table}, catalog::Kind::Table, home_);
  }

  QueryPtr derived(const Observations& observations) const {
    if (contract_.strategy == Strategy::Append)
      return sql::select(names_of(observations.columns()), observations.rows);
    const QueryPtr rows = (contract_.strategy == Strategy::Merge ? merged : scd2_history)(
        contract_, completed(contract_, observations));
    return keeps_stored_keys(observations.columns())
               ? with_stored_keys(contract_, rows, sql::table(stored_keys_table_of(contract_)))
               : rows;
  }

  /// Whether some surrogate keys keep the first release's hash. Creates their table if it is
  /// needed.
  bool keeps_stored_keys(const Fields& columns) const {
    if (surrogate_key_of(contract_).empty()) return false;
    if (find(stored_keys_table_of(contract_))) return true;
    const catalog::ObjectPtr table = find(contract_.table());
    if (!table || deploy_.starts_again) return false;
    const QueryPtr outdated =
        outdated_keys(contract_, columns, sql::select({sql::star()}, sql::table(contract_.table())),
                      table->visible_fields());
    if (!outdated) return false;
    const QueryPtr count = sql::select({sql::call("count_star")}, sql::subquery(outdated));
    if (transaction_.run(query::prepare(transaction_, count, environment()).query).count() == 0)
      return false;
    define_({.name = {stored_keys_table_of(contract_)}, .body = {text_of(outdated)}});
    return true;
  }

  KeptLayout kept_layout(const Fields& stored) const {
    KeptLayout layout{concatenated(
        concatenated(good_items(contract_, validated_), order_items(validated_.change_columns)),
        {seen_now(contract_)})};
    layout.fields = describer()(sql::select(layout.items, sql::table(checked_)));
    const Strings wanted = mapped(layout.all_fields(), std::mem_fn(&Field::name));
    layout.dropped =
        filtered(stored, [&](const Field& field) { return !find_name(wanted, field.name); });
    return layout;
  }

  Observations observations_in(const Fields& fields, const Fields& stored) const {
    const bool has_withdrawals = std::ranges::count(stored, kWithdrawn, &Field::name) > 0;
    const Exprs items = mapped(fields, [&](const Field& field) {
      return has_withdrawals && field.name == kTime && contract_.strategy == Strategy::Scd2
                 ? aliased(
                       sql::call("coalesce", {name(kTime), time_of_old_row(fields, field.type)}),
                       kTime)
                 : under_either_name(field, fields, stored);
    });
    return {sql::subquery(sql::select(items, sql::table(kept_table_of(contract_)),
                                      has_withdrawals ? sql::is_null(name(kWithdrawn)) : nullptr),
                          "_observations"),
            fields};
  }

  // If a field's new name arrived before the contract declared it, both columns hold its values.
  ExprPtr under_either_name(const Field& field, const Fields& fields, const Fields& stored) const {
    const auto names_of = [](const Fields& some) {
      return mapped(some, std::mem_fn(&Field::name));
    };
    const auto& former_columns = find(kept_table_of(contract_))->deployed.renames.former_columns;
    const auto former = former_columns.find(lower(field.name));
    if (former == former_columns.end() || !find_name(names_of(stored), former->second) ||
        find_name(names_of(fields), former->second))
      return name(field.name);
    return aliased(
        sql::call("coalesce", {name(field.name), sql::cast(name(former->second), field.type)}),
        field.name);
  }

  // The change time of an observation from before the contract had one.
  ExprPtr time_of_old_row(const Fields& fields, const Type& type) const {
    const auto column = std::ranges::find_if(fields, [&](const Field& field) {
      return same_name(field.name, time_field(contract_).text());
    });
    const ExprPtr seen = sql::cast(name(kSeen), type);
    return column == fields.end()
               ? seen
               : sql::call("coalesce",
                           {sql::cast(as_time(name(column->name), column->type), type), seen});
  }

  std::optional<Snapshots> snapshots_of(const Observations& observations) const {
    const Value& deletion = contract_["materialization"]["deletion"];
    if (!deletion) return std::nullopt;
    if (!input_.has_several_files)
      throw deletion.error(
          "this source is not loaded from files, so it has no snapshots to compare",
          "Leave out the strategy: the table then always equals its source's good rows.");
    for (const Value& column : deletion["scope"].list()) {
      if (!find_name(mapped(observations.columns(), std::mem_fn(&Field::name)), column.text()))
        throw column.error("there is no column " + column.text());
    }
    return Snapshots(contract_, observations,
                     sql::select(concatenated(good_items(contract_, validated_), {name(kArrival)}),
                                 sql::table(checked_)));
  }

  /// Defines the table of observations, and returns the query that derives the contract's table
  /// from it.
  QueryPtr keep_observations() const {
    const catalog::ObjectPtr existing = find(kept_table_of(contract_));
    const Fields stored = existing ? existing->visible_fields() : Fields();
    const KeptLayout layout = kept_layout(stored);
    const bool stays =
        deploy_.is_upgrade && std::ranges::all_of(layout.fields, [&](const Field& field) {
          return contains(stored, Field{field.name, field.type.storable()});
        });
    const Fields columns = stays ? stored : layout.all_fields();
    sql::Create create{
        .kind = catalog::Kind::DynamicTable,
        .name = {kept_table_of(contract_)},
        .columns = mapped(columns,
                          [](const Field& field) {
                            return sql::ColumnDefinition{
                                .name = field.name,
                                .type = sql::WrittenType{field.type.storable().name()}};
                          }),
        .options = {{"TARGET_LAG", sql::Fragment{"DOWNSTREAM"}}},
        .body = {stays ? existing->definition.text
                       : observing_statement(contract_, validated_, checked_, layout,
                                             deploy_.revisions)},
        .body_is_dml = true,
        .contract = {.name = contract_.table()[1]}};
    define_(create);
    const Observations observations = observations_in(layout.fields, columns);
    const std::optional<Snapshots> snapshots = snapshots_of(observations);
    const QueryPtr rows = derived(snapshots ? snapshots->with_deletes() : observations);
    create.contract.gate =
        gate(sql::select({sql::star()}, sql::subquery(rows), is_current(contract_)),
             snapshots ? std::vector{snapshots->ratio_check(), snapshots->readability_check()}
                       : std::vector<GateCheck>());
    define_(create);
    return rows;
  }

  const Contract& contract_;
  const Deploy& deploy_;
  query::Transaction& transaction_;
  const std::function<void(sql::Create)>& define_;
  Strings checked_;
  catalog::ObjectId home_ = transaction_.catalog()
                                .get({{contract_.database, catalog::kPublic}},
                                     catalog::Kind::Schema, catalog::kDefaultSchema)
                                ->id;
  Input input_;
  Validated validated_;
};

}  // namespace

Strings table_behind(const Contract& contract, const Value& source) {
  if (names_table(source))
    return split(replace_all(source.need("table path").text(), "table:", ""), '.');
  const std::string schema = contract.has_qualified_bronze ? contract.table()[0] + "_" : "";
  const std::string link = source["name"] ? "_" + source["name"].text() : "";
  return {"bronze", schema + contract.table()[1] + link + "_raw"};
}

std::vector<PipeSpec> pipe_specs_of(const Contract& contract, const std::string& folder) {
  const Value& source = contract.root().need("source");
  const Value& after = post_ingestion(contract);
  std::vector<PipeSpec> specs;
  if (is_live_source(source)) {
    if (after) throw after.error("post_ingestion is for files");
    specs.push_back({.table = table_behind(contract, source),
                     .offset = source.offset,
                     .live = live_source_of(contract)});
  } else if (comes_by_pipe(source)) {
    PipeSpec& spec = specs.emplace_back(PipeSpec{
        table_behind(contract, source), path_of(contract, source.need("path").text(), folder),
        source_options(contract), source.offset});
    append(spec.options, change_options(contract));
    if (after) spec.options.push_back({"PURGE", {"TRUE"}});
  }
  for (const auto& link : filtered(contract["links"].list(), comes_by_pipe)) {
    link.need("name");
    specs.push_back(
        {table_behind(contract, link), path_of(contract, link.need("path").text(), folder),
         concatenated(link_options(contract, link), {{"ON_CHANGE", {"REPLACE"}}}), link.offset});
  }
  return specs;
}

std::vector<query::Reference> tables_in_sql_of(const Contract& contract) {
  std::vector<query::Reference> found;
  collect_references(contract["transformations"], found);
  collect_references(contract["quality"], found);
  for (const auto& step : transformations_of(contract)) {
    if (step.is("sql")) append(found, query::references_in(query_in(step.spec)));
    if (step.is("derive") || (step.is("filter") && step.spec.is_map()))
      append(found,
             query::references_in(sql::select({expression_in(step.spec.need("sql_duckdb sql"))})));
  }
  for (const auto& rule : row_rules_of(contract))
    append(found, rule.spec["sql"]
                      ? query::references_in(sql::select({expression_in(rule.spec["sql"])}))
                      : std::vector<query::Reference>());
  for (const auto& rule : dataset_rules_of(contract))
    append(found, query::references_in(rule.query));
  const Strings own = concatenated(
      mapped(contract["links"].list(), [](const Value& link) { return link["name"].text(); }),
      {kSource, contract["dataset"].text()});
  std::erase_if(found, [&](const query::Reference& reference) {
    return reference.name.size() == 1 && find_name(own, reference.name[0]);
  });
  return found;
}

std::vector<query::Reference> references_of(const Contract& contract) {
  std::vector<query::Reference> found = tables_in_sql_of(contract);
  for (const auto& source : concatenated(contract["links"].list(), {contract["source"]}))
    found.push_back({table_behind(contract, source)});
  return found;
}

Strings checked_table_of(const Contract& contract) { return beside(contract, "_", "_checked"); }

bool keeps_observations(const Contract& contract) {
  return contract.is_keyed() ||
         (contract.strategy == Strategy::Append && !is_only_added_to(contract));
}

Strings kept_table_of(const Contract& contract) { return beside(contract, "_", "_kept"); }

Strings stored_keys_table_of(const Contract& contract) {
  return beside(contract, "_", "_stored_keys");
}

bool is_published(const Contract& contract) {
  return contract["materialization"]["target_path path"] &&
         !open_format_of(contract["materialization"]).empty();
}

std::vector<Strings> tables_of(const Contract& contract) {
  std::vector<Strings> tables{contract.table(), beside(contract, "", "_quarantine"),
                              checked_table_of(contract)};
  if (keeps_observations(contract)) tables.push_back(kept_table_of(contract));
  if (contract["external_logic"]) tables.push_back(beside(contract, "_", "_hooked"));
  for (const auto& source : open_sources(contract))
    tables.push_back(table_behind(contract, source));
  return tables;
}

Strings project_notices(const Contract& contract) {
  Strings idle;
  for (const auto& [section, keys] :
       {std::pair("materialization",
                  is_published(contract) ? "partition_by" : "target_path path partition_by"),
        {"quarantine", "target table"},
        {"server", "path"},
        {"source", is_live_source(contract["source"])
                       ? "watermark_strategy partition empty_behavior"
                       : "watermark_field watermark_strategy partition empty_behavior"},
        {"metadata", "run_log_dir run_log_path run_log_table"}}) {
    for (const auto& key : split(keys, ' '))
      append(idle, contract[section][key] ? Strings{section + ("." + key)} : Strings());
  }
  return idle.empty()
             ? contract.notices
             : concatenated(contract.notices,
                            {join(idle, ", ") + ": only --contract uses this; a project keeps "
                                                "tables, and tracks what is new by itself"});
}

void define_tables(const Contract& contract, query::Transaction& transaction, const Deploy& deploy,
                   const std::function<void(sql::Create)>& define) {
  TableMaker(contract, transaction, deploy, define).run();
}

}  // namespace ingot::contract
