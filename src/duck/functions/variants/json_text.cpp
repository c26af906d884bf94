#include "duck/functions/variants/json_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "duck/functions/numeral.h"

namespace ingot::duck {
namespace {

constexpr int kMostExactDigits = 38;
constexpr size_t kDeepestJson = 1000;

bool is_blank(unsigned char c) { return c <= ' '; }
bool ends_scalar(char c) { return c == ',' || c == ']' || c == '}' || c == ':' || is_blank(c); }
bool needs_escape(unsigned char c) { return c == '"' || c == '\\' || c < ' '; }

/// The length of the quoted string that `text` starts with; past the end if it is not closed.
size_t quoted_size(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0]) at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

size_t value_size(std::string_view text) {
  if (text[0] == '"') return quoted_size(text);
  if (text[0] != '{' && text[0] != '[')
    return std::ranges::find_if(text, ends_scalar) - text.begin();
  size_t at = 0;
  for (size_t depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') at += quoted_size(text.substr(at)) - 1;
    if (c == '{' || c == '[') ++depth;
    if ((c == '}' || c == ']') && --depth == 0) break;
  }
  return at + 1;
}

bool is_exact(const Numeral& number) {
  return std::max(number.magnitude(), 0) + std::max(-number.exponent, 0) <= kMostExactDigits;
}

void append_text_key(std::string& key, const std::string& text) {
  key += replace_all(text, std::string_view("\0", 1), std::string_view("\0\1", 2));
  key.append(2, '\0');
}

// A number's key is its sign, magnitude and digits. The last two are complemented if it is
// negative.
void append_number_key(std::string& key, std::string_view json) {
  constexpr int kBias = 0x8000;
  const auto read = Numeral::read(json);
  if (!read) {
    key += json.starts_with('-') ? '0' : json.starts_with('I') ? '4' : '5';
    return;
  }
  const Numeral number = read->without_trailing_zeros();
  key += number.digits.empty() ? '2' : number.is_negative ? '1' : '3';
  const int magnitude = number.magnitude() + kBias;
  const std::string body =
      std::string{static_cast<char>(magnitude / 256), static_cast<char>(magnitude % 256)} +
      number.digits + '\0';
  for (const char byte : body) key += number.is_negative ? static_cast<char>(~byte) : byte;
}

void append_sort_key(std::string& key, std::string_view canonical) {
  const JsonKind kind = kind_of_json(canonical);
  key += static_cast<char>(static_cast<int>(kind) + 1);
  if (kind == JsonKind::Boolean) key += canonical[0];
  if (kind == JsonKind::Number) append_number_key(key, canonical);
  if (kind == JsonKind::String) append_text_key(key, string_in_json(canonical));
  if (kind != JsonKind::Object && kind != JsonKind::Array) return;
  for (JsonChildren children(canonical); children.next();) {
    if (kind == JsonKind::Object) append_sort_key(key, children.key());
    append_sort_key(key, children.value());
  }
  key += '\0';
}

/// The recursive-descent parser behind `canonical_json`.
class JsonParser {
 public:
  JsonParser(std::string_view text, JsonReading reading) : text_(text), reading_(reading) {}

  std::string document() {
    std::string result = value(0).value_or("null");
    skip_blanks();
    if (at_ < text_.size()) throw fault("more follows the value");
    return result;
  }

 private:
  Error fault(const std::string& cause) const {
    constexpr size_t kShown = 60;
    const std::string shown = nlohmann::json(text_.substr(0, kShown))
                                  .dump(-1, ' ', false, nlohmann::json::error_handler_t::ignore);
    return invalid(fmt::format("Malformed JSON at byte {} of {}: {}", at_, shown, cause));
  }

  void skip_blanks() {
    while (at_ < text_.size() && is_blank(text_[at_])) ++at_;
  }

  bool sees(char wanted) {
    skip_blanks();
    return at_ < text_.size() && text_[at_] == wanted;
  }

