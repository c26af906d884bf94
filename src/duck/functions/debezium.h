#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "base/text.h"
#include "base/type.h"

namespace ingot::duck {

/// Decodes one value of a Debezium event into text that a cast can read. The arguments are the
/// value as JSON; the event's schema block, or ''; the column's name; the type that it will be cast
/// to; and the scale of a base64 decimal that the block does not describe, or ''.
inline constexpr const char* kDebeziumValue = "_debezium_value";

/// Debezium's placeholder for a large value that an update left alone, in each type's spelling.
const Strings& unavailable_value_spellings();

/// A field of a Kafka Connect schema block.
struct ConnectField {
  /// Unknown if it must be inferred from the values.
  Type type;
  /// Rewrites a value's JSON so that a load reads it as `type`. Null if the values need nothing.
  std::function<std::string(std::string_view)> decode;
};
ConnectField connect_field(const nlohmann::json& schema);

/// The type for one of Kafka Connect's or Debezium's names of a time; unknown for any other name.
Type connect_logical_type(std::string_view name);
/// Unset if the name is not such a one, or the count is out of range.
std::optional<std::string> connect_time_text(int64_t count, std::string_view name);
/// Reads a big-endian integer in two's complement. Unset if it is empty or too long.
std::optional<std::string> unscaled_decimal_text(std::string_view bytes, int64_t scale);
Type decimal_or_text(int64_t precision, int64_t scale);

}  // namespace ingot::duck
