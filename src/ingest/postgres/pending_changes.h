#pragma once

#include <unordered_map>

#include "connectors/postgres/change_stream.h"
#include "ingest/postgres/replica.h"
#include "storage/writer.h"

namespace ingot::ingest {

/// A replica's changes that are not yet written, reduced to their net effect: stored rows that
/// leave, and rows that arrive. Throws Diverged for a change that the replica cannot follow.
class PendingChanges {
 public:
  explicit PendingChanges(const Replica& replica);

  void add(const pg::message::Change& change);
  void truncate();
  void write(Transaction& transaction) const;

 private:
  struct Arriving {
    duck::Row values;
    /// The leaving row that it replaces, if it is an update.
    uint32_t origin = duck::kNoRow;
    /// The columns whose values are those of that row.
    std::vector<size_t> unchanged;
  };

  duck::Cell value_of(const pg::Value& value, size_t column) const;
  duck::Row key_of(const pg::Tuple& tuple) const;
  /// Removes the row with this key, and returns what is known of it.
  Arriving take(const pg::Tuple& tuple);
  duck::RowBatch typed(Transaction& transaction, const std::vector<duck::Row>& rows,
                       const std::vector<size_t>& columns) const;
  void write_by_key(Transaction& transaction, storage::Writer& writer,
                    const std::vector<const Arriving*>& arriving, const duck::RowBatch& rows) const;
  Diverged missing_row() const {
    return {replica_.source().oid, "it lacks a row that has changed"};
  }

  const Replica& replica_;
  std::vector<size_t> all_columns_;
  /// All the columns, if the table has no key.
  std::vector<size_t> key_;
  bool has_key_;
  bool truncates_ = false;
  std::vector<duck::Row> leaving_;
  /// In order of arrival; unset for a row that a later change has removed.
  std::vector<std::optional<Arriving>> arriving_;
  std::unordered_multimap<std::string, size_t> arriving_by_key_;
};

}  // namespace ingot::ingest
