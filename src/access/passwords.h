#pragma once

#include "catalog/access.h"

/// The arithmetic of SCRAM-SHA-256 (RFC 7677).
namespace ingot::access {

inline constexpr int kScramIterations = 4096;

/// The key in a user's settings of the time, in microseconds, from which it cannot log in.
inline constexpr const char* kExpiry = "EXPIRES";

std::string random_bytes(size_t count);
/// In base64.
std::string new_salt();
catalog::Verifier verifier_of(const std::string& password, const std::string& salt);

/// Whether a client's proof for this exchange shows that it knows the verifier's password.
bool is_proof(const catalog::Verifier& verifier, const std::string& exchange,
              const std::string& proof);
/// Shows the client that the server knows the verifier.
std::string server_signature(const catalog::Verifier& verifier, const std::string& exchange);

/// Compares in constant time.
bool same_secret(std::string_view a, std::string_view b);

/// A token names its user, so that it can be sent without a user's name.
std::string new_token(catalog::ObjectId user);
std::optional<catalog::ObjectId> user_of_token(const std::string& token);

}  // namespace ingot::access
