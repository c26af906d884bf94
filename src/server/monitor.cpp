#include "server/monitor.h"

#include <curl/curl.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "session/sources/source_health.h"

namespace ingot::server {
namespace {

using catalog::ObjectId;

constexpr Duration kBetweenChecks = std::chrono::seconds(2);
constexpr size_t kMostAlertsWaiting = 1000;

std::pair<ObjectId, std::string> identity_of(const session::Problem& problem) {
  return {problem.object, problem.kind == "rejected_file" ? problem.message : problem.kind};
}

/// Returns the error, or an empty string on success.
std::string post(const std::string& url, const std::string& body) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_POSTFIELDS, body.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_TIMEOUT, 3L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(
      CURLOPT_WRITEFUNCTION,
      +[](char* /*data*/, size_t /*one*/, size_t size, void* /*unused*/) { return size; });
  const CURLcode result = curl_easy_perform(curl.get());
  return result == CURLE_OK ? "" : curl_easy_strerror(result);
}

double seconds_of(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

// Also checks the lag, as one that is exceeded only until this refresh commits would slip between
// two periodic checks.
void Monitor::observe(const catalog::Catalog& catalog, const catalog::RefreshRecord& record) {
  const std::scoped_lock lock(mutex_);
  ++refreshes_[{record.table, record.state}];
  const bool is_done = record.succeeded();
  if (!record.is_repeat)
    settings_.log(
        join({"refresh", catalog.display_name(record.table), record.outcome(),
              "+" + std::to_string(record.rows_inserted), "-" + std::to_string(record.rows_deleted),
              std::to_string(std::llround(record.duration_ms)) + " ms",
              is_done ? record.reason : record.error},
             " "));
  if (record.state == catalog::RefreshState::Failed)
    raise(catalog, {catalog.reported_as(record.table), "failed", "failed: " + record.error});
  const catalog::Schedule& schedule = catalog.get(record.table).dynamic().schedule;
  const Time end = record.start_time + Duration(std::llround(record.duration_ms * 1000));
  if (is_done && schedule.timing == catalog::Timing::Lag &&
      end - catalog.progress(record.table).data_timestamp.value_or(end) > schedule.period)
    raise(catalog,
          {record.table, "stale", "stale: older than " + format_duration(schedule.period)});
}

void Monitor::observe(const catalog::Catalog& catalog, const catalog::TaskRecord& record) {
  const std::scoped_lock lock(mutex_);
  ++task_runs_[{record.task, record.state}];
  if (record.state == catalog::TaskState::Skipped) return;
  settings_.log(fmt::format("task {} {} {} ms{}", catalog.display_name(record.task),
                            to_string(record.state),
                            (record.end - record.start) / std::chrono::milliseconds(1),
                            record.error ? " " + record.error->message() : ""));
  if (record.state == catalog::TaskState::Failed && record.error)
    raise(catalog, {record.task, "failed", "failed: " + record.error->message()});
}

// A cancellation was somebody's wish, such as a deploy's, and the scheduler tries again.
void Monitor::raise(const catalog::Catalog& catalog, const session::Problem& problem) {
  if (is_one_of(problem.kind, "never_refreshed cancelled") ||
      !reported_.insert(identity_of(problem)).second)
    return;
  const std::string name = catalog.display_name(problem.object);
  settings_.log("alert " + name + " " + problem.message);
  if (settings_.webhook.empty() || alerts_.size() >= kMostAlertsWaiting) return;
  const nlohmann::json alert{{"event", problem.kind},
                             {"name", name},
                             {"message", problem.message},
                             {"text", name + ": " + problem.message},
                             {"time", format_time(instance_.warehouse.now())}};
  alerts_.push_back(alert.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void Monitor::check(storage::Connection& connection) {
  if (instance_.warehouse.now() >= next_check_) {
    next_check_ = instance_.warehouse.now() + kBetweenChecks;
    storage::Transaction transaction(connection);
    std::vector<session::Problem> found = session::problems_of(transaction);
    const std::scoped_lock lock(mutex_);
    std::erase_if(reported_, [&](const auto& reported) {
      return !contains(mapped(found, identity_of), reported);
    });
    for (const auto& problem : found) raise(transaction.catalog(), problem);
    problems_ = std::move(found);
  }
  send_alerts();
}

// An alert that fails stays first in the queue. The webhook's address may hold a secret, and is not
// logged.
void Monitor::send_alerts() {
  std::unique_lock lock(mutex_);
  if (alerts_.empty() || instance_.warehouse.now() < next_attempt_) return;
  const std::string alert = alerts_.front();
  lock.unlock();
  const std::string fault = post(settings_.webhook, alert);
  lock.lock();
  if (fault.empty()) return alerts_.pop_front();
  settings_.log("the webhook failed, and is tried again: " + fault);
  next_attempt_ = instance_.warehouse.now() + std::chrono::seconds(5);
}

std::vector<session::Problem> Monitor::problems() const {
  const std::scoped_lock lock(mutex_);
  return problems_;
}

std::string Monitor::metrics() const {
  const auto catalog = instance_.warehouse.catalog();
  const Time now = instance_.warehouse.now();
  std::map<std::string, std::string> families;
  const auto add = [&](const std::string& name, ObjectId table, double value,
                       const std::string& labels = "") {
    const std::string escaped = replace_all(
        replace_all(replace_all(catalog->display_name(table), "\\", "\\\\"), "\"", "\\\""), "\n",
        "\\n");
    families[name] +=
        name + "{" +
        (catalog->get(table).has_rows() ? "table" : to_string(catalog->get(table).kind)) + "=\"" +
        escaped + "\"" + labels + "} " +
        (value == std::trunc(value) ? std::to_string(std::llround(value)) : std::to_string(value)) +
        "\n";
  };
  std::map<ObjectId, size_t> index_bytes;
  for (const auto& entry : instance_.warehouse.indexes().contents())
    index_bytes[entry.owner] += entry.bytes;
  const std::scoped_lock lock(mutex_);
  const auto count = [&](ObjectId table, catalog::RefreshState state) {
    return refreshes_.contains({table, state}) ? static_cast<double>(refreshes_.at({table, state}))
                                               : 0.0;
  };
  for (const auto& table : concatenated(catalog->live(catalog::Kind::Table),
                                        catalog->live(catalog::Kind::DynamicTable))) {
    const ObjectId id = table->id;
    add("ingot_rows", id, static_cast<double>(catalog->state(id).rows()));
    add("ingot_index_bytes", id, static_cast<double>(index_bytes[id]));
    add("ingot_problems", id,
        static_cast<double>(std::ranges::count(problems_, id, &session::Problem::object)));
    if (table->kind != catalog::Kind::DynamicTable) continue;
    if (const auto refreshed = catalog->progress(id).data_timestamp)
      add("ingot_lag_seconds", id, seconds_of(now - *refreshed));
    if (table->dynamic().schedule.period > Duration::zero())
      add("ingot_target_lag_seconds", id, seconds_of(table->dynamic().schedule.period));
    if (const auto quarantined = session::quarantined_beside(*catalog, *table))
      add("ingot_quarantined_rows", id, static_cast<double>(*quarantined));
    add("ingot_refreshes_total", id, count(id, catalog::RefreshState::Succeeded));
    add("ingot_refresh_failures_total", id,
        count(id, catalog::RefreshState::Failed) +
            count(id, catalog::RefreshState::UpstreamFailed));
  }
  for (const auto& pipe : session::live_pipes(*catalog)) {
    const auto state = catalog->progress(pipe->id).source.value_or(catalog::SourceState());
    const bool is_topic = pipe->pipe().live_source == sql::LiveSource::Kind::Topic;
    add("ingot_source_lag_seconds", pipe->id,
        seconds_of(now - state.complete_until.value_or(pipe->created)));
    if (state.backlog)
      add(is_topic ? "ingot_source_lag_offsets" : "ingot_source_lag_bytes", pipe->id,
          static_cast<double>(*state.backlog));
    if (state.retained_bytes)
      add("ingot_source_retained_wal_bytes", pipe->id, static_cast<double>(*state.retained_bytes));
    add("ingot_source_problems", pipe->id,
        static_cast<double>(std::ranges::count(problems_, pipe->id, &session::Problem::object)));
  }
  for (const auto& task : catalog->live(catalog::Kind::Task)) {
    const auto runs = [&](catalog::TaskState state) {
      return task_runs_.contains({task->id, state})
                 ? static_cast<double>(task_runs_.at({task->id, state}))
                 : 0.0;
    };
    add("ingot_task_runs_total", task->id, runs(catalog::TaskState::Succeeded));
    add("ingot_task_failures_total", task->id, runs(catalog::TaskState::Failed));
    add("ingot_task_problems", task->id,
        static_cast<double>(std::ranges::count(problems_, task->id, &session::Problem::object)));
  }
  return join(mapped(families,
                     [](const auto& family) {
                       return "# TYPE " + family.first +
                              (family.first.ends_with("_total") ? " counter\n" : " gauge\n") +
                              family.second;
                     }),
              "");
}

}  // namespace ingot::server
