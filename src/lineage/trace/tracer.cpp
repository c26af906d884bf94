#include "lineage/trace/tracer.h"

#include <ranges>
#include "access/rights.h"
#include "base/ranges.h"
#include "lineage/trace/backward_pass.h"
#include "plan/build.h"
#include "refresh/compile/evolution.h"
#include "refresh/nodes/results.h"
#include "sql/build.h"

namespace ingot::lineage {
namespace {

using catalog::ObjectId;
using catalog::Version;
using plan::PlanPtr;

// The columns of `rows`, which has the table's `traced_columns`, that hold these stored ones.
plan::Columns columns_for(const PlanPtr& rows, const catalog::Object& table,
                          const std::vector<int>& stored) {
  const std::vector<int> all = traced_columns(table);
  return mapped(stored,
                [&](int id) { return rows->columns.at(std::ranges::find(all, id) - all.begin()); });
}

PlanPtr as_columns(const PlanPtr& rows, const plan::Columns& from, const plan::Columns& to) {
  plan::Assignments values;
  for (size_t i = 0; i < from.size(); ++i) values.emplace_back(to[i], sql::column(from[i]));
  return plan::project(rows, values);
}

/// Walks the graph downstream first, running a BackwardPass over each table that is reached.
class Tracer {
 public:
  Tracer(storage::Transaction& transaction, refresh::CompiledCache& cache,
         const TraceRequest& request)
      : transaction_(transaction),
        catalog_(transaction.catalog()),
        cache_(cache),
        request_(request) {}

  std::map<ObjectId, Traced> run(const refresh::Graph& graph) {
    const storage::Reading reading(request_.table, traced_columns(catalog_.get(request_.table)));
    reached_[request_.table][catalog_.state(request_.table).version] = {rows_where(
        storage::live_rows(catalog_, reading), reading.stored_columns, request_.condition)};
    for (const ObjectId table : graph.order() | std::views::reverse) visit(table);
    while (!reached_.empty()) visit(reached_.begin()->first);
    return found_;
  }

 private:
  // Several paths may reach a row, also at different versions of its table.
  PlanPtr merged(const plan::Plans& parts) {
    const plan::Columns columns = plan::new_columns(parts.at(0)->columns.size());
    PlanPtr rows = plan::combine(
        mapped(parts, [&](const PlanPtr& part) { return plan::renamed(part, columns); }), columns);
    if (parts.size() > 1) rows = plan::aggregate(rows, columns, {});
    rows = transaction_.store(rows);
    return storage::row_count(rows) == 0 ? nullptr : rows;
  }

  void visit(ObjectId id) {
    const auto versions = reached_.extract(id);
    if (!versions) return;
    Traced& traced = found_[id];
    plan::Plans all = traced.rows ? plan::Plans{traced.rows} : plan::Plans();
    for (const auto& [version, parts] : versions.mapped()) {
      const PlanPtr rows = merged(parts);
      if (!rows) continue;
      all.push_back(rows);
      try {
        if (catalog_.get(id).kind == catalog::Kind::DynamicTable)
          follow(catalog_.get(id), version, rows);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Unsupported) throw;
        traced.obstacle = error.message();
      }
    }
    traced.rows = all.empty() ? nullptr : all.size() == 1 ? all[0] : merged(all);
  }

  catalog::Progress progress_at(const catalog::Object& table, Version version) {
    catalog::Progress now = catalog_.progress(table.id);
    if (version == catalog_.state(table.id).version) return now;
    const std::optional<catalog::Progress> then =
        transaction_.journal().progress_at(table.id, version);
    if (!then || then->fingerprint != now.fingerprint)
      throw unsupported("it has changed since the traced table read it; refresh that first");
    return *then;
  }

