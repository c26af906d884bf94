#pragma once

#include <duckdb.h>

#include <memory>
#include <string>
#include <utility>

#include "duck/database.h"

namespace ingot::duck {

/// Owns one object of DuckDB's C API.
template <typename Raw, void (*Destroy)(Raw*)>
class Owned {
 public:
  explicit Owned(Raw raw = {}) : raw_(raw) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { Destroy(&raw_); }

  Raw get() const { return raw_; }
  Raw* out() { return &raw_; }

 private:
  Raw raw_;
};

class AppendedRows;
struct BoundQueries;
struct Connection::Handle : Owned<duckdb_connection, duckdb_disconnect> {
  std::shared_ptr<BoundQueries> bound_queries;
  std::shared_ptr<AppendedRows> appended_rows;
};

struct Result::Handle : Owned<duckdb_result, duckdb_destroy_result> {
  /// The next chunk, which the caller owns; null at the end. Throws if the query fails.
  duckdb_data_chunk fetch();
};
using Chunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;

using LogicalType = Owned<duckdb_logical_type, duckdb_destroy_logical_type>;

/// The deleter for C++ objects whose ownership passes to DuckDB.
template <typename T>
void destroy(void* data) {
  delete static_cast<T*>(data);
}

inline constexpr size_t kInlineBytes = sizeof(duckdb_string_t{}.value.inlined.inlined);

inline std::string_view view_of(const duckdb_string_t& text) {
  const size_t size = text.value.inlined.length;
  return {size <= kInlineBytes ? text.value.inlined.inlined : text.value.pointer.ptr, size};
}

/// Makes `value` a DuckDB string that does not own its bytes, and so may point into `text`. It is
/// written in place, since reading back bytes that were just stored stalls the processor.
inline void borrow(std::string_view text, duckdb_string_t& value) {
  value = {};
  value.value.inlined.length = static_cast<uint32_t>(text.size());
  if (text.size() <= kInlineBytes) {
    text.copy(value.value.inlined.inlined, text.size());
  } else {
    text.copy(value.value.pointer.prefix, sizeof(value.value.pointer.prefix));
    value.value.pointer.ptr = const_cast<char*>(text.data());
  }
}

inline std::optional<std::string_view> text_at(duckdb_vector texts, idx_t row) {
  if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(texts), row)) return std::nullopt;
  return view_of(static_cast<duckdb_string_t*>(duckdb_vector_get_data(texts))[row]);
}

inline void set_null(duckdb_vector vector, idx_t row) {
  if (!duckdb_vector_get_validity(vector)) duckdb_vector_ensure_validity_writable(vector);
  duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
}

/// Copies and frees a string that DuckDB allocated.
inline std::string take_string(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, duckdb_free);
  return text ? text : "";
}

}  // namespace ingot::duck
