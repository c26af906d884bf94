#include "contract/typing.h"

#include "base/ranges.h"
#include "contract/steps.h"
#include "sql/rewrite.h"

namespace ingot::contract {
namespace {

/// The declared type of a column that is still text, if that is another. Null for anything else.
const ModelField* awaiting_type(const Flow& flow, const ExprPtr& value) {
  const Field* column =
      value->kind == sql::ExprKind::Name ? flow.find(value->path.back()) : nullptr;
  const ModelField* declared =
      column && column->type.is_text() ? declared_as(flow.contract, column->name) : nullptr;
  return declared && declared->type.is_known() && !declared->type.is_text() ? declared : nullptr;
}

bool compares_arguments(const Flow& flow, const sql::Expr& node) {
  const bool is_infix = node.kind == sql::ExprKind::Infix;
  if (is_infix && is_one_of(node.text, "= <> !="))
    return awaiting_type(flow, node.args[0]) && awaiting_type(flow, node.args[1]) &&
           !same_name(node.args[0]->path.back(), node.args[1]->path.back());
  return node.kind == sql::ExprKind::Between || (is_infix && is_one_of(node.text, "< <= > >=")) ||
         sql::is_call(node,
                      "greatest least min max median quantile_disc arg_min arg_max min_by max_by");
}

/// Notes how a query uses its columns, and gives their types to those that it compares or sorts.
class Comparisons final : public sql::Rewriter {
 public:
  explicit Comparisons(const Flow& flow) : flow_(flow) {}

  ExprPtr expr(const ExprPtr& original) override {
    sql::Expr node = *Rewriter::expr(original);
    const bool compares = compares_arguments(flow_, node);
    const bool hands_on = sql::is_call(node, "arg_min arg_max min_by max_by");
    for (size_t i = hands_on ? 1 : 0; i < node.args.size(); ++i) {
      if (compares) {
        node.args[i] = compared(node.args[i]);
      } else if (awaiting_type(flow_, node.args[i]) && node.kind != sql::ExprKind::Postfix) {
        read_as_text_.push_back(node.args[i]->path.back());
      }
    }
    node.order = sorted(node.order);
    if (!node.window) return sql::share(std::move(node));
    sql::WindowSpec window = *node.window;
    for (auto& term : window.order) term.expr = typed(term.expr);
    return sql::over(sql::share(std::move(node)), window);
  }

  QueryPtr query(const QueryPtr& original) override {
    const QueryPtr result = Rewriter::query(original);
    for (const auto& term : result->order) typed(term.expr);
    return result;
  }

  /// Whether the query needs the column in its type alone.
  bool only_compares(const std::string& column) const {
    return find_name(compared_, column) && !find_name(read_as_text_, column);
  }

 private:
  ExprPtr typed(const ExprPtr& value) {
    const ModelField* declared = awaiting_type(flow_, value);
    if (!declared) return value;
    compared_.push_back(value->path.back());
    return sql::try_cast(value, declared->type);
  }

  // Under another table's name it may be a namesake.
  ExprPtr compared(const ExprPtr& value) {
    const ExprPtr result = typed(value);
    return value->path.size() > 1 && !same_name(value->path[0], kSource) ? value : result;
  }

  sql::Ordering sorted(const sql::Ordering& order) {
    return sql::map_ordering(order, [&](const ExprPtr& value) { return compared(value); });
  }

  const Flow& flow_;
  Strings compared_;
  Strings read_as_text_;
};

void cast_where(Flow& flow, const std::function<bool(const std::string&)>& is_wanted) {
  std::vector<ModelField> fields;
  for (const auto& column : flow.columns()) {
    const ModelField* declared = declared_as(flow.contract, column.name);
    if (declared && is_wanted(column.name))
      fields.push_back({column.name, declared->type_name, declared->type});
  }
  flow.cast(fields);
}

// A cast in the flow is better than one in the query, as it quarantines what does not fit.
QueryPtr typed_query(Flow& flow, const std::function<QueryPtr(const Flow&)>& query) {
  if (!flow.binds(query(flow))) {
    const Strings read = names_in(query(flow));
    cast_where(flow, [&](const std::string& name) { return find_name(read, name).has_value(); });
    return query(flow);
  }
  Comparisons uses(flow);
  uses.query(query(flow));
  const auto is_compared = [&](const std::string& name) { return uses.only_compares(name); };
  if (std::ranges::any_of(flow.columns(), is_compared, &Field::name)) {
    Flow trial = flow;
    cast_where(trial, is_compared);
    if (trial.binds(query(trial))) cast_where(flow, is_compared);
  }
  const QueryPtr typed = Comparisons(flow).query(query(flow));
  return flow.binds(typed) ? typed : query(flow);
}

}  // namespace

QueryPtr with_declared_types(Flow& flow, const QueryPtr& query) {
  return typed_query(flow, [&](const Flow& /*flow*/) { return query; });
}

Exprs with_declared_types(Flow& flow, const Exprs& values) {
  if (values.empty()) return values;
  return typed_query(flow, [&](const Flow& now) { return sql::select(values, now.rows()); })->items;
}

}  // namespace ingot::contract
