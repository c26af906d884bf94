#pragma once

#include "files/records.h"
#include "files/values.h"

namespace ingot::files {

/// What the values of one column look like.
class ColumnSurvey {
 public:
  void add(const Cell& cell, int64_t line);
  void add(const ColumnSurvey& other);

  /// Whether anything but a spelling of NULL was seen.
  bool has_values() const { return values_ > 0; }
  bool is_blank() const { return values_ + null_spellings_ == 0; }
  /// Whether all values are digits, some of which a number would lose.
  bool is_codes() const { return numbers_ == values_ && (signs_ & kCode) != 0; }
  bool has_long_numbers() const { return (signs_ & kLong) != 0; }
  /// The narrowest type that loses nothing.
  Type type() const;
  /// For a column that is text only because of a few values: the first of them.
  std::string odd_value() const;

  /// Unset if no value tells; Unknown if values tell both ways.
  std::optional<DecimalMark> decimal_mark() const;
  std::optional<DateOrder> date_order() const;
  /// Whether it has a number such as 1,234.
  bool has_lone_commas() const { return (signs_ & kFractionByComma) != 0; }
  /// Says how such numbers are read, which decides whether they are whole, and how dates are.
  void settle(DecimalMark mark, DateOrder order);
  /// Whether it has a date such as 01/02/2024, and nothing tells which part is the month.
  bool has_unsure_dates() const { return (signs_ & kTwoDates) != 0; }

  /// For sending it to another process.
  template <typename Visitor>
  void visit_members(Visitor& visit) {
    auto& [values, null_spellings, numbers, booleans, times, nested, signs, first_text] = *this;
    visit(values, null_spellings, numbers, booleans, times, nested, signs, first_text);
  }

 private:
  bool add_number(std::string_view text, CellKind kind);
  bool add_time(std::string_view text);

  int64_t values_ = 0;
  int64_t null_spellings_ = 0;
  int64_t numbers_ = 0;
  int64_t booleans_ = 0;
  int64_t times_ = 0;
  int64_t nested_ = 0;

  enum Sign : unsigned {
    kFraction = 1,
    /// Whole only if its one separator marks thousands.
    kFractionByPoint = 2,
    kFractionByComma = 4,
    kPoint = 8,
    kComma = 16,
    kDayFirst = 32,
    kMonthFirst = 64,
    kTimeOfDay = 128,
    kZone = 256,
    /// Digits that a number would lose: leading zeros, or too many.
    kCode = 512,
    kString = 1024,
    /// A whole number with more digits than a DOUBLE keeps.
    kLong = 2048,
    kTwoDates = 4096,
  };
  unsigned signs_ = 0;
  std::string first_text_;
};

}  // namespace ingot::files
