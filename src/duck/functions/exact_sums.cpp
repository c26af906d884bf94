#include "duck/functions/exact_sums.h"

#include "base/exact_sum.h"
#include "duck/functions/row_function.h"

namespace ingot::duck {
namespace {

ExactSum& sum_in(duckdb_aggregate_state state) { return *reinterpret_cast<ExactSum*>(state); }

// No exception may pass through DuckDB's C interface.
template <typename Work>
void reporting_to(duckdb_function_info info, const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    duckdb_aggregate_function_set_error(info, error.what());
  }
}

template <void (ExactSum::*Add)(double, int64_t)>
void add_rows(duckdb_function_info info, duckdb_data_chunk input, duckdb_aggregate_state* states) {
  reporting_to(info, [&] {
    const Argument<double> values(input, 0);
    const Argument<int64_t> weights(input, 1);
    for (idx_t row = 0, size = duckdb_data_chunk_get_size(input); row < size; ++row) {
      if (values.is_usable(row) && weights.is_usable(row))
        (sum_in(states[row]).*Add)(values.at(row), weights.at(row));
    }
  });
}

void combine_sums(duckdb_function_info info, duckdb_aggregate_state* sources,
                  duckdb_aggregate_state* targets, idx_t count) {
  reporting_to(info, [&] {
    for (idx_t i = 0; i < count; ++i) sum_in(targets[i]).add(sum_in(sources[i]));
  });
}

void write_sums(duckdb_function_info info, duckdb_aggregate_state* states, duckdb_vector result,
                idx_t count, idx_t offset) {
  reporting_to(info, [&] {
    for (idx_t i = 0; i < count; ++i)
      Codec<Blob>::write(result, offset + i, {sum_in(states[i]).serialized()});
  });
}

void register_sum(duckdb_connection connection, const char* name,
                  duckdb_aggregate_update_t update) {
  const Owned<duckdb_aggregate_function, duckdb_destroy_aggregate_function> function(
      duckdb_create_aggregate_function());
  duckdb_aggregate_function_set_name(function.get(), name);
  for (const auto type : {Codec<double>::type, Codec<int64_t>::type})
    duckdb_aggregate_function_add_parameter(function.get(), LogicalType(type()).get());
  duckdb_aggregate_function_set_return_type(function.get(), LogicalType(Codec<Blob>::type()).get());
  duckdb_aggregate_function_set_special_handling(function.get());
  duckdb_aggregate_function_set_functions(
      function.get(), [](duckdb_function_info /*info*/) -> idx_t { return sizeof(ExactSum); },
      [](duckdb_function_info /*info*/, duckdb_aggregate_state state) { new (state) ExactSum(); },
      update, combine_sums, write_sums);
  duckdb_aggregate_function_set_destructor(function.get(),
                                           [](duckdb_aggregate_state* states, idx_t count) {
                                             for (idx_t i = 0; i < count; ++i)
                                               sum_in(states[i]).~ExactSum();
                                           });
  if (duckdb_register_aggregate_function(connection, function.get()) == DuckDBError)
    throw internal_error(std::string("DuckDB refused the function ") + name);
}

Blob exact_add(std::optional<Bytes> stored, Bytes more) {
  ExactSum sum = ExactSum::parse(more.value);
  if (stored) sum.add(ExactSum::parse(stored->value));
  return {sum.serialized()};
}

double exact_total(Bytes sum) { return ExactSum::parse(sum.value).rounded(); }

std::optional<double> exact_variance(Bytes sum, Bytes squares, int64_t count, int64_t divisor) {
  if (divisor <= 0) return std::nullopt;
  return ExactSum::variance(ExactSum::parse(sum.value), ExactSum::parse(squares.value), count,
                            divisor);
}

}  // namespace

RowFunctions exact_sum_functions() {
  return {row_function<exact_add>(kExactAdd), row_function<exact_total>(kExactTotal),
          row_function<exact_variance>(kExactVariance)};
}

void register_exact_sums(duckdb_connection connection) {
  register_sum(connection, kExactSum, add_rows<&ExactSum::add>);
  register_sum(connection, kExactSquares, add_rows<&ExactSum::add_square>);
}

}  // namespace ingot::duck
