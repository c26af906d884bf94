#pragma once

#include "server/security.h"
#include "session/session.h"

namespace ingot::server {

inline constexpr const char* kOwner = "ingot";

namespace limit {
inline constexpr size_t kMessageBytes = size_t{64} << 20;
inline constexpr size_t kConnections = 100;
inline constexpr size_t kNamedStatements = 10'000;
/// The limits on an unread result that is spooled while its connection runs another statement.
inline constexpr size_t kSpooledRows = 20'000'000;
inline constexpr size_t kSpooledBytes = size_t{2} << 30;
inline constexpr Duration kLogin = std::chrono::seconds(10);
/// The time allowed to send or receive one message.
inline constexpr Duration kTransfer = std::chrono::seconds(30);
inline constexpr Duration kIdle = std::chrono::hours(8);
inline constexpr Duration kIdleInTransaction = std::chrono::minutes(10);
/// How long a transaction may be idle while another writer waits for it.
inline constexpr Duration kIdleWhileBlocking = std::chrono::seconds(5);
}  // namespace limit

/// A login that the server's flags and variables declare.
struct Login {
  std::string name;
  /// Empty if none is needed.
  std::string password;
  /// Set for the reader: the schemas that it may read.
  std::optional<Strings> schemas;
};

struct Settings {
  std::string host = "127.0.0.1";
  int port = 5439;
  int http_port = 8439;
  /// The first is the owner.
  std::vector<Login> logins{{kOwner}};
  std::string certificate;
  std::string key;
  /// The names under which browsers reach the server, besides its addresses.
  Strings host_names;
  std::string webhook;
  /// The dialect and the variables of the owner's sessions.
  session::SessionOptions session;
  /// Gets one line at a time, from any thread.
  std::function<void(const std::string&)> log;
};

}  // namespace ingot::server
