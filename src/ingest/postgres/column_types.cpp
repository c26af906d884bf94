#include "ingest/postgres/column_types.h"

#include <nlohmann/json.hpp>

#include "duck/functions/postgres/values.h"
#include "files/formats/json_parser.h"
#include "sql/build.h"

namespace ingot::ingest {
namespace {

constexpr std::pair<std::string_view, const char*> kPlainTypes[] = {
    {"bool", "BOOLEAN"}, {"int2", "SMALLINT"}, {"int4", "INTEGER"},  {"int8", "BIGINT"},
    {"oid", "BIGINT"},   {"float4", "FLOAT"},  {"float8", "DOUBLE"}, {"uuid", "UUID"},
    {"json", "JSON"},    {"jsonb", "JSON"},    {"time", "TIME"}};
constexpr std::pair<std::string_view, const char*> kMomentTypes[] = {
    {"date", "DATE"}, {"timestamp", "TIMESTAMP"}, {"timestamptz", "TIMESTAMP WITH TIME ZONE"}};

constexpr int kMostDigits = 38;
/// The scales that a numeric without one gets in turn. A quotient has up to 20 decimals.
constexpr int kFreeScales[] = {9, 20};

bool fits_decimal(std::string_view number, Digits digits) {
  number.remove_prefix(number.starts_with('-') ? 1 : 0);
  if (number.empty() || std::isdigit(static_cast<unsigned char>(number[0])) == 0) return false;
  const size_t point = std::min(number.find('.'), number.size());
  const size_t whole = number[0] == '0' ? 0 : point;
  const size_t decimals = point == number.size() ? 0 : number.find_last_not_of('0') - point;
  return std::cmp_less_equal(whole, digits.precision - digits.scale) &&
         std::cmp_less_equal(decimals, digits.scale);
}

// DuckDB's range of years is smaller than PostgreSQL's, so a year of over five digits does not fit.
bool respell_moment(std::string_view& text, std::string& buffer) {
  constexpr size_t kLongestYear = 5;
  if (text.ends_with("infinity")) return true;
  if (text.find('-') > kLongestYear) return false;
  if (!text.ends_with(" BC")) return true;
  buffer = text.substr(0, text.size() - 3);
  text = buffer.insert(std::min(buffer.find(' '), buffer.size()), " (BC)");
  return true;
}

// The digits count the currency's smallest unit, wherever the text has its point.
std::string money_text(std::string_view text, size_t scale) {
  std::string digits(scale, '0');
  std::ranges::copy_if(text, std::back_inserter(digits),
                       [](char c) { return c >= '0' && c <= '9'; });
  return (text.starts_with('-') ? "-" : "") + digits.insert(digits.size() - scale, ".");
}

std::string key_of_column(const pg::SourceColumn& column) {
  return fmt::format("{} {} {}", column.name, column.type, column.modifier);
}

}  // namespace

ColumnType::ColumnType(const pg::SourceType& source, int widenings)
    : source_(source), widenings_(widenings) {
  const bool is_free_numeric = source.name == "numeric" && source.modifier < 0;
  if (widenings >= (is_free_numeric ? std::ssize(kFreeScales) : 1)) return;
  is_array_ = source.is_array;
  for (const auto& [name, type] : kPlainTypes)
    element_ = source.name == name ? Type(type) : element_;
  for (const auto& [name, type] : kMomentTypes) {
    if (source.name == name) std::tie(element_, form_) = std::pair(Type(type), Form::Moment);
  }
  if (source.name == "json") form_ = Form::Json;
  if (source.name == "numeric") choose_decimal();
  if (source.name == "money")
    std::tie(element_, form_) = std::pair(Type::decimal({19, source.modifier}), Form::Money);
  if (source.name == "bytea") std::tie(element_, form_) = std::pair(Type("BLOB"), Form::Bytes);
  if (source.name == "interval" && !is_array_)
    std::tie(element_, form_) = std::pair(Type("INTERVAL"), Form::Interval);
}

// The modifier has the precision in its upper half, and the scale in 11 signed bits.
void ColumnType::choose_decimal() {
  if (source_.modifier < 0) {
    digits_ = {kMostDigits, kFreeScales[widenings_]};
  } else {
    const int precision = (source_.modifier - 4) / 65536;
    const int scale = ((source_.modifier - 4) % 2048 + 1024) % 2048 - 1024;
    digits_ = {std::max({precision, precision - scale, scale}), std::max(scale, 0)};
  }
  digits_.precision = std::min(digits_.precision, kMostDigits);
  if (digits_.scale <= kMostDigits)
    std::tie(element_, form_) = std::pair(Type::decimal(digits_), Form::Decimal);
}

bool ColumnType::respell_element(std::string_view& text, std::string& buffer) const {
  switch (form_) {
    case Form::Plain: return true;
    // PostgreSQL's json accepts an unpaired surrogate, which DuckDB's does not.
    case Form::Json:
      return text.find("\\u") == std::string_view::npos || files::JsonParser().parse(text).empty();
    case Form::Decimal: return fits_decimal(text, digits_);
    case Form::Moment: return respell_moment(text, buffer);
    case Form::Money: buffer = money_text(text, source_.modifier); break;
    case Form::Interval:
      if (text.ends_with("infinity")) return false;
      buffer = text;
      std::erase(buffer, '+');
      break;
    case Form::Bytes:
      buffer.clear();
      for (size_t at = 2; at < text.size(); at += 2)
        buffer.append("\\x").append(text.substr(at, 2));
      break;
  }
  text = buffer;
  return true;
}

// Only an array with one dimension and a lower bound of 1 fits a list.
bool ColumnType::respell(std::string_view& text, std::string& buffer) const {
  if (!is_array_) return respell_element(text, buffer);
  if (!text.starts_with('{') || text.starts_with("{{")) return false;
  nlohmann::json list = nlohmann::json::array();
  for (const auto& element : duck::postgres::read_array(text)) {
    std::string_view value = element ? std::string_view(*element) : "";
    if (element && !(respell_element(value, buffer) && is_utf8(value))) return false;
    list.push_back(element ? nlohmann::json(value) : nlohmann::json());
  }
  text = buffer = list.dump();
  return true;
}

sql::ExprPtr ColumnType::cast(const sql::ExprPtr& text) const {
  return sql::cast(is_array_ ? sql::cast(sql::cast(text, Type("JSON")), Type("VARCHAR[]")) : text,
                   type());
}

ColumnTypes types_of(const std::vector<pg::SourceColumn>& columns, const Widenings& widenings) {
  ColumnTypes types;
  for (const auto& column : columns) {
    const auto found = widenings.find(key_of_column(column));
    types.emplace_back(column.resolved, found == widenings.end() ? 0 : found->second);
  }
  return types;
}

Widenings widenings_of(const std::vector<pg::SourceColumn>& columns, const ColumnTypes& types) {
  Widenings widenings;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (types[i].widenings() > 0) widenings[key_of_column(columns[i])] = types[i].widenings();
  }
  return widenings;
}

}  // namespace ingot::ingest
