#include "duck/functions/row_function.h"

namespace ingot::duck {
namespace {

void register_row_function(duckdb_connection connection, const RowFunction& definition) {
  const Owned<duckdb_scalar_function, duckdb_destroy_scalar_function> function(
      duckdb_create_scalar_function());
  duckdb_scalar_function_set_name(function.get(), definition.name);
  for (const auto type : definition.parameters)
    duckdb_scalar_function_add_parameter(function.get(), LogicalType(type()).get());
  duckdb_scalar_function_set_return_type(function.get(), LogicalType(definition.result()).get());
  duckdb_scalar_function_set_special_handling(function.get());
  duckdb_scalar_function_set_function(function.get(), definition.body);
  if (duckdb_register_scalar_function(connection, function.get()) == DuckDBError)
    throw internal_error(std::string("DuckDB refused the function ") + definition.name);
}

}  // namespace

duckdb_logical_type Codec<JsonText>::type() {
  duckdb_logical_type json = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
  duckdb_logical_type_set_alias(json, "JSON");
  return json;
}

idx_t start_list(duckdb_vector lists, idx_t row, idx_t size) {
  const idx_t first = duckdb_list_vector_get_size(lists);
  if (duckdb_list_vector_reserve(lists, first + size) == DuckDBError)
    throw invalid("this array is too long");
  duckdb_list_vector_set_size(lists, first + size);
  static_cast<duckdb_list_entry*>(duckdb_vector_get_data(lists))[row] = {first, size};
  return first;
}

void register_row_functions(duckdb_connection connection) {
  for (const auto group :
       {text_functions, similarity_functions, binary_functions, number_functions,
        number_format_functions, time_format_functions, time_reading_functions, variant_functions,
        variant_tree_functions, identifier_functions, distribution_functions, array_functions,
        postgres_functions, singdata_functions, exact_sum_functions}) {
    for (const auto& function : group()) register_row_function(connection, function);
  }
}

}  // namespace ingot::duck
