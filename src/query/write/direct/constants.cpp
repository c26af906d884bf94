#include "query/write/direct/constants.h"

#include <re2/re2.h>

#include "base/ranges.h"

namespace ingot::query {
namespace {

constexpr const char* kDigits = "0123456789";

/// The digits of a numeral such as -12.50; unset for any other text.
std::optional<Digits> digits_of(std::string_view numeral) {
  if (numeral.starts_with('-')) numeral.remove_prefix(1);
  const size_t point = std::min(numeral.find_first_not_of(kDigits), numeral.size());
  const std::string_view fraction = numeral.substr(std::min(point + 1, numeral.size()));
  const bool is_plain =
      point == numeral.size() || (numeral[point] == '.' && !fraction.empty() &&
                                  fraction.find_first_not_of(kDigits) == std::string_view::npos);
  if (point == 0 || !is_plain) return std::nullopt;
  return Digits{static_cast<int>(point + fraction.size()), static_cast<int>(fraction.size())};
}

}  // namespace

ConstantColumn::ConstantColumn(Type type, Use use, Transaction& transaction,
                               const Environment& environment)
    : type_(std::move(type)),
      use_(use),
      dialect_(environment.dialect),
      has_untyped_constants_(environment.is_postgres),
      is_in_utc_(transaction.time_zone() == "UTC") {}

bool ConstantColumn::read(sql::Cursor& in) {
  if (in.peek().kind == sql::TokenKind::Number) return add_number(in.next().text);
  if (in.peek().kind == sql::TokenKind::String) {
    const std::string& text = in.next().text;
    return in.accept("::") ? read_cast(in, text) : add_text(text);
  }
  if (in.accept("(")) return read(in) && in.accept(")");
  if (in.accept("-"))
    return in.peek().kind == sql::TokenKind::Number && add_number("-" + in.next().text);
  if (in.accept("NULL")) {
    add_null();
    return use_ == Use::Assigned;
  }
  if (in.sees("TRUE|FALSE")) {
    texts_.emplace_back(in.next().text);
    return type_.name() == "BOOLEAN";
  }
  if (in.accept("CAST (")) {
    const sql::Token& value = in.next();
    return value.kind == sql::TokenKind::String && in.accept("AS") && read_cast(in, value.text) &&
           in.accept(")");
  }
  const sql::Token& value = in.peek(1);
  if (value.kind != sql::TokenKind::String || !read_cast(in, value.text)) return false;
  in.next();
  return true;
}

bool ConstantColumn::read_whole(const sql::Fragment& text) {
  sql::Cursor in(text, dialect_);
  return read(in) && in.at_end();
}

// Reads the name of the column's own type. TIMESTAMP has a zone in Singdata's dialect.
bool ConstantColumn::read_cast(sql::Cursor& in, const std::string& text) {
  if (!in.next().is(type_.name()) || !is_one_of(type_.name(), "DATE TIMESTAMP DOUBLE BOOLEAN"))
    return false;
  if (type_.is_float()) return add_number(text);
  const bool is_truth = type_.name() == "BOOLEAN" && is_one_of(text, "true false t f");
  texts_.emplace_back(text);
  return is_truth || (is_time(text) && (type_.is_date() || dialect_ != sql::Dialect::Singdata));
}

// A DOUBLE is exact for 15 digits. A negative zero has no sign as a decimal, but has one as a
// float.
bool ConstantColumn::add_number(const std::string& numeral) {
  constexpr int kExactInDouble = 15;
  constexpr int kExactInDecimal = 38;
  const std::optional<Digits> digits = digits_of(numeral);
  texts_.emplace_back(numeral);
  if (!digits || (numeral[0] == '-' && numeral.find_first_not_of("-0.") == std::string::npos))
    return false;
  if (type_.name() == "DOUBLE") return use_ == Use::Assigned && digits->precision <= kExactInDouble;
  return digits_ && digits->scale <= digits_->scale && digits->precision <= kExactInDecimal;
}

bool ConstantColumn::add_text(const std::string& text) {
  if (digits_) return (use_ == Use::Assigned || has_untyped_constants_) && add_number(text);
  texts_.emplace_back(text);
  return type_.is_text() ? is_utf8(text) : use_ == Use::Assigned && is_time(text);
}

bool ConstantColumn::is_time(const std::string& text) const {
  static const RE2 day(R"([12]\d{3}-\d\d-\d\d)");
  static const RE2 time(R"([12]\d{3}-\d\d-\d\d( ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?)?)");
  if (type_.is_date()) return RE2::FullMatch(text, day);
  const bool is_instant = type_.name() == "TIMESTAMP WITH TIME ZONE";
  return (type_.name() == "TIMESTAMP" || (is_instant && is_in_utc_)) && RE2::FullMatch(text, time);
}

std::optional<duck::Column> ConstantColumn::finish() const try {
  if (!duck::is_supported(type_)) return std::nullopt;
  if (std::ranges::none_of(texts_, &duck::Cell::has_value))
    return duck::Column::nulls(type_, texts_.size());
  return duck::Column::of_texts(
             std::vector<std::optional<std::string_view>>(texts_.begin(), texts_.end()))
      .cast(type_);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace ingot::query
