#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "duck/database.h"

namespace ingot::engine {

/// The work of one session, on however many connections, as another thread sees it.
class Activity {
 public:
  struct Status {
    std::string label;
    std::optional<double> fraction_done;
  };

  /// Stops the running statement. May need repeating: DuckDB forgets an interrupt between queries.
  void cancel();
  bool is_cancelled() const { return cancelled_; }
  void throw_if_cancelled() const;
  /// Before each statement.
  void reset();

  Status status() const;
  /// For work of several steps.
  void report(std::string label, size_t steps_done, size_t steps);

  void attach(duck::Connection& connection);
  void detach(duck::Connection& connection);

 private:
  mutable std::mutex mutex_;
  std::atomic<bool> cancelled_ = false;
  std::set<duck::Connection*> connections_;
  Status steps_;
};

}  // namespace ingot::engine
