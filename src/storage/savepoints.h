#pragma once

#include "catalog/catalog.h"

namespace ingot::storage {

class Transaction;

/// A transaction's savepoints. DuckDB has none, so a rollback to one deletes the rows that were
/// written since, and writes again those that were removed.
class Savepoints {
 public:
  explicit Savepoints(Transaction& transaction) : transaction_(transaction) {}

  bool empty() const { return points_.empty(); }
  Strings names() const;
  void set(const std::string& name);
  /// A name means the latest savepoint that has it. These two end the savepoints after it.
  void release(const std::string& name);
  /// Returns false, having undone nothing, if the caller should begin the transaction anew instead.
  [[nodiscard]] bool roll_back_to(const std::string& name);

  /// Must be called before any row of the table is written.
  void before_write(catalog::ObjectId table);
  /// Records that a column's id is taken in storage, where a rollback leaves it.
  void note_column(catalog::ObjectId table, int column);
  /// Records a change to the table that cannot be undone; `action` is as in "refreshed t".
  void forbid_undo(catalog::ObjectId table, const std::string& action);

 private:
  /// The last addresses that the transaction's own rows had, and the next identity.
  struct Marks {
    int64_t live = -1;
    int64_t removed = -1;
    int64_t identity = 0;
  };

  struct Point {
    std::string name;
    bool had_snapshot = false;
    std::vector<catalog::Edit> edits;
    std::vector<catalog::Edit> deferred;
    size_t refreshes = 0;
    bool held_locks = false;
    /// For each table that has been written since.
    std::map<catalog::ObjectId, Marks> marks;
    std::map<catalog::ObjectId, std::string> irreversible;
  };

  Point& release_after(const std::string& name);
  std::string obstacle_to(const Point& point, const catalog::Catalog& then) const;
  void undo(Point& point, const catalog::Catalog& then);
  int64_t undo_rows(const catalog::Object& table, const Marks& marks);

  Transaction& transaction_;
  std::vector<Point> points_;
  std::map<catalog::ObjectId, int> last_columns_;
};

}  // namespace ingot::storage
