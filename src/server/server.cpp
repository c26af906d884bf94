#include "server/server.h"

#include "refresh/schedule/task_schedule.h"
#include "session/tasks/graph_runner.h"

#include "exchange/publishing.h"
#include "ingest/sources/runner.h"
#include "server/postgres/conversation.h"
#include "storage/file/checkpoint.h"
#include "storage/purge.h"

namespace ingot::server {
namespace {

using std::chrono::milliseconds;

constexpr Duration kTick = milliseconds(10);
constexpr Duration kLongestDispatchPause = milliseconds(50);
/// Refreshes start this much early, in case one takes longer than the last, as when a commit meets
/// a checkpoint.
constexpr Duration kSlack = milliseconds(700);

std::unique_ptr<Identity> identity_for(const Settings& settings) {
  const bool is_local = is_loopback(settings.host);
  if (!is_local && settings.logins[0].password.empty())
    throw invalid(
        fmt::format("other machines can reach {}, so the server needs a password", settings.host),
        "Set INGOT_PASSWORD.");
  for (const auto& login : settings.logins) {
    if (login.password.empty() && !settings.logins[0].password.empty())
      throw invalid(fmt::format("the login {} needs a password, as the owner has one", login.name),
                    "Set INGOT_READER_PASSWORD.");
  }
  return is_local && settings.certificate.empty()
             ? nullptr
             : std::make_unique<Identity>(settings.certificate, settings.key);
}

}  // namespace

Server::Server(session::Instance& instance, Settings settings)
    : instance_(instance),
      settings_(std::move(settings)),
      identity_(identity_for(settings_)),
      logins_(instance, settings_),
      monitor_(instance, settings_),
      pipes_(std::make_unique<PipePoller>(instance.warehouse, settings_)),
      refreshes_(std::make_unique<BackgroundJobs>(instance.warehouse, settings_)) {
  postgres_ =
      std::make_unique<Clients>(std::make_unique<Listener>(settings_.host, settings_.port),
                                [this](Clients::Client& client, Clients& all) {
                                  postgres::serve(client, all, instance_, logins_, identity_.get());
                                });
  http_ = std::make_unique<HttpServer>(instance, settings_, logins_, monitor_, identity_.get());
  set_stage(refresh::Refresher::Server::Starting);
}

void Server::set_stage(refresh::Refresher::Server stage) {
  engine::Activity activity;
  storage::Connection connection(instance_.warehouse, activity);
  instance_.refresher.set_server(connection, stage);
}

// The scheduler polls ten times within the shortest target lag, and never waits for a refresh.
void Server::dispatch(storage::Connection& connection) {
  const Time now = instance_.warehouse.now();
  if (now < next_dispatch_) return;
  Duration pause = kLongestDispatchPause;
  for (const auto& table : instance_.warehouse.catalog()->live(catalog::Kind::DynamicTable)) {
    if (const Duration period = table->dynamic().schedule.period; period > Duration::zero())
      pause = std::min(pause, period / 10);
  }
  next_dispatch_ = now + pause - kTick / 2;
  dispatch_tasks(now);
  if (auto due = instance_.refresher.lease_due(connection, kSlack)) {
    refreshes_->start([this, leased = std::move(*due)](storage::Connection& own) {
      instance_.refresher.refresh(own, leased, refresh::Trigger::Scheduled);
    });
  }
}

void Server::dispatch_tasks(Time now) {
  for (const auto& root : refresh::due_tasks(*instance_.warehouse.catalog(), now)) {
    const session::TaskRuns::Lock lock = instance_.tasks.try_lock(root->id);
    if (!lock) continue;
    refreshes_->start([this, root, lock](storage::Connection& own) {
      const auto log = [this](const sql::Diagnostic& diagnostic) {
        if (diagnostic.level == sql::Diagnostic::Level::Warning)
          settings_.log("warning " + diagnostic.message);
      };
      try {
        session::GraphRunner(instance_, own.activity(), root, log).run_if_due();
      } catch (const Error&) {
        // A run that cannot be recorded, as on a full disk, is due again at once.
        if (!own.activity().is_cancelled()) std::this_thread::sleep_for(std::chrono::seconds(1));
        throw;
      }
    });
  }
}

Server::~Server() {
  background_tasks_.clear();
  refreshes_.reset();
  pipes_.reset();
  postgres_.reset();
  http_.reset();
  instance_.refresher.observer = nullptr;
  instance_.tasks.observer = nullptr;
}

void Server::open() {
  instance_.refresher.observer = [this](const catalog::Catalog& catalog,
                                        const refresh::Refreshed& result) {
    monitor_.observe(catalog, result.record);
  };
  instance_.tasks.observer = [this](const catalog::Catalog& catalog,
                                    const catalog::TaskRecord& record) {
    monitor_.observe(catalog, record);
  };
  set_stage(refresh::Refresher::Server::Running);
  storage::Warehouse& warehouse = instance_.warehouse;
  background_tasks_.emplace_back(warehouse, settings_, kTick,
                                 [this](storage::Connection& connection) { dispatch(connection); });
  background_tasks_.emplace_back(warehouse, settings_, milliseconds(500),
                                 [this](storage::Connection& /*connection*/) { pipes_->poll(); });
  background_tasks_.emplace_back(
      warehouse, settings_, milliseconds(250),
      [this](storage::Connection& connection) { monitor_.check(connection); });
  background_tasks_.emplace_back(
      warehouse, settings_, std::chrono::seconds(30), [](storage::Connection& connection) {
        for (const Error& failure : ingest::drop_abandoned_slots(connection, ingest::Attempts::All))
          throw Error(failure);
      });
  background_tasks_.emplace_back(warehouse, settings_, std::chrono::seconds(5),
                                 storage::purge_expired);
  background_tasks_.emplace_back(
      warehouse, settings_, milliseconds(250),
      [vacuum = storage::AutoVacuum()](storage::Connection& connection) mutable {
        vacuum.poll(connection);
      });
  background_tasks_.emplace_back(
      warehouse, settings_, std::chrono::seconds(1),
      [this, next = Time()](storage::Connection& connection) mutable {
        const std::vector<Error> failures =
            connection.warehouse().now() < next
                ? std::vector<Error>()
                : exchange::publish_pending(
                      connection,
                      [this](const std::string& text) { settings_.log("warning " + text); });
        if (failures.empty()) return;
        next = connection.warehouse().now() + std::chrono::seconds(30);
        throw Error(failures[0]);
      });
  postgres_->open();
  http_->open();
}

std::string Server::address(int port) const {
  return (settings_.host.find(':') == std::string::npos ? settings_.host
                                                        : "[" + settings_.host + "]") +
         ":" + std::to_string(port);
}

std::string Server::postgres_url() const {
  return std::string("postgresql://") + kOwner + "@" + address(postgres_->port()) + "/ingot";
}

std::string Server::studio_url() const {
  return (identity_ ? "https://" : "http://") + address(http_->port()) + "/";
}

}  // namespace ingot::server
