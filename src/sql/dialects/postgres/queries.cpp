#include "base/ranges.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/dialects/postgres/types.h"
#include "sql/rewrite.h"
#include "sql/token_pass.h"

// Rewrites of a query's structure, which do not depend on types.
namespace ingot::sql {
namespace {

/// Set-returning functions. The translation of each gives a list, which is then unnested.
constexpr std::string_view kSetReturning =
    "generate_series regexp_matches regexp_split_to_table string_to_table json_array_elements "
    "jsonb_array_elements json_array_elements_text jsonb_array_elements_text json_object_keys "
    "jsonb_object_keys";

ExprPtr unnested(const ExprPtr& rows) {
  Expr list = *aliased(rows, "");
  if (lower(list.text).ends_with("_to_table"))
    list.text = replace_all(lower(list.text), "_table", "_array");
  return call("unnest", {share(std::move(list))});
}

ExprPtr with_flat_array(const ExprPtr& node) {
  if (!is_call(*node, "unnest") || node->args.size() != 1 ||
      is_call(*node->args[0], dialects::postgres::kElements))
    return node;
  return with_args(node, {call(dialects::postgres::kFlat, node->args)});
}

// The columns of a function in FROM. A single one takes the alias of the table.
Exprs columns_from(const ExprPtr& function, const std::string& alias) {
  const std::string name = lower(function->text);
  if (name == "unnest")
    return mapped(function->args, [&](const ExprPtr& array) {
      return aliased(with_flat_array(call(name, {array})), name);
    });
  if (!is_one_of(name, "json_each jsonb_each json_each_text jsonb_each_text"))
    return {
        aliased(unnested(function), name.find("_elements") == std::string::npos ? alias : "value")};
  return {aliased(unnested(call("json_object_keys", function->args)), "key"),
          aliased(unnested(call(name.ends_with("_text") ? "_json_values_text" : "_json_values",
                                function->args)),
                  "value")};
}

ExprPtr row_tested_for_null(const ExprPtr& node) {
  if (node->kind != ExprKind::Postfix || !node->text.ends_with(" NULL") ||
      !is_call(*node->args[0], "row"))
    return node;
  return all_of(mapped(node->args[0]->args, node->text == "IS NULL" ? is_null : is_not_null));
}

ExprPtr with_xor(const ExprPtr& node) {
  if (!is_infix(*node, "|") || !is_infix(*node->args[0], "|") ||
      !is_call(*node->args[0]->args[1], dialects::postgres::kXor))
    return node;
  return infix(node->args[0]->args[0], "#", node->args[1]);
}

// x LIKE ANY (array) is unknown for a NULL array.
ExprPtr with_pattern_array(const ExprPtr& node) {
  if (node->args.size() != 2 || node->args[1]->args.size() != 1) return node;
  const bool is_any = is_call(*node->args[1], marker::kAnyOf);
  if (!is_any && !is_call(*node->args[1], marker::kAllOf)) return node;
  const ExprPtr patterns = call(dialects::postgres::kElements, node->args[1]->args);
  const QueryPtr outcomes =
      select({aliased(with_args(node, {node->args[0], name("_pattern")}), "")},
             subquery(select({call("unnest", {patterns})}), "_patterns", {"_pattern"}));
  const ExprPtr is_found = in_query(boolean(is_any), outcomes);
  return case_when({is_not_null(patterns), is_any ? is_found : negation(is_found), null()});
}

// The rules for these functions need to see which dimension is meant.
ExprPtr with_constant_dimension(const ExprPtr& node) {
  return is_call(*node, "generate_subscripts array_length array_lower array_upper") &&
                 node->args.size() == 2
             ? with_args(node, {node->args[0], without_casts(node->args[1])})
             : node;
}

// Whether DuckDB's own table function can serve. It streams its rows, but converts no argument as
// Postgres does.
bool is_table_function_too(const Expr& call) {
  return (is_call(call, "unnest") && call.args.size() < 2) ||
         (is_call(call, "generate_series") &&
          (call.args.size() < 3 || integer_value(*call.args[2]).value_or(0) != 0));
}

// Postgres finds distinct values by sorting them, and queries rely on that order.
ExprPtr with_distinct_values_sorted(const ExprPtr& node) {
  if (!is_call(*node, "array_agg string_agg") || !node->distinct || !node->order.empty() ||
      node->args.empty())
    return node;
  Expr sorted = *node;
  sorted.order = {{node->args[0]}};
  return share(std::move(sorted));
}

// A quoted constant in VALUES is read as the type that another row names.
TablePtr with_typed_rows(TableRef values) {
  for (size_t i = 0; i < values.rows[0].size(); ++i) {
    const auto typed = std::ranges::find_if(values.rows, [&](const Exprs& row) {
      return i < row.size() && row[i]->kind == ExprKind::Cast && !row[i]->text.ends_with(')');
    });
    for (Exprs& row : values.rows) {
      if (typed != values.rows.end() && i < row.size() && row[i]->kind == ExprKind::String)
        row[i] = with_args((*typed)[i], {row[i]});
    }
  }
  return share(std::move(values));
}

class PostgresShape final : public Rewriter {
 public:
  QueryPtr query(const QueryPtr& node) override {
    Query result = *Rewriter::query(node);
    for (size_t i = 0; i < result.items.size(); ++i) {
      const Expr& item = *node->items[i];
      if (item.alias.empty() && item.kind != ExprKind::Star && item.kind != ExprKind::Name &&
          !is_call(item, "columns"))
        result.items[i] = aliased(result.items[i], postgres_label(item));
    }
    return share(std::move(result));
  }

