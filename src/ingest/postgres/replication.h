#pragma once

#include "ingest/sources/source.h"

namespace ingot::ingest {

/// The reader for REPLICATE INTO. Throws for a wrong option.
std::unique_ptr<Source> replication_of(SourceJob job);

/// Drops a slot and the publication of its name. A failure says how to do that by hand.
std::optional<Error> try_to_drop(const catalog::Slot& slot, const connectors::Interrupt& interrupt);

}  // namespace ingot::ingest
