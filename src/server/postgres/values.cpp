#include "server/postgres/values.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/digest.h"
#include "base/ranges.h"
#include "duck/functions/numeral.h"
#include "duck/functions/postgres/values.h"
#include "server/postgres/arrays.h"
#include "sql/dialects/postgres.h"
#include "sql/rewrites/constants.h"

namespace ingot::server::postgres {
namespace {

using query::PgOid;

constexpr int64_t kDayMicros = 86'400'000'000;
constexpr int64_t kMicrosTo2000 = 10'957 * kDayMicros;
constexpr int kNegative = 0x4000;
constexpr int kPlusInfinity = 0xD000;
constexpr int kMinusInfinity = 0xF000;

char byte_in(std::string_view digits) {
  int value = 0;
  if (digits.size() != 2 ||
      std::from_chars(digits.begin(), digits.end(), value, 16).ptr != digits.end())
    throw Error(ErrorKind::Data, fmt::format("'{}' is not hexadecimal", digits));
  return static_cast<char>(value);
}

std::string bytes_of_blob(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += text[at] == '\\' ? 4 : 1)
    bytes += text[at] == '\\' ? byte_in(text.substr(at + 2, 2)) : text[at];
  return bytes;
}

std::string bytes_of_hex(std::string_view digits) {
  std::string bytes;
  for (size_t at = 0; at < digits.size(); at += 2) bytes += byte_in(digits.substr(at, 2));
  return bytes;
}

// "12:30:05.25", or an offset such as "05:30".
int64_t micros_of_clock(const std::string& text) {
  double seconds = 0;
  Strings parts = split(text, ':');
  parts.resize(3);
  for (const auto& part : parts)
    seconds = seconds * 60 + std::abs(std::strtod(part.c_str(), nullptr));
  return std::llround(seconds * 1e6) * (text.starts_with('-') ? -1 : 1);
}

int64_t micros_since_2000(const std::string& text) {
  if (text.ends_with("infinity")) return text[0] == '-' ? INT64_MIN : INT64_MAX;
  const Strings words = split(replace_all(text, " (BC)", ""), ' ');
  const std::vector<int> date = mapped(split(words[0], '-'), [](const std::string& part) {
    return static_cast<int>(parse_integer(part).value_or(0));
  });
  const std::chrono::sys_days day =
      std::chrono::year(contains(text, 'B') ? 1 - date.at(0) : date.at(0)) / date.at(1) /
      date.at(2);
  const std::string clock = words.size() > 1 ? words[1] : "";
  const size_t zone = std::min(clock.find_first_of("+-"), clock.size());
  return day.time_since_epoch().count() * kDayMicros - kMicrosTo2000 +
         micros_of_clock(clock.substr(0, zone)) - micros_of_clock(clock.substr(zone));
}

std::string binary_interval(const std::string& text) {
  int64_t months = 0;
  int64_t days = 0;
  const Strings words = split(text, ' ');
  for (size_t i = 0; i + 1 < words.size(); i += 2)
    (words[i + 1][0] == 'd' ? days : months) +=
        parse_integer(words[i]).value_or(0) * (words[i + 1][0] == 'y' ? 12 : 1);
  return encoded(words.size() % 2 == 1 ? micros_of_clock(words.back()) : 0, 8) + encoded(days, 4) +
         encoded(months, 4);
}

// Postgres's binary NUMERIC has digits in groups of four, counted from the point.
std::string binary_numeric(const std::string& text) {
  Strings sides = split(text.substr(text[0] == '-' ? 1 : 0), '.');
  sides.resize(2);
  const auto padding = [](const std::string& digits) {
    return std::string((4 - digits.size() % 4) % 4, '0');
  };
  const std::string digits = padding(sides[0]) + sides[0] + sides[1] + padding(sides[1]);
  int64_t weight = (std::ssize(sides[0]) + 3) / 4 - 1;
  std::string groups;
  for (size_t at = 0; at < digits.size(); at += 4) {
    const int64_t group = parse_integer(digits.substr(at, 4)).value_or(0);
    group == 0 && groups.empty() ? static_cast<void>(--weight)
                                 : static_cast<void>(groups += encoded(group, 2));
  }
  while (groups.ends_with(encoded(0, 2))) groups.resize(groups.size() - 2);
  return encoded(std::ssize(groups) / 2, 2) + encoded(groups.empty() ? 0 : weight, 2) +
         encoded(text[0] == '-' ? kNegative : 0, 2) + encoded(std::ssize(sides[1]), 2) + groups;
}

std::string numeric_text(Reader& in) {
  const auto count = static_cast<int64_t>(in.count());
  const int64_t weight = in.integer(2);
  const size_t sign = in.count();
  const size_t scale = in.count();
  if (sign != 0 && sign != kNegative)
    return sign == kPlusInfinity ? "inf" : sign == kMinusInfinity ? "-inf" : "nan";
  if (std::abs(weight) > 100 || scale > 400)
    throw Error(ErrorKind::Data, "a numeric parameter is out of range").with(Condition::OutOfRange);
  std::string whole = "0";
  std::string fraction(static_cast<size_t>(4 * std::max<int64_t>(0, -weight - 1)), '0');
  for (int64_t i = 0; i < std::max(count, weight + 1); ++i)
    (i <= weight ? whole : fraction) +=
        std::to_string(10'000 + (i < count ? in.count() % 10'000 : 0)).substr(1);
  fraction.resize(scale, '0');
  return (sign == 0 ? "" : "-") +
         whole.substr(std::min(whole.find_first_not_of('0'), whole.size() - 1)) +
         (scale > 0 ? "." + fraction : "");
}

