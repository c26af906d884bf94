#pragma once

#include "query/prepare.h"
#include "sql/build.h"

namespace ingot::query {

/// This view binds every definition, which needs a session, so SessionFunctions computes it.
inline constexpr const char* kColumnLineage = "sys.column_lineage";

/// The rows of sys.x or information_schema.x; null if `name` is in neither schema.
sql::QueryPtr system_view(Transaction& transaction, const sql::Name& name,
                          const Environment& environment);

/// The rows of a function that lists the history of refreshes, of the graph or of loads; null for
/// any other call.
sql::QueryPtr history_function(Transaction& transaction, const sql::Expr& call,
                               const Environment& environment);

/// The names of an object's database and schema, and its own.
sql::Exprs path_of(const catalog::Catalog& catalog, const catalog::Object& object);

/// "5 minutes", "DOWNSTREAM", or empty.
std::string target_lag_of(const catalog::Object& table);
/// Why a dynamic table is suspended: its own reason, or else "UPSTREAM_" and that of a table that
/// it reads. Empty if it is not suspended.
std::string suspension_of(const catalog::Catalog& catalog, ObjectId table);

/// Builds a constant query one row at a time.
class RowsBuilder {
 public:
  /// `columns` are separated by spaces. Each is text unless its name is followed by a colon and a
  /// type.
  explicit RowsBuilder(std::string_view columns);
  void add(sql::Exprs row) { rows_.push_back(std::move(row)); }
  sql::QueryPtr query() const;
  const Fields& fields() const { return fields_; }

 private:
  Fields fields_;
  std::vector<sql::Exprs> rows_;
};

/// NULL for an object that has no rows, or whose rows the reader may not count.
sql::ExprPtr row_count_of(const catalog::Catalog& catalog, const catalog::Object& object);

using sql::text_or_null;
sql::ExprPtr time_or_null(const std::optional<Time>& time);

/// The stored refresh history. The entry of a table at rest has the table's latest data timestamp.
sql::QueryPtr refresh_entries(const catalog::Catalog& catalog);

}  // namespace ingot::query
