#include "refresh/nodes/standbys.h"

#include <deque>
#include <ranges>
#include "base/ranges.h"
#include "refresh/compile/evolution.h"
#include "refresh/compile/reuse.h"
#include "refresh/nodes/node.h"
#include "refresh/nodes/results.h"
#include "refresh/nodes/strategy.h"
#include "sql/build.h"
#include "storage/clones.h"
#include "storage/tables.h"

namespace ingot::refresh {
namespace {

using catalog::Object;

Object standby_for(Transaction& transaction, const Object& table) {
  Object standby{.id = transaction.warehouse().new_object_id(),
                 .parent = table.parent,
                 .name = table.name,
                 .created = transaction.time(),
                 .dropped = transaction.time(),
                 .columns = table.columns,
                 .retention = table.retention,
                 .definition = {.time_zone = table.definition.time_zone}};
  standby.details =
      catalog::TableDetails{.last_column_id = table.table().last_column_id, .is_standby = true};
  return standby;
}

void copy_stage(Transaction& transaction, ObjectId from, ObjectId to, size_t stage) {
  const sql::QueryPtr rows =
      sql::select({sql::star()}, sql::table(engine::stage_table(from, stage)));
  const Fields fields = transaction.connection().describe(rows);
  const Strings name = engine::stage_table(to, stage);
  transaction.run(sql::command::CreateTable{name, fields, sql::command::WideNumbers::Plain});
  transaction.engine().insert({name, mapped(fields, std::mem_fn(&Field::name)), rows});
}

// Whether the new plan has all the old one's stages, so that the old definition can be restored
// without a standby.
bool loses_nothing(Transaction& transaction, const Impact& impact, size_t old_stages) {
  if (impact.cost == Impact::Cost::Rebuild || !impact.compiled->incremental) return false;
  const auto donor = best_donor(transaction, *impact.table, *impact.compiled->incremental);
  const auto is_whole = [&](const auto& stage) {
    const auto& stored = transaction.catalog().storage(impact.table->id).signature;
    return stored && !stage.second.needs_filter &&
           stage.second.columns.size() >= stored->stages.at(stage.second.index).columns.size();
  };
  return donor && donor->table == impact.table->id && donor->stages.size() == old_stages &&
         (old_stages > 0 || impact.cost == Impact::Cost::Nothing) &&
         std::ranges::all_of(donor->stages, is_whole);
}

/// The standbys of one deploy. Each reads the standbys of its inputs, where they have any.
class AsideBuilder {
 public:
  explicit AsideBuilder(storage::Connection& connection) : connection_(connection) {}

  /// Returns false if the plan reads what only the deploy itself will make.
  bool build(const Object& table, const IncrementalPlan& plan) {
    Transaction transaction(connection_);
    const ObjectId id = create(transaction, table, plan);
    if (id == 0) return false;
    ids_[table.id] = id;
    Build& build = builds_.emplace_back(Build{
        id,
        plan,
        {Registry::Kind::Refresh, table.id, 0, table.definition.text, table.dynamic().timeout}});
    build.plan.staged = plan.staged.reading(ids_);
    build.plan.program.reset();
    advance(transaction, build);
    save_signature(transaction, transaction.catalog().get(id), &build.plan);
    commit(transaction);
    return true;
  }

  /// Returns how many rows of their inputs had changed.
  int64_t catch_up() {
    int64_t changed = 0;
    for (Build& build : builds_) {
      Transaction transaction(connection_);
      transaction.lock(build.id);
      if (!transaction.catalog().find(build.id))
        throw overtaken("a table that was built aside has been purged");
      changed += advance(transaction, build);
      commit(transaction);
    }
    return changed;
  }

 private:
  using Registry = engine::ActivityRegistry;

  struct Build {
    ObjectId id;
    IncrementalPlan plan;
    /// It is listed, and cancelled, as a refresh of the table.
    Registry::Work work;
  };

  ObjectId create(Transaction& transaction, const Object& table,
                  const IncrementalPlan& plan) const {
    const catalog::Catalog& catalog = transaction.catalog();
    const auto is_there = [&](const plan::PlanPtr& node) {
      const plan::Scan& scan = *node->as<plan::Scan>();
      const catalog::ObjectPtr input =
          catalog.find(ids_.contains(scan.table) ? ids_.at(scan.table) : scan.table);
      for (size_t i = 0; input && i < node->columns.size(); ++i) {
        const auto column =
            std::ranges::find(input->columns, scan.stored_columns[i], &catalog::Column::id);
        if (scan.stored_columns[i] > 0 && (column == input->columns.end() ||
                                           column->type != plan.staged.types.at(node->columns[i])))
          return false;
      }
      return input != nullptr;
    };
    if (!catalog.is_live(table.parent) || !std::ranges::all_of(plan.staged.scans(), is_there))
      return 0;
    Object standby = standby_for(transaction, table);
    // It must outlast the deploy, whatever the table's own retention.
    standby.retention = std::chrono::days(1);
    storage::create_storage(transaction, standby);
    transaction.edit({standby.id, standby});
    return standby.id;
  }

