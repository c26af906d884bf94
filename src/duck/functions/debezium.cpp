#include "duck/functions/debezium.h"

#include <openssl/bn.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/ranges.h"
#include "base/text.h"
#include "duck/functions.h"
#include "duck/handles.h"

namespace ingot::duck {
namespace {

using EventJson = nlohmann::json;
using Spelling = std::optional<std::string>;

constexpr int64_t kSecondsInDay = 86'400;
// Counts from this magnitude on stand for Postgres's infinite timestamps, in any unit.
constexpr int64_t kInfiniteTime = 9'223'372'036'825'200'000;
constexpr int64_t kLargestScale = 16'383;
constexpr size_t kLongestDecimal = 1024;

enum class TimeKind { Day, TimeOfDay, Moment };

struct LogicalTime {
  std::string_view names;
  TimeKind kind;
  /// The unit, as digits after the second: 3 for milliseconds.
  int digits;
};

constexpr LogicalTime kLogicalTimes[] = {
    {"io.debezium.time.Date org.apache.kafka.connect.data.Date", TimeKind::Day, 0},
    {"io.debezium.time.Time org.apache.kafka.connect.data.Time", TimeKind::TimeOfDay, 3},
    {"io.debezium.time.MicroTime", TimeKind::TimeOfDay, 6},
    {"io.debezium.time.NanoTime", TimeKind::TimeOfDay, 9},
    {"io.debezium.time.Timestamp org.apache.kafka.connect.data.Timestamp", TimeKind::Moment, 3},
    {"io.debezium.time.MicroTimestamp", TimeKind::Moment, 6},
    {"io.debezium.time.NanoTimestamp", TimeKind::Moment, 9}};

const EventJson& member_in(const EventJson& object, const char* key) {
  static const EventJson missing;
  const auto found = object.find(key);
  return found == object.end() ? missing : *found;
}

std::string word_in(const EventJson& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

std::string padded(int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

// The bytes are a big-endian integer in two's complement.
Spelling decimal_of_bytes(Spelling bytes, std::optional<int64_t> scale) {
  if (!bytes || bytes->empty() || bytes->size() > kLongestDecimal || !scale ||
      *scale > kLargestScale || *scale < -kLargestScale)
    return std::nullopt;
  const bool is_negative = (bytes->front() & 0x80) != 0;
  for (char& byte : *bytes) byte = is_negative ? static_cast<char>(~byte) : byte;
  const std::unique_ptr<BIGNUM, void (*)(BIGNUM*)> number(
      BN_bin2bn(bytes_in(*bytes), static_cast<int>(bytes->size()), nullptr), BN_free);
  BN_add_word(number.get(), is_negative ? 1 : 0);
  const std::unique_ptr<char, void (*)(char*)> spelled(BN_bn2dec(number.get()),
                                                       [](char* text) { OPENSSL_free(text); });
  std::string digits = spelled.get();
  const auto places = static_cast<size_t>(std::abs(*scale));
  if (*scale > 0) {
    digits.insert(0, places + 1 - std::min(places + 1, digits.size()), '0');
    digits.insert(digits.size() - places, ".");
  } else if (digits != "0") {
    digits.append(places, '0');
  }
  return (is_negative ? "-" : "") + digits;
}

Spelling decimal_text(const std::string& base64, std::optional<int64_t> scale) {
  return decimal_of_bytes(from_base64(base64), scale);
}

// The bytes are an unsigned little-endian integer.
Spelling bits_text(const std::string& base64) {
  const Spelling bytes = from_base64(base64);
  return bytes ? decimal_text(to_base64('\0' + std::string(bytes->rbegin(), bytes->rend())), 0)
               : bytes;
}

Spelling blob_text(const std::string& base64) {
  const Spelling bytes = from_base64(base64);
  return bytes ? escaped_bytes(*bytes) : bytes;
}

Spelling day_text(int64_t days) {
  constexpr int64_t kFarthestDay = 10'000'000;
  if (days > kFarthestDay || days < -kFarthestDay) return std::nullopt;
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(days))};
  const int year = static_cast<int>(day.year());
  return padded(year > 0 ? year : 1 - year, 4) + "-" +
         padded(static_cast<unsigned>(day.month()), 2) + "-" +
         padded(static_cast<unsigned>(day.day()), 2) + (year > 0 ? "" : " (BC)");
}

int64_t units_in_second(int digits) { return digits == 0 ? 1 : 10 * units_in_second(digits - 1); }

// MySQL's TIME can be negative, or longer than a day.
std::string clock_text(int64_t count, int digits) {
  const int64_t seconds = std::abs(count / units_in_second(digits));
  std::string fraction =
      padded(std::abs(count % units_in_second(digits)), static_cast<size_t>(digits));
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return (count < 0 ? "-" : "") + padded(seconds / 3600, 2) + ":" + padded(seconds / 60 % 60, 2) +
         ":" + padded(seconds % 60, 2) + (fraction.empty() ? "" : "." + fraction);
}

Spelling time_text(int64_t count, const LogicalTime& type) {
  if (type.kind == TimeKind::Day) return day_text(count);
  if (type.kind == TimeKind::TimeOfDay) return clock_text(count, type.digits);
  if (count >= kInfiniteTime || count <= -kInfiniteTime)
    return count > 0 ? "infinity" : "-infinity";
  const int64_t day = kSecondsInDay * units_in_second(type.digits);
  const int64_t days = count / day - (count % day < 0 ? 1 : 0);
  const Spelling date = day_text(days);
  return date ? *date + " " + clock_text((count % day + day) % day, type.digits) : date;
}

/// Decodes one column's values, for the events that share a schema block.
class EventColumn {
 public:
  EventColumn(std::string_view block, std::string_view name, Type wanted,
              std::optional<int64_t> usual_scale)
      : wanted_(std::move(wanted)), usual_scale_(usual_scale) {
    const EventJson envelope = EventJson::parse(block, nullptr, false);
    for (const auto& side : member_in(envelope, "fields")) {
      if (!is_one_of(word_in(member_in(side, "field")), "before after")) continue;
      for (const auto& field : member_in(side, "fields")) {
        if (word_in(member_in(field, "field")) == name) schema_ = field;
      }
    }
  }

