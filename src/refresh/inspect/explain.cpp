#include "refresh/inspect/explain.h"

#include "base/ranges.h"
#include "delta/deriver.h"
#include "exec/native/native_executor.h"
#include "exec/sql/sql_executor.h"
#include "plan/mergeable.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "refresh/compile/evolution.h"
#include "refresh/nodes/strategy.h"
#include "sql/print.h"

namespace ingot::refresh {
namespace {

using plan::PlanPtr;

/// An executor that records each statement instead of running it, and assumes that every scratch
/// table has rows.
class RecordingExecutor final : public exec::SqlExecutor {
 public:
  using SqlExecutor::SqlExecutor;

  /// The statements by stage. Those after the last stage belong to the result.
  std::map<size_t, Strings> statements;

  PlanPtr store(const PlanPtr& rows) override {
    const std::string name = "d" + std::to_string(++scratch_tables_);
    note(sql::command::CreateScratch{name, plan::to_query(rows)});
    return plan::make(plan::Relation{{"temp", name}, mapped(rows->columns, plan::column_name), 1},
                      {}, rows->columns);
  }

  plan::ColumnSet columns_with_nulls(const PlanPtr& /*rows*/,
                                     const plan::Columns& /*columns*/) override {
    return {};
  }

  sql::ExprPtr runtime_filter(const PlanPtr& /*keys*/, const delta::Matches& /*matches*/) override {
    return nullptr;
  }

  PlanPtr addressed_rows(size_t stage, plan::ColumnId address) override {
    stage_ = stage;
    return SqlExecutor::addressed_rows(stage, address);
  }

  void update_stage(size_t stage, const PlanPtr& leaving, plan::ColumnId address,
                    const PlanPtr& arriving) override {
    SqlExecutor::update_stage(stage, leaving, address, arriving);
    stage_ = stage + 1;
  }

  void finish(size_t stages) { stage_ = stages; }

 private:
  int64_t write(const engine::Insertion& insertion) override {
    return note(engine::as_command(insertion));
  }
  int64_t write(const engine::Deletion& deletion) override {
    return note(engine::as_command(deletion));
  }

  int64_t note(const sql::Command& command) {
    statements[stage_].push_back(sql::print(command).text() + ";");
    return 1;
  }

