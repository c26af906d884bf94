#pragma once

#include <functional>

#include "storage/warehouse.h"

/// Random pipelines, and their comparison with plain DuckDB.
namespace ingot::testing::property {

/// A node of a random query. Every relation has the columns k, v and s, so the shrinker can replace
/// a query with any of its inputs.
struct Relation {
  /// A table's name, or a query with <0>, <1>, ... for its inputs.
  std::string text;
  std::vector<Relation> inputs;

  std::string from_item() const;
  std::string query() const;
};

struct Definition {
  std::string name;
  Relation relation;
};

/// The statement of a step that closes the warehouse and opens it again.
inline constexpr std::string_view kReopen =
    "-- Close the warehouse, and open it again.\nCHECKPOINT";

/// Starts the statement of a step that chooses the executor, which plain DuckDB does not run.
inline constexpr std::string_view kSetExecutor = "SET executor = ";

/// A statement that both sides run, or else a refresh of one table or of all.
struct Step {
  std::string statement;
  /// For an INSERT: appended to the statement.
  Strings rows;
  std::string refreshed;

  std::string text() const;
};

/// One random test: base tables, dynamic tables over them, and a series of changes and refreshes.
struct Case {
  Strings tables;
  std::vector<Step> loads;
  std::vector<Definition> definitions;
  std::vector<Step> steps;
  /// Whether every table counts as large, so that semi-join reduction applies to its scans.
  bool reduces_scans = false;
  /// With few, the native executor has to hand over to statements in mid-refresh.
  size_t batch_values = storage::WarehouseOptions().most_batch_values;
  /// With little, indexes are refused and evicted.
  std::optional<size_t> index_memory;
  std::string time_zone = "UTC";

  std::string zone_setting() const;
  /// The case as a script for `ingot sql --dialect duckdb`.
  std::string script() const;
};

Case generate(uint64_t seed);

struct Outcome {
  /// What went wrong; empty if nothing did.
  std::string failure;
  int compared = 0;
  int compared_with_rows = 0;
  /// How many refreshes each executor did.
  std::map<std::string, int> executors;
  /// How many refreshes started from stored stages, and how many traces left out a source row.
  int reused = 0;
  int narrow_traces = 0;
  /// Plain DuckDB could not run the case to its end, or its tables grew too large.
  bool abandoned = false;
  /// Spark has no faithful translation of a definition, or of a value.
  bool refused = false;
  /// How many statements Spark ran. Each of them reads or writes a Delta table.
  int spark_statements = 0;
};
/// What is done to a case besides its steps.
enum class Variation {
  None,
  /// Before each refresh, a definition is edited.
  Redefining,
  /// Before each refresh, the case moves to a clone of its database, and the original is changed.
  Cloning,
  /// At the end, some rows are traced, and must follow from the traced source rows alone.
  Tracing
};

Outcome check(const Case& test, Variation variation = Variation::None);

/// A smaller case that still fails.
Case shrink(Case failing, const std::function<bool(const Case&)>& fails);

/// Shrinks the case of a failing seed, and returns its failure and script.
std::string report(uint64_t seed);

}  // namespace ingot::testing::property
