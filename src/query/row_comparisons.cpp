#include "query/row_comparisons.h"

#include "base/ranges.h"
#include "sql/build.h"

namespace ingot::query {
namespace {

bool gives_one_column(sql::QueryPtr query) {
  while (query->left) query = query->left;
  return query->items.size() == 1 && query->items[0]->kind != sql::ExprKind::Star;
}

bool compares_rows(const sql::Expr& any) {
  // Anything else may belong to a GROUP BY, and cannot move into a subquery.
  const auto can_move = [](const sql::ExprPtr& value) {
    return value->kind == sql::ExprKind::Name || value->kind == sql::ExprKind::Literal ||
           value->kind == sql::ExprKind::String;
  };
  return any.kind == sql::ExprKind::Any && any.text == "=" && sql::is_call(*any.args[0], "row") &&
         any.args[0]->args.size() > 1 && !gives_one_column(any.query) &&
         std::ranges::all_of(any.args[0]->args, can_move);
}

}  // namespace

// The two searches for NULLs stand apart, so that each is empty where there are none.
sql::ExprPtr with_standard_nulls(const sql::ExprPtr& condition) {
  if (!compares_rows(*condition)) return condition;
  const sql::Expr& any = *condition;
  const sql::Exprs& own = any.args[0]->args;
  Strings names;
  sql::Exprs listed;
  sql::Exprs equalities;
  for (const auto& value : own) {
    listed.push_back(sql::name(names.emplace_back("_listed" + std::to_string(names.size()))));
    equalities.push_back(sql::equal(value, listed.back()));
  }
  const auto exists = [&](const sql::ExprPtr& where) {
    return sql::share(sql::Expr{
        .kind = sql::ExprKind::Exists,
        .query = sql::select({sql::integer(1)},
                             sql::subquery(sql::fenced(any.query), "_list", names), where)});
  };
  const auto is_open_by = [&](const sql::Exprs& side) {
    return exists(sql::all_of(
        {sql::any_of(mapped(side, sql::is_null)), sql::is_null(sql::all_of(equalities))}));
  };
  return sql::case_when({exists(sql::all_of(equalities)), sql::boolean(true),
                         sql::any_of({is_open_by(own), is_open_by(listed)}), sql::null(),
                         sql::boolean(false)});
}

}  // namespace ingot::query
