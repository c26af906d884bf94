#include "base/ranges.h"
#include "plan/lookalikes.h"
#include "plan/passes.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/print.h"

namespace ingot::plan {
namespace {

using sql::BoundKind;

sql::Ordering extended(sql::Ordering order, const Exprs& keys) {
  Strings present =
      mapped(order, [](const sql::OrderTerm& term) { return sql::to_sql(term.expr); });
  for (const auto& key : keys) {
    if (is_constant(key) || contains(present, sql::to_sql(key))) continue;
    order.push_back({sql::aliased(key, "")});
    present.push_back(sql::to_sql(key));
  }
  return order;
}

// A correlated operator is recomputed to retract its old rows, so its order must also tell
// lookalikes apart. These keys are equal only for rows whose `values` are identical.
Exprs lookalike_keys(const Plan& node, const Exprs& values, const ColumnTypes& types) {
  if (!node.is_correlated()) return {};
  const ColumnSet read = columns_in(values);
  const Columns columns =
      filtered(node.input()->columns, [&](ColumnId column) { return read.contains(column); });
  return concatenated(references(columns), discriminators(columns, types));
}

// A DISTINCT call can be ordered only by its arguments.
ExprPtr ordered_by(const ExprPtr& call, sql::Ordering order, const Plan& node,
                   const ColumnTypes& types) {
  sql::Expr copy = *call;
  copy.order = extended(std::move(order), call->args);
  if (!call->distinct) copy.order = extended(copy.order, lookalike_keys(node, call->args, types));
  return sql::share(std::move(copy));
}

sql::Ordering by_whole_row(sql::Ordering order, const Columns& row, const Plan& node,
                           const ColumnTypes& types) {
  return extended(std::move(order),
                  concatenated(references(row),
                               lookalike_keys(node, references(node.input()->columns), types)));
}

ExprPtr deterministic_window(const ExprPtr& call, const Columns& row, const Plan& node,
                             const ColumnTypes& types) {
  sql::WindowSpec window = *call->window;
  if (sql::is_call(*call, "rank rank_dense dense_rank percent_rank cume_dist fill")) return call;
  const bool picks_rows =
      sql::is_order_sensitive(*call) || sql::is_call(*call, "first_value last_value nth_value");
  const bool ignores_frame =
      sql::is_call(*call, "row_number ntile lag lead") && call->order.empty();
  const bool is_whole = window.start.kind == BoundKind::UnboundedPreceding &&
                        window.end.kind == BoundKind::UnboundedFollowing;
  const bool names_peers = window.exclude == "GROUP" || window.exclude == "TIES";
  const bool counts_rows = window.unit == sql::FrameUnit::Rows && !is_whole;
  const bool takes_first = sql::is_call(*call, "first_value") && window.has_default_frame() &&
                           !window.ignore_nulls && call->order.empty();
  if (!names_peers && (ignores_frame || counts_rows || takes_first || (is_whole && picks_rows))) {
    if (ignores_frame)
      window = {.partition = window.partition,
                .order = window.order,
                .ignore_nulls = window.ignore_nulls};
    window.order = by_whole_row(window.order, row, node, types);
    return sql::over(call, std::move(window));
  }
  // The frame depends on peer rows, which a longer window order would split. So only the call's own
  // order is extended.
  return picks_rows
             ? ordered_by(call, call->order.empty() ? window.order : call->order, node, types)
             : call;
}

}  // namespace

bool has_ties(const PlanPtr& root) {
  return any_node(root, [](const Plan& node) {
    const auto is_ordered = [](const ExprPtr& call) { return sql::is_order_sensitive(*call); };
    return node.as<Limit>() || node.as<Window>() ||
           std::ranges::any_of(expressions(node), is_ordered);
  });
}

PlanPtr break_ties(const PlanPtr& root, const ColumnTypes& types) {
  return transform(root, [&](const PlanPtr& node) {
    Operator op = node->op;
    const Columns own = own_columns(*node);
    if (auto* limit = std::get_if<Limit>(&op)) {
      limit->order = by_whole_row(limit->order, node->columns, *node, types);
    } else if (auto* window = std::get_if<Window>(&op)) {
      const Columns row = filtered(node->input()->columns, [&](ColumnId column) {
        return !contains(window->partition, column);
      });
      for (auto& call : window->calls) call = deterministic_window(call, row, *node, types);
    } else if (auto* grouped = std::get_if<Aggregate>(&op)) {
      for (size_t i = 0; i < own.size(); ++i) {
        ExprPtr& call = grouped->calls[i];
        // A correlated aggregate is not stored, so its old value is recomputed to retract it. For
        // floats, that gives the same value only in a fixed order.
        const bool must_repeat =
            node->is_correlated() && types.at(own[i]).is_float() &&
            sql::is_call(
                *call,
                "sum avg mean product stddev stddev_samp stddev_pop var_samp var_pop variance");
        if (sql::is_order_sensitive(*call) || must_repeat)
          call = ordered_by(call, call->order, *node, types);
      }
    } else {
      return node;
    }
    return make(op, node->inputs, own);
  });
}

}  // namespace ingot::plan