  EventColumn(EventJson schema, Type wanted)
      : schema_(std::move(schema)), wanted_(std::move(wanted)) {}

  Spelling text_of(std::string_view json) const {
    const EventJson value = EventJson::parse(json, nullptr, false);
    if (value.is_null()) return std::nullopt;
    return decoded(value, schema_).value_or(value.is_string() ? word_in(value) : std::string(json));
  }

 private:
  /// Unset for a value that needs no decoding.
  Spelling decoded(const EventJson& value, const EventJson& schema) const {
    const std::string name = word_in(member_in(schema, "name"));
    if (value.is_array()) return decoded_elements(value, member_in(schema, "items"));
    if (value.is_object() && (name == "io.debezium.data.VariableScaleDecimal" ||
                              (schema.is_null() && wanted_.is_number())))
      return decimal_text(word_in(member_in(value, "value")),
                          parse_integer(word_in(member_in(value, "scale"))));
    if (value.is_number_integer()) return decoded_time(value.get<int64_t>(), name);
    if (!value.is_string()) return std::nullopt;
    const std::string text = word_in(value);
    if (name == "org.apache.kafka.connect.data.Decimal")
      return decimal_text(
                 text, parse_integer(word_in(member_in(member_in(schema, "parameters"), "scale"))))
          .value_or("the bytes " + text);
    if (name == "io.debezium.time.IsoDate") return replace_all(text, "Z", "");
    if (wanted_.is_number() && member_in(schema, "type") == "bytes")
      return (name == "io.debezium.data.Bits" ? bits_text(text) : std::nullopt)
          .value_or("the bytes " + text);
    if (wanted_.name() == "BLOB" && (schema.is_null() || member_in(schema, "type") == "bytes"))
      return blob_text(text);
    return schema.is_null() && usual_scale_ ? decimal_text(text, usual_scale_) : std::nullopt;
  }

  // A count that is out of range must not stay a number, whose unit would then be guessed.
  Spelling decoded_time(int64_t count, const std::string& name) const {
    for (const auto& type : kLogicalTimes) {
      if (!name.empty() && is_one_of(name, type.names) && !wanted_.is_number())
        return time_text(count, type).value_or(name + " " + std::to_string(count));
    }
    return std::nullopt;
  }

  Spelling decoded_elements(EventJson list, const EventJson& schema) const {
    bool has_changed = false;
    for (auto& element : list) {
      const Spelling text = schema.is_null() ? std::nullopt : decoded(element, schema);
      if (text) element = *text;
      has_changed = has_changed || text;
    }
    return has_changed ? Spelling(list.dump()) : std::nullopt;
  }

