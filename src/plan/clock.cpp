#include "base/ranges.h"
#include "plan/passes.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/print.h"

namespace ingot::plan {
namespace {

bool reads_clock(const ExprPtr& value) { return sql::mentions(value, sql::is_clock); }

bool has_clock_in_lambda(const ExprPtr& value) {
  return sql::mentions(value, [](const sql::Expr& node) {
    return node.kind == sql::ExprKind::Lambda && reads_clock(node.args[0]);
  });
}

// Each clock call becomes its own subquery, so that CURRENT_DATE changes only when the day does.
ExprPtr with_clock_subplans(const ExprPtr& value, Plans& inputs) {
  return sql::substitute(value, [&](const ExprPtr& node) -> ExprPtr {
    if (!sql::is_clock(*node)) return nullptr;
    const PlanPtr clock = make(ClockScan{}, {}, {new_column()});
    inputs.push_back(
        project(clock, {{new_column(), sql::clock_at(*node, sql::column(clock->columns[0]))}}));
    return subplan(sql::ExprKind::Scalar, inputs.size() - 1);
  });
}

ExprPtr as_dependent_column(const ExprPtr& value, PlanPtr& input) {
  Plans inputs{input};
  const ExprPtr rewritten = with_clock_subplans(value, inputs);
  input = make(Dependent{rewritten}, inputs, {new_column()});
  return sql::column(input->columns.back());
}

PlanPtr without_clock(const PlanPtr& plan) {
  Plans inputs = plan->inputs;
  const Operator op = map_expressions(plan->op, [&](const ExprPtr& value) {
    if (!reads_clock(value)) return value;
    if (plan->as<Dependent>()) return with_clock_subplans(value, inputs);
    // Computing the whole expression as one column means that only the rows whose value the clock
    // alters will change. That is not possible if the clock is in a lambda, which takes no
    // subquery.
    if ((plan->as<Filter>() || plan->as<Project>()) && !has_clock_in_lambda(value))
      return as_dependent_column(value, inputs[0]);
    return sql::substitute(value, [&](const ExprPtr& node) {
      return sql::is_clock(*node) ? as_dependent_column(node, inputs[0]) : nullptr;
    });
  });
  return keep(make(op, inputs, own_columns(*plan)), plan->columns);
}

// Traces `value` down through the operators that only pass it on, and returns its expression. Null
// unless that reads only the clock, and is the same for all rows.
ExprPtr clock_value_in(PlanPtr node, ExprPtr value) {
  for (; is_column(value) && !node->inputs.empty() && !node->as<Recursion>();
       node = node->input()) {
    if (const auto* projected = node->as<Project>())
      value = in_terms_of(value, node->columns, projected->values);
    if (!node->as<Union>()) continue;
    const auto in_branch = [&](const PlanPtr& input) {
      return clock_value_in(input, in_terms_of(value, node->columns, references(input->columns)));
    };
    ExprPtr first = in_branch(node->input());
    const auto is_like_first = [&](const PlanPtr& input) {
      const ExprPtr other = in_branch(input);
      return other && sql::to_sql(other) == sql::to_sql(first);
    };
    return first && std::all_of(node->inputs.begin() + 1, node->inputs.end(), is_like_first)
               ? first
               : nullptr;
  }
  return is_constant(value) && reads_clock(value) ? value : nullptr;
}

}  // namespace

bool outputs_clock(const PlanPtr& root) {
  ColumnSet timed;
  const auto is_timed = [&](const ExprPtr& value) {
    return reads_clock(value) || std::ranges::any_of(columns_in({value}), [&](ColumnId column) {
             return timed.contains(column);
           });
  };
  for (const auto& node : in_order(root)) {
    const Columns own = own_columns(*node);
    const Exprs values = expressions(*node);
    for (size_t i = 0; i < own.size(); ++i) {
      Exprs sources = values.size() == own.size() ? Exprs{values[i]} : values;
      for (size_t j = 0; j < node->inputs.size(); ++j) {
        const Columns& offered = node->inputs[j]->columns;
        if (node->as<Union>() || node->as<Recursion>()) sources.push_back(sql::column(offered[i]));
        if (node->as<Dependent>() && j > 0) append(sources, references(offered));
      }
      if (std::ranges::any_of(sources, is_timed)) timed.insert(own[i]);
    }
  }
  return std::ranges::any_of(references(root->columns), is_timed);
}

Assignments take_clock_columns(PlanPtr& root) {
  Assignments clock_values;
  Columns others;
  for (size_t i = 0; i < root->columns.size(); ++i) {
    if (const ExprPtr value = clock_value_in(root, sql::column(root->columns[i]))) {
      clock_values.emplace_back(root->columns[i], value);
    } else {
      others.push_back(root->columns[i]);
    }
  }
  root = keep(root, others);
  return clock_values;
}

PlanPtr make_clock_an_input(const PlanPtr& root) {
  return transform(root, [](const PlanPtr& node) {
    return std::ranges::any_of(expressions(*node), reads_clock) ? without_clock(node) : node;
  });
}

}  // namespace ingot::plan
