#pragma once

#include "query/history/history.h"

namespace ingot::query {

/// The changes of a view that filters, projects, joins and unites tables. A row of the view is
/// identified by the rows that it comes from.
class ViewChanges {
 public:
  /// Throws for a view that does more.
  ViewChanges(Transaction& transaction, const catalog::Object& view, const access::Actor& reader,
              Offset use);

  const std::set<ObjectId>& tables() const { return tables_; }
  /// In the columns of `snowflake_changes`. The frontiers must have each of `tables`.
  sql::QueryPtr between(const catalog::Frontier& from, const catalog::Frontier& to,
                        ChangeKind kind) const;

 private:
  Transaction& transaction_;
  std::set<ObjectId> tables_;
  Fields fields_;
  /// The view's columns, and then those that identify a row.
  plan::PlanPtr rows_;
};

}  // namespace ingot::query
