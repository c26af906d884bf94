#pragma once

#include "delta/execution_context.h"
#include "exec/executor.h"

namespace ingot::exec {

/// The executor that runs the delta rules, and has the engine compute their plans as statements.
class SqlExecutor : public delta::ExecutionContext {
 public:
  SqlExecutor(storage::Transaction& transaction, Job job);

  Outcome propagate(const Target& target);
  /// Recomputes every stage from the inputs' new rows, and returns the result's rows. They can be
  /// read until the transaction ends.
  plan::PlanPtr rebuild();
  const std::vector<int64_t>& stage_rows() const { return stage_rows_; }

  plan::PlanPtr rows_at(const plan::Plan& input, delta::Moment moment) override;
  delta::Change change_of(const plan::Plan& input) override;
  plan::PlanPtr store(const plan::PlanPtr& rows) override;
  plan::PlanPtr store_consolidated(const delta::Change& change) override;
  plan::ColumnSet columns_with_nulls(const plan::PlanPtr& rows,
                                     const plan::Columns& columns) override;
  sql::ExprPtr runtime_filter(const plan::PlanPtr& keys, const delta::Matches& matches) override;
  int64_t large_row_count() const override;
  plan::PlanPtr addressed_rows(size_t stage, plan::ColumnId address) override;
  void update_stage(size_t stage, const plan::PlanPtr& leaving, plan::ColumnId address,
                    const plan::PlanPtr& arriving) override;

 protected:
  /// Every write to a stage goes through these overloads, which return the number of rows. EXPLAIN
  /// overrides them.
  virtual int64_t write(const engine::Insertion& insertion);
  virtual int64_t write(const engine::Deletion& deletion);

  void create_stage(size_t index, const plan::PlanPtr& rows, int64_t stamp);
  storage::Transaction& transaction() const { return transaction_; }
  const Job& job() const { return job_; }

 private:
  plan::PlanPtr stage_rows(size_t stage, const Strings& extra_names,
                           const plan::Columns& extra_columns) const;
  int64_t insert(size_t stage, const plan::PlanPtr& rows, const plan::Columns& order,
                 int64_t stamp);

  storage::Transaction& transaction_;
  Job job_;
  std::vector<int64_t> stage_rows_;
  std::map<size_t, delta::Change> stage_changes_;
};

}  // namespace ingot::exec
