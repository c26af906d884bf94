#pragma once

// The library is built without assertions, and its inline functions must agree with it.
#ifndef NDEBUG
#define NDEBUG
#endif
#include <cassert>

#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>

#include "duck/diagnosis.h"
#include "duck/handles.h"

/// What the sources of this folder share. They alone use DuckDB's C++ interface, which changes
/// between releases and takes long to compile.
namespace ingot::duck {

/// In the pinned release, each handle of the C interface is the address of its C++ object.
inline duckdb::Connection& unwrapped(duckdb_connection connection) {
  return *reinterpret_cast<duckdb::Connection*>(connection);
}
inline duckdb::DataChunk& unwrapped(duckdb_data_chunk chunk) {
  return *reinterpret_cast<duckdb::DataChunk*>(chunk);
}
inline duckdb::ClientContext& context_of(Connection& connection) {
  return *unwrapped(connection.handle().get()).context;
}

/// Runs `work`, and turns DuckDB's exceptions into Error.
template <typename Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& fault) {
    throw diagnose(fault.what()).at(kNoOffset);
  }
}

const duckdb::LogicalType& logical_type(const Type& type);
bool is_supported(const duckdb::LogicalType& type);
/// Returns `values`, or throws `needs_statements` if one of their types is not supported.
RowBatch comparable(RowBatch values);
Column cast_to(const Column& column, const duckdb::LogicalType& type);

/// Makes `chunk` refer to the rows of `batch` from `first` on, as many as a chunk holds.
void slice_into(duckdb::DataChunk& chunk, const RowBatch& batch, size_t first);

/// Builds a RowBatch from copies of chunks.
class BatchBuilder {
 public:
  BatchBuilder(const duckdb::vector<duckdb::LogicalType>& types, size_t expected_rows);

  void add(const duckdb::DataChunk& chunk);
  void add(const duckdb::DataChunk& chunk, const duckdb::SelectionVector& chosen, size_t count);
  size_t rows() const { return rows_; }
  RowBatch finish();

 private:
  std::vector<duckdb::Vector> vectors_;
  size_t rows_ = 0;
};

}  // namespace ingot::duck
