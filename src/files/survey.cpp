#include "files/survey.h"
#include <algorithm>

namespace ingot::files {
namespace {

/// Of a DOUBLE.
constexpr size_t kExactDigits = 15;

bool has_fraction(std::string_view plain) {
  return plain.find_first_of(".e") != std::string_view::npos;
}

// Postcodes, telephone numbers and long ids.
bool is_code(std::string_view text, const std::string& plain) {
  if (has_leading_zero(text)) return true;
  if (has_fraction(plain)) return plain.find_first_of(".e") > kExactDigits + 1;
  return !parse_integer(plain) || text.find(' ') != std::string_view::npos ||
         (text[0] == '+' && text.size() > 7);
}

}  // namespace

void ColumnSurvey::add(const Cell& cell, int64_t line) {
  const std::string_view text = trim(cell.text);
  if (text.empty()) return;
  // The commonest value needs none of the tests below.
  if (cell.kind == CellKind::Bare && text.size() <= kExactDigits && text[0] != '0' &&
      std::ranges::all_of(text, is_digit)) {
    ++values_;
    ++numbers_;
    return;
  }
  if (spells_null(text)) return static_cast<void>(++null_spellings_);
  ++values_;
  if (cell.kind == CellKind::Nested) {
    ++nested_;
  } else if (cell.kind != CellKind::String && is_one_of(text, "true false")) {
    ++booleans_;
  } else if (!add_number(text, cell.kind) && !add_time(text) && first_text_.empty()) {
    first_text_ = "line " + std::to_string(line) + " has '" + std::string(text) + "'";
  }
}

bool ColumnSurvey::add_number(std::string_view text, CellKind kind) {
  thread_local std::string by_point;
  thread_local std::string by_comma;
  const bool fits_point = read_number(text, DecimalMark::Point, by_point);
  const bool fits_comma =
      kind != CellKind::Exact && read_number(text, DecimalMark::Comma, by_comma);
  if (!fits_point && !fits_comma) return false;
  ++numbers_;
  const std::string& plain = fits_point ? by_point : by_comma;
  if (kind == CellKind::String) signs_ |= kString;
  if (is_code(text, plain)) signs_ |= kCode;
  if (!has_fraction(plain) && plain.size() > kExactDigits) signs_ |= kLong;
  if (fits_point && fits_comma && by_point != by_comma) {
    signs_ |= has_fraction(by_point) ? kFractionByPoint : kFractionByComma;
    return true;
  }
  if (has_fraction(plain)) signs_ |= kFraction;
  if (fits_point != fits_comma && kind != CellKind::Exact) signs_ |= fits_point ? kPoint : kComma;
  return true;
}

bool ColumnSurvey::add_time(std::string_view text) {
  thread_local std::string plain;
  const bool fits_day = read_time(text, DateOrder::DayFirst, plain);
  thread_local std::string other;
  const bool fits_month = read_time(text, DateOrder::MonthFirst, fits_day ? other : plain);
  if (!fits_day && !fits_month) return false;
  ++times_;
  if (fits_day != fits_month) signs_ |= fits_day ? kDayFirst : kMonthFirst;
  if (fits_day && fits_month && plain != other) signs_ |= kTwoDates;
  if (plain.size() > kDateLength) signs_ |= kTimeOfDay;
  if (plain.find_first_of("+-", kDateLength) != std::string::npos) signs_ |= kZone;
  return true;
}

void ColumnSurvey::settle(DecimalMark mark, DateOrder order) {
  if (order != DateOrder::Unknown) signs_ &= ~kTwoDates;
  const unsigned fractions = (mark == DecimalMark::Comma ? 0U : kFractionByPoint) |
                             (mark == DecimalMark::Point ? 0U : kFractionByComma);
  if ((signs_ & fractions) != 0) signs_ |= kFraction;
}

void ColumnSurvey::add(const ColumnSurvey& other) {
  values_ += other.values_;
  null_spellings_ += other.null_spellings_;
  numbers_ += other.numbers_;
  booleans_ += other.booleans_;
  times_ += other.times_;
  nested_ += other.nested_;
  signs_ |= other.signs_;
  if (first_text_.empty()) first_text_ = other.first_text_;
}

Type ColumnSurvey::type() const {
  const auto has = [&](Sign sign) { return (signs_ & sign) != 0; };
  if (nested_ > 0) return Type("JSON");
  if (values_ == 0) return Type("VARCHAR");
  if (booleans_ == values_) return Type("BOOLEAN");
  if (numbers_ == values_ && !has(kCode) && !has(kString) && !(has(kLong) && has(kFraction)))
    return Type(has(kFraction) ? "DOUBLE" : "BIGINT");
  if (times_ < values_) return Type("VARCHAR");
  return Type(has(kZone) ? "TIMESTAMP WITH TIME ZONE" : has(kTimeOfDay) ? "TIMESTAMP" : "DATE");
}

std::string ColumnSurvey::odd_value() const {
  const bool is_mostly_typed =
      2 * std::max<int64_t>(
              {(signs_ & (kCode | kString)) == 0 ? numbers_ : 0, times_, booleans_}) >=
      values_;
  return is_mostly_typed ? first_text_ : "";
}

std::optional<DecimalMark> ColumnSurvey::decimal_mark() const {
  const unsigned seen = 2 * numbers_ < values_ ? 0 : signs_ & (kPoint | kComma);
  if (seen == 0) return std::nullopt;
  return seen == kPoint   ? DecimalMark::Point
         : seen == kComma ? DecimalMark::Comma
                          : DecimalMark::Unknown;
}

std::optional<DateOrder> ColumnSurvey::date_order() const {
  const unsigned seen = 2 * times_ < values_ ? 0 : signs_ & (kDayFirst | kMonthFirst);
  if (seen == 0) return std::nullopt;
  return seen == kDayFirst     ? DateOrder::DayFirst
         : seen == kMonthFirst ? DateOrder::MonthFirst
                               : DateOrder::Unknown;
}

}  // namespace ingot::files
