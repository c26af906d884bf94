#include "duck/result.h"

#include "base/error.h"
#include "base/text.h"
#include "duck/diagnosis.h"
#include "duck/handles.h"

namespace ingot::duck {
namespace {

std::string read_value(duckdb_type type, void* data, idx_t row) {
  switch (type) {
    case DUCKDB_TYPE_VARCHAR: return std::string(view_of(static_cast<duckdb_string_t*>(data)[row]));
    case DUCKDB_TYPE_BIGINT: return std::to_string(static_cast<int64_t*>(data)[row]);
    case DUCKDB_TYPE_BOOLEAN: return static_cast<bool*>(data)[row] ? "true" : "false";
    default: throw internal_error("a result column was not cast to text");
  }
}

}  // namespace

Result::Result(std::unique_ptr<Handle> handle) : handle_(std::move(handle)) {}
Result::Result(std::vector<Row> rows) : rows_(std::move(rows)) {}
Result::Result(Result&&) noexcept = default;
Result& Result::operator=(Result&&) noexcept = default;
Result::~Result() = default;

duckdb_data_chunk Result::Handle::fetch() {
  duckdb_data_chunk chunk = duckdb_fetch_chunk(get());
  if (const char* problem = chunk ? nullptr : duckdb_result_error(out()))
    throw diagnose(problem).at(kNoOffset);
  return chunk;
}

std::vector<Row> Result::next_rows() {
  std::vector<Row> rows = fetch_rows();
  if (observer_ && !observer_(rows)) observer_ = nullptr;
  return rows;
}

std::vector<Row> Result::fetch_rows() {
  if (!handle_) return std::exchange(rows_, {});
  const Chunk chunk(handle_->fetch());
  if (!chunk.get()) return {};
  const idx_t width = duckdb_data_chunk_get_column_count(chunk.get());
  std::vector<Row> rows(duckdb_data_chunk_get_size(chunk.get()), Row(width));
  for (idx_t column = 0; column < width; ++column) {
    duckdb_vector vector = duckdb_data_chunk_get_vector(chunk.get(), column);
    const duckdb_type type = duckdb_column_type(handle_->out(), column);
    void* data = duckdb_vector_get_data(vector);
    uint64_t* validity = duckdb_vector_get_validity(vector);
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (duckdb_validity_row_is_valid(validity, row)) {
        rows[row][column] = read_value(type, data, row);
      }
    }
  }
  return rows;
}

std::vector<Row> Result::all_rows() {
  std::vector<Row> rows;
  for (auto batch = next_rows(); !batch.empty(); batch = next_rows()) {
    for (auto& row : batch) rows.push_back(std::move(row));
  }
  return rows;
}

int64_t Result::count() { return as_integer(all_rows().at(0).at(0)); }

int64_t as_integer(const Cell& cell) { return parse_integer(cell.value_or("")).value_or(0); }

}  // namespace ingot::duck
