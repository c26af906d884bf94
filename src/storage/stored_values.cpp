#include "storage/stored_values.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/dialects/translate.h"
#include "sql/rewrites/unsigned_nan.h"
#include "storage/versions.h"

namespace ingot::storage {

using sql::ExprPtr;

const catalog::Column& column_with_id(const catalog::Object& table, int id) {
  return *std::ranges::find(table.columns, id, &catalog::Column::id);
}

std::vector<int> history_columns(const catalog::Object& table) {
  return concatenated(ids_of(table.columns),
                      {stored::kIdentity, stored::kIsUpdate, stored::kWrittenIn});
}

// A checkpoint drops the sign of a NaN, which shows in its text, so the sign is never stored.
ExprPtr checked(const ExprPtr& value, const catalog::Column& column, const std::string& table,
                const engine::Capabilities& engine) {
  const ExprPtr typed = sql::cast(value, column.type);
  ExprPtr stored = column.max_length > 0 ? (column.cuts_text ? sql::cut_text : sql::bounded_text)(
                                               value, column.max_length)
                   : engine.keeps_rows_in_file || column.type.is_float()
                       ? sql::with_unsigned_nan(typed, column.type)
                       : typed;
  if (!column.not_null) return stored;
  return sql::call("coalesce",
                   {stored, sql::failure(sql::string("NULL in " + table + "." + column.name +
                                                     ", which is NOT NULL"))});
}

}  // namespace ingot::storage
