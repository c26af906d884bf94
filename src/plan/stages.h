#pragma once

#include "plan/build.h"

namespace ingot::plan {

/// How a stage's stored rows follow a change in its input. Stored fingerprints hold the numbers.
enum class Strategy {
  /// Adds the change to stored counts and sums.
  MergeAggregates,
  /// Ranks new rows against the stored first rows of their partition.
  KeepWinners,
  /// Computes the groups or partitions that the change touches again.
  RecomputeKeys,
  /// Computes everything again, when any input has changed.
  RecomputeAll,
};

/// An operator that needs its own earlier output, which a hidden table keeps.
struct Stage {
  Strategy strategy;
  /// What the user would call it: "aggregate", "window".
  std::string operation;
  /// Yields the stored rows.
  PlanPtr body;
  /// The node in `body` whose change drives the stage. None for RecomputeAll.
  PlanPtr input;
  /// Rows with different keys do not affect each other. In both `body` and `input`.
  Columns keys;

  /// `body` over other rows than `input`.
  PlanPtr over(const PlanPtr& rows) const;
};

/// Stages come after those that they read.
struct StagedPlan {
  std::vector<Stage> stages;
  PlanPtr result;
  ColumnTypes types;
};

StagedPlan cut_into_stages(const PlanPtr& root, ColumnTypes types);

/// An aggregate as sums, counts and extremes that can be merged, and the values made from them.
struct MergeableAggregate {
  /// Its first call counts the group's rows.
  PlanPtr state;
  Assignments results;
};
std::optional<MergeableAggregate> as_mergeable(const Plan& aggregate, ColumnTypes& types);

}  // namespace ingot::plan
