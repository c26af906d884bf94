#include "exec/native/program.h"

#include "base/ranges.h"

namespace ingot::exec::native {

engine::LocalConnection& Scope::connection() const { return run.connection(); }

Program::Program(plan::ColumnTypes types, int64_t input_rows)
    : types_(std::move(types)), input_rows_(input_rows) {
  types_[delta::kWeight] = Type("BIGINT");
}

bool Program::suits(int64_t input_rows) const {
  constexpr int64_t kGrowth = 4;
  constexpr int64_t kFewRows = 1000;
  return input_rows <= kGrowth * input_rows_ + kFewRows;
}

ColumnId Program::new_column(const Type& type) {
  return types_.emplace(plan::new_column(), type).first->first;
}

Columns Program::columns_like(const Columns& columns) {
  return mapped(columns, [&](ColumnId column) { return new_column(types_.at(column)); });
}

std::vector<Type> Program::stored_types(const Columns& columns) const {
  return mapped(columns, [&](ColumnId column) { return types_.at(column).storable(); });
}

int64_t Run::stage_rows(size_t stage) const {
  return transaction.catalog().progress(job.table).stage_rows.at(stage);
}

// The limit assumes that recomputing a row costs three times what a full refresh spends on it.
void Run::require_minor_share(double rows, double all) const {
  constexpr double kFewRows = 50'000;
  constexpr double kBreakEven = 0.3;
  if (rows > kFewRows && rows >= kBreakEven * all &&
      transaction.connection().executor() != storage::ExecutorChoice::Native)
    throw WidespreadChange("its change reaches a large share of its rows");
}

storage::TableReader Run::stage_reader(size_t stage) {
  return storage::TableReader::stage(transaction, job.table, stage);
}

}  // namespace ingot::exec::native
