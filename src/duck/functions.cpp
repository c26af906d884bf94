#include "duck/functions.h"

#include <algorithm>
#include <numeric>

#include "duck/functions/exact_sums.h"
#include "duck/functions/python.h"
#include "duck/functions/row_function.h"
#include "duck/handles.h"
#include "duck/vectors/infallible.h"
#include "duck/vectors/interrupts.h"

namespace ingot::duck {
namespace {

// Thread-local is enough, because DuckDB binds on the calling thread.
thread_local ProbedTypes* current_probe = nullptr;

void report_types(duckdb_bind_info info) {
  if (!current_probe) return;
  std::vector<Type> types;
  for (idx_t i = 1; i < duckdb_scalar_function_bind_get_argument_count(info); ++i) {
    // DuckDB folds typeof to a constant for every type but that of a bare NULL.
    const std::string name = constant_argument(info, i);
    types.emplace_back(name.empty() ? "\"NULL\"" : name);
  }
  current_probe->reports.emplace_back(as_integer(constant_argument(info, 0)), std::move(types));
}

void return_true(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  std::fill_n(static_cast<bool*>(duckdb_vector_get_data(output)), duckdb_data_chunk_get_size(input),
              true);
}

void raise_message(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  duckdb_vector messages = duckdb_data_chunk_get_vector(input, 0);
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    if (const auto message = text_at(messages, row))
      return duckdb_scalar_function_set_error(info, std::string(*message).c_str());
    set_null(output, row);
  }
}

void next_numbers(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  auto& counter = *static_cast<std::atomic<int64_t>*>(duckdb_scalar_function_get_extra_info(info));
  const auto rows = static_cast<int64_t>(duckdb_data_chunk_get_size(input));
  auto* numbers = static_cast<int64_t*>(duckdb_vector_get_data(output));
  std::iota(numbers, numbers + rows, counter.fetch_add(rows));
}

void run_action(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const auto& action = *static_cast<Action*>(duckdb_scalar_function_get_extra_info(info));
  duckdb_vector argument = duckdb_data_chunk_get_vector(input, 0);
  const auto* values = static_cast<const int64_t*>(duckdb_vector_get_data(argument));
  auto* answers = static_cast<bool*>(duckdb_vector_get_data(output));
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row)
    answers[row] = duckdb_validity_row_is_valid(duckdb_vector_get_validity(argument), row) &&
                   action.run(values[row]);
}

/// `definition.arguments` is the type of the one argument, or DUCKDB_TYPE_INVALID for none.
void register_volatile(duckdb_connection connection, const ScalarFunction& definition,
                       void* state) {
  const Owned<duckdb_scalar_function, duckdb_destroy_scalar_function> function(
      duckdb_create_scalar_function());
  duckdb_scalar_function_set_name(function.get(), definition.name);
  if (definition.arguments != DUCKDB_TYPE_INVALID)
    duckdb_scalar_function_add_parameter(
        function.get(), LogicalType(duckdb_create_logical_type(definition.arguments)).get());
  duckdb_scalar_function_set_return_type(
      function.get(), LogicalType(duckdb_create_logical_type(definition.returns)).get());
  duckdb_scalar_function_set_volatile(function.get());
  duckdb_scalar_function_set_extra_info(function.get(), state, nullptr);
  duckdb_scalar_function_set_function(function.get(), definition.body);
  if (duckdb_register_scalar_function(connection, function.get()) == DuckDBError)
    throw internal_error(std::string("DuckDB refused the function ") + definition.name);
}

void register_python(duckdb_connection connection, const char* name) {
  const ScalarFunction definition = python_function();
  const Owned<duckdb_scalar_function, duckdb_destroy_scalar_function> function(
      duckdb_create_scalar_function());
  const LogicalType text(duckdb_create_logical_type(definition.arguments));
  duckdb_scalar_function_set_name(function.get(), name);
  duckdb_scalar_function_set_varargs(function.get(), text.get());
  duckdb_scalar_function_set_return_type(function.get(), text.get());
  duckdb_scalar_function_set_special_handling(function.get());
  if (name == std::string_view(kVolatilePython))
    duckdb_scalar_function_set_volatile(function.get());
  duckdb_scalar_function_set_function(function.get(), definition.body);
  make_interruptible(function.get());
  if (duckdb_register_scalar_function(connection, function.get()) == DuckDBError)
    throw internal_error(std::string("DuckDB refused the function ") + name);
}

