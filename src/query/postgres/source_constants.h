#pragma once

#include "sql/tree.h"

namespace ingot::query {

/// A column of a FROM clause, and the text of each constant that its values may come from.
struct SourceColumn {
  std::string name;
  Strings constants;
};

/// Follows constants through VALUES, subqueries, unions, joins and `ctes`. The columns of stored
/// tables are left out, and so are constants that the query itself rounds.
std::vector<SourceColumn> source_constants(const sql::TableRef& from,
                                           const std::vector<sql::Cte>& ctes);

}  // namespace ingot::query
