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

std::vector<ObjectId> with_new_filled_readers(storage::Transaction& transaction,
                                              refresh::Refresher& refresher,
                                              const std::set<ObjectId>& tables) {
  const catalog::Catalog& snapshot = transaction.snapshot();
  const auto is_filled = [&](ObjectId id) {
    return snapshot.progress(id).data_timestamp.has_value();
  };
  if (tables.empty() || std::ranges::none_of(snapshot.objects(), [&](const auto& entry) {
        return is_filled(entry.first);
      }))
    return {};
  const auto before = refresher.graph(snapshot);
  const auto after = refresher.graph(transaction.catalog());
  return filtered(std::vector(tables.begin(), tables.end()), [&](ObjectId table) {
    const std::set<ObjectId> earlier = before->downstream(table);
    return std::ranges::any_of(after->downstream(table), [&](ObjectId reader) {
      return is_filled(reader) && !earlier.contains(reader);
    });
  });
}

void mark(storage::Transaction& transaction, ObjectId table, ObjectId former) {
  transaction.lock(table);
  catalog::Progress progress = transaction.catalog().progress(table);
  progress.reloads = former;
  transaction.edit({table, progress});
}

bool has_loaded_any(storage::Transaction& transaction, ObjectId table, const Strings& files) {
  const ingest::LoadHistory history(transaction, table);
  return std::ranges::any_of(files, [&](const std::string& name) {
    const ingest::LoadHistory::File* file = history.find(name);
    return file && !file->hashes.empty();
  });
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
                   const Steps& steps) {
  const catalog::Catalog& snapshot = transaction.snapshot();
  std::map<ObjectId, ObjectId> marks;
  std::set<ObjectId> unwritten;
  for (const Step& step : steps) {
    for (const ObjectId table : loaded_tables(step, transaction.catalog())) {
      const ObjectPtr former = snapshot.find(table)
                                   ? nullptr
                                   : replaced_table(transaction, transaction.catalog().get(table));
      if (former) {
        marks[table] =
            snapshot.awaits_reload(former->id) ? snapshot.progress(former->id).reloads : former->id;
      } else if (snapshot.state(table).inserted == 0 && !snapshot.awaits_reload(table)) {
        unwritten.insert(table);
      }
    }
  }
  for (const ObjectId table : with_new_filled_readers(transaction, refresher, unwritten))
    marks[table] = table;
  for (const auto& [table, former] : marks) mark(transaction, table, former);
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
  if (former != table->id) return has_loaded_any(transaction, former, left_out);
  return std::ranges::any_of(catalog.objects(), [&](const auto& entry) {
    return entry.second->kind == Kind::Table && entry.first != table->id &&
           has_loaded_any(transaction, entry.first, left_out);
  });
}

void end_reload(storage::Connection& connection, ObjectId table) {
  if (!connection.warehouse().catalog()->awaits_reload(table)) return;
  storage::Transaction transaction(connection);
  mark(transaction, table, 0);
  transaction.commit();
}

void end_needless_reloads(storage::Connection& connection, refresh::Refresher& refresher) {
  const storage::CatalogPtr catalog = connection.warehouse().catalog();
  for (const ObjectPtr& table : catalog->live(Kind::Table)) {
    if (catalog->awaits_reload(table->id) &&
        refresher.graph(*catalog)->downstream(table->id).empty())
      end_reload(connection, table->id);
  }
}

}  // namespace ingot::project