  bool accept(char wanted) {
    const bool found = sees(wanted);
    if (found) ++at_;
    return found;
  }

  /// Parses one value into canonical form. Unset for `undefined`.
  std::optional<std::string> value(size_t depth) {
    if (depth > kDeepestJson) throw fault("it is nested too deeply");
    if (accept('{')) return object(depth + 1);
    if (accept('[')) return array(depth + 1);
    if (sees('"') || sees('\'')) return json_string(quoted());
    const std::string_view word = bare_word();
    if (const auto number = Numeral::read(word))
      return numeral(word, number->without_trailing_zeros());
    if (same_name(word, "undefined")) return std::nullopt;
    if (is_one_of(word, "true false null")) return lower(word);
    if (!is_one_of(word, "nan inf -inf infinity -infinity")) throw fault("a value was expected");
    return json_float(float_in_json(word));
  }

  std::string numeral(std::string_view written, const Numeral& number) const {
    const bool has_exponent = written.find_first_of("eE") != std::string_view::npos;
    const bool stays_exact =
        is_exact(number) && (!has_exponent || reading_ == JsonReading::ByValue);
    return stays_exact ? number.text() : json_float(float_in_json(written));
  }

  std::string_view bare_word() {
    const size_t start = at_;
    while (at_ < text_.size() && !ends_scalar(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  std::string quoted() {
    const size_t size = quoted_size(text_.substr(at_));
    if (at_ + size > text_.size()) throw fault("a string is not closed");
    const std::string_view body = text_.substr(at_ + 1, size - 2);
    at_ += size;
    if (body.find('\\') == std::string_view::npos) return std::string(body);
    std::string strict = "\"";
    for (size_t i = 0; i < body.size(); ++i) {
      if (body[i] == '\\') {
        strict += body[i + 1] == '\'' ? "'" : body.substr(i, 2);
        ++i;
      } else if (needs_escape(body[i])) {
        const std::string escaped = json_string(body.substr(i, 1));
        strict.append(escaped, 1, escaped.size() - 2);
      } else {
        strict += body[i];
      }
    }
    return string_in_json(strict + '"');
  }

  // JSON has no `undefined`, so a gap becomes null.
  std::string array(size_t depth) {
    if (accept(']')) return "[]";
    std::string result = "[";
    do {
      result += sees(',') || sees(']') ? "null" : value(depth).value_or("null");
      result += ',';
    } while (accept(','));
    if (!accept(']')) throw fault("a comma or ] was expected");
    result.back() = ']';
    return result;
  }

  std::string object(size_t depth) {
    std::vector<std::pair<std::string, std::string>> members;
    while (!accept('}')) {
      const bool is_quoted = sees('"') || sees('\'');
      std::string key = is_quoted ? quoted() : std::string(bare_word());
      if ((!is_quoted && key.empty()) || !accept(':'))
        throw fault("a key and a colon were expected");
      if (auto member = value(depth)) members.emplace_back(std::move(key), std::move(*member));
      if (!accept(',') && !sees('}')) throw fault("a comma or } was expected");
    }
    std::ranges::stable_sort(members, {},
                             [](const auto& member) { return std::string_view(member.first); });
    std::string result;
    for (size_t i = 0; i < members.size(); ++i) {
      const auto& [key, member] = members[i];
      if (i + 1 == members.size() || key != members[i + 1].first) {
        result.append(result.empty() ? "" : ",")
            .append(json_string(key))
            .append(":")
            .append(member);
      } else if (reading_ == JsonReading::Strict) {
        throw invalid(fmt::format("an object has the key {} twice", json_string(key)));
      }
    }
    return "{" + result + "}";
  }

  std::string_view text_;
  JsonReading reading_;
  size_t at_ = 0;
};

}  // namespace

JsonKind kind_of_json(std::string_view json) {
  switch (json.empty() ? 'n' : json[0]) {
    case '"': return JsonKind::String;
    case '{': return JsonKind::Object;
    case '[': return JsonKind::Array;
    case 't':
    case 'f': return JsonKind::Boolean;
    default: return json.empty() || json == "null" ? JsonKind::Null : JsonKind::Number;
  }
}

std::string string_in_json(std::string_view json) {
  if (json.size() >= 2 && json.find('\\') == std::string_view::npos)
    return std::string(json.substr(1, json.size() - 2));
  const auto parsed = nlohmann::json::parse(json, nullptr, false);
  if (!parsed.is_string()) throw invalid("Malformed JSON: a string has an unknown escape");
  return parsed.get<std::string>();
}

std::string json_string(std::string_view text) {
  return std::ranges::any_of(text, needs_escape) ? nlohmann::json(text).dump()
                                                 : '"' + std::string(text) + '"';
}

// Snowflake writes sixteen digits. A few floats need one more to round-trip.
std::string json_float(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  const std::string_view shortest(text.data(), end);
  std::string digits(shortest.substr(0, shortest.find('e')));
  if (digits.find('.') == std::string::npos) digits += '.';
  digits.resize(std::max(digits.size(), digits.find('.') + 16), '0');
  return digits.append(shortest.substr(shortest.find('e')));
}

double float_in_json(std::string_view number) {
  if (number.starts_with('+')) number.remove_prefix(1);
  double value = 0;
  if (std::from_chars(number.begin(), number.end(), value).ec != std::errc())
    throw invalid(fmt::format("the number {} is out of range", number));
  return value;
}

bool is_json_float(std::string_view number) {
  const auto read = Numeral::read(number);
  return !read || number.find_first_of("eE") != std::string_view::npos ||
         !is_exact(read->without_trailing_zeros());
}

std::string json_sort_key(std::string_view json) {
  std::string key;
  append_sort_key(key, canonical_json(json));
  return key;
}

JsonChildren::JsonChildren(std::string_view container)
    : rest_(container.substr(std::min<size_t>(container.size(), 1))),
      has_keys_(container.starts_with('{')) {}

bool JsonChildren::next() {
  if (has_keys_) key_ = take_value();
  value_ = take_value();
  return !value_.empty();
}

std::string_view JsonChildren::take_value() {
  while (!rest_.empty() && ends_scalar(rest_[0]) && rest_[0] != ']' && rest_[0] != '}')
    rest_.remove_prefix(1);
  const size_t size = rest_.empty() ? 0 : std::min(value_size(rest_), rest_.size());
  return std::exchange(rest_, rest_.substr(size)).substr(0, size);
}

std::string canonical_json(std::string_view text, JsonReading reading) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const bool is_plain_string = text.starts_with('"') && text.size() > 1 && text.ends_with('"') &&
                               std::ranges::none_of(text.substr(1, text.size() - 2), needs_escape);
  const bool is_plain_integer = !text.empty() && text.size() <= kMostExactDigits &&
                                text[0] != '0' && std::ranges::all_of(text, is_digit);
  return is_plain_string || is_plain_integer ? std::string(text)
                                             : JsonParser(text, reading).document();
}

std::optional<std::vector<std::string>> elements_of_json(std::string_view json) {
  json = trim(json);
  if (kind_of_json(json) != JsonKind::Array) return std::nullopt;
  std::vector<std::string> elements;
  for (JsonChildren children(json); children.next();)
    elements.push_back(canonical_json(children.value()));
  return elements;
}

std::optional<std::string> text_of_json(std::string_view json) {
  json = trim(json);
  const JsonKind kind = kind_of_json(json);
  if (kind == JsonKind::Null) return std::nullopt;
  if (kind == JsonKind::String) return string_in_json(json);
  return kind == JsonKind::Number && is_json_float(json) ? float_text(float_in_json(json))
                                                         : canonical_json(json);
}

}  // namespace ingot::duck
