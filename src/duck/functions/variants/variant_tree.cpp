#include "base/text.h"
#include "duck/functions/row_function.h"
#include "duck/functions/variants/json_text.h"

// The rows of a recursive FLATTEN.

namespace ingot::duck {
namespace {

std::string path_to_member(const std::string& path, const std::string& key) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_' || letter == '$';
  };
  if (key.empty() || std::isdigit(static_cast<unsigned char>(key[0])) || key[0] == '$' ||
      !std::ranges::all_of(key, is_plain))
    return path + "['" + replace_all(key, "'", "''") + "']";
  return path.empty() ? key : path + "." + key;
}

/// Lists one column of every member, each before its own members.
struct TreeWalker {
  std::string_view mode;
  std::string_view column;
  std::vector<std::optional<std::string>> values;

  void walk(std::string_view json, const std::string& path) {
    const bool is_object = json.starts_with('{');
    if (is_object ? mode == "ARRAY" : !json.starts_with('[') || mode == "OBJECT") return;
    JsonChildren children(json);
    for (int64_t index = 0; children.next(); ++index) {
      const auto key = is_object ? std::optional(string_in_json(children.key())) : std::nullopt;
      const std::string own =
          key ? path_to_member(path, *key) : path + "[" + std::to_string(index) + "]";
      if (column == "key") values.push_back(key);
      if (column == "path") values.emplace_back(own);
      if (column == "index")
        values.push_back(key ? std::nullopt : std::optional(std::to_string(index)));
      if (column == "value") values.emplace_back(children.value());
      if (column == "this") values.emplace_back(json);
      walk(children.value(), own);
    }
  }
};

std::vector<std::optional<std::string>> variant_tree(std::string_view json, std::string_view mode,
                                                     std::string_view path,
                                                     std::string_view column) {
  TreeWalker walker{mode, column};
  walker.walk(canonical_json(json), std::string(path));
  return walker.values;
}

}  // namespace

RowFunctions variant_tree_functions() { return {row_function<variant_tree>("_variant_tree")}; }

}  // namespace ingot::duck
