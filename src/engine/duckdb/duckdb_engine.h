#pragma once

#include "duck/vectors/transactions.h"
#include "engine/duckdb/row_identities.h"
#include "engine/engine.h"

namespace ingot::engine {

/// The engine that stores rows in the warehouse's own file and computes them in the embedded
/// DuckDB.
class DuckDbEngine final : public Engine {
 public:
  DuckDbEngine(LocalConnection& local, RowIdentities& identities)
      : local_(local), identities_(identities) {}

  void begin() override;
  void commit() override;
  void roll_back() override { duck::roll_back(local_.raw()); }
  void checkpoint() override { local_.raw().run("CHECKPOINT"); }

  int64_t store(const std::string& temporary_table, const Source& rows) override;
  int64_t insert(const Insertion& insertion) override;
  int64_t remove(const Deletion& deletion) override { return run(as_command(deletion)).count(); }
  int64_t next_identity() override;
  int64_t take_identities(int64_t count) override;

  duck::Result run(const sql::Command& command) override { return local_.run(command); }
  sql::QueryPtr collected(const sql::QueryPtr& query) override { return query; }
  void require_supported(const sql::QueryPtr& /*query*/) override {}
  RemoteWorkers* remote_workers() override { return nullptr; }

 private:
  LocalConnection& local_;
  RowIdentities& identities_;
  bool has_inserted_ = false;
};

/// The state that the embedded engine's connections share: the counter of row identities.
class DuckDbBackend final : public Backend {
 public:
  explicit DuckDbBackend(duck::Database& database) : identities_(database.counter()) {}

  Capabilities capabilities() const override {
    return {.has_direct_storage = true, .runs_own_functions = true, .keeps_rows_in_file = true};
  }
  std::unique_ptr<Engine> connect(LocalConnection& local) override {
    return std::make_unique<DuckDbEngine>(local, identities_);
  }
  void separate_copy(duck::Connection& /*connection*/,
                     const std::string& /*database*/) const override {}
  void copy_rows_for(const std::string& /*warehouse*/, Activity& /*activity*/) override {}

 private:
  RowIdentities identities_;
};

}  // namespace ingot::engine
