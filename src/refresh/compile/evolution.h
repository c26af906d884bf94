#pragma once

#include "refresh/compile/compile.h"

/// Keeping a dynamic table's columns in step with its query.
namespace ingot::refresh {

/// The columns that the table should have: the query's, under any names and types it declares.
Fields wanted_columns(const catalog::Object& table, const Fields& query_fields);

/// Adds, drops and reorders the table's columns to match. Returns whether anything changed.
bool adopt_columns(Transaction& transaction, catalog::Object& table, const Fields& wanted);

/// The value of Progress::carried for this plan.
std::map<std::string, std::string> carried_sources(const Compiled& compiled);

/// Whether the rows were computed by a release whose results may since have been corrected.
bool is_from_earlier_release(const catalog::Progress& progress);

/// Why the stored rows cannot be brought up to date by the change in the inputs; empty if they can.
/// A fingerprint from an earlier release is not comparable, so the caller must compare those rows
/// instead.
std::string reason_to_reinitialize(const catalog::Catalog& catalog, const catalog::Object& table,
                                   const Compiled& compiled, const catalog::Progress& progress);

/// Adds to the stages the carried columns that the sources have gained.
void extend_stages(Transaction& transaction, ObjectId table, const IncrementalPlan& plan);

}  // namespace ingot::refresh
