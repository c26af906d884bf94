#include "contract/remote/assumed_tables.h"

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "contract/remote/table_names.h"
#include "contract/rules/dataset_rules.h"
#include "contract/rules/outputs.h"
#include "contract/rules/row_rules.h"
#include "sql/rewrite.h"

namespace ingot::contract {
namespace {

/// The keys of steps that name columns of the rows, and those that name columns of a reference.
constexpr std::string_view kOwnKeys =
    "on by key_columns sort_by timestamp_column sources source from_col to_col start_col end_col "
    "id_vars pivot_col pivot_cols value_col value_cols value_vars group_by keys";
constexpr std::string_view kReferenceKeys = "key value reference_key dim_key start_field end_field";

/// Collects the columns that a contract reads from its source and other tables, leaving out those
/// that its own steps create.
class NamedColumns {
 public:
  explicit NamedColumns(const Contract& contract) : contract_(contract) {
    made_ = concatenated(history_columns(contract), lineage_columns(contract));
    for (const Value& link : contract["links"].list()) append(of_others, link["columns"].texts());
    for (const auto& step : transformations_of(contract)) {
      add_step(step);
      append(made_, made_by(contract, step));
    }
    Strings own =
        concatenated(mapped(contract.fields, std::mem_fn(&ModelField::name)), contract.primary_key);
    for (const Value* key :
         {&time_field(contract), &sequence_field(contract), &contract["source"]["cdc_op_field"],
          &contract["source"]["watermark_field"], &contract.tracked_columns(),
          &contract["materialization"]["partition_by"]})
      append(own, key->texts());
    add(own);
    for (const RowRule& rule : row_rules_of(contract))
      rule.spec["sql"] ? add(sql::select({expression_in(rule.spec["sql"])})) : add(rule.columns);
    for (const DatasetRule& rule : dataset_rules_of(contract)) add(rule.query);
    for (const Value& rule : contract["quality"]["row_rules"].list()) {
      add_reference(rule["referential_integrity lifecycle_window"]);
      if (const Value& window = rule["lifecycle_window"])
        append(of_others,
               {window["start_field"].text("start_date"), window["end_field"].text("end_date")});
    }
  }

  Strings of_source;
  Strings of_others;
  /// The columns that SQL uses as numbers, and that the model gives no type.
  Strings numbers;

 private:
  void add(const Strings& names) {
    append(of_source,
           filtered(names, [&](const std::string& name) { return !find_name(made_, name); }));
  }

  void add(const QueryPtr& query) {
    sql::mentions(query, [&](const sql::Expr& node) {
      if (!node.alias.empty() &&
          (node.kind != sql::ExprKind::Name || !same_name(node.path.back(), node.alias)))
        aliases_.push_back(node.alias);
      const bool computes =
          (node.kind == sql::ExprKind::Infix && is_one_of(node.text, "+ - * / % < <= > >=") &&
           std::ranges::none_of(
               node.args, [](const ExprPtr& arg) { return arg->kind == sql::ExprKind::String; })) ||
          sql::is_call(node, "sum avg round abs");
      for (const ExprPtr& arg : computes ? node.args : Exprs()) {
        if (arg->kind == sql::ExprKind::Name && !contract_.field(arg->path.back()))
          numbers.push_back(arg->path.back());
      }
      if (node.kind != sql::ExprKind::Name) return false;
      if (node.path.size() > 1 && !same_name(node.path[0], kSource))
        of_others.push_back(node.path.back());
      if (node.path.size() == 1 || same_name(node.path[0], kSource) ||
          contract_["links"].list().empty())
        names_.push_back(node.path.back());
      return false;
    });
    add(filtered(std::exchange(names_, {}), [&](const std::string& name) {
      return !find_name(aliases_, name) || contract_.field(name);
    }));
  }

  void add_reference(const Value& spec) {
    for (const std::string& key : split(kReferenceKeys, ' ')) append(of_others, spec[key].texts());
    if (spec["field"] && spec["column"]) of_others.push_back(spec["column"].text());
  }

  void add_step(const Transformation& step) {
    const Value& spec = step.spec;
    if (step.is("sql")) return add(query_in(spec));
    if (step.is("filter derive"))
      return add(sql::select({expression_in(spec.is_map() ? spec.need("sql_duckdb sql") : spec)}));
    if (step.is("rename"))
      return add(mapped(renamings_in(spec), [](const auto& names) { return names.first; }));
    for (const std::string& key : split(kOwnKeys, ' ')) add(spec[key].texts());
    if (step.is("split explode map_values") || (step.is("coalesce") && !spec["sources"]))
      add(spec["field"].texts());
    if (step.is("select trim lower upper")) add(spec["columns fields"].texts());
    if (step.is("cast")) add(mapped(spec["columns"].members(), std::mem_fn(&Value::key)));
    if (step.is("lookup join")) add_reference(spec);
    if (step.is("join")) append(of_others, spec["fields"].texts());
    if (step.is("pivot"))
      append(numbers, filtered(spec["value_col value_cols"].texts(),
                               [&](const std::string& name) { return !contract_.field(name); }));
    for (const Value& member : spec["aggregations"].members())
      add(sql::select({expression_in(member)}));
  }

  const Contract& contract_;
  Strings made_;
  Strings aliases_;
  Strings names_;
};

}  // namespace

engine::remote::Catalog assumed_tables(const Contract& contract,
                                       const engine::remote::Dialect& dialect,
                                       const std::string& source) {
  const NamedColumns named(contract);
  const auto described = [&](const Strings& name, const Strings& columns) {
    engine::remote::Description description{
        name, std::vector<std::pair<std::string, std::string>>(), true};
    Strings seen;
    for (const std::string& column : columns) {
      if (find_name(seen, column)) continue;
      seen.push_back(column);
      description.columns->emplace_back(
          dialect.stored_name(column),
          dialect.value_type(Type(find_name(named.numbers, column) ? "DOUBLE" : "VARCHAR")));
    }
    if (seen.empty())
      throw invalid(
          fmt::format("the contract names no column of {}, and a dry run has no account to ask",
                      join(name, ".")),
          "Declare the model's fields, or the link's columns.");
    return description;
  };
  std::map<Strings, engine::remote::Description> tables{
      {dialect.table_name(source), described(dialect.table_name(source), named.of_source)}};
  Strings others = mapped(contract["links"].list(), link_table_of);
  for (const query::Reference& reference : tables_in_sql_of(contract)) {
    if (reference.like == catalog::Kind::Table) others.push_back(join(reference.name, "."));
  }
  for (const std::string& other : others)
    tables.try_emplace(dialect.table_name(other),
                       described(dialect.table_name(other), named.of_others));
  return [tables](const Strings& name) {
    return tables.contains(name) ? tables.at(name) : engine::remote::Description{name};
  };
}

}  // namespace ingot::contract
