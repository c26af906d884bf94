#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ingot::files {

struct AwsKeys {
  /// Empty for a bucket that anyone may read.
  std::string key_id;
  std::string secret;
  std::string token;
};

/// Credentials and endpoint, from the usual environment variables or else the profile in ~/.aws.
struct AwsSettings {
  /// Unset if they come from a provider, such as a role.
  std::optional<AwsKeys> fixed_keys;
  std::string region;
  std::string endpoint;
  std::string ca_bundle;

  /// Contacts no service.
  static AwsSettings read();

  /// A provider's keys come from botocore's standard chain, and are renewed before they expire.
  AwsKeys keys(const std::function<void()>& keep_waiting) const;

  /// The bucket's base URL, without a trailing slash.
  std::string url_of(const std::string& bucket) const;
};

/// Whether `text` can be one label of a host name.
bool is_host_label(std::string_view text);

}  // namespace ingot::files
