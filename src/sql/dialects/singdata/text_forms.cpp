#include "sql/dialects/singdata/rules.h"
#include "sql/types/type_members.h"

namespace ingot::sql::dialects::singdata {
namespace {

// An interval is written either as years and months, 2-5, or as days and a time, 3
// 04:05:06.000000000.
constexpr std::string_view kIntervalText =
    "CASE WHEN #2 <> 0 THEN printf('%s%d-%d', CASE WHEN #2 < 0 THEN '-' ELSE '' END, "
    "abs(#2) // 12, abs(#2) % 12) ELSE printf('%s%d %s000', CASE WHEN #1 < 0 THEN '-' ELSE '' END, "
    "abs(#1) // 86400000000, strftime(make_timestamp(abs(#1)), '%H:%M:%S.%f')) END";

ExprPtr member_text(const ExprPtr& value, const Type& type) {
  return call("coalesce", {as_text(value, type), string("null")});
}

ExprPtr map_text(const ExprPtr& value, const Type& type) {
  const Fields members = members_of(type);
  const ExprPtr entries = map_elements(
      call("map_entries", {value}), Type(type.name() + "[]"),
      [&](const ExprPtr& entry, const Type& /*type*/) {
        return expand("#1 || ' -> ' || #2",
                      {member_text(expand("(#1)['key']", {entry}), members[0].type),
                       member_text(expand("(#1)['value']", {entry}), members[1].type)});
      });
  return expand("'{' || array_to_string(#1, ', ') || '}'", {entries});
}

ExprPtr struct_text(const ExprPtr& value, const Fields& members) {
  Exprs parts{string(", ")};
  for (const auto& member : members)
    parts.push_back(
        member_text(call("struct_extract_at", {value, integer(std::ssize(parts))}), member.type));
  return null_if_any_is({value}, expand("'{' || #1 || '}'", {call("concat_ws", parts)}));
}

}  // namespace

ExprPtr map_elements(const ExprPtr& list, const Type& type,
                     const std::function<ExprPtr(const ExprPtr&, const Type&)>& change) {
  // An inner list has a shorter type name, so nested lambdas get different parameter names.
  const std::string parameter = "_e" + std::to_string(type.name().size());
  const ExprPtr body = change(name(parameter), element_type(type));
  if (body->kind == ExprKind::Name) return list;
  return call("list_transform", {list, share(Expr{ExprKind::Lambda, {}, {body}, {parameter}})});
}

ExprPtr as_text(const ExprPtr& value, const Type& type) {
  if (type.is_text()) return value;
  if (type.is_json()) return unquoted(value);
  if (is_binary(type)) return call("decode", {value});
  if (is_instant(type)) return expand("#1::TIMESTAMP::VARCHAR", {value});
  if (type.is_float()) return call("_java_float_text", {value, boolean(type.name() == "FLOAT")});
  if (type.name() == "INTERVAL")
    return expand(kIntervalText,
                  {call("epoch_us", {value}), expand("year(#1) * 12 + month(#1)", {value})});
  if (type.is_list())
    return expand("'[' || array_to_string(#1, ', ') || ']'",
                  {map_elements(value, type, member_text)});
  if (is_map(type)) return map_text(value, type);
  if (const Fields members = members_of(type); !members.empty()) return struct_text(value, members);
  // DuckDB leaves out the zero before the point where the type has no room for it.
  const Digits digits = type.digits().value_or(Digits{1, 0});
  if (digits.precision == digits.scale) return expand("replace(#1::VARCHAR, '.', '0.')", {value});
  return cast(value, Type("VARCHAR"));
}

ExprPtr text_argument(Site& site, size_t index) {
  const Type type = site.type(index);
  return as_text(site.arg(index), type);
}

}  // namespace ingot::sql::dialects::singdata
