#pragma once

#include "exec/native/program.h"

/// The fallback for an operator with no native form: one statement over rows in memory.
namespace ingot::exec::native {

/// Runs a plan whose inputs are all relations.
RowBatch read_rows(Run& run, const PlanPtr& rows);

/// Makes a plan read its inputs from storage, as they were before the refresh.
PlanPtr over_old_rows(Run& run, const PlanPtr& rows);

/// Makes a batch readable by statements, for as long as this lives.
class BatchRelation {
 public:
  BatchRelation(const Program& program, const RowBatch& rows, const Columns& layout);
  const PlanPtr& plan() const { return plan_; }

 private:
  duck::RegisteredBatch registered_;
  PlanPtr plan_;
};

/// A step that runs the plan which `over` builds on its rows. `reason` says why it is needed.
Step statement_step(Columns layout, std::function<PlanPtr(const PlanPtr&)> over,
                    std::string reason);

}  // namespace ingot::exec::native
