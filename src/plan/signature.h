#pragma once

#include <functional>

#include "plan/stages.h"

/// Value numbering for plans: hashes that are equal where two plans compute the same thing,
/// whatever their column ids, their names and their other columns.
namespace ingot::plan {

/// If two nodes have the same `rows`, they give the same bag of rows over the columns whose hashes
/// they share.
struct Hashes {
  std::string rows;
  std::map<ColumnId, std::string> columns;
};

class Hasher {
 public:
  /// Gives the hashes of a Scan.
  using ScanHashes = std::function<Hashes(const Plan& scan)>;

  /// `salt` is whatever else the expressions' values depend on, such as the time zone.
  Hasher(const StagedPlan& plan, std::string salt, ScanHashes of_scan)
      : plan_(plan), salt_(std::move(salt)), of_scan_(std::move(of_scan)) {}

  /// The hashes of a node that is not correlated. Those of its columns cover their types too.
  Hashes of(const PlanPtr& node);

 private:
  /// The hashes of the enclosing queries' columns, and the depth of each enclosing recursion.
  using Scope = std::map<ColumnId, std::string>;

  Hashes visit(const PlanPtr& node, const Scope& outer);
  Hashes of_join(const Plan& node, const Scope& outer);
  Hashes of_positional(const Plan& node, Scope outer);
  Hashes of_dependent(const Plan& node, const Scope& outer);
  Hashes of_unary(const Plan& node, const Scope& outer);
  Hashes of_leaf(const Plan& node, const Scope& outer);

  const StagedPlan& plan_;
  std::string salt_;
  ScanHashes of_scan_;
  std::map<PlanPtr, Hashes> known_;
};

}  // namespace ingot::plan
