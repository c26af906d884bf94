#include "access/passwords.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stringprep.h>

#include <memory>

#include "base/digest.h"
#include "base/error.h"

namespace ingot::access {
namespace {

// SASLprep. As in Postgres, a password that it refuses is used as it is.
std::string normalized(const std::string& password) {
  char* prepared = nullptr;
  const int status =
      stringprep_profile(password.c_str(), &prepared, "SASLprep", STRINGPREP_NO_UNASSIGNED);
  const std::unique_ptr<char, void (*)(void*)> owner(prepared, std::free);
  return status == STRINGPREP_OK && *prepared != 0 ? prepared : password;
}

}  // namespace

std::string random_bytes(size_t count) {
  std::string bytes(count, 0);
  if (RAND_bytes(writable_bytes(bytes), static_cast<int>(count)) != 1)
    throw internal_error("the system gives no random numbers");
  return bytes;
}

bool same_secret(std::string_view a, std::string_view b) {
  return CRYPTO_memcmp(sha256(a).data(), sha256(b).data(), SHA256_DIGEST_LENGTH) == 0;
}

std::string new_salt() { return to_base64(random_bytes(16)); }

catalog::Verifier verifier_of(const std::string& password, const std::string& salt) {
  const std::string text = normalized(password);
  const std::string bytes = from_base64(salt).value_or("");
  std::string salted(SHA256_DIGEST_LENGTH, 0);
  PKCS5_PBKDF2_HMAC(text.data(), static_cast<int>(text.size()), bytes_in(bytes),
                    static_cast<int>(bytes.size()), kScramIterations, EVP_sha256(),
                    SHA256_DIGEST_LENGTH, writable_bytes(salted));
  return {to_base64(sha256(hmac(salted, "Client Key"))), to_base64(hmac(salted, "Server Key"))};
}

bool is_proof(const catalog::Verifier& verifier, const std::string& exchange,
              const std::string& proof) {
  const std::string stored = from_base64(verifier.stored_key).value_or("");
  std::string key = hmac(stored, exchange);
  if (proof.size() != key.size()) return false;
  for (size_t i = 0; i < key.size(); ++i) key[i] = static_cast<char>(key[i] ^ proof[i]);
  return same_secret(sha256(key), stored);
}

std::string server_signature(const catalog::Verifier& verifier, const std::string& exchange) {
  return hmac(from_base64(verifier.server_key).value_or(""), exchange);
}

std::string new_token(catalog::ObjectId user) {
  return "ingot_" + std::to_string(user) + "_" + to_hex(random_bytes(32));
}

std::optional<catalog::ObjectId> user_of_token(const std::string& token) {
  const Strings parts = split(token, '_');
  return parts.size() == 3 && parts[0] == "ingot" ? parse_integer(parts[1]) : std::nullopt;
}

}  // namespace ingot::access
