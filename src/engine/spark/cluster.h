#pragma once

#include <filesystem>
#include <map>

#include "duck/database.h"
#include "engine/activity.h"
#include "engine/duckdb/row_identities.h"
#include "engine/engine.h"
#include "engine/spark/connections.h"

/// The engine that stores rows in Delta tables and computes them on Spark.
namespace ingot::engine::spark {

using worker::Json;
using Settings = std::map<std::string, std::string>;

/// A temporary folder, which is removed with the last copy of the pointer. Every executor can reach
/// it, or else the worker mirrors it in the tables' bucket.
using Scratch = std::shared_ptr<const std::filesystem::path>;

/// One Spark application for a warehouse, started when it is first needed.
class Cluster final : public Backend {
 public:
  /// `connection` is to a warehouse that was made for Spark. `live` is the address of the caller's
  /// own Spark session, or empty to start one.
  Cluster(duck::Database& database, duck::Connection& connection, const std::string& warehouse,
          Settings settings, std::string live);

  /// Marks an embedded warehouse as one for Spark. This and the next two work in the connection's
  /// transaction.
  static void adopt(duck::Connection& connection, const Settings& settings);
  /// Brings a warehouse of format 2 to the present format.
  static void migrate(duck::Connection& connection);
  /// Marks a warehouse as one for the embedded engine again.
  static void release(duck::Connection& connection);

  /// Sends a request to the Spark worker and waits for its answer.
  Json call(Json request, Activity& activity);
  Scratch new_scratch() const;
  Capabilities capabilities() const override { return {.most_local_bytes = few_bytes_}; }
  std::unique_ptr<Engine> connect(LocalConnection& local) override;
  void separate_copy(duck::Connection& connection, const std::string& database) const override;
  void copy_rows_for(const std::string& warehouse, Activity& activity) override;

  /// Whether a Delta table may ever have been written.
  bool has_folder() const { return is_in_bucket() || std::filesystem::exists(folder_); }
  bool is_in_bucket() const { return folder_ != local_folder_; }
  /// Where an executor writes a file that Spark will read as `path`, which is in a Scratch.
  std::string shared_path(const std::filesystem::path& path) const;
  void clear_scratch() const;
  RowIdentities& identities() { return identities_; }
  /// An intermediate result of at most this many rows is also copied into DuckDB.
  int64_t few_rows() const { return few_rows_; }
  /// DuckDB keeps at most this many of a table's rows, and as many tombstones.
  int64_t local_rows() const { return local_rows_; }
  /// Ingot's program on the executors: its "path", and whether it "is_shipped" to them from there.
  Json program() const;

 private:
  Settings settings_;
  /// The folder of the Delta tables, or its URL.
  std::string folder_;
  /// Equal to `folder_`, unless that is in a bucket; then a local folder for scratch files and the
  /// log.
  std::filesystem::path local_folder_;
  Scratch own_folder_;
  int64_t few_rows_;
  int64_t local_rows_;
  int64_t few_bytes_;
  RowIdentities identities_;
  std::unique_ptr<Connections> connections_;
};

/// Sets the program that executors run unless spark.ingot.program names another. The default is
/// ingot.
void set_default_program(const std::string& path);

}  // namespace ingot::engine::spark
