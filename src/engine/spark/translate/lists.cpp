#include "base/ranges.h"
#include "engine/spark/translate/expressions.h"
#include "sql/build.h"
#include "sql/rewrite.h"

// Functions of lists, and those that take a lambda.

namespace ingot::engine::spark {
namespace {

// Spark compares floats and nested values by other rules.
bool compares_alike(const Type& type) { return !type.is_float() && !type.is_nested(); }

}  // namespace

std::string ExpressionPrinter::list_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  const auto all_as = [&](const Type& type) {
    return mapped(args, [&](const ExprPtr& arg) { return as(arg, type); });
  };
  if (sql::is_call(*value, "list_value list_pack"))
    return "array(" + join(all_as(element_type(type_of(value))), ", ") + ")";
  if (sql::is_call(*value, "list_concat list_cat") && args.size() == 2)
    return filled("CASE WHEN #1 IS NULL THEN #2 WHEN #2 IS NULL THEN #1 ELSE concat(#1, #2) END",
                  all_as(type_of(value)));
  if (sql::is_call(*value, "list_append array_append"))
    return print(sql::call("list_concat", {args.at(0), sql::call("list_value", {args.at(1)})}));
  if (sql::is_call(*value, "list_prepend array_prepend"))
    return print(sql::call("list_concat", {sql::call("list_value", {args.at(0)}), args.at(1)}));
  if (sql::is_call(*value, "flatten")) return "flatten(array_compact(" + print(args.at(0)) + "))";
  if (sql::is_call(*value, "list_slice array_slice") && args.size() == 3 &&
      type_of(args[0]).is_list())
    return filled(
        "CASE WHEN #2 + #3 IS NOT NULL THEN transform(array(#1), l -> filter(l, (e, p) -> p + 1 "
        "BETWEEN if(#2 < 0, size(l) + 1 + #2, #2) AND if(#3 < 0, size(l) + 1 + #3, #3)))[0] END",
        {print(args[0]), as(args[1], Type("BIGINT")), as(args[2], Type("BIGINT"))});
  const std::string text = element_call(value);
  return text.empty() ? lambda_call(value) : text;
}

// The functions that compare or join a list's elements.
std::string ExpressionPrinter::element_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  if (!sql::is_call(*value,
                    "list_contains array_contains contains list_position list_has_any list_sort "
                    "array_sort array_to_string") ||
      !type_of(args.at(0)).is_list() || !compares_alike(element_type(type_of(args[0]))))
    return "";
  if (sql::is_call(*value, "array_to_string"))
    return filled(
        "CASE WHEN size(#1) = 0 OR size(array_compact(#1)) > 0 THEN array_join(#1, #2) END",
        {as(args[0], Type("VARCHAR[]")), as(args.at(1), Type("VARCHAR"))});
  if (sql::is_call(*value, "list_sort array_sort")) {
    const auto says = [&](size_t index, const char* word) {
      return index < args.size() &&
             upper(constant_text(args[index]).value_or("")).starts_with(word);
    };
    return filled(says(2, "NULLS FIRST")
                      ? "concat(filter(#1, e -> e IS NULL), sort_array(array_compact(#1), #2))"
                      : "concat(sort_array(array_compact(#1), #2), filter(#1, e -> e IS NULL))",
                  {print(args[0]), says(1, "DESC") ? "false" : "true"});
  }
  const bool takes_list = sql::is_call(*value, "list_has_any");
  const ExprPtr other = takes_list ? args.at(1) : sql::call("list_value", {args.at(1)});
  const Type common = type_of(sql::call("list_concat", {args[0], other}));
  if (!compares_alike(element_type(common))) return "";
  const Strings sides{as(args[0], common), as(args[1], takes_list ? common : element_type(common))};
  if (takes_list) return filled("arrays_overlap(array_compact(#1), array_compact(#2))", sides);
  return filled(
      sql::is_call(*value, "list_position")
          ? "nullif(array_position(transform(#1, candidate -> candidate <=> #2), true), 0)"
          : "array_contains(array_compact(#1), #2)",
      sides);
}

ExprPtr ExpressionPrinter::applied(const sql::Expr& lambda, const Exprs& values) {
  return sql::substitute(lambda.args.at(0), [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind == sql::ExprKind::Lambda) {
      // An inner lambda's parameters hide those of the same names.
      sql::Expr outer = lambda;
      outer.args = node->args;
      for (std::string& parameter : outer.path) {
        if (find_name(node->path, parameter)) parameter.clear();
      }
      return sql::with_args(node, {applied(outer, values)});
    }
    const auto index = node->kind == sql::ExprKind::Name && node->path.size() == 1
                           ? find_name(lambda.path, node->path[0])
                           : std::nullopt;
    return index ? values.at(*index) : nullptr;
  });
}

std::string ExpressionPrinter::lambda_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  const auto new_name = [&] { return "e" + std::to_string(stand_ins_.size()); };
  if (sql::is_call(*value, "invoke") && args.at(0)->kind == sql::ExprKind::Lambda) {
    Strings names;
    const Exprs values = mapped(Exprs(args.begin() + 1, args.end()), [&](const ExprPtr& given) {
      return stand_in(names.emplace_back(new_name()), type_of(given));
    });
    std::string text = print(applied(*args[0], values));
    for (size_t i = 0; i < names.size(); ++i) text = with_value(print(args[i + 1]), names[i], text);
    return text;
  }
  if (!sql::is_call(*value, "list_filter list_transform filter") ||
      args.at(1)->kind != sql::ExprKind::Lambda)
    return "";
  const std::string name = new_name();
  const ExprPtr element = stand_in(name, element_type(type_of(args[0])));
  const ExprPtr position = stand_in("(" + name + "_at + 1L)", Type("BIGINT"));
  return filled("#1(#2, (#3, #3_at) -> #4)",
                {sql::is_call(*value, "list_transform") ? "transform" : "filter", print(args[0]),
                 name, print(applied(*args[1], {element, position}))});
}

}  // namespace ingot::engine::spark
