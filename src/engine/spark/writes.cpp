#include "base/ranges.h"
#include "engine/spark/spark_engine.h"
#include "engine/spark/types.h"
#include "engine/stored_names.h"
#include "plan/build.h"
#include "sql/build.h"

// How SparkEngine writes tables: in DuckDB while the rows are few, and else in Delta.

namespace ingot::engine::spark {
namespace {

constexpr const char* kAddresses = "_spark_addresses";

sql::ExprPtr address() { return sql::name(stored_name(stored::kAddress)); }
sql::ExprPtr is_in_delta(const sql::ExprPtr& address) {
  return sql::infix(address, "<", sql::integer(0));
}

Strings names_of(const Fields& fields) { return mapped(fields, std::mem_fn(&Field::name)); }

sql::QueryPtr columns_of(const Strings& table, const Strings& names,
                         const sql::ExprPtr& where = nullptr) {
  return sql::select(mapped(names, [](const std::string& name) { return sql::name(name); }),
                     sql::table(table), where);
}

Source cast_to(const Fields& fields, const Source& rows) {
  const auto* plan = std::get_if<plan::PlanPtr>(&rows);
  const Strings names = plain_names(fields.size());
  plan::Assignments values;
  for (size_t i = 0; i < fields.size(); ++i)
    values.emplace_back(plan::new_column(),
                        sql::cast(plan ? sql::column((*plan)->columns[i]) : sql::name(names[i]),
                                  fields[i].type.storable()));
  if (plan) return plan::project(*plan, values);
  return sql::select(mapped(values, [](const plan::Assignment& value) { return value.second; }),
                     sql::subquery(as_query(rows), "_rows", names));
}

Strings clustering_of(const Insertion& insertion) {
  return mapped(insertion.clustering, [&](plan::ColumnId key) {
    const plan::Columns& columns = std::get<plan::PlanPtr>(insertion.rows)->columns;
    return insertion.columns.at(std::ranges::find(columns, key) - columns.begin());
  });
}

}  // namespace

// Identities need to differ only within a table, which has one writer at a time. So writers of
// other tables may use the same numbers while Spark numbers these rows.
int64_t SparkEngine::write(const std::string& action, const Strings& table, const DeltaTable& from,
                           const Statement& rows) {
  const Json answer = send(action, rows,
                           {{"table", from.folder},
                            {"version", from.version},
                            {"statistics", from.statistics},
                            {"order", written_[table].order},
                            {"probed", written_[table].probed},
                            {"next_identity", local_.next_identity()}});
  local_.take_identities(
      std::max<int64_t>(0, answer.value("next_identity", int64_t{0}) - local_.next_identity()));
  registry_.put(table, {from.folder, answer["version"], answer["statistics"]});
  return answer["rows"];
}

// Rows that are likely to be many go straight to Delta, and are not written twice.
int64_t SparkEngine::insert(const Insertion& insertion) {
  const Strings& table = insertion.table;
  const Fields all = fields_of(table);
  const Fields fields = mapped(insertion.columns, [&](const std::string& name) {
    return *std::ranges::find(all, name, &Field::name);
  });
  written_[table] = {clustering_of(insertion), insertion.probed};
  const Source rows = cast_to(fields, insertion.rows);
  const RemoteNeed need = need_of(rows);
  const DeltaTable delta = registry_.find(table);
  const bool is_first_fill = need == RemoteNeed::Tables && !delta.exists() &&
                             !contains(insertion.columns, stored_name(stored::kRemovedIn)) &&
                             count(sql::select({sql::boolean(true)}, sql::table(table))) == 0;
  if (need == RemoteNeed::Nothing ||
      (need == RemoteNeed::Tables && !is_first_fill && cluster_.local_rows() > 0))
    return insert_by_size(table, fields, rows, need);
  const int64_t inserted = write("insert", table, delta, lowered(rows, insertion.columns));
  if (!delta.exists() && inserted <= cluster_.local_rows())
    inserted == 0 ? registry_.forget(table) : gather(table);
  return inserted;
}

int64_t SparkEngine::insert_by_size(const Strings& table, const Fields& fields, const Source& rows,
                                    RemoteNeed need) {
  Staged staged;
  if (need == RemoteNeed::Nothing) {
    staged.rows = ship(for_files(as_query(rows), with_plain_names(fields)))["rows"];
    staged.folder = std::exchange(shipped_, {}).back();
  } else {
    staged = stage_on_spark(rows, fields.size(), cluster_.local_rows());
  }
  if (staged.rows > cluster_.local_rows())
    return write("insert", table, registry_.find(table),
                 reading_files({{"files", *staged.folder}}, fields));
  return staged.rows == 0 ? 0 : local_.insert({table, names_of(fields), rows_in(staged, fields)});
}

duck::Result SparkEngine::execute(const sql::command::Delete& deletion) {
  const Strings& table = deletion.table;
  if (!holds_rows(table)) return connection_.run(deletion);
  // In format 2, a row's old versions have one identity, which cannot serve as their address.
  if (const DeltaTable delta = registry_.find(table);
      delta.exists() && !delta.is_addressed() &&
      contains(names_of(fields_of(table)), stored_name(stored::kRemovedIn)))
    rewrite(table, std::nullopt, nullptr);
  const int64_t removed =
      remove({table, sql::select({address()}, sql::table(table), deletion.where)});
  return connection_.run(sql::select({sql::cast(sql::integer(removed), Type("BIGINT"))}));
}

int64_t SparkEngine::remove(const Deletion& deletion) {
  written_.try_emplace(deletion.table);
  return deletion.addresses ? remove_at(deletion.table, *deletion.addresses)
                            : remove_all(deletion.table);
}

int64_t SparkEngine::remove_all(const Strings& table) {
  const int64_t removed =
      execute(sql::select({sql::call("count_star")}, sql::table(table))).count();
  registry_.forget(table);
  local_.remove({table});
  return removed;
}

int64_t SparkEngine::remove_at(const Strings& table, const Source& addresses) {
  const Strings scratch{"temp", kAddresses};
  const sql::ExprPtr own = sql::name("address");
  store(kAddresses, sql::select({sql::cast(own, Type("BIGINT"))},
                                sql::subquery(as_query(addresses), "_rows", {"address"})));
  const auto some = [&](const sql::ExprPtr& where) {
    return sql::select(
        {own}, sql::subquery(sql::select({sql::star()}, sql::table(scratch)), "_rows", {"address"}),
        where);
  };
  const bool has_recent_rows = count(sql::select({sql::boolean(true)}, sql::table(table))) > 0;
  int64_t removed = has_recent_rows
                        ? local_.remove({table, collected(some(sql::negation(is_in_delta(own))))})
                        : 0;
  if (const DeltaTable delta = registry_.find(table); delta.exists()) {
    // Writing the entry conflicts if `relocate` has given the rows new addresses since the
    // snapshot.
    registry_.put(table, delta);
    removed += location_of(scratch).is_null()
                   ? registry_.add_tombstones(table, some(is_in_delta(own)))
                   : write("delete", table, delta, lowered(some(is_in_delta(own)), {"address"}));
  }
  execute(sql::command::Drop{sql::command::ObjectKind::Table, scratch});
  return removed;
}

void SparkEngine::prepare_commit() {
  for (const Strings& table : written_ | std::views::keys) flush(table);
  written_.clear();
}

// Moves a table's local rows and tombstones to Delta once they are many. A table of format 2 is
// written at once, which gives it its statistics.
void SparkEngine::flush(const Strings& table) {
  const DeltaTable delta = registry_.find(table);
  const int64_t most = delta.exists() && delta.statistics.is_null() ? 0 : cluster_.local_rows();
  const auto send_local = [&](const char* action, const sql::QueryPtr& rows, const Fields& fields) {
    write(action, table, registry_.find(table),
          reading_files(ship(for_files(rows, with_plain_names(fields))), fields));
  };
  if (delta.exists() && count(TableRegistry::tombstones(table)) > most) {
    send_local("delete", TableRegistry::tombstones(table), {{"address", Type("BIGINT")}});
    registry_.clear_tombstones(table);
  }
  if (count(sql::select({sql::boolean(true)}, sql::table(table))) <= most) return;
  const Fields fields = fields_of(table);
  send_local("insert", columns_of(table, names_of(fields)), fields);
  local_.remove({table});
}

// Writes the Delta part into another folder, perhaps with a new value for one column. Earlier
// snapshots keep their types in the old one.
void SparkEngine::rewrite(const Strings& table, const std::optional<Field>& column,
                          const sql::ExprPtr& value) {
  if (!registry_.find(table).exists()) return;
  Strings names = names_of(fields_of(table));
  if (column) std::erase(names, column->name);
  sql::Query rows = *columns_of(table, names, is_in_delta(address()));
  if (column) {
    rows.items.push_back(sql::cast(value, column->type));
    names.push_back(column->name);
  }
  const int64_t written =
      write("insert", table, new_delta_table(table), lowered(sql::share(rows), names));
  written == 0 ? registry_.forget(table) : registry_.clear_tombstones(table);
}

// Moves the table's Delta part into the warehouse's file.
void SparkEngine::gather(const Strings& table) {
  if (!registry_.find(table).exists()) return;
  const Fields fields = fields_of(table);
  const Staged staged = stage_on_spark(columns_of(table, names_of(fields), is_in_delta(address())),
                                       fields.size(), INT64_MAX);
  local_.insert({table, names_of(fields), rows_in(staged, fields)});
  registry_.forget(table);
}

void SparkEngine::relocate(const Strings& table, Placement placement) {
  if (placement == Placement::InFile) return gather(table);
  rewrite(table, std::nullopt, nullptr);
  written_.try_emplace(table);
}

duck::Result SparkEngine::execute(const sql::command::AddColumn& add) {
  if (holds_rows(add.table)) spark_type(add.column.type);
  if (holds_rows(add.table) && add.initial) rewrite(add.table, add.column, add.initial);
  return connection_.run(add);
}

duck::Result SparkEngine::execute(const sql::command::RetypeColumn& retype) {
  if (holds_rows(retype.table)) spark_type(retype.column.type);
  if (holds_rows(retype.table)) rewrite(retype.table, retype.column, sql::name(retype.column.name));
  return connection_.run(retype);
}

}  // namespace ingot::engine::spark