  TablePtr table(const TablePtr& node) override {
    if (node->translated) return node;
    if (node->function &&
        (is_call(*node->function, kSetReturning) ||
         is_call(*node->function, "unnest json_each jsonb_each json_each_text jsonb_each_text")))
      return function_table(*node);
    const TablePtr result = Rewriter::table(node);
    return result->kind == TableKind::Values ? with_typed_rows(*result) : result;
  }

  ExprPtr expr(const ExprPtr& node) override {
    ExprPtr result = Rewriter::expr(node);
    for (const auto step : {row_tested_for_null, with_xor, with_flat_array, with_pattern_array,
                            with_constant_dimension, with_distinct_values_sorted})
      result = step(result);
    return is_call(*result, kSetReturning) ? unnested(result) : result;
  }

 private:
  TablePtr function_table(TableRef table) {
    const ExprPtr function = with_args(table.function, items(table.function->args));
    if (table.alias.empty()) table.alias = function->text;
    if (is_table_function_too(*function)) {
      table.function = with_flat_array(function);
      if (table.column_aliases.empty()) table.column_aliases = {table.alias};
      return share(std::move(table));
    }
    if (table.with_ordinality && is_call(*function, "unnest"))
      throw unsupported("WITH ORDINALITY takes the UNNEST of one array", "Use row_number.",
                        function->offset);
    Exprs columns = columns_from(function, table.alias);
    if (table.with_ordinality)
      columns.push_back(
          aliased(call("generate_subscripts", {columns[0]->args[0], integer(1)}), "ordinality"));
    return subquery(select(columns), table.alias, table.column_aliases);
  }
};

// The column name that an expression implies; unset for an operator or a constant.
std::optional<std::string> own_label(const Expr& item) {
  if (item.kind == ExprKind::Name) return item.path.back();
  if (item.kind == ExprKind::Cast || item.kind == ExprKind::Subscript)
    return own_label(*item.args[0]);
  if (item.kind == ExprKind::Exists) return "exists";
  if (item.kind == ExprKind::Scalar && item.query->items.size() == 1 &&
      item.query->items[0]->kind != ExprKind::Star)
    return postgres_label(*item.query->items[0]);
  if (item.kind != ExprKind::Call || is_call(item, "regexp_full_match like_escape ilike_escape"))
    return std::nullopt;
  if (item.text == "_extract") return "extract";
  return item.text == "count_star" ? "count" : item.text == "list_value" ? "array" : item.text;
}

}  // namespace

std::string postgres_label(const Expr& item) {
  return !item.alias.empty()
             ? item.alias
             : own_label(item).value_or(item.kind == ExprKind::Case ? "case" : "?column?");
}

ExprPtr without_casts(const ExprPtr& value) {
  return value->kind == ExprKind::Cast ? without_casts(value->args[0]) : value;
}

void give_postgres_labels(const Query& query, Fields& fields) {
  if (query.kind == QueryKind::UnionByName) return;
  if (query.left) return give_postgres_labels(*query.left, fields);
  const auto is_many = [](const ExprPtr& item) {
    return mentions(item, [](const Expr& part) {
      return part.kind == ExprKind::Star || is_call(part, "columns");
    });
  };
  const Exprs& items = query.items;
  const bool has_star = std::ranges::any_of(items, is_many);
  if (has_star ? fields.size() < items.size() : fields.size() != items.size()) return;
  const auto label = [](const Expr& item, Field& field) {
    if (item.alias.empty() && item.kind != ExprKind::Name && item.kind != ExprKind::Position)
      field.name = postgres_label(item);
  };
  for (size_t i = 0; i < items.size() && !is_many(items[i]); ++i) label(*items[i], fields[i]);
  for (size_t i = 1; has_star && !is_many(items[items.size() - i]); ++i)
    label(*items[items.size() - i], fields[fields.size() - i]);
}

QueryPtr with_postgres_shape(const QueryPtr& query) {
  dialects::postgres::require_known_padding(query);
  return PostgresShape().query(query);
}

}  // namespace ingot::sql
