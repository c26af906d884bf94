#pragma once

#include "engine/local_connection.h"
#include "worker/worker.h"

namespace ingot::engine::spark {

/// The part of a physical table that is in Delta.
struct DeltaTable {
  std::string folder;
  /// Negative while all the rows are in the warehouse's file.
  int64_t version = -1;
  /// What the worker knows of the files, such as "bounds". Null for a table of format 2 that has
  /// not been written since.
  worker::Json statistics;

  bool exists() const { return version >= 0; }
  /// Whether each row has an address of its own. Rows of format 2 go by their identities.
  bool is_addressed() const { return statistics.is_object() && statistics["is_addressed"]; }
};

/// Records each table's current Delta version, and the rows of that version that have since been
/// deleted. Both commit with the catalog.
class TableRegistry {
 public:
  explicit TableRegistry(LocalConnection& connection) : connection_(connection) {}

  static void create(duck::Connection& connection);
  /// Brings a registry of format 2 to the present format.
  static void migrate(duck::Connection& connection);
  static void drop(duck::Connection& connection);

  /// Within a transaction the snapshot is fixed, so `find` caches what it reads.
  void begin_transaction() { known_.emplace(); }
  void end_transaction() { known_.reset(); }

  DeltaTable find(const Strings& table);
  /// The version of each Delta table, by its folder.
  std::map<std::string, int64_t> versions() const;
  void put(const Strings& table, const DeltaTable& delta);
  /// Leaves the table without a Delta part.
  void forget(const Strings& table);

  /// One column, with the addresses of the table's deleted rows.
  static sql::QueryPtr tombstones(const Strings& table);
  /// Returns how many of the addresses were new.
  int64_t add_tombstones(const Strings& table, const sql::QueryPtr& addresses) const;
  void clear_tombstones(const Strings& table) const;

 private:
  DeltaTable read(const Strings& table) const;

  LocalConnection& connection_;
  std::optional<std::map<Strings, DeltaTable>> known_;
};

/// A table without rows, in a folder that no other has had.
DeltaTable new_delta_table(const Strings& table);

}  // namespace ingot::engine::spark
