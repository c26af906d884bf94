#include "storage/savepoints.h"

#include "base/ranges.h"
#include "duck/vectors/transactions.h"
#include "sql/build.h"
#include "storage/stored_values.h"
#include "storage/tables.h"
#include "storage/versions.h"

namespace ingot::storage {
namespace {

sql::ExprPtr stamp(int column) { return sql::name(stored_name(column)); }

// The rows that `version` has stamped in `column`, after an address. A transaction's own rows get
// rising addresses.
sql::ExprPtr is_own_after(int column, Version version, int64_t address) {
  return sql::all_of({sql::equal(stamp(column), sql::integer(version)),
                      sql::infix(stamp(stored::kAddress), ">", sql::integer(address))});
}

}  // namespace

Strings Savepoints::names() const { return mapped(points_, std::mem_fn(&Point::name)); }

void Savepoints::set(const std::string& name) {
  points_.push_back({name, transaction_.has_snapshot(), transaction_.edits_, transaction_.deferred_,
                     transaction_.refreshes_.size(), transaction_.is_writer()});
}

Savepoints::Point& Savepoints::release_after(const std::string& name) {
  const auto latest = std::ranges::find(points_.rbegin(), points_.rend(), name, &Point::name);
  if (latest == points_.rend())
    throw invalid("there is no savepoint " + name).with(Condition::UndefinedSavepoint);
  points_.erase(latest.base(), points_.end());
  return points_.back();
}

void Savepoints::release(const std::string& name) {
  release_after(name);
  points_.pop_back();
}

void Savepoints::before_write(ObjectId table) {
  if (points_.empty() || points_.back().marks.contains(table)) return;
  if (!transaction_.warehouse().capabilities().has_direct_storage)
    return forbid_undo(table, "written rows on this engine");
  const Version version = transaction_.version_for(table);
  const auto last_address = [&](const Strings& rows, int column) -> int64_t {
    if (transaction_.catalog().state(table).version != version ||
        transaction_.catalog().storage(table).shared)
      return -1;
    const sql::ExprPtr last =
        sql::call("coalesce", {sql::call("max", {stamp(stored::kAddress)}), sql::integer(-1)});
    return transaction_
        .run(sql::select({last}, sql::table(rows), is_own_after(column, version, -1)))
        .count();
  };
  const Marks marks{last_address(live_table(table), stored::kWrittenIn),
                    last_address(removed_table(table), stored::kRemovedIn),
                    transaction_.engine().next_identity()};
  for (Point& point : points_) point.marks.try_emplace(table, marks);
}

void Savepoints::note_column(ObjectId table, int column) {
  if (!points_.empty()) last_columns_[table] = column;
}

void Savepoints::forbid_undo(ObjectId table, const std::string& action) {
  for (Point& point : points_) point.irreversible.try_emplace(table, action);
}

bool Savepoints::roll_back_to(const std::string& name) {
  Point& point = release_after(name);
  if (!point.had_snapshot && !point.held_locks) return false;
  catalog::Catalog then = transaction_.snapshot();
  for (const auto& edit : point.edits) then.apply(edit);
  std::string obstacle = obstacle_to(point, then);
  if (obstacle.empty() && !duck::resume(transaction_.connection().local().raw()))
    obstacle = "been rolled back whole";
  const bool had_nothing = point.edits.empty() && point.deferred.empty() && !point.held_locks;
  if (!obstacle.empty() && had_nothing) return false;
  if (!obstacle.empty())
    throw unsupported(
        fmt::format("the transaction cannot return to {}, as it has since {}", name, obstacle),
        "End it with ROLLBACK.");
  undo(point, then);
  return true;
}

std::string Savepoints::obstacle_to(const Point& point, const catalog::Catalog& then) const {
  for (const auto& [table, action] : point.irreversible) {
    if (then.find(table)) return action;
  }
  // A row that is removed after DROP COLUMN does not keep that column's value.
  for (const auto& [id, marks] : point.marks) {
    const catalog::ObjectPtr before = then.find(id);
    if (!before) continue;
    const std::vector<int> left = ids_of(transaction_.catalog().get(id).columns);
    for (const auto& column : before->columns) {
      if (!contains(left, column.id))
        return fmt::format("written {} and dropped its column {}", before->name, column.name);
    }
  }
  return "";
}

void Savepoints::undo(Point& point, const catalog::Catalog& then) {
  transaction_.drop_scratch();
  for (const auto& edit : transaction_.edits_) {
    if (std::holds_alternative<catalog::TableState>(edit.value) && !then.find(edit.id))
      drop_storage(transaction_, edit.id);
    if (std::holds_alternative<catalog::Storage>(edit.value) && then.storage(edit.id).shared)
      drop_physical_tables(transaction_, edit.id);
  }
  transaction_.working_ = then;
  transaction_.edits_ = point.edits;
  transaction_.deferred_ = point.deferred;
  transaction_.refreshes_.resize(point.refreshes);
  for (const auto& [id, marks] : point.marks) {
    if (!then.find(id) || then.storage(id).shared) continue;
    const int64_t restored = undo_rows(then.get(id), marks);
    transaction_.record_write(id, "TRANSACTION", {restored, restored});
  }
  for (const auto& [id, column] : last_columns_) {
    if (!then.find(id) || then.storage(id).shared || then.get(id).table().last_column_id >= column)
      continue;
    catalog::Object table = then.get(id);
    table.edit<catalog::TableDetails>().last_column_id = column;
    transaction_.edit({id, table});
  }
  transaction_.drop_scratch();
  // Restored rows remain written as updates, so a later rollback to this savepoint must keep their
  // counts.
  point.edits = transaction_.edits_;
  point.marks.clear();
  point.irreversible.clear();
}

// Undoes the table's writes since `marks`, and returns how many rows it restored. A restored row is
// an update to the same values, so its earliest removal stays.
int64_t Savepoints::undo_rows(const catalog::Object& table, const Marks& marks) {
  const Version version = transaction_.version_for(table.id);
  const Strings live = live_table(table.id);
  const Strings removed = removed_table(table.id);
  const sql::ExprPtr identity = stamp(stored::kIdentity);
  const sql::ExprPtr address = stamp(stored::kAddress);
  const sql::ExprPtr is_removed = is_own_after(stored::kRemovedIn, version, marks.removed);
  transaction_.run(
      sql::command::Delete{live, is_own_after(stored::kWrittenIn, version, marks.live)});

  // A statement that failed may have copied a row to the removed ones, and not yet deleted it.
  sql::Query earliest = *sql::select(
      {sql::aliased(sql::call("min", {address}), "address")},
      sql::joined(sql::JoinKind::Anti, sql::table(removed, "gone"),
                  sql::subquery(sql::select({identity}, sql::table(live)), "present", {"kept"}),
                  sql::equal(identity, sql::name("kept"))),
      sql::all_of({is_removed, sql::infix(identity, "<", sql::integer(marks.identity))}));
  earliest.group_by = {identity};
  const plan::Relation returning = transaction_.store(sql::share(std::move(earliest)));
  transaction_.run(sql::command::Delete{
      removed, sql::all_of({is_removed, sql::negation(sql::in_query(
                                            address, sql::select({sql::name("address")},
                                                                 sql::table(returning.name))))})});
  if (returning.rows == 0) return 0;

  const std::vector<int> columns = history_columns(table);
  const sql::Exprs values = mapped(columns, [&](int column) {
    return column == stored::kWrittenIn  ? sql::integer(version)
           : column == stored::kIsUpdate ? sql::boolean(true)
                                         : stamp(column);
  });
  return transaction_.engine().insert(
      {live, mapped(columns, stored_name), sql::select(values, sql::table(removed), is_removed)});
}

}  // namespace ingot::storage
