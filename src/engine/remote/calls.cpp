#include <utility>

#include "base/ranges.h"
#include "engine/remote/expressions.h"
#include "sql/build.h"
#include "sql/functions.h"

namespace ingot::engine::remote {
namespace {

/// The translation of a function, for arguments of certain kinds.
struct Rule {
  std::string_view names;
  /// A letter for each argument: t for text, i for an integer, e for an exact number, f for any
  /// number as a float, l for a list.
  std::string_view kinds;
  std::string_view pattern;
};

// clang-format off
constexpr Rule kRules[] = {
    {"abs", "e", "ABS(#1)"}, {"abs", "f", "ABS(#1)"},
    {"sign", "f", "CASE WHEN @is_nan(#1) OR #1 = 0 THEN 0 WHEN #1 > 0 THEN 1 WHEN #1 < 0 THEN -1 END"},
    {"floor ceil ceiling trunc round", "i", "#1"},
    {"floor", "e", "FLOOR(#1)"}, {"floor", "f", "FLOOR(#1)"}, {"ceil ceiling", "e", "CEIL(#1)"}, {"ceil ceiling", "f", "CEIL(#1)"},
    {"trunc", "e", "TRUNC(#1)"}, {"trunc", "f", "TRUNC(#1)"},
    {"round", "e", "ROUND(#1)"}, {"round", "f", "ROUND(#1)"},
    {"sqrt", "f", "CASE WHEN #1 < 0 THEN CAST('NaN' AS @double) ELSE SQRT(ABS(#1)) END"}, {"ln", "f", "@ln(#1)"}, {"log log10", "f", "(@ln(#1) / LN(10))"},
    {"exp", "f", "EXP(#1)"}, {"pow power", "ff", "POWER(#1, #2)"},
    {"isnan", "f", "@is_nan(#1)"}, {"isinf", "f", "(ABS(#1) = CAST('inf' AS @double))"}, {"isfinite", "f", "(ABS(#1) < CAST('inf' AS @double))"},
    {"length len char_length character_length", "t", "LENGTH(#1)"}, {"length len array_length", "l", "@list_size(#1)"},
    {"lower lcase", "t", "LOWER(#1)"}, {"upper ucase", "t", "UPPER(REPLACE(#1, 'ß', 'ẞ'))"},
    {"replace", "ttt", "REPLACE(#1, #2, #3)"},
    {"contains", "tt", "(@position(#1, #2) > 0)"}, {"strpos instr position", "tt", "@position(#1, #2)"},
    {"starts_with prefix", "tt", "@starts_with(#1, #2)"}, {"ends_with suffix", "tt", "@ends_with(#1, #2)"},
    {"left", "ti", "LEFT(#1, CASE WHEN #2 < 0 THEN GREATEST(LENGTH(#1) + #2, 0) ELSE #2 END)"},
    {"right", "ti", "RIGHT(#1, CASE WHEN #2 < 0 THEN GREATEST(LENGTH(#1) + #2, 0) ELSE #2 END)"},
    {"substr substring", "ti", "SUBSTR(#1, GREATEST(CASE WHEN #2 < 0 THEN LENGTH(#1) + #2 + 1 ELSE #2 END, 1))"},
    {"repeat", "ti", "REPEAT(#1, GREATEST(#2, 0))"},
    {"lpad", "tit", "LPAD(#1, GREATEST(#2, 0), #3)"}, {"rpad", "tit", "RPAD(#1, GREATEST(#2, 0), #3)"},
    {"md5", "t", "@md5(#1)"}, {"sha256", "t", "@sha256(#1)"},
    {"uuid gen_random_uuid", "", "@uuid"},
    {"range", "i", "@range(#1)"},
    {"json_valid", "t", "CASE WHEN #1 IS NOT NULL THEN @is_json(#1) END"},
};
// clang-format on

bool is_of_kind(const Type& type, char kind) {
  switch (kind) {
    case 't': return is_textual(type);
    case 'i': return type.is_integer();
    case 'e': return type.digits().has_value();
    case 'f': return type.is_number();
    default: return type.is_list();
  }
}

// The steps of a JSON path or pointer, as both warehouses write them after their root. Unset for a
// wildcard, or an index from the end.
std::optional<std::string> json_steps(const std::string& path) {
  const auto key = [](const std::string& name) { return ".\"" + name + '"'; };
  if (path.find_first_of("*#\\'") != std::string::npos) return std::nullopt;
  if (!path.starts_with('$') && (contains(path, '"') || contains(path, '~'))) return std::nullopt;
  if (!path.starts_with('$') && !path.starts_with('/')) return key(path);
  std::string steps;
  for (size_t at = path.starts_with('$') ? 1 : 0; at < path.size();) {
    const bool is_quoted = path.compare(at, 2, ".\"") == 0;
    const size_t end = std::min(is_quoted ? path.find('"', at + 2) + 1
                                          : path.find_first_of(path[0] == '/' ? "/" : ".[", at + 1),
                                path.size());
    if (end <= at + 1 || path.compare(at, 2, "[-") == 0) return std::nullopt;
    steps += is_quoted || path[at] == '[' ? path.substr(at, end - at)
                                          : key(path.substr(at + 1, end - at - 1));
    at = end;
  }
  return steps;
}

}  // namespace

std::string ExpressionPrinter::call(const ExprPtr& value) {
  if (value->window) return window_function(value);
  if (sql::is_aggregate(*value)) return aggregate(value);
  for (const auto translate : {&ExpressionPrinter::generic_call, &ExpressionPrinter::text_call,
                               &ExpressionPrinter::regex_call, &ExpressionPrinter::time_call,
                               &ExpressionPrinter::list_call, &ExpressionPrinter::json_call,
                               &ExpressionPrinter::mask_call, &ExpressionPrinter::by_rule}) {
    if (std::string text = (this->*translate)(value); !text.empty()) return text;
  }
  const Strings types = mapped(value->args, [&](const ExprPtr& arg) {
    return arg->kind == sql::ExprKind::Lambda ? "lambda" : type_of(arg).name();
  });
  throw refused(value->text + "(" + join(types, ", ") + ")");
}

std::string ExpressionPrinter::by_rule(const ExprPtr& value) {
  for (const Rule& rule : kRules) {
    if (!sql::is_call(*value, rule.names) || rule.kinds.size() != value->args.size()) continue;
    Strings arguments;
    for (const ExprPtr& arg : value->args) {
      const char kind = rule.kinds[arguments.size()];
      if (!is_of_kind(type_of(arg), kind)) break;
      arguments.push_back(as(arg, kind == 'f' ? Type("DOUBLE") : type_of(arg)));
    }
    if (arguments.size() == rule.kinds.size()) return sql(rule.pattern, arguments);
  }
  return "";
}

Strings ExpressionPrinter::members_of(const Exprs& values) {
  const Strings plain = mapped(values, [&](const ExprPtr& value) { return print(value); });
  Strings named;
  for (const std::string& value : plain) {
    const std::string name = "m" + std::to_string(named.size());
    named.push_back(sql("@row_member(#1, #2, #3)", {dialect_.string(name), value, name}));
  }
  return {join(plain, ", "), join(named, ", ")};
}

std::string ExpressionPrinter::generic_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  if (sql::is_call(*value, "coalesce ifnull"))
    return args.size() == 1 ? print(args[0])
                            : "COALESCE(" + join(all_as(args, type_of(value)), ", ") + ")";
  if (sql::is_call(*value, "nullif"))
    return print(sql::case_when({sql::equal(args.at(0), args.at(1)), sql::null(), args[0]}));
  if (sql::is_call(*value, "mod") && args.size() == 2)
    return print(sql::infix(args[0], "%", args[1]));
  // DuckDB's GREATEST and LEAST skip NULLs, so each argument falls back on the others.
  if (sql::is_call(*value, "greatest least") && !type_of(value).is_list()) {
    const Strings all = all_as(args, type_of(value));
    const Strings each = mapped(all, [&](const std::string& own) {
      return sql("COALESCE(#1, #2)", {own, join(all, ", ")});
    });
    const bool skips_nan =
        sql::is_call(*value, "least") && type_of(value).is_float() && dialect_.has("float_above");
    if (!skips_nan || args.size() == 1)
      return args.size() == 1 ? all[0] : upper(value->text) + "(" + join(each, ", ") + ")";
    const ExprPtr rest = sql::with_args(value, {args.begin() + 1, args.end()});
    return as(sql::case_when(
                  {sql::infix(rest, "<", args[0]), rest, sql::call("coalesce", {args[0], rest})}),
              type_of(value));
  }
  if (sql::is_call(*value, "round") && args.size() == 2) {
    const std::string digits =
        as(sql::integer(duck::as_integer(constant_text(args[1]))), Type("INTEGER"));
    if (type_of(value).is_float())
      return sql("(ROUND(#1 * POWER(10, #2)) / POWER(10, #2))", {print(args[0]), digits});
    return sql(type_of(value).is_integer() ? "CAST(ROUND(#1, #2) AS #3)" : "ROUND(#1, #2)",
               {print(args[0]), digits, dialect_.value_type(type_of(value))});
  }
  if (sql::is_call(*value, "hash") && sql::is_approximate(*value))
    return sql("@hash(#1, #2)", members_of(args));
  if (!sql::is_call(*value, "try")) return "";
  const bool was_trying = std::exchange(is_trying_, true);
  std::string text = print(with_tested_casts(args.at(0)));
  is_trying_ = was_trying;
  return text;
}

