#pragma once

#include "session/statements.h"

/// Anti-patterns in a pipeline.
namespace ingot::session {

struct Finding {
  enum class Severity { Warning, Error };

  /// Stable: scripts may rely on it.
  std::string code;
  std::string message;
  std::string remedy;
  Severity severity = Severity::Warning;
};
using Findings = std::vector<Finding>;

/// What can be told from the definitions alone.
Findings check_definition(engine::Transaction& transaction, refresh::Refresher& refresher,
                          ObjectId table);
/// LEFT JOINs whose right side looks like a lookup, and has repeated keys.
Findings check_fan_outs(engine::Transaction& transaction, refresh::Refresher& refresher,
                        ObjectId table);
/// Conditions that undo a LEFT JOIN.
Findings check_left_joins(const std::string& table, const sql::QueryPtr& definition);

/// For a table that has just been created. Throws for a finding that is an error.
void report_findings(Context& context, ObjectId table, Offset offset);
void report_fan_outs(Context& context, ObjectId table, Offset offset);

}  // namespace ingot::session
