#pragma once

#include "delta/change.h"
#include "engine/stored_names.h"
#include "storage/transaction.h"

/// A versioned table is two DuckDB tables: its live rows, stamped with the version that wrote
/// them, and its removed rows, stamped also with the version that removed them.
namespace ingot::storage {

namespace stored = engine::stored;
using engine::live_table;
using engine::removed_table;
using engine::stage_table;
using engine::stored_name;

std::vector<int> ids_of(const std::vector<catalog::Column>& columns);

/// Rewrites a condition on the stored names of `stored_columns` to read `columns`, by position.
sql::ExprPtr in_plan_columns(const sql::ExprPtr& condition, const std::vector<int>& stored_columns,
                             const plan::Columns& columns);

/// The columns to read from a table, and the plan's ids for them.
struct Reading {
  ObjectId table;
  std::vector<int> stored_columns;
  plan::Columns columns;

  Reading(ObjectId table, std::vector<int> stored_columns);
  Reading(const plan::Scan& scan, plan::Columns columns);
};

plan::PlanPtr live_rows(const catalog::Catalog& catalog, const Reading& reading);
plan::PlanPtr rows_at(const catalog::Catalog& catalog, const Reading& reading, Version version);
/// The change after `from`, up to and including `to`. A row that was both written and removed in
/// that span is left out.
delta::Change changes(const catalog::Catalog& catalog, const Reading& reading,
                      const catalog::TableState& from, const catalog::TableState& to);
/// Every row written in the versions (from, to], whether or not it is still live.
plan::PlanPtr written_rows(const catalog::Catalog& catalog, const Reading& reading, Version from,
                           Version to);
/// Every row removed in the versions (from, to].
plan::PlanPtr removed_rows(const catalog::Catalog& catalog, const Reading& reading, Version from,
                           Version to);

/// The live rows under their stored names. A clone that shares its rows has no addresses.
sql::TablePtr live_source(const catalog::Catalog& catalog, ObjectId table, std::string alias = {});

}  // namespace ingot::storage
