#include "engine/remote/secrets.h"

#include "base/digest.h"
#include "pii/masks.h"

namespace ingot::engine::remote {
namespace {

std::pair<std::string, std::string> parameter_for(Secret secret) {
  const pii::EncryptionKeys keys(contract_variable(pii::kKeyVariable));
  switch (secret) {
    case Secret::Salt: return {"salt", contract_variable(pii::kSaltVariable)};
    case Secret::CipherKey: return {"cipher_key", to_hex(keys.cipher)};
    case Secret::VectorInner: return {"vector_inner", pii::inner_padded_key(keys.vector)};
    case Secret::VectorOuter: return {"vector_outer", pii::outer_padded_key(keys.vector)};
    case Secret::SigningInner: return {"signing_inner", pii::inner_padded_key(keys.signing)};
    case Secret::SigningOuter: break;
  }
  return {"signing_outer", pii::outer_padded_key(keys.signing)};
}

}  // namespace

// No constant or name can have a zero byte.
std::string marker_of(Secret secret) { return {'\0', static_cast<char>(secret)}; }

Statement::Statement(const Dialect& dialect, const std::string& printed) {
  for (size_t at = 0; at < printed.size(); ++at) {
    if (printed[at] != '\0') {
      text += printed[at];
      continue;
    }
    const auto secret = static_cast<Secret>(printed.at(++at));
    text += dialect.parameter(parameters.emplace_back(parameter_for(secret)).first);
    encrypts = encrypts || secret == Secret::CipherKey;
  }
}

}  // namespace ingot::engine::remote
