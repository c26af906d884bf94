#pragma once

#include "exec/sql/reusing_executor.h"
#include "plan/signature.h"
#include "refresh/compile/compile.h"

/// Finding stored stages and rows that a plan can start from, by what they compute.
namespace ingot::refresh {

/// What the table's stages and rows hold once the plan has computed them.
catalog::Signature signature_of(const catalog::Catalog& catalog, const catalog::Object& table,
                                const IncrementalPlan& plan);
/// Stores the table's `signature_of` the plan, or clears its signature if `plan` is null.
void save_signature(Transaction& transaction, const catalog::Object& table,
                    const IncrementalPlan* plan);

/// The hashes of a scan of these columns of the table that `label` stands for.
plan::Hashes scan_hashes(const plan::Plan& scan, ObjectId label, const std::vector<int>& columns,
                         const catalog::Storage& storage);
plan::Hasher hasher_for(const catalog::Object& table, const IncrementalPlan& plan,
                        plan::Hasher::ScanHashes of_scan);

/// Whether the table's rows are still those that its last refresh left.
bool has_refreshed_rows(const catalog::Catalog& catalog, ObjectId table);

/// Whether the table's own rows are what the plan gives at their frontier.
bool has_rows_of(const catalog::Catalog& catalog, const catalog::Object& table,
                 const IncrementalPlan& plan);

/// Of the table itself, its standbys and the tables that it was cloned from, the one that has the
/// most of what the plan computes. Unset if none has anything.
std::optional<exec::Donor> best_donor(Transaction& transaction, const catalog::Object& table,
                                      const IncrementalPlan& plan);

/// What is taken from the donor, as the end of a sentence about the table.
std::string describe_reuse(const catalog::Catalog& catalog, ObjectId table,
                           const IncrementalPlan& plan, const exec::Donor& donor);

}  // namespace ingot::refresh
