#pragma once

#include <duckdb.h>

#include <memory>
#include <string>
#include <utility>

#include "duck/result.h"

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

struct Result::Handle : Owned<duckdb_result, duckdb_destroy_result> {};

/// Copies and frees a string that DuckDB allocated.
inline std::string take_string(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, duckdb_free);
  return text ? text : "";
}

}  // namespace ingot::duck
