#pragma once

#include "delta/execution_context.h"
#include "exec/executor.h"
#include "storage/index/table_reader.h"

/// The native executor carries a small change through operators over batches in memory. Where a
/// rule needs other rows than the changed ones, it looks them up by their keys.
namespace ingot::exec::native {

using delta::Moment;
using duck::Indexes;
using duck::RowBatch;
using plan::ColumnId;
using plan::Columns;
using plan::Plan;
using plan::PlanPtr;
using sql::ExprPtr;
using sql::Exprs;

class Run;

/// The context in which a step runs.
struct Scope {
  Run& run;
  /// The moment at which it reads the plan's inputs.
  Moment moment = Moment::New;
  /// Set when the caller needs only to know whether any row matches.
  storage::Quota* quota = nullptr;

  engine::LocalConnection& connection() const;
  Scope unlimited() const { return {run, moment}; }
};

/// A compiled operator. It is given at least one row. If it returns none, they may lack columns.
using Step = std::function<RowBatch(const RowBatch&, const Scope&)>;

/// Thrown when a change reaches so much of a large stage that a full refresh would cost less.
struct WidespreadChange : std::runtime_error {
  using runtime_error::runtime_error;
};

class QuantileBands;

/// A staged plan's compiled steps, each made when it is first needed. They keep the rows of VALUES
/// and table functions, but none of any table.
class Program {
 public:
  Program(plan::ColumnTypes types, int64_t input_rows);

  /// Whether the inputs have about the size for which the joins were ordered.
  bool suits(int64_t input_rows) const;

  const plan::ColumnTypes& types() const { return types_; }
  ColumnId new_column(const Type& type);
  /// New columns with the same types.
  Columns columns_like(const Columns& columns);
  /// The types that the columns have in a batch.
  std::vector<Type> stored_types(const Columns& columns) const;

  /// Memoizes `make`, by its call site, the node and the index.
  template <typename Make>
  const auto& compiled(const Plan& node, size_t index, const Make& make) {
    using Compiled = std::invoke_result_t<Make>;
    std::shared_ptr<const void>& slot = compiled_[{&node, index, typeid(Make)}];
    if (!slot) slot = std::make_shared<const Compiled>(make());
    return *static_cast<const Compiled*>(slot.get());
  }

  /// The window stages in which a large partition has been seen.
  std::set<size_t> ordered_stages;
  /// The quantile bands, by stage and call. They are the only state here that depends on tables'
  /// rows.
  std::map<std::pair<size_t, size_t>, std::shared_ptr<QuantileBands>> bands;
  /// The inputs that `bands` reflect, and how many erasures there had been. Unset during a refresh
  /// and after one that failed. Even then, the refresh may have been rolled back.
  std::optional<std::pair<Instant, int64_t>> bands_as_of;

 private:
  plan::ColumnTypes types_;
  int64_t input_rows_;
  std::map<std::tuple<const Plan*, size_t, std::type_index>, std::shared_ptr<const void>> compiled_;
};

/// The rows to delete from a stage's table, and those to insert.
struct StageUpdate {
  duck::Addresses addresses;
  RowBatch leaving;
  RowBatch arriving;
};

/// One refresh. It writes nothing, so another executor can still take over.
class Run {
 public:
  Run(storage::Transaction& transaction, const Job& job, Program& program)
      : transaction(transaction), job(job), program(program), updates(job.plan.stages.size()) {}

  engine::LocalConnection& connection() { return transaction.connection().local(); }
  const Instant& at(Moment moment) const { return moment == Moment::Old ? job.from : job.to; }
  storage::TableReader stage_reader(size_t stage);
  void require_room(size_t rows, size_t width) { storage::require_room(transaction, rows, width); }
  /// The number of rows from which an input counts as large.
  int64_t large_row_count() const { return transaction.warehouse().options().large_row_count; }
  int64_t stage_rows(size_t stage) const;
  /// Throws WidespreadChange if recomputing `rows` of `all` is no cheaper than a full refresh.
  void require_minor_share(double rows, double all) const;
  /// The same where all the rows must be recomputed.
  void require_few_rows(double rows) const { require_minor_share(rows, rows); }

  storage::Transaction& transaction;
  const Job& job;
  Program& program;
  std::vector<StageUpdate> updates;
  /// Why some operator was a statement; empty if none was.
  std::string statements_reason;
};

}  // namespace ingot::exec::native
