#pragma once

#include <deque>

#include "server/settings.h"
#include "session/admin/status.h"

namespace ingot::server {

/// Watches refreshes and health: for the log, the metrics and the webhook. Any thread may call it.
class Monitor {
 public:
  Monitor(session::Instance& instance, const Settings& settings)
      : instance_(instance), settings_(settings) {}

  void observe(const catalog::Catalog& catalog, const catalog::RefreshRecord& record);
  void observe(const catalog::Catalog& catalog, const catalog::TaskRecord& record);
  /// Looks for problems if a check is due, and sends the next queued alert.
  void check(storage::Connection& connection);

  std::vector<session::Problem> problems() const;
  /// In Prometheus's text format.
  std::string metrics() const;

 private:
  void raise(const catalog::Catalog& catalog, const session::Problem& problem);
  void send_alerts();

  session::Instance& instance_;
  const Settings& settings_;
  mutable std::mutex mutex_;
  std::vector<session::Problem> problems_;
  std::map<std::pair<catalog::ObjectId, catalog::RefreshState>, int64_t> refreshes_;
  std::map<std::pair<catalog::ObjectId, catalog::TaskState>, int64_t> task_runs_;
  /// The problems already reported. One is reported again only after it has gone away.
  std::set<std::pair<catalog::ObjectId, std::string>> reported_;
  std::deque<std::string> alerts_;
  Time next_check_;
  Time next_attempt_;
};

}  // namespace ingot::server
