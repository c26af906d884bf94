#include "engine/duckdb/duckdb_engine.h"

namespace ingot::engine {

void DuckDbEngine::begin() {
  has_inserted_ = false;
  local_.begin();
}

void DuckDbEngine::commit() {
  // Only writers commit one at a time, so only they may touch the identities, or skip DuckDB's own
  // storage for uncommitted rows.
  if (!has_inserted_) return local_.raw().commit();
  const int64_t next = identities_.save(local_.raw());
  duck::commit_alone(local_.raw());
  identities_.confirm(next);
}

int64_t DuckDbEngine::store(const std::string& temporary_table, const Source& rows) {
  return run(sql::command::CreateScratch{temporary_table, as_query(rows)}).count();
}

int64_t DuckDbEngine::insert(const Insertion& insertion) {
  identities_.load(local_.raw());
  has_inserted_ = true;
  return run(as_command(insertion)).count();
}

int64_t DuckDbEngine::next_identity() { return identities_.load(local_.raw()); }

int64_t DuckDbEngine::take_identities(int64_t count) {
  identities_.load(local_.raw());
  has_inserted_ = true;
  return identities_.take(count);
}

}  // namespace ingot::engine
