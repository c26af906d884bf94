#pragma once

#include "checks/checks.h"
#include "session/session.h"

namespace ingot::session {

/// What `ingot status` shows.
struct Status {
  /// One row for each table, sources before their consumers, and then for each task.
  Rows tables;
  checks::Findings findings;
  /// Each as "<table>: <what is wrong>".
  Strings problems;
};

Status status_of(Instance& instance, Session& session);

/// Something that is wrong with a table, a pipe or a task.
struct Problem {
  catalog::ObjectId object = 0;
  /// failed, broken, upstream_failed, cancelled, suspended, never_refreshed, stale, rejected_file,
  /// silent, unpublished, lagging or retained_wal.
  std::string kind;
  std::string message;
};

/// The problems that need someone's attention. Reads no table's rows.
std::vector<Problem> problems_of(storage::Transaction& transaction);

/// The number of rows in a contract table's quarantine; unset for a table that has none.
std::optional<int64_t> quarantined_beside(const catalog::Catalog& catalog,
                                          const catalog::Object& table);

/// Records why a server's last attempt at a pipe has failed. An empty message says that it works
/// again.
void set_pipe_fault(storage::Warehouse& warehouse, catalog::ObjectId pipe,
                    const std::string& message);

/// The tables that a dynamic table reads, with a contract's own steps passed over.
std::set<catalog::ObjectId> reported_sources(const catalog::Catalog& catalog,
                                             const refresh::Graph& graph, catalog::ObjectId table);

}  // namespace ingot::session
