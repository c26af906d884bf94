#include "engine/backends.h"

#include "engine/duckdb/duckdb_engine.h"
#include "engine/spark/cluster.h"

namespace ingot::engine {

std::optional<EngineKind> engine_named(const std::string& name) {
  const std::string chosen = name.empty() ? contract_variable("ENGINE") : name;
  if (chosen.empty()) return std::nullopt;
  if (is_one_of(chosen, "duckdb polars pandas")) return EngineKind::Embedded;
  if (is_one_of(chosen, "spark pyspark")) return EngineKind::Spark;
  if (is_one_of(chosen, "snowflake bigquery"))
    throw unsupported(fmt::format("the {} engine runs only single contracts", chosen),
                      "Use ingot run --contract, or the engine duckdb or spark.");
  throw unsupported(fmt::format("the {} engine is not supported", chosen), "Use duckdb or spark.");
}

std::unique_ptr<Backend> open_backend(duck::Database& database, duck::Connection& connection,
                                      const catalog::Journal::Contents& contents,
                                      const BackendOptions& options) {
  const bool is_on_spark = contents.format == catalog::kFirstSparkFormatVersion ||
                           contents.format == catalog::kSparkFormatVersion;
  if (is_on_spark && options.engine == EngineKind::Embedded)
    throw invalid(
        "its rows are on Spark",
        "Use --engine spark, or leave the engine out. `ingot move duckdb` changes its engine.");
  const bool is_new = contents.last_sequence <= 1;
  const bool follows_session = is_new && !options.engine && !options.live_spark.address.empty();
  if (!is_on_spark && !follows_session && options.engine != EngineKind::Spark) {
    if (!options.spark_settings.empty())
      throw invalid("Spark's settings are given, and its engine is the embedded one",
                    "Add --engine spark.");
    return std::make_unique<DuckDbBackend>(database);
  }
  if (!is_on_spark && !is_new)
    throw invalid("it was made for the embedded engine",
                  "Name a new warehouse, or run `ingot move spark`.");
  spark::Settings settings = options.spark_settings;
  settings.insert(options.live_spark.settings.begin(), options.live_spark.settings.end());
  if (contents.format != catalog::kSparkFormatVersion) {
    connection.run("BEGIN");
    is_on_spark ? spark::Cluster::migrate(connection) : spark::Cluster::adopt(connection, settings);
    connection.commit();
  }
  return std::make_unique<spark::Cluster>(database, connection, options.path, settings,
                                          options.live_spark.address);
}

void change_engine(duck::Connection& connection, EngineKind engine,
                   const std::map<std::string, std::string>& spark_settings) {
  engine == EngineKind::Spark ? spark::Cluster::adopt(connection, spark_settings)
                              : spark::Cluster::release(connection);
}

void set_default_program(const std::string& path) { spark::set_default_program(path); }

}  // namespace ingot::engine
