#pragma once

#include "catalog/journal.h"
#include "engine/engine.h"

/// The one place that knows which engines there are.
namespace ingot::engine {

enum class EngineKind { Embedded, Spark };
/// Parses an engine's name, and throws if it is not supported. An empty name stands for
/// $INGOT_ENGINE or $LAKELOGIC_ENGINE, and gives no engine if neither is set.
std::optional<EngineKind> engine_named(const std::string& name);

/// A Spark session that the caller already has. A new warehouse that names no engine uses Spark if
/// one is given.
struct LiveSpark {
  std::string address;
  /// The session's own settings. Those that the user gives override them.
  std::map<std::string, std::string> settings;
};

struct BackendOptions {
  /// The path of the warehouse.
  std::string path;
  /// If unset, an existing warehouse keeps its engine, and a new one gets the embedded engine.
  std::optional<EngineKind> engine;
  std::map<std::string, std::string> spark_settings;
  LiveSpark live_spark;
};

/// Opens the warehouse's engine. Throws if the options ask for another engine than the one that the
/// warehouse was made for.
std::unique_ptr<Backend> open_backend(duck::Database& database, duck::Connection& connection,
                                      const catalog::Journal::Contents& contents,
                                      const BackendOptions& options);

/// Marks the warehouse, in the connection's transaction, as one for the other engine. All its rows
/// must be in its file, and it must then be opened again.
void change_engine(duck::Connection& connection, EngineKind engine,
                   const std::map<std::string, std::string>& spark_settings);

/// The program that remote workers run, unless a setting names another. The default is ingot.
void set_default_program(const std::string& path);

}  // namespace ingot::engine