std::string ExpressionPrinter::list_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  if (sql::is_call(*value, "list_value list_pack")) {
    const Type element = element_type(type_of(value));
    const Strings elements = mapped(
        all_as(args, element), [&](const std::string& own) { return sql("@element(#1)", {own}); });
    return sql("@list(#1, #2)", {join(elements, ", "), dialect_.value_type(element)});
  }
  if (sql::is_call(*value, "string_split str_split split string_to_array") &&
      !constant_text(args.at(1)).value_or("").empty())
    return sql("@split(#1, #2)", all_as(args, Type("VARCHAR")));
  if (!sql::is_call(*value, "list_extract list_element array_extract") ||
      !type_of(args[0]).is_list())
    return "";
  const int64_t index = duck::as_integer(constant_text(args.at(1)));
  if (index < 1) throw refused("an index from the end of a list");
  return sql("@list_element(#1, #2, #3)",
             {print(args[0]), std::to_string(index - 1), dialect_.value_type(type_of(value))});
}

std::string ExpressionPrinter::json_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  if (sql::is_call(*value, "to_json") && (type_of(args[0]).is_list() || type_of(args[0]).is_text()))
    return sql(type_of(args[0]).is_list() ? "@list_json(#1)" : "@text_json(#1)", {print(args[0])});
  if (sql::is_call(*value, "json_type") && args.size() == 1)
    return sql(
        "CASE @piece(#1, '([^[:space:]])') WHEN '[' THEN 'ARRAY' WHEN '{' THEN 'OBJECT' WHEN '\"' "
        "THEN 'VARCHAR' WHEN 'n' THEN 'NULL' WHEN 't' THEN 'BOOLEAN' WHEN 'f' THEN 'BOOLEAN' "
        "ELSE CASE WHEN @matches(#1, '^.*[.eE].*$') THEN 'DOUBLE' WHEN @position(#1, '-') > 0 THEN "
        "'BIGINT' WHEN #1 IS NOT NULL THEN 'UBIGINT' END END",
        {as(args[0], Type("JSON"))});
  if (!sql::is_call(*value, "json_extract_string") || args.size() != 2 ||
      !type_of(args[1]).is_text())
    return "";
  const std::string path = constant_text(args[1]).value_or("");
  const std::string json = as(args[0], Type("JSON"));
  // The list may be a subquery, which an enclosing CASE need not keep from running. So only the
  // test before it can fail.
  if (path == "$[*]")
    return sql("CASE WHEN #1 IS NOT NULL THEN #2 END",
               {json, try_cast(print(sql::try_cast(args[0], Type("JSON"))), Type("JSON"),
                               type_of(value))});
  const std::optional<std::string> steps = json_steps(path);
  if (!steps) throw refused("the JSON path " + path);
  return sql("@json_text(#1, #2)",
             {json, dialect_.string(replace_all(sql("@json_root"), "'", "") + *steps)});
}

}  // namespace ingot::engine::remote
