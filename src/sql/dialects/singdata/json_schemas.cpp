#include "base/ranges.h"
#include "sql/dialects/singdata/rules.h"
#include "sql/parse.h"
#include "sql/types/type_members.h"

// The document is taken apart as text, because DuckDB's JSON functions would round long decimals.
namespace ingot::sql::dialects::singdata {
namespace {

// A list of columns, such as `a INT, b STRING`, stands for a struct.
Type schema_type(const Site& site) {
  const std::string schema = site.constant_text(1, "schema");
  for (const std::string& type : {schema, "STRUCT<" + schema + ">"}) {
    try {
      const ExprPtr value = parse_expr({"CAST(NULL AS " + type + ")"}, Dialect::Singdata);
      if (value->kind == ExprKind::Cast) return Type(value->text);
    } catch (const Error&) {
      continue;
    }
  }
  throw site.refusal("cannot read its schema",
                     "Write a type, such as 'struct<a: int, b: array<string>>'.");
}

ExprPtr if_starts_with(const ExprPtr& json, const char* mark, const ExprPtr& value) {
  return case_when({call("starts_with", {json, string(mark)}), value, null()});
}

ExprPtr read_scalar(const Site& site, const ExprPtr& json, const Type& type) {
  if (type.is_json()) return call("json", {json});
  if (type.is_text()) return unquoted(json);
  if (type.is_integer()) return from_text(json, type, ExprKind::TryCast);
  if (type.is_number()) return try_cast(json, type);
  if (type.name() == "BOOLEAN")
    return expand("CASE #1 WHEN 'true' THEN true WHEN 'false' THEN false END", {json});
  if (type.is_date() || type.is_timestamp())
    return from_text(unquoted(json), type, ExprKind::TryCast);
  throw site.refusal("cannot read a value of type " + type_name(type));
}

// `json` is the text of one value. A value of another kind than `type` gives NULL.
ExprPtr read_value(const Site& site, const ExprPtr& json, const Type& type) {
  const auto read_each = [&](const char* children, const Type& element) {
    return map_elements(expand(children, {json}), type, [&](const ExprPtr& child, const Type&) {
      return read_value(site, child, element);
    });
  };
  if (type.is_list())
    return if_starts_with(json, "[",
                          read_each("_pg_json_elements(#1)::VARCHAR[]", element_type(type)));
  const Fields members = members_of(type);
  if (members.empty()) return read_scalar(site, json, type);
  if (is_map(type)) {
    const ExprPtr values = read_each("_pg_json_values(#1)::VARCHAR[]", members[1].type);
    return if_starts_with(json, "{", call("map", {call("_pg_json_keys", {json}), values}));
  }
  const auto read_field = [&](const Field& field) {
    const ExprPtr member = expand("_pg_json_key(#1, #2)::VARCHAR", {json, string(field.name)});
    return aliased(read_value(site, member, field.type), field.name);
  };
  return if_starts_with(json, "{", call("struct_pack", mapped(members, read_field)));
}

}  // namespace

ExprPtr read_json_as_type(Site& site) {
  const Type type = schema_type(site);
  const ExprPtr text =
      site.type(0).is_json() ? cast(site.arg(0), Type("VARCHAR")) : text_argument(site, 0);
  return cast(expand("invoke(lambda _json: #1, CASE WHEN json_valid(#2) THEN trim(#2, #3) END)",
                     {read_value(site, name("_json"), type), text, string(" \t\r\n")}),
              type);
}

}  // namespace ingot::sql::dialects::singdata
