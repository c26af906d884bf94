#pragma once

#include "project/source.h"

namespace ingot::project {

/// What holds for all the contracts of a project.
struct ProjectSettings {
  /// See contract::Contract.
  std::string database;
  bool keeps_cdc_fields = true;
};

/// The settings in the ingot.yaml of a project's folder, if that is among `sources`. Throws Faults.
ProjectSettings settings_of(const std::vector<Source>& sources, const std::string& folder,
                            const std::string& database);

}  // namespace ingot::project
