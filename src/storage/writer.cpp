#include "storage/writer.h"

#include "base/ranges.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "storage/clones.h"
#include "storage/retraction.h"
#include "storage/stored_values.h"
#include "storage/tables.h"

namespace ingot::storage {
namespace {

using plan::PlanPtr;
using sql::ExprPtr;

plan::Columns data_columns(const Rows& rows) {
  return {rows.plan->columns.begin(), rows.plan->columns.begin() + std::ssize(rows.stored_columns)};
}

// The condition that a row is at one of the addresses. It includes their range for a remote engine,
// which skips files, or its whole remote part, only by constants.
ExprPtr is_at(Transaction& transaction, const sql::QueryPtr& addresses) {
  const ExprPtr address = sql::name(stored_name(stored::kAddress));
  ExprPtr is_listed = sql::in_query(address, addresses);
  if (transaction.warehouse().capabilities().has_direct_storage) return is_listed;
  const ExprPtr listed = sql::name("address");
  const duck::Row range =
      transaction
          .run(sql::select({sql::call("min", {listed}), sql::call("max", {listed})},
                           sql::subquery(addresses, "_listed", {"address"})))
          .all_rows()
          .at(0);
  return sql::all_of({sql::infix(address, ">=", sql::integer(duck::as_integer(range[0]))),
                      sql::infix(address, "<=", sql::integer(duck::as_integer(range[1]))),
                      is_listed});
}

}  // namespace

Writer::Writer(Transaction& transaction, ObjectId table, std::string operation, Copying copying)
    : transaction_(transaction),
      table_(transaction.catalog().find(table)),
      operation_(std::move(operation)) {
  if (copying == Copying::AtOnce) materialize(transaction, table);
  transaction.savepoints().before_write(table);
}

// A clone, or a definition that is put back, may read a column that the table has dropped.
std::vector<int> Writer::columns_to_keep() const {
  std::vector<int> columns = history_columns(*table_);
  const int last = table_->table().last_column_id;
  if (std::ssize(table_->columns) == last) return columns;
  const Strings present =
      mapped(physical_fields(transaction_, table_->id), std::mem_fn(&Field::name));
  for (int id = 1; id <= last; ++id) {
    if (!contains(columns, id) && contains(present, stored_name(id))) columns.push_back(id);
  }
  return columns;
}

// The columns by which refreshes look up the table's rows. Only an engine that keeps files can
// cluster by them.
Strings Writer::probed_columns() const {
  Strings names;
  if (transaction_.warehouse().capabilities().keeps_rows_in_file) return names;
  const catalog::Catalog& catalog = transaction_.catalog();
  for (const auto& reader : catalog.live(catalog::Kind::DynamicTable)) {
    const auto& signature = catalog.storage(reader->id).signature;
    for (size_t i = 0; signature && i < signature->inputs.size(); ++i) {
      if (signature->inputs[i].table != table_->id) continue;
      for (const int id : signature->inputs[i].probed) {
        if (!contains(names, stored_name(id))) names.push_back(stored_name(id));
      }
    }
  }
  return names;
}

void Writer::append_rows(const Strings& columns, const engine::Source& rows) {
  materialize(transaction_, table_->id);
  count({.inserted = transaction_.engine().insert(
             {live_table(table_->id), columns, rows, {}, probed_columns()})});
}

void Writer::count(RowCounts counts) {
  transaction_.record_write(table_->id, operation_, counts);
  counts_ = {counts_.inserted + counts.inserted, counts_.deleted + counts.deleted};
}

Writer::StoredValues Writer::stored_values(const ColumnValues& values,
                                           const ExprPtr& identity) const {
  StoredValues result;
  const auto fill = [&](int column, const ExprPtr& value) {
    result.columns.push_back(stored_name(column));
    result.values.push_back(value);
  };
  const std::string table = transaction_.catalog().display_name(table_->id);
  for (const auto& column : table_->columns) {
    const ExprPtr value = column.is_row_timestamp()    ? sql::instant(transaction_.time())
                          : values.contains(column.id) ? values.at(column.id)
                                                       : sql::null();
    fill(column.id,
         checked(sql::aliased(value, ""), column, table, transaction_.warehouse().capabilities()));
  }
  fill(stored::kIdentity, identity ? identity : sql::cast(sql::null(), Type("BIGINT")));
  fill(stored::kIsUpdate, identity ? sql::is_not_null(identity) : sql::boolean(false));
  fill(stored::kWrittenIn, sql::integer(transaction_.version_for(table_->id)));
  return result;
}

void Writer::insert(const sql::Query& source, const ColumnValues& values, const ExprPtr& identity) {
  const StoredValues stored = stored_values(values, identity);
  sql::Query query = source;
  append(query.items, stored.values);
  append_rows(stored.columns, sql::share(std::move(query)));
}

void Writer::insert(const Rows& rows) {
  ColumnValues values = rows.stamps;
  for (size_t i = 0; i < rows.stored_columns.size(); ++i)
    values[rows.stored_columns[i]] = sql::column(rows.plan->columns[i]);
  const StoredValues stored = stored_values(values, nullptr);
  const PlanPtr written = plan::project(rows.plan, mapped(stored.values, [](const ExprPtr& value) {
                                          return plan::Assignment{plan::new_column(), value};
                                        }));
  append_rows(stored.columns, written);
}

void Writer::remove(const sql::QueryPtr& addresses) {
  const ExprPtr where = addresses ? is_at(transaction_, addresses) : nullptr;
  const sql::TablePtr source = sql::table(live_table(table_->id));
  Strings names = mapped(columns_to_keep(), stored_name);
  sql::Exprs items = mapped(names, [](const std::string& name) { return sql::name(name); });
  names.push_back(stored_name(stored::kRemovedIn));
  items.push_back(sql::integer(transaction_.version_for(table_->id)));
  engine::Engine& engine = transaction_.engine();
  if (engine.insert({removed_table(table_->id), names, sql::select(items, source, where)}) == 0)
    return;
  engine::Deletion deletion{live_table(table_->id)};
  if (addresses) deletion.addresses = addresses;
  count({.deleted = engine.remove(deletion)});
}

// Casts the rows to the table's types, in which they must be compared, and leaves out frozen rows.
Rows Writer::as_stored(const Rows& rows) const {
  plan::Assignments values = plan::unchanged(rows.plan->columns);
  for (size_t i = 0; i < rows.stored_columns.size(); ++i) {
    values[i] = {plan::new_column(),
                 sql::cast(values[i].second, column_with_id(*table_, rows.stored_columns[i]).type)};
  }
  Rows result{plan::project(rows.plan, values), rows.stored_columns, rows.stamps};
  result.plan = unfrozen(result);
  return result;
}

PlanPtr Writer::unfrozen(const Rows& rows) const {
  if (!frozen_) return rows.plan;
  const ExprPtr frozen = in_plan_columns(frozen_, rows.stored_columns, rows.plan->columns);
  return plan::filter(rows.plan, {sql::negation(sql::same(frozen, sql::boolean(true)))});
}

plan::ColumnTypes Writer::types_of(const Rows& rows) const {
  plan::ColumnTypes types;
  for (size_t i = 0; i < rows.stored_columns.size(); ++i) {
    types[rows.plan->columns[i]] = column_with_id(*table_, rows.stored_columns[i]).type;
  }
  return types;
}

void Writer::apply(const Rows& rows, delta::Signs signs) { apply_stored(as_stored(rows), signs); }

void Writer::apply_stored(const Rows& rows, delta::Signs signs) {
  // A change may prove to be empty, and a clone is then not copied.
  if (signs == delta::Signs::InsertsOnly && !transaction_.catalog().storage(table_->id).shared)
    return insert(rows);
  const plan::ColumnTypes types = types_of(rows);
  const PlanPtr change = transaction_.store(delta::consolidate({rows.plan, signs}, types));
  if (row_count(change) == 0) return;
  materialize(transaction_, table_->id);
  if (signs == delta::Signs::InsertsOnly) return insert({change, rows.stored_columns, rows.stamps});
  const Retraction retraction(
      transaction_, Reading(plan::Scan{table_->id, rows.stored_columns}, data_columns(rows)),
      change, types);
  const int64_t before = counts_.deleted;
  if (retraction.rows() > 0) remove(retraction.addresses());
  if (counts_.deleted - before != retraction.rows())
    throw internal_error("rows that should be removed are not in the table");
  if (retraction.has_additions())
    insert(Rows{delta::added_copies({change, signs}), rows.stored_columns, rows.stamps});
}

delta::Change Writer::difference(const Rows& rows) const {
  const Rows wanted = as_stored(rows);
  const Reading reading(plan::Scan{table_->id, rows.stored_columns}, wanted.plan->columns);
  const PlanPtr current =
      unfrozen(Rows{live_rows(transaction_.catalog(), reading), rows.stored_columns});
  return delta::sum({delta::added(wanted.plan), delta::removed(current)}, reading.columns);
}

void Writer::mirror(const Rows& rows) {
  if (transaction_.catalog().state(table_->id).rows() == 0) return insert(as_stored(rows));
  apply_stored({difference(rows).rows, rows.stored_columns, rows.stamps}, delta::Signs::Mixed);
}

}  // namespace ingot::storage
