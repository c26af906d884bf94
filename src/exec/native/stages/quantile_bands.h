#pragma once

#include "exec/native/stages/sorted_band.h"
#include "exec/native/stages/stages.h"
#include "plan/mergeable.h"

namespace ingot::exec::native {

/// The size from which a group is updated from its changed values, and not recomputed.
int64_t large_group_rows(const Run& run);

/// For one MIN, MAX or quantile of a stage, the values of each large group that lie around it. One
/// statement loads them, and they serve until changes have moved the quantile out of them.
class QuantileBands {
 public:
  /// Loads the bands as they were before the refresh. Null if the values have no usable order.
  static std::shared_ptr<QuantileBands> load(Run& run, const plan::Stage& stage, size_t call);

  /// Returns false if the bands have grown so much that they should be dropped.
  bool apply(Run& run, const Contributions& change, const TouchedKeys& touched);

  struct Found {
    Indexes groups;
    duck::Column values;
  };
  /// The call's values for those of the touched groups `wanted` whose bands have them.
  Found find(Run& run, const Indexes& wanted, const TouchedKeys& touched);

  QuantileBands(Run& run, ExprPtr call, plan::Quantile quantile, const Type& argument,
                const Type& result);

 private:
  /// The rows of `values_` on either side of a quantile, and its share of the way between them.
  struct Neighbours {
    uint32_t first = duck::kNoRow;
    uint32_t second = duck::kNoRow;
    double fraction = 0;
  };

  void fill(Run& run, const RowBatch& rows, size_t keys);
  duck::SortKeys exact_keys(Run& run, const duck::Column& values) const;
  std::optional<Neighbours> neighbours_in(SortedBand& band) const;
  duck::Column interpolated(Run& run, const std::vector<Neighbours>& pairs, double fraction) const;

  ExprPtr call_;
  plan::Quantile quantile_;
  ColumnId value_;
  ColumnId result_;
  engine::Projection exact_values_;
  /// By the sort key of their group.
  std::map<std::string, SortedBand, std::less<>> bands_;
  duck::ColumnBuffer values_;
  size_t loaded_values_ = 0;
};

}  // namespace ingot::exec::native
