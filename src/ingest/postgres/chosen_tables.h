#pragma once

#include "connectors/postgres/publisher.h"
#include "ingest/postgres/column_types.h"
#include "ingest/sources/source.h"

namespace ingot::ingest {

/// The source's tables that a REPLICATE's TABLES currently match.
struct ChosenTables {
  std::vector<pg::SourceTable> tables;
  /// Each table's replica, by its oid.
  std::map<int64_t, sql::Name> replicas;
  /// Why some tables are left out.
  std::vector<Error> faults;
};

/// A table that cannot be replicated is an error if the pipe names it and has never replicated it,
/// or has no table yet. Otherwise it is a fault, so that it does not hold the others back.
ChosenTables choose_tables(pg::Client& client, const SourceJob& job,
                           const catalog::Catalog& catalog);

}  // namespace ingot::ingest
