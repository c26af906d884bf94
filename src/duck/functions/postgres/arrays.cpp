#include "base/ranges.h"
#include "duck/functions/postgres/values.h"
#include "duck/functions/unicode.h"

// Postgres's text form of arrays.
namespace ingot::duck::postgres {
namespace {

std::string show_array(string_view list) { return array_text(values_in(list)); }

// Takes one element from the front of `rest`, up to its comma.
Value array_element(string_view& rest, string_view whole) {
  rest = trim(rest);
  const bool is_quoted = rest.starts_with('"');
  std::string value;
  size_t at = is_quoted ? 1 : 0;
  for (; at < rest.size() && rest[at] != (is_quoted ? '"' : ','); ++at) {
    if (!is_quoted && contains(string_view("{}\""), rest[at]))
      throw bad_input(whole, "an array of one dimension");
    value += rest[at] == '\\' && at + 1 < rest.size() ? rest[++at] : rest[at];
  }
  if (is_quoted ? at == rest.size() : at == 0) throw bad_input(whole, "an array");
  const bool is_null = same_name(trim(rest.substr(0, at)), "NULL");
  rest = trim(rest.substr(is_quoted ? at + 1 : at));
  return is_null ? Value() : is_quoted ? value : std::string(trim(value));
}

// Without a delimiter, each character is an element.
Values string_to_array(string_view text, std::optional<string_view> delimiter,
                       std::optional<string_view> null_text) {
  Values fields;
  for (size_t at = 0; at < text.size() + (delimiter && !text.empty() ? 1 : 0);) {
    const size_t end = !delimiter           ? at + width_of(text.substr(at), 1)
                       : delimiter->empty() ? text.size()
                                            : std::min(text.find(*delimiter, at), text.size());
    const string_view field = text.substr(at, end - at);
    fields.push_back(field == null_text ? Value() : std::string(field));
    at = end + (delimiter ? std::max<size_t>(delimiter->size(), 1) : 0);
  }
  return fields;
}

}  // namespace

std::string array_text(const Values& values) {
  const auto shown = [](const Value& value) -> std::string {
    if (!value) return "NULL";
    const bool is_plain = !value->empty() && !same_name(*value, "NULL") &&
                          value->find_first_of("{},\"\\ \t\n\r\v\f") == std::string::npos;
    return is_plain ? *value
                    : '"' + replace_all(replace_all(*value, "\\", "\\\\"), "\"", "\\\"") + '"';
  };
  return "{" + join(mapped(values, shown), ",") + "}";
}

Values read_array(string_view text) {
  string_view rest = trim(text);
  if (!rest.starts_with('{') || !rest.ends_with('}')) throw bad_input(text, "an array");
  rest = trim(rest.substr(1, rest.size() - 2));
  Values values;
  while (!rest.empty()) {
    if (!values.empty() && !rest.starts_with(',')) throw bad_input(text, "an array");
    rest.remove_prefix(values.empty() ? 0 : 1);
    values.push_back(array_element(rest, text));
  }
  return values;
}

RowFunctions array_functions() {
  return {row_function<show_array>("_pg_show_array"), row_function<read_array>("_pg_read_array"),
          row_function<string_to_array>("_pg_string_to_array")};
}

}  // namespace ingot::duck::postgres
