#pragma once

#include "server/postgres/answer.h"

namespace ingot::server::postgres {

/// A DECLARE statement.
struct Declaration {
  /// Unset for any other statement, such as a procedural block.
  static std::optional<Declaration> parse(sql::Cursor in);

  std::string name;
  std::string query;
  bool scrolls = false;
  bool outlives_commit = false;
};

/// One connection's cursors.
class Cursors {
 public:
  /// `depth` counts the savepoints that are set.
  void add(const Declaration& declaration, Fields fields, std::shared_ptr<RowStream> rows,
           size_t depth);
  /// Runs FETCH, MOVE or CLOSE; unset for any other statement.
  std::optional<Answer> run(sql::Cursor in);
  /// The columns of a FETCH; unset for any other statement.
  std::optional<Fields> describe(sql::Cursor in) const;
  bool contains(const std::string& name) const { return open_.contains(name); }
  bool empty() const { return open_.empty(); }
  void close(const std::string& name) { open_.erase(name); }
  void close_all() { open_.clear(); }

  /// Closes the cursors that this transaction has declared at `depth` or deeper.
  void roll_back(size_t depth);
  void release(size_t depth);
  void commit();

 private:
  struct Open {
    std::optional<duck::Row> go_to(int64_t target);

    Declaration declaration;
    Fields fields;
    std::shared_ptr<RowStream> rows;
    /// Unset once its transaction has committed.
    std::optional<size_t> depth;
    /// The first row is 1. Zero is before it, and one more than the last is after that.
    int64_t position = 0;
    bool is_exhausted = false;
  };

  const std::shared_ptr<Open>& named(sql::Cursor& in) const;

  std::map<std::string, std::shared_ptr<Open>> open_;
};

}  // namespace ingot::server::postgres
