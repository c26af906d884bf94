#pragma once

#include <condition_variable>
#include <thread>

#include "catalog/objects.h"
#include "engine/activity.h"

namespace ingot::engine {

/// The SQL functions that cancel by an activity's id and by a session's.
inline constexpr const char* kCancelActivity = "_cancel_activity";
inline constexpr const char* kCancelSession = "_cancel_session";

/// All that is running in a warehouse, as sys.activity shows it. Cancels work on request and when
/// its time is up. Thread-safe.
class ActivityRegistry {
 public:
  enum class Kind { Statement, Refresh, Load, Task };

  struct Work {
    Kind kind = Kind::Statement;
    /// The table being refreshed, the pipe that is loading, or the task.
    catalog::ObjectId object = 0;
    /// Zero for the server's own work.
    int64_t session = 0;
    std::string text;
    /// Zero for no limit.
    Duration timeout{};
    catalog::ObjectId user = catalog::kOwnerUser;
  };

  struct Running {
    int64_t id = 0;
    Work work;
    double milliseconds = 0;
    Activity::Status status;
    bool is_cancelled = false;
  };

  /// Lists the work from its construction until `end` or its destruction.
  class Registration {
   public:
    Registration(ActivityRegistry& registry, Activity& activity, Work work);
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration() { end(); }
    void end();

   private:
    ActivityRegistry* registry_;
    int64_t id_;
  };

  std::vector<Running> running() const;
  /// Returns whether anything matched.
  bool cancel_if(const std::function<bool(int64_t id, const Work&)>& matches, const Error& reason);
  int64_t new_session_id() { return ++last_session_; }
  /// kCancelActivity and kCancelSession.
  std::vector<duck::Action> sql_functions();

 private:
  struct Entry {
    Work work;
    Activity* activity;
    Stopwatch watch;
  };

  void watch();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<int64_t, Entry> entries_;
  int64_t last_id_ = 0;
  std::atomic<int64_t> last_session_ = 0;
  /// Started when it is first needed.
  std::jthread watchdog_;
};

}  // namespace ingot::engine
