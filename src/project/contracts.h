#pragma once

#include "contract/model/contract.h"
#include "project/applier.h"
#include "project/placeholders.h"
#include "project/settings.h"

namespace ingot::project {

contract::Contract contract_in(const Source& source, const Variables& variables,
                               const std::string& stage = "");

/// Appends a step for the contract in `source`, or else its error to `faults`.
void read_contract(const Source& source, const Variables& variables,
                   const ProjectSettings& settings, Steps& steps,
                   std::vector<PlacedFinding>& faults);

/// A step for each pipe that the step's contract needs.
Steps pipes_of(const Step& step);

/// Whether the step is a contract with a hook. A dry run cannot apply it, as only the hook tells
/// its columns.
bool has_hook(const Step& step);

/// Whether the contract's tables were defined from its current text and its sources' current
/// columns.
bool is_up_to_date(const catalog::Catalog& catalog, const Step& step);

/// Defines the contract's tables in the session's transaction. Returns those whose definitions
/// changed.
std::vector<catalog::ObjectId> define_contract(session::Session& session, const Step& step,
                                               RowPolicy policy);

/// The entry of Deployment::seeds that tells how the contract's stored rows are masked.
std::string masks_of(const Step& step);

/// Whether the table's rows were stored under those masks, perhaps by the fields' former names.
bool has_masks_of(const catalog::Object& table, const Step& step);

}  // namespace ingot::project
