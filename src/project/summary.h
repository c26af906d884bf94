#pragma once

#include "query/system_views.h"

namespace ingot::project {

/// One row of what a run did.
struct RunAction {
  /// apply, load, refresh, task or check.
  std::string step;
  std::string name;
  std::string action;
  std::optional<storage::RowCounts> rows;
  std::optional<double> milliseconds;
  std::string detail;
};

/// What a project run did, or would do.
struct Summary {
  std::vector<RunAction> actions;
  /// What went wrong after the definitions were applied.
  std::vector<Error> errors;

  void add(const catalog::Catalog& catalog, const catalog::RefreshRecord& record);
  query::RowsBuilder rows() const;
};

}  // namespace ingot::project
