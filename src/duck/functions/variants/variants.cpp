#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "duck/functions/numeral.h"
#include "duck/functions/row_function.h"
#include "duck/functions/variants/json_text.h"

// Functions that build variants, and extract values from them.
namespace ingot::duck {
namespace {

std::optional<JsonText> parsed_variant(std::string_view text, bool allows_duplicates) {
  if (trim(text).empty()) return std::nullopt;
  return JsonText{
      canonical_json(text, allows_duplicates ? JsonReading::LastKeyWins : JsonReading::Strict)};
}

JsonText variant_by_value(std::string_view json) {
  return {canonical_json(json, JsonReading::ByValue)};
}
JsonText variant_of_float(double value) { return {json_float(value)}; }
Blob variant_sort_key(std::string_view json) { return {json_sort_key(json)}; }

/// Reads a path such as a.b[0]:"c d"['e'], one step at a time.
class PathReader {
 public:
  explicit PathReader(std::string_view path) : path_(path), rest_(path) {}

  bool at_end() const { return rest_.empty(); }

  /// The child of `json` that the next step names; empty if there is none.
  std::string_view follow(std::string_view json) {
    if (!accept('[')) {
      if (!accept('.')) accept(':');
      return member(json, rest_.starts_with('"') ? quoted() : bare(".:["));
    }
    const bool is_key = rest_.starts_with('"') || rest_.starts_with('\'');
    const std::string step = is_key ? quoted() : bare("]");
    const int64_t index = is_key ? 0 : parse_integer(trim(step)).value_or(-1);
    if (index < 0 || !accept(']')) throw fault();
    return is_key ? member(json, step) : element(json, index);
  }

 private:
  Error fault() const {
    return invalid(fmt::format("'{}' is not a path of keys and of indexes from 0", path_));
  }

