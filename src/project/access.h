#pragma once

#include "project/step_session.h"
#include "project/summary.h"

namespace ingot::project {

/// Makes the grants, policies and tags that the project has given equal those that its steps
/// declare, in the session's transaction. What others have given is left alone. Unless the project
/// `is_whole`, some of its objects are still to come, and those are passed over.
void apply_access(StepSession& session, const Steps& steps, bool is_whole, Summary& summary);

/// Puts the masks that a contract applies on reading on its tables. Returns whether they changed.
bool apply_contract_masks(storage::Transaction& transaction, const Step& written);

/// The contract with its masks divided between those that are stored and those that are applied on
/// reading. Rows that it already keeps stay masked as they are.
Step with_masks_placed(const catalog::Catalog& catalog, const Step& step);

}  // namespace ingot::project
