#include "engine/spark/types.h"

#include "base/digest.h"
#include "base/text.h"

namespace ingot::engine::spark {

Type carrier_of(const Type& type) {
  const std::string& name = type.name();
  if (name.ends_with("[]")) return Type(carrier_of(element_type(type)).name() + "[]");
  if (is_one_of(name, "HUGEINT UHUGEINT UBIGINT")) return Type::decimal({38, 0});
  if (is_one_of(name, "UTINYINT USMALLINT UINTEGER")) return Type("BIGINT");
  return type.is_json() ? Type("VARCHAR") : type.storable();
}

std::string spark_type(const Type& type) {
  const Type carrier = carrier_of(type);
  const std::string& name = carrier.name();
  if (name.ends_with("[]")) return "ARRAY<" + spark_type(element_type(carrier)) + ">";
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
