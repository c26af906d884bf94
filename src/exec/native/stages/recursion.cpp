#include <unordered_set>

#include "base/ranges.h"
#include "exec/native/pipeline.h"
#include "exec/native/stages/stages.h"
#include "plan/walk.h"
#include "storage/index/weighted_rows.h"

namespace ingot::exec::native {
namespace {

using duck::Equality;

// The input through which a recursion's step reads its work table. Unset unless the operator treats
// each of those rows by itself.
std::optional<size_t> recursive_input(const Plan& node, ColumnId recursion) {
  const Indexes inputs = filtered(duck::first_indexes(node.inputs.size()), [&](uint32_t input) {
    return node.inputs[input]->outer.contains(recursion);
  });
  if (inputs.size() != 1) return std::nullopt;
  const bool follows_first = node.as<plan::Filter>() || node.as<plan::Project>() ||
                             node.as<plan::Expand>() || node.as<plan::SideJoin>() ||
                             node.as<plan::Dependent>();
  if (node.as<plan::InnerJoin>() || (follows_first && inputs[0] == 0)) return inputs[0];
  return std::nullopt;
}

// The step's WorkTable; null unless `recursive_input` leads all the way down to it.
PlanPtr work_table_of(const PlanPtr& node, ColumnId recursion) {
  if (node->as<plan::WorkTable>()) return node;
  const std::optional<size_t> input = recursive_input(*node, recursion);
  return input ? work_table_of(node->inputs[*input], recursion) : nullptr;
}

/// A recursion R = A + f(R) whose step f derives each row from one row of R, its parent.
class LinearRecursion {
 public:
  static std::optional<LinearRecursion> of(Run& run, size_t stage) {
    const Plan& body = *run.job.plan.stages[stage].body;
    const PlanPtr work = work_table_of(body.inputs[1], body.as<plan::Recursion>()->id);
    const auto types_of = [&](const Plan& node) {
      return mapped(node.columns, [&](ColumnId column) { return run.program.types().at(column); });
    };
    const std::vector<Type> types = run.program.stored_types(body.columns);
    if (!work || types_of(*work) != types || types_of(*body.inputs[0]) != types)
      return std::nullopt;
    return LinearRecursion(run, stage, body, *work);
  }

  /// f over the stage, with each row's parent after it.
  PlanPtr derivations;
  /// f over a batch.
  Step children;
  /// Searches for given rows: one in A, and one in `derivations`.
  std::vector<Subquery> searches;

 private:
  LinearRecursion(Run& run, size_t stage, const Plan& body, const Plan& work)
      : stage_(stage),
        id_(body.as<plan::Recursion>()->id),
        parents_(run.program.columns_like(work.columns)) {
    const Columns results = run.program.columns_like(body.columns);
    plan::Assignments casts;
    for (const ColumnId column : body.inputs[1]->columns) {
      const Type& type = run.program.types().at(results[casts.size()]);
      casts.emplace_back(results[casts.size()], run.program.types().at(column) == type
                                                    ? sql::column(column)
                                                    : sql::cast(sql::column(column), type));
    }
    const PlanPtr step = plan::project(body.inputs[1], casts);
    derivations = with_parents(step);
    PipelineBuilder builder(run, work.columns);
    add_steps(builder, step);
    children = builder.finish(results);
    const Columns wanted = run.program.columns_like(results);
    for (const PlanPtr& rows : {body.inputs[0], derivations})
      searches.emplace_back(run, wanted, rows,
                            key_conditions(plan::references(rows->columns), wanted, true));
  }

  PlanPtr with_parents(const PlanPtr& node) const {
    const std::optional<size_t> input = recursive_input(*node, id_);
    if (!input) {
      plan::Assignments copies;
      for (const ColumnId column : node->columns)
        copies.emplace_back(parents_[copies.size()], sql::column(column));
      return plan::extend(plan::make(plan::StageScan{stage_}, {}, node->columns), copies);
    }
    plan::Plans inputs = node->inputs;
    inputs[*input] = with_parents(inputs[*input]);
    const auto* projected = node->as<plan::Project>();
    if (!projected) return plan::with_inputs(node, inputs);
    return plan::make(plan::Project{concatenated(projected->values, plan::references(parents_))},
                      inputs, concatenated(node->columns, parents_));
  }

  void add_steps(PipelineBuilder& builder, const PlanPtr& node) const {
    const std::optional<size_t> input = recursive_input(*node, id_);
    if (!input) return;
    add_steps(builder, node->inputs[*input]);
    const auto* join = node->as<plan::InnerJoin>();
    if (!join) return builder.apply(node);
    std::vector<PipelineBuilder::JoinInput> others;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (i != *input) others.push_back({node->inputs[i]});
    }
    builder.join_all(others, join->conditions);
  }

  size_t stage_;
  ColumnId id_;
  Columns parents_;
};

RowBatch distinct(const RowBatch& rows) {
  return rows.with_rows(duck::Groups(rows, Equality::Sql).first_rows());
}

/// One refresh of a LinearRecursion's stage, by the algorithm called delete and rederive.
class RecursionUpdate {
 public:
  RecursionUpdate(Run& run, size_t stage, const LinearRecursion& recursion)
      : run_(run),
        stage_(stage),
        recursion_(recursion),
        names_(run.job.stage_columns[stage]),
        reader_(run.stage_reader(stage)) {}

