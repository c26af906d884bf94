#pragma once

#include "delta/narrow.h"
#include "plan/stages.h"

namespace ingot::delta {

/// Works out, for one refresh, the change in each node of a plan and its rows on either side.
class Deriver {
 public:
  Deriver(Workspace& workspace, const plan::ColumnTypes& types)
      : workspace(workspace), narrower(workspace), types(types) {}

  Change change(const PlanPtr& plan);
  /// The same change, netted and stored, so that it is cheap to read and known not to be empty.
  Change settled(const PlanPtr& plan);
  PlanPtr at(const PlanPtr& plan, Moment moment);

  Workspace& workspace;
  Narrower narrower;
  const plan::ColumnTypes& types;

 private:
  Change derive(const PlanPtr& plan);

  std::map<PlanPtr, Change> changes_;
  std::set<PlanPtr> settled_;
  std::map<std::pair<PlanPtr, Moment>, PlanPtr> rows_;
};

/// Updates every stage, and returns the change in the result.
Change propagate(const plan::StagedPlan& plan, Workspace& workspace);

}  // namespace ingot::delta
