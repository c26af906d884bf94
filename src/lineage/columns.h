#pragma once

#include "lineage/value_flow.h"
#include "storage/transaction.h"

/// Column lineage: which columns' values flow into which.
namespace ingot::lineage {

struct ColumnEdge {
  catalog::ObjectId table = 0;
  std::string column;
  SourceColumn source;
  /// The task or the pipe that writes the column; zero if the table's own definition does.
  catalog::ObjectId writer = 0;

  auto operator<=>(const ColumnEdge&) const = default;
};
using ColumnEdges = std::set<ColumnEdge>;

/// What flows from a query into the columns of the table or the view that has its rows.
ColumnEdges edges_into(storage::Transaction& transaction, const catalog::Object& relation,
                       const catalog::Definition& query,
                       Following following = Following::AllValues);

/// What flows into a view or a dynamic table from the tables that its definition reads.
ColumnEdges edges_of_definition(storage::Transaction& transaction, const catalog::Object& object,
                                Following following = Following::AllValues);

/// The edges that a view, a dynamic table, a pipe or a task makes. They lead through views, and
/// through a contract's hidden tables. Throws if its definition no longer binds.
ColumnEdges edges_made_by(storage::Transaction& transaction, const catalog::Object& object);

/// The rows of sys.column_lineage among the objects of `visible`. `warn` is told of each object
/// that is left out, as its definition does not bind.
sql::QueryPtr column_lineage_rows(
    storage::Transaction& transaction, const catalog::Catalog& visible,
    const std::function<bool(const catalog::Object&)>& may_read_definition,
    const std::function<void(const std::string&)>& warn);

}  // namespace ingot::lineage
