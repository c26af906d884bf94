#include "duck/vectors/internals.h"

#include "duck/functions.h"
#include "duck/registry.h"

namespace ingot::duck {
namespace {

Registry<RowBatch>& open_batches() {
  static auto& registry = *new Registry<RowBatch>();
  return registry;
}

void bind_batch(duckdb_bind_info info) {
  const std::optional<RowBatch> batch = open_batches().find(info);
  if (!batch) return duckdb_bind_set_error(info, "there is no such row batch");
  for (size_t i = 0; i < batch->width(); ++i) {
    duckdb::LogicalType type = batch->column(i).vector().GetType();
    duckdb_bind_add_result_column(info, ("v" + std::to_string(i)).c_str(),
                                  reinterpret_cast<duckdb_logical_type>(&type));
  }
  duckdb_bind_set_cardinality(info, batch->rows(), true);
  duckdb_bind_set_bind_data(info, new RowBatch(*batch), destroy<RowBatch>);
}

void start_batch(duckdb_init_info info) {
  duckdb_init_set_init_data(info, new size_t(0), destroy<size_t>);
}

void scan_batch(duckdb_function_info info, duckdb_data_chunk output) {
  const auto& batch = *static_cast<const RowBatch*>(duckdb_function_get_bind_data(info));
  size_t& next = *static_cast<size_t*>(duckdb_function_get_init_data(info));
  if (next == batch.rows()) return duckdb_data_chunk_set_size(output, 0);
  duckdb::DataChunk rows;
  slice_into(rows, batch, next);
  unwrapped(output).Append(rows);
  next += rows.size();
}

}  // namespace

RegisteredBatch::RegisteredBatch(RowBatch rows) : id_(open_batches().add(std::move(rows))) {}
RegisteredBatch::~RegisteredBatch() { open_batches().remove(id_); }

TableFunction row_batch_function() {
  return {kRowBatch, bind_batch, start_batch, nullptr, scan_batch};
}

}  // namespace ingot::duck
