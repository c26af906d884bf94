#pragma once

#include "sql/mapped_text.h"
#include "sql/tree.h"

/// This folder alone knows the shape of DuckDB's serialized parse trees.
namespace ingot::sql::duckdb_json {

QueryPtr read_query(const MappedText& text);

}  // namespace ingot::sql::duckdb_json