template <typename Number>
std::string shortest(Number number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

std::string time_text(int64_t micros) {
  if (micros == INT64_MAX || micros == INT64_MIN) return micros < 0 ? "-infinity" : "infinity";
  if (std::abs(micros) > 3'000'000 * kDayMicros)
    throw Error(ErrorKind::Data, "a time parameter is out of range").with(Condition::OutOfRange);
  return format_time(from_micros(micros + kMicrosTo2000));
}

std::string date_text(int64_t days) {
  if (days == INT32_MAX || days == INT32_MIN) return days < 0 ? "-infinity" : "infinity";
  return split(time_text(std::clamp<int64_t>(days, -4'000'000, 4'000'000) * kDayMicros), ' ')[0];
}

bool is_whole(PgOid type) {
  return type == PgOid::Int2 || type == PgOid::Int4 || type == PgOid::Int8;
}

}  // namespace

std::string text_of_binary(const std::string& bytes, PgOid type) {
  if (const auto element = query::pg_type_numbered(type).element)
    return duck::postgres::array_text(mapped(binary_elements(bytes), [&](const duck::Cell& value) {
      return value ? duck::Cell(text_of_binary(*value, *element)) : value;
    }));
  const int length = query::pg_type_numbered(type).length;
  if (length > 0 && type != PgOid::Name && !is_whole(type) && std::ssize(bytes) != length)
    throw Error(ErrorKind::Data,
                fmt::format("a binary {} has {}", query::pg_type_numbered(type).name,
                            counted(std::ssize(bytes), "byte")));
  Reader in(bytes);
  switch (type) {
    case PgOid::Bool: return in.integer(1) != 0 ? "true" : "false";
    case PgOid::Int2:
    case PgOid::Int4:
    case PgOid::Int8: return std::to_string(in.integer(std::min<size_t>(bytes.size(), 8)));
    case PgOid::Oid: return std::to_string(static_cast<uint32_t>(in.integer(4)));
    case PgOid::Float4: return shortest(std::bit_cast<float>(static_cast<int32_t>(in.integer(4))));
    case PgOid::Float8: return shortest(std::bit_cast<double>(in.integer(8)));
    case PgOid::Numeric: return numeric_text(in);
    case PgOid::Date: return date_text(in.integer(4));
    case PgOid::Time: return split(time_text(in.integer(8)), ' ').back();
    case PgOid::Timestamp: return time_text(in.integer(8));
    case PgOid::TimestampTz: {
      const std::string time = time_text(in.integer(8));
      return time.ends_with("infinity") ? time : time + "+00";
    }
    case PgOid::Interval: {
      const std::string micros = std::to_string(in.integer(8)) + " microseconds ";
      const std::string days = std::to_string(in.integer(4)) + " days ";
      return micros + days + std::to_string(in.integer(4)) + " months";
    }
    case PgOid::Uuid: return to_hex(bytes);
    case PgOid::Bytea: return "\\x" + to_hex(bytes);
    case PgOid::Jsonb: return bytes.substr(std::min<size_t>(1, bytes.size()));
    default: return bytes;
  }
}

std::vector<PgOid> oids_of(const Fields& fields) {
  return mapped(fields, [](const Field& field) { return query::pg_type_of(field.type).oid; });
}

