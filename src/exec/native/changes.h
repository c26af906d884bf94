#pragma once

#include "exec/native/subquery.h"

namespace ingot::exec::native {

/// Derives, for one refresh, the change in each node of a plan, as a batch with weights. The rules
/// rest on the identities of those in delta/, and state them in the same way.
class Changes {
 public:
  explicit Changes(Run& run) : run_(run) {}

  const RowBatch& of(const PlanPtr& node);
  /// Has no rows if nothing changed.
  const RowBatch& consolidated(const PlanPtr& node);
  Run& run() { return run_; }

 private:
  RowBatch derive(const PlanPtr& node);
  RowBatch applied(const PlanPtr& node, const RowBatch& first, Moment moment);
  RowBatch of_inner_join(const Plan& node);
  RowBatch of_left_join_by_right(const Plan& node);
  RowBatch affected_rows(const PlanPtr& node);
  RowBatch of_affected_rows(const PlanPtr& node);

  Run& run_;
  std::map<const Plan*, RowBatch> changes_;
  std::set<const Plan*> consolidated_;
};

}  // namespace ingot::exec::native
