#include "connectors/settings.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "connectors/postgres/client.h"

namespace ingot::connectors {
namespace {

constexpr std::string_view kPostgresKeys = "URL PASSWORD";
constexpr std::string_view kKafkaKeys =
    "BROKERS SECURITY_PROTOCOL SASL_MECHANISM USER PASSWORD SSL_CA SSL_CERTIFICATE SSL_KEY "
    "SSL_KEY_PASSWORD SCHEMA_REGISTRY SCHEMA_REGISTRY_USER SCHEMA_REGISTRY_PASSWORD";

std::string stem_of(const std::string& key) {
  return key.ends_with("_ENV") || key.ends_with("_FILE") ? key.substr(0, key.rfind('_')) : key;
}

Error stored_secret(const std::string& what, const std::string& key) {
  return invalid(what + " would be stored, so it is not taken",
                 fmt::format("Name a variable with {0}_ENV, or a file with {0}_FILE.", key));
}

bool is_variable_name(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
  });
}

}  // namespace

void Settings::check(ServerType type, const std::string& key, const std::string& value) {
  const std::string_view known = type == ServerType::Postgres ? kPostgresKeys : kKafkaKeys;
  if (key != "TYPE" && !is_one_of(stem_of(key), known)) {
    const std::string nearest = did_you_mean(stem_of(key), split(known, ' '));
    throw invalid(
        "this connection has no setting " + key,
        nearest.empty() ? "Its settings are " + join(split(known, ' '), ", ") + "." : nearest);
  }
  if (key.ends_with("PASSWORD") || key == "SSL_KEY") throw stored_secret(key, key);
  if (key.ends_with("_ENV") && !is_variable_name(value))
    throw invalid(key + " takes the name of an environment variable");
  if (key == "URL" && postgres::has_parameter(value, "password sslpassword"))
    throw stored_secret("a password in the URL", "PASSWORD");
  if ((key == "SCHEMA_REGISTRY" || key == "BROKERS") && value.find('@') != std::string::npos)
    throw stored_secret("a login in the address",
                        key == "BROKERS" ? "PASSWORD" : "SCHEMA_REGISTRY_PASSWORD");
}

void Settings::require_complete() const {
  std::map<std::string, std::string> keys_of_stems;
  for (const auto& [key, text] : written) {
    if (const auto [other, is_new] = keys_of_stems.emplace(stem_of(key), key); !is_new)
      throw invalid(fmt::format("{} excludes {}", other->second, key), "Leave out one of them.");
  }
  if (type() == ServerType::Postgres && !has("URL"))
    throw invalid("the connection has no URL", "Add URL = 'postgresql://user@host/database'.");
  if (type() == ServerType::Kafka && !has("BROKERS"))
    throw invalid("the connection has no BROKERS", "Add BROKERS = 'host:9092'.");
}

ServerType Settings::type() const {
  const std::string name = written.contains("TYPE") ? written.at("TYPE") : "";
  if (!is_one_of(name, "POSTGRES POSTGRESQL KAFKA"))
    throw invalid("a connection's TYPE is POSTGRES or KAFKA",
                  "Other databases come through Kafka, with Debezium.");
  return same_name(name, "KAFKA") ? ServerType::Kafka : ServerType::Postgres;
}

bool Settings::has(const std::string& key) const {
  return written.contains(key) || written.contains(key + "_ENV") || written.contains(key + "_FILE");
}

std::string Settings::value(const std::string& key) const {
  if (const auto variable = written.find(key + "_ENV"); variable != written.end()) {
    const char* text = std::getenv(variable->second.c_str());
    if (!text)
      throw invalid(fmt::format("the environment variable {} is not set", variable->second),
                    fmt::format("The connection's {}_ENV names it. Set it where Ingot runs.", key));
    return text;
  }
  const auto path = written.find(key + "_FILE");
  if (path == written.end()) return written.contains(key) ? written.at(key) : "";
  const std::ifstream file(in_folder(folder, path->second));
  if (!file)
    throw invalid(
        fmt::format("the file {} cannot be read", path->second),
        fmt::format("The connection's {}_FILE names it. Check the path and its permissions.", key));
  std::string text = (std::ostringstream() << file.rdbuf()).str();
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

bool Settings::reads_local_secrets() const {
  return std::ranges::any_of(written, [](const auto& setting) {
    const auto& [key, text] = setting;
    return key.ends_with("_FILE") ||
           (key.ends_with("_ENV") &&
            is_one_of(split(text, '_').at(0), "INGOT LAKELOGIC AWS SNOWFLAKE GOOGLE")) ||
           (key == "URL" &&
            postgres::has_parameter(text, "passfile service sslkey sslcert sslrootcert sslcrl"));
  });
}

}  // namespace ingot::connectors
