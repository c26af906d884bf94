#include "files/inference/values.h"

#include <algorithm>
#include <chrono>

namespace ingot::files {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t take_digits(std::string_view& text, std::string& into) {
  const auto count = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  into.append(text.substr(0, count));
  text.remove_prefix(count);
  return count;
}

// Consumes the sign. A negative number has a leading or trailing minus, or accounting brackets.
bool take_minus(std::string_view& text) {
  if (take(text, "-") || take(text, "\xE2\x88\x92")) return true;
  if (take(text, "+") || !(text.ends_with('-') || (text.ends_with(')') && take(text, "("))))
    return false;
  text.remove_suffix(1);
  return true;
}

bool take_groups(std::string_view& text, size_t leading, DecimalMark mark, std::string& plain) {
  for (const std::string_view separator : std::initializer_list<std::string_view>{
           mark == DecimalMark::Point ? "," : ".", " ", kNoBreakSpace, "\xE2\x80\xAF", "'",
           "\xE2\x80\x99"}) {
    if (!text.starts_with(separator)) continue;
    if (leading == 0 || leading > 3 || plain[plain.size() - leading] == '0') return false;
    while (take(text, separator)) {
      if (take_digits(text, plain) != 3) return false;
    }
    break;
  }
  return true;
}

// Most numbers are digits with at most a sign and a point, and need no rewriting.
bool is_plain_number(std::string_view text, bool allows_point) {
  size_t at = text[0] == '-' ? 1 : 0;
  const size_t first = at;
  while (at < text.size() && is_digit(text[at])) ++at;
  if (at == first) return false;
  if (allows_point && at < text.size() && text[at] == '.') {
    for (++at; at < text.size() && is_digit(text[at]);) ++at;
  }
  return at == text.size();
}

// Moves the exponent into the digits, and fails if a fraction remains.
bool make_whole(std::string& number) {
  const size_t exponent_at = std::min(number.find('e'), number.size());
  const size_t digits_at = number.find_first_not_of("e+", exponent_at);
  const int64_t exponent =
      digits_at == std::string::npos ? 0 : parse_integer(number.substr(digits_at)).value_or(-1);
  if (exponent < 0 || exponent > 38) return false;
  number.resize(exponent_at);
  const size_t point = std::min(number.find('.'), number.size());
  number.erase(point, 1);
  const size_t length = point + static_cast<size_t>(exponent);
  if (number.find_first_not_of('0', length) != std::string::npos) return false;
  number.resize(length, '0');
  return true;
}

// Under an unknown convention, a value is accepted only if the two readings do not disagree.
template <typename Convention>
Reading read_either(std::string_view text, Convention given, Convention first, Convention second,
                    bool (*read)(std::string_view, Convention, std::string&), std::string& plain) {
  if (given != Convention::Unknown)
    return read(text, given, plain) ? Reading::Value : Reading::Invalid;
  if (!read(text, first, plain))
    return read(text, second, plain) ? Reading::Value : Reading::Invalid;
  thread_local std::string other;
  return read(text, second, other) && other != plain ? Reading::Ambiguous : Reading::Value;
}

Reading read_numeric(std::string_view& text, Shape shape, DecimalMark mark, std::string& buffer) {
  if (is_plain_number(text, shape == Shape::Number && mark == DecimalMark::Point))
    return Reading::Value;
  if (shape == Shape::Number && !is_digit(text.back()) &&
      is_one_of(text, "nan inf +inf -inf infinity +infinity -infinity"))
    return Reading::Value;
  const Reading reading =
      read_either(text, mark, DecimalMark::Point, DecimalMark::Comma, read_number, buffer);
  if (reading != Reading::Value) return reading;
  if (shape == Shape::Integer && !make_whole(buffer)) return Reading::Invalid;
  text = buffer;
  return reading;
}

Reading read_temporal(std::string_view& text, Shape shape, DateOrder order, std::string& buffer) {
  if (is_plain_time(text, shape)) return Reading::Value;
  const Reading reading =
      read_either(text, is_year_first(text) ? DateOrder::DayFirst : order, DateOrder::DayFirst,
                  DateOrder::MonthFirst, read_time, buffer);
  if (reading != Reading::Value) return reading;
  if (shape == Shape::Date && buffer.find_first_not_of(" 0:.Z+", kDateLength) != std::string::npos)
    return Reading::Invalid;
  if (shape == Shape::Date) buffer.resize(kDateLength);
  if (text != buffer) text = buffer;
  return reading;
}

Reading read_boolean(std::string_view& text) {
  if (text == "true" || text == "false") return Reading::Value;
  const bool is_true = is_one_of(text, "true t yes y on 1");
  if (!is_true && !is_one_of(text, "false f no n off 0")) return Reading::Invalid;
  text = is_true ? "true" : "false";
  return Reading::Value;
}

int two_digits(std::string_view text, size_t at) {
  return (text[at] - '0') * 10 + text[at + 1] - '0';
}

std::string_view without_padding(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' '; };
  if (!text.empty() && is_plain(text.front()) && is_plain(text.back())) return text;
  while (take(text, kNoBreakSpace)) {
  }
  while (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  return trim(text);
}

}  // namespace

