#pragma once

#include <condition_variable>
#include <thread>

#include "server/http/results.h"

namespace ingot::server {

/// The connections of the Studio's worksheets. Each keeps its settings, its transaction and the
/// results of its last run. Thread-safe.
class WorksheetConnections {
 public:
  explicit WorksheetConnections(session::Instance& instance) : instance_(instance) {}

  /// Returns the new connection's key. Only the same login can use it.
  std::string open(const session::SessionOptions& login);
  /// Rolls back, and does nothing if there is no such connection.
  void close(const access::Actor& actor, const std::string& key);
  void cancel(const access::Actor& actor, const std::string& key);
  void cancel_all();

  /// Each statement's result with its first page, and the connection's state afterwards.
  Json run(const access::Actor& actor, const std::string& key, const std::string& script);
  /// `result` counts the last run's results that have rows.
  std::shared_ptr<const KeptRows> result(const access::Actor& actor, const std::string& key,
                                         size_t result);

  static constexpr size_t kPageRows = 200;

 private:
  struct Connection;

  std::shared_ptr<Connection> find(const access::Actor& actor, const std::string& key);
  void close_idle(const std::stop_token& stop);

  session::Instance& instance_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Connection>> connections_;
  std::condition_variable_any stopping_;
  std::jthread reaper_{[this](const std::stop_token& stop) { close_idle(stop); }};
};

}  // namespace ingot::server
