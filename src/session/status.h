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

}  // namespace ingot::session
