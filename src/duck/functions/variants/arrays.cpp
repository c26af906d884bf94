#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "duck/functions/row_function.h"
#include "duck/functions/variants/json_text.h"

// Functions of variants that hold arrays. They compare elements by value, and give NULL for any
// other variant.
namespace ingot::duck {
namespace {

using ArrayResult = std::optional<JsonText>;

JsonText array_of(const Strings& elements) { return {"[" + join(elements, ",") + "]"}; }

/// The array as a DuckDB list, in which JSON null becomes NULL.
std::optional<std::vector<std::optional<JsonText>>> array_as_list(std::string_view json) {
  const auto elements = elements_of_json(json);
  if (!elements) return std::nullopt;
  return mapped(*elements, [](const std::string& element) {
    return element == "null" ? std::nullopt : std::optional(JsonText{element});
  });
}

ArrayResult variant_as_array(std::string_view json) {
  const std::string value = canonical_json(json);
  if (value == "null") return std::nullopt;
  return JsonText{value.starts_with('[') ? value : "[" + value + "]"};
}

ArrayResult joined_arrays(std::string_view first, std::string_view second) {
  const auto a = elements_of_json(first);
  const auto b = elements_of_json(second);
  return a && b ? ArrayResult(array_of(concatenated(*a, *b))) : std::nullopt;
}

ArrayResult distinct_elements(std::string_view json) {
  auto elements = elements_of_json(json);
  if (!elements) return std::nullopt;
  std::set<std::string> seen;
  Strings kept;
  for (auto& element : *elements) {
    if (seen.insert(json_sort_key(element)).second) kept.push_back(std::move(element));
  }
  return array_of(kept);
}

ArrayResult sorted_elements(std::string_view json, bool ascends, bool has_nulls_first) {
  const auto elements = elements_of_json(json);
  if (!elements) return std::nullopt;
  auto keyed = mapped(*elements, [](const std::string& element) {
    return std::pair(json_sort_key(element), element);
  });
  std::ranges::sort(keyed);
  Strings sorted = mapped(keyed, [](const auto& entry) { return entry.second; });
  if (!ascends) std::ranges::reverse(sorted);
  std::ranges::stable_partition(
      sorted, [&](const std::string& element) { return (element == "null") == has_nulls_first; });
  return array_of(sorted);
}

std::optional<int64_t> place_of_element(std::string_view json,
                                        std::optional<std::string_view> value) {
  const Strings keys = mapped(elements_of_json(json).value_or(Strings()), json_sort_key);
  const auto found = std::ranges::find(keys, json_sort_key(value.value_or("null")));
  return found == keys.end() ? std::nullopt : std::optional(found - keys.begin());
}

std::optional<bool> has_element(std::string_view json, std::optional<std::string_view> value) {
  if (place_of_element(json, value)) return true;
  return value && trim(json).starts_with('[') ? std::optional(false) : std::nullopt;
}

ArrayResult without_element(std::string_view json, std::string_view value) {
  auto elements = elements_of_json(json);
  if (!elements) return std::nullopt;
  const std::string key = json_sort_key(value);
  std::erase_if(*elements,
                [&](const std::string& element) { return json_sort_key(element) == key; });
  return array_of(*elements);
}

/// Multiset intersection if `are_matched`, and otherwise difference: each element of `other`
/// matches at most one of `json`.
ArrayResult matched_elements(std::string_view json, std::string_view other, bool are_matched) {
  const auto elements = elements_of_json(json);
  const auto others = elements_of_json(other);
  if (!elements || !others) return std::nullopt;
  std::map<std::string, int64_t> unused;
  for (const auto& element : *others) ++unused[json_sort_key(element)];
  Strings kept;
  for (const auto& element : *elements) {
    if ((unused[json_sort_key(element)]-- > 0) == are_matched) kept.push_back(element);
  }
  return array_of(kept);
}

std::optional<std::string> joined_elements(std::string_view json, std::string_view separator) {
  const auto elements = elements_of_json(json);
  if (!elements) return std::nullopt;
  return join(mapped(*elements,
                     [](const std::string& element) { return text_of_json(element).value_or(""); }),
              separator);
}

/// The elements of each array in an array; unset if an element is null.
std::optional<std::vector<Strings>> inner_arrays(std::string_view json, const char* function) {
  const auto elements = elements_of_json(json);
  if (!elements || contains(*elements, "null")) return std::nullopt;
  return mapped(*elements, [&](const std::string& element) {
    const auto inner = elements_of_json(element);
    if (!inner) throw invalid(fmt::format("{} takes arrays, and {} is not one", function, element));
    return *inner;
  });
}

ArrayResult flattened_arrays(std::string_view json) {
  const auto arrays = inner_arrays(json, "ARRAY_FLATTEN");
  Strings all;
  for (const auto& array : arrays.value_or(std::vector<Strings>())) append(all, array);
  return arrays ? ArrayResult(array_of(all)) : std::nullopt;
}

/// Multiset union: each value as often as the array that has it most often. Sorted, so that the
/// order of the rows does not matter.
ArrayResult united_arrays(std::string_view json) {
  std::map<std::string, Strings> most;
  for (const auto& array : inner_arrays(json, "ARRAY_UNION_AGG").value_or(std::vector<Strings>())) {
    std::map<std::string, Strings> own;
    for (const auto& element : array) own[json_sort_key(element)].push_back(element);
    for (const auto& [key, copies] : own) {
      if (copies.size() > most[key].size()) most[key] = copies;
    }
  }
  Strings all;
  for (const auto& [key, copies] : most) append(all, copies);
  return array_of(all);
}

ArrayResult zipped_arrays(std::string_view json) {
  const auto arrays = inner_arrays(json, "ARRAYS_ZIP");
  if (!arrays) return std::nullopt;
  Strings rows(std::ranges::max(mapped(*arrays, std::mem_fn(&Strings::size))));
  for (size_t row = 0; row < rows.size(); ++row) {
    Strings members;
    for (const auto& array : *arrays)
      members.push_back(
          fmt::format("\"${}\":{}", members.size() + 1, row < array.size() ? array[row] : "null"));
    rows[row] = canonical_json("{" + join(members, ",") + "}");
  }
  return array_of(rows.empty() ? Strings{"{}"} : rows);
}

ArrayResult object_of_arrays(std::string_view keys_json, std::string_view values_json) {
  const auto keys = elements_of_json(keys_json);
  const auto values = elements_of_json(values_json);
  if (!keys || !values) return std::nullopt;
  if (keys->size() != values->size())
    throw invalid("ARRAYS_TO_OBJECT takes as many values as keys");
  Strings members;
  for (size_t i = 0; i < keys->size(); ++i) {
    if ((*keys)[i] == "null") continue;
    if (!(*keys)[i].starts_with('"'))
      throw invalid("ARRAYS_TO_OBJECT takes text as keys, and not " + (*keys)[i]);
    members.push_back((*keys)[i] + ":" + (*values)[i]);
  }
  return JsonText{canonical_json("{" + join(members, ",") + "}", JsonReading::Strict)};
}

// A place outside the array is reached by padding it with nulls.
ArrayResult with_element(std::string_view json, int64_t place,
                         std::optional<std::string_view> value) {
  constexpr int64_t kFarthest = 1'000'000;
  auto elements = elements_of_json(json);
  if (!elements) return std::nullopt;
  if (place < 0) place += std::ssize(*elements);
  if (place < -kFarthest || place > std::ssize(*elements) + kFarthest)
    throw invalid("ARRAY_INSERT's position is too far outside the array");
  if (place < 0) elements->insert(elements->begin(), -place, "null");
  if (place > std::ssize(*elements)) elements->resize(place, "null");
  elements->insert(elements->begin() + std::max<int64_t>(place, 0),
                   canonical_json(value.value_or("null")));
  return array_of(*elements);
}

ArrayResult without_place(std::string_view json, int64_t place) {
  auto elements = elements_of_json(json);
  if (!elements) return std::nullopt;
  if (place < 0) place += std::ssize(*elements);
  if (place >= 0 && place < std::ssize(*elements)) elements->erase(elements->begin() + place);
  return array_of(*elements);
}

std::optional<JsonText> extreme_element(std::string_view json, bool is_greatest) {
  Strings elements = elements_of_json(json).value_or(Strings());
  std::erase(elements, "null");
  if (elements.empty()) return std::nullopt;
  return JsonText{is_greatest ? std::ranges::max(elements, {}, json_sort_key)
                              : std::ranges::min(elements, {}, json_sort_key)};
}

}  // namespace

RowFunctions array_functions() {
  return {row_function<array_as_list>("_array_list"),
          row_function<variant_as_array>("_variant_array"),
          row_function<joined_arrays>("_array_cat"),
          row_function<distinct_elements>("_array_distinct"),
          row_function<sorted_elements>("_array_sort"),
          row_function<place_of_element>("_array_position"),
          row_function<has_element>("_array_contains"),
          row_function<without_element>("_array_remove"),
          row_function<matched_elements>("_array_matches"),
          row_function<joined_elements>("_array_to_string"),
          row_function<flattened_arrays>("_array_flatten"),
          row_function<united_arrays>("_array_union"),
          row_function<zipped_arrays>("_arrays_zip"),
          row_function<object_of_arrays>("_arrays_to_object"),
          row_function<with_element>("_array_insert"),
          row_function<without_place>("_array_remove_at"),
          row_function<extreme_element>("_array_extreme")};
}

}  // namespace ingot::duck