  /// Removes every copy of the rows, and of all that were derived from them.
  void remove(RowBatch rows) {
    while (rows.rows() > 0) {
      const auto [addresses, stored] = find_staying(rows);
      removed_.insert(addresses.begin(), addresses.end());
      require_within_limits(removed_.size());
      rows = recursion_.children(stored, {run_, Moment::Old});
    }
    StageUpdate& update = run_.updates[stage_];
    update.addresses.assign(removed_.begin(), removed_.end());
    std::ranges::sort(update.addresses);
    update.leaving = reader_.read(names_, update.addresses);
  }

  /// Each derivation of a removed row, from the new anchor or from a row that stays.
  RowBatch rederived() const {
    if (removed_.empty()) return {};
    const RowBatch rows = distinct(run_.updates[stage_].leaving);
    return RowBatch::concatenated(mapped(recursion_.searches, [&](const Subquery& search) {
      return search.evaluate(rows, {run_}).rows.with_columns(0, names_.size());
    }));
  }

  /// The added rows of a change, but for those that have been removed or have lost their parent.
  RowBatch new_derivations(const RowBatch& change) const {
    if (change.rows() == 0) return {};
    RowBatch rows = change.with_rows(
        storage::additions_in(change, storage::most_batch_rows(run_.transaction, change.width())));
    const duck::Groups gone(run_.updates[stage_].leaving, Equality::Sql);
    for (size_t first = 0; first + names_.size() < change.width(); first += names_.size()) {
      const Indexes matches = gone.find(rows.with_columns(first, first + names_.size()));
      rows = rows.with_rows(filtered(duck::first_indexes(rows.rows()),
                                     [&](uint32_t row) { return matches[row] == duck::kNoRow; }));
    }
    return rows.with_columns(0, names_.size());
  }

  /// The rows, and all that are derived from them.
  RowBatch closure(RowBatch rows, sql::Duplicates duplicates) {
    std::vector<RowBatch> levels(1);
    for (size_t count = 0; rows.rows() > 0; rows = recursion_.children(rows, {run_})) {
      if (duplicates == sql::Duplicates::Remove) rows = not_yet_present(rows);
      levels.push_back(rows);
      require_within_limits(count += rows.rows());
    }
    return RowBatch::concatenated(levels);
  }

 private:
  // A recursion that never ends is left to DuckDB, and to the time limit.
  void require_within_limits(size_t rows) {
    constexpr size_t kMostIterations = 20'000;
    run_.require_minor_share(static_cast<double>(rows),
                             static_cast<double>(run_.stage_rows(stage_)));
    run_.require_room(rows, names_.size());
    if (++iterations_ > kMostIterations) throw needs_statements("its change recurses too deeply");
  }

  // The stored copies of the rows that have not been removed.
  std::pair<duck::Addresses, RowBatch> find_staying(const RowBatch& rows) {
    const duck::Addresses found = filtered(
        reader_.find({names_}, rows), [&](duck::Address row) { return !removed_.contains(row); });
    const RowBatch stored = reader_.read(names_, found);
    const Indexes matches = duck::Groups(rows, Equality::Sql).find(stored);
    const Indexes equal = filtered(duck::first_indexes(found.size()),
                                   [&](uint32_t row) { return matches[row] != duck::kNoRow; });
    return {storage::chosen(found, equal), stored.with_rows(equal)};
  }

  RowBatch not_yet_present(const RowBatch& rows) {
    const Indexes stored = duck::Groups(find_staying(rows).second, Equality::Sql).find(rows);
    const duck::SortKeys keys(rows, std::vector<duck::SortOrder>(rows.width()));
    return rows.with_rows(filtered(duck::first_indexes(rows.rows()), [&](uint32_t row) {
      return stored[row] == duck::kNoRow && added_.emplace(keys.bytes(row)).second;
    }));
  }

  Run& run_;
  size_t stage_;
  const LinearRecursion& recursion_;
  const Strings& names_;
  storage::TableReader reader_;
  std::unordered_set<duck::Address> removed_;
  /// The sort keys of the rows that a UNION has gained.
  std::unordered_set<std::string> added_;
  size_t iterations_ = 0;
};

}  // namespace

bool has_linear_step(const Plan& recursion) {
  return work_table_of(recursion.inputs[1], recursion.as<plan::Recursion>()->id) != nullptr;
}

// With D the rows that lose a derivation, and all that were derived from them:
// R' = (R - D) + I + f'(I) + f'(f'(I)) + ..., where I = A' + f'(R - D) - (R - D).
std::optional<StageUpdate> update_of_recursion(Changes& changes, size_t stage) {
  Run& run = changes.run();
  const Plan& body = *run.job.plan.stages[stage].body;
  const std::optional<LinearRecursion>& recursion =
      run.program.compiled(body, 0, [&] { return LinearRecursion::of(run, stage); });
  if (!recursion) return std::nullopt;
  const std::vector<RowBatch> direct{changes.consolidated(body.inputs[0]),
                                     changes.consolidated(recursion->derivations)};
  RecursionUpdate update(run, stage, *recursion);
  update.remove(RowBatch::concatenated(mapped(direct, [&](const RowBatch& change) {
    if (change.rows() == 0) return RowBatch();
    return change.with_columns(0, body.columns.size()).with_rows(storage::removals_in(change));
  })));
  const RowBatch arriving =
      update.closure(RowBatch::concatenated({update.rederived(), update.new_derivations(direct[0]),
                                             update.new_derivations(direct[1])}),
                     body.as<plan::Recursion>()->duplicates);
  return StageUpdate{run.updates[stage].addresses, run.updates[stage].leaving, arriving};
}

}  // namespace ingot::exec::native
