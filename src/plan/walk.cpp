#include "plan/walk.h"

#include "base/ranges.h"
#include "plan/build.h"
#include "sql/build.h"
#include "sql/functions.h"

namespace ingot::plan {
namespace {

void collect_columns(const ExprPtr& value, ColumnSet& found) {
  if (is_column(value)) found.insert(value->id);
  sql::for_each_child(*value, [&](const ExprPtr& child) { collect_columns(child, found); });
}

sql::TablePtr map_source(sql::TableRef source, const sql::ExprMap& map) {
  for (auto& row : source.rows) row = mapped(row, map);
  if (source.function) source.function = sql::map_children(source.function, map);
  return sql::share(std::move(source));
}

void visit_once(const PlanPtr& node, std::set<const Plan*>& seen, Plans& order) {
  if (!seen.insert(node.get()).second) return;
  for (const auto& input : node->inputs) visit_once(input, seen, order);
  order.push_back(node);
}

// `map` is given each node, inputs first, and that node over the results for its inputs.
template <class Map>
PlanPtr rebuild(const PlanPtr& root, const Map& map) {
  std::map<PlanPtr, PlanPtr> done;
  for (const auto& node : in_order(root)) {
    const Plans inputs = mapped(node->inputs, [&](const PlanPtr& input) { return done.at(input); });
    done[node] = map(node, with_inputs(node, inputs));
  }
  return done.at(root);
}

}  // namespace

bool is_column(const ExprPtr& value) { return value->kind == sql::ExprKind::Column; }

ColumnSet columns_in(const Exprs& values) {
  ColumnSet found;
  for (const auto& value : values) collect_columns(value, found);
  return found;
}

bool reads_only(const ExprPtr& value, const Columns& columns) {
  return std::ranges::all_of(columns_in({value}),
                             [&](ColumnId id) { return contains(columns, id); });
}

bool is_constant(const ExprPtr& value) {
  return !sql::mentions(value, [](const sql::Expr& node) {
    return node.kind == sql::ExprKind::Column || sql::is_subquery(node);
  });
}

ExprPtr in_terms_of(const ExprPtr& value, const Columns& columns, const Exprs& values) {
  return sql::substitute(value, [&](const ExprPtr& node) -> ExprPtr {
    if (!is_column(node)) return nullptr;
    const auto found = std::ranges::find(columns, node->id);
    return found == columns.end() ? node : values.at(found - columns.begin());
  });
}

Columns input_columns(const Plan& plan) {
  Columns columns;
  for (const auto& input : plan.inputs) append(columns, input->columns);
  return columns;
}

Operator map_expressions(Operator op, const sql::ExprMap& map) {
  std::visit(
      [&](auto& node) {
        if constexpr (requires { node.conditions; }) node.conditions = mapped(node.conditions, map);
        if constexpr (requires { node.values; }) node.values = mapped(node.values, map);
        if constexpr (requires { node.calls; }) node.calls = mapped(node.calls, map);
        if constexpr (requires { node.value; }) node.value = map(node.value);
        if constexpr (requires { node.order; }) node.order = sql::map_ordering(node.order, map);
        if constexpr (requires { node.source; }) {
          if (node.source) node.source = map_source(*node.source, map);
        }
      },
      op);
  return op;
}

Exprs expressions(const Plan& plan) {
  Exprs found;
  map_expressions(plan.op, [&](const ExprPtr& value) { return found.emplace_back(value); });
  return found;
}

Plans in_order(const PlanPtr& root) {
  std::set<const Plan*> seen;
  Plans order;
  visit_once(root, seen, order);
  return order;
}

Sharing Sharing::of(const PlanPtr& root) {
  constexpr size_t kLargePlan = 2000;
  constexpr size_t kLargePart = 50;
  constexpr size_t kCountless = size_t{1} << 40;
  const Plans order = in_order(root);
  std::map<PlanPtr, size_t> uses;
  for (const auto& node : order) {
    for (const auto& input : node->inputs) ++uses[input];
  }
  const auto with_parts_over = [&](size_t most) {
    Sharing sharing;
    std::map<PlanPtr, size_t> sizes;
    for (const auto& node : order) {
      size_t size = 1;
      for (const auto& input : node->inputs) size = std::min(size + sizes[input], kCountless);
      sharing.largest_part = std::max(sharing.largest_part, size);
      const bool is_shared = size > most && uses[node] > 1 && !node->is_correlated();
      if (is_shared) sharing.nodes.push_back(node);
      sizes[node] = is_shared ? 1 : size;
    }
    return sharing;
  };
  const Sharing none = with_parts_over(kCountless);
  return none.largest_part <= kLargePlan ? none : with_parts_over(kLargePart);
}

bool any_node(const PlanPtr& root, const std::function<bool(const Plan&)>& test) {
  return std::ranges::any_of(in_order(root), [&](const PlanPtr& node) { return test(*node); });
}

PlanPtr transform(const PlanPtr& root, const NodeMap& map) {
  return rebuild(root,
                 [&](const PlanPtr& /*node*/, const PlanPtr& rebuilt) { return map(rebuilt); });
}

PlanPtr replaced(const PlanPtr& root, const Plans& nodes, const NodeMap& map) {
  return rebuild(root, [&](const PlanPtr& node, const PlanPtr& rebuilt) {
    return contains(nodes, node) ? map(rebuilt) : rebuilt;
  });
}

bool is_always_empty(const Plan& plan) {
  const auto* limit = plan.as<Limit>();
  return limit && limit->count && sql::integer_value(*limit->count) == 0;
}

}  // namespace ingot::plan
