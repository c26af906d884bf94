#pragma once

#include <duckdb.h>

#include "duck/database.h"

namespace ingot::duck {

/// The definition of a scalar function that takes any number of arguments of one type.
struct ScalarFunction {
  const char* name;
  duckdb_type arguments;
  duckdb_type returns;
  duckdb_scalar_function_t body;
  duckdb_scalar_function_bind_t bind = nullptr;
  bool can_fail = true;
};

ScalarFunction key_filter_function();
ScalarFunction quotient_function();
ScalarFunction hashing_function();
ScalarFunction encrypting_function();
ScalarFunction debezium_function();
ScalarFunction python_function();
/// The definition of a table function that takes one BIGINT.
struct TableFunction {
  const char* name;
  duckdb_table_function_bind_t bind;
  duckdb_table_function_init_t start;
  duckdb_table_function_init_t start_thread;
  duckdb_table_function_t read;
};

TableFunction feed_function();
TableFunction row_batch_function();
/// The value of a constant argument, as text. For use in a bind callback.
std::string constant_argument(duckdb_bind_info info, idx_t index);

/// Adds Ingot's own functions to a database.
void register_functions(duckdb_database database, std::atomic<int64_t>& counter,
                        std::vector<Action>& actions);

/// For its lifetime, collects into `probed` the reports of the type probes that this thread binds.
class ProbeListener {
 public:
  explicit ProbeListener(ProbedTypes& probed);
  ProbeListener(const ProbeListener&) = delete;
  ProbeListener& operator=(const ProbeListener&) = delete;
  ~ProbeListener();
};

}  // namespace ingot::duck
