#include <algorithm>

#include "sql/build.h"
#include "sql/duckdb_json/reader.h"
#include "sql/print.h"

namespace ingot::sql::duckdb_json {
namespace {

__extension__ using Wide = unsigned __int128;

std::string digits_of(const Json& number) {
  if (!number.is_object()) return number.dump();
  const bool negative = number.at("upper").is_number_integer() &&
                        !number.at("upper").is_number_unsigned() && number.at("upper") < 0;
  Wide value = Wide(number.at("upper").get<uint64_t>()) << 64U | number.at("lower").get<uint64_t>();
  if (negative) value = ~value + 1;
  std::string digits;
  do {
    digits += static_cast<char>('0' + static_cast<int>(value % 10));
  } while ((value /= 10) != 0);
  std::ranges::reverse(digits);
  return negative ? "-" + digits : digits;
}

// Written with as many digits as the user wrote, so that it has the same type.
std::string decimal_text(const Json& value, const Json& info) {
  std::string digits = digits_of(value);
  const bool negative = digits.starts_with('-');
  if (negative) digits.erase(0, 1);
  const auto width = info.value("width", size_t{0});
  digits.insert(0, width - std::min(width, digits.size()), '0');
  digits.insert(digits.size() - info.value("scale", size_t{0}), ".");
  return negative ? "-" + digits : digits;
}

std::string members(const Json& children, size_t first) {
  Strings parts;
  for (size_t i = first; i < children.size(); ++i) {
    parts.push_back(quote_name(text(children[i], "first")) + " " +
                    type_name(get(children[i], "second")));
  }
  return "(" + join(parts, ", ") + ")";
}

std::string unbound_type(const Json& info) {
  Strings modifiers;
  for (const auto& modifier : get(info, "user_type_modifiers")) {
    modifiers.push_back(to_sql(constant(modifier)));
  }
  const std::string name = text(info, "name");
  const std::string quoted = is_one_of(name, "JSON ENUM") ? upper(name) : quote_name(name);
  return modifiers.empty() ? quoted : quoted + "(" + join(modifiers, ", ") + ")";
}

}  // namespace

std::string type_name(const Json& type) {
  std::string id = text(type, "id");
  const Json& info = get(type, "type_info");
  const Json& child = get(info, "child_type");
  if (id == "DECIMAL")
    return Type::decimal({info.value("width", 0), info.value("scale", 0)}).name();
  if (id == "LIST") return type_name(child) + "[]";
  if (id == "ARRAY") return type_name(child) + "[" + get(info, "size").dump() + "]";
  if (id == "STRUCT") return id + members(get(info, "child_types"), 0);
  if (id == "UNION") return id + members(get(info, "child_types"), 1);
  if (id == "UNBOUND") return unbound_type(info);
  if (id == "TIMESTAMP_SEC") return "TIMESTAMP_S";
  if (id != "MAP") return id;
  const Json& pair = get(get(child, "type_info"), "child_types");
  return "MAP(" + type_name(get(pair[0], "second")) + ", " + type_name(get(pair[1], "second")) +
         ")";
}

ExprPtr constant(const Json& value) {
  const Json& type = get(value, "type");
  const Json& content = get(value, "value");
  const std::string id = text(type, "id");
  if (flag(value, "is_null")) return null();
  if (id == "LIST") return literal("");  // The open end of a slice.
  if (id == "VARCHAR") return string(content.get<std::string>());
  if (id == "BOOLEAN") return boolean(content == true);
  if (id == "DECIMAL") return literal(decimal_text(content, get(type, "type_info")));
  if (Type(id).is_integer()) return literal(digits_of(content));
  if (content.is_string()) return cast(string(content.get<std::string>()), Type(type_name(type)));
  if (id != "DOUBLE") throw unsupported("a constant of type " + id + " is not supported here");
  const std::string number = content.dump();
  return literal(number.find('e') == std::string::npos ? number + "e0" : number);
}

}  // namespace ingot::sql::duckdb_json
