#include "contract/tables.h"

#include <filesystem>

#include "base/ranges.h"
#include "contract/dataset_rules.h"
#include "contract/history.h"
#include "contract/hook.h"
#include "contract/observing.h"
#include "contract/outputs.h"
#include "contract/quality.h"
#include "contract/row_rules.h"
#include "contract/sources.h"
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

Strings table_behind(const Contract& contract, const Value& source) {
  const std::string own = source["name"] ? "_" + source["name"].text() : "";
  return names_table(source)
             ? split(replace_all(source.need("table path").text(), "table:", ""), '.')
             : Strings{"bronze", contract.table()[1] + own + "_raw"};
}

bool comes_by_pipe(const Value& source) {
  return !names_table(source) && open_format_of(source).empty();
}

std::vector<Value> open_sources(const Contract& contract) {
  return filtered(
      concatenated(contract["links"].list(), {contract["source"]}),
      [](const Value& source) { return !names_table(source) && !comes_by_pipe(source); });
}

bool is_published(const Contract& contract) {
  return contract["materialization"]["target_path path"] &&
         !open_format_of(contract["materialization"]).empty();
}

// Where the source is files that are only added to, its Bronze table holds every observation.
bool keeps_observations(const Contract& contract) {
  return contract.is_keyed() ||
         (contract.strategy == Strategy::Append && !comes_by_pipe(contract["source"]));
}

void collect_references(const Value& value, std::vector<query::Reference>& found) {
  if (is_one_of(value.key, "reference contract dim_table") && value.kind == Value::Kind::Scalar)
    found.push_back({split(value.scalar, '.')});
  for (const auto& item : value.items) collect_references(item, found);
}

// Where the latest row counts, a file that repeats an earlier one is news, and a row that stays
// in a mended file is not.
sql::FileOptions change_options(const Contract& contract) {
  const bool goes_by_key =
      contract.is_keyed() || (contract.strategy == Strategy::None && !contract.primary_key.empty());
  const Value& written = contract["source"]["on_change"];
  const std::string usual = goes_by_key                             ? "mend"
                            : contract.strategy == Strategy::Append ? "report"
                                                                    : "replace";
  sql::FileOptions options{
      {"ON_CHANGE", {upper(written ? written.choice("report replace mend append") : usual)}}};
  if (goes_by_key || shows_latest_load(contract)) options.push_back({"SKIP_DUPLICATES", {"FALSE"}});
  return options;
}

std::string text_of(const QueryPtr& query) { return sql::print(query).text(); }

class TableMaker {
 public:
  TableMaker(const Contract& contract, query::Transaction& transaction, const std::string& folder,
             const std::function<void(sql::Create)>& define)
      : contract_(contract),
        folder_(folder),
        transaction_(transaction),
        define_(define),
        checked_(beside(contract, "_", "_checked")) {}

  void run() {
    for (const auto& source : open_sources(contract_)) source.blame([&] { mirror(source); });
    contract_.root().need("source").blame([&] { input_ = read_source(); });
    judged_ = judge(contract_, input_, describer());
    define(checked_, judged_.query, {});
    define(beside(contract_, "", "_quarantine"),
           quarantined_rows(contract_, judged_, sql::table(checked_)), {});
    const QueryPtr rows = keeps_observations(contract_)
                              ? keep_observations()
                              : sql::select(good_items(contract_, judged_), sql::table(checked_),
                                            has_fate(Fate::Good));
    sql::Options options{{"TARGET_LAG", sql::Fragment{contract_["target_lag"].text("DOWNSTREAM")},
                          contract_["target_lag"].offset}};
    if (const Value& description = contract_["info"]["description"])
      options.push_back({"COMMENT", sql::Fragment{description.text()}});
    if (const Value& target = contract_["materialization"]; is_published(contract_))
      append(options,
             {{"PUBLISH_TO", sql::Fragment{target["target_path path"].text()}, target.offset},
              {"PUBLISH_FORMAT", sql::Fragment{open_format_of(target)}}});
    if (!keeps_observations(contract_))
      options.push_back(
          gate(sql::select(names_of(judged_.columns), sql::table(checked_), has_fate(Fate::Good))));
    define(contract_.table(), after_quarantine(with_stamps(contract_, rows)), options);
  }

