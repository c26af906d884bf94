#pragma once

#include <set>

#include "refresh/graph.h"

namespace ingot::session {

/// Where the rows of one table may have gone, by the catalog.
class Reach {
 public:
  using Ids = std::vector<catalog::ObjectId>;

  Reach(const catalog::Catalog& catalog, const refresh::Graph& graph, catalog::ObjectId table);

  /// The dynamic tables that read it or once did, at any remove, in the graph's order.
  Ids downstream;
  /// Dropped tables that had its name, and other dropped ones that had theirs, or read or cloned
  /// any of them.
  Ids predecessors;
  Ids dropped;
  Ids clones;
  Ids streams;
  /// The plain tables that it is computed from.
  Ids origins;

  /// Those of `downstream` in which columns of these names can only be the table's own.
  std::set<catalog::ObjectId> carrying(const Strings& columns) const;

 private:
  bool has(catalog::ObjectId id) const;
  bool has_read_any(catalog::ObjectId id) const;
  void follow_consumers();
  void follow_dropped();
  void follow_sources(catalog::ObjectId id);

  const catalog::Catalog& catalog_;
  const refresh::Graph& graph_;
  catalog::ObjectId table_;
  std::set<catalog::ObjectId> reached_;
};

/// Whether a refresh leaves rows in the table that its sources no longer have.
bool keeps_own_rows(const catalog::Object& table);

}  // namespace ingot::session
