#pragma once

#include "server/http/results.h"
#include "server/monitor.h"

namespace ingot::server {

/// One request of the Studio: who has sent it, and a session in which to answer it.
class StudioRequest {
 public:
  StudioRequest(session::Instance& served, const session::SessionOptions& options,
                const Monitor& watcher);

  /// Throws unless the login sees such a table.
  catalog::ObjectPtr table(catalog::ObjectId id) const;
  Strings name_of(const catalog::Object& object) const;
  /// The first rows of a statement in DuckDB's dialect, run with the login's privileges. Throws as
  /// the statement does.
  KeptRows rows_of(const std::string& statement, size_t most_rows = 1000);
  KeptRows rows_of(const sql::QueryPtr& query, size_t most_rows = 1000);
  /// Like `rows_of`, but as JSON, in which an error takes the place of the rows.
  Json rows_or_error(const sql::QueryPtr& query, size_t most_rows = 1000);

  session::Instance& instance;
  const Monitor& monitor;
  const session::SessionOptions login;
  const access::Rights rights;
  /// What the login may see of the catalog.
  const catalog::Catalog catalog;
  Strings remarks;
  session::Session session;
};

}  // namespace ingot::server
