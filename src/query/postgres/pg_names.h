#pragma once

#include "catalog/catalog.h"
#include "sql/tree.h"

namespace ingot::query {

/// Qualifies the tables of pg_catalog, and expands its functions and the casts to types such as
/// regclass. The user's own tables and functions, as seen from `path`, take precedence.
sql::QueryPtr with_pg_catalog(const sql::QueryPtr& query, const catalog::Catalog& catalog,
                              const catalog::SearchPath& path);

/// Whether the text is a query that reads tables of pg_catalog, and none of the user's. Drivers and
/// tools send these by themselves, in Postgres's dialect.
bool is_catalog_query(const std::string& text, const catalog::Catalog& catalog,
                      const catalog::SearchPath& path);

}  // namespace ingot::query
