#pragma once

#include "plan/build.h"

namespace ingot::plan {

/// How a stage's stored rows follow a change in its input. Stored fingerprints contain these
/// numbers, so do not reorder them.
enum class Strategy {
  /// Adds the change to stored counts and sums.
  MergeAggregates,
  /// Top-k: ranks new rows against the stored top rows (the winners) of their partition.
  KeepWinners,
  /// Recomputes the groups or partitions that the change touches.
  RecomputeKeys,
  /// Recomputes everything when any input has changed.
  RecomputeAll,
};

/// A stateful operator: one that needs its own earlier output, which is kept in a hidden table.
struct Stage {
  Strategy strategy;
  /// The operator's name for users: "aggregate", "window".
  std::string operation;
  /// The plan that computes the stored rows.
  PlanPtr body;
  /// The node in `body` whose change drives the stage. Null for RecomputeAll.
  PlanPtr input;
  /// The grouping or partition columns, which both `body` and `input` have. Rows with different
  /// keys do not affect each other.
  Columns keys;

  /// `body`, with `rows` in place of `input`.
  PlanPtr over(const PlanPtr& rows) const;
  /// Whether `body` is a Filter on the rank that a Window gives, as opposed to a Limit.
  bool is_ranking() const { return strategy == Strategy::KeepWinners && body->as<Filter>(); }
};

/// A plan cut at its stateful operators. Each stage comes after those that it reads, and `result`
/// reads stages through StageScan nodes.
struct StagedPlan {
  std::vector<Stage> stages;
  PlanPtr result;
  ColumnTypes types;
  /// Further plans over the stages. A refresh keeps their stages current, and applies them nowhere.
  Plans side_results;

  /// `result`, with each stage's body in place of its stored rows.
  PlanPtr inlined() const;
  bool has_exact_sums() const;
  /// Every node of the stages and results, inputs first. One that several share may be repeated.
  Plans nodes() const;
  Plans scans() const;
  /// The same plan, with each of these tables read in place of its key.
  StagedPlan reading(const std::map<int64_t, int64_t>& tables) const;
};

/// Exact sums of floats need an engine that runs Ingot's own functions.
enum class FloatSums { Exact, Recomputed };

/// Makes a stage of each uncorrelated aggregate, window, limit and recursion, and chooses its
/// strategy.
StagedPlan cut_into_stages(const PlanPtr& root, ColumnTypes types,
                           FloatSums float_sums = FloatSums::Exact, const Plans& side_results = {});

}  // namespace ingot::plan
