#include "pii/masks.h"

#include "base/digest.h"
#include "engine/spark/translate/expressions.h"
#include "sql/build.h"

// Contracts' hash and encrypt masks, with the bytes that pii/masks.h gives.

namespace ingot::engine::spark {
namespace {

std::string secret(const std::string& name) {
  return fmt::format("(SELECT unhex({}) FROM {})", name, kSecretsView);
}

// Spark has no HMAC. RFC 2104: H((K xor opad) || H((K xor ipad) || message))
std::string hmac_of(const std::string& key, const std::string& message) {
  return filled("unhex(sha2(concat(#1, unhex(sha2(concat(#2, #3), 256))), 256))",
                {secret(key + "_outer"), secret(key + "_inner"), message});
}

// With CBC, Spark's result begins with the initialization vector.
std::string fernet_token(const std::string& bytes) {
  const std::string signed_part = filled(
      "concat(X'800000000000000000', aes_encrypt(#1, #2, 'CBC', 'PKCS', substring(#3, 1, 16)))",
      {bytes, secret("cipher"), hmac_of("vector", bytes)});
  return filled("'enc:' || translate(base64(concat(#1, #2)), #3, '-_')",
                {signed_part, hmac_of("signing", signed_part), spark_string("+/\r\n")});
}

}  // namespace

std::map<std::string, std::string> mask_secrets(const std::string& statement) {
  const pii::EncryptionKeys keys(contract_variable(pii::kKeyVariable));
  std::map<std::string, std::string> secrets{
      {"salt", to_hex(contract_variable(pii::kSaltVariable))},
      {"cipher", to_hex(keys.cipher)},
      {"vector_inner", pii::inner_padded_key(keys.vector)},
      {"vector_outer", pii::outer_padded_key(keys.vector)},
      {"signing_inner", pii::inner_padded_key(keys.signing)},
      {"signing_outer", pii::outer_padded_key(keys.signing)}};
  std::erase_if(secrets, [&](const auto& entry) {
    return statement.find(secret(entry.first)) == std::string::npos;
  });
  return secrets;
}

std::string ExpressionPrinter::mask_call(const ExprPtr& value) {
  const bool hashes = sql::is_call(*value, pii::kMaskByHash);
  if (!hashes && !sql::is_call(*value, pii::kMaskByEncryption)) return "";
  const char* variable = hashes ? pii::kSaltVariable : pii::kKeyVariable;
  const std::string bytes = "CAST(" + as(value->args.at(0), Type("VARCHAR")) + " AS BINARY)";
  if (constant_text(value->args.at(1)) != pii::secret_check(variable))
    return filled("if(#1 IS NULL, NULL, raise_error(#2))",
                  {bytes, spark_string(pii::changed_secret_message(variable))});
  return hashes ? filled("sha2(concat(#1, #2), 256)", {secret("salt"), bytes})
                : fernet_token(bytes);
}

}  // namespace ingot::engine::spark