  size_t stage_ = 0;
  int scratch_tables_ = 0;
};

bool has_holistic_call(const plan::Stage& stage) {
  return std::ranges::any_of(stage.body->as<plan::Aggregate>()->calls, plan::is_holistic);
}

// Empty if the native executor does as the SQL executor does.
std::string native_strategy_of(const plan::StagedPlan& plan, const plan::Stage& stage) {
  if (stage.strategy == plan::Strategy::MergeAggregates && has_holistic_call(stage))
    return "recomputes the touched groups that are small, and follows the values of large ones";
  if (!exec::NativeExecutor::follows_change_within(plan, stage)) return "";
  if (stage.strategy == plan::Strategy::RecomputeAll)
    return "deletes and derives again the rows that depend on the change";
  return "recomputes the rows around the change, or a touched partition that is small";
}

std::string strategy_of(const plan::Stage& stage) {
  switch (stage.strategy) {
    case plan::Strategy::MergeAggregates:
      if (has_holistic_call(stage)) break;
      return "merges the change into stored counts, sums and extremes";
    case plan::Strategy::KeepWinners:
      return std::string("compares new rows with the stored winners; ") +
             (stage.keys.empty()
                  ? "reads all its input only when a winner is removed"
                  : "of a large input, recomputes a partition only when it loses a winner");
    case plan::Strategy::RecomputeAll: return "reads all its input, when any of it has changed";
    case plan::Strategy::RecomputeKeys: break;
  }
  if (stage.keys.empty()) return "reads all its input, as it has no partition or group keys";
  return stage.operation == "window" ? "recomputes the touched partitions"
                                     : "recomputes the touched groups";
}

// Notes on the joins and subqueries that must read one whole side.
Strings caveats_of(const PlanPtr& root) {
  Strings caveats;
  for (const auto& node : plan::in_order(root)) {
    const bool is_join = node->as<plan::InnerJoin>() ||
                         (node->as<plan::SideJoin>() &&
                          node->as<plan::SideJoin>()->pairing != plan::Pairing::Lateral);
    const plan::Columns all = plan::input_columns(*node);
    if (is_join &&
        delta::equalities(plan::expressions(*node), node->input()->columns, all).empty()) {
      caveats.emplace_back("a join without an equality reads all of its other side");
    }
    for (size_t i = 1; node->as<plan::Dependent>() && i < node->inputs.size(); ++i) {
      if (!node->inputs[i]->is_correlated())
        caveats.emplace_back(
            "when the clock or an uncorrelated subquery changes its value, a scan looks for the "
            "rows that it affects");
    }
  }
  const std::set<std::string> unique(caveats.begin(), caveats.end());
  return {unique.begin(), unique.end()};
}

// With nothing pending, the SQL is shown for a change that adds and removes rows in every source.
std::pair<exec::Instant, exec::Instant> span_to_show(Transaction& transaction,
                                                     const Compiled& compiled,
                                                     const catalog::Progress& progress,
                                                     bool& is_pending) {
  exec::Instant from{{}, progress.data_timestamp.value_or(transaction.time())};
  exec::Instant to{{}, transaction.time()};
  for (const ObjectId input : compiled.inputs) {
    to.frontier[input] = transaction.catalog().state(input);
    from.frontier[input] =
        progress.frontier.contains(input) ? progress.frontier.at(input) : to.frontier[input];
    is_pending = is_pending || from.frontier[input].version != to.frontier[input].version;
  }
  for (auto& [input, state] : to.frontier) {
    if (!is_pending) state = {state.version + 1, state.inserted + 1, state.deleted + 1};
  }
  return {from, to};
}

Strings executor_lines(Transaction& transaction, const IncrementalPlan& plan,
                       const catalog::Progress& progress, ChangeSize pending) {
  const std::string reason =
      exec::reason_for_statements(transaction.connection(), plan.staged, pending.changed_rows);
  Strings lines{reason.empty()
                    ? "Executor: NATIVE, which looks rows up by their keys; the SQL below "
                      "runs only if a step hands the refresh over"
                    : "Executor: SQL, because " + reason};
  if (!progress.statements_reason.empty())
    lines.push_back("The last incremental refresh needed SQL, because " +
                    progress.statements_reason);
  return lines;
}

void add_indented(Strings& lines, const Strings& more) {
  for (const auto& line : more) lines.push_back("    " + line);
}

Strings explain_incremental(Transaction& transaction, const catalog::Object& table,
                            const Compiled& compiled, const IncrementalPlan& plan) {
  const catalog::Progress progress = transaction.catalog().progress(table.id);
  bool is_pending = false;
  const auto [from, to] = span_to_show(transaction, compiled, progress, is_pending);
  RecordingExecutor recorder(transaction, plan.job(table.id, from, to));
  const delta::Change change = delta::propagate(plan.staged, recorder);
  const size_t stages = plan.staged.stages.size();
  recorder.finish(stages);
  if (change) recorder.store_consolidated(change);

  Strings lines{"Refresh: INCREMENTAL (REFRESH_MODE is " + to_string(table.dynamic().mode) + ")"};
  const std::string rebuild =
      progress.data_timestamp
          ? reason_to_reinitialize(transaction.catalog(), table, compiled, progress)
          : "it is the first";
  if (!rebuild.empty())
    lines.push_back("The next refresh computes everything that no stored stage has: " + rebuild);
  const bool may_be_native =
      exec::reason_for_statements(transaction.connection(), plan.staged, 0).empty();
  for (size_t i = 0; i < stages; ++i) {
    const plan::Stage& stage = plan.staged.stages[i];
    const std::string native = may_be_native ? native_strategy_of(plan.staged, stage) : "";
    lines.push_back(fmt::format("Stage {}, {}: {}", i + 1, stage.operation,
                                native.empty() ? strategy_of(stage) : native));
  }
  lines.push_back(
      "Stage " + std::to_string(stages + 1) +
      ", result: maps and joins the change, consolidates it, and applies it to the table");
  for (const auto& caveat : caveats_of(plan.whole)) lines.push_back("Note: " + caveat);
  append(lines, executor_lines(transaction, plan, progress,
                               ChangeSize::between(from.frontier, to.frontier)));
  lines.emplace_back(
      is_pending ? "SQL for the pending changes; a step whose input proves empty is skipped:"
                 : "SQL for a change in every source; a step whose input proves empty is skipped:");
  for (const auto& [stage, statements] : recorder.statements) {
    lines.push_back("  Stage " + std::to_string(stage + 1));
    add_indented(lines, statements);
  }
  return lines;
}

}  // namespace

Strings explain(Transaction& transaction, const catalog::Object& table) {
  if (table.dynamic().mode == catalog::RefreshMode::Custom) {
    Strings lines{"Refresh: CUSTOM_INCREMENTAL",
                  "Stage 1, result: runs the REFRESH USING statement"};
    add_indented(lines, split(table.definition.text, '\n'));
    return lines;
  }
  transaction.connection().use_time_zone(table.definition.time_zone);
  const Compiled compiled = compile(transaction, table);
  if (compiled.incremental)
    return explain_incremental(transaction, table, compiled, *compiled.incremental);
  return {"Refresh: FULL, because " + compiled.full_reason,
          "Stage 1, result: reads all its input, and stores the difference",
          "    " + sql::print(query_at(transaction, table, {}, transaction.time())).text() + ";"};
}

}  // namespace ingot::refresh
