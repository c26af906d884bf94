#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "duck/functions/numeral.h"
#include "duck/functions/row_function.h"

// What Singdata's dialect needs beyond DuckDB's own functions.
namespace ingot::duck {
namespace {

// Formats a float as Java does: in plain notation from 0.001 up to ten million, and otherwise with
// an exponent. A FLOAT gets the fewest digits that tell it from other FLOATs.
std::string java_float(double value, bool is_single) {
  if (std::isnan(value)) return "NaN";
  const std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "Infinity";
  if (value == 0) return sign + "0.0";
  const Numeral number = (is_single ? Numeral::of(static_cast<float>(value)) : Numeral::of(value))
                             .without_trailing_zeros();
  const int exponent = number.magnitude() - 1;
  if (exponent >= -3 && exponent < 7) return number.rounded(std::max(-number.exponent, 1)).text();
  const std::string& digits = number.digits;
  return sign + digits[0] + "." + (digits.size() > 1 ? digits.substr(1) : "0") + "E" +
         std::to_string(exponent);
}

// JSON containment. An array contains whatever any of its elements contains, and the members of an
// object may be spread over several elements.
bool json_holds(const nlohmann::json& target, const nlohmann::json& part) {
  const auto in_target = [&](const nlohmann::json& each) { return json_holds(target, each); };
  if (target.is_array()) {
    if (part.is_array()) return std::ranges::all_of(part, in_target);
    if (part.is_object() && part.size() > 1)
      return std::all_of(part.items().begin(), part.items().end(), [&](const auto& member) {
        return in_target(nlohmann::json::object({{member.key(), member.value()}}));
      });
    return std::ranges::any_of(target, [&](const auto& each) { return json_holds(each, part); });
  }
  if (!target.is_object() || !part.is_object()) return target == part;
  return std::all_of(part.items().begin(), part.items().end(), [&](const auto& member) {
    return target.contains(member.key()) && json_holds(target[member.key()], member.value());
  });
}

// Deeper documents would overflow the stack in json_holds.
nlohmann::json shallow_json(std::string_view text) {
  constexpr int kDeepest = 500;
  return nlohmann::json::parse(text, [](int depth, auto /*event*/, auto& /*value*/) {
    if (depth > kDeepest) throw invalid("JSON_CONTAINS takes values nested at most 500 deep");
    return true;
  });
}

bool json_text_holds(std::string_view target, std::string_view part) {
  return json_holds(shallow_json(target), shallow_json(part));
}

// DuckDB would also read 1.5, 1e3 and 0x1F as whole numbers.
std::optional<std::string_view> whole_numeral(std::string_view text, bool must_convert) {
  if (text.find_first_not_of("-0123456789 ") == std::string_view::npos) return text;
  if (!must_convert) return std::nullopt;
  throw Error(ErrorKind::Data,
              fmt::format("Could not convert string '{}' to a whole number", text));
}

// Takes a float as its shortest text, so that 0.15 is a tie although no float equals it.
std::string round_half_even(std::string_view text, int64_t places) {
  const auto read = Numeral::read(text);
  const int scale = static_cast<int>(places);
  if (!read || read->digits.empty()) return std::string(text);
  Numeral number = read->without_trailing_zeros();
  std::string& digits = number.digits;
  if (number.exponent >= -scale) return std::string(text);
  const bool is_tie = number.exponent == -scale - 1 && digits.back() == '5';
  if (is_tie && (digits.size() == 1 || (digits[digits.size() - 2] - '0') % 2 == 0))
    digits.back() = '4';
  number.exponent += scale;
  return fmt::format("{}e{}", number.rounded(0).text(), -scale);
}

double exp_minus_one(double value) { return std::expm1(value); }
double log_of_one_plus(double value) { return std::log1p(value); }
double error_function(double value) { return std::erf(value); }
double gamma_function(double value) { return std::tgamma(value); }
double hypotenuse(double a, double b) { return std::hypot(a, b); }

// `width` is 32 or 64 bits.
int64_t shift_left(int64_t value, int64_t by, int64_t width) {
  const uint64_t bits = static_cast<uint64_t>(value) << (by & (width - 1) & 63);
  return width == 32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

int64_t shift_right_unsigned(int64_t value, int64_t by, int64_t width) {
  return width == 32 ? static_cast<int32_t>(static_cast<uint32_t>(value) >> (by & 31))
                     : static_cast<int64_t>(static_cast<uint64_t>(value) >> (by & 63));
}

int64_t crc32_of(Bytes bytes) {
  static constexpr auto kRemainders = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        table[byte] = (table[byte] >> 1) ^ (table[byte] % 2 * 0xEDB88320U);
    }
    return table;
  }();
  uint32_t sum = ~0U;
  for (const char c : bytes.value)
    sum = kRemainders[(sum ^ static_cast<uint8_t>(c)) & 0xFFU] ^ (sum >> 8);
  return ~sum;
}

// As in Spark, the number has 64 bits, ends before the first character that is no digit, and is
// unsigned unless `to` is negative.
std::optional<std::string> convert_base(std::string_view text, int64_t from, int64_t to) {
  text = trim(text);
  if (text.empty() || from < 2 || from > 36 || to < -36 || to > 36 || std::abs(to) < 2)
    return std::nullopt;
  bool is_negative = text.starts_with('-');
  uint64_t value = 0;
  const auto read = std::from_chars(text.data() + is_negative, text.data() + text.size(), value,
                                    static_cast<int>(from));
  if (read.ec == std::errc::result_out_of_range) value = UINT64_MAX;
  const bool has_top_bit = value > INT64_MAX;
  if (is_negative && to > 0) value = has_top_bit ? UINT64_MAX : -value;
  if (has_top_bit && to < 0) value = -value;
  is_negative = to < 0 && (is_negative || has_top_bit);
  std::array<char, 64> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value,
                            static_cast<int>(std::abs(to)))
                  .ptr;
  return (is_negative ? "-" : "") + upper(std::string(digits.data(), end));
}

