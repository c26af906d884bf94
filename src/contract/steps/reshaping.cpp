#include "base/ranges.h"
#include "contract/steps/steps.h"
#include "contract/steps/typing.h"
#include "query/dependencies.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::contract {
namespace {

using sql::aliased;

/// Adds the carried columns to a query in which each row comes from one row of the source.
class Carrier {
 public:
  explicit Carrier(const Flow& flow) : flow_(flow) {}

  /// Null if the query is not of that kind.
  QueryPtr carry(const QueryPtr& whole) const {
    const auto is_read = [&](const query::Reference& reference) {
      return reference.like == catalog::Kind::Table && is_source(reference.name);
    };
    return std::ranges::count_if(query::references_in(whole), is_read) == 1 ? through(whole)
                                                                            : nullptr;
  }

 private:
  bool is_source(const Strings& name) const {
    return name.size() == 1 &&
           (same_name(name[0], kSource) || same_name(name[0], flow_.contract["dataset"].text()));
  }

  QueryPtr through(const QueryPtr& original) const {
    sql::Query query = *original;
    const auto merges_rows = [](const ExprPtr& item) {
      return sql::mentions(item, sql::is_aggregate) ||
             (item->kind != sql::ExprKind::Star && sql::mentions(item, [](const sql::Expr& node) {
                return node.kind == sql::ExprKind::Star;
              }));
    };
    std::string alias;
    if (query.kind != sql::QueryKind::Select || query.duplicates == sql::Duplicates::Remove ||
        !query.group_by.empty() || query.group_by_all || query.having ||
        std::ranges::any_of(query.items, merges_rows) || !query.from)
      return nullptr;
    query.from = through(query.from, alias);
    if (!query.from) return nullptr;
    const auto covers = [&](const ExprPtr& item) {
      return item->kind == sql::ExprKind::Star &&
             (item->path.empty() || same_name(item->path.back(), alias));
    };
    for (const auto& field :
         std::ranges::any_of(query.items, covers) ? Fields() : flow_.carried_columns())
      query.items.push_back(sql::name(alias, field.name));
    return sql::share(std::move(query));
  }

  sql::TablePtr through(const sql::TablePtr& original, std::string& alias) const {
    sql::TableRef table = *original;
    if (table.kind == sql::TableKind::Join) {
      const bool keeps_left = table.join != sql::JoinKind::Right &&
                              table.join != sql::JoinKind::Full &&
                              table.match != sql::JoinMatch::Positional;
      return keeps_left && (table.left = through(table.left, alias)) ? sql::share(std::move(table))
                                                                     : nullptr;
    }
    const bool carries =
        table.kind == sql::TableKind::Named
            ? is_source(table.name)
            : table.kind == sql::TableKind::Subquery && (table.query = through(table.query));
    if (!carries || !table.column_aliases.empty()) return nullptr;
    if (table.alias.empty()) table.alias = table.name.empty() ? "_carrier" : table.name[0];
    alias = table.alias;
    return sql::share(std::move(table));
  }

  const Flow& flow_;
};

Exprs named_columns(const Flow& flow, const Value& names) {
  return mapped(names.list(), [&](const Value& name) { return value_of(flow.column(name)); });
}

void group(Flow& flow, const Exprs& keys, const Exprs& aggregates) {
  sql::Query query = *sql::select(concatenated(keys, aggregates), flow.good_source());
  query.group_by = keys;
  flow.reshape(sql::share(std::move(query)));
}

ExprPtr pivoted(const Flow& flow, const Value& function, const ExprPtr& value) {
  const std::string name =
      function.choice("first last any_value count count_distinct sum avg mean min max");
  if (is_one_of(name, "first last any_value"))
    return sql::call(name == "last" ? "arg_max" : "arg_min",
                     {value, flow.has_order ? sql::call("row", {sql::name(carried::kArrival),
                                                                sql::name(carried::kFile),
                                                                sql::name(carried::kLine)})
                                            : sql::name(carried::kLine)});
  return name == "count_distinct" ? formula("count(DISTINCT #1)", {value})
                                  : sql::call(name, {value});
}

ExprPtr rolled_up_key(const Exprs& parts) {
  return parts.size() > 1 ? escaped_list(parts, "||")
                          : sql::call("concat_ws", concatenated({sql::string("||")}, parts));
}

}  // namespace

void run_sql(Flow& flow, const Value& spec) {
  const QueryPtr query = with_declared_types(flow, query_in(spec));
  const Fields own = flow.describe(flow.over_source(query, flow.good_rows(flow.columns())));
  // Reject first, as the query could drop a row that belongs in the quarantine.
  if (!flow.checks.empty()) flow.reject();
  const QueryPtr carrying = Carrier(flow).carry(query);
  const QueryPtr with_carried =
      carrying ? flow.over_source(carrying, flow.good_rows(flow.all_columns())) : nullptr;
  const bool carries =
      with_carried && flow.binds(sql::select({sql::star()}, sql::subquery(with_carried))) &&
      flow.describe(with_carried).size() == own.size() + flow.carried_columns().size();
  flow.reshape(carries ? with_carried : flow.over_source(query, flow.good_rows(flow.columns())));
}

