#pragma once

#include "files/formats/records.h"
#include "files/inference/collisions.h"
#include "files/inference/spellings.h"

namespace ingot::files {

/// The conventions for reading one column, as the whole file and the options decide them.
struct ColumnContext {
  /// How likely a comma between digits is to be a decimal mark.
  enum class Commas : uint8_t { Usual, Unusual, BesidePoints };

  Conventions conventions;
  /// Whether an option set the convention, in which case it is not reported as a guess.
  bool is_mark_given = false;
  bool is_order_given = false;
  Commas commas = Commas::Usual;
};

/// An interpretation of a column's cells that may be wrong or lossy, and is reported to the user.
struct Guess {
  /// Identifies the kind of guess, so that each is reported once. It is stored in warehouses.
  std::string kind;
  /// A clause for the notice, with an example.
  std::string text;
};

/// Collects what the cells of one column look like, and infers the column's type from that.
class ColumnInference {
 public:
  void add(const Cell& cell, int64_t line);
  /// A faster `add`, for a cell that has already been read as `shape`, with the spelling `plain`.
  void add_read(const Cell& cell, std::string_view plain, Shape shape);
  void add(const ColumnInference& other);

  /// Whether anything but a spelling of NULL was seen.
  bool has_values() const { return values_ > 0; }
  bool is_blank() const { return values_ + null_spellings_ == 0; }
  /// Whether all values look like numbers, but some are marked as text or would lose digits.
  bool is_codes() const;
  bool has_long_numbers() const { return has(kLong); }
  bool has_fractions() const { return has(kFraction); }
  bool has_truth_letters() const { return letters_ > 0; }
  /// The narrowest type that holds each value.
  Type value_type() const;
  /// Like `value_type`, but text if that type would merge distinct cells or rest on a doubtful
  /// guess.
  Type type() const;
  /// Why a column that mostly looks typed is text, as a clause; empty if there is nothing to
  /// explain.
  std::string cause_of_text() const;
  /// The guesses to report if the cells are read as `type`. Collisions are reported separately.
  std::vector<Guess> guesses(const Type& type) const;

  const Spellings& spellings() const { return spellings_; }
  /// Whether two cells may be the same number, so that a CollisionFinder has to check.
  bool may_collide() const;
  const Collision& collision() const { return collision_; }
  void set_collision(Collision collision) { collision_ = std::move(collision); }

  /// The convention that the values show: unset if none does, and Unknown if they disagree.
  std::optional<DecimalMark> decimal_mark() const;
  std::optional<DateOrder> date_order() const;
  /// Whether there is a number such as 1,234, whose comma may be either kind of separator.
  bool has_lone_commas() const { return has(kFractionByComma); }
  /// Applies the file's conventions to the ambiguous numbers and dates. Call it after the last
  /// cell.
  void resolve(const ColumnContext& context);
  /// Whether there is a date such as 01/02/2024, and nothing shows which part is the month.
  bool has_unsure_dates() const { return has(kTwoDates); }

  /// Serialization, for sending it to another process after `resolve`.
  template <typename Visitor>
  void visit_members(Visitor& visit) {
    auto& [values, null_spellings, numbers, booleans, letters, times, nested, signs, examples,
           spellings, if_point, if_comma, collision] = *this;
    visit(values, null_spellings, numbers, booleans, letters, times, nested, signs, examples,
          collision.kind, collision.cells);
    spellings.visit_members(visit);
  }

 private:
  /// Bit flags for the features that at least one cell has shown.
  enum Sign : unsigned {
    kFraction = 1U << 0,
    /// Such as 1.234 and 1,234: a whole number only if the separator marks thousands.
    kFractionByPoint = 1U << 1,
    kFractionByComma = 1U << 2,
    kPoint = 1U << 3,
    kComma = 1U << 4,
    /// Such as 1.234,5, which cannot be a list.
    kGroupedComma = 1U << 5,
    /// Digits that a number would lose: leading zeros, or too many.
    kCode = 1U << 6,
    /// A number or boolean that the file marks as text, and a value that the file stores with its
    /// type.
    kString = 1U << 7,
    kExact = 1U << 8,
    /// A whole number with more digits than a DOUBLE keeps.
    kLong = 1U << 9,
    kRounded = 1U << 10,
    /// A whole number with separators or brackets, as a list or a note may have.
    kPunctuated = 1U << 11,
    kGuessedComma = 1U << 12,
    kList = 1U << 13,
    kDayFirst = 1U << 14,
    kMonthFirst = 1U << 15,
    kTwoDates = 1U << 16,
    kGuessedOrder = 1U << 17,
    /// A date with dots, read with the day first; and one whose day, being over 12, proves that
    /// order.
    kDotted = 1U << 18,
    kDottedDayFirst = 1U << 19,
    kShortYear = 1U << 20,
    kTimeOfDay = 1U << 21,
    kZone = 1U << 22,
    kNanoseconds = 1U << 23,
    kLetterT = 1U << 24,
    kLetterF = 1U << 25,
    kText = 1U << 26,
    /// A spelling of NULL, and a second, different one.
    kNull = 1U << 27,
    kOtherNull = 1U << 28,
    /// Such as 2024.3.1.
    kCalendarVersion = 1U << 29,
    /// A spelling of NULL that the file marks as text.
    kStringAsNull = 1U << 30,
    kNan = 1U << 31,
  };

  bool has(unsigned any) const { return (signs_ & any) != 0; }
  void mark(Sign sign, std::string_view example) {
    if (!has(sign)) examples_.emplace(sign, example);
    signs_ |= sign;
  }
  /// The first cell that showed `sign`, in quotes.
  std::string example(Sign sign) const;
  bool has_versions() const;

  void note_null(std::string_view text);
  bool add_plain_number(std::string_view text, CellKind kind);
  bool add_number(std::string_view text, CellKind kind);
  void note_number(std::string_view text, const NumberParts& numeral, CellKind kind);
  bool add_boolean(std::string_view text, CellKind kind);
  bool add_time(std::string_view text, CellKind kind);
  void note_time(std::string_view text, std::string_view plain, CellKind kind);
  void resolve_numbers(const ColumnContext& context);

  int64_t values_ = 0;
  int64_t null_spellings_ = 0;
  int64_t numbers_ = 0;
  int64_t booleans_ = 0;
  /// The number of cells that are t or f.
  int64_t letters_ = 0;
  int64_t times_ = 0;
  int64_t nested_ = 0;
  unsigned signs_ = 0;
  std::map<unsigned, std::string> examples_;
  Spellings spellings_;
  /// The spellings of numbers such as 1.234 under each decimal mark, until the mark is known.
  Spellings if_point_;
  Spellings if_comma_;
  Collision collision_;
};

}  // namespace ingot::files
