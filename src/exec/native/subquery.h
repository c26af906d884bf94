#pragma once

#include "exec/native/pairs.h"

namespace ingot::exec::native {

/// For each outer row, the rows of a plan that meet some conditions with it. The plan is evaluated
/// for all the rows at once, and once for those that agree in the columns that it reads.
class Subquery {
 public:
  /// The plan's rows for each distinct argument.
  struct Results {
    /// The argument of each outer row, numbered from zero.
    Indexes arguments;
    size_t argument_count = 0;
    RowBatch rows;
    /// The argument for which each of `rows` was found.
    Indexes owners;

    /// Each outer row with each of its `rows`.
    Pairs pairs(Run& run, size_t outer_width) const;
  };

  Subquery(Run& run, const Columns& outer_layout, const PlanPtr& node, const Exprs& conditions);

  Results evaluate(const RowBatch& outer, const Scope& scope) const;
  /// Whether each outer row has a match. It reads few rows for one that has many.
  std::vector<bool> exists(const RowBatch& outer, const Scope& scope) const;

  /// Whether the operator must see all the matches of one outer row together.
  static bool needs_own_group(const Plan& node);

 private:
  RowBatch::Positions parameters_;
  /// From the arguments to the plan's rows. Both have the argument's number as a last column.
  Step body_;
  RowBatch no_rows_;
};

/// A step that extends each of its rows with each of the subquery's.
Step join_step(Subquery subquery);
/// A step that adds the column of a plan::Dependent.
Step dependent_step(Run& run, const Plan& node, const Columns& layout);

}  // namespace ingot::exec::native
