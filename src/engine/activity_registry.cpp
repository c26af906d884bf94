#include "engine/activity_registry.h"

#include <algorithm>
#include <utility>

namespace ingot::engine {
namespace {

constexpr auto kWatchdogPeriod = std::chrono::milliseconds(10);

Error timed_out(const ActivityRegistry::Work& work) {
  return Error(ErrorKind::Cancelled,
               fmt::format("cancelled, as it has reached its timeout of {}",
                           format_duration(work.timeout)),
               fmt::format("Raise {}, or set it to 0 for no limit.",
                           work.kind == ActivityRegistry::Kind::Task
                               ? "USER_TASK_TIMEOUT_MS"
                               : "STATEMENT_TIMEOUT_IN_SECONDS"))
      .with(Condition::Timeout);
}

}  // namespace

ActivityRegistry::Registration::Registration(ActivityRegistry& registry, Activity& activity,
                                             Work work)
    : registry_(&registry) {
  const std::scoped_lock lock(registry.mutex_);
  const bool has_timeout = work.timeout > Duration::zero();
  id_ = ++registry.last_id_;
  registry.entries_.emplace(id_, Entry{std::move(work), &activity});
  if (has_timeout) registry.watch();
}

void ActivityRegistry::Registration::end() {
  if (ActivityRegistry* registry = std::exchange(registry_, nullptr)) {
    const std::scoped_lock lock(registry->mutex_);
    registry->entries_.erase(id_);
  }
}

std::vector<ActivityRegistry::Running> ActivityRegistry::running() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Running> all;
  all.reserve(entries_.size());
  for (const auto& [id, entry] : entries_)
    all.push_back({id, entry.work, entry.watch.milliseconds(), entry.activity->status(),
                   entry.activity->is_cancelled()});
  return all;
}

bool ActivityRegistry::cancel_if(const std::function<bool(int64_t, const Work&)>& matches,
                                 const Error& reason) {
  const std::scoped_lock lock(mutex_);
  bool has_matched = false;
  for (const auto& [id, entry] : entries_) {
    if (!matches(id, entry.work)) continue;
    entry.activity->cancel(reason);
    has_matched = true;
  }
  if (has_matched) watch();
  return has_matched;
}

std::vector<duck::Action> ActivityRegistry::sql_functions() {
  const Error reason(ErrorKind::Cancelled, "cancelled on request",
                     "Another session has cancelled it.");
  return {
      {kCancelActivity,
       [this, reason](int64_t wanted) {
         return cancel_if([&](int64_t id, const Work& /*work*/) { return id == wanted; }, reason);
       }},
      {kCancelSession, [this, reason](int64_t wanted) {
         return wanted != 0 &&
                cancel_if([&](int64_t /*id*/, const Work& work) { return work.session == wanted; },
                          reason);
       }}};
}

// Enforces timeouts, and repeats each cancellation, as DuckDB forgets one between two queries.
// Called with the mutex locked.
void ActivityRegistry::watch() {
  changed_.notify_all();
  if (watchdog_.joinable()) return;
  watchdog_ = std::jthread([this](const std::stop_token& stop) {
    const auto needs_watching = [](const auto& entry) {
      return entry.second.work.timeout > Duration::zero() || entry.second.activity->is_cancelled();
    };
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] {
      return std::ranges::any_of(entries_, needs_watching);
    }) && !stop.stop_requested()) {
      for (const auto& [id, entry] : entries_) {
        const Duration timeout = entry.work.timeout;
        if (timeout > Duration::zero() &&
            entry.watch.milliseconds() * 1000 >= static_cast<double>(timeout.count()))
          entry.activity->cancel(timed_out(entry.work));
        if (entry.activity->is_cancelled()) entry.activity->cancel();
      }
      changed_.wait_for(lock, stop, kWatchdogPeriod, [] { return false; });
    }
  });
}

}  // namespace ingot::engine
