#pragma once

#include "refresh/schedule/refresher.h"

/// Checks for anti-patterns in a pipeline.
namespace ingot::checks {

using catalog::Kind;
using catalog::Object;
using catalog::ObjectId;
using catalog::ObjectPtr;

/// One problem that a check has found.
struct Finding {
  enum class Severity { Warning, Error };

  /// Stable: scripts may rely on it.
  std::string code;
  std::string message;
  std::string remedy;
  Severity severity = Severity::Warning;
};
using Findings = std::vector<Finding>;

/// The checks that need only the definitions, and read no rows.
Findings check_definition(storage::Transaction& transaction, refresh::Refresher& refresher,
                          ObjectId table);
/// Finds LEFT JOINs whose right side looks like a lookup table, but has repeated keys. Reads that
/// table's rows.
Findings check_fan_outs(storage::Transaction& transaction, refresh::Refresher& refresher,
                        ObjectId table);
/// Finds the policies of what `query` reads that the table which stores its rows does not have.
Findings check_exposure(storage::Transaction& transaction, const Object& table,
                        const catalog::Definition& query);
/// Finds WHERE conditions that turn a LEFT JOIN into an inner join.
Findings check_left_joins(const std::string& table, const sql::QueryPtr& definition);

}  // namespace ingot::checks
