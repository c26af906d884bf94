#include "project/deploys/reloads.h"

#include "base/ranges.h"

namespace ingot::project {

using catalog::ObjectId;
using catalog::ObjectPtr;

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

void begin_reloads(storage::Transaction& transaction, const Step& step) {
  const catalog::Catalog& snapshot = transaction.snapshot();
  for (const sql::Name& name : loaded_tables(step)) {
    const ObjectPtr before = snapshot.find(name, Kind::Table, catalog::kDefaultSchema);
    const ObjectPtr after = transaction.catalog().find(name, Kind::Table, catalog::kDefaultSchema);
    if (!before || !after || transaction.catalog().is_live(before->id)) continue;
    catalog::Progress progress = transaction.catalog().progress(after->id);
    progress.reloads =
        snapshot.awaits_reload(before->id) ? snapshot.progress(before->id).reloads : before->id;
    transaction.edit({after->id, progress});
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
