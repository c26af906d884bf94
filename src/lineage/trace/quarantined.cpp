#include "lineage/trace/quarantined.h"

#include "base/ranges.h"
#include "lineage/trace/backward_pass.h"
#include "plan/build.h"
#include "plan/walk.h"
#include "refresh/nodes/results.h"
#include "sql/build.h"

namespace ingot::lineage {
namespace {

using catalog::ObjectId;
using plan::PlanPtr;

constexpr std::string_view kSuffix = "_quarantine";

// The columns that are computed from the keys of aggregates alone.
plan::ColumnSet group_keys(const plan::StagedPlan& plan) {
  plan::ColumnSet keys;
  for (const PlanPtr& node : plan::in_order(plan.result)) {
    if (const auto* scan = node->as<plan::StageScan>();
        scan && plan.stages[scan->stage].body->as<plan::Aggregate>())
      keys.insert(plan.stages[scan->stage].keys.begin(), plan.stages[scan->stage].keys.end());
    const auto* project = node->as<plan::Project>();
    for (size_t i = 0; project && i < node->columns.size(); ++i) {
      const plan::ColumnSet read = plan::columns_in({project->values[i]});
      if (!read.empty() && std::ranges::includes(keys, read)) keys.insert(node->columns[i]);
    }
  }
  return keys;
}

/// Evaluates the tables downstream of a contract as if it had rejected nothing, and traces the
/// requested rows back to the rejected ones.
class QuarantineTracer {
 public:
  QuarantineTracer(storage::Transaction& transaction, refresh::CompiledCache& cache,
                   const refresh::Graph& graph, const TraceRequest& request, ObjectId quarantine)
      : transaction_(transaction),
        catalog_(transaction.catalog()),
        cache_(cache),
        request_(request),
        quarantine_(catalog_.get(quarantine)),
        contract_(contract_of_quarantine(catalog_, quarantine_)) {
    between_.insert(contract_->id);
    for (const ObjectId table : graph.order()) {
      if (request.may_enter(table) && std::ranges::any_of(graph.sources(table), [&](ObjectId id) {
            return between_.contains(id);
          }))
        between_.insert(table);
    }
  }

  Traced run() {
    if (!between_.contains(request_.table)) return {};
    const std::vector<int> columns =
        storage::ids_of(catalog_.get(request_.table).visible_columns());
    const PlanPtr rows =
        supposed_rows({request_.table, columns}, plan::new_columns(columns.size()));
    follow({request_.table, columns},
           transaction_.store(rows_where(rows, columns, request_.condition)));
    follow_groups(columns);
    if (found_.empty()) return {};
    const storage::Reading reading(quarantine_.id, traced_columns(quarantine_));
    const plan::ColumnId identity = plan::new_column();
    const PlanPtr identities = plan::combine(
        mapped(found_, [&](const PlanPtr& part) { return plan::renamed(part, {identity}); }),
        {identity});
    const PlanPtr all = transaction_.store(
        plan::side_join(sql::JoinKind::Semi, storage::live_rows(catalog_, reading), identities,
                        {sql::equal(sql::column(reading.columns.back()), sql::column(identity))}));
    return {storage::row_count(all) == 0 ? nullptr : all};
  }

 private:
  struct Step {
    std::shared_ptr<const refresh::IncrementalPlan> plan;
    std::unique_ptr<PlanReader> reader;
    std::vector<int> stored_columns;
  };

  // The rejected rows in these columns of the contract's table, and then their own identity.
  PlanPtr rejected_rows(const std::vector<int>& stored, const plan::Columns& columns) const {
    const storage::Reading reading(quarantine_.id, traced_columns(quarantine_));
    plan::Assignments values;
    for (size_t i = 0; i < stored.size(); ++i) {
      const auto column = std::ranges::find(contract_->columns, stored[i], &catalog::Column::id);
      const bool is_own = column != contract_->columns.end();
      const catalog::Column* original = is_own ? quarantine_.find_column(column->name) : nullptr;
      const sql::ExprPtr value =
          original ? sql::column(reading.columns.at(original - quarantine_.columns.data()))
                   : sql::null();
      values.emplace_back(columns[i], sql::try_cast(value, is_own ? column->type : Type("BIGINT")));
    }
    values.emplace_back(plan::new_column(), sql::column(reading.columns.back()));
    return plan::project(storage::live_rows(catalog_, reading), values);
  }

  Step& step_of(ObjectId id) {
    if (steps_.contains(id)) return steps_.at(id);
    const catalog::Object& table = catalog_.get(id);
    Step step{plan_to_trace(transaction_, cache_, table)};
    request_.require_readable(step.plan->staged);
    exec::Instant now{{}, transaction_.time()};
    for (const auto& node : step.plan->staged.scans())
      now.frontier[node->as<plan::Scan>()->table] = catalog_.state(node->as<plan::Scan>()->table);
    step.reader = std::make_unique<PlanReader>(transaction_, id, *step.plan, now,
                                               PlanReader::Stages::Computed);
    step.reader->substitute = [this](const plan::Plan& node) {
      const plan::Scan& scan = *node.as<plan::Scan>();
      return between_.contains(scan.table) ? supposed_rows(scan, node.columns) : nullptr;
    };
    step.stored_columns = refresh::rows_of(table, *step.plan, nullptr, Time()).stored_columns;
    return steps_[id] = std::move(step);
  }

