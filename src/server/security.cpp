#include "server/security.h"

#include <openssl/ssl.h>

#include "access/passwords.h"
#include "base/digest.h"
#include "base/error.h"

namespace ingot::server {

std::string Scram::challenge(const std::string& first, const std::string& salt) {
  const Strings parts = split(first, ',');
  if (parts.size() < 4 || (parts[0] != "n" && parts[0] != "y") || !parts[1].empty() ||
      !parts[3].starts_with("r="))
    return "";
  header_ = first.substr(0, 3);
  nonce_ = parts[3] + to_base64(access::random_bytes(18));
  std::string answer = nonce_ + ",s=" + salt + ",i=" + std::to_string(access::kScramIterations);
  transcript_ = first.substr(3) + "," + answer + ",";
  return answer;
}

std::string Scram::conclude(const std::string& final, const catalog::Verifier& verifier) const {
  const std::string start = "c=" + to_base64(header_) + "," + nonce_;
  if (header_.empty() || !final.starts_with(start + ",p=")) return "";
  const std::string proof = from_base64(final.substr(start.size() + 3)).value_or("");
  if (!access::is_proof(verifier, transcript_ + start, proof)) return "";
  return "v=" + to_base64(access::server_signature(verifier, transcript_ + start));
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
                     static_cast<long>(std::hash<std::string>()(access::random_bytes(8)) >> 1));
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
