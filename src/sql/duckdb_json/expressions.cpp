#include <algorithm>
#include <cctype>
#include <map>

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/duckdb_json/reader.h"
#include "sql/print.h"
#include "sql/types/interval_tags.h"

namespace ingot::sql::duckdb_json {
namespace {

constexpr std::string_view kLambdaTakers =
    "list_transform array_transform list_apply array_apply apply list_filter array_filter filter "
    "list_reduce array_reduce reduce transform array_aggregate array_sort_by_key forall map_filter "
    "map_zip_with transform_keys transform_values zip_with";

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

// Whether this is a constant zero, or a zero interval, which the parser makes of calls and casts.
bool is_zero(const Expr& value) {
  if (value.kind == ExprKind::Literal || value.kind == ExprKind::String)
    return value.text.starts_with('0') &&
           value.text.find_first_of("123456789") == std::string::npos;
  const bool keeps_zero =
      value.kind == ExprKind::Cast || is_call(value, "trunc") || makes_interval(value);
  return keeps_zero && value.args.size() == 1 && is_zero(*value.args[0]);
}

FrameBound frame_bound(const std::string& name, ExprPtr distance) {
  if (name == "UNBOUNDED_PRECEDING") return {BoundKind::UnboundedPreceding};
  if (name == "UNBOUNDED_FOLLOWING") return {BoundKind::UnboundedFollowing};
  // DuckDB may cut the first group of peers short when a RANGE ends at 0 PRECEDING.
  if (name.starts_with("CURRENT_ROW") || (name.ends_with("_RANGE") && is_zero(*distance)))
    return {BoundKind::CurrentRow};
  return {name.starts_with("EXPR_PRECEDING") ? BoundKind::Preceding : BoundKind::Following,
          std::move(distance)};
}

FrameUnit frame_unit(const std::string& start, const std::string& end) {
  if (start.ends_with("_RANGE") || end.ends_with("_RANGE")) return FrameUnit::Range;
  return start.ends_with("_GROUPS") || end.ends_with("_GROUPS") ? FrameUnit::Groups
                                                                : FrameUnit::Rows;
}

const Json& leftmost_operand(const Json& node) {
  for (const char* key : {"left", "input"}) {
    if (node.contains(key)) return node[key];
  }
  if (flag(node, "is_operator")) return get(node.at("arguments").at(0), "expression");
  const Json& children = get(node, "children");
  const bool is_call = text(node, "type") == "OPERATOR_COALESCE";
  return children.empty() || is_call ? get(node, "") : children[0];
}

}  // namespace

ExprPtr Reader::expr(const Json& node) {
  if (node.is_null()) return nullptr;
  if (auto replacement = replacements_.extract(&node)) return replacement.mapped();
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
  if (kind == "CONSTANT") return *constant(get(node, "literal"));
  if (kind == "COLUMN_REF") return {.kind = ExprKind::Name, .path = texts(node, "column_names")};
  if (kind == "FUNCTION") return function(node);
  if (kind == "OPERATOR") return operator_of(node);
  if (kind == "WINDOW") return window(node);
  if (kind == "SUBQUERY") return subquery(node);
  if (kind == "STAR") return star(node);
  if (kind == "CASE") return case_of(node);
  if (kind == "LAMBDA") return arrow(node);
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
    return {flag(node, "try_cast") ? ExprKind::TryCast : ExprKind::Cast,
            type_name(get(node, "type_expr")),
            {part("child")}};
  }
  if (kind == "PARAMETER") {
    throw invalid(fmt::format("the parameter ${} has no value", text(node, "identifier")),
                  "Give a variable its value with SET name = value.", offset(node));
  }
  throw unsupported(fmt::format("this kind of expression ({}) is not supported", kind), {},
                    offset(node));
}

