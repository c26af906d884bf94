#pragma once

#include <filesystem>

#include "sql/command.h"
#include "worker/worker.h"

namespace ingot::engine {

/// Work for `ingot executor`, on whichever machine of a cluster is free.
struct Errands {
  std::vector<worker::Json> list;
  /// Of the files that they read.
  int64_t bytes = 0;
};

/// The machines of a cluster, for what a query cannot say.
class Executors {
 public:
  virtual ~Executors() = default;

  /// One answer for each errand. Throws Unsupported if the executors cannot do them.
  virtual std::vector<worker::Json> run(Errands errands) = 0;
  /// Gives an empty scratch table its rows. Each errand also gets a "query" of a table like it, to
  /// write to the file "output".
  virtual void fill(const std::string& scratch, Errands errands) = 0;
  /// From now on the queries of a scratch table run on the cluster.
  virtual void spread(const std::string& scratch) = 0;
  /// As Parquet files, in no order.
  virtual void write_folder(const sql::QueryPtr& rows, const std::filesystem::path& folder) = 0;
};

}  // namespace ingot::engine