  EventJson schema_;
  Type wanted_;
  std::optional<int64_t> usual_scale_;
};

void spell_out_values(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  constexpr idx_t kArguments = 5;
  if (duckdb_data_chunk_get_column_count(input) != kArguments)
    return duckdb_scalar_function_set_error(info, "_debezium_value takes five arguments");
  // Consecutive events mostly have the same schema block, so it is parsed only when it changes.
  std::array<std::string_view, kArguments - 1> known;
  std::optional<EventColumn> column;
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    const auto argument = [&](idx_t index) {
      return text_at(duckdb_data_chunk_get_vector(input, index), row);
    };
    const std::array given{argument(1).value_or(""), argument(2).value_or(""),
                           argument(3).value_or(""), argument(4).value_or("")};
    if (!column || given != known)
      column.emplace(given[0], given[1], Type(std::string(given[2])), parse_integer(given[3]));
    known = given;
    if (const Spelling text = column->text_of(argument(0).value_or("null"))) {
      duckdb_vector_assign_string_element_len(output, row, text->data(), text->size());
    } else {
      set_null(output, row);
    }
  }
}

}  // namespace

std::optional<std::string> unscaled_decimal_text(std::string_view bytes, int64_t scale) {
  return decimal_of_bytes(std::string(bytes), scale);
}

std::optional<std::string> connect_time_text(int64_t count, std::string_view name) {
  for (const auto& type : kLogicalTimes) {
    if (is_one_of(name, type.names)) return time_text(count, type);
  }
  return std::nullopt;
}

Type connect_logical_type(std::string_view name) {
  if (name == "io.debezium.time.ZonedTimestamp") return Type("TIMESTAMP WITH TIME ZONE");
  for (const auto& type : kLogicalTimes) {
    if (!name.empty() && is_one_of(name, type.names))
      return Type(type.kind == TimeKind::Day      ? "DATE"
                  : type.kind == TimeKind::Moment ? "TIMESTAMP"
                                                  : "VARCHAR");
  }
  return {};
}

ConnectField connect_field(const nlohmann::json& schema) {
  const std::string name = word_in(member_in(schema, "name"));
  const std::string stored = word_in(member_in(schema, "type"));
  const EventJson& parameters = member_in(schema, "parameters");
  Type type = connect_logical_type(name);
  const bool is_encoded = type.is_known() || stored == "bytes" || stored == "array" ||
                          name == "io.debezium.data.VariableScaleDecimal";
  if (name == "org.apache.kafka.connect.data.Decimal") {
    type = decimal_or_text(
        parse_integer(word_in(member_in(parameters, "connect.decimal.precision"))).value_or(38),
        parse_integer(word_in(member_in(parameters, "scale"))).value_or(0));
  } else if (!type.is_known()) {
    type = Type(stored.starts_with("int")                           ? "BIGINT"
                : is_one_of(stored, "float double float32 float64") ? "DOUBLE"
                : stored == "boolean"                               ? "BOOLEAN"
                : stored == "string"                                ? "VARCHAR"
                : stored == "bytes"                                 ? "BLOB"
                                                                    : "");
  }
  if (!is_encoded) return {type, nullptr};
  const bool is_bare = type.is_decimal() || !type.is_known();
  return {type,
          [column = EventColumn(schema, type), is_bare](std::string_view json) -> std::string {
            const Spelling text = column.text_of(json);
            return !text                                 ? "null"
                   : is_bare && EventJson::accept(*text) ? *text
                                                         : EventJson(*text).dump();
          }};
}

Type decimal_or_text(int64_t precision, int64_t scale) {
  constexpr int64_t kMostDigits = 38;
  if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision)
    return Type("VARCHAR");
  return Type::decimal({static_cast<int>(precision), static_cast<int>(scale)});
}

ScalarFunction debezium_function() {
  return {kDebeziumValue, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR, spell_out_values};
}

const Strings& unavailable_value_spellings() {
  static const std::string text = "__debezium_unavailable_value";
  static const std::string quoted = '"' + text + '"';
  static const Strings spellings{
      text,
      to_base64(text),
      to_hex(text),
      "[" + quoted + "]",
      "[\"" + to_base64(text) + "\"]",
      "[" + join(mapped(text, [](char byte) { return std::to_string(byte); }), ",") + "]",
      "{" + quoted + ":" + quoted + "}",
      R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])"};
  return spellings;
}

}  // namespace ingot::duck
