#include "project/deploys/switching.h"

#include "base/ranges.h"
#include "project/definitions.h"
#include "refresh/nodes/node.h"
#include "refresh/nodes/standbys.h"
#include "storage/purge.h"

namespace ingot::project {
namespace {

using catalog::ObjectId;
using Cost = refresh::Impact::Cost;

bool keeps_observations(const catalog::Object& table) {
  return is_custom(table) && table.is_internal_to_contract();
}

// A table that is suspended or failing is not refreshed anyway, and must not hold up a deploy.
bool is_running(const catalog::Progress& progress) {
  return progress.data_timestamp && progress.last_attempt <= progress.data_timestamp &&
         progress.suspension != catalog::Suspension::ByUser &&
         progress.suspension != catalog::Suspension::AfterErrors;
}

catalog::RefreshRecord refresh_listed(session::Session& session, refresh::Run& run,
                                      ObjectId table) {
  using Registry = engine::ActivityRegistry;
  const catalog::ObjectPtr object = run.transaction.catalog().find(table);
  const std::string name =
      run.transaction.catalog().display_name(run.transaction.catalog().reported_as(table));
  run.transaction.lock(table);
  const Registry::Registration listed(session.instance().warehouse.activities(), session.activity(),
                                      {Registry::Kind::Refresh, table, session.state().id,
                                       object->definition.text, object->dynamic().timeout});
  try {
    return refresh::refresh_one(run, table, refresh::Trigger::Creation);
  } catch (const refresh::RetryInFull&) {
    throw;
  } catch (const Error& error) {
    throw Error(error.kind(),
                fmt::format("the rebuild of {} failed: {}", name,
                            session.activity().explained(error).message()),
                "Every table keeps its old definition and rows. " + error.hint());
  }
}

refresh::Run new_run(session::Session& session, const std::string& retry_reason) {
  session::Instance& instance = session.instance();
  return {*session.transaction(), instance.refresher.cache(), nullptr,
          instance.warehouse.new_refresh_id(), retry_reason};
}

// A column that was replaced for its new type must not be read as NULL by a table that is left to
// a later refresh.
void note_emptied_column(storage::Transaction& transaction, const catalog::Object& table) {
  const catalog::ObjectPtr before = transaction.snapshot().find(table.id);
  if (!before || table.kind != Kind::DynamicTable ||
      transaction.catalog().state(table.id).rows() == 0)
    return;
  catalog::Progress progress = transaction.catalog().progress(table.id);
  if (progress.fingerprint != catalog::kNeedsRebuild) return;
  for (const catalog::Column& column : table.visible_columns()) {
    const catalog::Column* former = before->find_column(column.name);
    if (!former || former->id == column.id) continue;
    progress.emptied_column = column.name;
    return transaction.edit({table.id, progress});
  }
}

}  // namespace

void switch_tables(session::Session& session, const Impacts& impacts,
                   const std::vector<ObjectId>& redefined, const std::string& retry_reason,
                   Summary& summary) {
  storage::Transaction& transaction = *session.transaction();
  const catalog::Catalog pinned = transaction.catalog();
  const auto graph = session.instance().refresher.graph(pinned);
  std::vector<ObjectId> tables = redefined;
  for (const refresh::Impact& impact : impacts) {
    const ObjectId id = impact.table->id;
    const bool is_reached =
        impact.has_new_plan || std::ranges::any_of(graph->upstream(id), [&](ObjectId source) {
          return contains(tables, source);
        });
    if (is_reached && impact.cost != Cost::Fails && impact.cost != Cost::Nothing &&
        (impact.compiled || keeps_observations(*impact.table)) && is_running(pinned.progress(id)))
      tables.push_back(id);
    if (!impact.has_new_plan || !contains(tables, id)) continue;
    transaction.lock(id);
    refresh::retire(transaction, impact);
  }
  std::set<ObjectId> used;
  for (const ObjectId table : graph->with_ancestors(tables)) {
    // A REFRESH USING body may add rows each time that it runs.
    if (is_custom(pinned.get(table)) && !keeps_observations(pinned.get(table)) &&
        pinned.progress(table).data_timestamp)
      continue;
    refresh::Run run = new_run(session, retry_reason);
    const catalog::RefreshRecord record = refresh_listed(session, run, table);
    if (record.action != refresh::Action::NoData || !record.quality.empty())
      summary.add(pinned, record);
    if (pinned.find(run.donor) && pinned.get(run.donor).table().is_standby) used.insert(run.donor);
  }
  for (const ObjectId table : graph->order()) note_emptied_column(transaction, pinned.get(table));
  for (const auto& [id, object] : pinned.objects()) {
    // A standby that was built aside for this deploy is purged even if the refresh did not use it.
    if (!object->table().is_standby || !(used.contains(id) || pinned.storage(id).is_built_aside()))
      continue;
    const catalog::ObjectPtr table = pinned.child(object->parent, object->name);
    if ((used.contains(id) || (table && contains(tables, table->id))) && transaction.try_lock(id))
      storage::purge_object(transaction, id);
  }
}

void try_tables(session::Session& session, const Impacts& impacts,
                const std::string& retry_reason) {
  storage::Transaction& transaction = *session.transaction();
  std::set<ObjectId> tried;
  for (const refresh::Impact& impact : impacts) {
    const catalog::Progress progress = transaction.catalog().progress(impact.table->id);
    const bool follows_nothing =
        is_custom(*impact.table) && progress.data_timestamp && progress.frontier.empty();
    if (impact.cost == Cost::Fails || !(impact.changes_anything() || impact.has_new_plan) ||
        !impact.table->dynamic().task.empty() || follows_nothing)
      continue;
    refresh::Run run = new_run(session, retry_reason);
    run.data_timestamp = progress.data_timestamp.value_or(run.data_timestamp);
    for (const auto& [input, state] : progress.frontier) {
      if (!tried.contains(input) && state.version >= transaction.catalog().horizon(input).version)
        run.pins[input] = state;
    }
    refresh_listed(session, run, impact.table->id);
    tried.insert(impact.table->id);
  }
}

void retried_in_full(const std::function<void(const std::string& retry_reason)>& deploy) {
  try {
    deploy("");
  } catch (const refresh::RetryInFull& cause) {
    deploy(cause.message());
  }
}

}  // namespace ingot::project
