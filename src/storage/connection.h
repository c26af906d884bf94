#pragma once

#include "engine/engine.h"
#include "storage/warehouse.h"

namespace ingot::storage {

/// One thread's connection to a warehouse: its engine, and the embedded DuckDB that has the
/// catalog.
class Connection final : public sql::Typer {
 public:
  Connection(Warehouse& warehouse, Activity& activity);

  duck::Result run(const sql::Command& command) { return engine_->run(command); }
  /// Rows are computed as they are fetched, until the connection runs something else.
  duck::Result stream(const sql::QueryPtr& query) {
    return local_.stream(engine_->collected(query));
  }
  Fields describe(const sql::QueryPtr& query) override { return local_.describe(query); }
  duck::ProbedTypes probe(const sql::QueryPtr& query) override { return local_.probe(query); }

  void use_time_zone(const std::string& zone) { local_.use_time_zone(zone); }
  const std::string& time_zone() const { return local_.time_zone(); }
  void use_executor(ExecutorChoice executor) { executor_ = executor; }
  ExecutorChoice executor() const { return executor_; }
  /// Whether small work may be done on rows in memory, without statements.
  bool may_work_natively() const {
    return executor_ != ExecutorChoice::Sql && warehouse_.capabilities().has_direct_storage;
  }
  /// Makes Activity::status report a statement's progress, which costs a little time.
  void track_progress();

  engine::Engine& engine() { return *engine_; }
  engine::LocalConnection& local() { return local_; }
  Warehouse& warehouse() { return warehouse_; }
  Activity& activity() { return local_.activity(); }

 private:
  Warehouse& warehouse_;
  ExecutorChoice executor_ = warehouse_.options().executor.value_or(ExecutorChoice::Auto);
  engine::LocalConnection local_;
  std::unique_ptr<engine::Engine> engine_;
};

}  // namespace ingot::storage
