#include "server/postgres/arrays.h"

#include "base/ranges.h"
#include "duck/functions/postgres/values.h"

namespace ingot::server::postgres {

std::optional<std::string> array_to_wire(const std::string& list, query::PgOid element,
                                         query::PgOid promised, Encoding encoding) {
  duck::Row values = duck::postgres::values_in(list);
  for (duck::Cell& value : values) {
    if (!value) continue;
    value = to_wire_as(*value, element, promised, encoding);
    if (!value) return std::nullopt;
  }
  if (encoding == Encoding::Text) return duck::postgres::array_text(values);
  std::string bytes = encoded(values.empty() ? 0 : 1, 4) +
                      encoded(contains(values, duck::Cell()) ? 1 : 0, 4) +
                      encoded(static_cast<int>(promised), 4);
  if (!values.empty()) bytes += encoded(std::ssize(values), 4) + encoded(1, 4);
  for (const duck::Cell& value : values) bytes += sized(value);
  return bytes;
}

duck::Row binary_elements(const std::string& bytes) {
  Reader in(bytes);
  const int64_t dimensions = in.integer(4);
  in.bytes(8);  // Whether any element is NULL, and the elements' type.
  if (dimensions == 0) return {};
  if (dimensions != 1)
    throw unsupported("an array of several dimensions cannot be sent", "Send it as JSON.");
  const int64_t count = in.integer(4);
  in.bytes(4);  // The first index.
  duck::Row values;
  while (std::ssize(values) < count) values.push_back(in.sized());
  return values;
}

std::string array_constant(const std::string& text, const query::PgType& type, sql::Dialect dialect,
                           Strings& warnings) {
  const query::PgOid element = type.element.value_or(query::PgOid::Text);
  const duck::Row values = duck::postgres::read_array(text);
  const Strings constants = mapped(values, [&](const duck::Cell& value) {
    return as_constant(value, static_cast<int>(element), Encoding::Text, dialect, warnings);
  });
  const std::string list = "list_value(" + join(constants, ", ") + ")";
  // A cast to numeric, which has no digits, would round the elements in some dialects.
  const bool has_values =
      std::ranges::any_of(values, [](const duck::Cell& value) { return value.has_value(); });
  return element == query::PgOid::Numeric && has_values
             ? list
             : "CAST(" + list + " AS " + cast_name(type) + ")";
}

}  // namespace ingot::server::postgres
