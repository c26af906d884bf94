#pragma once

#include "ingest/sources/source.h"

namespace ingot::ingest {

/// The reader for a COPY from a topic. Throws for a wrong option.
std::unique_ptr<Source> topic_source_of(SourceJob job);

/// Throws if the format or the table does not suit the pipe.
void check_topic_load(storage::Connection& connection, const catalog::Catalog& catalog,
                      const SourceJob& job);

}  // namespace ingot::ingest
