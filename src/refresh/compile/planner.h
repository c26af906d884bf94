#pragma once

#include "plan/bind/bind.h"
#include "refresh/compile/compile.h"

namespace ingot::refresh {

/// The passes that take a query to a staged plan. Each throws an Unsupported error, whose message
/// is the reason, for a query that cannot be refreshed incrementally.
class Planner {
 public:
  explicit Planner(Transaction& transaction);

  /// Binds the query, pushes its filters and prunes its columns.
  plan::PlanPtr bound(const sql::QueryPtr& query) const;
  /// The later passes, up to the breaking of ties. Adds the columns' types to `types`.
  plan::PlanPtr typed(plan::PlanPtr root, plan::ColumnTypes& types) const;
  plan::StagedPlan staged(const plan::PlanPtr& root, const plan::ColumnTypes& types,
                          const plan::Plans& side_results = {}) const;

 private:
  plan::PlanPtr with_shared_stages(const plan::PlanPtr& root) const;

  plan::Inspector inspector_;
  plan::FloatSums float_sums_;
};

}  // namespace ingot::refresh
