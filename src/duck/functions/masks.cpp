#include "pii/masks.h"
#include "base/text.h"
#include "duck/functions.h"
#include "duck/handles.h"

namespace ingot::duck {
namespace {

void mask(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output,
          const char* variable, std::string (*masked)(const std::string&, std::string_view)) {
  const std::string secret = contract_variable(variable);
  const std::string check = pii::secret_check(variable);
  for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    const auto value = duckdb_data_chunk_get_column_count(input) == 2
                           ? text_at(duckdb_data_chunk_get_vector(input, 0), row)
                           : std::nullopt;
    if (!value) {
      set_null(output, row);
    } else if (text_at(duckdb_data_chunk_get_vector(input, 1), row) == check) {
      const std::string text = masked(secret, *value);
      duckdb_vector_assign_string_element_len(output, row, text.data(), text.size());
    } else {
      return duckdb_scalar_function_set_error(info, pii::changed_secret_message(variable).c_str());
    }
  }
}

}  // namespace

ScalarFunction hashing_function() {
  return {pii::kMaskByHash, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR,
          [](duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
            mask(info, input, output, pii::kSaltVariable, pii::hashed);
          }};
}

ScalarFunction encrypting_function() {
  return {pii::kMaskByEncryption, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR,
          [](duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
            mask(info, input, output, pii::kKeyVariable, pii::encrypted);
          }};
}

}  // namespace ingot::duck
