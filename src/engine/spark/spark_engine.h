#pragma once

#include <deque>

#include "engine/connection.h"
#include "engine/spark/lowering.h"

namespace ingot::engine::spark {

/// DuckDB has an empty twin of each table, and says which Delta version counts. That commits with
/// the catalog, so a Delta commit that no such one follows is never read, and the next write undoes
/// it.
class SparkEngine final : public RowEngine, private Places, private Executors {
 public:
  SparkEngine(Connection& connection, Cluster& cluster)
      : connection_(connection), cluster_(cluster) {}

  duck::Result run(const sql::Command& command) override;
  sql::QueryPtr gathered(const sql::QueryPtr& query) override;
  void require_faithful(const sql::QueryPtr& query) override;
  void tidy() override;
  Executors* executors() override { return this; }

 private:
  struct Stored {
    std::string folder;
    /// Negative before its first row.
    int64_t version = -1;
  };
  struct Intermediate {
    Scratch folder;
    bool is_also_here;
  };

  Json place_of(const Strings& table) override;
  Json ship(const sql::QueryPtr& rows) override;

  std::vector<Json> run(Errands errands) override;
  void fill(const std::string& scratch, Errands errands) override;
  void spread(const std::string& scratch) override;
  void write_folder(const sql::QueryPtr& rows, const std::filesystem::path& folder) override;
  /// The rows of a scratch table, as its files hold them.
  sql::QueryPtr as_carried(const std::string& scratch);

  duck::Result execute(const sql::QueryPtr& query);
  duck::Result execute(const sql::command::CreateTable& create);
  duck::Result execute(const sql::command::CreateScratch& create);
  duck::Result execute(const sql::command::Drop& drop);
  duck::Result execute(const sql::command::AddColumn& add);
  duck::Result execute(const sql::command::RetypeColumn& retype);
  duck::Result execute(const sql::command::Insert& insert);
  duck::Result execute(const sql::command::Delete& remove);
  duck::Result execute(const sql::command::CopyTo& copy);
  duck::Result execute(const sql::command::Explain& explain);
  template <typename Other>
  duck::Result execute(const Other& command) {
    return connection_.run_here(command);
  }

  Stored stored(const Strings& table);
  void set_stored(const Strings& table, const Stored& now);
  Fields fields_of(const Strings& table);
  /// Has Spark do `action` with the query's rows, under `names`.
  Json send(const std::string& action, const sql::QueryPtr& query, const Strings& names,
            Json request);
  duck::Result write(const std::string& action, const Strings& table, const Stored& from,
                     const sql::QueryPtr& query, const Strings& names);
  void rewrite(const Strings& table, const Field& column, const sql::ExprPtr& value);
  duck::Result counted_rows(int64_t count);

  Connection& connection_;
  Cluster& cluster_;
  std::map<std::string, Intermediate> intermediates_;
  std::vector<Scratch> shipped_;
  /// The last few results, which queries may still be about to read.
  std::deque<Scratch> results_;
};

}  // namespace ingot::engine::spark
