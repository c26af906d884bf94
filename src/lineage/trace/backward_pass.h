#pragma once

#include "delta/deriver.h"
#include "plan/stages.h"

namespace ingot::lineage {

/// From some rows of a plan's result, finds the rows of its inputs that they were computed from.
/// Each step looks rows up by the keys that a refresh would use.
class BackwardPass {
 public:
  /// Whether a float that is computed again is sure to be the same. A sum's depends on its order.
  enum class Floats { Repeatable, MayDiffer };
  /// Gets a Scan, and materialized rows that have its columns.
  using Visit = std::function<void(const plan::Plan& scan, const plan::PlanPtr& rows)>;

  BackwardPass(delta::ExecutionContext& context, const plan::StagedPlan& plan, Floats floats,
               Visit visit)
      : plan_(plan), floats_(floats), visit_(std::move(visit)), deriver_(context, plan.types) {}

  /// Follows the result's rows that equal one of `wanted`, which has some of the result's columns.
  void follow(const plan::PlanPtr& wanted);
  /// The rows of the plan's result.
  plan::PlanPtr result() { return rows_of(plan_.result); }

 private:
  /// The rows of one stage that are still to be followed.
  struct Reached {
    plan::PlanPtr scan;
    plan::Plans parts;
  };

  plan::PlanPtr rows_of(const plan::PlanPtr& node) { return deriver_.at(node, delta::Moment::New); }
  plan::PlanPtr matching(plan::PlanPtr candidates, const plan::PlanPtr& keys,
                         plan::Columns columns);
  plan::PlanPtr beside(const plan::PlanPtr& rows, const plan::PlanPtr& inner,
                       const sql::Exprs& conditions);
  void descend(const plan::PlanPtr& node, const plan::PlanPtr& found);
  void through_values(const plan::PlanPtr& node, const plan::PlanPtr& input,
                      const sql::Exprs& values, const plan::PlanPtr& rows);
  void through_join(const plan::PlanPtr& node, const plan::PlanPtr& rows);
  void through_ranking(const plan::PlanPtr& node, const plan::Stage& stage,
                       const plan::PlanPtr& rows);
  void read_whole(const plan::PlanPtr& node);

  const plan::StagedPlan& plan_;
  Floats floats_;
  Visit visit_;
  delta::Deriver deriver_;
  std::map<size_t, Reached> reached_;
};

}  // namespace ingot::lineage
