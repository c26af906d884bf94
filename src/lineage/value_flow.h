#pragma once

#include <set>

#include "catalog/catalog.h"
#include "sql/tree.h"

/// Following values through a query, from the columns that it reads to those that it gives.
namespace ingot::lineage {

/// A column of a table, or of what a pipe reads.
struct SourceColumn {
  catalog::ObjectId object = 0;
  std::string name;

  auto operator<=>(const SourceColumn&) const = default;
};
using Sources = std::set<SourceColumn>;

/// The columns of a query or of an item of its FROM clause, each with what flows into it.
struct Flows {
  struct Column {
    std::string name;
    Sources sources;
  };

  std::string alias;
  std::vector<Column> columns;
  /// Set if there are more columns, whose names only the data tells: what flows into those.
  std::optional<Sources> others;
  /// Set for a pipe's files, in which any name is a column.
  catalog::ObjectId pipe = 0;

  /// What flows into the column at `position` of `width`, which is called `name`.
  Sources at(size_t position, size_t width, const std::string& name) const;
};

enum class Following {
  AllValues,
  /// All but counts, which depend on their argument and tell none of its values.
  RevealedValues,
  /// Values that stay as they are. What is computed from a column has an empty SourceColumn.
  Copies,
};

struct FlowContext {
  const catalog::Catalog& catalog;
  /// The tables that the query reads. A clone among them may be read through its source.
  std::set<catalog::ObjectId> tables;
  Following following = Following::AllValues;
  /// The pipe whose files sql::kFiles stands for.
  catalog::ObjectId pipe = 0;
};

/// The flows of a prepared query, or of a pipe's SELECT. What only filters, joins, groups or orders
/// rows flows nowhere.
Flows flows_of(const sql::QueryPtr& query, const FlowContext& context);

}  // namespace ingot::lineage
