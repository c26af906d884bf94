#pragma once

#include "duck/vectors/internals.h"

namespace duckdb {
class DuckTableEntry;
class RowGroupSegmentTree;
}  // namespace duckdb

namespace ingot::duck {

/// The small batches that one connection has appended to tables.
///
/// DuckDB copies a transaction's rows into storage of its own, and at the commit into the table. A
/// batch that no statement reads skips the first copy: it is pending here until the commit. It is
/// then kept a little longer, since indexes are about to read it.
class AppendedRows {
 public:
  /// A committed batch, and the address of its first row.
  struct Placed {
    RowBatch rows;
    int64_t first = 0;
    /// A checkpoint that moves rows replaces the tree, and so invalidates `first`.
    duckdb::weak_ptr<duckdb::RowGroupSegmentTree> row_groups;
    size_t bytes = 0;
  };

  static AppendedRows& of(Connection& connection);
  explicit AppendedRows(duckdb::ClientContext& context) : context_(context) {}

  /// `rows` has the table's columns and types.
  void append(duckdb::DuckTableEntry& table, RowBatch rows);
  /// The table's pending batch, which is then all that the transaction has appended to it; or null.
  const RowBatch* pending(duckdb::DuckTableEntry& table) const;
  /// The table's last batch, if it is kept and has the addresses from `start` up to `end`.
  const Placed* recent(duckdb::DuckTableEntry& table, int64_t start, int64_t end) const;

  /// Hands pending rows to the transaction's own storage, where statements see them.
  void flush();
  void flush(duckdb::DuckTableEntry& table);
  void discard() { pending_.clear(); }
  /// Appends pending rows to their tables, and runs `commit`; see `commit_alone`.
  void commit_with(const std::function<void()>& commit);

 private:
  void append_locally(duckdb::DuckTableEntry& table, const RowBatch& rows);
  Placed place(duckdb::DuckTableEntry& table, const RowBatch& rows);

  duckdb::ClientContext& context_;
  std::map<duckdb::DuckTableEntry*, RowBatch> pending_;
  std::map<const duckdb::DuckTableEntry*, Placed> recent_;
};

}  // namespace ingot::duck
