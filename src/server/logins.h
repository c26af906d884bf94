#pragma once

#include <mutex>

#include "server/settings.h"

namespace ingot::server {

/// Decides who a client of either port is. Logs each attempt, and slows repeated failures.
class Logins {
 public:
  /// A name that a client has given, whether or not a user has it.
  struct Candidate {
    std::string name;
    /// Null for an unknown name, which goes through the same steps as a wrong password.
    catalog::ObjectPtr user;
    bool needs_password = true;
    std::string salt;
    /// The verifiers of the user's password and tokens.
    std::vector<catalog::Verifier> verifiers;
  };

  struct Client {
    std::string address;
    /// POSTGRES or HTTP.
    std::string kind;
  };

  /// Makes the catalog's reader and its role agree with --reader-schemas.
  Logins(session::Instance& instance, const Settings& settings);

  Candidate find(const std::string& name) const;
  /// Ends an attempt, in which the client has shown that it knows `proven`, or nothing. Unset if it
  /// is refused.
  std::optional<session::SessionOptions> admit(const Candidate& candidate,
                                               const catalog::Verifier* proven,
                                               const Client& client);
  /// Like `admit`, by an Authorization header.
  std::optional<session::SessionOptions> admit(const std::string& authorization,
                                               const Client& client);

 private:
  struct Failures {
    int count = 0;
    Time last;
  };

  session::SessionOptions session_for(const access::Actor& actor,
                                      const catalog::Object& user) const;
  void slow_down(const std::string& name, bool has_failed);
  bool should_log(const access::LoginEntry& entry);

  session::Instance& instance_;
  const Settings& settings_;
  /// The key from which a name without a stored salt gets a stable one, so that the salt does not
  /// reveal whether the user exists.
  std::string secret_;
  std::mutex mutex_;
  std::map<std::string, Failures> failures_;
  /// When each user's last success over HTTP was logged, by name and address.
  std::map<std::string, Time> logged_;
};

}  // namespace ingot::server
