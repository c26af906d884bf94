#include "duck/functions/postgres/values.h"

#include "base/ranges.h"
#include "duck/functions/time_formats.h"
#include "duck/functions/variants/json_text.h"

namespace ingot::duck {
namespace postgres {

Error bad_value(std::string message) { return {ErrorKind::Data, std::move(message)}; }

Error bad_input(string_view text, string_view type, string_view remedy) {
  return bad_value(fmt::format("Could not convert string '{}' to {}{}{}", text, type,
                               remedy.empty() ? "" : ". ", remedy));
}

int64_t integer_in(string_view text) {
  const auto number = parse_integer(text);
  if (!number || !std::in_range<int32_t>(*number)) throw bad_input(text, "integer");
  return *number;
}

Numeral numeric_in(string_view text) {
  const auto number = Numeral::read(trim(text));
  if (!number) throw bad_input(text, "a finite numeric");
  return *number;
}

std::string padded(int64_t number, size_t width) {
  std::string text;
  append_digits(text, number, width);
  return text;
}

Values values_in(string_view list) {
  Values values;
  for (JsonChildren elements(list); elements.next();)
    values.push_back(text_of_json(elements.value()));
  return values;
}

}  // namespace postgres

RowFunctions postgres_functions() {
  RowFunctions all;
  for (const auto group :
       {postgres::text_functions, postgres::array_functions, postgres::byte_functions,
        postgres::pattern_functions, postgres::number_functions, postgres::time_functions,
        postgres::interval_functions, postgres::time_template_functions,
        postgres::number_template_functions, postgres::json_functions})
    append(all, group());
  return all;
}

}  // namespace ingot::duck
