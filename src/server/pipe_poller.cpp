#include "server/pipe_poller.h"

#include <utility>

#include "base/ranges.h"
#include "ingest/sources/runner.h"
#include "session/dml/pipes.h"

namespace ingot::server {
namespace {

constexpr Duration kBetweenBucketListings = std::chrono::seconds(10);
constexpr Duration kLongestRetry = std::chrono::seconds(5);
/// The wait between listings of a folder, as a multiple of the time that one takes.
constexpr int kListingBackoff = 50;

std::vector<files::Listed> listed_for(storage::Connection& connection, const ingest::Job& job) try {
  return job.location.list();
} catch (const Error& error) {
  ingest::record_fault(connection, job, error);
  throw;
}

}  // namespace

void PipePoller::poll() {
  const storage::CatalogPtr catalog = warehouse_.catalog();
  for (const auto& pipe : catalog->live(catalog::Kind::Pipe)) {
    Watch& watch = watches_[pipe->id];
    const bool is_live = pipe->pipe().live_source.has_value();
    if ((pipe->pipe().is_paused && !is_live) || watch.is_polling) continue;
    const bool is_redefined =
        std::exchange(watch.epoch, catalog->non_table_epoch()) != catalog->non_table_epoch();
    if (warehouse_.now() < watch.next_poll && !(is_live && is_redefined)) continue;
    watch.is_polling = true;
    const std::shared_ptr<void> done(nullptr,
                                     [&watch](void* /*nothing*/) { watch.is_polling = false; });
    jobs_.start([this, catalog, pipe, &watch, done](storage::Connection& connection) {
      pipe->pipe().live_source ? follow(connection, *catalog, *pipe, watch)
                               : poll(connection, *catalog, *pipe, watch);
    });
  }
}

// The wait after a failure doubles while failures come in a row.
void PipePoller::follow(storage::Connection& connection, const catalog::Catalog& catalog,
                        const catalog::Object& pipe, Watch& watch) {
  using Registry = engine::ActivityRegistry;
  const Registry::Registration listed(
      warehouse_.activities(), connection.activity(),
      {.kind = Registry::Kind::Load, .object = pipe.id, .text = pipe.definition.text});
  const std::string label = "load " + catalog.display_name(pipe.id) + " ";
  const Time start = warehouse_.now();
  session::set_pipe_fault(warehouse_, pipe.id, "");
  try {
    ingest::follow(connection, pipe.id,
                   [&](const std::string& notice) { settings_.log(label + notice); });
    watch.next_poll = start + kLongestRetry;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Conflict) return;
    const bool is_repeat =
        warehouse_.now() - start < 2 * kLongestRetry && watch.last_fault == error.message();
    if (!is_repeat) settings_.log(label + "failed, and is tried again: " + error.message());
    watch.last_fault = error.message();
    watch.retry = is_repeat ? std::min(2 * watch.retry, kLongestRetry) : Watch().retry;
    watch.next_poll = warehouse_.now() + watch.retry;
  }
}

void PipePoller::poll(storage::Connection& connection, const catalog::Catalog& catalog,
                      const catalog::Object& pipe, Watch& watch) {
  try {
    load(connection, catalog, pipe, watch);
    session::set_pipe_fault(warehouse_, pipe.id, "");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Cancelled)
      session::set_pipe_fault(warehouse_, pipe.id, error.message());
    watch.idle_listing.clear();
    watch.next_poll = warehouse_.now() + kBetweenBucketListings;
  }
}

void PipePoller::load(storage::Connection& connection, const catalog::Catalog& catalog,
                      const catalog::Object& pipe, Watch& watch) {
  const Time start = connection.warehouse().now();
  const ingest::Job job = session::with_listener(
      ingest::job_of(connection, catalog, pipe),
      [&](const sql::Diagnostic& diagnostic) { settings_.log("load " + diagnostic.message); });
  const std::string listing = stable_hash(
      std::to_string(catalog.epoch()) +
      join(mapped(listed_for(connection, job),
                  [](const files::Listed& file) { return file.name + "\n" + file.stamp; }),
           "\n"));
  watch.next_poll = start + (job.location.folder().empty()
                                 ? kBetweenBucketListings
                                 : kListingBackoff * (connection.warehouse().now() - start));
  if (listing == watch.idle_listing) return;
  using Registry = engine::ActivityRegistry;
  const Registry::Registration listed(
      warehouse_.activities(), connection.activity(),
      {.kind = Registry::Kind::Load, .object = pipe.id, .text = pipe.definition.text});
  const ingest::PipeRun pipe_run = ingest::run_pipe(connection, job);
  for (const auto& load : pipe_run.loads)
    settings_.log(
        join({"load", load.file, to_string(load.state), "+" + std::to_string(load.rows_loaded),
              load.error.empty() ? load.note : load.error},
             " "));
  const auto may_pass = [](const ingest::Load& load) { return load.stamp.empty(); };
  watch.idle_listing =
      pipe_run.unfinished.empty() && std::ranges::none_of(pipe_run.stuck, may_pass) ? listing : "";
}

}  // namespace ingot::server
