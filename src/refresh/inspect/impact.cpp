#include "refresh/inspect/impact.h"

#include "base/ranges.h"
#include "plan/walk.h"
#include "query/dependencies.h"
#include "refresh/compile/evolution.h"
#include "refresh/compile/reuse.h"

namespace ingot::refresh {
namespace {

using Cost = Impact::Cost;

/// Assesses tables one by one, upstream first, so that each sees the impact on its sources.
class ImpactFinder {
 public:
  ImpactFinder(Transaction& transaction, CompiledCache& cache)
      : transaction_(transaction), cache_(cache) {}

  const Impact& add(ObjectId id) {
    Impact impact{catalog().find(id)};
    try {
      assess(impact);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Invalid && error.kind() != ErrorKind::Unsupported) throw;
      impact = {impact.table, Cost::Fails, error.message()};
    }
    return found_[id] = std::move(impact);
  }

 private:
  const catalog::Catalog& catalog() const { return transaction_.catalog(); }

  void assess(Impact& impact) {
    const catalog::Object& table = *impact.table;
    const catalog::Progress progress = catalog().progress(table.id);
    const Strings sources = changed_sources(table);
    const bool is_query =
        table.dynamic().mode != catalog::RefreshMode::Custom && table.dynamic().task.empty();
    transaction_.connection().use_time_zone(table.definition.time_zone);
    if (is_query) impact.compiled = cache_.get(transaction_, table);
    if (!progress.data_timestamp) {
      std::tie(impact.cost, impact.changes_rows, impact.has_new_plan) =
          std::tuple(Cost::FirstBuild, true, true);
      return;
    }
    if (is_query)
      impact.reason = reason_to_reinitialize(catalog(), table, *impact.compiled, progress);
    impact.has_new_plan = !impact.reason.empty();
    if (!impact.has_new_plan && sources.empty()) return note_new_columns(impact);
    const IncrementalPlan* plan = plan_of(impact);
    impact.changes_rows = true;
    if (plan) compare_results(impact, *plan);
    if (impact.has_new_plan) return find_reuse(impact, plan);
    if (!impact.changes_anything()) return;
    impact.cost = is_query && !impact.compiled->incremental ? Cost::Rebuild : Cost::Follows;
    impact.reason = impact.cost == Cost::Rebuild
                        ? impact.compiled->full_reason
                        : "it takes the difference of " + join(sources, ", ");
  }

  // The table's incremental plan; null if it has none, or if its columns have yet to follow its
  // query.
  static const IncrementalPlan* plan_of(const Impact& impact) {
    if (!impact.compiled) return nullptr;
    const Compiled& compiled = *impact.compiled;
    const bool fits =
        wanted_columns(*impact.table, compiled.fields) == impact.table->visible_fields();
    return fits && compiled.incremental ? &*compiled.incremental : nullptr;
  }

  Strings changed_sources(const catalog::Object& table) const {
    Strings names;
    for (const ObjectId source : query::dependencies_of(catalog(), table).tables) {
      if (found_.contains(source) && found_.at(source).changes_anything())
        names.push_back(catalog().display_name(source));
    }
    return names;
  }

  // A column that is only carried needs no new plan.
  void note_new_columns(Impact& impact) const {
    const catalog::ObjectPtr before = transaction_.snapshot().find(impact.table->id);
    for (const int column : storage::ids_of(impact.table->visible_columns())) {
      if (before && column > before->table().last_column_id) impact.changed_columns.insert(column);
    }
  }

  // What may change upstream gets other hashes, so whatever is computed from it does too.
  void compare_results(Impact& impact, const IncrementalPlan& plan) const {
    const std::optional<catalog::Signature>& stored = catalog().storage(impact.table->id).signature;
    if (!stored) return;
    plan::Hasher hasher = hasher_for(*impact.table, plan, [&](const plan::Plan& node) {
      const plan::Scan& scan = *node.as<plan::Scan>();
      const auto read =
          std::ranges::find(stored->inputs, scan.table, &catalog::Signature::Input::table);
      plan::Hashes hashes =
          scan_hashes(node, read == stored->inputs.end() ? -scan.table : read->label,
                      scan.stored_columns, catalog().storage(scan.table));
      if (!found_.contains(scan.table)) return hashes;
      const Impact& source = found_.at(scan.table);
      if (source.changes_rows) hashes.rows += " changed";
      for (size_t i = 0; i < node.columns.size(); ++i) {
        const int column = scan.stored_columns[i];
        if (source.changed_columns.contains(column) || (column < 0 && source.changes_anything()))
          hashes.columns[node.columns[i]] += " changed";
      }
      return hashes;
    });
    const plan::Hashes result = hasher.of(plan.staged.result);
    impact.changes_rows = result.rows != stored->rows;
    const std::vector<int> ids = storage::ids_of(impact.table->visible_columns());
    for (size_t i = 0; !impact.changes_rows && i < plan.positions.size(); ++i) {
      const auto known = stored->columns.find(ids.at(plan.positions[i]));
      if (known == stored->columns.end() ||
          known->second != result.columns.at(plan.staged.result->columns[i]))
        impact.changed_columns.insert(ids.at(plan.positions[i]));
    }
  }

  void find_reuse(Impact& impact, const IncrementalPlan* plan) const {
    impact.cost = Cost::Rebuild;
    const std::optional<exec::Donor> donor =
        plan ? best_donor(transaction_, *impact.table, *plan) : std::nullopt;
    if (!donor) return;
    const bool reads_sources = plan::any_node(
        plan->staged.result, [](const plan::Plan& node) { return node.as<plan::Scan>(); });
    if (donor->result_columns ||
        (donor->stages.size() == plan->staged.stages.size() && !reads_sources))
      impact.cost = impact.changes_anything() ? Cost::Reuses : Cost::Nothing;
    impact.reason = describe_reuse(catalog(), impact.table->id, *plan, *donor);
  }

  Transaction& transaction_;
  CompiledCache& cache_;
  std::map<ObjectId, Impact> found_;
};

}  // namespace

std::vector<Impact> impacts_on(Transaction& transaction, CompiledCache& cache,
                               const std::vector<ObjectId>& tables) {
  ImpactFinder finder(transaction, cache);
  return mapped(tables, [&](ObjectId table) { return finder.add(table); });
}

}  // namespace ingot::refresh