void register_function(duckdb_connection connection, const TableFunction& definition) {
  const Owned<duckdb_table_function, duckdb_destroy_table_function> function(
      duckdb_create_table_function());
  duckdb_table_function_set_name(function.get(), definition.name);
  duckdb_table_function_add_parameter(
      function.get(), LogicalType(duckdb_create_logical_type(DUCKDB_TYPE_BIGINT)).get());
  duckdb_table_function_set_bind(function.get(), definition.bind);
  duckdb_table_function_set_init(function.get(), definition.start);
  if (definition.start_thread)
    duckdb_table_function_set_local_init(function.get(), definition.start_thread);
  duckdb_table_function_set_function(function.get(), definition.read);
  if (duckdb_register_table_function(connection, function.get()) == DuckDBError)
    throw internal_error(std::string("DuckDB refused the function ") + definition.name);
}

void register_function(duckdb_connection connection, const ScalarFunction& definition) {
  const auto& [name, arguments, returns, body, bind, can_fail] = definition;
  const Owned<duckdb_scalar_function, duckdb_destroy_scalar_function> function(
      duckdb_create_scalar_function());
  const LogicalType argument(duckdb_create_logical_type(arguments));
  const LogicalType result(duckdb_create_logical_type(returns));
  duckdb_scalar_function_set_name(function.get(), name);
  duckdb_scalar_function_set_varargs(function.get(), argument.get());
  duckdb_scalar_function_set_return_type(function.get(), result.get());
  duckdb_scalar_function_set_function(function.get(), body);
  if (bind) duckdb_scalar_function_set_bind(function.get(), bind);
  if (!can_fail) return register_infallible(connection, function.get());
  if (duckdb_register_scalar_function(connection, function.get()) == DuckDBError) {
    throw internal_error(std::string("DuckDB refused the function ") + name);
  }
}

}  // namespace

std::string constant_argument(duckdb_bind_info info, idx_t index) {
  Owned<duckdb_client_context, duckdb_destroy_client_context> context;
  duckdb_scalar_function_get_client_context(info, context.out());
  const Owned<duckdb_expression, duckdb_destroy_expression> argument(
      duckdb_scalar_function_bind_get_argument(info, index));
  Owned<duckdb_value, duckdb_destroy_value> value;
  const Owned<duckdb_error_data, duckdb_destroy_error_data> problem(
      duckdb_expression_fold(context.get(), argument.get(), value.out()));
  return value.get() ? take_string(duckdb_get_varchar(value.get())) : "";
}

void register_functions(duckdb_database database, std::atomic<int64_t>& counter,
                        std::vector<Action>& actions) {
  Owned<duckdb_connection, duckdb_disconnect> connection;
  if (duckdb_connect(database, connection.out()) == DuckDBError)
    throw internal_error("could not connect to DuckDB");
  register_function(connection.get(),
                    {kTypeProbe, DUCKDB_TYPE_ANY, DUCKDB_TYPE_BOOLEAN, return_true, report_types});
  register_function(connection.get(),
                    {kFail, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_SQLNULL, raise_message});
  register_function(connection.get(), key_filter_function());
  register_function(connection.get(), quotient_function());
  register_function(connection.get(), hashing_function());
  register_function(connection.get(), encrypting_function());
  register_function(connection.get(), debezium_function());
  register_function(connection.get(), feed_function());
  register_function(connection.get(), row_batch_function());
  register_volatile(connection.get(),
                    {kNextNumber, DUCKDB_TYPE_INVALID, DUCKDB_TYPE_BIGINT, next_numbers}, &counter);
  for (auto& action : actions)
    register_volatile(connection.get(),
                      {action.name, DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_BOOLEAN, run_action}, &action);
  for (const char* name : {kPython, kVolatilePython}) register_python(connection.get(), name);
  register_row_functions(connection.get());
  register_exact_sums(connection.get());
}

ProbeListener::ProbeListener(ProbedTypes& probed) { current_probe = &probed; }
ProbeListener::~ProbeListener() { current_probe = nullptr; }

}  // namespace ingot::duck
