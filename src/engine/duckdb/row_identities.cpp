#include "engine/duckdb/row_identities.h"

namespace ingot::engine {

int64_t RowIdentities::load(duck::Connection& connection) {
  const std::scoped_lock lock(loading_);
  if (!is_loaded_) counter_ = connection.run("SELECT nextval('_ingot.row_ids')").count();
  is_loaded_ = true;
  return counter_;
}

int64_t RowIdentities::save(duck::Connection& connection) {
  // Moving the sequence takes a statement, so it is moved far enough for many commits.
  constexpr int64_t kReserve = 100'000;
  if (!is_loaded_ || counter_ <= saved_) return saved_;
  const int64_t next = counter_ + kReserve;
  connection.run("SELECT setval('_ingot.row_ids', " + std::to_string(next) + ", false)");
  return next;
}

}  // namespace ingot::engine
