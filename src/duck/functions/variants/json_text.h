#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Variants are stored as JSON text. DuckDB's JSON functions pass every fraction through a float,
/// so these functions work on the text itself. The canonical form has no whitespace, sorted keys
/// and no trailing zeros, and writes a float with an exponent.
namespace ingot::duck {

/// Listed in the order in which variants sort.
enum class JsonKind { Boolean, Number, String, Object, Array, Null };

/// The functions that read JSON expect it valid and trimmed, but never read out of bounds if it is
/// not.
JsonKind kind_of_json(std::string_view json);
std::string string_in_json(std::string_view json);
std::string json_string(std::string_view text);
std::string json_float(double value);
double float_in_json(std::string_view number);
bool is_json_float(std::string_view number);
/// A binary key that compares as the JSON values do.
std::string json_sort_key(std::string_view json);

/// Iterates over the members of an object or the elements of an array, without parsing them.
class JsonChildren {
 public:
  explicit JsonChildren(std::string_view container);

  bool next();
  /// The member's key as JSON, with its quotes.
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  std::string_view take_value();

  std::string_view rest_;
  std::string_view key_;
  std::string_view value_;
  bool has_keys_;
};

/// How `canonical_json` treats a duplicate key: Strict throws, and the others keep the last.
enum class JsonReading {
  Strict,
  LastKeyWins,
  /// Also writes a float as the exact number that it equals, so that equal values have equal text.
  ByValue,
};

/// The canonical form of JSON text. Accepts Snowflake's extensions too: single quotes, bare keys,
/// `undefined` and gaps in arrays. Throws for any other text.
std::string canonical_json(std::string_view text, JsonReading reading = JsonReading::LastKeyWins);

/// An array's elements in canonical form; unset for any other value.
std::optional<std::vector<std::string>> elements_of_json(std::string_view json);
/// A string without its quotes, and any other value as Snowflake writes it; unset for null.
std::optional<std::string> text_of_json(std::string_view json);

}  // namespace ingot::duck
