#include <map>

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/duckdb_json/reader.h"
#include "sql/print.h"
#include "sql/token_pass.h"

namespace ingot::sql::duckdb_json {
namespace {

std::string sample_text(const Json& sample) {
  if (sample.is_null()) return "";
  const Json& seed = get(sample, "seed");
  return text(sample, "method") + "(" + get(get(sample, "sample_size"), "value").dump() +
         (flag(sample, "is_percentage") ? " PERCENT)" : " ROWS)") +
         (seed.is_number() && seed != -1 ? " REPEATABLE (" + seed.dump() + ")" : "");
}

// In a table function, `name = value` is a named argument, not a comparison.
ExprPtr with_named_arguments(const ExprPtr& function) {
  return with_args(function, mapped(function->args, [](const ExprPtr& arg) {
                     const bool is_named = arg->alias.empty() && is_infix(*arg, "=") &&
                                           arg->args[0]->kind == ExprKind::Name &&
                                           arg->args[0]->path.size() == 1;
                     return is_named ? aliased(arg->args[1], arg->args[0]->path[0]) : arg;
                   }));
}

}  // namespace

QueryPtr Reader::query(const Json& node) {
  const std::string type = text(node, "type");
  Query result;
  if (type == "SELECT_NODE") {
    select(node, result);
  } else if (type == "SET_OPERATION_NODE") {
    result = set_operation(node);
  } else if (type == "RECURSIVE_CTE_NODE") {
    result = {.kind = QueryKind::Union,
              .left = query(get(node, "left")),
              .right = query(get(node, "right")),
              .duplicates = flag(node, "union_all") ? Duplicates::Keep : Duplicates::Remove};
  } else {
    throw unsupported(fmt::format("this kind of query ({}) is not supported", type));
  }
  for (const auto& entry : get(get(node, "cte_map"), "map")) result.ctes.push_back(cte(entry));
  for (const auto& entry : get(node, "modifiers")) modifier(entry, result);
  return share(std::move(result));
}

// A chain of unions is one node. Its branches are paired, so that the tree stays shallow.
Query Reader::set_operation(const Json& node) {
  static const std::map<std::string, QueryKind> kinds{{"UNION", QueryKind::Union},
                                                      {"UNION_BY_NAME", QueryKind::UnionByName},
                                                      {"INTERSECT", QueryKind::Intersect},
                                                      {"EXCEPT", QueryKind::Except}};
  const auto pair = [&](const QueryPtr& left, const QueryPtr& right) {
    return Query{.kind = kinds.at(text(node, "setop_type")),
                 .left = left,
                 .right = right,
                 .duplicates = flag(node, "setop_all") ? Duplicates::Keep : Duplicates::Remove};
  };
  auto branches = mapped(get(node, "children"), [&](const Json& child) { return query(child); });
  while (branches.size() > 2) {
    std::vector<QueryPtr> paired{branches[0]};
    for (size_t i = 1; i < branches.size(); i += 2)
      paired.push_back(i + 1 < branches.size() ? share(pair(branches[i], branches[i + 1]))
                                               : branches[i]);
    branches = std::move(paired);
  }
  return pair(branches.at(0), branches.at(1));
}

void Reader::select(const Json& node, Query& query) {
  query.items = exprs(get(node, "select_list"));
  query.from = table(get(node, "from_table"));
  query.where = expr(get(node, "where_clause"));
  query.group_by = exprs(get(node, "group_expressions"));
  query.group_by_all = text(node, "aggregate_handling") == "FORCE_AGGREGATES";
  query.having = expr(get(node, "having"));
  query.qualify = expr(get(node, "qualify"));
  query.sample = sample_text(get(node, "sample"));
  const Json& sets = get(node, "group_sets");
  if (sets.size() > 1 || (sets.size() == 1 && query.group_by.empty())) {
    query.grouping_sets = sets.get<std::vector<std::vector<size_t>>>();
  }
}

void Reader::modifier(const Json& node, Query& query) {
  const std::string type = text(node, "type");
  if (type == "DISTINCT_MODIFIER") {
    query.duplicates = Duplicates::Remove;
    query.distinct_on = exprs(get(node, "distinct_on_targets"));
  } else if (type == "ORDER_MODIFIER") {
    query.order = ordering(get(node, "orders"));
  } else {
    query.limit = expr(get(node, "limit"));
    query.skip = expr(get(node, "offset"));
    query.limit_is_percent = text(node, "limit_type") == "PERCENTAGE";
  }
}

Cte Reader::cte(const Json& entry) {
  const Json& value = get(entry, "value");
  const Json& body = get(value, "query_node");
  const std::string materialized = text(value, "materialized");
  return {.name = text(entry, "key"),
          .columns = texts(value, "aliases"),
          .query = query(body),
          .materialization = materialized.ends_with("ALWAYS")  ? Materialization::Always
                             : materialized.ends_with("NEVER") ? Materialization::Never
                                                               : Materialization::Default,
          .recursive = text(body, "type") == "RECURSIVE_CTE_NODE",
          .recursion_key = exprs(get(value, "key_targets"))};
}

TablePtr Reader::table(const Json& node) {
  if (text(node, "type") == "EMPTY") return nullptr;
  TableRef result = bare_table(node);
  result.alias = text(node, "alias");
  result.column_aliases = texts(node, "column_name_alias");
  result.sample = sample_text(get(node, "sample"));
  result.offset = offset(node);
  return share(std::move(result));
}

TableRef Reader::bare_table(const Json& node) {
  const std::string type = text(node, "type");
  if (type == "BASE_TABLE") return named_table(node);
  if (type == "JOIN") return join(node);
  if (type == "PIVOT") return pivot(node);
  if (type == "SUBQUERY") return *sql::subquery(query(get(get(node, "subquery"), "node")));
  if (type == "TABLE_FUNCTION") {
    return {.kind = TableKind::Function,
            .function = with_named_arguments(expr(get(node, "function"))),
            .with_ordinality = text(node, "with_ordinality") == "WITH_ORDINALITY"};
  }
  if (type == "EXPRESSION_LIST") {
    std::vector<Exprs> rows;
    for (const auto& row : get(node, "values")) rows.push_back(exprs(row));
    return *values(std::move(rows));
  }
  if (type == "SHOW_REF" && !get(node, "query").is_null()) {
    return {.kind = TableKind::Report,
            .name = {text(node, "show_type") == "SUMMARY" ? "SUMMARIZE" : "DESCRIBE"},
            .query = query(get(node, "query"))};
  }
  throw unsupported("this cannot stand in a FROM clause", {}, offset(node));
}

TableRef Reader::named_table(const Json& node) {
  const Strings name = qualified_name(node);
  const Json& at = get(node, "at_clause");
  if (at.is_null()) return *sql::table(name);
  const ExprPtr point = call("_at", {aliased(expr(get(at, "expr")), text(at, "unit"))});
  return {.kind = TableKind::Function,
          .function =
              call(marker::kVersioned, {share(Expr{.kind = ExprKind::Name, .path = name}), point})};
}

TableRef Reader::join(const Json& node) {
  static const std::map<std::string, JoinKind> kinds{
      {"INNER", JoinKind::Inner}, {"LEFT", JoinKind::Left},  {"RIGHT", JoinKind::Right},
      {"FULL", JoinKind::Full},   {"OUTER", JoinKind::Full}, {"SEMI", JoinKind::Semi},
      {"ANTI", JoinKind::Anti}};
  static const std::map<std::string, JoinMatch> matches{{"REGULAR", JoinMatch::Condition},
                                                        {"CROSS", JoinMatch::Cross},
                                                        {"NATURAL", JoinMatch::Natural},
                                                        {"ASOF", JoinMatch::AsOf},
                                                        {"POSITIONAL", JoinMatch::Positional}};
  if (!kinds.contains(text(node, "join_type")) || !matches.contains(text(node, "ref_type")))
    throw unsupported("this kind of join is not supported", {}, offset(node));
  return {.kind = TableKind::Join,
          .left = table(get(node, "left")),
          .right = table(get(node, "right")),
          .join = kinds.at(text(node, "join_type")),
          .match = matches.at(text(node, "ref_type")),
          .condition = expr(get(node, "condition")),
          .using_columns = texts(node, "using_columns")};
}

// In a PIVOT's list, DuckDB's parser takes a bare name for its text, and gives constants.
static Exprs pivot_values(const Json& entry) {
  Exprs values;
  for (const auto& constant : get(entry, "values")) {
    const Json& value = get(constant, "value");
    if (!value.is_string())
      throw unsupported("this PIVOT mixes bare names with other constants",
                        "Put the names in single quotes.");
    values.push_back(string(value.get<std::string>()));
  }
  return values;
}

TableRef Reader::pivot(const Json& node) {
  PivotSpec spec{.aggregates = exprs(get(node, "aggregates")),
                 .value_columns = texts(node, "unpivot_names"),
                 .groups = texts(node, "groups"),
                 .include_nulls = flag(node, "include_nulls")};
  for (const auto& source : get(node, "pivots")) {
    PivotAxis axis{exprs(get(source, "pivot_expressions")), texts(source, "unpivot_names")};
    for (const auto& entry : get(source, "entries")) {
      const ExprPtr written = expr(get(entry, "star_expr"));
      const ExprPtr value = written ? aliased(written, "") : call("row", pivot_values(entry));
      axis.entries.push_back(
          {is_call(*value, "row") ? value->args : Exprs{value}, text(entry, "alias")});
    }
    spec.axes.push_back(std::move(axis));
  }
  return {.kind = TableKind::Pivot,
          .pivot = std::make_shared<const PivotSpec>(std::move(spec)),
          .left = table(get(node, "source"))};
}

}  // namespace ingot::sql::duckdb_json
