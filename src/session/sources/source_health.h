#pragma once

#include "session/admin/status.h"

namespace ingot::session {

/// The pipes that read PostgreSQL or Kafka.
std::vector<catalog::ObjectPtr> live_pipes(const catalog::Catalog& catalog);

/// Whether a server should be keeping up with the sources.
enum class Following { Continuously, OnDemand };

std::vector<Problem> problems_of_source(const catalog::Catalog& catalog,
                                        const catalog::Object& pipe,
                                        const catalog::SourceState& state, Following following,
                                        Time now);

/// As in "1.2 MB behind, 40.0 MB of WAL retained"; empty if nothing is known.
std::string backlog_text(const catalog::Object& pipe, const catalog::SourceState& state);

}  // namespace ingot::session
