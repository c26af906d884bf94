#include <utility>

#include "base/ranges.h"
#include "plan/bind/bind.h"
#include "plan/bind/binder.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/functions.h"

namespace ingot::plan {
namespace binding {
namespace {

using sql::Duplicates;
using sql::QueryKind;

// `side` with the columns `names`, and NULL for those that it lacks.
PlanPtr aligned_by_name(const Bound& side, const NamedColumns& names) {
  return project(side.plan, mapped(names, [&](const NamedColumn& wanted) {
                   const NamedColumn* found = find_column(side.names, "", wanted.name);
                   return Assignment{new_column(), found ? sql::column(found->id) : sql::null()};
                 }));
}

// With l and r copies of a row on each side, INTERSECT keeps min(l, r) and EXCEPT keeps l - r.
PlanPtr by_counts(const sql::Query& node, const Plans& sides, const Columns& columns) {
  const ColumnId is_left = new_column();
  const PlanPtr both = make(Union{},
                            {extend(sides[0], {{new_column(), sql::boolean(true)}}),
                             extend(sides[1], {{new_column(), sql::boolean(false)}})},
                            concatenated(columns, {is_left}));
  const Columns counts = new_columns(2);
  const ExprPtr count = sql::call("count_star");
  const PlanPtr counted =
      aggregate(both, columns,
                {{counts[0], sql::with_filter(count, sql::column(is_left))},
                 {counts[1], sql::with_filter(count, sql::negation(sql::column(is_left)))}});
  const Exprs copies = references(counts);
  const ExprPtr common = sql::call("least", copies);
  if (node.duplicates == Duplicates::Remove) {
    return filter(counted,
                  {node.kind == QueryKind::Intersect ? sql::infix(common, ">", sql::integer(0))
                                                     : sql::equal(copies[1], sql::integer(0))});
  }
  const ExprPtr kept =
      node.kind == QueryKind::Intersect ? common : sql::infix(copies[0], "-", common);
  return make(Expand{{sql::call("unnest", {sql::call("range", {kept})})}}, {counted},
              {new_column()});
}

}  // namespace

void Binder::require_no_inherited_order() const {
  if (saw_order_)
    throw unsupported(
        "it relies on the order of a subquery's rows; give the aggregate, window or LIMIT an ORDER "
        "BY of its own");
}

PlanPtr Binder::limit(PlanPtr plan, const sql::Query& node, sql::Ordering order) {
  if (!node.limit && !node.skip) return plan;
  for (const auto& bound : {node.limit, node.skip}) {
    if (sql::mentions(bound, [](const sql::Expr& part) {
          return part.kind == sql::ExprKind::Name || sql::is_subquery(part) ||
                 sql::is_clock(part) || sql::is_volatile(part);
        })) {
      throw unsupported("its LIMIT or OFFSET is not a constant");
    }
  }
  if (order.empty()) require_no_inherited_order();
  for (auto& term : order) term.expr = sql::column(as_column(term.expr, plan));
  return make(Limit{std::move(order), node.limit, node.skip, node.limit_is_percent}, {plan});
}

Bound Binder::query(const sql::Query& node, const Scope* outer) {
  const bool saw_order_outside = std::exchange(saw_order_, false);
  Scope scope{.outer = outer};
  for (const auto& entry : node.ctes) scope.ctes.push_back(cte(entry, scope));
  Bound result =
      node.kind == QueryKind::Select ? bind_select(*this, node, scope) : set_operation(node, scope);
  saw_order_ = saw_order_ || saw_order_outside || !node.order.empty();
  return result;
}

// A CTE is bound at its first use, as in DuckDB, and later uses share that plan.
BoundCte Binder::cte(const sql::Cte& node, const Scope& scope) {
  struct Memo {
    Bound bound;
    bool is_ordered = false;
  };
  return {node.name, [this, &node, scope, memo = std::make_shared<Memo>()] {
            if (!memo->bound.plan) {
              const bool saw_order_outside = std::exchange(saw_order_, false);
              const Bound body =
                  node.recursive ? recursion(node, scope) : query(*node.query, &scope);
              *memo = {as_table(body, node.name, node.columns),
                       std::exchange(saw_order_, saw_order_outside)};
            }
            saw_order_ = saw_order_ || memo->is_ordered;
            return memo->bound;
          }};
}

Bound Binder::recursion(const sql::Cte& node, const Scope& scope) {
  if (!node.recursion_key.empty()) throw unsupported("it has a recursive CTE with USING KEY");
  Scope inner{.outer = &scope};
  for (const auto& entry : node.query->ctes) inner.ctes.push_back(cte(entry, inner));
  const Bound anchor = as_table(query(*node.query->left, &inner), node.name, node.columns);
  const ColumnId id = new_column();
  const auto with_shape = [&](Operator op, Plans inputs) {
    Bound result{make(std::move(op), std::move(inputs), new_columns(anchor.names.size())),
                 anchor.names};
    for (size_t i = 0; i < result.names.size(); ++i) result.names[i].id = result.plan->columns[i];
    return result;
  };
  inner.ctes.push_back({node.name, [&] { return with_shape(WorkTable{id}, {}); }});
  const PlanPtr step = query(*node.query->right, &inner).plan;
  return with_shape(Recursion{id, node.query->duplicates}, {anchor.plan, step});
}

Bound Binder::set_operation(const sql::Query& node, const Scope& scope) {
  const Bound left = query(*node.left, &scope);
  const Bound right = query(*node.right, &scope);
  NamedColumns names = left.names;
  Plans sides{left.plan, right.plan};
  if (node.kind == QueryKind::UnionByName) {
    append(names, filtered(right.names, [&](const NamedColumn& column) {
             return !find_column(left.names, "", column.name);
           }));
    sides = {aligned_by_name(left, names), aligned_by_name(right, names)};
  }
  for (auto& column : names) column.id = new_column();
  const Columns columns = ids_of(names);
  const bool is_union = node.kind == QueryKind::Union || node.kind == QueryKind::UnionByName;
  PlanPtr plan = is_union ? make(Union{}, sides, columns) : by_counts(node, sides, columns);
  if (is_union && node.duplicates == Duplicates::Remove) plan = aggregate(plan, columns, {});

  sql::Ordering order;
  for (const auto& term : node.limit || node.skip ? node.order : sql::Ordering()) {
    const auto position = sql::integer_value(*term.expr);
    const Exprs keys = is_order_by_all(*term.expr) ? references(columns)
                       : position                  ? Exprs{sql::column(columns.at(*position - 1))}
                                                   : Exprs{resolve(term.expr, {.columns = names})};
    for (const auto& key : keys) order.push_back({key, term.direction, term.nulls});
  }
  return {keep(limit(plan, node, order), columns), names};
}

}  // namespace binding

PlanPtr bind(const sql::QueryPtr& query, const Inspector* inspector) {
  return binding::Binder(inspector).query(*query, nullptr).plan;
}

}  // namespace ingot::plan
