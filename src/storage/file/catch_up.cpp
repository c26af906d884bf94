#include "storage/file/catch_up.h"

#include "base/ranges.h"
#include "engine/stored_names.h"
#include "sql/build.h"
#include "sql/print.h"
#include "storage/warehouse.h"

namespace ingot::storage {
namespace {

using catalog::ObjectId;
using sql::command::ObjectKind;
namespace stamps = engine::stored;

/// DuckDB's own CREATE statement for each object, by its schema and its name.
using Definitions = std::map<Strings, std::string>;

sql::ExprPtr is_after(int stamp, catalog::Version version) {
  return sql::infix(sql::name(engine::stored_name(stamp)), ">", sql::integer(version));
}

class CatchUp {
 public:
  CatchUp(duck::Database& database, std::string copy, const catalog::Catalog& before,
          const catalog::Catalog& now)
      : connection_(database), copy_(std::move(copy)), before_(before), now_(now) {}

  void run() {
    connection_.run(fmt::format("USE {}.{}; BEGIN", copy_, catalog::kInternalSchema));
    align("duckdb_sequences", "sequence_name", ObjectKind::Sequence);
    connection_.run("USE " + copy_ + ".main");
    const std::set<Strings> emptied = align("duckdb_tables", "table_name", ObjectKind::Table);
    align("duckdb_views", "view_name", ObjectKind::View);
    std::set<Strings> done;
    for (const auto& [id, object] : now_.objects()) {
      if (object->has_rows()) follow_table(id, emptied, done);
    }
    for (const auto& [table, definition] :
         definitions("duckdb_tables", "table_name", kAttachedName)) {
      if (!done.contains(table)) replace_rows(table, nullptr, nullptr);
    }
    connection_.commit();
  }

 private:
  duck::Result run(const sql::Command& command) {
    return connection_.run(sql::print(command).text());
  }
  Strings in_copy(const Strings& name) const { return concatenated({copy_}, name); }
  static sql::TablePtr original(const Strings& name) {
    return sql::table(concatenated({std::string(kAttachedName)}, name));
  }

  Definitions definitions(const char* listing, const char* name, const std::string& database) {
    Definitions found;
    for (const auto& row :
         connection_
             .run(fmt::format("SELECT schema_name, {}, sql FROM {}() WHERE database_name = '{}'",
                              name, listing, database))
             .all_rows())
      found[{row[0].value_or(""), row[1].value_or("")}] = row[2].value_or("");
    return found;
  }

  /// Gives the copy the warehouse's objects of one kind. Returns those that it had to make.
  std::set<Strings> align(const char* listing, const char* name_column, ObjectKind kind) {
    const Definitions wanted = definitions(listing, name_column, kAttachedName);
    const Definitions present = definitions(listing, name_column, copy_);
    const auto is_in = [](const Definitions& all, const Definitions::value_type& one) {
      return all.contains(one.first) && all.at(one.first) == one.second;
    };
    for (const auto& object : present) {
      if (!is_in(wanted, object)) run(sql::command::Drop{kind, in_copy(object.first)});
    }
    std::set<Strings> made;
    for (const auto& object : wanted) {
      if (is_in(present, object)) continue;
      run(sql::command::Create{ObjectKind::Schema, in_copy({object.first[0]})});
      connection_.run(object.second);
      made.insert(object.first);
    }
    return made;
  }

  /// Adds to `done` the table's parts that need not be copied whole.
  void follow_table(ObjectId id, const std::set<Strings>& emptied, std::set<Strings>& done) {
    const Strings live = engine::live_table(id);
    const Strings removed = engine::removed_table(id);
    const catalog::Version copied = before_.state(id).version;
    const catalog::Version horizon = now_.horizon(id).version;
    if (before_.find(id) != now_.find(id) || emptied.contains(live) || emptied.contains(removed) ||
        horizon > copied || now_.storage(id).shared)
      return;
    // A purge leaves the rows that clones read.
    if (horizon != before_.horizon(id).version && !now_.sharers_of(id).empty()) return;
    if (now_.state(id).version != copied) {
      const sql::ExprPtr identity = sql::name(engine::stored_name(stamps::kIdentity));
      const sql::ExprPtr was_removed = sql::in_query(
          identity,
          sql::select({identity}, original(removed), is_after(stamps::kRemovedIn, copied)));
      const sql::ExprPtr is_new = is_after(stamps::kWrittenIn, copied);
      replace_rows(live, sql::any_of({is_new, was_removed}), is_new);
      replace_rows(removed, is_after(stamps::kRemovedIn, copied),
                   is_after(stamps::kRemovedIn, copied));
      require_same_count(live);
    }
    if (horizon != before_.horizon(id).version)
      run(sql::command::Delete{in_copy(removed),
                               sql::negation(is_after(stamps::kRemovedIn, horizon))});
    done.insert({live, removed});
    const catalog::Progress progress = now_.progress(id);
    if (progress.refresh_id != before_.progress(id).refresh_id) return;
    for (size_t stage = 0; stage < progress.stage_rows.size(); ++stage) {
      if (!emptied.contains(engine::stage_table(id, stage)))
        done.insert(engine::stage_table(id, stage));
    }
  }

  /// A null condition stands for all rows.
  void replace_rows(const Strings& table, const sql::ExprPtr& leaving,
                    const sql::ExprPtr& arriving) {
    run(sql::command::Delete{in_copy(table), leaving ? leaving : sql::boolean(true)});
    run(sql::command::Insert{
        in_copy(table), {}, sql::select({sql::star()}, original(table), arriving)});
  }

  // The copy is about to replace the original, so a row that it lacks would be lost.
  void require_same_count(const Strings& table) {
    const auto count = [&](const sql::TablePtr& rows) {
      return run(sql::select({sql::call("count_star")}, rows)).count();
    };
    if (count(sql::table(in_copy(table))) != count(original(table)))
      throw internal_error(fmt::format("the copy of {} has not caught up", table.back()));
  }

  duck::Connection connection_;
  std::string copy_;
  const catalog::Catalog& before_;
  const catalog::Catalog& now_;
};

}  // namespace

void catch_up(duck::Database& database, const std::string& copy, const catalog::Catalog& before,
              const catalog::Catalog& now) {
  CatchUp(database, copy, before, now).run();
}

}  // namespace ingot::storage