std::string to_wire(const std::string& text, PgOid type, Encoding encoding) {
  if (const auto element = query::pg_type_numbered(type).element)
    return array_to_wire(text, *element, *element, encoding).value_or("");
  if (encoding == Encoding::Text) {
    if (type == PgOid::Bool) return text.substr(0, 1);
    if (type == PgOid::Bytea) return "\\x" + to_hex(bytes_of_blob(text));
    if (type == PgOid::Float4 || type == PgOid::Float8)
      return text.ends_with("nan") ? "NaN" : replace_all(text, "inf", "Infinity");
    const bool has_era =
        type == PgOid::Date || type == PgOid::Timestamp || type == PgOid::TimestampTz;
    if (has_era && contains(text, 'B')) return replace_all(text, " (BC)", "") + " BC";
    return type == PgOid::Interval ? replace_all(text, "month", "mon") : text;
  }
  switch (type) {
    case PgOid::Bool: return encoded(text == "true" ? 1 : 0, 1);
    case PgOid::Int2:
    case PgOid::Int4:
    case PgOid::Int8:
    case PgOid::Oid:
      return encoded(parse_integer(text).value_or(0),
                     static_cast<size_t>(query::pg_type_numbered(type).length));
    case PgOid::Float4:
      return encoded(std::bit_cast<int32_t>(std::strtof(text.c_str(), nullptr)), 4);
    case PgOid::Float8:
      return encoded(std::bit_cast<int64_t>(std::strtod(text.c_str(), nullptr)), 8);
    case PgOid::Numeric: return binary_numeric(text);
    case PgOid::Date:
      return encoded(text.ends_with("infinity") ? (text[0] == '-' ? INT32_MIN : INT32_MAX)
                                                : micros_since_2000(text) / kDayMicros,
                     4);
    case PgOid::Time: return encoded(micros_of_clock(text), 8);
    case PgOid::Timestamp:
    case PgOid::TimestampTz: return encoded(micros_since_2000(text), 8);
    case PgOid::Interval: return binary_interval(text);
    case PgOid::Uuid: return bytes_of_hex(replace_all(text, "-", ""));
    case PgOid::Bytea: return bytes_of_blob(text);
    default: return text;
  }
}

std::optional<std::string> to_wire_as(const std::string& text, PgOid type, PgOid promised,
                                      Encoding encoding) {
  if (type == promised) return to_wire(text, type, encoding);
  if (promised == PgOid::Text) return to_wire(text, type, Encoding::Text);
  const auto element = query::pg_type_numbered(type).element;
  if (const auto wanted = query::pg_type_numbered(promised).element; wanted && element)
    return array_to_wire(text, *element, *wanted, encoding);
  const auto number = duck::Numeral::read(text);
  if (!number) return std::nullopt;
  if (promised == PgOid::Float8 || promised == PgOid::Numeric)
    return to_wire(number->text(), promised, encoding);
  const auto whole = parse_integer(number->exceeds_scale(0) ? "" : number->rounded(0).text());
  if (!whole || !is_whole(promised)) return std::nullopt;
  const bool fits =
      promised == PgOid::Int8 ||
      (promised == PgOid::Int4 ? std::in_range<int32_t>(*whole) : std::in_range<int16_t>(*whole));
  return fits ? std::optional(to_wire(std::to_string(*whole), promised, encoding)) : std::nullopt;
}

// libpq doubles the backslash where strings have escapes, and psycopg sends that as a parameter
// too.
std::string bytes_written_as(std::string_view text) {
  return duck::postgres::bytes_of_bytea(text.substr(text.starts_with("\\\\x") ? 1 : 0));
}

// Each dialect casts text to bytes in its own way, but none redefines from_hex.
std::string bytes_constant(std::string_view text) {
  return "from_hex('" + to_hex(bytes_written_as(text)) + "')";
}

std::string cast_name(const query::PgType& type) {
  if (type.element) return cast_name(query::pg_type_numbered(*type.element)) + "[]";
  return type.category == 'S'       ? "text"
         : type.oid == PgOid::Jsonb ? "JSON"
         : type.oid == PgOid::Time  ? "TIME"
         : type.oid == PgOid::Oid   ? "UINTEGER"
                                    : type.spelling;
}

std::string as_constant(const duck::Cell& bytes, int type, Encoding encoding, sql::Dialect dialect,
                        Strings& warnings) {
  if (!bytes) return "NULL";
  const query::PgType* known = query::pg_type_numbered(type);
  const PgOid oid = known ? known->oid : PgOid::Text;
  if (!known && encoding == Encoding::Binary && type != 0)
    throw unsupported(fmt::format("a binary parameter of the type {} is not supported", type),
                      "Send it as text.");
  const std::string text = encoding == Encoding::Binary ? text_of_binary(*bytes, oid) : *bytes;
  if (contains(text, '\0')) throw Error(ErrorKind::Data, "a text parameter holds a zero byte");
  if (oid == PgOid::Bytea) return bytes_constant(text);
  if (known && known->element) return array_constant(text, *known, dialect, warnings);
  std::string quoted =
      sql::string_literal(known && known->category == 'D' ? sql::date_for_duckdb(text) : text);
  if (!known || known->category == 'S') return quoted;
  const bool is_exact = known->category == 'N' && oid != PgOid::Float4 && oid != PgOid::Float8;
  if (const auto number = is_exact ? duck::Numeral::read(trim(text)) : std::nullopt) {
    if (const auto exact = number->constant()) {
      // A whole NUMERIC must not be taken for an integer, whose division truncates.
      if (oid == PgOid::Numeric && dialect == sql::Dialect::Postgres)
        return "('" + *exact + "'::numeric)";
      return number->is_negative ? "(" + *exact + ")" : *exact;
    }
    warnings.push_back("the parameter " + text +
                       " has more than 38 digits, and is read as a DOUBLE");
  }
  return "CAST(" + quoted + " AS " + (known->category == 'N' ? "DOUBLE" : cast_name(*known)) + ")";
}

}  // namespace ingot::server::postgres
