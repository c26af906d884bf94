#pragma once

#include <deque>

#include "engine/duckdb/duckdb_engine.h"
#include "engine/remote_workers.h"
#include "engine/spark/cluster.h"
#include "engine/spark/lowering.h"
#include "engine/spark/table_registry.h"

namespace ingot::engine::spark {

/// The engine that runs on Spark.
///
/// A table's rows are those of one Delta version, less tombstones, and the recent rows that DuckDB
/// has. Small writes stay in DuckDB until they add up, so a small table never reaches Spark. Rows
/// in Delta have negative addresses.
///
/// The current Delta version commits with the catalog, so a Delta commit whose transaction did not
/// commit is never read, and the next write undoes it.
class SparkEngine final : public Engine, private RowLocator, private RemoteWorkers {
 public:
  SparkEngine(LocalConnection& connection, Cluster& cluster)
      : connection_(connection),
        cluster_(cluster),
        local_(connection, cluster.identities()),
        registry_(connection) {}

  void begin() override;
  void prepare_commit() override;
  void commit() override;
  void roll_back() override;
  void checkpoint() override;

  int64_t store(const std::string& temporary_table, const Source& rows) override;
  int64_t insert(const Insertion& insertion) override;
  int64_t remove(const Deletion& deletion) override;
  void relocate(const Strings& table, Placement placement) override;
  int64_t next_identity() override { return local_.next_identity(); }

  duck::Result run(const sql::Command& command) override;
  sql::QueryPtr collected(const sql::QueryPtr& query) override;
  void require_supported(const sql::QueryPtr& query) override;
  RemoteWorkers* remote_workers() override { return this; }

 private:
  /// Parquet files whose columns have the `plain_names`.
  struct Staged {
    Scratch folder;
    int64_t rows = 0;
  };
  /// The files of a scratch table.
  struct Intermediate {
    Scratch folder;
    bool has_local_copy;
  };

  Json location_of(const Strings& table) override;
  Json ship(const sql::QueryPtr& rows) override;

  std::vector<Json> run(RemoteTasks tasks) override;
  void fill(const std::string& scratch, RemoteTasks tasks) override;
  void distribute(const std::string& scratch) override;
  void write_folder(const sql::QueryPtr& rows, const std::filesystem::path& folder) override;
  /// A query for the rows of a scratch table, with the column names and types that its files have.
  sql::QueryPtr as_in_files(const std::string& scratch);

  duck::Result execute(const sql::QueryPtr& query);
  duck::Result execute(const sql::command::CreateTable& create);
  duck::Result execute(const sql::command::Drop& drop);
  duck::Result execute(const sql::command::AddColumn& add);
  duck::Result execute(const sql::command::RetypeColumn& retype);
  duck::Result execute(const sql::command::Insert& insert);
  duck::Result execute(const sql::command::Delete& deletion);
  duck::Result execute(const sql::command::CopyTo& copy);
  duck::Result execute(const sql::command::Explain& explain);
  template <typename Other>
  duck::Result execute(const Other& command) {
    return connection_.run(command);
  }

  Fields fields_of(const Strings& table);
  RemoteNeed need_of(const Source& rows) { return remote_need(connection_, *this, rows); }
  Statement lowered(const Source& rows, const Strings& names);
  /// Has the worker perform `action` on the statement's rows.
  Json send(const std::string& action, const Statement& rows, Json request);
  /// DuckDB can read the files if they have at most `most_read` rows.
  Staged stage_on_spark(const Source& rows, size_t width, int64_t most_read);
  /// A query for staged rows, with the names and types of `fields`.
  static sql::QueryPtr rows_in(const Staged& staged, const Fields& fields);
  int64_t count(const sql::QueryPtr& rows);

  // writes.cpp
  int64_t write(const std::string& action, const Strings& table, const DeltaTable& from,
                const Statement& rows);
  int64_t insert_by_size(const Strings& table, const Fields& fields, const Source& rows,
                         RemoteNeed need);
  int64_t remove_at(const Strings& table, const Source& addresses);
  int64_t remove_all(const Strings& table);
  void flush(const Strings& table);
  void rewrite(const Strings& table, const std::optional<Field>& column, const sql::ExprPtr& value);
  void gather(const Strings& table);

  LocalConnection& connection_;
  Cluster& cluster_;
  DuckDbEngine local_;
  TableRegistry registry_;
  /// How a written table's rows are best arranged: see `Insertion`.
  struct Arrangement {
    Strings order;
    Strings probed;
  };
  /// The tables that this transaction has written.
  std::map<Strings, Arrangement> written_;
  std::map<std::string, Intermediate> intermediates_;
  std::vector<Scratch> shipped_;
  /// The files of the last few collected results, which queries may still be about to read.
  std::deque<Scratch> results_;
};

}  // namespace ingot::engine::spark
