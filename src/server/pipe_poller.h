#pragma once

#include "server/background_jobs.h"

namespace ingot::server {

/// Loads the new files of each pipe that is not paused, or follows its live source. No pipe waits
/// for another.
class PipePoller {
 public:
  PipePoller(storage::Warehouse& warehouse, const Settings& settings)
      : warehouse_(warehouse), settings_(settings), jobs_(warehouse, settings) {}

  /// Starts a job for each pipe that is due and has none.
  void poll();

 private:
  /// While `is_polling`, only the pipe's job may use the other members.
  struct Watch {
    std::atomic<bool> is_polling = false;
    /// A hash of the listing and the catalog when nothing was left to load. While it matches, the
    /// pipe is not run.
    std::string idle_listing;
    Time next_poll;
    /// For a live source, which is tried again at once when a definition changes.
    int64_t epoch = 0;
    std::string last_fault;
    Duration retry = std::chrono::milliseconds(250);
  };

  void poll(storage::Connection& connection, const catalog::Catalog& catalog,
            const catalog::Object& pipe, Watch& watch);
  void follow(storage::Connection& connection, const catalog::Catalog& catalog,
              const catalog::Object& pipe, Watch& watch);
  void load(storage::Connection& connection, const catalog::Catalog& catalog,
            const catalog::Object& pipe, Watch& watch);

  storage::Warehouse& warehouse_;
  const Settings& settings_;
  std::map<catalog::ObjectId, Watch> watches_;
  BackgroundJobs jobs_;
};

}  // namespace ingot::server
