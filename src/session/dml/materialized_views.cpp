#include "query/materialized_views.h"

#include "base/ranges.h"
#include "session/access/access.h"
#include "session/statements.h"

namespace ingot::session {
namespace {

bool is_view(const catalog::Catalog& catalog, ObjectId id) {
  return catalog.get(id).dynamic().is_materialized_view;
}

// A view whose result follows the clock, say, is computed at each read, so a refresh gains nothing.
bool can_be_current(const catalog::Catalog& catalog, ObjectId view) {
  const catalog::Progress progress = catalog.progress(view);
  return !progress.data_timestamp || !progress.inputs.empty();
}

bool wants_refresh(const catalog::Catalog& catalog, ObjectId id) {
  return is_view(catalog, id) && catalog.is_live(id) && can_be_current(catalog, id) &&
         query::has_changed_inputs(catalog, id);
}

// Dynamic tables among the views' inputs keep their own schedules.
refresh::LeasedTables lease_views(Context& context, const std::set<ObjectId>& tables) {
  return context.instance.refresher.lease(
      context.instance.warehouse,
      [&](const catalog::Catalog& catalog, const refresh::Graph& graph) {
        storage::Lease::Tables leased;
        for (const ObjectId id : tables) {
          if (!catalog.is_live(id) || catalog.get(id).kind != Kind::DynamicTable) continue;
          if (is_view(catalog, id)) leased.written.push_back(id);
        }
        leased.written = filtered(graph.with_ancestors(leased.written),
                                  [&](ObjectId id) { return is_view(catalog, id); });
        return leased;
      });
}

std::vector<refresh::Refreshed> refresh_leased(Context& context,
                                               const refresh::LeasedTables& leased) {
  auto results =
      context.instance.refresher.refresh(context.connection, leased, refresh::Trigger::Manual);
  context.connection.use_time_zone(context.state.time_zone);
  return results;
}

}  // namespace

void run(Context& context, const sql::RefreshView& refresh) {
  const ObjectPtr view =
      context.transaction.peek()->get(refresh.view, Kind::DynamicTable, context.state.path());
  if (!view->dynamic().is_materialized_view)
    throw invalid(view->name + " is a dynamic table", "Use REFRESH DYNAMIC TABLE.",
                  refresh.view.offset);
  // A transaction that has begun to read sees the view current without a refresh.
  if (context.transaction.has_snapshot()) return;
  const refresh::LeasedTables leased = lease_views(context, {view->id});
  visible_successes(context, refresh_leased(context, leased));
}

void refresh_views_in(Context& context, const sql::Fragment& query) {
  // A refresh may wait for other transactions, so this one must hold no lock.
  if (context.transaction.has_snapshot() || context.transaction.is_writer() ||
      context.options.is_rehearsal)
    return;
  const storage::CatalogPtr latest = context.transaction.peek();
  const auto is_behind = [&](ObjectId id) { return wants_refresh(*latest, id); };
  const auto is_any_behind = [&](const auto& entry) {
    return entry.second->dynamic().is_materialized_view && is_behind(entry.first);
  };
  if (std::ranges::none_of(latest->objects(), is_any_behind)) return;
  const std::set<ObjectId> tables = context.tables_in(*latest, query);
  if (std::ranges::none_of(tables, is_behind)) return;
  const refresh::LeasedTables leased = lease_views(context, tables);
  // If a refresh fails, the SELECT runs the view's query instead, and so reports the cause itself.
  const bool has_succeeded =
      std::ranges::all_of(refresh_leased(context, leased), [](const refresh::Refreshed& result) {
        return result.record.state == catalog::RefreshState::Succeeded;
      });
  const catalog::Catalog& now = context.catalog();
  if (!has_succeeded || context.in_explicit_transaction || now.epoch() != latest->epoch()) return;
  // Reading every table as of the lease keeps the views current beside other sessions' writes.
  context.lease = leased.lease;
  for (const ObjectId id : tables) {
    const catalog::TableState state =
        leased.lease->state_of(id).value_or(leased.catalog().state(id));
    if (state.version < now.horizon(id).version) return context.pins.clear();
    if (!is_view(now, id) || can_be_current(now, id)) context.pins[id] = state;
  }
}

}  // namespace ingot::session
