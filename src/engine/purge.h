#pragma once

#include "engine/connection.h"

namespace ingot::engine {

/// Removes the history and the dropped objects that are past retention and that no consumer needs.
/// Does nothing, quickly, when none is due, and never waits for another writer.
void purge_expired(Connection& connection);

}  // namespace ingot::engine
