#pragma once

#include <deque>

#include "duck/vectors/transactions.h"
#include "engine/engine.h"
#include "engine/remote_workers.h"
#include "engine/spark/lowering.h"

namespace ingot::engine::spark {

/// The engine that runs on Spark. DuckDB keeps a schema-only copy of each table, and records which
/// Delta version is current. That record commits with the catalog, so a Delta commit whose
/// transaction did not commit is never read, and the next write undoes it.
class SparkEngine final : public Engine, private RowLocator, private RemoteWorkers {
 public:
  SparkEngine(LocalConnection& connection, Cluster& cluster)
      : connection_(connection), cluster_(cluster) {}

  void begin() override { connection_.begin(); }
  void commit() override { connection_.raw().commit(); }
  void roll_back() override { duck::roll_back(connection_.raw()); }
  void checkpoint() override;

  int64_t store(const std::string& temporary_table, const Source& rows) override;
  int64_t insert(const Insertion& insertion) override;
  int64_t remove(const Deletion& deletion) override;
  int64_t next_identity() override { return cluster_.next_identity(); }

  duck::Result run(const sql::Command& command) override;
  sql::QueryPtr collected(const sql::QueryPtr& query) override;
  void require_supported(const sql::QueryPtr& query) override;
  RemoteWorkers* remote_workers() override { return this; }

 private:
  /// A table's Delta folder and current Delta version.
  struct Stored {
    std::string folder;
    /// Negative until the table's first row is written.
    int64_t version = -1;
  };
  /// The Parquet files of a scratch table.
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

  Stored stored(const Strings& table);
  void set_stored(const Strings& table, const Stored& now);
  Fields fields_of(const Strings& table);
  /// Lowers `rows` to Spark's SQL, with the columns `names`, and has the worker perform `action` on
  /// them.
  Json send(const std::string& action, const Source& rows, const Strings& names, Json request);
  int64_t write(const std::string& action, const Strings& table, const Stored& from,
                const Source& rows, const Strings& names);
  void rewrite(const Strings& table, const Field& column, const sql::ExprPtr& value);
  duck::Result counted_rows(int64_t count);

  LocalConnection& connection_;
  Cluster& cluster_;
  std::map<std::string, Intermediate> intermediates_;
  std::vector<Scratch> shipped_;
  /// The files of the last few collected results, which queries may still be about to read.
  std::deque<Scratch> results_;
};

}  // namespace ingot::engine::spark
