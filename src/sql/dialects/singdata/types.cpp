#include "base/ranges.h"
#include "sql/dialects/singdata/rules.h"
#include "sql/types/type_members.h"

namespace ingot::sql::dialects::singdata {

bool is_map(const Type& type) { return type.name().starts_with("MAP(") && !type.is_list(); }
bool is_binary(const Type& type) { return type.name() == "BLOB"; }
bool is_instant(const Type& type) { return type.name() == "TIMESTAMP WITH TIME ZONE"; }

std::string type_name(const Type& type) {
  static const std::map<std::string, std::string> names{
      {"INTEGER", "int"},
      {"HUGEINT", "decimal(38,0)"},
      {"VARCHAR", "string"},
      {"BLOB", "binary"},
      {"TIMESTAMP", "timestamp_ntz"},
      {"TIMESTAMP WITH TIME ZONE", "timestamp_ltz"},
      {"\"NULL\"", "void"}};
  if (type.is_list()) return "array<" + type_name(element_type(type)) + ">";
  const Strings members = mapped(members_of(type), [&](const Field& member) {
    return (is_map(type) ? "" : member.name + ":") + type_name(member.type);
  });
  if (!members.empty()) return (is_map(type) ? "map<" : "struct<") + join(members, ",") + ">";
  return names.contains(type.name()) ? names.at(type.name()) : lower(type.name());
}

}  // namespace ingot::sql::dialects::singdata
