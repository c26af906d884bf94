#include "catalog/refresh_record.h"

#include <cmath>

namespace ingot::catalog {
namespace {

// In the order of the enumerators.
constexpr const char* kStateNames[] = {"SUCCEEDED", "FAILED", "UPSTREAM_FAILED", "CANCELLED",
                                       "SKIPPED"};
constexpr const char* kActionNames[] = {"FULL", "INCREMENTAL", "NO_DATA", "REINITIALIZE",
                                        "CUSTOM_INCREMENTAL"};
constexpr const char* kTriggerNames[] = {"MANUAL", "SCHEDULED", "CREATION"};
constexpr const char* kExecutorNames[] = {"NATIVE", "SQL", "MIXED"};

duck::Cell null_if_empty(const std::string& text) {
  return text.empty() ? std::nullopt : duck::Cell(text);
}

}  // namespace

std::string to_string(RefreshState state) { return kStateNames[static_cast<int>(state)]; }
std::string to_string(RefreshAction action) { return kActionNames[static_cast<int>(action)]; }
std::string to_string(RefreshTrigger trigger) { return kTriggerNames[static_cast<int>(trigger)]; }
std::string to_string(RefreshExecutor executor) {
  return kExecutorNames[static_cast<int>(executor)];
}

RefreshState refresh_state_named(std::string_view name) {
  const auto* const found = std::ranges::find(kStateNames, name);
  if (found == std::end(kStateNames))
    throw internal_error(fmt::format("the refresh history has the state {}", name));
  return static_cast<RefreshState>(found - kStateNames);
}

duck::Row RefreshRecord::shown() const {
  return {std::to_string(refresh_id),
          schema_name,
          name,
          to_string(state),
          action ? duck::Cell(to_string(*action)) : std::nullopt,
          null_if_empty(reason),
          to_string(trigger),
          format_time(data_timestamp),
          format_time(start_time),
          std::to_string(std::round(duration_ms * 10) / 10),
          std::to_string(rows_inserted),
          std::to_string(rows_deleted),
          null_if_empty(error),
          executor ? duck::Cell(to_string(*executor)) : std::nullopt};
}

}  // namespace ingot::catalog
