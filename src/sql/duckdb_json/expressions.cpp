#include <map>

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/duckdb_json/reader.h"
#include "sql/print.h"

namespace ingot::sql::duckdb_json {
namespace {

constexpr std::string_view kLambdaTakers =
    "list_transform array_transform list_apply array_apply apply list_filter array_filter filter "
    "list_reduce array_reduce reduce transform";

std::string infix_operator(const std::string& type) {
  static const std::map<std::string, std::string> operators{
      {"COMPARE_EQUAL", "="},
      {"COMPARE_NOTEQUAL", "<>"},
      {"COMPARE_LESSTHAN", "<"},
      {"COMPARE_GREATERTHAN", ">"},
      {"COMPARE_LESSTHANOREQUALTO", "<="},
      {"COMPARE_GREATERTHANOREQUALTO", ">="},
      {"COMPARE_DISTINCT_FROM", "IS DISTINCT FROM"},
      {"COMPARE_NOT_DISTINCT_FROM", "IS NOT DISTINCT FROM"},
      {"CONJUNCTION_AND", "AND"},
      {"CONJUNCTION_OR", "OR"}};
  return operators.at(type);
}

Strings non_empty(Strings parts) {
  std::erase(parts, "");
  return parts;
}

Strings qualified_column(const Json& node) {
  return non_empty({text(node, "table"), text(node, "column")});
}

FrameBound frame_bound(const std::string& name, ExprPtr distance) {
  if (name == "UNBOUNDED_PRECEDING") return {BoundKind::UnboundedPreceding};
  if (name == "UNBOUNDED_FOLLOWING") return {BoundKind::UnboundedFollowing};
  if (name.starts_with("CURRENT_ROW")) return {BoundKind::CurrentRow};
  return {name.starts_with("EXPR_PRECEDING") ? BoundKind::Preceding : BoundKind::Following,
          std::move(distance)};
}

FrameUnit frame_unit(const std::string& start, const std::string& end) {
  if (start.ends_with("_RANGE") || end.ends_with("_RANGE")) return FrameUnit::Range;
  return start.ends_with("_GROUPS") || end.ends_with("_GROUPS") ? FrameUnit::Groups
                                                                : FrameUnit::Rows;
}

}  // namespace

ExprPtr Reader::expr(const Json& node) {
  if (node.is_null()) return nullptr;
  Expr result = bare_expr(node);
  result.alias = text(node, "alias");
  result.offset = offset(node);
  return share(std::move(result));
}

Exprs Reader::exprs(const Json& nodes) {
  Exprs result;
  for (const auto& node : nodes) result.push_back(expr(node));
  return result;
}

Ordering Reader::ordering(const Json& terms) {
  Ordering result;
  for (const auto& term : terms) {
    const std::string nulls = text(term, "null_order");
    result.push_back(
        {expr(get(term, "expression")),
         text(term, "type").starts_with("DESC") ? Direction::Descending : Direction::Ascending,
         nulls.ends_with("FIRST")  ? Nulls::First
         : nulls.ends_with("LAST") ? Nulls::Last
                                   : Nulls::Default});
  }
  return result;
}

Expr Reader::bare_expr(const Json& node) {
  const std::string kind = text(node, "class");
  const auto part = [&](const char* key) { return expr(get(node, key)); };
  if (kind == "CONSTANT") return *constant(get(node, "value"));
  if (kind == "COLUMN_REF") return {.kind = ExprKind::Name, .path = texts(node, "column_names")};
  if (kind == "FUNCTION") return function(node);
  if (kind == "OPERATOR") return operator_of(node);
  if (kind == "WINDOW") return window(node);
  if (kind == "SUBQUERY") return subquery(node);
  if (kind == "STAR") return star(node);
  if (kind == "CASE") return case_of(node);
  if (kind == "LAMBDA") return *infix(part("lhs"), "->", part("expr"));
  if (kind == "DEFAULT") return *literal("DEFAULT");
  if (kind == "COMPARISON")
    return *infix(part("left"), infix_operator(text(node, "type")), part("right"));
  if (kind == "CONJUNCTION") {
    return {ExprKind::Infix, infix_operator(text(node, "type")), exprs(get(node, "children"))};
  }
  if (kind == "BETWEEN")
    return {ExprKind::Between, {}, {part("input"), part("lower"), part("upper")}};
  if (kind == "POSITIONAL_REFERENCE")
    return {.kind = ExprKind::Position, .id = node.value("index", 0)};
  if (kind == "COLLATE") {
    const Strings parts = mapped(split(text(node, "collation"), '.'), quote_name);
    return {ExprKind::Postfix, "COLLATE " + ingot::join(parts, "."), {part("child")}};
  }
  if (kind == "CAST") {
    const std::string type = type_name(get(node, "cast_type"));
    const ExprPtr value = part("child");
    const bool is_keyword =
        value->kind == ExprKind::String && (value->text == "t" || value->text == "f");
    if (type == "BOOLEAN" && is_keyword) return *boolean(value->text == "t");
    return {flag(node, "try_cast") ? ExprKind::TryCast : ExprKind::Cast, type, {value}};
  }
  if (kind == "PARAMETER") {
    throw invalid("the parameter $" + text(node, "identifier") + " has no value",
                  "Give a variable its value with SET name = value.", offset(node));
  }
  throw unsupported("this kind of expression (" + kind + ") is not supported", {}, offset(node));
}

Expr Reader::operator_of(const Json& node) {
  const std::string type = text(node, "type");
  Exprs args = exprs(get(node, "children"));
  if (type == "OPERATOR_NOT") return *negation(args[0]);
  if (type == "OPERATOR_IS_NULL") return *is_null(args[0]);
  if (type == "OPERATOR_IS_NOT_NULL") return *is_not_null(args[0]);
  if (type == "COMPARE_IN") return {ExprKind::In, {}, args};
  if (type == "COMPARE_NOT_IN") return *negation(share(Expr{ExprKind::In, {}, args}));
  if (type == "ARRAY_EXTRACT" || type == "ARRAY_SLICE") return {ExprKind::Subscript, {}, args};
  if (type == "STRUCT_EXTRACT") return {ExprKind::Field, args[1]->text, {args[0]}};
  static const std::map<std::string, std::string> calls{{"ARRAY_CONSTRUCTOR", "list_value"},
                                                        {"OPERATOR_COALESCE", "coalesce"},
                                                        {"GROUPING_FUNCTION", "grouping"},
                                                        {"OPERATOR_TRY", "try"},
                                                        {"OPERATOR_UNPACK", "unpack"}};
  if (calls.contains(type)) return *call(calls.at(type), args);
  throw unsupported("the operator " + type + " is not supported", {}, offset(node));
}

ExprPtr Reader::lambda(const Json& node) {
  const ExprPtr head = expr(get(node, "lhs"));
  Expr result{ExprKind::Lambda, {}, {expr(get(node, "expr"))}};
  for (const auto& parameter : head->kind == ExprKind::Name ? Exprs{head} : head->args) {
    if (parameter->kind != ExprKind::Name) return expr(node);
    result.path.push_back(parameter->path.back());
  }
  return share(std::move(result));
}

Expr Reader::function(const Json& node) {
  Expr result{ExprKind::Call, text(node, "function_name")};
  const Json& children = get(node, "children");
  for (const auto& child : children) {
    const bool is_lambda = text(child, "class") == "LAMBDA" &&
                           is_one_of(result.text, kLambdaTakers) &&
                           (!result.args.empty() || children.size() == 1);
    result.args.push_back(is_lambda ? lambda(child) : expr(child));
  }
  if (flag(node, "is_operator")) {
    if (result.text == "!__postfix") return *call("factorial", result.args);
    result.kind = result.args.size() == 1 ? ExprKind::Prefix : ExprKind::Infix;
    return result;
  }
  result.path = non_empty({text(node, "catalog"), text(node, "schema")});
  result.distinct = flag(node, "distinct");
  result.filter = expr(get(node, "filter"));
  result.order = ordering(get(get(node, "order_bys"), "orders"));
  if (flag(node, "export_state"))
    throw unsupported("EXPORT_STATE is not supported", {}, offset(node));
  return result;
}

Expr Reader::window(const Json& node) {
  Expr result{ExprKind::Call, text(node, "function_name"), exprs(get(node, "children"))};
  for (const char* key : {"offset_expr", "default_expr"}) {
    if (ExprPtr arg = expr(get(node, key))) result.args.push_back(arg);
  }
  result.distinct = flag(node, "distinct");
  result.filter = expr(get(node, "filter_expr"));
  result.order = ordering(get(node, "arg_orders"));
  const std::string start = text(node, "start");
  const std::string end = text(node, "end");
  const std::string exclude = text(node, "exclude_clause");
  result.window = std::make_shared<const WindowSpec>(
      WindowSpec{.partition = exprs(get(node, "partitions")),
                 .order = ordering(get(node, "orders")),
                 .unit = frame_unit(start, end),
                 .start = frame_bound(start, expr(get(node, "start_expr"))),
                 .end = frame_bound(end, expr(get(node, "end_expr"))),
                 .exclude = exclude == "NO_OTHER" ? "" : replace_all(exclude, "_", " "),
                 .ignore_nulls = flag(node, "ignore_nulls")});
  return result;
}

Expr Reader::subquery(const Json& node) {
  const std::string type = text(node, "subquery_type");
  Expr result{.query = query(get(get(node, "subquery"), "node"))};
  result.kind = type == "SCALAR" ? ExprKind::Scalar
                : type == "ANY"  ? ExprKind::Any
                                 : ExprKind::Exists;
  if (result.kind == ExprKind::Any) {
    result.text = infix_operator(text(node, "comparison_type"));
    result.args = {expr(get(node, "child"))};
  }
  return result;
}

Expr Reader::star(const Json& node) {
  if (const Json& selector = get(node, "expr"); !selector.is_null()) {
    // DuckDB has wrapped a lambda as list_filter(*, lambda).
    ExprPtr chosen = expr(selector);
    const bool wrapped = is_call(*chosen, "list_filter") && chosen->args[0]->kind == ExprKind::Star;
    return *call("columns", {wrapped ? chosen->args[1] : chosen});
  }
  Expr result{.kind = ExprKind::Star, .path = non_empty({text(node, "relation_name")})};
  StarOptions options;
  for (const auto& column : texts(node, "exclude_list")) options.exclude.push_back({column});
  for (const auto& column : get(node, "qualified_exclude_list")) {
    options.exclude.push_back(qualified_column(column));
  }
  for (const auto& entry : get(node, "rename_list")) {
    options.rename.emplace_back(qualified_column(get(entry, "key")), text(entry, "value"));
  }
  for (const auto& entry : get(node, "replace_list")) {
    result.args.push_back(aliased(expr(get(entry, "value")), text(entry, "key")));
  }
  result.star = std::make_shared<const StarOptions>(std::move(options));
  return flag(node, "columns") ? *call("columns", {share(std::move(result))}) : result;
}

Expr Reader::case_of(const Json& node) {
  Exprs args;
  for (const auto& branch : get(node, "case_checks")) {
    args.push_back(expr(get(branch, "when_expr")));
    args.push_back(expr(get(branch, "then_expr")));
  }
  args.push_back(expr(get(node, "else_expr")));
  return {ExprKind::Case, {}, args};
}

}  // namespace ingot::sql::duckdb_json
