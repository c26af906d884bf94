#include "sql/build.h"

#include "base/ranges.h"
#include "duck/vectors/row_batch.h"
#include "sql/rewrite.h"

namespace ingot::sql {
namespace {

ExprPtr chain(Exprs operands, std::string op, bool when_empty) {
  if (operands.empty()) return boolean(when_empty);
  if (operands.size() == 1) return operands[0];
  return share(Expr{ExprKind::Infix, std::move(op), std::move(operands)});
}

}  // namespace

ExprPtr literal(std::string text) { return share(Expr{ExprKind::Literal, std::move(text)}); }
ExprPtr null() { return literal("NULL"); }
ExprPtr boolean(bool value) { return literal(value ? "true" : "false"); }
ExprPtr integer(int64_t value) { return literal(std::to_string(value)); }
ExprPtr string(std::string value) { return share(Expr{ExprKind::String, std::move(value)}); }
ExprPtr text_or_null(const std::string& text) { return text.empty() ? null() : string(text); }

ExprPtr timestamp(Time time) { return cast(string(format_time(time)), Type("TIMESTAMP")); }

ExprPtr instant(Time time) {
  return cast(string(format_time(time) + "+00"), Type("TIMESTAMP WITH TIME ZONE"));
}

ExprPtr name(std::string part) {
  return share(Expr{.kind = ExprKind::Name, .path = {std::move(part)}});
}

ExprPtr name(std::string qualifier, std::string part) {
  return share(Expr{.kind = ExprKind::Name, .path = {std::move(qualifier), std::move(part)}});
}

ExprPtr column(int64_t id) { return share(Expr{.kind = ExprKind::Column, .id = id}); }
ExprPtr star() { return share(Expr{ExprKind::Star}); }

ExprPtr call(std::string function, Exprs args) {
  return share(Expr{ExprKind::Call, std::move(function), std::move(args)});
}

ExprPtr infix(ExprPtr left, std::string op, ExprPtr right) {
  return share(Expr{ExprKind::Infix, std::move(op), {std::move(left), std::move(right)}});
}

ExprPtr cast(ExprPtr value, const Type& type) {
  return share(Expr{ExprKind::Cast, type.name(), {std::move(value)}});
}

ExprPtr case_when(Exprs branches_then_else) {
  if (branches_then_else.size() == 1) return branches_then_else[0];
  return share(Expr{ExprKind::Case, {}, std::move(branches_then_else)});
}

ExprPtr negation(ExprPtr condition) {
  return share(Expr{ExprKind::Prefix, "NOT", {std::move(condition)}});
}

ExprPtr is_null(ExprPtr value) {
  return share(Expr{ExprKind::Postfix, "IS NULL", {std::move(value)}});
}

ExprPtr is_not_null(ExprPtr value) {
  return share(Expr{ExprKind::Postfix, "IS NOT NULL", {std::move(value)}});
}

ExprPtr equal(ExprPtr left, ExprPtr right) { return infix(std::move(left), "=", std::move(right)); }

ExprPtr same(ExprPtr left, ExprPtr right) {
  return infix(std::move(left), "IS NOT DISTINCT FROM", std::move(right));
}

ExprPtr all_of(Exprs conditions) { return chain(std::move(conditions), "AND", true); }
ExprPtr any_of(Exprs conditions) { return chain(std::move(conditions), "OR", false); }

ExprPtr in_list(ExprPtr value, const Exprs& list) {
  return list.empty() ? boolean(false)
                      : share(Expr{ExprKind::In, {}, concatenated({std::move(value)}, list)});
}

ExprPtr try_cast(ExprPtr value, const Type& type) {
  return share(Expr{ExprKind::TryCast, type.name(), {std::move(value)}});
}

ExprPtr in_query(ExprPtr value, QueryPtr query) {
  return share(Expr{
      .kind = ExprKind::Any, .text = "=", .args = {std::move(value)}, .query = std::move(query)});
}

ExprPtr aliased(const ExprPtr& expr, std::string alias) {
  if (expr->alias == alias) return expr;
  Expr copy = *expr;
  copy.alias = std::move(alias);
  return share(std::move(copy));
}

ExprPtr with_args(const ExprPtr& expr, Exprs args) {
  Expr copy = *expr;
  copy.args = std::move(args);
  return share(std::move(copy));
}

ExprPtr with_filter(const ExprPtr& aggregate, ExprPtr condition) {
  Expr copy = *aggregate;
  copy.filter = all_of(concatenated(conjuncts(copy.filter), {std::move(condition)}));
  return share(std::move(copy));
}

ExprPtr over(const ExprPtr& function, WindowSpec window) {
  Expr copy = *function;
  copy.window = std::make_shared<const WindowSpec>(std::move(window));
  return share(std::move(copy));
}

TablePtr table(Strings name, std::string alias) {
  return share(TableRef{.name = std::move(name), .alias = std::move(alias)});
}

TablePtr row_batch(int64_t id, std::string alias, Strings columns) {
  return share(TableRef{.kind = TableKind::Function,
                        .alias = std::move(alias),
                        .column_aliases = std::move(columns),
                        .function = call(duck::kRowBatch, {integer(id)})});
}

TablePtr subquery(QueryPtr query, std::string alias, Strings columns) {
  return share(TableRef{.kind = TableKind::Subquery,
                        .query = std::move(query),
                        .alias = std::move(alias),
                        .column_aliases = std::move(columns)});
}

TablePtr values(std::vector<Exprs> rows, std::string alias, Strings columns) {
  return share(TableRef{.kind = TableKind::Values,
                        .alias = std::move(alias),
                        .column_aliases = std::move(columns),
                        .rows = std::move(rows)});
}

TablePtr joined(JoinKind kind, TablePtr left, TablePtr right, ExprPtr condition) {
  const JoinMatch match = condition ? JoinMatch::Condition : JoinMatch::Cross;
  return share(TableRef{.kind = TableKind::Join,
                        .left = std::move(left),
                        .right = std::move(right),
                        .join = kind,
                        .match = match,
                        .condition = std::move(condition)});
}

QueryPtr select(Exprs items, TablePtr from, ExprPtr where) {
  return share(
      Query{.items = std::move(items), .from = std::move(from), .where = std::move(where)});
}

QueryPtr union_all(const std::vector<QueryPtr>& branches) {
  QueryPtr result = branches.at(0);
  for (size_t i = 1; i < branches.size(); ++i) {
    result = share(Query{.kind = QueryKind::Union, .left = result, .right = branches[i]});
  }
  return result;
}

QueryPtr constant_rows(const Fields& fields, std::vector<Exprs> rows) {
  const ExprPtr where = rows.empty() ? boolean(false) : nullptr;
  if (rows.empty()) rows.emplace_back(fields.size(), null());
  const Exprs items = mapped(fields, [](const Field& field) {
    return aliased(cast(name(field.name), field.type), field.name);
  });
  const Strings names = mapped(fields, [](const Field& field) { return field.name; });
  return select(items, values(std::move(rows), "_rows", names), where);
}

Exprs conjuncts(const ExprPtr& condition) {
  if (!condition || (condition->kind == ExprKind::Literal && condition->text == "true")) return {};
  if (!is_infix(*condition, "AND")) return {condition};
  Exprs result;
  for (const auto& operand : condition->args) append(result, conjuncts(operand));
  return result;
}

bool is_call(const Expr& expr, std::string_view names) {
  return expr.kind == ExprKind::Call && is_one_of(expr.text, names);
}

bool is_infix(const Expr& expr, std::string_view op) {
  return expr.kind == ExprKind::Infix && expr.text == op;
}

std::optional<int64_t> integer_value(const Expr& expr) {
  return expr.kind == ExprKind::Literal ? parse_integer(expr.text) : std::nullopt;
}

ExprPtr approximate_call(std::string function, Exprs args) {
  return share(Expr{ExprKind::Call, std::move(function), std::move(args), {"system", "main"}});
}

bool is_approximate(const Expr& call) { return call.path == Strings{"system", "main"}; }

ExprPtr literal_path(const std::string& path) {
  return string(replace_all(replace_all(replace_all(path, "[", "[[]"), "*", "[*]"), "?", "[?]"));
}

}  // namespace ingot::sql
