#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

using Strings = std::vector<std::string>;

std::string lower(std::string_view text);
std::string upper(std::string_view text);
/// Compares identifiers, ignoring ASCII case.
bool same_name(std::string_view a, std::string_view b);
std::optional<size_t> find_name(const Strings& names, std::string_view name);
/// Whether `word` is one of the space-separated `words`, ignoring case.
bool is_one_of(std::string_view word, std::string_view words);

bool is_utf8(std::string_view text);
std::string_view trim(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
Strings split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::optional<int64_t> parse_integer(std::string_view text);
/// A count with its noun, for messages: "1 row", "1,204 rows".
std::string counted(int64_t count, std::string_view noun);
inline bool is_url(std::string_view path) { return path.find("://") != std::string_view::npos; }
/// Resolves a relative path against `folder`. Absolute paths and URLs are returned unchanged.
std::string in_folder(const std::string& folder, const std::string& path);
/// A hash that is the same in every build, so it can be stored.
std::string stable_hash(std::string_view text);

/// The environment variable INGOT_<name>, or else LAKELOGIC_<name>; empty if neither is set.
std::string contract_variable(const std::string& name);

}  // namespace ingot
