#include "sql/rewrites/constants.h"

#include "base/ranges.h"
#include "base/text.h"

namespace ingot::sql {

std::string string_literal(const std::string& value) {
  const std::string quoted = "'" + replace_all(replace_all(value, "\\", "\\\\"), "'", "''") + "'";
  return contains(value, '\\') ? "E" + quoted : quoted;
}

std::string typed_literal(const std::optional<std::string>& value, const Type& type) {
  if (!value) return "NULL";
  if (type.is_text()) return string_literal(*value);
  if (type.digits() || type.name() == "BOOLEAN")
    return value->starts_with('-') ? "(" + *value + ")" : *value;
  // TIMESTAMP alone has a zone in Singdata's dialect.
  return "CAST(" + string_literal(*value) + " AS " +
         (type.name() == "TIMESTAMP" ? "TIMESTAMP WITHOUT TIME ZONE" : type.name()) + ")";
}

}  // namespace ingot::sql
