#include "sql/rewrite.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/print.h"

namespace ingot::sql {
namespace {

class Searcher final : public Rewriter {
 public:
  explicit Searcher(const ExprTest& test) : test_(test) {}

  ExprPtr expr(const ExprPtr& node) override {
    found = found || test_(*node);
    return found ? node : Rewriter::expr(node);
  }

  bool found = false;

 private:
  const ExprTest& test_;
};

}  // namespace

void for_each_child(const Expr& expr, const std::function<void(const ExprPtr&)>& visit) {
  for (const auto& arg : expr.args) visit(arg);
  if (expr.filter) visit(expr.filter);
  for (const auto& term : expr.order) visit(term.expr);
  if (!expr.window) return;
  for (const auto& key : expr.window->partition) visit(key);
  for (const auto& term : expr.window->order) visit(term.expr);
  if (expr.window->start.distance) visit(expr.window->start.distance);
  if (expr.window->end.distance) visit(expr.window->end.distance);
}

Ordering map_ordering(Ordering ordering, const ExprMap& map) {
  for (auto& term : ordering) term.expr = map(term.expr);
  return ordering;
}

ExprPtr map_children(const ExprPtr& expr, const ExprMap& map) {
  if (expr->args.empty() && !expr->filter && expr->order.empty() && !expr->window) return expr;
  bool changed = false;
  const ExprMap replace = [&](const ExprPtr& child) -> ExprPtr {
    if (!child) return nullptr;
    ExprPtr result = aliased(map(child), child->alias);
    changed = changed || result != child;
    return result;
  };
  Expr copy = *expr;
  copy.args = mapped(copy.args, replace);
  copy.filter = replace(copy.filter);
  copy.order = map_ordering(copy.order, replace);
  if (copy.window) {
    WindowSpec window = *copy.window;
    window.partition = mapped(window.partition, replace);
    window.order = map_ordering(window.order, replace);
    window.start.distance = replace(window.start.distance);
    window.end.distance = replace(window.end.distance);
    copy.window = std::make_shared<const WindowSpec>(std::move(window));
  }
  return changed ? share(std::move(copy)) : expr;
}

bool mentions(const ExprPtr& expr, const ExprTest& test) {
  if (!expr) return false;
  bool found = test(*expr);
  for_each_child(*expr, [&](const ExprPtr& child) { found = found || mentions(child, test); });
  return found;
}

ExprPtr substitute(const ExprPtr& expr, const ExprMap& replacement) {
  if (ExprPtr replaced = replacement(expr)) return replaced;
  return map_children(expr, [&](const ExprPtr& child) { return substitute(child, replacement); });
}

ExprPtr Rewriter::item(const ExprPtr& node) {
  return node ? aliased(expr(node), node->alias) : nullptr;
}

Exprs Rewriter::items(const Exprs& nodes) {
  return mapped(nodes, [this](const ExprPtr& node) { return item(node); });
}

ExprPtr Rewriter::expr(const ExprPtr& node) {
  ExprPtr result = map_children(node, [this](const ExprPtr& child) { return expr(child); });
  if (!result->query) return result;
  Expr copy = *result;
  copy.query = query(copy.query);
  return share(std::move(copy));
}

TablePtr Rewriter::table(const TablePtr& node) {
  if (node->kind == TableKind::Stored) return node;
  TableRef copy = *node;
  if (copy.query) copy.query = query(copy.query);
  if (copy.left) copy.left = table(copy.left);
  if (copy.right) copy.right = table(copy.right);
  if (copy.function) copy.function = with_args(copy.function, items(copy.function->args));
  copy.condition = item(copy.condition);
  for (auto& row : copy.rows) row = items(row);
  if (copy.pivot) {
    PivotSpec pivot = *copy.pivot;
    pivot.aggregates = items(pivot.aggregates);
    for (auto& axis : pivot.axes) axis.columns = items(axis.columns);
    copy.pivot = std::make_shared<const PivotSpec>(std::move(pivot));
  }
  return share(std::move(copy));
}

Cte Rewriter::cte(Cte node) {
  node.query = query(node.query);
  return node;
}

QueryPtr Rewriter::query(const QueryPtr& node) {
  Query copy = *node;
  for (auto& entry : copy.ctes) entry = cte(entry);
  if (copy.from) copy.from = table(copy.from);
  if (copy.left) copy.left = query(copy.left);
  if (copy.right) copy.right = query(copy.right);
  for (Exprs* list : {&copy.items, &copy.group_by, &copy.distinct_on}) *list = items(*list);
  for (ExprPtr* clause : {&copy.where, &copy.having, &copy.qualify, &copy.limit, &copy.skip}) {
    *clause = item(*clause);
  }
  copy.order = map_ordering(copy.order, [this](const ExprPtr& key) { return item(key); });
  return share(std::move(copy));
}

Exprs named_as_written(Exprs items, const Exprs& written) {
  const auto is_star = [](const Expr& node) {
    return node.kind == ExprKind::Star || is_call(node, "columns");
  };
  for (size_t i = 0; i < items.size(); ++i) {
    if (!items[i]->alias.empty() || items[i] == written[i] || mentions(written[i], is_star))
      continue;
    const std::string text = to_sql(written[i]);
    if (written[i]->kind == ExprKind::Name || text == to_sql(items[i])) continue;
    items[i] = aliased(items[i], mentions(written[i], is_subquery)
                                     ? "subquery"
                                     : replace_all(replace_all(text, "\"", ""), "[_key(", "[("));
  }
  return items;
}

bool mentions(const QueryPtr& query, const ExprTest& test) {
  Searcher searcher(test);
  searcher.query(query);
  return searcher.found;
}

}  // namespace ingot::sql
