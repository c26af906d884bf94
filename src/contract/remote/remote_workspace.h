#pragma once

#include "contract/materialize/workspace.h"
#include "engine/remote/session.h"
#include "storage/transaction.h"

namespace ingot::contract {

/// The Workspace of a session in a cloud warehouse. `transaction` is on a scratch warehouse.
class RemoteWorkspace final : public Workspace {
 public:
  RemoteWorkspace(storage::Transaction& transaction, engine::remote::Session& session, Time now)
      : session(session), transaction_(transaction), now_(now) {}

  /// The rows of the table that a user has named. Throws if there is none.
  sql::TablePtr table_named(const std::string& written);
  /// Resolves a query, in which any name but a CTE's is that of a table in the warehouse.
  QueryPtr prepared(const QueryPtr& query);
  /// The rows of a prepared query, as text.
  std::vector<duck::Row> rows_of(const QueryPtr& query);

  Fields describe(const QueryPtr& rows) override {
    return transaction_.connection().describe(rows);
  }
  Stored store(const QueryPtr& rows) override {
    return {sql::table(session.store(rows).local_name)};
  }
  /// Returns zeros in a rehearsal.
  std::vector<int64_t> counts(const QueryPtr& query) override;
  /// A cast that would change a value fails only when the returned query runs.
  QueryPtr losslessly_cast(const QueryPtr& rows, const Fields& wanted) override;
  QueryPtr lossless_union(const QueryPtr& first, const QueryPtr& second) override;

  engine::remote::Session& session;

 private:
  storage::Transaction& transaction_;
  Time now_;
  std::map<Strings, QueryPtr> tables_;
};

/// Marks prepared rows, so that they can be part of a query that is still to be prepared.
sql::TablePtr as_prepared_table(const QueryPtr& rows, const std::string& alias = "_rows");

}  // namespace ingot::contract
