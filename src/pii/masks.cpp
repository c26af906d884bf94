#include "pii/masks.h"

#include <openssl/evp.h>

#include <memory>

#include "base/digest.h"
#include "base/text.h"

namespace ingot::pii {
namespace {

constexpr size_t kAesBlock = 16;

std::string padded_key(std::string key, char pad) {
  constexpr size_t kSha256Block = 64;
  key.resize(kSha256Block);
  for (char& byte : key) byte = static_cast<char>(byte ^ pad);
  return to_hex(key);
}

}  // namespace

std::string inner_padded_key(const std::string& key) { return padded_key(key, 0x36); }
std::string outer_padded_key(const std::string& key) { return padded_key(key, 0x5c); }

std::string hashed(const std::string& salt, std::string_view value) {
  return to_hex(sha256(salt + std::string(value)));
}

EncryptionKeys::EncryptionKeys(const std::string& secret) {
  const std::string key = sha256(secret);
  signing = key.substr(0, kAesBlock);
  cipher = key.substr(kAesBlock);
  vector = sha256("vector " + key);
}

std::string encrypted(const std::string& secret, std::string_view value) {
  const EncryptionKeys keys(secret);
  const std::string vector = hmac(keys.vector, value).substr(0, kAesBlock);
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(),
                                                                          EVP_CIPHER_CTX_free);
  std::string body((value.size() / kAesBlock + 1) * kAesBlock, 0);
  int length = 0;
  EVP_EncryptInit_ex(cipher.get(), EVP_aes_128_cbc(), nullptr, bytes_in(keys.cipher),
                     bytes_in(vector));
  EVP_EncryptUpdate(cipher.get(), writable_bytes(body), &length, bytes_in(value),
                    static_cast<int>(value.size()));
  EVP_EncryptFinal_ex(cipher.get(), writable_bytes(body) + length, &length);
  std::string token = "\x80" + std::string(8, 0) + vector + body;
  token += hmac(keys.signing, token);
  return "enc:" + replace_all(replace_all(to_base64(token), "+", "-"), "/", "_");
}

std::string changed_secret_message(const char* variable) {
  return std::string("INGOT_") + variable +
         " is not what it was when the contract was applied; set it, or apply the project again";
}

std::string secret_check(const char* variable) {
  return to_hex(sha256("check " + contract_variable(variable))).substr(0, 4);
}

}  // namespace ingot::pii
