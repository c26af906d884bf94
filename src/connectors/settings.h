#pragma once

#include <functional>
#include <map>

#include "base/error.h"
#include "base/text.h"

/// Clients of PostgreSQL and Kafka. They know nothing of the warehouse.
namespace ingot::connectors {

/// Called during every wait. It throws to end the wait.
using Interrupt = std::function<void()>;

enum class ServerType { Postgres, Kafka };

/// A connection's settings, which hold no secret. Any setting X may be given as X_ENV, the name of
/// an environment variable, or as X_FILE, the path of a file; a secret can be given in no other
/// way.
struct Settings {
  std::map<std::string, std::string> written;
  /// Where relative paths start.
  std::string folder;

  /// Throws, without quoting any value, unless the setting fits this type of server.
  static void check(ServerType type, const std::string& key, const std::string& value);
  /// Throws if a setting that the type needs is missing.
  void require_complete() const;

  /// Throws unless the setting TYPE names a known type of server.
  ServerType type() const;
  bool has(const std::string& key) const;
  /// Reads the variable or the file anew, so that a changed secret takes effect. Empty if the
  /// setting is not given.
  std::string value(const std::string& key) const;
  /// Whether connecting reads a file that the settings name, or a variable that belongs to Ingot or
  /// to a cloud's login, such as AWS_SECRET_ACCESS_KEY.
  bool reads_local_secrets() const;

  bool operator==(const Settings&) const = default;
};

}  // namespace ingot::connectors
