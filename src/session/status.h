#pragma once

#include "session/checks.h"

namespace ingot::session {

struct Status {
  /// One row for each table, sources before their consumers.
  Rows tables;
  Findings findings;
  /// Each as "<table>: <what is wrong>".
  Strings problems;
};

Status status_of(Instance& instance, Session& session);

struct Problem {
  catalog::ObjectId object = 0;
  /// failed, upstream_failed, cancelled, suspended, never_refreshed, stale, rejected_file,
  /// silent or unpublished.
  std::string kind;
  std::string message;
};

/// What needs someone's attention. Reads no table's rows.
std::vector<Problem> problems_of(engine::Transaction& transaction);

/// The rows in the quarantine beside a contract's table; unset for any other.
std::optional<int64_t> quarantined_beside(const catalog::Catalog& catalog,
                                          const catalog::Object& table);

}  // namespace ingot::session
