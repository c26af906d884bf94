#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

// Rewrites the keys that Singdata allows in brackets, with or without quotes.
std::string path_for_duckdb(std::string_view path) {
  std::string result;
  while (!path.empty()) {
    const bool is_quoted = path.starts_with("['") || path.starts_with("[\"");
    const size_t end = is_quoted ? path.find(std::string{path[1], ']'}, 2) : path.find(']');
    if (path[0] != '[' || end == std::string_view::npos) {
      result += path[0];
      path.remove_prefix(1);
      continue;
    }
    const std::string key(is_quoted ? path.substr(2, end - 2) : path.substr(1, end - 1));
    if (!is_quoted && key.find_first_not_of("0123456789*#-") == std::string::npos) {
      result += "[" + key + "]";
    } else {
      result += key == "*" ? ".*" : ".\"" + replace_all(key, "\"", "\\\"") + "\"";
    }
    path.remove_prefix(end + (is_quoted ? 2 : 1));
  }
  return result;
}

ExprPtr key_path(const ExprPtr& key) {
  if (key->kind != ExprKind::String)
    return expand("'/' || replace(replace(#1, '~', '~0'), '/', '~1')", {key});
  return string("$.\"" + replace_all(replace_all(key->text, "\\", "\\\\"), "\"", "\\\"") + "\"");
}

// Elements count from 0.
ExprPtr subscript(Site& site) {
  const Type container = site.type(0);
  if (container.is_list())
    return expand("list_extract(#1, CASE WHEN #2 >= 0 THEN #2 + 1 END)", site.args());
  if (!container.is_json()) return nullptr;
  const bool is_key = site.type(1).is_text();
  return call("json_extract", {site.arg(0), is_key ? key_path(site.arg(1))
                                                   : expand("'$[' || #1 || ']'", {site.arg(1)})});
}

ExprPtr path_argument(const Site& site, size_t index) {
  const ExprPtr path = site.arg(index);
  return path->kind == ExprKind::String && path->text.starts_with('$')
             ? string(path_for_duckdb(path->text))
             : path;
}

bool has_wildcard(const Expr& path) {
  return path.kind == ExprKind::String &&
         (path.text.find("[*]") != std::string::npos || path.text.find(".*") != std::string::npos);
}

// Text that is not JSON gives NULL.
ExprPtr document(Site& site) {
  const bool is_text = site.type(0).is_text();
  return is_text ? try_cast(site.arg(0), Type("JSON")) : site.arg(0);
}

ExprPtr parse_document(Site& site) { return call("json", {document(site)}); }

// The matches of a wildcard are returned as one JSON array.
ExprPtr extract_json(Site& site) {
  const ExprPtr path = path_argument(site, 1);
  const ExprPtr found = call("json_extract", {site.arg(0), path});
  return has_wildcard(*path) ? call("to_json", {found}) : found;
}

// As in Spark, a wildcard that matches one value gives that value.
ExprPtr extract_text(Site& site) {
  const bool is_hives = is_call(site.original(), "get_json_object");
  const Exprs args{is_hives ? document(site) : site.arg(0), path_argument(site, 1)};
  if (!has_wildcard(*args[1])) return call("json_extract_string", args);
  return expand(
      is_hives
          ? "CASE len(#1) WHEN 0 THEN NULL WHEN 1 THEN #1[1]::VARCHAR ELSE to_json(#1)::VARCHAR END"
          : "to_json(#1)::VARCHAR",
      {call("json_extract", args)});
}

// The value is converted as CAST converts JSON.
ExprPtr extract_typed(Site& site) {
  const std::string suffix =
      upper(site.original().text.substr(std::string_view("json_extract_").size()));
  const Type type(suffix == "INT"             ? "INTEGER"
                  : suffix == "TIMESTAMP"     ? "TIMESTAMP WITH TIME ZONE"
                  : suffix == "TIMESTAMP_NTZ" ? "TIMESTAMP"
                                              : suffix);
  return converted(extract_json(site), Type("JSON"), type, ExprKind::Cast);
}

ExprPtr remove_member(Site& site) {
  return call("json_remove", {site.arg(0), path_argument(site, 1)});
}

