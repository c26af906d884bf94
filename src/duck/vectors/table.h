#pragma once

#include "duck/database.h"

namespace ingot::duck {

/// A row's place in its table: DuckDB's rowid. A checkpoint may renumber rows, but never while a
/// transaction that has opened a Table lasts. A transaction's own rows come after all others.
using Address = int64_t;
/// Always in rising order, and without repeats.
using Addresses = std::vector<Address>;

struct AddressRange {
  Address start = 0;
  Address end = 0;
};

/// Identifies a table's storage, to tell later whether its row addresses still hold. It keeps
/// nothing of the table alive.
class Generation {
 public:
  enum class Change {
    None,
    /// A checkpoint has rewritten the table, and may have renumbered its rows.
    Checkpointed,
    /// It is another table, or an altered one.
    Replaced,
  };

  Change since(const Generation& earlier) const;
  /// Whether DuckDB has let go of the table.
  bool is_gone() const;

 private:
  friend class Table;
  struct Pointers;
  std::shared_ptr<const Pointers> pointers_;
};

/// The schema and name of each table and view in the connection's default database. Unlike
/// `duckdb_tables()`, it does not make DuckDB parse all of its own views.
std::vector<Strings> relation_names(Connection& connection);

/// Direct access to the storage of a table, which must have no constraints. One that is read by
/// address must never be updated in place. A Table is valid until the connection's transaction ends
/// or alters it.
class Table {
 public:
  using Positions = RowBatch::Positions;
  /// Gets some rows, which are valid during the call only, and the address of the first.
  using Visitor = std::function<void(const RowBatch&, Address)>;

  /// `name` is a schema and a table of the connection's default database.
  Table(Connection& connection, const Strings& name);

  Positions positions(const Strings& columns) const;
  Generation generation() const;
  /// DuckDB's estimate; zero if it has none.
  int64_t distinct_count(size_t position) const;

  /// Each column of `rows` is cast to the type of the one that `columns` names. Others get NULL.
  void append(const Strings& columns, const RowBatch& rows);
  /// `rows` has the table's columns, in order.
  void append(const RowBatch& rows);
  /// Returns how many of the rows were there to remove.
  int64_t remove(const Addresses& addresses);

  /// The end of the rows that were committed before the snapshot, deleted or not.
  Address committed_end() const;
  std::vector<AddressRange> row_groups() const;
  /// The least and the greatest value in a row group, as Column::integers gives them; unset if
  /// they are not known.
  std::optional<std::pair<Int128, Int128>> bounds(size_t position, AddressRange row_group) const;

  /// Visits every row in a committed range, even those that are deleted.
  void scan(const Positions& positions, AddressRange range, const Visitor& visit) const;
  /// The rows that the transaction has appended and not removed.
  Addresses uncommitted() const;
  /// Those of the committed rows that the transaction sees.
  Addresses visible(const Addresses& addresses) const;
  /// Those of the committed rows that no transaction sees, or ever will.
  Addresses dead(const Addresses& addresses) const;
  /// Reads committed rows, even deleted ones, and `uncommitted` rows.
  RowBatch fetch(const Positions& positions, const Addresses& addresses) const;
  /// About how many rows could be scanned in the time that `fetch` takes.
  static int64_t fetch_cost(std::span<const Address> addresses);

 private:
  struct Storage;
  std::shared_ptr<Storage> storage_;
};

}  // namespace ingot::duck
