#pragma once

#include "storage/warehouse.h"

namespace ingot::lineage {

/// If OPENLINEAGE_URL is set, sends an event there for each refresh that did something, from a
/// thread of its own, until the result is destroyed. Null otherwise.
std::shared_ptr<void> send_events_of(storage::Warehouse& warehouse);

}  // namespace ingot::lineage