 private:
  query::Environment environment() const {
    return {
        .dialect = sql::Dialect::DuckDB,
        .schema = transaction_.catalog()
                      .get({{contract_.table()[0]}}, catalog::Kind::Schema, catalog::kDefaultSchema)
                      ->id,
        .second_schema = catalog::kDefaultSchema};
  }

  Describe describer() const {
    return [this](const QueryPtr& query) {
      return transaction_.connection().describe(
          query::prepare(transaction_, query, environment()).query);
    };
  }

  sql::TablePtr define_task(const Strings& table, const QueryPtr& input,
                            const exchange::Json& task) const {
    define(table, input,
           {{"TARGET_LAG", sql::Fragment{"DOWNSTREAM"}}, {"(TASK)", sql::Fragment{task.dump()}}});
    return sql::table(table);
  }

  void mirror(const Value& source) const {
    const std::string path =
        in_folder(folder_, path_of(contract_, source.need("path").text(), folder_));
    define_task(table_behind(contract_, source), sql::select({aliased(sql::string(path), "path")}),
                exchange::reading_task(open_format_of(source), path));
  }

  // A name without a schema is in the default one, as it is in the project's SQL.
  Strings whole_name(const Value& source) const {
    const Strings table = table_behind(contract_, source);
    return table.size() == 1 && transaction_.catalog().find({table}, catalog::Kind::Table,
                                                            catalog::kDefaultSchema)
               ? Strings{catalog::kPublic, table[0]}
               : table;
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
      input.arrival = sql::infix(sql::cast(sql::integer(table->id << 32), Type("BIGINT")), "+",
                                 or_file(catalog::kLoadVersion, catalog::kRowVersion));
      input.line = or_file(catalog::kFileLine, catalog::kRowNumber);
    }
    input.hook = [this](const QueryPtr& rows) {
      return define_task(beside(contract_, "_", "_hooked"), rows, hook_task(contract_));
    };
    if (input.has_several_files) input.file = name(catalog::kFileName);
    for (const auto& link : contract_["links"].list())
      input.links[link.need("name").text()] = sql::table(whole_name(link));
    return input;
  }

  void define(const Strings& table, const QueryPtr& query, sql::Options options) const {
    if (options.empty()) options.push_back({"TARGET_LAG", sql::Fragment{"DOWNSTREAM"}});
    options.push_back({"(CONTRACT)", sql::Fragment{contract_.table()[1]}});
    define_({.kind = catalog::Kind::DynamicTable,
             .name = {table},
             .options = std::move(options),
             .body = {text_of(query)}});
  }

  sql::Option gate(const QueryPtr& good) const {
    const ExprPtr read =
        sql::share(sql::Expr{.kind = sql::ExprKind::Scalar,
                             .query = sql::select({sql::call("count_star")}, input_.rows)});
    return {"(GATE)", sql::Fragment{text_of(quality_query(contract_, judged_, sql::table(checked_),
                                                          good, read, describer()))}};
  }

  // Naming the quarantine makes every refresh of the table refresh that too.
  QueryPtr after_quarantine(const QueryPtr& rows) const {
    sql::Query query = *sql::select({sql::star()}, sql::subquery(rows, "_rows"));
    query.ctes.push_back({.name = "_beside",
                          .query = sql::select({sql::integer(1)},
                                               sql::table(beside(contract_, "", "_quarantine")))});
    return sql::share(std::move(query));
  }

  QueryPtr derived(const Observations& observations) const {
    if (contract_.strategy == Strategy::Append)
      return sql::select(names_of(observations.columns()), observations.rows);
    return (contract_.strategy == Strategy::Merge ? merged : scd2_history)(contract_, observations);
  }

  /// Returns the table's rows, as they follow from the observations.
  QueryPtr keep_observations() const {
    const Exprs items = concatenated(
        concatenated(good_items(contract_, judged_), order_items(judged_.change_columns)),
        {seen_now(contract_)});
    const Fields fields = describer()(sql::select(items, sql::table(checked_)));
    sql::Create create{.kind = catalog::Kind::DynamicTable,
                       .name = {kept_table_of(contract_)},
                       .body = {observing_statement(contract_, judged_, checked_, items, fields)},
                       .body_is_dml = true};
    // A column that the contract no longer has keeps its values.
    Fields all = fields;
    const catalog::ObjectPtr existing =
        transaction_.catalog().find(create.name, catalog::Kind::Table, catalog::kDefaultSchema);
    for (const auto& column :
         existing ? existing->visible_columns() : std::vector<catalog::Column>()) {
      if (!find_name(mapped(fields, std::mem_fn(&Field::name)), column.name))
        all.push_back({column.name, column.type});
    }
    create.columns = mapped(all, [](const Field& field) {
      return sql::ColumnDefinition{.name = field.name,
                                   .type = sql::WrittenType{field.type.storable().name()}};
    });
    create.options = {{"TARGET_LAG", sql::Fragment{"DOWNSTREAM"}},
                      {"(CONTRACT)", sql::Fragment{contract_.table()[1]}}};
    define_(create);
    const QueryPtr rows =
        derived({sql::subquery(sql::select(names_of(fields), sql::table(create.name.parts)),
                               "_observations"),
                 fields});
    create.options.push_back(gate(sql::select({sql::star()}, sql::subquery(rows), is_current())));
    define_(create);
    return rows;
  }

  ExprPtr is_current() const {
    const Strings flags = soft_delete_columns(contract_);
    return contract_.strategy == Strategy::Scd2     ? name(history_columns(contract_)[kCurrentFlag])
           : contract_.is_keyed() && !flags.empty() ? sql::is_null(name(flags[0]))
                                                    : nullptr;
  }

  const Contract& contract_;
  const std::string& folder_;
  query::Transaction& transaction_;
  const std::function<void(sql::Create)>& define_;
  Strings checked_;
  Input input_;
  Judged judged_;
};

}  // namespace

