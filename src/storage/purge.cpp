#include "storage/purge.h"

#include "sql/build.h"
#include "storage/clones.h"
#include "storage/tables.h"
#include "storage/temporary_objects.h"
#include "storage/versions.h"

namespace ingot::storage {
namespace {

using catalog::Catalog;
using catalog::Object;

constexpr int64_t kCommitsPerCompaction = 999;
constexpr auto kRefreshHistory = std::chrono::days(7);
constexpr Duration kSubscribedRetention = std::chrono::minutes(1);

bool is_expired(const Catalog& catalog, const Object& object, Time now) {
  if (object.dropped && *object.dropped + object.retention <= now) return true;
  const catalog::ObjectPtr parent = catalog.find(object.parent);
  return parent ? is_expired(catalog, *parent, now) : object.parent != 0;
}

Version oldest_needed(const Catalog& catalog, ObjectId table) {
  Version oldest = catalog.state(table).version;
  if (catalog.get(table).table().publication.is_topic() &&
      !catalog.progress(table).published.mark.empty())
    oldest = catalog.progress(table).published.state.version;
  for (const auto& [id, object] : catalog.objects()) {
    const catalog::Frontier frontier = catalog.progress(id).frontier;
    if (frontier.contains(table)) oldest = std::min(oldest, frontier.at(table).version);
  }
  return oldest;
}

// A table is checked at most ten times in each retention period.
bool may_have_old_history(const Catalog& catalog, const Object& table, Time now) {
  const catalog::Horizon horizon = catalog.horizon(table.id);
  if (horizon.sharers > 0 && std::ssize(catalog.sharers_of(table.id)) < horizon.sharers)
    return true;
  return table.has_rows() && catalog.state(table.id).version > horizon.version &&
         table.created + table.retention <= now && horizon.checked + table.retention / 10 <= now;
}

Version version_at(const std::vector<catalog::TableState>& versions, Time time) {
  Version found = 0;
  for (const auto& state : versions) found = state.time <= time ? state.version : found;
  return found;
}

void purge_through(Transaction& transaction, ObjectId id, Version horizon) {
  sql::ExprPtr is_old =
      sql::infix(sql::name(stored_name(stored::kRemovedIn)), "<=", sql::integer(horizon));
  if (const sql::ExprPtr is_needed = needed_by_sharers(transaction.catalog(), id))
    is_old = sql::all_of({is_old, sql::negation(is_needed)});
  if (!transaction.catalog().storage(id).shared)
    transaction.run(sql::command::Delete{removed_table(id), is_old});
  transaction.journal().forget_versions_before(id, horizon);
}

// History is kept for the retention period, and for a consumer that lags up to the extension
// period.
void purge_history(Transaction& transaction, ObjectId id, Time now, const CatalogPtr& leased) {
  const Catalog& catalog = transaction.catalog();
  const Object& table = catalog.get(id);
  const auto versions = transaction.journal().versions(id);
  const Duration retention = transaction.warehouse().shared<SubscribedTables>().contains(id)
                                 ? std::max(table.retention, kSubscribedRetention)
                                 : table.retention;
  const Version wanted =
      std::min(version_at(versions, now - retention), oldest_needed(catalog, id));
  const Version allowed = version_at(versions, now - std::max(retention, table.extension));
  const Version unleased = (leased ? *leased : catalog).state(id).version;
  const Version horizon =
      std::max(std::min(std::max(wanted, allowed), unleased), catalog.horizon(id).version);
  if (horizon > catalog.horizon(id).version || catalog.horizon(id).sharers > 0) {
    purge_through(transaction, id, horizon);
  } else if (table.retention == Duration::zero()) {
    return;
  }
  transaction.edit({id, catalog::Horizon{horizon, now, std::ssize(catalog.sharers_of(id))}});
}

}  // namespace

std::shared_ptr<void> SubscribedTables::add(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<void> token = tables_[table].lock();
  if (!token) tables_[table] = token = std::make_shared<ObjectId>(table);
  std::erase_if(tables_, [](const auto& entry) { return entry.second.expired(); });
  return token;
}

bool SubscribedTables::contains(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  return tables_.contains(table) && !tables_.at(table).expired();
}

void purge_all_history(Transaction& transaction, ObjectId table) {
  const Version latest = transaction.catalog().state(table).version;
  materialize_sharers(transaction, table);
  purge_through(transaction, table, latest);
  transaction.edit({table, catalog::Horizon{latest, transaction.time()}});
}

void purge_object(Transaction& transaction, ObjectId id) {
  materialize_sharers(transaction, id);
  if (transaction.catalog().get(id).has_rows()) drop_storage(transaction, id);
  transaction.journal().forget(id);
  transaction.edit({id, catalog::Erased{}});
}

void purge_expired(Connection& connection) {
  Warehouse& warehouse = connection.warehouse();
  const Time now = warehouse.now();
  Transaction transaction(connection);
  const auto latest = transaction.peek();
  const auto is_over = [&](const Catalog& catalog, const Object& object) {
    return is_expired(catalog, object, now) ||
           (object.session != 0 && !warehouse.shared<SessionKeys>().is_in_use(object.session));
  };
  std::vector<ObjectId> due;
  for (const auto& [id, object] : latest->objects()) {
    if (is_over(*latest, *object) || may_have_old_history(*latest, *object, now)) due.push_back(id);
  }
  const bool compacts = warehouse.uncompacted_commits >= kCommitsPerCompaction;
  if ((due.empty() && !compacts) || !transaction.try_lock(kNames)) return;
  std::set<ObjectId> locked;
  const auto try_lock = [&](ObjectId id) {
    return locked.contains(id) || (transaction.try_lock(id) && locked.insert(id).second);
  };
  // The clones of an expired table must copy its rows, so they must be locked too.
  std::erase_if(due, [&](ObjectId id) {
    return !try_lock(id) || (is_over(*latest, latest->get(id)) &&
                             !std::ranges::all_of(latest->sharers_of(id), try_lock));
  });
  // The tables are locked, so a lease that begins later reads their latest versions. One that has
  // ended has committed its frontiers, which the snapshot will have.
  const CatalogPtr leased = warehouse.leases().oldest();
  // A container is purged after its contents, which have larger ids.
  for (auto id = due.rbegin(); id != due.rend(); ++id) {
    if (!transaction.catalog().find(*id)) continue;
    const bool expired = is_over(transaction.catalog(), transaction.catalog().get(*id));
    expired ? purge_object(transaction, *id) : purge_history(transaction, *id, now, leased);
  }
  if (compacts) {
    transaction.journal().compact(now - kRefreshHistory);
    warehouse.uncompacted_commits = 0;
  }
  transaction.commit();
}

}  // namespace ingot::storage
