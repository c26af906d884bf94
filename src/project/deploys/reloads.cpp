#include "project/deploys/reloads.h"

#include "base/ranges.h"

namespace ingot::project {

using catalog::ObjectId;
using catalog::ObjectPtr;

namespace {

// The transaction may have renamed the old table before it dropped it.
ObjectPtr replaced_table(storage::Transaction& transaction, const catalog::Object& table) {
  for (const ObjectPtr& earlier : transaction.snapshot().live(Kind::Table)) {
    if (transaction.catalog().is_live(earlier->id)) continue;
    const ObjectPtr dropped = transaction.catalog().find(earlier->id);
    const catalog::Object& last = dropped ? *dropped : *earlier;
    if (last.parent == table.parent && same_name(last.name, table.name)) return earlier;
  }
  return nullptr;
}

}  // namespace

std::vector<sql::Name> loaded_tables(const Step& step) {
  std::vector<sql::Name> tables = step.live_source().value_or(sql::LiveSource()).named_targets();
  if (loads_files(step)) tables.push_back(step.copy().value_or(sql::CopyInto()).table);
  return mapped(tables, [&](const sql::Name& table) { return step.qualified(table, Kind::Table); });
}

std::set<ObjectId> loaded_tables(const Step& step, const catalog::Catalog& catalog) {
  std::set<ObjectId> tables;
  for (const sql::Name& name : loaded_tables(step)) {
    if (const ObjectPtr table = catalog.find(name, Kind::Table, catalog::kDefaultSchema))
      tables.insert(table->id);
  }
  return tables;
}

void begin_reloads(storage::Transaction& transaction, refresh::Refresher& refresher,
                   const Step& step) {
  const catalog::Catalog& snapshot = transaction.snapshot();
  const auto is_filled = [&](ObjectId id) {
    return snapshot.progress(id).data_timestamp.has_value();
  };
  for (const ObjectId table : loaded_tables(step, transaction.catalog())) {
    if (snapshot.find(table)) continue;
    const ObjectPtr former = replaced_table(transaction, transaction.catalog().get(table));
    if (!former &&
        std::ranges::none_of(refresher.graph(transaction.catalog())->downstream(table), is_filled))
      continue;
    catalog::Progress progress = transaction.catalog().progress(table);
    progress.reloads = !former                              ? table
                       : snapshot.awaits_reload(former->id) ? snapshot.progress(former->id).reloads
                                                            : former->id;
    transaction.edit({table, progress});
  }
}

bool lacks_former_files(storage::Connection& connection, const ingest::Job& job,
                        const ingest::PipeRun& pipe_run) {
  const Strings left_out =
      concatenated(pipe_run.unfinished, mapped(pipe_run.stuck, std::mem_fn(&ingest::Load::file)));
  if (left_out.empty()) return false;
  storage::Transaction transaction(connection);
  const catalog::Catalog& catalog = transaction.catalog();
  const ObjectPtr table = job.table(catalog);
  if (!table || !catalog.awaits_reload(table->id)) return false;
  const ObjectId former = catalog.progress(table->id).reloads;
  // A snapshot's files are loaded together or not at all, and a purged table has no load history.
  if (job.options().loads_snapshots || !catalog.find(former)) return true;
  const ingest::LoadHistory history(transaction, former);
  return std::ranges::any_of(left_out, [&](const std::string& name) {
    const ingest::LoadHistory::File* file = history.find(name);
    return file && !file->hashes.empty();
  });
}

void end_reload(storage::Connection& connection, ObjectId table) {
  if (!connection.warehouse().catalog()->awaits_reload(table)) return;
  storage::Transaction transaction(connection);
  transaction.lock(table);
  catalog::Progress progress = transaction.catalog().progress(table);
  progress.reloads = 0;
  transaction.edit({table, progress});
  transaction.commit();
}

}  // namespace ingot::project