std::vector<Feed> feeds_of(const Contract& contract, const std::string& folder) {
  const Value& source = contract.root().need("source");
  if (const Value& deletion = contract["materialization"]["deletion"])
    throw deletion.error(
        "a project does not reconcile snapshots",
        "Leave out the strategy: the table then always equals its source's good rows.");
  const Value& after = post_ingestion(contract);
  if (after["action"].text() == "archive")
    throw after.error("a project does not archive files",
                      "They can stay, as each is loaded once. Or write action: delete.");
  std::vector<Feed> feeds;
  if (comes_by_pipe(source)) {
    Feed& feed = feeds.emplace_back(Feed{table_behind(contract, source),
                                         path_of(contract, source.need("path").text(), folder),
                                         source_options(contract), source.offset});
    append(feed.options, change_options(contract));
    if (after) feed.options.push_back({"PURGE", {"TRUE"}});
  }
  for (const auto& link : filtered(contract["links"].list(), comes_by_pipe)) {
    link.need("name");
    feeds.push_back(
        {table_behind(contract, link), path_of(contract, link.need("path").text(), folder),
         concatenated(link_options(contract, link), {{"ON_CHANGE", {"REPLACE"}}}), link.offset});
  }
  return feeds;
}

std::vector<query::Reference> references_of(const Contract& contract) {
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
  for (const auto& source : concatenated(contract["links"].list(), {contract["source"]}))
    found.push_back({table_behind(contract, source)});
  return found;
}

Strings kept_table_of(const Contract& contract) { return beside(contract, "_", "_kept"); }

std::vector<Strings> tables_of(const Contract& contract) {
  std::vector<Strings> tables{contract.table(), beside(contract, "", "_quarantine"),
                              beside(contract, "_", "_checked")};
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
        {"quarantine", "target"},
        {"server", "path"},
        {"source", "watermark_field watermark_strategy partition empty_behavior"},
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

void define_tables(const Contract& contract, query::Transaction& transaction,
                   const std::string& folder, const std::function<void(sql::Create)>& define) {
  TableMaker(contract, transaction, folder, define).run();
}

}  // namespace ingot::contract
