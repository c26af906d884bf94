#pragma once

#include "ingest/postgres/column_types.h"
#include "ingest/sources/source.h"

namespace ingot::ingest {

/// The operation's name in a table's history, for the versions that replication writes.
inline constexpr const char* kReplicate = "REPLICATE";

/// Thrown where a replica cannot follow its table's changes, and needs a new snapshot.
struct Diverged : std::exception {
  Diverged(int64_t oid, std::string cause) : table(oid), reason(std::move(cause)) {}

  int64_t table;
  std::string reason;
};

/// One table of PostgreSQL, and its copy in the warehouse.
class Replica {
 public:
  /// `membership` is the table's entry in pg::Memberships. Throws if the name is that of a table
  /// with rows of its own.
  Replica(const SourceJob& job, const catalog::Catalog& catalog, pg::SourceTable source,
          sql::Name name, std::string membership);

  const pg::SourceTable& source() const { return source_; }
  const ColumnTypes& types() const { return types_; }
  /// Zero while there is no table.
  ObjectId id() const { return table_ ? table_->id : 0; }
  const std::string& name() const { return display_name_; }
  /// The table's column for each of the source's.
  std::vector<int> column_ids() const;
  bool has_had_snapshot() const { return !layout_.definition.empty(); }

  /// Why the replica cannot go on from changes alone, if `now` describes its source. Empty if it
  /// can.
  std::string staleness(const catalog::Catalog& catalog, const pg::SourceTable& now) const;

  /// Creates the table, or adds the columns that it lacks.
  void add_missing_columns(Transaction& transaction);
  /// Makes the table's columns and rows those of the snapshot that `client` reads. Only the
  /// difference is written. Returns what it has done to the columns, or nothing if it must be
  /// called again in a new transaction, as a column has been widened.
  std::optional<Strings> copy(Transaction& transaction, pg::Client& client);

 private:
  /// The source and the table as the last snapshot left them. It is the cursor of the table's
  /// SourcePosition.
  struct Layout {
    std::string definition;
    std::string storage;
    std::string column_versions;
    /// The id of each column, by its number in PostgreSQL.
    std::map<int, int> ids;
    Widenings widenings;
    /// A hash of the table's own columns, and its version.
    std::string shape;
    catalog::Version version = 0;

    static Layout read(const std::string& cursor);
    std::string text() const;
  };

  std::string definition_of(const pg::SourceTable& table) const;
  catalog::Column wanted_column(size_t index) const;
  const catalog::Column* counterpart(const catalog::Object& table, size_t index) const;
  Strings reshape(Transaction& transaction, catalog::Object& table) const;
  void save_layout(Transaction& transaction, const catalog::Object& table) const;

  const SourceJob& job_;
  pg::SourceTable source_;
  sql::Name name_;
  std::string display_name_ = name_.text();
  std::string membership_;
  catalog::ObjectPtr table_;
  Layout layout_;
  ColumnTypes types_;
};

/// Makes a replica an ordinary table, which keeps its rows.
void release_replica(Transaction& transaction, const SourceJob& job, ObjectId table);

}  // namespace ingot::ingest
