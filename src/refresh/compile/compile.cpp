#include "refresh/compile/compile.h"

#include "base/ranges.h"
#include "exec/executor.h"
#include "plan/passes.h"
#include "plan/validate.h"
#include "plan/walk.h"
#include "query/dependencies.h"
#include "refresh/compile/evolution.h"
#include "refresh/compile/fingerprint.h"
#include "refresh/compile/measures.h"
#include "refresh/compile/planner.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "storage/versions.h"

namespace ingot::refresh {
namespace {

using plan::PlanPtr;

// A declared type is a cast, with the dialect's meaning.
sql::QueryPtr parsed_definition(const catalog::Object& table, Offset offset) {
  sql::QueryPtr query = sql::parse_query({table.definition.text, offset}, table.definition.dialect);
  Strings names;
  sql::Exprs casts;
  for (const auto& [name, type] : table.dynamic().declared_columns) {
    names.push_back(name);
    if (type.is_known()) casts.push_back(sql::aliased(sql::cast(sql::name(name), type), name));
  }
  if (casts.empty()) return query;
  return sql::select({sql::with_args(sql::star(), casts)}, sql::subquery(query, table.name, names));
}

// Moves the output columns that are computed from the clock out of the plan, into `result.stamps`.
PlanPtr without_stamps(PlanPtr root, const catalog::Object& table, IncrementalPlan& result) {
  const plan::Columns outputs = root->columns;
  const auto position = [&](plan::ColumnId column) {
    return static_cast<size_t>(std::ranges::find(outputs, column) - outputs.begin());
  };
  if (table.definition.dialect == sql::Dialect::Singdata || !table.dynamic().contract.empty()) {
    for (const auto& [column, value] : plan::take_clock_columns(root))
      result.stamps[position(column)] = value;
    root = plan::prune_columns(root);
  } else if (plan::outputs_clock(root)) {
    throw unsupported(
        "it outputs the clock; to record when rows were written, use ROW_TIMESTAMP "
        "= TRUE");
  }
  result.positions = mapped(root->columns, position);
  return root;
}

void require_same_types(const IncrementalPlan& result, const plan::ColumnTypes& types,
                        const Fields& fields) {
  for (size_t i = 0; i < result.positions.size(); ++i) {
    const Field& field = fields.at(result.positions[i]);
    const Type planned = types.at(result.whole->columns[i]).storable();
    if (planned != field.type)
      throw unsupported(fmt::format("its column {} would be {} when computed in steps, not {}",
                                    field.name, planned.name(), field.type.name()));
  }
}

// Cuts `result.whole` into stages, with those of the gate's measures after its own.
Measures stage_with_measures(Transaction& transaction, const catalog::Object& table,
                             const std::set<ObjectId>& inputs, plan::ColumnTypes types,
                             IncrementalPlan& result) {
  Measures measures = plan_measures(transaction, table, inputs, types);
  result.measures = measures.numbers;
  result.staged =
      Planner(transaction)
          .staged(result.whole, types, measures.plan ? plan::Plans{measures.plan} : plan::Plans());
  return measures;
}

std::string fingerprint_of(const Measures& measures, const IncrementalPlan& plan) {
  return measures.plan ? stable_hash(measures.text + shape_of(measures.plan, plan)) : "";
}

// A REFRESH USING table has no query to plan. Its only stages are its measures', over its own rows.
Compiled compile_measures(Transaction& transaction, const catalog::Object& table) {
  const std::set<ObjectId> inputs = tables_read_by(transaction.catalog(), table);
  IncrementalPlan result{.whole = plan::make(plan::Generate{}, {})};
  const Measures measures = stage_with_measures(transaction, table, {table.id}, {}, result);
  result.stage_columns = stage_column_names(result);
  return {.inputs = inputs, .incremental = result, .fingerprint = fingerprint_of(measures, result)};
}

IncrementalPlan plan_incrementally(Transaction& transaction, const catalog::Object& table,
                                   const sql::QueryPtr& query, Compiled& compiled) {
  IncrementalPlan result;
  const Planner planner(transaction);
  PlanPtr root = planner.bound(query);
  if (root->columns.size() != compiled.fields.size())
    throw unsupported("one of its items expands to several columns");
  plan::ColumnTypes types;
  root = planner.typed(validated("taking stamps", without_stamps(root, table, result)), types);
  result.whole = validated("breaking ties", plan::break_ties(root, types));
  require_same_types(result, types, compiled.fields);
  const Measures measures = stage_with_measures(transaction, table, compiled.inputs, types, result);
  // With a column list, columns are matched by position, so none can be added or dropped. In a very
  // large plan, a column has too many origins to trace.
  if (table.dynamic().declared_columns.empty() && plan::Sharing::of(root).nodes.empty())
    result.carried = carried_columns(root);
  result.stage_columns = stage_column_names(result);
  compiled.fingerprint += shape_of(root, result);
  compiled.fingerprint += fingerprint_of(measures, result);
  // A column that is retyped twice has its old type, but perhaps not its old values.
  for (const auto& node : result.staged.scans()) {
    const plan::Scan& scan = *node->as<plan::Scan>();
    for (const int column : scan.stored_columns) {
      if (const int64_t retyping = transaction.catalog().storage(scan.table).retyping_of(column))
        compiled.fingerprint += fmt::format("\nretyped {}", retyping);
    }
  }
  compiled.reads_clock =
      plan::any_node(root, [](const plan::Plan& node) { return node.as<plan::ClockScan>(); });
  return result;
}

}  // namespace

Compiled compile(Transaction& transaction, const catalog::Object& table, Offset offset) {
  if (table.dynamic().mode == catalog::RefreshMode::Custom)
    return compile_measures(transaction, table);
  const catalog::Definition& definition = table.definition;
  const query::Prepared prepared = query::prepare(transaction, parsed_definition(table, offset),
                                                  query::Environment::of(definition));
  if (!prepared.streams.empty())
    throw invalid("a dynamic table cannot read a stream",
                  "Read the stream's table, or use REFRESH USING with CHANGES.", offset);
  Compiled compiled{.fields = transaction.connection().describe(prepared.query),
                    .inputs = prepared.tables,
                    .warnings = prepared.warnings,
                    .parameters = {prepared.configs.begin(), prepared.configs.end()}};
  for (auto& field : compiled.fields) field.type = field.type.storable();
  // A task's columns are known only by running it, so they stay as its last run left them.
  if (!table.dynamic().task.empty()) {
    if (!table.columns.empty()) compiled.fields = table.visible_fields();
    std::tie(compiled.is_untracked, compiled.full_reason) =
        std::pair(true, "its rows come from Python");
    return compiled;
  }
  transaction.engine().require_supported(prepared.query);
  compiled.is_untracked = !prepared.untracked.empty();
  compiled.fingerprint =
      join(concatenated({definition.text, to_string(definition.dialect), definition.time_zone},
                        prepared.expansions),
           "\n");
  try {
    if (compiled.is_untracked) throw unsupported(prepared.untracked);
    if (prepared.has_open_columns) throw unsupported("it has a PIVOT without a list of values");
    if (table.dynamic().mode != catalog::RefreshMode::Full)
      compiled.incremental = plan_incrementally(transaction, table, prepared.query, compiled);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    compiled.full_reason = error.message();
  }
  if (!compiled.incremental) {
    if (table.dynamic().mode == catalog::RefreshMode::Full)
      compiled.full_reason = "REFRESH_MODE is FULL";
    compiled.reads_clock = sql::mentions(prepared.query, sql::is_clock);
    for (const ObjectId input : compiled.inputs) {
      for (const auto& column : transaction.catalog().get(input).columns)
        compiled.fingerprint +=
            "\n" + Origin{input, column.id}.name() + column.name + column.type.name();
    }
  }
  const auto carried = carried_sources(compiled);
  for (const auto& field : concatenated(compiled.fields, table.dynamic().declared_columns)) {
    if (!carried.contains(field.name))
      compiled.fingerprint += "\n" + field.name + " " + field.type.name();
  }
  for (const auto& [name, value] : definition.configs)
    compiled.fingerprint.append("\n").append(name).append("=").append(value);
  for (const auto& [column, value] : table.dynamic().partition)
    compiled.fingerprint += "\n" + value;
  compiled.fingerprint = stable_hash(compiled.fingerprint + table.dynamic().frozen_where);
  return compiled;
}

std::set<ObjectId> tables_read_by(const catalog::Catalog& catalog, const catalog::Object& table) {
  query::Dependencies named = query::dependencies_of(catalog, table);
  named.tables.merge(named.bounded);
  return named.tables;
}

bool CompiledCache::Entry::is_valid_for(const catalog::Catalog& catalog,
                                        const catalog::Object& table) const {
  const auto is_unchanged = [&](const catalog::ObjectPtr& object) {
    return catalog.find(object->id) == object;
  };
  if (non_table_epoch != catalog.non_table_epoch() || !std::ranges::all_of(tables, is_unchanged))
    return false;
  // A new table may have taken over a name.
  return tables_read_by(catalog, table) == compiled->inputs;
}

std::shared_ptr<const Compiled> CompiledCache::get(Transaction& transaction,
                                                   const catalog::Object& table) {
  const catalog::Catalog& catalog = transaction.catalog();
  {
    const std::scoped_lock lock(mutex_);
    const auto known = entries_.find(table.id);
    if (known != entries_.end() &&
        (known->second.epoch == catalog.epoch() || known->second.is_valid_for(catalog, table))) {
      known->second.epoch = catalog.epoch();
      return known->second.compiled;
    }
  }
  auto compiled = std::make_shared<const Compiled>(compile(transaction, table));
  // A definition without a plan is not cached, as its columns may depend on files or rows.
  if (!compiled->incremental) return compiled;
  const auto inputs = mapped(compiled->inputs, [&](ObjectId id) { return catalog.find(id); });
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return !catalog.is_live(entry.first); });
  std::erase_if(gates_, [&](const auto& gate) { return !catalog.is_live(gate.first); });
  entries_[table.id] = {catalog.epoch(), catalog.non_table_epoch(),
                        concatenated(inputs, {catalog.find(table.id)}), compiled};
  return compiled;
}

