#pragma once

#include <nlohmann/json.hpp>

#include "lineage/columns.h"

/// Refreshes as OpenLineage's run events.
namespace ingot::lineage {

/// The START event of a refresh, and its COMPLETE, FAIL or ABORT. `space` is the namespace of the
/// job and of the datasets.
std::vector<nlohmann::json> run_events(const catalog::Catalog& catalog,
                                       const catalog::RefreshRecord& record,
                                       const ColumnEdges& edges, const std::string& space);

/// The table that a refresh is reported for: for a contract's hidden table, the contract's.
catalog::ObjectPtr reported_table(const catalog::Catalog& catalog,
                                  const catalog::RefreshRecord& record);

}  // namespace ingot::lineage
