#include "exchange/publishing.h"

#include <unistd.h>

#include "base/ranges.h"
#include "exchange/task.h"
#include "exchange/topics.h"
#include "plan/to_query.h"
#include "sql/build.h"
#include "storage/differences.h"
#include "storage/versions.h"

namespace ingot::exchange {
namespace {

namespace fs = std::filesystem;

/// Publishes one table, as of one snapshot.
class Publisher {
 public:
  Publisher(storage::Connection& connection, catalog::ObjectId id, const Warn& warn)
      : warn_(warn),
        transaction_(connection),
        table_(transaction_.catalog().get(id)),
        state_(transaction_.catalog().state(id)),
        reading_(id, concatenated(storage::ids_of(table_.visible_columns()),
                                  {engine::stored::kIdentity})) {}

  catalog::Published run() {
    require_open_table_place(table_.table().publication.format, table_.table().publication.path);
    if (table_.table().publication.format == "parquet") {
      replace_file();
    } else if (!send_change()) {
      send(named(storage::live_rows(transaction_.catalog(), reading_), {"_ingot_row"}), nullptr);
    }
    return {mark_of(table_, state_), state_};
  }

 private:
  sql::QueryPtr named(const plan::PlanPtr& rows, const Strings& more) const {
    const Strings names =
        concatenated(mapped(table_.visible_columns(), std::mem_fn(&catalog::Column::name)), more);
    sql::Exprs items;
    for (const auto& name : names) {
      const bool is_weight = items.size() == reading_.columns.size();
      items.push_back(sql::aliased(
          sql::column(is_weight ? delta::kWeight : reading_.columns[items.size()]), name));
    }
    return sql::select(items, sql::subquery(plan::to_query(rows)));
  }

  void replace_file() {
    const fs::path path = table_.table().publication.path;
    const fs::path temporary = path.parent_path() / ("." + path.filename().string() + ".part");
    if (fs::exists(path) && !is_own_parquet(transaction_, path))
      throw invalid("a file is there that Ingot has not published",
                    "Remove it, or name another path.");
    fs::create_directories(path.parent_path());
    write_parquet(transaction_, named(storage::live_rows(transaction_.catalog(), reading_), {}),
                  temporary);
    flush_to_disk(temporary);
    fs::rename(temporary, path);
  }

  /// Sends only what changed since the last publication. Returns false if the whole table must be
  /// sent, as when the copy is not at the version that was last published.
  bool send_change() {
    const catalog::Catalog& catalog = transaction_.catalog();
    const catalog::Published last = catalog.progress(table_.id).published;
    if (last.mark != mark_of(table_, last.state) ||
        !storage::has_changes_since(catalog, table_.id, last.state.version))
      return false;
    const delta::Change change = storage::changes(catalog, reading_, last.state, state_);
    return change && send(named(change.rows, {"_ingot_row", "_ingot_weight"}), last.mark);
  }

  bool send(const sql::QueryPtr& rows, const Json& since) {
    const ScratchFolder folder;
    const std::string file = folder.file("rows.parquet");
    write_parquet(transaction_, with_open_types(transaction_, rows), file);
    const Json reply =
        ask(transaction_.connection().activity(), {{"task", "publish"},
                                                   {"format", table_.table().publication.format},
                                                   {"path", table_.table().publication.path},
                                                   {"input", file},
                                                   {"since", since},
                                                   {"mark", mark_of(table_, state_)}});
    if (is_foreign(reply.value("earlier_mark", "")))
      warn_(
          fmt::format("{} held rows that {} had not published, and has been overwritten; another "
                      "warehouse or a backup may publish there too",
                      table_.table().publication.path, table_.name));
    return reply["is_done"];
  }

  // After ERASE the last mark is forgotten, and only its first word, the table's shape, is known.
  bool is_foreign(const std::string& mark) {
    const std::string last = transaction_.catalog().progress(table_.id).published.mark;
    return !mark.empty() && mark != last &&
           !(last.empty() && mark.starts_with(split(mark_of(table_, state_), ' ')[0]));
  }

  const Warn& warn_;
  Transaction transaction_;
  catalog::Object table_;
  catalog::TableState state_;
  storage::Reading reading_;
};

void publish(storage::Connection& connection, catalog::ObjectId table, const Warn& warn) {
  const std::string zone = connection.time_zone();
  const catalog::Published published =
      connection.warehouse().catalog()->get(table).table().publication.is_topic()
          ? publish_to_topic(connection, table)
          : Publisher(connection, table, warn).run();
  connection.use_time_zone(zone);
  Transaction transaction(connection);
  transaction.lock(table);
  catalog::Progress progress = transaction.catalog().progress(table);
  progress.published = published;
  if (transaction.catalog().is_live(table)) transaction.edit({table, progress});
  transaction.commit();
}

}  // namespace

std::string mark_of(const catalog::Object& table, const catalog::TableState& state) {
  std::string shape = table.table().publication.format + table.table().publication.path +
                      std::to_string(to_micros(table.created));
  for (const auto& column : table.visible_columns())
    shape += "\n" + std::to_string(column.id) + column.name + column.type.name();
  return stable_hash(shape) + " " + std::to_string(state.version) + " " +
         std::to_string(to_micros(state.time));
}

bool awaits_publishing(const catalog::Catalog& catalog, const catalog::Object& table) {
  if (table.table().publication.path.empty() || !catalog.is_live(table.id)) return false;
  const catalog::Progress progress = catalog.progress(table.id);
  if (table.kind == catalog::Kind::DynamicTable &&
      (!progress.data_timestamp || !progress.emptied_column.empty()))
    return false;
  return progress.published.mark != mark_of(table, catalog.state(table.id)) ||
         (!is_url(table.table().publication.path) &&
          ::access(table.table().publication.path.c_str(), F_OK) != 0);
}

std::vector<Error> publish_pending(storage::Connection& connection, const Warn& warn) {
  storage::Warehouse& warehouse = connection.warehouse();
  const auto before = warehouse.catalog();
  std::vector<Error> failures;
  for (const auto& [id, table] : before->objects()) {
    if (warehouse.options().is_scratch || !awaits_publishing(*before, *table)) continue;
    const std::string what = "publishing " + before->display_name(id) + " to " +
                             table->table().publication.path + " failed";
    try {
      const std::scoped_lock lock(warehouse.publishing_mutex);
      // A topic gets a long backlog in several transactions.
      for (bool is_first = true;
           warehouse.catalog()->find(id) == table &&
           awaits_publishing(*warehouse.catalog(), *table) &&
           (is_first ||
            warehouse.catalog()->progress(id).published.state.version < before->state(id).version);
           is_first = false)
        publish(connection, id, warn);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Cancelled) throw;
      failures.push_back(error.within(what).at(kNoOffset));
    } catch (const fs::filesystem_error& fault) {
      failures.push_back(
          invalid(what + ": " + fault.code().message(), "Check the path and its permissions."));
    }
  }
  return failures;
}

}  // namespace ingot::exchange