ExprPtr normalize(Site& site) { return call("json_normalize", {document(site)}); }

ExprPtr contains_json(Site& site) {
  const ExprPtr target =
      site.arity() == 3 ? call("json_extract", {site.arg(0), path_argument(site, 2)}) : site.arg(0);
  const Type text("VARCHAR");
  return call("_json_contains",
              {cast(call("json", {target}), text), cast(call("json", {site.arg(1)}), text)});
}

ExprPtr write_json(Site& site) {
  const Type type = site.type(0);
  return expand("to_json(#1)::VARCHAR", {ready_for_json(site.arg(0), type)});
}

// JSON_ARRAY writes a decimal as a string, which keeps all its digits.
ExprPtr construct_json(Site& site) {
  Exprs values;
  for (size_t i = 0; i < site.arity(); ++i) {
    const Type type = site.type(i);
    const bool is_quoted = type.is_decimal() && is_call(site.original(), "json_array");
    values.push_back(is_quoted ? as_text(site.arg(i), type) : ready_for_json(site.arg(i), type));
  }
  return call(site.original().text, values);
}

// A schema written in JSON is DuckDB's form.
ExprPtr read_by_schema(Site& site) {
  const std::string_view schema = trim(site.arg(1)->text);
  const bool is_duckdbs =
      site.arg(1)->kind != ExprKind::String || schema.find_first_of("{[\"") == 0;
  return is_duckdbs ? site.node() : read_json_as_type(site);
}

// clang-format off
constexpr Rule kJsonRules[] = {
    handled(kSubscript, 2, subscript),
    handled("parse_json json_parse", 1, parse_document),
    handled("json_extract", 2, extract_json),
    handled("get_json_object json_extract_string", 2, extract_text),
    handled("json_remove", 2, remove_member),
    handled("json_normalize", 1, normalize),
    typed("json_contains", "**|*", contains_json),
    handled("to_json", 1, write_json),
    handled("json_array json_object", kAnyArity, construct_json),
    handled("from_json", 2, read_by_schema),
    when(&Type::is_text, "json_valid", 1, R"(CASE WHEN starts_with(ltrim(#1), '"') THEN false ELSE json_valid(#1) END)"),
    {"json_type", 1, "'JSON_' || replace(replace(replace(json_type(#1), 'UBIGINT', 'INTEGER'), 'BIGINT', 'INTEGER'), 'VARCHAR', 'STRING')"},
    handled("json_extract_bigint json_extract_boolean json_extract_date json_extract_double json_extract_float json_extract_int "
            "json_extract_timestamp json_extract_timestamp_ntz", 2, extract_typed),
    {"json_array_get", 2, "CASE WHEN #2 < 0 THEN error('JSON_ARRAY_GET counts from 0') ELSE json_extract(#1, #2::BIGINT)::VARCHAR END"},
    {"json_length", 1, "CASE WHEN json_type(#1) = 'ARRAY' THEN json_array_length(#1)::BIGINT WHEN json_type(#1) = 'OBJECT' THEN len(json_keys(#1)) "
                       "WHEN #1 IS NOT NULL THEN 1 END"},
    // Only the blanks outside strings go, so that numbers and escapes stay as they are written.
    typed("json_minify", "t", R"(CASE WHEN json_valid(#1) THEN regexp_replace(#1, '("(?:[^"\\]|\\.)*")|\s+', '\1', 'g') END)"),
    typed("json_unquote", "t", R"(CASE WHEN #1 LIKE '"%"' THEN json_extract_string(#1, '$') ELSE #1 END)"),
};
// clang-format on

}  // namespace

ExprPtr unquoted(const ExprPtr& json) { return call("json_extract_string", {json, string("$")}); }

ExprPtr ready_for_json(const ExprPtr& value, const Type& type) {
  if (type.name().find("TIME ZONE") == std::string::npos) return value;
  return cast(value, Type(replace_all(type.name(), "TIMESTAMP WITH TIME ZONE", "TIMESTAMP")));
}

std::span<const Rule> json_rules() { return kJsonRules; }

}  // namespace ingot::sql::dialects::singdata
