#include "session/dml/parameterized_refresh.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "query/write/partitions.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

catalog::Configs arguments_for(const Context& context, const Object& table, Offset offset) {
  catalog::Configs arguments;
  for (const auto& name : table.dynamic().parameters) {
    if (!context.state.configs.contains(name))
      throw invalid(fmt::format("{} needs a value for {}", table.name, name),
                    fmt::format("Run SET {} = value first.", name), offset);
    arguments[name] = context.state.configs.at(name);
  }
  return arguments;
}

std::map<int, std::string> partition_for(Context& context, storage::Transaction& transaction,
                                         const Object& table, const sql::Refresh& statement) {
  if (statement.partition.empty() && table.table().cluster_by.empty()) return {};
  const std::vector<catalog::Column> keys = query::partition_columns(table);
  const std::string remedy =
      fmt::format("Write PARTITION ({} = value), and any further keys in the order {}.",
                  keys[0].name, join(mapped(keys, std::mem_fn(&catalog::Column::name)), ", "));
  if (statement.partition.empty())
    throw invalid(table.name + " is refreshed one partition at a time", remedy,
                  statement.tables[0].offset);
  std::map<int, std::string> partition;
  for (const auto& [column, value] : statement.partition) {
    const size_t level = partition.size();
    if (level >= keys.size() || !same_name(column.text(), keys[level].name) || value.empty())
      throw invalid(fmt::format("{} is not the next partition key of {}, with a value",
                                column.text(), table.name),
                    remedy, column.offset);
    const duck::Cell text =
        query::evaluate(transaction, sql::parse_expr(value, context.dialect), keys[level].type,
                        {.dialect = context.dialect,
                         .is_confined = context.options.is_confined,
                         .actor = context.state.actor,
                         .reader = context.state.actor});
    if (!text) throw invalid("a partition's value cannot be NULL", {}, value.offset);
    partition[keys[level].id] = *text;
  }
  return partition;
}

// The parameters commit with the rows that they give.
catalog::RefreshRecord refresh_table(Context& context, const sql::Refresh& statement,
                                     const storage::Lease& lease, const std::string& retry_reason) {
  const sql::Name& name = statement.tables.at(0);
  context.connection.use_time_zone(context.state.time_zone);
  storage::Transaction transaction(context.connection);
  const ObjectId id = lease.catalog().get(name, Kind::DynamicTable, context.state.path())->id;
  transaction.lock(id);
  const ObjectPtr before = transaction.catalog().find(id);
  if (!transaction.catalog().is_live(id)) throw refresh::overtaken("it has been replaced");
  Object table = *before;
  table.definition.configs = arguments_for(context, table, name.offset);
  table.edit_dynamic().partition = partition_for(context, transaction, table, statement);
  if (table.definition.configs != before->definition.configs ||
      table.dynamic().partition != before->dynamic().partition)
    transaction.edit({id, table});
  refresh::Run run{transaction, context.instance.refresher.cache(), &lease,
                   context.instance.warehouse.new_refresh_id(), retry_reason};
  catalog::RefreshRecord record = refresh::refresh_one(run, id, refresh::Trigger::Manual);
  transaction.commit();
  return record;
}

}  // namespace

bool gives_parameters(Context& context, const sql::Refresh& statement) {
  for (const auto& name : statement.tables) {
    const ObjectPtr table =
        context.transaction.peek()->find(name, Kind::DynamicTable, context.state.path());
    if (!table) continue;
    const Strings& parameters = table->dynamic().parameters;
    const bool has_values = std::ranges::any_of(parameters, [&](const std::string& parameter) {
      return context.state.configs.contains(parameter);
    });
    if (parameters.empty() && !statement.partition.empty())
      context.notice(name.text() + " reads no SESSION_CONFIGS, so all its partitions are refreshed",
                     name.offset);
    if (parameters.empty() ||
        (!has_values && statement.partition.empty() && !table->definition.configs.empty()))
      continue;
    if (statement.tables.size() > 1)
      throw invalid(name.text() + " has parameters, and needs a REFRESH of its own", {},
                    name.offset);
    return true;
  }
  return false;
}

std::vector<refresh::Refreshed> refresh_with_parameters(Context& context,
                                                        const sql::Refresh& statement) {
  refresh::Refresher& refresher = context.instance.refresher;
  storage::Warehouse& warehouse = context.instance.warehouse;
  const sql::Name& name = statement.tables.at(0);
  const refresh::LeasedTables sources =
      refresher.lease(warehouse, [&](const catalog::Catalog& catalog, const refresh::Graph& graph) {
        const ObjectId own = catalog.get(name, Kind::DynamicTable, context.state.path())->id;
        return storage::Lease::Tables{
            filtered(graph.with_ancestors({own}), [&](ObjectId id) { return id != own; })};
      });
  std::vector<refresh::Refreshed> results =
      refresher.refresh(context.connection, sources, refresh::Trigger::Manual);
  refresh::require_success(sources.catalog(), results);
  try {
    try {
      results.push_back({refresh_table(context, statement, *sources.lease, "")});
    } catch (const refresh::RetryInFull& failure) {
      results.push_back({refresh_table(context, statement, *sources.lease, failure.message())});
    }
  } catch (const Error& error) {
    throw error.within(fmt::format("refresh of {} failed", name.text())).at(name.offset);
  }
  return results;
}

}  // namespace ingot::session
