#include "query/row_comparisons.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

bool gives_one_column(sql::QueryPtr query) {
  while (query->left) query = query->left;
  return query->items.size() == 1 && query->items[0]->kind != sql::ExprKind::Star;
}

bool compares_rows(const sql::Expr& any) {
  const auto must_stay = [](const sql::Expr& node) {
    return sql::is_call(node, "count_star") || sql::is_window(node) || sql::is_volatile(node);
  };
  return any.kind == sql::ExprKind::Any && any.text == "=" && sql::is_call(*any.args[0], "row") &&
         any.args[0]->args.size() > 1 && !gives_one_column(any.query) &&
         !sql::mentions(any.args[0], must_stay);
}

}  // namespace

// The two searches for NULLs stand apart, so that each is empty where there are none.
sql::ExprPtr with_standard_nulls(const sql::ExprPtr& condition) {
  if (condition->kind != sql::ExprKind::Prefix || condition->text != "NOT" ||
      !compares_rows(*condition->args[0]))
    return condition;
  const sql::Expr& any = *condition->args[0];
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
  return sql::case_when({exists(sql::all_of(equalities)), sql::boolean(false),
                         sql::any_of({is_open_by(own), is_open_by(listed)}), sql::null(),
                         sql::boolean(true)});
}

}  // namespace ingot::query
