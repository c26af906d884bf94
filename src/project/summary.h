#pragma once

#include "query/system_views.h"

namespace ingot::project {

/// One row of what a run did.
struct Deed {
  /// apply, load, refresh or check.
  std::string step;
  std::string name;
  std::string action;
  std::optional<engine::RowCounts> rows;
  std::optional<double> milliseconds;
  std::string detail;
};

struct Summary {
  std::vector<Deed> deeds;
  /// What went wrong after the definitions were applied.
  std::vector<Error> errors;

  void add(const catalog::Catalog& catalog, const catalog::RefreshRecord& record);
  query::RowsBuilder rows() const;
};

}  // namespace ingot::project
