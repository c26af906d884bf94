#include "plan/decorrelate.h"

#include "base/ranges.h"
#include "plan/build.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/types/typer.h"

namespace ingot::plan {
namespace {

using TypeOf = std::function<Type(const ExprPtr&)>;

Assignments assignments_of(const Columns& columns, const Exprs& values) {
  Assignments all;
  for (const ExprPtr& value : values) all.emplace_back(columns[all.size()], value);
  return all;
}

// Joins `rows` to `matches`, whose first columns are its `keys` again, NULLs included.
PlanPtr join_back(sql::JoinKind kind, const PlanPtr& rows, const Columns& keys,
                  const PlanPtr& matches, const Assignments& values) {
  const Assignments copies = assignments_of(new_columns(keys.size()), references(keys));
  const Exprs conditions = mapped(copies, [](const Assignment& copy) {
    return sql::same(copy.second, sql::column(copy.first));
  });
  const PlanPtr right = project(matches, concatenated(copies, values));
  return kind == sql::JoinKind::Left ? side_join(kind, rows, right, conditions)
                                     : inner_join({rows, right}, conditions);
}

PlanPtr for_each_row(const PlanPtr& domain, const PlanPtr& node);

// An aggregate with no keys has a row for every outer row, even one that nothing matches.
PlanPtr aggregate_for_each_row(const PlanPtr& domain, const Plan& node) {
  const Aggregate& op = *node.as<Aggregate>();
  const PlanPtr input = for_each_row(domain, node.input());
  const Columns own = own_columns(node);
  if (!op.keys.empty())
    return make(Aggregate{concatenated(domain->columns, op.keys), op.calls}, {input}, own);
  const Columns found = new_columns(own.size());
  Assignments values = unchanged(domain->columns);
  for (size_t i = 0; i < own.size(); ++i) {
    const ExprPtr value = sql::column(found[i]);
    values.emplace_back(own[i], sql::is_call(*op.calls[i], "count count_star")
                                    ? sql::call("coalesce", {value, sql::integer(0)})
                                    : value);
  }
  const PlanPtr groups = make(Aggregate{domain->columns, op.calls}, {input}, found);
  return project(join_back(sql::JoinKind::Left, domain, domain->columns, groups, unchanged(found)),
                 values);
}

// The rows that a correlated `node` gives for each row of `domain`, beside that row.
PlanPtr for_each_row(const PlanPtr& domain, const PlanPtr& node) {
  if (!node->is_correlated()) return inner_join({domain, node}, {});
  if (node->as<Aggregate>()) return aggregate_for_each_row(domain, *node);
  if (node->inputs.empty() || node->as<Limit>() || node->as<Union>() || node->as<Recursion>() ||
      std::any_of(node->inputs.begin() + 1, node->inputs.end(), std::mem_fn(&Plan::is_correlated)))
    throw unsupported(
        "a correlated subquery has a LIMIT, a UNION, a table function or a correlated part of its "
        "own");
  Plans inputs = node->inputs;
  inputs[0] = for_each_row(domain, inputs[0]);
  if (const auto* op = node->as<Project>())
    return project(inputs[0], concatenated(unchanged(domain->columns),
                                           assignments_of(node->columns, op->values)));
  Operator op = node->op;
  if (auto* window = std::get_if<Window>(&op)) {
    append(window->partition, domain->columns);
    for (ExprPtr& call : window->calls) {
      sql::WindowSpec spec = *call->window;
      spec.partition = references(window->partition);
      call = sql::over(call, spec);
    }
  }
  return make(op, inputs, own_columns(*node));
}

/// A correlated subquery, evaluated once for each distinct value of `keys`, the outer columns that
/// it reads.
struct Evaluated {
  Evaluated(const PlanPtr& rows, const PlanPtr& subquery)
      : keys(filtered(rows->columns, [&](ColumnId id) { return subquery->outer.contains(id); })),
        results(for_each_row(aggregate(rows, keys, {}), subquery)) {}

