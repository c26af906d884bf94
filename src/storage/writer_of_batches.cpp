#include "storage/writer.h"

#include "base/ranges.h"
#include "plan/build.h"
#include "sql/build.h"
#include "sql/rewrite.h"
#include "storage/clones.h"
#include "storage/index/weighted_rows.h"
#include "storage/stored_values.h"

// The members of Writer that take rows in memory.
namespace ingot::storage {
namespace {

using duck::Column;
using duck::RowBatch;

Column repeated(int64_t number, size_t rows) {
  return Column::of_numbers(std::vector(rows, number));
}

std::optional<Column> given(const RowBatch& batch, const std::vector<int>& columns, int column) {
  const auto found = std::ranges::find(columns, column);
  if (found == columns.end()) return std::nullopt;
  return batch.column(found - columns.begin());
}

bool needs_check(const Column& values, const catalog::Column& column) {
  return column.max_length > 0 || column.type.has_lookalikes() ||
         (column.not_null && values.has_nulls());
}

}  // namespace

// The table's own columns, checked. A column's id stands for it in the expressions.
RowBatch Writer::stored_batch(const BatchRows& rows) const {
  const size_t count = rows.batch.rows();
  std::vector<Column> inputs;
  plan::ColumnTypes types;
  sql::Exprs values;
  for (const auto& column : table_->columns) {
    const std::optional<Column> value = given(rows.batch, rows.stored_columns, column.id);
    if (column.is_row_timestamp()) {
      inputs.push_back(Column::repeated(column.type, to_micros(transaction_.time()), count));
    } else {
      inputs.push_back(value ? *value : Column::nulls(column.type, count));
    }
    types[column.id] = column.type;
    const bool is_stamp = rows.stamps.contains(column.id);
    const sql::ExprPtr read = is_stamp ? rows.stamps.at(column.id) : sql::column(column.id);
    values.push_back(is_stamp || needs_check(inputs.back(), column)
                         ? checked(sql::aliased(read, ""), column,
                                   transaction_.catalog().display_name(table_->id),
                                   transaction_.warehouse().capabilities())
                         : read);
  }
  const std::vector<int> ids = ids_of(table_->columns);
  const engine::Projection projection(values, {ids.begin(), ids.end()}, types,
                                      mapped(table_->columns, std::mem_fn(&catalog::Column::type)));
  const std::optional<Column> identities =
      given(rows.batch, rows.stored_columns, stored::kIdentity);
  const std::vector<bool> are_updates = mapped(duck::first_indexes(count), [&](uint32_t row) {
    return identities && !identities->is_null(row);
  });
  return projection(transaction_.connection().local(), {std::move(inputs), count})
      .beside(RowBatch({identities_for(rows), Column::of_booleans(are_updates),
                        repeated(transaction_.version_for(table_->id), count)}));
}

Column Writer::identities_for(const BatchRows& rows) const {
  const std::optional<Column> kept = given(rows.batch, rows.stored_columns, stored::kIdentity);
  if (kept && !kept->has_nulls()) return *kept;
  int64_t next = transaction_.engine().take_identities(static_cast<int64_t>(rows.batch.rows()));
  return Column::of_numbers(mapped(duck::first_indexes(rows.batch.rows()), [&](uint32_t row) {
    return kept && !kept->is_null(row) ? kept->numbers()[row] : next++;
  }));
}

void Writer::replace(const StoredRows& leaving, const BatchRows& arriving) {
  const RowBatch stored = arriving.batch.rows() == 0 ? RowBatch() : stored_batch(arriving);
  move_to_history(leaving);
  if (stored.rows() == 0) return;
  duck::Table(transaction_.connection().local().raw(), live_table(table_->id))
      .append(mapped(history_columns(*table_), stored_name), stored);
  count({.inserted = static_cast<int64_t>(stored.rows())});
}

void Writer::move_to_history(const StoredRows& rows) {
  if (rows.addresses.empty()) return;
  TableReader live = TableReader::live(transaction_, table_->id);
  const std::vector<int> others =
      filtered(columns_to_keep(), [&](int column) { return !contains(rows.columns, column); });
  const RowBatch history =
      live.read(mapped(others, stored_name), rows.addresses)
          .beside(repeated(transaction_.version_for(table_->id), rows.addresses.size()))
          .beside(rows.values);
  const std::vector<int> columns =
      concatenated(concatenated(others, {stored::kRemovedIn}), rows.columns);
  duck::Table(transaction_.connection().local().raw(), removed_table(table_->id))
      .append(mapped(columns, stored_name), history);
  if (live.table().remove(rows.addresses) != std::ssize(rows.addresses))
    throw internal_error("rows that should be removed are not in the table");
  count({.deleted = std::ssize(rows.addresses)});
}

RowBatch Writer::unfrozen(const BatchRows& change) const {
  if (!frozen_) return change.batch;
  plan::Columns layout(change.stored_columns.begin(), change.stored_columns.end());
  plan::ColumnTypes types;
  for (const int column : change.stored_columns)
    types[column] = column_with_id(*table_, column).type;
  const sql::ExprPtr frozen = in_plan_columns(frozen_, change.stored_columns, layout);
  const engine::Projection is_unfrozen({sql::negation(sql::same(frozen, sql::boolean(true)))},
                                       layout, types);
  return change.batch.with_rows(
      is_unfrozen(transaction_.connection().local(), unweighted(change.batch))
          .column(0)
          .true_rows());
}

void Writer::apply(const BatchRows& change) {
  if (change.batch.rows() == 0) return;
  for (size_t i = 0; i < change.stored_columns.size(); ++i) {
    const catalog::Column& column = column_with_id(*table_, change.stored_columns[i]);
    if (!change.batch.column(i).has_type(column.type))
      throw needs_statements(fmt::format("its column {} is stored in another type", column.name));
  }
  const RowBatch net = consolidated(unfrozen(change));
  if (net.rows() == 0) return;
  materialize(transaction_, table_->id);
  const duck::Indexes added = additions_in(net, most_batch_rows(transaction_, net.width()));
  const duck::Indexes removed = removals_in(net);
  replace(removed.empty() ? StoredRows()
                          : find_copies(transaction_, table_->id, change.stored_columns,
                                        net.with_rows(removed)),
          {net.with_rows(added), change.stored_columns, change.stamps});
}

}  // namespace ingot::storage