  void follow(const catalog::Object& table, Version version, const PlanPtr& rows) {
    if (table.dynamic().mode == catalog::RefreshMode::Custom && table.is_internal_to_contract())
      return follow_observations(table, rows);
    const auto plan = plan_to_trace(transaction_, cache_, table);
    request_.require_readable(plan->staged);
    const catalog::Progress progress = progress_at(table, version);
    const std::string reason = refresh::reason_to_reinitialize(
        catalog_, table, *cache_.get(transaction_, table), progress);
    if (!reason.empty() || !progress.data_timestamp)
      throw unsupported("it awaits a refresh: " + reason);
    const bool has_stages = version == catalog_.state(table.id).version &&
                            progress.stage_rows.size() == plan->staged.stages.size();
    PlanReader reader(transaction_, table.id, *plan, {progress.frontier, *progress.data_timestamp},
                      has_stages ? PlanReader::Stages::Stored : PlanReader::Stages::Computed);
    delta::SemiJoinReducer reducer(reader);
    const auto visit = [&](const plan::Plan& node, const PlanPtr& keys) {
      const plan::Scan& scan = *node.as<plan::Scan>();
      reach(reducer, scan, progress.frontier.at(scan.table).version, keys, node.columns);
    };
    const std::vector<int> stored = refresh::rows_of(table, *plan, nullptr, Time()).stored_columns;
    BackwardPass(reader, plan->staged,
                 has_stages ? BackwardPass::Floats::Repeatable : BackwardPass::Floats::MayDiffer,
                 visit)
        .follow(as_columns(rows, columns_for(rows, table, stored), plan->staged.result->columns));
    if (table.dynamic().has_frozen_rows())
      throw unsupported("its frozen rows may come from source rows that are gone");
  }

  // An observation keeps the place of the validated row that it is a copy of.
  void follow_observations(const catalog::Object& kept, const PlanPtr& rows) {
    for (const auto& [id, state] : catalog_.progress(kept.id).frontier) {
      plan::Scan scan{id};
      std::vector<int> own;
      for (const char* name : {"_ingot_arrival", "_ingot_file", "_ingot_line"}) {
        const catalog::Column* place =
            catalog_.find(id) ? catalog_.get(id).find_column(name) : nullptr;
        if (!place || !kept.find_column(name))
          throw unsupported("its observations do not say where they are from");
        scan.stored_columns.push_back(place->id);
        own.push_back(kept.find_column(name)->id);
      }
      const refresh::IncrementalPlan none;
      PlanReader reader(transaction_, kept.id, none, {}, PlanReader::Stages::Computed);
      delta::SemiJoinReducer reducer(reader);
      reach(reducer, scan, catalog_.state(id).version, rows, columns_for(rows, kept, own));
    }
  }

  // Rows that agree in every column that is read are the same to the plan, so all of them count.
  void reach(delta::SemiJoinReducer& reducer, const plan::Scan& scan, Version version,
             const PlanPtr& keys, const plan::Columns& key_columns) {
    if (!request_.may_enter(scan.table)) return;
    const std::vector<int> wanted = traced_columns(catalog_.get(scan.table));
    const storage::Reading reading(
        scan.table, concatenated(wanted, filtered(scan.stored_columns,
                                                  [&](int id) { return !contains(wanted, id); })));
    const plan::Columns compared = mapped(scan.stored_columns, [&](int id) {
      return reading.columns.at(std::ranges::find(reading.stored_columns, id) -
                                reading.stored_columns.begin());
    });
    const PlanPtr rows = storage::rows_at(catalog_, reading, version);
    reached_[scan.table][version].push_back(plan::keep(
        compared.empty()
            ? rows
            : reducer.restricted(rows, as_columns(keys, key_columns, compared), compared),
        {reading.columns.begin(), reading.columns.begin() + std::ssize(wanted)}));
  }

  storage::Transaction& transaction_;
  const catalog::Catalog& catalog_;
  refresh::CompiledCache& cache_;
  const TraceRequest& request_;
  /// The rows that are still to be followed, by table and version.
  std::map<ObjectId, std::map<Version, plan::Plans>> reached_;
  std::map<ObjectId, Traced> found_;
};

}  // namespace

void TraceRequest::require_readable(const plan::StagedPlan& plan) const {
  const auto is_readable = [&](const PlanPtr& node) {
    return may_read(node->as<plan::Scan>()->table);
  };
  if (!std::ranges::all_of(plan.scans(), is_readable))
    throw unsupported("it reads a table of which this user may not see every row and value");
}

std::vector<int> traced_columns(const catalog::Object& table) {
  return concatenated(storage::ids_of(table.columns), {engine::stored::kIdentity});
}

PlanPtr rows_where(const PlanPtr& rows, const std::vector<int>& columns,
                   const sql::ExprPtr& condition) {
  if (!condition) return rows;
  return plan::filter(rows, {storage::in_plan_columns(condition, columns, rows->columns)});
}

std::map<ObjectId, Traced> trace(storage::Transaction& transaction, refresh::CompiledCache& cache,
                                 const refresh::Graph& graph, const TraceRequest& request) {
  return Tracer(transaction, cache, request).run(graph);
}

}  // namespace ingot::lineage
