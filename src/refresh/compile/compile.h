#pragma once

#include <mutex>

#include "base/ranges.h"
#include "exec/executor.h"
#include "query/prepare.h"

namespace ingot::refresh {

using catalog::ObjectId;
using storage::Transaction;

/// A column of a source table.
struct Origin {
  ObjectId table;
  int column;

  auto operator<=>(const Origin&) const = default;
  std::string name() const { return "t" + std::to_string(table) + "_f" + std::to_string(column); }
};

/// A column that a plan passes to its result without computing anything from it.
struct Carried {
  /// One for each branch of a union.
  std::vector<Origin> origins;
  /// Rows are grouped by the column. It can still be added if it has been NULL so far, but dropping
  /// it merges groups.
  bool is_key = false;

  std::string name() const { return join(mapped(origins, std::mem_fn(&Origin::name)), "_"); }
};

/// What an incremental refresh needs to know about a definition.
struct IncrementalPlan {
  plan::StagedPlan staged;
  /// The same plan before it was cut into stages.
  plan::PlanPtr whole;
  /// For each column of the plan's result, its position in the query.
  std::vector<size_t> positions;
  /// The query's other columns, by position. They are computed from the clock when a row is
  /// written.
  std::map<size_t, sql::ExprPtr> stamps;
  /// The stored names of each stage's columns.
  std::vector<Strings> stage_columns;
  std::map<plan::ColumnId, Carried> carried;
  /// The numbers of the measures (measures.h) that are the columns of the one side result.
  std::vector<size_t> measures;
  /// See exec::Job. The table's lock guards it.
  mutable std::shared_ptr<exec::native::Program> program;

  exec::Job job(ObjectId table, exec::Instant from, exec::Instant to, int64_t stamp = 0,
                int64_t changed_rows = 0) const {
    return {table,           staged,        stage_columns, program,
            std::move(from), std::move(to), stamp,         changed_rows};
  }
};

/// A definition, bound to the catalog as it is now.
struct Compiled {
  Fields fields;
  std::set<ObjectId> inputs;
  /// Unset when every refresh must be full, which `full_reason` explains.
  std::optional<IncrementalPlan> incremental;
  std::string full_reason;
  /// Whether the result depends on the current time.
  bool reads_clock = false;
  /// Whether the result can change though no input does, as when the query reads a file.
  bool is_untracked = false;
  /// A hash that changes when the stored rows or stages no longer belong to the plan. Carried
  /// columns are left out of it.
  std::string fingerprint;
  Strings warnings;
  /// The names that the query looks up in SESSION_CONFIGS().
  Strings parameters;
};

/// Binds and plans a dynamic table's definition. `offset` is the place of the definition's text in
/// the running statement, if it is there.
Compiled compile(Transaction& transaction, const catalog::Object& table, Offset offset = kNoOffset);

/// The tables that a definition names, those behind a refresh boundary included.
std::set<ObjectId> tables_read_by(const catalog::Catalog& catalog, const catalog::Object& table);

/// Keeps each table's compiled definition until something that it depends on changes. Thread-safe.
class CompiledCache {
 public:
  std::shared_ptr<const Compiled> get(Transaction& transaction, const catalog::Object& table);
  /// Whether the table has been compiled, perhaps for an older catalog.
  bool has_seen(ObjectId table);
  /// The table's gate, parsed.
  sql::QueryPtr gate_of(const catalog::Object& table);
  /// Notes that a refresh writes the table, and returns whether one has before in this process.
  bool note_write(ObjectId table);

 private:
  struct Entry {
    int64_t epoch;
    int64_t non_table_epoch;
    /// The table and its inputs, as they were when it was compiled.
    std::vector<catalog::ObjectPtr> tables;
    std::shared_ptr<const Compiled> compiled;

    bool is_valid_for(const catalog::Catalog& catalog, const catalog::Object& table) const;
  };

  std::mutex mutex_;
  std::map<ObjectId, Entry> entries_;
  std::set<ObjectId> written_;
  /// Each gate's text and tree.
  std::map<ObjectId, std::pair<std::string, sql::QueryPtr>> gates_;
};

/// The definition's query as it reads `frontier` at the time `now`.
sql::QueryPtr query_at(Transaction& transaction, const catalog::Object& table,
                       const catalog::Frontier& frontier, Time now);
/// Makes a plan without stages read its tables at `frontier`, and the clock as `now`. A table that
/// the frontier lacks is read at its latest version.
plan::PlanPtr plan_at(const catalog::Catalog& catalog, const plan::PlanPtr& plan,
                      const catalog::Frontier& frontier, Time now);
}  // namespace ingot::refresh
