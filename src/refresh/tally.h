#pragma once

#include "refresh/node.h"

namespace ingot::refresh {

/// If a gate has the CTE catalog::kTally, returns it with that as constants, which follow from
/// those of its last run and the change since. They are kept in `progress`.
/// `prepare` makes a part of the gate ready to run.
sql::QueryPtr with_tally(Run& run, const sql::QueryPtr& gate, const catalog::Object& table,
                         catalog::Progress& progress,
                         const std::function<sql::QueryPtr(const sql::QueryPtr&)>& prepare);

}  // namespace ingot::refresh
