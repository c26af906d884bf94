#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/ranges.h"
#include "base/text.h"
#include "duck/functions/row_function.h"

// Snowflake's functions of URLs, addresses, UUIDs and names.

namespace ingot::duck {
namespace {

using nlohmann::json;

JsonText unreadable(const std::string& cause, std::string_view text, bool is_permissive) {
  if (!is_permissive) throw invalid(fmt::format("cannot parse '{}': {}", text, cause));
  return {json{{"error", cause}}.dump()};
}

json parameters_of(const std::string& query) {
  json parameters;
  for (const auto& pair : split(query, '&')) {
    const size_t equals = pair.find('=');
    if (!pair.empty())
      parameters[pair.substr(0, equals)] =
          equals == std::string::npos ? json() : json(pair.substr(equals + 1));
  }
  return parameters;
}

JsonText parsed_url(std::string_view url, bool is_permissive) {
  static const RE2 parts(
      R"((?s)([A-Za-z][A-Za-z0-9+.-]*):(//([^/?#]*?)(?::(\d*))?(?:/([^?#]*))?|[^?#]*)(?:\?([^#]*))?(?:#(.*))?)");
  std::string scheme, rest, host, port, path, query, fragment;
  if (!RE2::FullMatch({url.data(), url.size()}, parts, &scheme, &rest, &host, &port, &path, &query,
                      &fragment))
    return unreadable("scheme not specified", url, is_permissive);
  const auto or_null = [](const std::string& text) { return text.empty() ? json() : json(text); };
  const bool has_host = rest.starts_with("//");
  const bool has_path = !has_host || rest.find('/', 2) != std::string::npos;
  return {json{{"fragment", or_null(fragment)},
               {"host", or_null(host)},
               {"parameters", parameters_of(query)},
               {"path", has_path ? json(has_host ? path : rest) : json()},
               {"port", or_null(port)},
               {"query", or_null(query)},
               {"scheme", scheme}}
              .dump()};
}

/// The address with every bit after the prefix set to `bit`.
std::string with_host_bits(std::string address, int64_t prefix, bool bit) {
  for (auto place = static_cast<size_t>(prefix); place < address.size() * 8; ++place) {
    const int mask = 0x80 >> (place % 8);
    address[place / 8] =
        static_cast<char>(bit ? address[place / 8] | mask : address[place / 8] & ~mask);
  }
  return address;
}

JsonText parsed_address(std::string_view text, std::string_view type, bool is_permissive) {
  if (!is_one_of(type, "inet cidr")) throw invalid("PARSE_IP takes the type 'INET' or 'CIDR'");
  const Strings parts = split(text, '/');
  const bool is_v6 = contains(parts[0], ':');
  std::string address(is_v6 ? 16 : 4, 0);
  const bool has_prefix = parts.size() > 1;
  const int64_t prefix = parts.size() == 2 ? parse_integer(parts[1]).value_or(-1) : -1;
  if (inet_pton(is_v6 ? AF_INET6 : AF_INET, parts[0].c_str(), address.data()) != 1 ||
      (has_prefix && (prefix < 0 || prefix > std::ssize(address) * 8)))
    return unreadable("not an IP address", text, is_permissive);
  const auto shown = [&](const std::string& bytes) {
    return is_v6 ? json(upper(to_hex(bytes))) : json(std::stoll(to_hex(bytes), nullptr, 16));
  };
  json fields = json::array();
  for (size_t at = 0; at < 16; at += 4)
    fields.push_back(at < address.size() ? std::stoll(to_hex(address.substr(at, 4)), nullptr, 16)
                                         : 0);
  const std::string key = is_v6 ? "hex_ipv6" : "ipv4";
  json result{{"family", is_v6 ? 6 : 4},
              {"host", parts[0]},
              {"ip_fields", fields},
              {"ip_type", lower(type)},
              {key, shown(address)},
              {"netmask_prefix_length", has_prefix ? json(prefix) : json()},
              {"snowflake$type", "ip_address"}};
  if (has_prefix) {
    result[key + "_range_start"] = shown(with_host_bits(address, prefix, false));
    result[key + "_range_end"] = shown(with_host_bits(address, prefix, true));
  }
  return {result.dump()};
}

/// Version 5 of RFC 4122. `space` has the 16 bytes of the namespace's UUID.
std::string named_uuid(Bytes space, std::string_view name) {
  const std::string message = std::string(space.value).append(name);
  std::string digest(20, 0);
  EVP_Digest(message.data(), message.size(), writable_bytes(digest), nullptr, EVP_sha1(), nullptr);
  digest[6] = static_cast<char>((digest[6] & 0x0F) | 0x50);
  digest[8] = static_cast<char>((digest[8] & 0x3F) | 0x80);
  const std::string hex = to_hex(digest);
  return join({hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4), hex.substr(16, 4),
               hex.substr(20, 12)},
              "-");
}

/// Under `keeps_second`, a second letter that sounds like the first is coded too.
std::string soundex(std::string_view text, bool keeps_second) {
  constexpr std::string_view kCodes = "0123012-02245501262301-202";
  std::string result;
  char last = 0;
  for (const char letter : upper(text)) {
    if (letter < 'A' || letter > 'Z') continue;
    const char code = kCodes[letter - 'A'];
    if (result.empty()) {
      result = letter;
      last = keeps_second ? '0' : code;
    } else if (code != '-' && std::exchange(last, code) != code && code != '0') {
      result += code;
    }
  }
  return (result + "0000").substr(0, 4);
}

}  // namespace

RowFunctions identifier_functions() {
  return {row_function<parsed_url>("_parse_url"), row_function<parsed_address>("_parse_ip"),
          row_function<named_uuid>("_named_uuid"), row_function<soundex>("_soundex")};
}

}  // namespace ingot::duck
