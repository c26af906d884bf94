#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "duck/functions/postgres/values.h"
#include "duck/functions/variants/json_text.h"

// Postgres gives a part of a document as it was written, so these work on slices of valid JSON.
namespace ingot::duck::postgres {
namespace {

constexpr int kDeepestJson = 500;

using Slice = std::optional<string_view>;
using Slices = std::vector<string_view>;

bool is_kind(string_view json, JsonKind kind) { return kind_of_json(trim(json)) == kind; }

string_view json_typeof(string_view json) {
  constexpr std::array kNames{"boolean", "number", "string", "object", "array", "null"};
  return kNames.at(static_cast<size_t>(kind_of_json(trim(json))));
}

template <JsonKind Kind, string_view (JsonChildren::*Part)() const = &JsonChildren::value>
Slices children_of(string_view json) {
  if (!is_kind(json, Kind))
    throw bad_value(std::string("this JSON value is not an ") +
                    (Kind == JsonKind::Array ? "array" : "object"));
  Slices slices;
  for (JsonChildren children(trim(json)); children.next();) slices.push_back((children.*Part)());
  return slices;
}

Strings keys_of(string_view json) {
  return mapped(children_of<JsonKind::Object, &JsonChildren::key>(json), string_in_json);
}

// If a key occurs twice, the last one counts.
Slice member_named(string_view json, string_view key) {
  Slice found;
  if (!is_kind(json, JsonKind::Object)) return found;
  for (JsonChildren members(trim(json)); members.next();) {
    if (string_in_json(members.key()) == key) found = members.value();
  }
  return found;
}

Slice element_numbered(string_view json, string_view number) {
  const auto place = parse_integer(number);
  if (!place || !is_kind(json, JsonKind::Array)) return std::nullopt;
  const Slices elements = children_of<JsonKind::Array>(json);
  const int64_t index = *place < 0 ? *place + std::ssize(elements) : *place;
  return index >= 0 && index < std::ssize(elements) ? Slice(elements[index]) : std::nullopt;
}

Slice member_at_path(string_view whole, string_view path) {
  Slice json = trim(whole);
  for (const Value& step : values_in(path)) {
    if (!json || !step) return std::nullopt;
    json = (is_kind(*json, JsonKind::Array) ? element_numbered : member_named)(*json, *step);
  }
  return json;
}

Value json_as_text(string_view json) {
  if (is_kind(json, JsonKind::Null)) return std::nullopt;
  return is_kind(json, JsonKind::String) ? string_in_json(json) : std::string(json);
}

bool has_key(string_view json, string_view key) {
  const auto is_wanted = [&](string_view value) {
    return is_kind(value, JsonKind::String) && string_in_json(trim(value)) == key;
  };
  return is_kind(json, JsonKind::Array)
             ? std::ranges::any_of(children_of<JsonKind::Array>(json), is_wanted)
             : is_wanted(json) || member_named(json, key);
}

bool holds(string_view whole, string_view part) {
  const JsonKind kind = kind_of_json(part);
  if (kind_of_json(whole) != kind) return false;
  if (kind != JsonKind::Object && kind != JsonKind::Array)
    return json_sort_key(whole) == json_sort_key(part);
  for (JsonChildren wanted(part); wanted.next();) {
    bool is_found = false;
    for (JsonChildren own(whole); !is_found && own.next();)
      is_found = own.key() == wanted.key() && holds(own.value(), wanted.value());
    if (!is_found) return false;
  }
  return true;
}

// At the top level, an array also contains each of its scalars.
bool json_contains(string_view whole, string_view part) {
  const bool is_element = is_kind(whole, JsonKind::Array) && !is_kind(part, JsonKind::Array) &&
                          !is_kind(part, JsonKind::Object);
  return holds(read_jsonb(whole), is_element ? "[" + read_jsonb(part) + "]" : read_jsonb(part));
}

// Formats JSON as jsonb does: shorter keys first, and no duplicates.
std::string normalized(string_view json, std::string (*spell_number)(string_view), int depth) {
  if (depth > kDeepestJson) throw bad_value("this JSON value is nested too deeply");
  const auto inner = [&](string_view child) { return normalized(child, spell_number, depth + 1); };
  const JsonKind kind = kind_of_json(json);
  if (kind == JsonKind::String) return json_string(string_in_json(json));
  if (kind == JsonKind::Number) return spell_number(json);
  if (kind == JsonKind::Array)
    return "[" + join(mapped(children_of<JsonKind::Array>(json), inner), ", ") + "]";
  if (kind != JsonKind::Object) return std::string(json);
  std::map<std::pair<size_t, std::string>, std::string> members;
  for (JsonChildren children(json); children.next();) {
    const std::string key = string_in_json(children.key());
    members[{key.size(), key}] = json_string(key) + ": " + inner(children.value());
  }
  return "{" + join(mapped(members, [](const auto& member) { return member.second; }), ", ") + "}";
}

// A form of jsonb in which equal values have equal text.
JsonText jsonb_by_value(string_view json) { return {normalized(trim(json), trim_scale, 0)}; }

}  // namespace

std::string read_json(string_view text) {
  if (!nlohmann::json::accept(text)) throw bad_input(text, "json");
  return std::string(text);
}

std::string read_jsonb(string_view text) {
  return normalized(trim(read_json(text)), read_numeric, 0);
}

RowFunctions json_functions() {
  return {row_function<member_named>("_pg_json_key"),
          row_function<element_numbered>("_pg_json_index"),
          row_function<member_at_path>("_pg_json_path"),
          row_function<json_as_text>("_pg_json_text"),
          row_function<children_of<JsonKind::Array>>("_pg_json_elements"),
          row_function<children_of<JsonKind::Object>>("_pg_json_values"),
          row_function<keys_of>("_pg_json_keys"),
          row_function<has_key>("_pg_json_has"),
          row_function<json_contains>("_pg_json_contains"),
          row_function<jsonb_by_value>("_pg_jsonb_by_value"),
          row_function<json_typeof>("_pg_json_typeof"),
          row_function<read_json>("_pg_read_json"),
          row_function<read_jsonb>("_pg_read_jsonb")};
}

}  // namespace ingot::duck::postgres
