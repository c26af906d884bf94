#include "server/http/worksheets.h"

#include "access/passwords.h"
#include "base/digest.h"

namespace ingot::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostPerUser = 20;
constexpr size_t kMostRows = 1'000'000;
constexpr size_t kMostBytes = size_t{128} << 20U;
constexpr auto kIdle = std::chrono::minutes(60);
constexpr auto kIdleInTransaction = std::chrono::minutes(10);
/// Longer than on the Postgres port, since a person types the next statement.
constexpr auto kIdleWhileBlocking = std::chrono::seconds(30);

}  // namespace

struct WorksheetConnections::Connection {
  Connection(session::Instance& instance, const session::SessionOptions& login)
      : login(login.actor.text()),
        user(login.actor.user),
        session(instance, collecting(remarks, login)) {}

  bool is_idle_too_long() {
    const std::scoped_lock lock(running);
    const auto idle = Clock::now() - last_used.load();
    storage::Transaction* transaction = session.transaction();
    if (transaction && idle > kIdleWhileBlocking && transaction->is_blocking_others()) return true;
    return idle > (in_transaction ? kIdleInTransaction : kIdle);
  }

  const std::string login;
  const catalog::ObjectId user;
  /// Held while a script runs. It guards the members below.
  std::mutex running;
  Strings remarks;
  session::Session session;
  std::vector<std::shared_ptr<const KeptRows>> results;
  /// Warehouse::erasures when the last run began.
  int64_t erasures = 0;
  std::atomic<Clock::time_point> last_used = Clock::now();
  std::atomic<bool> in_transaction = false;
};

// A closed browser tab may leave its connection behind, so a user's oldest gives way.
std::string WorksheetConnections::open(const session::SessionOptions& login) {
  const auto connection = std::make_shared<Connection>(instance_, login);
  std::string key = to_hex(access::random_bytes(16));
  std::shared_ptr<Connection> evicted;
  const std::scoped_lock lock(mutex_);
  size_t count = 0;
  for (const auto& [other_key, other] : connections_) {
    if (other->user != connection->user) continue;
    ++count;
    const bool is_in_use = other->in_transaction || other.use_count() > 1;
    if (!is_in_use && (!evicted || other->last_used.load() < evicted->last_used.load()))
      evicted = other;
  }
  if (count >= kMostPerUser &&
      std::erase_if(connections_, [&](const auto& entry) { return entry.second == evicted; }) == 0)
    throw invalid(
        fmt::format("this user has {} worksheets that are running or in a transaction", count),
        "End one of them.");
  connections_[key] = connection;
  return key;
}

std::shared_ptr<WorksheetConnections::Connection> WorksheetConnections::find(
    const access::Actor& actor, const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(key);
  if (found == connections_.end() || found->second->login != actor.text())
    throw Error(ErrorKind::Conflict,
                "the worksheet's connection has ended, with its settings and any open transaction",
                "Run the script again, on a new one.");
  found->second->last_used = Clock::now();
  return found->second;
}

void WorksheetConnections::close(const access::Actor& actor, const std::string& key) {
  std::shared_ptr<Connection> closed;
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(key);
  if (found == connections_.end() || found->second->login != actor.text()) return;
  closed = connections_.extract(found).mapped();
  closed->session.activity().cancel();
}

void WorksheetConnections::cancel(const access::Actor& actor, const std::string& key) {
  find(actor, key)->session.activity().cancel();
}

void WorksheetConnections::cancel_all() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, connection] : connections_) connection->session.activity().cancel();
}

Json WorksheetConnections::run(const access::Actor& actor, const std::string& key,
                               const std::string& script) {
  const std::shared_ptr<Connection> connection = find(actor, key);
  const std::unique_lock lock(connection->running, std::try_to_lock);
  if (!lock) throw invalid("this worksheet is still running a script", "Cancel it, or wait.");
  session::Session& session = connection->session;
  connection->results.clear();
  connection->erasures = instance_.warehouse.erasures;
  size_t bytes = 0;
  const Json results = run_script(session, connection->remarks, script, [&](session::Rows& rows) {
    const auto kept = std::make_shared<const KeptRows>(
        KeptRows::read(rows, kMostRows, kMostBytes - std::min(bytes, kMostBytes)));
    bytes += kept->bytes;
    Json page = kept->page(0, kPageRows);
    page["index"] = connection->results.size();
    connection->results.push_back(kept);
    return page;
  });
  connection->in_transaction = session.in_transaction();
  connection->last_used = Clock::now();
  const storage::CatalogPtr catalog =
      session.transaction() ? session.transaction()->peek() : instance_.warehouse.catalog();
  const catalog::ObjectPtr schema = catalog->find(session.state().schema);
  return {{"results", results},
          {"schema", schema && catalog->is_live(schema->id)
                         ? catalog->get(schema->parent).name + "." + schema->name
                         : ""},
          {"transaction", session.is_aborted()       ? "failed"
                          : session.in_transaction() ? "open"
                                                     : "none"}};
}

std::shared_ptr<const KeptRows> WorksheetConnections::result(const access::Actor& actor,
                                                             const std::string& key,
                                                             size_t result) {
  const std::shared_ptr<Connection> connection = find(actor, key);
  const std::unique_lock lock(connection->running, std::try_to_lock);
  if (!lock || result >= connection->results.size() ||
      connection->erasures != instance_.warehouse.erasures)
    throw invalid("this result is no longer kept", "Run its statement again.");
  return connection->results[result];
}

void WorksheetConnections::close_idle(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::vector<std::shared_ptr<Connection>> closed;
    std::unique_lock lock(mutex_);
    stopping_.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
    std::erase_if(connections_, [&](const auto& entry) {
      const std::shared_ptr<Connection>& connection = entry.second;
      const bool is_idle = connection.use_count() == 1 && connection->is_idle_too_long();
      if (is_idle) closed.push_back(connection);
      return is_idle;
    });
  }
}

}  // namespace ingot::server
