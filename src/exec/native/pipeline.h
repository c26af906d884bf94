#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// Compiles a chain of steps, and knows the columns that rows have after each.
///
/// All reading is `join`: each row so far is extended with the rows of a plan that meet some
/// conditions with it. The conditions are pushed down to the plan's inputs, where their equalities
/// become lookups. A correlated plan is no different, since the rows so far have its outer columns.
class PipelineBuilder {
 public:
  PipelineBuilder(Run& run, Columns layout) : run_(run), layout_(std::move(layout)) {}

  const Columns& layout() const { return layout_; }
  /// Adds a step after which rows have the columns `layout`.
  void add(Step step, Columns layout);
  void filter(const Exprs& conditions);
  void keep(const Columns& columns);
  /// Applies an operator that treats each row of its first input independently. The rows so far
  /// stand for that input, and keep their other columns.
  void apply(const PlanPtr& node);
  void join(const PlanPtr& node, Exprs conditions);

  /// One input of an inner join, and the moment at which to read it, if not the step's own.
  struct JoinInput {
    PlanPtr rows;
    std::optional<Moment> moment;
  };
  /// Joins the inputs in the order that keeps the rows fewest.
  void join_all(std::vector<JoinInput> inputs, Exprs conditions);

  /// The chain, which gives rows of these columns. It may be given no rows.
  Step finish(const Columns& columns);

 private:
  void project(const Columns& columns, const Exprs& values);
  /// Removes and returns the conditions that read only the rows so far and `more`.
  Exprs take_ready(Exprs& conditions, const Columns& more = {}) const;
  void join_hiding_names(const PlanPtr& node, const Exprs& conditions);
  void join_project(const PlanPtr& node, const Exprs& conditions);
  void join_union(const PlanPtr& node, const Exprs& conditions);
  void join_by_first_input(const PlanPtr& node, Exprs conditions);
  size_t cheapest(const std::vector<JoinInput>& inputs, const Exprs& conditions) const;

  Run& run_;
  Columns layout_;
  std::vector<Step> steps_;
};

/// A step that keeps the rows for which all conditions are true. They are tested one after another,
/// so an earlier one can guard a later.
Step filter_step(const Program& program, const Columns& layout, const Exprs& conditions);

}  // namespace ingot::exec::native
