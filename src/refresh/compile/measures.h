#pragma once

#include "refresh/compile/compile.h"

/// A measure is a subquery of a table's gate that gives the value of a dataset rule. One that can
/// follow the change is computed by further stages of the table's plan.
namespace ingot::refresh {

/// Replaces each measure for which `replacement` returns a query. It gets the measure's number, and
/// its query.
sql::QueryPtr with_measures(
    const sql::QueryPtr& gate,
    const std::function<sql::QueryPtr(size_t, const sql::QueryPtr&)>& replacement);

/// Each measure of the table's gate, ready to be bound.
std::vector<sql::QueryPtr> prepared_measures(Transaction& transaction,
                                             const catalog::Object& table);

/// Whether a measure's value comes from stages that merge each change of `inputs`, and no others.
bool follows_change(const plan::StagedPlan& measure, const std::set<ObjectId>& inputs);

}  // namespace ingot::refresh