void explode(Flow& flow, const Value& spec) {
  const Field column = flow.column(spec.need("field"));
  const std::string output = spec["output"].text(column.name);
  const ExprPtr list =
      column.type.is_list()
          ? value_of(column)
          : formula("coalesce(#1, [#2])",
                    {lenient_cast(value_of(column), column.type, Type("VARCHAR[]")),
                     as_text(value_of(column), column.type)});
  const ExprPtr element =
      aliased(formula("unnest(CASE WHEN len(#1) > 0 THEN #1 ELSE [NULL] END)", {list}), output);
  Exprs items = names_of(flow.columns());
  const auto replaced = std::ranges::find_if(
      items, [&](const ExprPtr& item) { return same_name(item->path[0], output); });
  (replaced == items.end() ? items.emplace_back() : *replaced) = element;
  flow.reshape(
      sql::select(concatenated(items, names_of(flow.carried_columns())), flow.good_source()));
}

std::string pivoted_name(const Value& spec, const std::string& column, const std::string& value) {
  const std::string pattern =
      spec["name_template"].text("{value_col}" + spec["separator"].text("_") + "{pivot_alias}");
  return replace_all(
      replace_all(replace_all(pattern, "{value_col}", column), "{pivot_value}", value),
      "{pivot_alias}", spec["value_aliases"].member(value).text(value));
}

void pivot(Flow& flow, const Value& spec) {
  flow.reject();
  const Value& axis = spec.need("pivot_col pivot_cols");
  if (axis.list().size() != 1) throw axis.error("a pivot goes by one column");
  const Field by = flow.column(axis.list()[0]);
  Exprs aggregates;
  for (const auto& name : spec.need("value_col value_cols").list()) {
    for (const auto& value : spec.need("values pivot_values").list()) {
      const Value& own = spec["aggs"].member(name.text());
      const ExprPtr result = sql::with_filter(
          pivoted(flow, own ? own : spec["agg"], flow.typed(flow.column(name))),
          sql::equal(value_of(by), sql::try_cast(sql::string(value.text()), by.type)));
      aggregates.push_back(
          aliased(spec["fill_value"] ? sql::call("coalesce", {result, spec["fill_value"].literal()})
                                     : result,
                  pivoted_name(spec, name.text(), value.text())));
    }
  }
  group(flow, named_columns(flow, spec["id_vars"]), aggregates);
}

void unpivot(Flow& flow, const Value& spec) {
  flow.reject();
  const Fields columns = mapped(spec.need("value_vars value_cols").list(),
                                [&](const Value& name) { return flow.column(name); });
  const bool is_mixed = std::ranges::any_of(columns, [&](const Field& column) {
    return column.type != columns[0].type &&
           !(column.type.is_number() && columns[0].type.is_number());
  });
  const Exprs keys = mapped(columns, [&](const Field& column) {
    return sql::string(spec["value_aliases"].member(column.name).text(column.name));
  });
  const Exprs values = mapped(columns, [&](const Field& column) {
    return is_mixed ? as_text(value_of(column), column.type) : value_of(column);
  });
  const std::string value = spec["value_field"].text("value");
  const Exprs items = concatenated(
      named_columns(flow, spec["id_vars"]),
      {aliased(sql::call("unnest", {sql::call("list_value", keys)}), spec["key_field"].text("key")),
       aliased(sql::call("unnest", {sql::call("list_value", values)}), value)});
  const QueryPtr rows =
      sql::select(concatenated(items, names_of(flow.carried_columns())), flow.good_source());
  flow.reshape(sql::select(
      {sql::star()}, sql::subquery(rows),
      spec["include_nulls"].flag(false) ? nullptr : sql::is_not_null(sql::name(value))));
}

void roll_up(Flow& flow, const Value& spec) {
  Exprs aggregates = mapped(spec["aggregations"].members(), [](const Value& member) {
    return aliased(expression_in(member), member.key);
  });
  aggregates = with_declared_types(flow, aggregates);
  flow.reject();
  const bool is_distinct = spec["distinct"].flag(true);
  const auto collected = [&](const ExprPtr& value) {
    return formula(is_distinct ? "list_sort(list(DISTINCT #1))" : "list_sort(list(#1))", {value});
  };
  if (spec["keys key_expr"]) {
    const ExprPtr key = spec["key_expr"] ? expression_in(spec["key_expr"])
                                         : rolled_up_key(named_columns(flow, spec["keys"]));
    append(aggregates,
           {aliased(collected(key), spec["rollup_keys_column"].text("_lakelogic_rollup_keys")),
            aliased(formula(is_distinct ? "count(DISTINCT #1)" : "count(#1)", {key}),
                    spec["rollup_keys_count_column"].text("_lakelogic_rollup_keys_count"))});
  }
  if (const Field* run =
          flow.find(spec["upstream_run_id_column"].text("_upstream_lakelogic_run_id")))
    aggregates.push_back(aliased(collected(value_of(*run)), spec["upstream_run_ids_column"].text(
                                                                "_upstream_lakelogic_run_ids")));
  group(flow, named_columns(flow, spec["group_by"]), aggregates);
}

}  // namespace ingot::contract