Shape shape_of(const Type& type) {
  if (type.is_text()) return Shape::Text;
  if (type.is_number())
    return type.digits().value_or(Digits{0, 1}).scale == 0 ? Shape::Integer : Shape::Number;
  if (type.is_date()) return Shape::Date;
  if (type.is_timestamp()) return Shape::Timestamp;
  if (type.is_json() || type.is_nested()) return Shape::Json;
  if (type.name() == "BLOB") return Shape::Binary;
  return type.name() == "BOOLEAN" ? Shape::Boolean : Shape::Other;
}

bool is_plain_time(std::string_view text, Shape shape) {
  constexpr std::string_view kLayout = "0000-00-00 00:00:00";
  if (text.size() != kDateLength && (text.size() != kLayout.size() || shape == Shape::Date))
    return false;
  bool fits = true;
  // With constant bounds, the compiler unrolls these checks.
  const auto check = [&](size_t first, size_t end) {
#pragma GCC unroll 10
    for (size_t i = first; i < end; ++i)
      fits &= kLayout[i] == '0' ? is_digit(text[i]) : text[i] == kLayout[i];
  };
  check(0, kDateLength);
  if (text.size() > kDateLength) check(kDateLength, kLayout.size());
  return fits && day_in(text).ok() &&
         (text.size() == kDateLength ||
          (two_digits(text, 11) < 24 && two_digits(text, 14) < 60 && two_digits(text, 17) < 60));
}

std::chrono::year_month_day day_in(std::string_view plain) {
  return std::chrono::year(two_digits(plain, 0) * 100 + two_digits(plain, 2)) /
         two_digits(plain, 5) / two_digits(plain, 8);
}

bool spells_null(std::string_view text) {
  return text.size() <= 6 &&
         is_one_of(text, "NA N/A #N/A NULL (null) None nil NaN NaT <NA> \\N - \xE2\x80\x94");
}

bool read_number(std::string_view text, DecimalMark mark, std::string& plain) {
  plain.assign(take_minus(text) ? "-" : "");
  size_t digits = take_digits(text, plain);
  if (!take_groups(text, digits, mark, plain)) return false;
  if (take(text, mark == DecimalMark::Point ? "." : ",")) {
    plain += digits == 0 ? "0." : ".";
    digits += take_digits(text, plain);
  }
  if (take(text, "e") || take(text, "E")) {
    plain += take(text, "-") ? "e-" : "e";
    if (!plain.ends_with('-')) take(text, "+");
    if (take_digits(text, plain) == 0) return false;
  }
  return digits > 0 && text.empty();
}

Reading read_value(std::string_view& text, Shape shape, Conventions conventions,
                   std::string& buffer) {
  std::string_view value = without_padding(text);
  if (value.empty()) return Reading::Null;
  Reading reading = Reading::Invalid;
  switch (shape) {
    case Shape::Integer:
    case Shape::Number:
      reading = read_numeric(value, shape, conventions.decimal_mark, buffer);
      break;
    case Shape::Date:
    case Shape::Timestamp:
      reading = read_temporal(value, shape, conventions.date_order, buffer);
      break;
    case Shape::Boolean: reading = read_boolean(value); break;
    default: reading = spells_null(value) ? Reading::Null : Reading::Value;
  }
  if (reading == Reading::Value) text = value;
  return reading == Reading::Invalid && spells_null(value) ? Reading::Null : reading;
}

std::string misfit_message(std::string_view text, Shape shape, Reading reading) {
  const bool is_number = shape == Shape::Integer || shape == Shape::Number;
  const std::string value = "'" + std::string(text) + "' ";
  if (reading == Reading::Ambiguous) {
    return value +
           (is_number
                ? "may have a decimal or a thousands separator; set DECIMAL_SEPARATOR = '.' or ','"
                : "may have the day or the month first; set DATE_FORMAT = 'DD/MM/YYYY' or "
                  "'MM/DD/YYYY', or a contract's source.options.date_format");
  }
  if (is_number)
    return value + (shape == Shape::Integer ? "is not a whole number" : "is not a number");
  return value + (shape == Shape::Date        ? "is not a date"
                  : shape == Shape::Timestamp ? "is not a date and time"
                                              : "is neither true nor false");
}

}  // namespace ingot::files