Expr Reader::operator_of(const Json& node) {
  const std::string type = text(node, "type");
  Exprs args = exprs(get(node, "children"));
  if (type == "OPERATOR_NOT") return *negation(args[0]);
  if (type == "OPERATOR_IS_NULL") return *is_null(args[0]);
  if (type == "OPERATOR_IS_NOT_NULL") return *is_not_null(args[0]);
  if (type == "COMPARE_IN") return {ExprKind::In, {}, args};
  if (type == "COMPARE_NOT_IN") return *negation(share(Expr{ExprKind::In, {}, args}));
  if (type == "ARRAY_EXTRACT") return {ExprKind::Subscript, {}, args};
  if (type == "ARRAY_SLICE") {
    // The parser writes an open end as an empty list.
    const auto is_open = [](const ExprPtr& end) {
      return is_call(*end, "list_value") && end->args.empty();
    };
    std::replace_if(args.begin() + 1, args.end(), is_open, literal(""));
    return {ExprKind::Subscript, {}, args};
  }
  if (type == "STRUCT_EXTRACT") return {ExprKind::Field, args[1]->text, {args[0]}};
  static const std::map<std::string, std::string> calls{{"ARRAY_CONSTRUCTOR", "list_value"},
                                                        {"OPERATOR_COALESCE", "coalesce"},
                                                        {"GROUPING_FUNCTION", "grouping"},
                                                        {"OPERATOR_TRY", "try"},
                                                        {"OPERATOR_UNPACK", "unpack"}};
  if (calls.contains(type)) return *call(calls.at(type), args);
  throw unsupported(fmt::format("the operator {} is not supported", type), {}, offset(node));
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

// The parser gives -> the precedence of a lambda, and so reads a -> b ->> c = d as
// a -> (b ->> c = d). The arrow belongs to b alone.
Expr Reader::arrow(const Json& node) {
  if (text(node, "syntax_type") == "LAMBDA_KEYWORD")
    throw invalid("a lambda can only be the argument of a list function", {}, offset(node));
  const Json& right = get(node, "expr");
  const Json* key = &right;
  for (const Json* part = key; part->is_object() && !is_bracketed(*part);
       part = &leftmost_operand(*part)) {
    if (text(*part, "function_name") == "->>") key = &leftmost_operand(*part);
  }
  const ExprPtr extraction = infix(expr(get(node, "lhs")), "->", expr(*key));
  replacements_[key] = extraction;
  return *expr(right);
}

Exprs Reader::arguments(const Json& call) {
  const Json& arguments = get(call, "arguments");
  Exprs result;
  for (const auto& argument : arguments) {
    const Json& value = get(argument, "expression");
    const bool takes_lambda = is_one_of(text(call, "function_name"), kLambdaTakers) &&
                              (!result.empty() || arguments.size() == 1);
    const bool is_lambda = text(value, "class") == "LAMBDA" &&
                           (takes_lambda || text(value, "syntax_type") == "LAMBDA_KEYWORD");
    const ExprPtr given = is_lambda ? lambda(value) : expr(value);
    std::string name = text(argument, "name");
    // A column names the field that it fills, as it does in struct_pack.
    if (name.empty() && !result.empty() && given->kind == ExprKind::Name &&
        is_one_of(text(call, "function_name"), "struct_insert struct_update"))
      name = given->path.back();
    result.push_back(aliased(given, name));
  }
  return result;
}

// Whether the call comes from syntax such as EXTRACT(... FROM ...) or [1, 2]. Such a call must
// never resolve to a user's function.
bool Reader::is_special_form(const Json& call) const {
  const std::string name = text(call, "function_name");
  if (is_one_of(name, "trim substring position overlay row")) return !is_written_as(call, "\"");
  return is_one_of(name,
                   "date_part ltrim rtrim list_value struct_pack map timezone like_escape "
                   "ilike_escape list_apply") &&
         !is_written_as(call, name + "(") && !is_written_as(call, name + " ");
}

Expr Reader::function(const Json& node) {
  Expr result{ExprKind::Call, text(node, "function_name"), arguments(node), qualified_name(node)};
  result.path.pop_back();
  if (flag(node, "is_operator") && !std::isalpha(static_cast<unsigned char>(result.text[0])))
    return {result.args.size() == 1 ? ExprKind::Prefix : ExprKind::Infix, result.text, result.args};
  if (result.path.empty() && is_call(result, "if") && result.args.size() == 3)
    return *case_when(result.args);
  if (result.path.empty() && is_special_form(node)) result.path = {"main"};
  result.distinct = flag(node, "distinct");
  result.filter = expr(get(node, "filter"));
  result.order = ordering(get(get(node, "order_bys"), "orders"));
  if (flag(node, "export_state"))
    throw unsupported("EXPORT_STATE is not supported", {}, offset(node));
  return result;
}

Expr Reader::window(const Json& node) {
  Expr result{ExprKind::Call, text(node, "function_name"), arguments(node)};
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
  if (!flag(node, "columns")) return result;
  return *call("columns", {share(std::move(result))});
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
