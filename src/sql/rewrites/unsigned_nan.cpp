#include "sql/rewrites/unsigned_nan.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/types/type_members.h"

namespace ingot::sql {
namespace {

bool holds_floats(const Type& type) {
  if (!type.is_nested() || !type.has_lookalikes()) return type.is_float();
  if (type.is_list()) return holds_floats(element_type(type));
  return std::ranges::any_of(members_of(type), holds_floats, &Field::type);
}

ExprPtr unsigned_elements(const ExprPtr& list, const Type& element) {
  const ExprPtr parameter = name("_element");
  const ExprPtr body = with_unsigned_nan(parameter, element);
  return call("list_transform", {list, share(Expr{ExprKind::Lambda, {}, {body}, parameter->path})});
}

ExprPtr unsigned_members(const ExprPtr& value, const Type& type) {
  const Fields members = members_of(type);
  if (type.name().starts_with("MAP("))
    return call("map", {unsigned_elements(call("map_keys", {value}), members[0].type),
                        unsigned_elements(call("map_values", {value}), members[1].type)});
  Exprs fields;
  for (const auto& member : members) {
    const ExprPtr field = call("struct_extract_at", {value, integer(std::ssize(fields) + 1)});
    fields.push_back(with_unsigned_nan(field, member.type));
  }
  return call("row", fields);
}

}  // namespace

ExprPtr with_unsigned_nan(const ExprPtr& value, const Type& type) {
  if (!holds_floats(type)) return value;
  if (type.is_float()) return case_when({call("isnan", {value}), cast(string("NaN"), type), value});
  if (type.is_list()) return cast(unsigned_elements(value, element_type(type)), type);
  // A NULL value gets a NULL subscript to stay NULL, as CASE cannot return an array of fixed size.
  const ExprPtr rebuilt = cast(unsigned_members(value, type), type);
  return call("list_extract",
              {call("list_value", {rebuilt}), case_when({is_null(value), null(), integer(1)})});
}

}  // namespace ingot::sql
