#pragma once

#include "query/prepare.h"

/// An emulation of pg_catalog, which describes the warehouse as Postgres's clients expect.
namespace ingot::query {

/// The rows of a table of pg_catalog, or of one of information_schema that is about keys, sequences
/// or what a warehouse lacks. Null for a table that is not emulated. `name` is in lower case, with
/// its schema.
sql::QueryPtr postgres_view(const catalog::Catalog& catalog, const std::string& name,
                            ObjectId database, const Environment& environment);

/// The default of a column as Postgres shows it; empty if it has none.
std::string shown_default(const catalog::Object& table, const catalog::Column& column);

}  // namespace ingot::query
