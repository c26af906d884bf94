#pragma once

#include "session/statements.h"

namespace ingot::session {

/// The stream of a SUBSCRIBE: a table's rows, and then its changes. Between batches it holds no
/// snapshot or lock, so a slow reader delays nobody. Its session must outlive it, and
/// runs nothing else while it is read.
class Subscription {
 public:
  Subscription(Context& context, const sql::Subscribe& statement);

  const Fields& fields() const { return fields_; }
  /// Whether it has given all that UNTIL VERSION asks for.
  bool has_ended() const;
  /// The changes of one or more whole versions, in order; unset if there are none within `wait`.
  /// If the session streams, the rows keep a snapshot until they are dropped.
  std::optional<Rows> next(Duration wait);

 private:
  sql::QueryPtr prepared(storage::Transaction& transaction, std::optional<catalog::Version> from,
                         catalog::Version to) const;
  bool await_change(Duration wait) const;
  void require_same_table(const catalog::Catalog& catalog) const;

  storage::Connection& connection_;
  SessionOptions options_;
  sql::Subscribe statement_;
  query::Environment environment_;
  ObjectPtr table_;
  std::shared_ptr<void> keeps_history_;
  Fields fields_;
  /// The version up to which the changes have been given; unset before the first rows.
  std::optional<catalog::TableState> given_;
  /// Whether a progress row is due. A stream without a snapshot begins with one, to be resumable.
  bool owes_mark_ = false;
  engine::ActivityRegistry::Work work_;
  std::optional<engine::ActivityRegistry::Registration> registration_;
};

}  // namespace ingot::session
