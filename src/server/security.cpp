#include "server/security.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <stringprep.h>

#include "base/digest.h"
#include "base/error.h"

namespace ingot::server {
namespace {

constexpr int kIterations = 4096;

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

std::string Scram::challenge(const std::string& first) {
  const Strings parts = split(first, ',');
  if (parts.size() < 4 || (parts[0] != "n" && parts[0] != "y") || !parts[1].empty() ||
      !parts[3].starts_with("r="))
    return "";
  header_ = first.substr(0, 3);
  salt_ = random_bytes(16);
  nonce_ = parts[3] + to_base64(random_bytes(18));
  std::string answer = nonce_ + ",s=" + to_base64(salt_) + ",i=" + std::to_string(kIterations);
  transcript_ = first.substr(3) + "," + answer + ",";
  return answer;
}

// The server knows the password, so it works out the one proof that is right.
std::string Scram::conclude(const std::string& final) const {
  const std::string start = "c=" + to_base64(header_) + "," + nonce_;
  std::string salted(SHA256_DIGEST_LENGTH, 0);
  const std::string password = normalized(password_);
  PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()), bytes_in(salt_),
                    static_cast<int>(salt_.size()), kIterations, EVP_sha256(), SHA256_DIGEST_LENGTH,
                    writable_bytes(salted));
  std::string proof = hmac(salted, "Client Key");
  const std::string signature = hmac(sha256(proof), transcript_ + start);
  for (size_t i = 0; i < proof.size(); ++i) proof[i] = static_cast<char>(proof[i] ^ signature[i]);
  if (header_.empty() || !same_secret(final, start + ",p=" + to_base64(proof))) return "";
  return "v=" + to_base64(hmac(hmac(salted, "Server Key"), transcript_ + start));
}

Identity::Identity(const std::string& certificate, const std::string& key)
    : certificate_path_(certificate),
      key_path_(key.empty() ? certificate : key),
      context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  if (certificate.empty()) {
    constexpr long kTenYears = 10L * 365 * 86'400;
    key_.reset(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
    certificate_.reset(X509_new(), X509_free);
    X509* made = certificate_.get();
    ASN1_INTEGER_set(X509_get_serialNumber(made),
                     static_cast<long>(std::hash<std::string>()(random_bytes(8)) >> 1));
    X509_gmtime_adj(X509_getm_notBefore(made), -3600);
    X509_gmtime_adj(X509_getm_notAfter(made), kTenYears);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC, bytes_in("ingot"),
                               5, -1, 0);
    X509_set_issuer_name(made, X509_get_subject_name(made));
    X509_set_pubkey(made, key_.get());
    X509_sign(made, key_.get(), EVP_sha256());
  }
  install(context_.get());
}

void Identity::install(SSL_CTX* context) const {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  const bool is_loaded =
      certificate_
          ? SSL_CTX_use_certificate(context, certificate_.get()) == 1 &&
                SSL_CTX_use_PrivateKey(context, key_.get()) == 1
          : SSL_CTX_use_certificate_chain_file(context, certificate_path_.c_str()) == 1 &&
                SSL_CTX_use_PrivateKey_file(context, key_path_.c_str(), SSL_FILETYPE_PEM) == 1;
  if (!is_loaded || SSL_CTX_check_private_key(context) != 1)
    throw invalid(
        fmt::format("cannot use the certificate {} with the key {}", certificate_path_, key_path_),
        "Both must be PEM files that belong together.");
}

}  // namespace ingot::server
