#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>

#include "duck/database.h"
#include "engine/activity.h"
#include "worker/worker.h"

/// Rows in Delta tables, run by Spark.
namespace ingot::engine::spark {

using worker::Json;
using Settings = std::map<std::string, std::string>;

inline constexpr const char* kTablesSuffix = ".tables";

/// A folder beside the tables, which every executor can reach. It goes with this.
using Scratch = std::shared_ptr<const std::filesystem::path>;

/// One Spark application for a warehouse, started when it is first needed.
class Cluster {
 public:
  /// `connection` is to a warehouse that is made for Spark.
  /// `live` is where a live session is served, if it is to be used.
  Cluster(duck::Connection& connection, const std::string& warehouse, Settings settings,
          std::string live);

  /// Marks a new warehouse as one for Spark.
  static void adopt(duck::Connection& connection, const Settings& settings);

  /// Calls take turns. One that adds rows gets and returns "next_identity".
  Json call(Json request, Activity& activity);
  Scratch new_scratch() const;
  /// Whether the tables are in the folder that is named after the warehouse, as those of a copy
  /// would be.
  bool has_usual_folder() const { return has_usual_folder_; }
  /// For a copy of the warehouse that is made first. Calls wait meanwhile.
  void copy_tables_for(const std::string& warehouse);

  const std::filesystem::path& folder() const { return folder_; }
  int64_t next_identity() const { return next_identity_; }
  /// An intermediate result of at most this many rows is also held by DuckDB.
  int64_t few_rows() const { return few_rows_; }
  /// A batch of files of at most this size is read by this process.
  int64_t few_bytes() const { return few_bytes_; }
  /// Where the executors have the program.
  std::string program() const;

 private:
  Settings settings_;
  std::string live_;
  std::filesystem::path folder_;
  Scratch own_folder_;
  bool has_usual_folder_ = true;
  int64_t few_rows_;
  int64_t few_bytes_;
  std::atomic<int64_t> next_identity_;
  std::timed_mutex turn_;
  std::unique_ptr<worker::Worker> worker_;
};

/// For spark.ingot.program to override. The default is ingot.
void set_default_program(const std::string& path);

/// A name that nothing else has.
std::string unique_name(const std::string& stem);

}  // namespace ingot::engine::spark
