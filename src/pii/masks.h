#pragma once

#include <string>

/// SQL functions that mask personal data. Their secrets stay in the environment, so no stored
/// definition contains one. Each takes the value and the `secret_check` of its variable, and fails
/// if the secret has changed since that check was computed.
namespace ingot::pii {

/// Gives the hex SHA-256 of the salt followed by the value.
inline constexpr const char* kMaskByHash = "_mask_by_hash";
inline constexpr const char* kSaltVariable = "PII_SALT";
/// Gives "enc:" and a Fernet token, keyed by the SHA-256 of the secret. It is deterministic, as
/// incremental refresh requires: equal values give equal tokens.
inline constexpr const char* kMaskByEncryption = "_mask_by_encryption";
inline constexpr const char* kKeyVariable = "PII_KEY";

/// A checksum of the secret in `variable`. It detects a change, but is too short to reveal the
/// secret.
std::string secret_check(const char* variable);

std::string changed_secret_message(const char* variable);

/// The keys that encryption derives from its secret, as raw bytes.
struct EncryptionKeys {
  explicit EncryptionKeys(const std::string& secret);

  std::string signing;
  std::string cipher;
  /// Keys the hash of a value that serves as its initialization vector.
  std::string vector;
};

/// An HMAC key, filled up to a block and combined with its inner or outer pad (RFC 2104), in
/// hexadecimal. They are for engines that have SHA-256 but no HMAC.
std::string inner_padded_key(const std::string& key);
std::string outer_padded_key(const std::string& key);

/// The implementations of kMaskByHash and kMaskByEncryption.
std::string hashed(const std::string& salt, std::string_view value);
std::string encrypted(const std::string& secret, std::string_view value);

}  // namespace ingot::pii
