#include "lineage/open_lineage.h"

#include <curl/curl.h>

#include <condition_variable>
#include <deque>
#include <iostream>
#include <thread>

#include "lineage/run_events.h"

namespace ingot::lineage {
namespace {

std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value && *value != '\0' ? value : otherwise;
}

/// Posts one event, and returns what went wrong; empty if nothing did.
std::string post(CURL* curl, const std::string& url, const std::string& body) {
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl, option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_TIMEOUT, 5L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_POSTFIELDS, body.c_str());
  set(
      CURLOPT_WRITEFUNCTION,
      +[](char* /*data*/, size_t /*one*/, size_t size, void* /*nothing*/) { return size; });
  if (const std::string key = variable("OPENLINEAGE_API_KEY"); !key.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, key.c_str());
  }
  const CURLcode code = curl_easy_perform(curl);
  return code == CURLE_OK ? "" : curl_easy_strerror(code);
}

/// A refresh never waits for the receiver. Events that it does not take are lost, with a warning.
class EventSender {
 public:
  EventSender(storage::Warehouse& warehouse, std::string url)
      : warehouse_(warehouse), url_(std::move(url)) {
    warehouse.shared<storage::RefreshListener>().notify =
        [this](const auto& catalog, const auto& records) { enqueue(catalog, records); };
  }
  EventSender(const EventSender&) = delete;
  EventSender& operator=(const EventSender&) = delete;

  ~EventSender() {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    wake_.notify_one();
    thread_.join();
    warehouse_.shared<storage::RefreshListener>().notify = nullptr;
  }

 private:
  struct Pending {
    storage::CatalogPtr catalog;
    catalog::RefreshRecord record;
  };

  void enqueue(const storage::CatalogPtr& catalog,
               const std::vector<catalog::RefreshRecord>& records) {
    constexpr size_t kMostPending = 10'000;
    const std::scoped_lock lock(mutex_);
    for (const auto& record : records) {
      if (!reported_table(*catalog, record)) continue;
      pending_.size() < kMostPending ? pending_.push_back({catalog, record})
                                     : warn("the receiver is too slow");
    }
    wake_.notify_one();
  }

  void warn(const std::string& cause) {
    if (!std::exchange(has_warned_, true))
      std::cerr << "Warning: OpenLineage events are being lost: " << cause
                << ". Check OPENLINEAGE_URL.\n";
  }

  void run() {
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    std::unique_lock lock(mutex_);
    while (true) {
      wake_.wait(lock, [&] { return is_closing_ || !pending_.empty(); });
      if (pending_.empty()) return;
      const Pending next = std::move(pending_.front());
      pending_.pop_front();
      lock.unlock();
      const std::string fault = send(curl.get(), next);
      lock.lock();
      if (fault.empty()) {
        has_warned_ = has_warned_ && !pending_.empty();
        continue;
      }
      warn(fault);
      if (is_closing_) return;
    }
  }

  std::string send(CURL* curl, const Pending& pending) try {
    const ColumnEdges& edges =
        edges_of(*pending.catalog, reported_table(*pending.catalog, pending.record)->id);
    for (const auto& event : run_events(*pending.catalog, pending.record, edges,
                                        variable("OPENLINEAGE_NAMESPACE", "ingot"))) {
      if (std::string fault = post(curl, url_, event.dump()); !fault.empty()) return fault;
    }
    return "";
  } catch (const std::exception& fault) {
    return fault.what();
  }

  // A definition that no longer binds has no column lineage; its refresh has failed too.
  const ColumnEdges& edges_of(const catalog::Catalog& catalog, catalog::ObjectId table) {
    if (std::exchange(epoch_, catalog.epoch()) != catalog.epoch()) edges_.clear();
    const auto [known, is_new] = edges_.try_emplace(table);
    if (is_new) try {
        engine::Activity activity;
        storage::Connection connection(warehouse_, activity);
        storage::Transaction transaction(connection);
        if (const auto object = transaction.catalog().find(table))
          known->second = edges_made_by(transaction, *object);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Invalid) throw;
      }
    return known->second;
  }

  storage::Warehouse& warehouse_;
  std::string url_;
  int64_t epoch_ = 0;
  std::map<catalog::ObjectId, ColumnEdges> edges_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Pending> pending_;
  bool is_closing_ = false;
  bool has_warned_ = false;
  std::thread thread_{[this] { run(); }};
};

}  // namespace

std::shared_ptr<void> send_events_of(storage::Warehouse& warehouse) {
  std::string url = variable("OPENLINEAGE_URL");
  if (url.empty() || warehouse.options().is_scratch ||
      is_one_of(variable("OPENLINEAGE_DISABLED"), "true"))
    return nullptr;
  url.erase(url.find_last_not_of('/') + 1);
  return std::make_shared<EventSender>(
      warehouse, url + "/" + variable("OPENLINEAGE_ENDPOINT", "api/v1/lineage"));
}

}  // namespace ingot::lineage