  int64_t advance(Transaction& transaction, const Build& build) {
    const Registry::Registration listed(connection_.warehouse().activities(),
                                        connection_.activity(), build.work);
    const Object standby = transaction.catalog().get(build.id);
    connection_.use_time_zone(standby.definition.time_zone);
    catalog::Progress progress = transaction.catalog().progress(build.id);
    exec::Instant to{{}, transaction.time()};
    for (const auto& node : build.plan.staged.scans()) {
      const ObjectId input = node->as<plan::Scan>()->table;
      if (!transaction.catalog().find(input)) throw overtaken("a source has been dropped");
      to.frontier[input] = transaction.catalog().state(input);
    }
    const int64_t changed = ChangeSize::between(progress.frontier, to.frontier).changed_rows;
    const exec::Job job =
        build.plan.job(build.id, {progress.frontier, progress.data_timestamp.value_or(to.time)}, to,
                       transaction.warehouse().new_refresh_id(), changed);
    exec::SqlExecutor executor(transaction, job);
    storage::Writer writer(transaction, build.id, "REFRESH");
    if (progress.data_timestamp) {
      const storage::Rows rows = rows_of(standby, build.plan, nullptr, to.time);
      executor.propagate({writer, rows.stored_columns, rows.stamps});
    } else {
      writer.mirror(rows_of(standby, build.plan, executor.rebuild(), to.time));
    }
    std::tie(progress.frontier, progress.data_timestamp, progress.stage_rows, progress.refresh_id) =
        std::tie(to.frontier, to.time, executor.stage_rows(), job.stamp);
    transaction.edit({build.id, progress});
    return changed;
  }

  // An ERASE that ran meanwhile has not seen the standby.
  void commit(Transaction& transaction) const {
    transaction.relock_names();
    if (connection_.warehouse().erasures != erasures_)
      throw overtaken("rows that it read may have been erased");
    transaction.commit();
  }

  storage::Connection& connection_;
  int64_t erasures_ = connection_.warehouse().erasures;
  std::map<ObjectId, ObjectId> ids_;
  std::deque<Build> builds_;
};

}  // namespace

void retire(Transaction& transaction, const Impact& impact) {
  const catalog::ObjectPtr before = transaction.snapshot().find(impact.table->id);
  if (!before || !impact.compiled || before->retention == Duration::zero()) return;
  const std::optional<catalog::Signature> signature =
      transaction.catalog().storage(before->id).signature;
  const catalog::Progress progress = transaction.catalog().progress(before->id);
  const Fields stored = storage::physical_fields(transaction, before->id);
  const auto is_stored = [&](const catalog::Column& column) {
    return contains(stored, Field{engine::stored_name(column.id), column.type});
  };
  if (!signature || signature->rows.empty() ||
      signature->stages.size() != progress.stage_rows.size() ||
      !has_refreshed_rows(transaction.catalog(), before->id) ||
      storage::is_uncommitted(transaction, before->id,
                              transaction.catalog().state(before->id).version) ||
      !std::ranges::all_of(before->columns, is_stored) ||
      loses_nothing(transaction, impact, signature->stages.size()))
    return;
  Object standby = standby_for(transaction, *before);
  std::tie(standby.parent, standby.name) = std::tie(impact.table->parent, impact.table->name);
  transaction.edit({standby.id, standby});
  storage::fork_table(transaction, standby.id, *before);
  for (size_t stage = 0; stage < progress.stage_rows.size(); ++stage)
    copy_stage(transaction, before->id, standby.id, stage);
  transaction.edit({standby.id, catalog::Progress{.frontier = progress.frontier,
                                                  .data_timestamp = progress.data_timestamp,
                                                  .stage_rows = progress.stage_rows}});
}

std::vector<catalog::ObjectPtr> build_aside(storage::Connection& connection,
                                            const std::vector<Impact>& impacts) {
  constexpr int kMostRounds = 5;
  constexpr int64_t kFewRows = 1000;
  std::set<ObjectId> wanted;
  for (const Impact& impact : impacts | std::views::reverse) {
    const bool is_needed = impact.has_new_plan && (wanted.contains(impact.table->id) ||
                                                   impact.cost == Impact::Cost::Rebuild);
    wanted.erase(impact.table->id);
    if (!impact.compiled || !is_needed) continue;
    wanted.insert(impact.table->id);
    wanted.insert(impact.compiled->inputs.begin(), impact.compiled->inputs.end());
  }
  AsideBuilder builder(connection);
  std::vector<catalog::ObjectPtr> left_out;
  for (const Impact& impact : impacts) {
    if (!wanted.contains(impact.table->id)) continue;
    const auto& plan = impact.compiled->incremental;
    if (!plan || impact.table->dynamic().has_frozen_rows() ||
        wanted_columns(*impact.table, impact.compiled->fields) != impact.table->visible_fields() ||
        !builder.build(*impact.table, *plan))
      left_out.push_back(impact.table);
  }
  for (int round = 0; round < kMostRounds && builder.catch_up() > kFewRows; ++round) {
  }
  return left_out;
}

}  // namespace ingot::refresh
