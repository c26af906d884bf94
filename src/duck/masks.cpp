#include "duck/masks.h"

#include <openssl/evp.h>

#include "base/digest.h"
#include "base/text.h"
#include "duck/functions.h"
#include "duck/handles.h"

namespace ingot::duck {
namespace {

constexpr size_t kAesBlock = 16;

std::string hashed(const std::string& salt, std::string_view value) {
  return to_hex(sha256(salt + std::string(value)));
}

std::string encrypted(const std::string& secret, std::string_view value) {
  const std::string key = sha256(secret);
  const std::string vector = hmac(sha256("vector " + key), value).substr(0, kAesBlock);
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(),
                                                                          EVP_CIPHER_CTX_free);
  std::string body((value.size() / kAesBlock + 1) * kAesBlock, 0);
  int length = 0;
  EVP_EncryptInit_ex(cipher.get(), EVP_aes_128_cbc(), nullptr, bytes_in(key) + kAesBlock,
                     bytes_in(vector));
  EVP_EncryptUpdate(cipher.get(), room_in(body), &length, bytes_in(value),
                    static_cast<int>(value.size()));
  EVP_EncryptFinal_ex(cipher.get(), room_in(body) + length, &length);
  std::string token = "\x80" + std::string(8, 0) + vector + body;
  token += hmac(key.substr(0, kAesBlock), token);
  return "enc:" + replace_all(replace_all(to_base64(token), "+", "-"), "/", "_");
}

void mask(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output,
          const char* variable, std::string (*masked)(const std::string&, std::string_view)) {
  const std::string secret = contract_variable(variable);
  const std::string check = secret_check(variable);
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    const auto value = duckdb_data_chunk_get_column_count(input) == 2
                           ? text_at(duckdb_data_chunk_get_vector(input, 0), row)
                           : std::nullopt;
    if (!value) {
      set_null(output, row);
    } else if (text_at(duckdb_data_chunk_get_vector(input, 1), row) == check) {
      const std::string text = masked(secret, *value);
      duckdb_vector_assign_string_element_len(output, row, text.data(), text.size());
    } else {
      return duckdb_scalar_function_set_error(
          info,
          (std::string("INGOT_") + variable +
           " is not what it was when the contract was applied; set it, or apply the project again")
              .c_str());
    }
  }
}

}  // namespace

std::string secret_check(const char* variable) {
  return to_hex(sha256("check " + contract_variable(variable))).substr(0, 4);
}

ScalarFunction hashing_function() {
  return {kMaskByHash, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR,
          [](duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
            mask(info, input, output, kSaltVariable, hashed);
          }};
}

ScalarFunction encrypting_function() {
  return {kMaskByEncryption, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR,
          [](duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
            mask(info, input, output, kKeyVariable, encrypted);
          }};
}

}  // namespace ingot::duck
