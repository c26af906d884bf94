#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>

#include "catalog/access.h"

namespace ingot::server {

/// The server's side of one SCRAM-SHA-256 exchange.
class Scram {
 public:
  /// Answers the client's first message. Empty if that is malformed.
  std::string challenge(const std::string& first, const std::string& salt);
  /// The server's last message if the client's shows that it knows this password; otherwise empty.
  std::string conclude(const std::string& final, const catalog::Verifier& verifier) const;

 private:
  std::string header_;
  std::string nonce_;
  std::string transcript_;
};

/// A TLS certificate with its private key.
class Identity {
 public:
  /// Reads PEM files. If `certificate` is empty, generates a self-signed certificate in memory.
  Identity(const std::string& certificate, const std::string& key);

  /// Throws if the files cannot be read, or do not belong together.
  void install(SSL_CTX* context) const;
  SSL_CTX* context() const { return context_.get(); }

 private:
  std::string certificate_path_;
  std::string key_path_;
  std::shared_ptr<X509> certificate_;
  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace ingot::server
