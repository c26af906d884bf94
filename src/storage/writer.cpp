#include "storage/writer.h"

#include "base/ranges.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/dialects/translate.h"
#include "sql/unsigned_nan.h"
#include "storage/cached_retraction.h"
#include "storage/retraction.h"

namespace ingot::storage {
namespace {

using plan::PlanPtr;
using sql::ExprPtr;

plan::Columns data_columns(const Rows& rows) {
  return {rows.plan->columns.begin(), rows.plan->columns.begin() + std::ssize(rows.stored_columns)};
}

const catalog::Column& column_with_id(const catalog::Object& table, int id) {
  return *std::ranges::find(table.columns, id, &catalog::Column::id);
}

std::vector<int> history_columns(const catalog::Object& table) {
  return concatenated(ids_of(table.columns),
                      {stored::kIdentity, stored::kIsUpdate, stored::kWrittenIn});
}

// A checkpoint drops the sign of a NaN, which shows in its text, so the sign is never stored.
ExprPtr checked(const ExprPtr& value, const catalog::Column& column, const std::string& table,
                bool is_in_file) {
  const ExprPtr typed = sql::cast(value, column.type);
  ExprPtr stored =
      column.max_length > 0
          ? (column.cuts_text ? sql::cut_text : sql::bounded_text)(value, column.max_length)
      : is_in_file || column.type.is_float() ? sql::with_unsigned_nan(typed, column.type)
                                             : typed;
  if (!column.not_null) return stored;
  return sql::call("coalesce",
                   {stored, sql::failure(sql::string("NULL in " + table + "." + column.name +
                                                     ", which is NOT NULL"))});
}

}  // namespace

Writer::Writer(Transaction& transaction, ObjectId table, std::string operation)
    : transaction_(transaction),
      table_(transaction.catalog().find(table)),
      operation_(std::move(operation)) {}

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
  const bool is_in_file = transaction_.warehouse().capabilities().keeps_rows_in_file;
  for (const auto& column : table_->columns) {
    const ExprPtr value = column.is_row_timestamp()    ? sql::instant(transaction_.time())
                          : values.contains(column.id) ? values.at(column.id)
                                                       : sql::null();
    fill(column.id, checked(sql::aliased(value, ""), column, table, is_in_file));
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
  count({.inserted = transaction_.engine().insert(
             {live_table(table_->id), stored.columns, sql::share(std::move(query))})});
}

void Writer::insert(const Rows& rows) {
  ColumnValues values = rows.stamps;
  for (size_t i = 0; i < rows.stored_columns.size(); ++i)
    values[rows.stored_columns[i]] = sql::column(rows.plan->columns[i]);
  const StoredValues stored = stored_values(values, nullptr);
  const PlanPtr written = plan::project(rows.plan, mapped(stored.values, [](const ExprPtr& value) {
                                          return plan::Assignment{plan::new_column(), value};
                                        }));
  count({.inserted =
             transaction_.engine().insert({live_table(table_->id), stored.columns, written})});
}

void Writer::remove(const sql::QueryPtr& addresses) {
  const ExprPtr where =
      addresses ? sql::in_query(sql::name(stored_name(stored::kAddress)), addresses) : nullptr;
  move_to_history(sql::table(live_table(table_->id)), where, addresses);
}

void Writer::move_to_history(const sql::TablePtr& source, const ExprPtr& where,
                             const sql::QueryPtr& addresses) {
  Strings names = mapped(history_columns(*table_), stored_name);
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
  const Strings names = mapped(rows.stored_columns, stored_name);
  const ExprPtr frozen = sql::substitute(frozen_, [&](const ExprPtr& node) -> ExprPtr {
    const auto index =
        node->kind == sql::ExprKind::Name ? find_name(names, node->path.back()) : std::nullopt;
    return index ? sql::column(rows.plan->columns[*index]) : nullptr;
  });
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
  if (signs == delta::Signs::InsertsOnly) return insert(rows);
  const plan::ColumnTypes types = types_of(rows);
  const PlanPtr change = transaction_.store_consolidated({rows.plan, signs}, types);
  if (row_count(change) == 0) return;
  const auto additions =
      transaction_.batch_cache().in_memory(plan::filter(change, {delta::weight_is(">")}));
  bool has_additions = additions && additions->rows() > 0;
  if (!additions || !remove_cached(rows, transaction_.store(delta::removals(change)))) {
    const Retraction retraction(
        transaction_, Reading(plan::Scan{table_->id, rows.stored_columns}, data_columns(rows)),
        change, types);
    const int64_t before = counts_.deleted;
    if (retraction.rows() > 0) remove(retraction.addresses());
    if (counts_.deleted - before != retraction.rows())
      throw internal_error("rows that should be removed are not in the table");
    has_additions = retraction.has_additions();
  }
  if (has_additions)
    insert({delta::added_copies({change, signs}), rows.stored_columns, rows.stamps});
}

bool Writer::remove_cached(const Rows& rows, const PlanPtr& removals) {
  if (row_count(removals) == 0) return true;
  const std::vector<int> others = filtered(
      history_columns(*table_), [&](int column) { return !contains(rows.stored_columns, column); });
  const std::vector<int> kept = concatenated(rows.stored_columns, others);
  const Reading whole(table_->id, concatenated(kept, {stored::kAddress}));
  const PlanPtr found = retracted_rows(transaction_, whole, removals);
  if (!found) return false;
  const sql::TablePtr leaving = sql::row_batch(found->as<plan::Relation>()->batch_id, "_leaving",
                                               mapped(whole.stored_columns, stored_name));
  const ExprPtr address = sql::name(stored_name(stored::kAddress));
  move_to_history(leaving, nullptr, sql::select({address}, leaving));
  return true;
}

delta::Change Writer::difference(const Rows& rows) const {
  const Rows wanted = as_stored(rows);
  const Reading reading(plan::Scan{table_->id, rows.stored_columns}, wanted.plan->columns);
  const PlanPtr current =
      unfrozen({live_rows(transaction_.catalog(), reading), rows.stored_columns});
  return delta::sum({delta::added(wanted.plan), delta::removed(current)}, reading.columns);
}

void Writer::mirror(const Rows& rows) {
  if (transaction_.catalog().state(table_->id).rows() == 0) return insert(as_stored(rows));
  apply_stored({difference(rows).rows, rows.stored_columns, rows.stamps}, delta::Signs::Mixed);
}

}  // namespace ingot::storage
