#pragma once

#include "query/prepare.h"
#include "worker/worker.h"

/// Exchanging rows with Python as Parquet files: hooks, Delta and Iceberg.
namespace ingot::exchange {

using storage::Transaction;
using worker::Json;

struct TaskResult {
  /// Reads a scratch table with the task's rows. Null if there are none, or no new ones.
  sql::QueryPtr rows;
  /// The rows are those added since the given cursor, and do not replace the earlier ones.
  bool is_addition = false;
  std::string cursor;
  /// A hook has written its result itself.
  bool is_handled = false;
  /// The rows are a change since the given cursor: their last column is their weight.
  bool is_change = false;
};

/// Runs one request in a Python process of its own, and returns the answer. Throws on a failure, a
/// timeout or a cancellation.
Json ask(engine::Activity& activity, const Json& request);

/// Runs a hook or reads a Delta or Iceberg table. A hook gets `input`, and also the CTEs of `input`
/// that the task names as links. A reader takes no input, and gets the cursor of its last run.
TaskResult run_task(Transaction& transaction, Json task, const sql::QueryPtr& input = nullptr,
                    const std::string& cursor = "");

/// The task that reads a table. `format` is delta or iceberg.
Json reading_task(const std::string& format, const std::string& path);

/// A table's place as it is stored: a URL as it is, and a path made absolute from `folder`.
std::string open_table_place(const std::string& folder, const std::string& written);

/// Throws unless a table of the format can be at that path or URL.
void require_open_table_place(const std::string& format, const std::string& place,
                              Offset offset = kNoOffset);

void write_parquet(Transaction& transaction, const sql::QueryPtr& rows, const std::string& path);

/// Whether `write_parquet` has written this file.
bool is_own_parquet(Transaction& transaction, const std::string& path);

/// Casts 128-bit integers to decimals, which Parquet stores exactly.
sql::QueryPtr with_exact_numbers(Transaction& transaction, const sql::QueryPtr& rows);

/// Casts the columns to types that Delta and Iceberg have. Nothing is rounded.
sql::QueryPtr with_open_types(Transaction& transaction, const sql::QueryPtr& rows);

}  // namespace ingot::exchange
