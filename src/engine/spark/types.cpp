#include "engine/spark/types.h"

#include "base/digest.h"
#include "base/ranges.h"
#include "base/text.h"
#include "sql/print.h"
#include "sql/types/type_members.h"

namespace ingot::engine::spark {

namespace {

// Only a column's own map is turned into entries when it is written to a file.
Type inner_carrier(const Type& type) {
  if (is_map(type)) throw refusal("a map inside a list, a struct or a map");
  return carrier_of(type);
}

Type struct_of(const Fields& members) {
  const auto declared = [](const Field& member) {
    return sql::quote_name(member.name) + " " + inner_carrier(member.type).name();
  };
  return Type("STRUCT(" + join(mapped(members, declared), ", ") + ")");
}

}  // namespace

bool is_map(const Type& type) { return type.name().starts_with("MAP(") && !type.is_list(); }
bool is_struct(const Type& type) { return type.name().starts_with("STRUCT(") && !type.is_list(); }

Fields entry_of(const Type& map) {
  const Fields members = sql::members_of(map);
  return {{"key", members.at(0).type}, {"value", members.at(1).type}};
}

std::string member_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c >= 0x80;
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain))
    throw refusal("the field name '" + name + "'");
  return "`" + name + "`";
}

Type carrier_of(const Type& type) {
  const std::string& name = type.name();
  if (name.ends_with("[]")) return Type(inner_carrier(element_type(type)).name() + "[]");
  if (is_map(type)) return Type(struct_of(entry_of(type)).name() + "[]");
  if (is_struct(type)) return struct_of(sql::members_of(type));
  if (is_one_of(name, "HUGEINT UHUGEINT UBIGINT")) return Type::decimal({38, 0});
  if (is_one_of(name, "UTINYINT USMALLINT UINTEGER")) return Type("BIGINT");
  return type.is_json() ? Type("VARCHAR") : type.storable();
}

std::string spark_type(const Type& type) {
  const Type carrier = carrier_of(type);
  const std::string& name = carrier.name();
  if (name.ends_with("[]")) return "ARRAY<" + spark_type(element_type(carrier)) + ">";
  if (is_struct(carrier)) {
    const auto declared = [](const Field& member) {
      return member_name(member.name) + ": " + spark_type(member.type);
    };
    return "STRUCT<" + join(mapped(sql::members_of(carrier), declared), ", ") + ">";
  }
  if (carrier.is_decimal() ||
      is_one_of(name, "BOOLEAN TINYINT SMALLINT INTEGER BIGINT FLOAT DOUBLE DATE"))
    return name;
  if (name == "VARCHAR") return "STRING";
  if (name == "BLOB") return "BINARY";
  if (name == "TIMESTAMP") return "TIMESTAMP_NTZ";
  if (name == "TIMESTAMP WITH TIME ZONE") return "TIMESTAMP_LTZ";
  throw refusal("the type " + name);
}

// Spark substitutes ${name} before it parses quotes, so a dollar is escaped too.
std::string spark_string(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    const bool is_special =
        c == '\\' || c == '\'' || c == '$' || c == '#' || static_cast<unsigned char>(c) < ' ';
    quoted += is_special ? "\\u00" + to_hex({&c, 1}) : std::string(1, c);
  }
  return quoted + "'";
}

Error refusal(const std::string& what) {
  return unsupported(what + " has no faithful translation for Spark",
                     "docs/scaling-out.md lists what Spark runs.");
}

}  // namespace ingot::engine::spark
