#include "base/type.h"

#include <map>

#include "base/text.h"

namespace ingot {
namespace {

const std::map<std::string, int>& integer_precisions() {
  static const std::map<std::string, int> precisions{
      {"TINYINT", 3},  {"SMALLINT", 5},  {"INTEGER", 10},  {"BIGINT", 19},  {"HUGEINT", 38},
      {"UTINYINT", 3}, {"USMALLINT", 5}, {"UINTEGER", 10}, {"UBIGINT", 20}, {"UHUGEINT", 38}};
  return precisions;
}

}  // namespace

Type Type::decimal(Digits digits) {
  return Type("DECIMAL(" + std::to_string(digits.precision) + "," + std::to_string(digits.scale) +
              ")");
}

bool Type::is_integer() const { return integer_precisions().contains(name_); }

bool Type::is_nested() const {
  return is_list() || name_.starts_with("STRUCT(") || name_.starts_with("MAP(") ||
         name_.starts_with("UNION(") || name_.starts_with("TUPLE(");
}

bool Type::has_lookalikes() const {
  const auto mentions = [&](const char* part) { return name_.find(part) != std::string::npos; };
  return !name_.starts_with("ENUM(") &&
         (mentions("DOUBLE") || mentions("FLOAT") || mentions("INTERVAL") || mentions("VARIANT"));
}

std::optional<Digits> Type::digits() const {
  if (is_integer()) return Digits{integer_precisions().at(name_), 0};
  if (!is_decimal()) return std::nullopt;
  return Digits{std::stoi(name_.substr(name_.find('(') + 1)),
                std::stoi(name_.substr(name_.find(',') + 1))};
}

Type Type::storable() const { return Type(replace_all(name_, "\"NULL\"", "INTEGER")); }

bool Type::widens(const Type& other) const {
  const std::optional<Digits> own = digits();
  const std::optional<Digits> others = other.digits();
  // An integer type holds only some of the numbers that have its count of digits.
  if (is_integer() && own && others && *this != other) {
    const bool keeps_sign = !name_.starts_with('U') || other.name_.starts_with('U');
    const bool has_all_digits = name_ == "HUGEINT" && other.is_decimal();
    return keeps_sign && others->scale == 0 &&
           (own->precision > others->precision || has_all_digits);
  }
  if (own && others)
    return own->scale >= others->scale &&
           own->precision - own->scale >= others->precision - others->scale;
  return is_text() || (name_ == "DOUBLE" && other.is_number()) ||
         (is_timestamp() && other.is_date());
}

}  // namespace ingot
