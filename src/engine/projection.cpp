#include "engine/projection.h"

#include "base/ranges.h"
#include "duck/vectors/expressions.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::engine {

duck::RowBatch::Positions positions_in(const plan::Columns& layout, const plan::Columns& columns) {
  return mapped(columns, [&](plan::ColumnId column) {
    const auto found = std::ranges::find(layout, column);
    if (found == layout.end()) throw internal_error("a batch lacks a column that is read from it");
    return static_cast<size_t>(found - layout.begin());
  });
}

BatchQuery::BatchQuery(const sql::Exprs& values, const plan::Columns& layout,
                       const plan::ColumnTypes& types) {
  const plan::ColumnSet read = plan::columns_in(values);
  const plan::Columns columns =
      filtered(layout, [&](plan::ColumnId column) { return read.contains(column); });
  sql::Exprs numbered;
  sql::Exprs nulls;
  for (const plan::ColumnId column : columns) {
    const Type& type = types.at(column);
    nulls.push_back(sql::aliased(type.is_null() ? sql::null() : sql::cast(sql::null(), type),
                                 plan::column_name(std::ssize(numbered))));
    numbered.push_back(sql::column(std::ssize(numbered)));
  }
  if (std::set(columns.begin(), columns.end()) != read)
    throw internal_error("an expression reads a column that its batch lacks");
  if (nulls.empty()) nulls.push_back(sql::null());
  const sql::Exprs items = mapped(values, [&](const sql::ExprPtr& value) {
    return sql::aliased(plan::in_terms_of(value, columns, numbered), "");
  });
  text = sql::print(sql::select(items, sql::subquery(sql::select(nulls), "_batch"))).text();
  inputs = positions_in(layout, columns);
}

Projection::Projection(const sql::Exprs& values, const plan::Columns& layout,
                       const plan::ColumnTypes& types, const std::vector<Type>& results) {
  sql::Exprs computed;
  for (size_t i = 0; i < values.size(); ++i) {
    const Type wanted = i < results.size() ? results[i].storable() : Type();
    const sql::ExprPtr& value = values[i];
    if (plan::is_column(value) &&
        (!wanted.is_known() || wanted == types.at(value->id).storable())) {
      outputs_.push_back(positions_in(layout, {value->id})[0]);
    } else {
      outputs_.push_back(layout.size() + computed.size());
      computed.push_back(wanted.is_known() ? sql::cast(sql::aliased(value, ""), wanted) : value);
    }
  }
  if (!computed.empty()) computed_ = BatchQuery(computed, layout, types);
}

duck::RowBatch Projection::operator()(LocalConnection& connection,
                                      const duck::RowBatch& rows) const {
  if (computed_.text.empty()) return rows.with_columns(outputs_);
  return rows
      .beside(duck::project(connection.raw(), computed_.text, rows.with_columns(computed_.inputs)))
      .with_columns(outputs_);
}

}  // namespace ingot::engine