  bool accept(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string bare(std::string_view ends) {
    const size_t size = std::min(rest_.find_first_of(ends), rest_.size());
    if (size == 0) throw fault();
    return std::string(std::exchange(rest_, rest_.substr(size)).substr(0, size));
  }

  std::string quoted() {
    const char quote = rest_[0];
    std::string key;
    while (accept(quote)) {
      const size_t size = rest_.find(quote);
      if (size == std::string_view::npos) throw fault();
      key += rest_.substr(0, size);
      rest_.remove_prefix(size + 1);
      if (rest_.starts_with(quote)) key += quote;
    }
    return key;
  }

  static std::string_view member(std::string_view json, const std::string& key) {
    for (JsonChildren members(json); json.starts_with('{') && members.next();) {
      const std::string_view written = members.key();
      const bool is_plain = written.size() > 1 && written.find('\\') == std::string_view::npos;
      if (is_plain ? written.substr(1, written.size() - 2) == key : string_in_json(written) == key)
        return members.value();
    }
    return {};
  }

  static std::string_view element(std::string_view json, int64_t index) {
    for (JsonChildren elements(json); json.starts_with('[') && elements.next();) {
      if (index-- == 0) return elements.value();
    }
    return {};
  }

  std::string_view path_;
  std::string_view rest_;
};

std::optional<JsonText> variant_at(std::string_view json, std::string_view path) {
  json = trim(json);
  for (PathReader steps(path); !steps.at_end();) json = steps.follow(json);
  return json.empty() ? std::nullopt : std::optional(JsonText{canonical_json(json)});
}

/// The member whose key matches in any case. One that matches exactly wins.
std::optional<JsonText> member_in_any_case(std::string_view json, std::string_view key) {
  std::optional<JsonText> found;
  for (JsonChildren members(trim(json)); trim(json).starts_with('{') && members.next();) {
    const std::string own = string_in_json(members.key());
    if (own == key) return JsonText{canonical_json(members.value())};
    if (!found && same_name(own, key)) found = JsonText{canonical_json(members.value())};
  }
  return found;
}

/// Why the text is not JSON; NULL if it is.
std::optional<std::string> json_fault(std::string_view text) try {
  parsed_variant(text, false);
  return std::nullopt;
} catch (const Error& error) {
  return error.message();
}

/// Snowflake's XMLGET: the child with this tag that has `index` others of that tag before it.
std::optional<JsonText> xml_child(std::string_view element, std::string_view tag, int64_t index) {
  const std::string_view content = PathReader("$").follow(trim(element));
  const auto is_sought = [&](std::string_view child) {
    const std::string_view name = PathReader("@").follow(child);
    return name.starts_with('"') && string_in_json(name) == tag && index-- == 0;
  };
  if (is_sought(content)) return JsonText{canonical_json(content)};
  for (JsonChildren children(content); content.starts_with('[') && children.next();) {
    if (is_sought(children.value())) return JsonText{canonical_json(children.value())};
  }
  return std::nullopt;
}

/// The text from which a variant is cast to a number.
std::optional<std::string> variant_numeral(std::string_view json) {
  json = trim(json);
  const JsonKind kind = kind_of_json(json);
  if (kind == JsonKind::Boolean) return json[0] == 't' ? "1" : "0";
  if (kind == JsonKind::Null) return std::nullopt;
  return kind == JsonKind::String ? decimal_numeral(string_in_json(json)) : std::string(json);
}

std::optional<std::string> checked_numeral(std::string_view json) {
  const auto text = variant_numeral(json);
  if (!text) return std::nullopt;
  const std::string_view numeral = trim(*text);
  if (!Numeral::read(numeral) && !is_one_of(numeral, "nan inf -inf infinity -infinity"))
    throw invalid(fmt::format("Could not convert the variant {} to a number", json));
  return std::string(numeral);
}

std::optional<Blob> variant_number_key(std::string_view json) {
  const auto numeral = checked_numeral(json);
  return numeral ? std::optional(Blob{json_sort_key(*numeral)}) : std::nullopt;
}

// Arithmetic on a variant is in floats, which must not turn one whole number into another.
std::optional<double> variant_operand(std::string_view json) {
  constexpr double kLargestSafe = 9007199254740991;
  const auto numeral = checked_numeral(json);
  if (!numeral) return std::nullopt;
  const double value = float_in_json(*numeral);
  if (std::abs(value) > kLargestSafe && !is_json_float(*numeral) &&
      Numeral::of(value).text() != canonical_json(*numeral))
    throw invalid("arithmetic on a variant is in FLOAT, which cannot hold " + *numeral +
                  "; cast the variant to NUMBER");
  return value;
}

std::string_view variant_type(std::string_view json) {
  json = trim(json);
  switch (kind_of_json(json)) {
    case JsonKind::Boolean: return "BOOLEAN";
    case JsonKind::String: return "VARCHAR";
    case JsonKind::Object: return "OBJECT";
    case JsonKind::Array: return "ARRAY";
    case JsonKind::Null: return "NULL_VALUE";
    case JsonKind::Number: break;
  }
  if (is_json_float(json)) return "DOUBLE";
  return canonical_json(json).find('.') == std::string::npos ? "INTEGER" : "DECIMAL";
}

std::optional<JsonText> variant_as_object(std::string_view json) {
  const JsonKind kind = kind_of_json(trim(json));
  if (kind == JsonKind::Null) return std::nullopt;
  if (kind != JsonKind::Object)
    throw invalid(fmt::format("Could not convert the variant {} to an object", json));
  return JsonText{canonical_json(json)};
}

std::optional<std::vector<std::string>> keys_of_object(std::string_view json) {
  if (!trim(json).starts_with('{')) return std::nullopt;
  const std::string object = canonical_json(json);
  std::vector<std::string> keys;
  for (JsonChildren members(object); members.next();) keys.push_back(string_in_json(members.key()));
  return keys;
}

/// An array's elements, or an object's values in the order of their keys.
std::optional<std::vector<JsonText>> values_of_container(std::string_view json) {
  json = trim(json);
  if (!json.starts_with('{') && !json.starts_with('[')) return std::nullopt;
  const std::string container = canonical_json(json);
  std::vector<JsonText> values;
  for (JsonChildren children(container); children.next();)
    values.push_back({std::string(children.value())});
  return values;
}

/// The members whose keys are in the array `keys` if `are_listed`, and otherwise the rest.
std::optional<JsonText> chosen_members(std::string_view json, std::string_view keys,
                                       bool are_listed) {
  const auto object = variant_as_object(json);
  if (!object) return std::nullopt;
  const Strings listed = elements_of_json(keys).value_or(Strings());
  Strings kept;
  for (JsonChildren members(object->value); members.next();) {
    if ((std::ranges::find(listed, members.key()) != listed.end()) == are_listed)
      kept.push_back(std::string(members.key()).append(":").append(members.value()));
  }
  return JsonText{"{" + join(kept, ",") + "}"};
}

std::optional<JsonText> with_member(std::string_view json, std::optional<std::string_view> key,
                                    std::optional<std::string_view> value, bool updates) {
  auto object = variant_as_object(json);
  if (!object || !key) return object;
  const std::string name = json_string(*key);
  std::string members = updates
                            ? chosen_members(json, "[" + name + "]", false).value_or(*object).value
                            : object->value;
  members.insert(1, name + ":" + std::string(value.value_or("undefined")) + ",");
  return JsonText{canonical_json(members, JsonReading::Strict)};
}

}  // namespace

RowFunctions variant_functions() {
  return {row_function<parsed_variant>("_parse_json"),
          row_function<variant_by_value>("_variant_by_value"),
          row_function<variant_of_float>("_float_variant"),
          row_function<variant_sort_key>("_variant_key"),
          row_function<variant_at>("_variant_at"),
          row_function<xml_child>("_xml_child"),
          row_function<member_in_any_case>("_member_in_any_case"),
          row_function<json_fault>("_json_fault"),
          row_function<text_of_json>("_variant_text"),
          row_function<variant_numeral>("_variant_numeral"),
          row_function<variant_number_key>("_variant_number_key"),
          row_function<variant_operand>("_variant_operand"),
          row_function<variant_type>("_variant_type"),
          row_function<variant_as_object>("_variant_object"),
          row_function<keys_of_object>("_object_keys"),
          row_function<values_of_container>("_variant_values"),
          row_function<chosen_members>("_object_members"),
          row_function<with_member>("_object_insert")};
}

}  // namespace ingot::duck
