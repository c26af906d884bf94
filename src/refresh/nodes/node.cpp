#include "refresh/nodes/node.h"

#include "query/materialized_views.h"
#include "refresh/nodes/gate.h"

namespace ingot::refresh {

namespace {

void note_former_inputs(const catalog::Catalog& catalog, ObjectId table,
                        catalog::Progress& progress) {
  for (const auto& [input, state] : catalog.progress(table).frontier)
    progress.former_inputs.insert(input);
  std::erase_if(progress.former_inputs, [&](ObjectId input) {
    return progress.frontier.contains(input) || !catalog.find(input);
  });
}

std::map<ObjectId, catalog::Version> versions_in(const catalog::Frontier& frontier) {
  std::map<ObjectId, catalog::Version> versions;
  for (const auto& [input, state] : frontier) versions[input] = state.version;
  return versions;
}

// A dynamic table that the lease has no state of is read past a refresh boundary, or is the one
// being refreshed.
catalog::TableState leased_state(const storage::Lease& lease, const catalog::Catalog& catalog,
                                 ObjectId id) {
  return catalog.get(id).kind == catalog::Kind::DynamicTable
             ? lease.state_of(id).value_or(catalog.state(id))
             : lease.catalog().state(id);
}

catalog::TableState readable_state(const storage::Lease& lease, const catalog::Catalog& catalog,
                                   ObjectId id) {
  if (!lease.catalog().find(id)) throw overtaken(catalog.display_name(id) + " has been replaced");
  const catalog::TableState state = leased_state(lease, catalog, id);
  if (state.version < catalog.horizon(id).version)
    throw overtaken("the history of " + catalog.display_name(id) + " has been erased");
  return state;
}

// A deploy refreshes from its own snapshot, which may be later than a waiting lease.
void require_forwards(const Run& run, const catalog::Progress& before) {
  if (!run.lease) return;
  const catalog::Catalog& catalog = run.transaction.catalog();
  const auto is_ahead = [&](const auto& input) {
    const auto& [id, state] = input;
    if (!catalog.find(id) || !run.lease->catalog().find(id)) return catalog.is_live(id);
    return state.version > leased_state(*run.lease, catalog, id).version;
  };
  if (before.data_timestamp > run.data_timestamp || std::ranges::any_of(before.frontier, is_ahead))
    throw overtaken("a later refresh has come first");
}

// A run of scheduled refreshes that find no data has one entry in the history. While only the time
// moves, nothing is written at all.
void save(Transaction& transaction, catalog::RefreshRecord& record, catalog::Progress progress,
          bool has_changed) {
  const bool rests = record.trigger == Trigger::Scheduled && record.action == Action::NoData &&
                     record.quality.empty();
  record.is_repeat = rests && transaction.catalog().is_at_rest(record.table);
  if (record.is_repeat && !has_changed)
    return transaction.edit_in_memory(record.table, std::move(progress));
  progress.refresh_id = record.refresh_id;
  if (!record.is_repeat) {
    progress.resting_since = rests ? record.refresh_id : 0;
    transaction.log(record);
  }
  transaction.edit({record.table, std::move(progress)});
}

}  // namespace

Error overtaken(const std::string& cause) {
  return Error(ErrorKind::Conflict, cause, "Run it again.").with(Condition::Overtaken);
}

catalog::Frontier Run::frontier_of(const std::set<ObjectId>& inputs) const {
  const catalog::Catalog& catalog = transaction.catalog();
  catalog::Frontier frontier;
  for (const ObjectId id : inputs) {
    const catalog::Object& input = catalog.get(id);
    const bool is_dynamic = input.kind == catalog::Kind::DynamicTable;
    if (is_dynamic && input.dynamic().initialization == catalog::Initialization::OnSchedule &&
        !catalog.progress(id).data_timestamp) {
      throw invalid(fmt::format("its source {} is not initialized", catalog.display_name(id)),
                    fmt::format("Run REFRESH DYNAMIC TABLE {}.", catalog.display_name(id)));
    }
    catalog.require_filled(id);
    if ((lease ? lease->catalog() : catalog).awaits_reload(id))
      throw invalid(fmt::format("its source {} is new or made again, and its load has not ended",
                                catalog.display_name(id)),
                    "The table keeps its rows. If no run is loading them, resume the pipe or mend "
                    "its source, and run the project again.");
    frontier[id] = lease               ? readable_state(*lease, catalog, id)
                   : pins.contains(id) ? pins.at(id)
                                       : catalog.state(id);
  }
  return frontier;
}

catalog::RefreshRecord new_record(const catalog::Catalog& catalog, ObjectId table,
                                  Trigger trigger) {
  return {.table = table,
          .database_name = catalog.database_of(table).name,
          .schema_name = catalog.schema_of(table).name,
          .name = catalog.get(table).name,
          .trigger = trigger};
}

catalog::RefreshRecord refresh_one(Run& run, ObjectId table, Trigger trigger) {
  const Stopwatch watch;
  Transaction& transaction = run.transaction;
  if (!transaction.catalog().is_live(table))
    throw overtaken("it was dropped or replaced while it waited for its refresh");
  const catalog::ObjectPtr object = transaction.catalog().find(table);
  transaction.savepoints().forbid_undo(table, "refreshed " + object->name);
  transaction.connection().use_time_zone(object->definition.time_zone);
  const catalog::Progress before = transaction.catalog().progress(table);
  require_forwards(run, before);
  catalog::Progress progress = before;
  // A refresh may read its own table.
  if (!std::exchange(progress.emptied_column, "").empty()) transaction.edit({table, progress});
  const Outcome outcome =
      (object->dynamic().mode == catalog::RefreshMode::Custom ? make_custom_table(object)
       : !object->dynamic().task.empty()                      ? make_task_table(object)
                                                              : make_query_table(object))
          ->refresh(run, progress);

  run.donor = outcome.donor;
  note_former_inputs(transaction.catalog(), table, progress);
  if (object->dynamic().is_materialized_view)
    progress.inputs = query::signature_of_inputs(transaction, *object);
  catalog::RefreshRecord record = new_record(transaction.catalog(), table, trigger);
  const std::string gate = stable_hash(object->dynamic().gate);
  record.contract = object->dynamic().contract;
  const bool is_new = outcome.action != Action::NoData || progress.gate != gate;
  // The gate also runs after ERASE has removed rows, to record its findings, but then it stops
  // nothing.
  const bool was_edited = progress.measured.version != before.measured.version;
  if (!object->dynamic().gate.empty() && (is_new || was_edited)) {
    record.quality = run_gate(run, *object, progress);
    if (is_new) require_passed(record.quality);
    progress.gate = gate;
  }
  record.refresh_id = run.refresh_id;
  record.state = catalog::RefreshState::Succeeded;
  record.action = outcome.action;
  record.reason = outcome.reason;
  if (outcome.action != Action::NoData) record.executor = outcome.executor;
  record.data_timestamp = run.data_timestamp;
  record.start_time = transaction.time();
  record.duration_ms = watch.milliseconds();
  record.rows_inserted = outcome.counts.inserted;
  record.rows_deleted = outcome.counts.deleted;
  progress.data_timestamp = run.data_timestamp;
  progress.semantics_version = catalog::kSemanticsVersion;
  progress.last_attempt = run.data_timestamp;
  progress.last_duration_ms = record.duration_ms;
  progress.scheduled_failures = 0;
  const bool has_changed =
      outcome.has_written || versions_in(progress.frontier) != versions_in(before.frontier) ||
      std::tie(progress.fingerprint, progress.semantics_version, progress.cursor) !=
          std::tie(before.fingerprint, before.semantics_version, before.cursor);
  save(transaction, record, std::move(progress), has_changed);
  return record;
}

}  // namespace ingot::refresh
