#pragma once

#include <duckdb.h>

#include "duck/database.h"

namespace ingot::duck {

/// Adds kTypeProbe and kFail to a database.
void register_functions(duckdb_database database);

/// Collects the reports of the probes that this thread binds while it lives.
class ProbeListener {
 public:
  explicit ProbeListener(ProbedTypes& probed);
  ProbeListener(const ProbeListener&) = delete;
  ProbeListener& operator=(const ProbeListener&) = delete;
  ~ProbeListener();
};

}  // namespace ingot::duck
