#pragma once

#include <set>

#include "refresh/schedule/graph.h"
#include "storage/transaction.h"

namespace ingot::lineage {

/// The objects to which the rows of one table may have spread, as far as the catalog tells. It must
/// not outlive the catalog or the graph.
class Lineage {
 public:
  using Ids = std::vector<catalog::ObjectId>;

  Lineage(const catalog::Catalog& catalog, const refresh::Graph& graph, catalog::ObjectId table);

  /// The dynamic tables that read the table or once did, directly or not, in the graph's order.
  Ids downstream;
  /// Dropped tables that had the table's name.
  Ids predecessors;
  /// Other dropped tables: those that had the name of a table downstream, or that read or cloned
  /// any table of the lineage.
  Ids dropped;
  Ids clones;
  Ids streams;
  /// The base tables that the table is computed from.
  Ids origins;

  /// The tables of `downstream` in which columns of these names can only have come from the table.
  /// Empty if no table there keeps rows of its own, since finding out binds each definition.
  std::set<catalog::ObjectId> carrying(storage::Connection& connection,
                                       const Strings& columns) const;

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

}  // namespace ingot::lineage