using Part = std::optional<std::string_view>;

// Cuts `text` at the first `mark`, and returns what follows it.
Part cut_at(std::string_view& text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

Part authority_part(std::string_view authority, std::string_view part) {
  if (authority.empty()) return std::nullopt;
  if (part == "AUTHORITY") return authority;
  const size_t at = authority.rfind('@');
  if (part == "USERINFO" && at != std::string_view::npos) return authority.substr(0, at);
  const std::string_view host = authority.substr(at + 1);
  if (part != "HOST") return std::nullopt;
  return host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':'));
}

Part url_part(std::string_view url, std::string_view part) {
  const Part fragment = cut_at(url, '#');
  const char* file_end = url.data() + url.size();
  const Part query = cut_at(url, '?');
  if (part == "REF") return fragment;
  if (part == "QUERY") return query;
  const bool has_scheme = url.find(':') < url.find('/');
  if (part == "PROTOCOL") return has_scheme ? Part(url.substr(0, url.find(':'))) : std::nullopt;
  if (has_scheme) url.remove_prefix(url.find(':') + 1);
  // An address such as mailto:a@b has no path.
  if (has_scheme && !url.starts_with('/')) return std::nullopt;
  const size_t path = url.starts_with("//") ? std::min(url.find('/', 2), url.size()) : 0;
  if (part == "PATH") return url.substr(path);
  if (part == "FILE") return std::string_view(url.data() + path, file_end);
  return path == 0 ? std::nullopt : authority_part(url.substr(2, path - 2), part);
}

Part url_parameter(std::string_view url, std::string_view key) {
  for (Part rest = url_part(url, "QUERY"); rest;) {
    std::string_view name = *rest;
    rest = cut_at(name, '&');
    if (const Part value = cut_at(name, '='); value && name == key) return value;
  }
  return std::nullopt;
}

}  // namespace

RowFunctions singdata_functions() {
  return {row_function<whole_numeral>("_whole_numeral"),
          row_function<java_float>("_java_float_text"),
          row_function<json_text_holds>("_json_contains"),
          row_function<round_half_even>("_round_half_even"),
          row_function<exp_minus_one>("_expm1"),
          row_function<log_of_one_plus>("_log1p"),
          row_function<error_function>("_erf"),
          row_function<gamma_function>("_tgamma"),
          row_function<hypotenuse>("_hypot"),
          row_function<shift_left>("_shift_left"),
          row_function<shift_right_unsigned>("_shift_right_unsigned"),
          row_function<crc32_of>("_crc32"),
          row_function<convert_base>("_convert_base"),
          row_function<url_part>("_url_part"),
          row_function<url_parameter>("_url_parameter")};
}

}  // namespace ingot::duck