  Columns keys;
  PlanPtr results;
};

// EXISTS on equalities is a left join with the distinct keys, which reads `rows` only once. Null
// for any other subquery.
PlanPtr joined_by_equalities(const PlanPtr& rows, PlanPtr subquery, ColumnId mark,
                             const TypeOf& type_of) {
  while (subquery->as<Project>()) subquery = subquery->input();
  const auto* where = subquery->as<Filter>();
  if (!where || subquery->input()->is_correlated()) return nullptr;
  const PlanPtr inner = subquery->input();
  Exprs own;
  Exprs matches;
  Assignments keys;
  for (const ExprPtr& condition : where->conditions) {
    if (reads_only(condition, inner->columns)) {
      own.push_back(condition);
      continue;
    }
    if (!sql::is_infix(*condition, "=") && !sql::is_infix(*condition, "IS NOT DISTINCT FROM"))
      return nullptr;
    const size_t side = reads_only(condition->args[0], inner->columns) ? 0 : 1;
    const ExprPtr& key = condition->args[side];
    const ExprPtr& outer = condition->args[1 - side];
    // A conversion could make two distinct keys equal, and so double a row.
    const bool converts =
        type_of(key) != type_of(outer) && !(type_of(key).digits() && type_of(outer).digits());
    if (!reads_only(key, inner->columns) || !reads_only(outer, rows->columns) || converts)
      return nullptr;
    matches.push_back(sql::infix(outer, condition->text,
                                 sql::column(keys.emplace_back(new_column(), key).first)));
  }
  const PlanPtr keyed = project(filter(inner, own), keys);
  return side_join(sql::JoinKind::Left, rows,
                   aggregate(keyed, keyed->columns, {{mark, sql::call("count_star")}}), matches);
}

// Joins `rows` to a correlated subquery's results, and returns the subquery's value over them.
ExprPtr join_subquery(PlanPtr& rows, sql::ExprKind kind, const PlanPtr& subquery,
                      const TypeOf& type_of) {
  const ColumnId count = new_column();
  const bool tests = kind == sql::ExprKind::Exists;
  if (const PlanPtr joined =
          tests ? joined_by_equalities(rows, subquery, count, type_of) : nullptr) {
    rows = joined;
    return sql::is_not_null(sql::column(count));
  }
  const auto [keys, results] = Evaluated(rows, subquery);
  Assignments calls{{count, sql::call("count_star")}};
  if (!tests)
    calls.emplace_back(new_column(), sql::call("min", {sql::column(subquery->columns.at(0))}));
  const PlanPtr groups = aggregate(results, keys, calls);
  rows = join_back(sql::JoinKind::Left, rows, keys, groups, unchanged(own_columns(*groups)));
  if (tests) return sql::is_not_null(sql::column(count));
  const ExprPtr message = sql::call("concat", {sql::string("a subquery gives "), sql::column(count),
                                               sql::string(" rows in the place of one value")});
  return sql::case_when({sql::infix(sql::column(count), ">", sql::integer(1)),
                         sql::failure(message), sql::column(calls[1].first)});
}

PlanPtr dependent_as_joins(const Plan& node, const TypeOf& type_of) {
  Plans inputs{node.input()};
  const ExprPtr value =
      sql::substitute(node.as<Dependent>()->value, [&](const ExprPtr& part) -> ExprPtr {
        if (part->kind != sql::ExprKind::Scalar && part->kind != sql::ExprKind::Exists)
          return nullptr;
        const PlanPtr& subquery = node.inputs.at(part->id);
        if (subquery->is_correlated())
          return join_subquery(inputs[0], part->kind, subquery, type_of);
        inputs.push_back(subquery);
        return subplan(part->kind, inputs.size() - 1);
      });
  return keep(make(Dependent{value}, inputs, own_columns(node)), node.columns);
}

PlanPtr lateral_as_join(const Plan& node) {
  const SideJoin& join = *node.as<SideJoin>();
  PlanPtr right = node.inputs[1];
  while (right->as<Project>() && right->columns.size() == 1 &&
         is_column(right->as<Project>()->values[0]) && right->input()->columns.size() == 1)
    right = right->input();
  const auto* generate = right->as<Generate>();
  const ExprPtr call = generate && generate->source ? generate->source->function : nullptr;
  if (call && sql::is_call(*call, "unnest") && right->columns.size() == 1 &&
      join.kind == sql::JoinKind::Inner)
    return filter(make(Expand{{call}}, {node.input()}, node.inputs[1]->columns), join.conditions);
  const auto [keys, results] = Evaluated(node.input(), filter(node.inputs[1], join.conditions));
  return keep(join_back(join.kind, node.input(), keys, results, unchanged(node.inputs[1]->columns)),
              node.columns);
}

}  // namespace

PlanPtr decorrelate(const PlanPtr& root, const TypeOf& type_of) {
  return transform(root, [&](const PlanPtr& node) {
    if (node->as<Dependent>()) return dependent_as_joins(*node, type_of);
    const auto* join = node->as<SideJoin>();
    return join && join->pairing == Pairing::Lateral ? lateral_as_join(*node) : node;
  });
}

}  // namespace ingot::plan
