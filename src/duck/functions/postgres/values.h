#pragma once

#include "base/text.h"
#include "duck/functions/numeral.h"
#include "duck/functions/postgres/input.h"
#include "duck/functions/row_function.h"

/// Postgres functions that DuckDB has no equivalent of. A numeric is passed and returned as text.
namespace ingot::duck::postgres {

using std::string_view;
using Value = std::optional<std::string>;
using Values = std::vector<Value>;

RowFunctions text_functions();
RowFunctions array_functions();
RowFunctions byte_functions();
RowFunctions pattern_functions();
RowFunctions number_functions();
RowFunctions time_functions();
RowFunctions interval_functions();
RowFunctions time_template_functions();
RowFunctions number_template_functions();
RowFunctions json_functions();

Error bad_value(std::string message);
/// The error for text that is not a valid value of `type`.
Error bad_input(string_view text, string_view type, string_view remedy = {});
int64_t integer_in(string_view text);
/// Throws for text that is not a finite number.
Numeral numeric_in(string_view text);
std::string trim_scale(string_view number);
/// Pads `number` with leading zeros to `width`.
std::string padded(int64_t number, size_t width);
/// Postgres's text form of an array of one dimension, such as {a,NULL}.
std::string array_text(const Values& values);
Values read_array(string_view text);
/// Decodes a list argument, which is passed as a JSON array of strings.
Values values_in(string_view list);

}  // namespace ingot::duck::postgres
