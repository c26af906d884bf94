#include "files/stores/aws_settings.h"

#include <fstream>
#include <map>
#include <mutex>

#include "base/clock.h"
#include "base/error.h"
#include "base/ranges.h"
#include "base/text.h"
#include "worker/worker.h"

namespace ingot::files {
namespace {

using Profile = std::map<std::string, std::string>;

std::string variable_or(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value && *value != 0 ? value : otherwise;
}

// "[profile  dev] # mine" gives "profile dev".
std::string section_name(std::string_view header) {
  Strings words = split(replace_all(header.substr(1, header.find(']') - 1), "\t", " "), ' ');
  std::erase(words, "");
  return join(words, " ");
}

// A setting that is indented under "s3 =" is called s3.<name>.
void read_section(const std::string& path, const Strings& names, Profile& settings) {
  std::ifstream in(path);
  bool is_inside = false;
  std::string parent;
  size_t parent_indent = 0;
  for (std::string line; std::getline(in, line);) {
    const std::string_view text = trim(line);
    if (text.starts_with('[')) {
      is_inside = contains(names, section_name(text));
      parent.clear();
    }
    const size_t equals = text.find('=');
    if (!is_inside || equals == std::string_view::npos || text[0] == '#' || text[0] == ';')
      continue;
    const std::string name = lower(trim(text.substr(0, equals)));
    const std::string_view value = trim(text.substr(equals + 1));
    const size_t indent = line.find_first_not_of(" \t");
    if (!parent.empty() && indent > parent_indent) {
      settings[join({parent, name}, ".")] = value;
    } else {
      settings[name] = value;
      parent = value.empty() ? name : "";
      parent_indent = indent;
    }
  }
}

std::string for_s3(Profile& profile, const std::string& name) {
  const std::string& own = profile["s3." + name];
  return own.empty() ? profile[name] : own;
}

// An EC2 instance's role is used only if AWS_EC2_METADATA_DISABLED is false, so that a public
// bucket needs no credentials.
std::optional<AwsKeys> fixed_keys_in(Profile& profile, const std::string& name) {
  AwsKeys given{variable_or("AWS_ACCESS_KEY_ID", ""), variable_or("AWS_SECRET_ACCESS_KEY", ""),
                variable_or("AWS_SESSION_TOKEN", "")};
  if (!given.key_id.empty()) return given;
  const auto is_set = [](const std::string& variable) {
    return !variable_or(variable.c_str(), "").empty();
  };
  const auto is_in_profile = [&](const std::string& setting) { return !profile[setting].empty(); };
  if (is_set("AWS_WEB_IDENTITY_TOKEN_FILE") ||
      std::ranges::any_of(split("role_arn sso_session sso_start_url", ' '), is_in_profile))
    return std::nullopt;
  if (is_in_profile("aws_access_key_id"))
    return AwsKeys{profile["aws_access_key_id"], profile["aws_secret_access_key"],
                   profile["aws_session_token"]};
  if (is_in_profile("credential_process") || is_set("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ||
      is_set("AWS_CONTAINER_CREDENTIALS_FULL_URI") ||
      same_name(variable_or("AWS_EC2_METADATA_DISABLED", ""), "false"))
    return std::nullopt;
  if (name != "default")
    throw invalid(fmt::format("the AWS profile {} has no access key", name),
                  "Give it keys, a role, single sign-on or a credential_process.");
  return AwsKeys();
}

}  // namespace

AwsKeys AwsSettings::keys(const std::function<void()>& keep_waiting) const {
  constexpr double kRenewalMs = 5 * 60'000;
  static std::mutex mutex;
  static std::optional<std::pair<AwsKeys, Stopwatch>> provided;
  if (fixed_keys) return *fixed_keys;
  const std::scoped_lock lock(mutex);
  if (!provided || provided->second.milliseconds() > kRenewalMs) {
    const worker::Json keys = worker::Worker().call({{"task", "credentials"}}, keep_waiting);
    provided.emplace(AwsKeys{keys["key_id"], keys["secret"], keys["token"]}, Stopwatch());
  }
  return provided->first;
}

AwsSettings AwsSettings::read() {
  const std::string folder = variable_or("HOME", "") + "/.aws/";
  const std::string name = variable_or("AWS_PROFILE", "default");
  const std::string config_path = variable_or("AWS_CONFIG_FILE", folder + "config");
  const Strings sections{name, "profile " + name};
  Profile profile;
  read_section(config_path, sections, profile);
  read_section(variable_or("AWS_SHARED_CREDENTIALS_FILE", folder + "credentials"), sections,
               profile);
  read_section(config_path, {"services " + profile["services"]}, profile);

  AwsSettings settings{fixed_keys_in(profile, name)};
  settings.region =
      variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", for_s3(profile, "region")));
  if (settings.region.empty()) settings.region = "us-east-1";
  settings.endpoint = variable_or("AWS_ENDPOINT_URL_S3",
                                  variable_or("AWS_ENDPOINT_URL", for_s3(profile, "endpoint_url")));
  settings.ca_bundle = variable_or("AWS_CA_BUNDLE", profile["ca_bundle"]);
  return settings;
}

std::string AwsSettings::url_of(const std::string& bucket) const {
  std::string host = endpoint;
  while (host.ends_with('/')) host.pop_back();
  if (!host.empty())
    return (host.find("://") == std::string::npos ? "https://" : "") + host + "/" + bucket;
  const std::string amazon =
      "s3." + region + (region.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com");
  return is_host_label(bucket) ? "https://" + bucket + "." + amazon
                               : "https://" + amazon + "/" + bucket;
}

bool is_host_label(std::string_view text) {
  return !text.empty() &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace ingot::files
