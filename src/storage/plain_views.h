#pragma once

#include "catalog/catalog.h"
#include "storage/connection.h"

namespace ingot::storage {

/// Keeps a DuckDB view under the name of each table, so that plain DuckDB can read a closed
/// warehouse. Ingot itself never reads them.
void update_plain_views(Connection& connection, const catalog::Catalog& before,
                        const catalog::Catalog& after);

/// Commits the DuckDB schema for the views of `schema`, if it may be missing. Two open transactions
/// that each made it would conflict. The caller has no snapshot yet.
void create_plain_schema(Connection& connection, const catalog::Catalog& catalog,
                         catalog::ObjectId schema);

/// `create_plain_schema` for every schema, the first time that a process calls it.
void create_plain_schemas_once(Connection& connection);

}  // namespace ingot::storage
