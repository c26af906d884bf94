#pragma once

#include "connectors/settings.h"

namespace ingot::connectors::kafka {

/// The text of the schema with this id, from a registry with Confluent's interface. Unset if the
/// registry says that it has none. Throws if the registry cannot be asked.
std::optional<std::string> fetch_schema(const Settings& settings, int64_t id);

}  // namespace ingot::connectors::kafka
