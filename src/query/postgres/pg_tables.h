#pragma once

#include <optional>
#include <string_view>

namespace ingot::query {

/// The query, in DuckDB's dialect, that gives an emulated table. It reads the rows that
/// pg_catalog.cpp makes from the catalog, such as `_relations`.
std::optional<std::string_view> pg_table_query(std::string_view name);
/// The columns of a table that is always empty, as for a RowsBuilder.
std::optional<std::string_view> empty_pg_table_columns(std::string_view name);

}  // namespace ingot::query