bool CompiledCache::has_seen(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(table);
}

sql::QueryPtr CompiledCache::gate_of(const catalog::Object& table) {
  const std::string& text = table.dynamic().gate;
  std::unique_lock lock(mutex_);
  if (gates_[table.id].first == text) return gates_[table.id].second;
  lock.unlock();
  sql::QueryPtr gate = sql::parse_query({text}, table.definition.dialect);
  lock.lock();
  gates_[table.id] = {text, gate};
  return gate;
}

bool CompiledCache::note_write(ObjectId table) {
  const std::scoped_lock lock(mutex_);
  return !written_.insert(table).second;
}

sql::QueryPtr query_at(Transaction& transaction, const catalog::Object& table,
                       const catalog::Frontier& frontier, Time now) {
  query::Environment environment = query::Environment::of(table.definition);
  environment.pins = frontier;
  environment.now = now;
  return query::prepare(transaction, parsed_definition(table, kNoOffset), environment).query;
}

PlanPtr plan_at(const catalog::Catalog& catalog, const PlanPtr& plan,
                const catalog::Frontier& frontier, Time now) {
  return plan::transform(plan, [&](const PlanPtr& node) {
    if (node->as<plan::ClockScan>()) return exec::clock_row(node->columns, now);
    const auto* scan = node->as<plan::Scan>();
    if (!scan) return node;
    const catalog::TableState state =
        frontier.contains(scan->table) ? frontier.at(scan->table) : catalog.state(scan->table);
    return storage::rows_at(catalog, {*scan, node->columns}, state.version);
  });
}

}  // namespace ingot::refresh
