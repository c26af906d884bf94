#pragma once

#include "lineage/trace/tracer.h"

namespace ingot::lineage {

/// The contract's table whose rejected rows this table has; null if it is no quarantine.
catalog::ObjectPtr contract_of_quarantine(const catalog::Catalog& catalog,
                                          const catalog::Object& table);

/// The rows of a contract's quarantine that would have contributed to the requested rows, had they
/// been good. The tables between the two are evaluated as if the contract's table had them too,
/// with NULL for a value that is not of its column's type.
Traced trace_to_quarantine(storage::Transaction& transaction, refresh::CompiledCache& cache,
                           const refresh::Graph& graph, const TraceRequest& request,
                           catalog::ObjectId quarantine);

}  // namespace ingot::lineage
