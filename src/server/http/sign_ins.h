#pragma once

#include <mutex>

#include "session/session.h"

namespace ingot::server {

/// Who has signed in to the Studio, so that a browser keeps a key and not a password. Thread-safe.
class SignIns {
 public:
  explicit SignIns(storage::Warehouse& warehouse) : warehouse_(warehouse) {}

  std::string add(const session::SessionOptions& login);
  /// Unset for a key that is unknown or long unused, or whose user has been disabled or dropped, or
  /// has another password.
  std::optional<session::SessionOptions> find(const std::string& key);
  void remove(const std::string& key);

 private:
  struct SignIn {
    session::SessionOptions login;
    std::string password_key;
    Time last_used;
  };

  std::string password_key_of(const access::Actor& actor) const;

  storage::Warehouse& warehouse_;
  std::mutex mutex_;
  /// By the hash of the key.
  std::map<std::string, SignIn> all_;
};

}  // namespace ingot::server
