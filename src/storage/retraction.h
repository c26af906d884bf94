#pragma once

#include "storage/filters/probes.h"
#include "storage/versions.h"

namespace ingot::storage {

/// Finds the stored copies of the rows that a consolidated change removes.
class Retraction {
 public:
  /// `change` must be a stored relation with the columns of `reading`.
  Retraction(Transaction& transaction, Reading reading, plan::PlanPtr change,
             plan::ColumnTypes types);

  /// How many rows the change removes, counting copies.
  int64_t rows() const { return rows_; }
  bool has_additions() const { return has_additions_; }
  /// Selects the addresses of exactly as many copies of each row as its weight says, if the table
  /// has them.
  sql::QueryPtr addresses() const;

 private:
  plan::PlanPtr near_removals(const Reading& reading, const plan::Columns& columns) const;
  plan::PlanPtr candidates(const Reading& addressed) const;

  Transaction& transaction_;
  Reading reading_;
  plan::PlanPtr change_;
  plan::ColumnTypes types_;
  int64_t rows_ = 0;
  bool has_additions_ = false;
  /// The few columns that best tell the removed rows apart. For large tables only.
  std::vector<Probe> probes_;
};

}  // namespace ingot::storage
