#pragma once

#include "project/summary.h"
#include "refresh/inspect/impact.h"
#include "session/session.h"

/// Refreshing the tables that a deploy changes, inside its transaction.
namespace ingot::project {

using Impacts = std::vector<refresh::Impact>;

/// Refreshes the tables that have new plans, what they read, and the tables downstream whose rows
/// change with theirs. `redefined` are refreshed whatever their impact. With a `retry_reason`, all
/// is computed in full; without one, this may throw refresh::RetryInFull.
void switch_tables(session::Session& session, const Impacts& impacts,
                   const std::vector<catalog::ObjectId>& redefined, const std::string& retry_reason,
                   Summary& summary);

/// Refreshes the tables whose rows may change, over the source rows that they reflect already, so
/// that they differ from the committed ones by the new definitions alone. For a transaction that is
/// then rolled back.
void try_tables(session::Session& session, const Impacts& impacts, const std::string& retry_reason);

/// Runs `deploy`, and again with a reason if it must be retried in full. A transaction that has
/// failed cannot go on, so all of it is repeated.
void retried_in_full(const std::function<void(const std::string& retry_reason)>& deploy);

}  // namespace ingot::project
