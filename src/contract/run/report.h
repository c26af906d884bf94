#pragma once

#include <nlohmann/json.hpp>

#include "contract/run/one_shot.h"
#include "contract/run/run_log.h"

namespace ingot::contract {

/// LakeLogic's report, with the counts that reconcile a run.
nlohmann::ordered_json report_json(const Contract& contract, const Report& report,
                                   const Validated& validated, const std::string& run_id);

/// The same for a run that found nothing new at `source`. Adds a notice, or throws if the contract
/// says so.
nlohmann::ordered_json report_of_empty_run(const Contract& contract, const std::string& source,
                                           Report& report);

/// Adds the run to the log, and sets `report.json`. `processed` are the files that it used.
void log_run(const RunLog& log, nlohmann::ordered_json json,
             const std::map<std::string, std::string>& processed, Time now, Report& report);

}  // namespace ingot::contract
