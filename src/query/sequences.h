#pragma once

#include "query/prepare.h"

/// A sequence and an AUTOINCREMENT column are both a catalog::Column with a `sequence`.
namespace ingot::query {

/// The name that Postgres gives to the sequence of a SERIAL column.
std::string serial_name(const catalog::Object& table, const catalog::Column& column);

/// Finds a sequence, or the column that has this `serial_name`. Throws if there is neither.
catalog::Column counter_named(const catalog::Catalog& catalog, const sql::Name& name,
                              const catalog::SearchPath& path);

/// Throws if a copy of the column's table counts with the same sequence.
void require_unshared(const catalog::Catalog& catalog, const catalog::Column& counter,
                      Offset offset);

/// The counter's next value.
sql::ExprPtr next_value(const catalog::Column& counter);
/// Postgres's setval, which gives `value`. Unless `is_taken`, that is also the next value.
sql::ExprPtr set_value(const catalog::Column& counter, const sql::ExprPtr& value,
                       const sql::ExprPtr& is_taken);

}  // namespace ingot::query