  // A condition on a total may no longer hold once the rejected rows count, so the groups that meet
  // it now are followed too.
  void follow_groups(const std::vector<int>& columns) {
    if (request_.table == contract_->id) return;
    const Step& step = step_of(request_.table);
    const plan::ColumnSet keys = group_keys(step.plan->staged);
    const storage::Reading reading(request_.table, columns);
    plan::Scan scan{request_.table};
    plan::Columns kept;
    for (size_t i = 0; i < step.stored_columns.size(); ++i) {
      if (!keys.contains(step.plan->staged.result->columns[i])) continue;
      scan.stored_columns.push_back(step.stored_columns[i]);
      kept.push_back(
          reading.columns.at(std::ranges::find(columns, step.stored_columns[i]) - columns.begin()));
    }
    const PlanPtr rows = transaction_.store(
        rows_where(storage::live_rows(catalog_, reading), columns, request_.condition));
    const bool is_one_group =
        std::ranges::any_of(step.plan->staged.stages,
                            [](const plan::Stage& stage) {
                              return stage.body->as<plan::Aggregate>() && stage.keys.empty();
                            }) &&
        catalog_.state(request_.table).rows() == 1;
    if (storage::row_count(rows) > 0 && (!kept.empty() || is_one_group))
      follow(scan, plan::keep(rows, kept));
  }

  // What a table would have if the contract rejected nothing.
  PlanPtr supposed_rows(const plan::Scan& scan, const plan::Columns& columns) {
    if (scan.table == contract_->id)
      return plan::combine({storage::live_rows(catalog_, {scan, columns}),
                            rejected_rows(scan.stored_columns, columns)},
                           columns);
    const Step& step = step_of(scan.table);
    const PlanPtr rows = delta::Deriver(*step.reader, step.plan->staged.types)
                             .at(step.plan->staged.result, delta::Moment::New);
    plan::Assignments values;
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto at = std::ranges::find(step.stored_columns, scan.stored_columns[i]);
      values.emplace_back(columns[i],
                          at == step.stored_columns.end()
                              ? sql::null()
                              : sql::column(rows->columns.at(at - step.stored_columns.begin())));
    }
    return plan::project(rows, values);
  }

  // `keys` has the scanned columns, in order.
  void follow(const plan::Scan& scan, const PlanPtr& keys) {
    if (!between_.contains(scan.table)) return;
    if (scan.table == contract_->id) {
      const PlanPtr rows =
          rejected_rows(scan.stored_columns, plan::new_columns(scan.stored_columns.size()));
      sql::Exprs conditions;
      for (size_t i = 0; i < scan.stored_columns.size(); ++i)
        conditions.push_back(
            sql::same(sql::column(rows->columns[i]), sql::column(keys->columns[i])));
      return found_.push_back(plan::keep(
          plan::side_join(sql::JoinKind::Semi, rows, keys, conditions), {rows->columns.back()}));
    }
    const Step* step = &step_of(scan.table);
    const PlanPtr& result = step->plan->staged.result;
    plan::Assignments wanted;
    for (size_t i = 0; i < result->columns.size(); ++i) {
      const auto at = std::ranges::find(scan.stored_columns, step->stored_columns[i]);
      if (at != scan.stored_columns.end())
        wanted.emplace_back(result->columns[i],
                            sql::column(keys->columns.at(at - scan.stored_columns.begin())));
    }
    BackwardPass(*step->reader, step->plan->staged, BackwardPass::Floats::MayDiffer,
                 [&](const plan::Plan& node, const PlanPtr& found) {
                   follow(*node.as<plan::Scan>(),
                          plan::renamed(plan::keep(found, node.columns),
                                        plan::new_columns(node.columns.size())));
                 })
        .follow(plan::project(keys, wanted));
  }

  storage::Transaction& transaction_;
  const catalog::Catalog& catalog_;
  refresh::CompiledCache& cache_;
  const TraceRequest& request_;
  const catalog::Object& quarantine_;
  catalog::ObjectPtr contract_;
  /// The contract's table, and those downstream of it.
  std::set<ObjectId> between_;
  std::map<ObjectId, Step> steps_;
  /// Identities of the quarantine's rows.
  plan::Plans found_;
};

}  // namespace

catalog::ObjectPtr contract_of_quarantine(const catalog::Catalog& catalog,
                                          const catalog::Object& table) {
  const std::string& contract = table.dynamic().contract;
  return !contract.empty() && same_name(table.name, contract + std::string(kSuffix))
             ? catalog.child(table.parent, contract)
             : nullptr;
}

Traced trace_to_quarantine(storage::Transaction& transaction, refresh::CompiledCache& cache,
                           const refresh::Graph& graph, const TraceRequest& request,
                           ObjectId quarantine) {
  if (transaction.catalog().state(quarantine).rows() == 0) return {};
  return QuarantineTracer(transaction, cache, graph, request, quarantine).run();
}

}  // namespace ingot::lineage
