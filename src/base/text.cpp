#include "base/text.h"

#include <simdjson.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <memory>

namespace ingot {

namespace {

// std::tolower costs a call for each character, and depends on the locale.
char lower_ascii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower_ascii(c);
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return result;
}

bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return lower_ascii(x) == lower_ascii(y); });
}

std::optional<size_t> find_name(const Strings& names, std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (same_name(names[i], name)) return i;
  }
  return std::nullopt;
}

bool is_one_of(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const auto end = static_cast<size_t>(std::ranges::find(words, ' ') - words.begin());
    if (same_name(words.substr(0, end), word)) return true;
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return false;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

Strings split(std::string_view text, char separator) {
  Strings parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, problem] = std::from_chars(std::to_address(text.begin()), end, value);
  if (problem != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::string counted(int64_t count, std::string_view noun) {
  std::string text = std::to_string(count);
  for (size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, ",");
  return text.append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string in_folder(const std::string& folder, const std::string& path) {
  const bool stays = folder.empty() || path.starts_with('/') || is_url(path);
  return stays ? path : folder + "/" + path;
}

std::string stable_hash(std::string_view text) {
  uint64_t hash = 14695981039346656037ULL;  // FNV-1a
  for (const unsigned char c : text) hash = (hash ^ c) * 1099511628211ULL;
  return std::to_string(hash);
}

std::string contract_variable(const std::string& name) {
  for (const char* prefix : {"INGOT_", "LAKELOGIC_"}) {
    if (const char* value = std::getenv((prefix + name).c_str())) return value;
  }
  return "";
}

}  // namespace ingot
