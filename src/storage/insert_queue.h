#pragma once

#include <condition_variable>

#include "storage/writer.h"

namespace ingot::storage {

/// Group commit: the small inserts that arrive while one commit is being flushed all go into the
/// next. Thread-safe.
class InsertQueue {
 public:
  /// Gives a statement's rows, in the transaction and on the thread of whoever writes them.
  using Source = std::function<std::optional<BatchRows>(Transaction&)>;

  /// Inserts and commits the rows, and returns the time of the commit. Unset, with nothing written,
  /// if the table is busy or has been altered, or if anything failed before the commit; the caller
  /// then runs its own transaction. `connection` must have no open transaction.
  std::optional<Time> insert(Connection& connection, const catalog::ObjectPtr& table,
                             const Source& source);

 private:
  struct Request {
    const catalog::ObjectPtr& table;
    const Source& source;
    bool is_finished = false;
    std::optional<Time> committed;
    std::exception_ptr failure;

    std::optional<Time> result() const;
  };

  static void write(Connection& connection, const std::vector<Request*>& requests);

  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<Request*> waiting_;
  bool is_writing_ = false;
};

}  // namespace ingot::storage
