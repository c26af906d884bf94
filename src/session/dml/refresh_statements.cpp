#include "base/ranges.h"
#include "query/system_views.h"
#include "refresh/inspect/explain.h"
#include "refresh/inspect/verify.h"
#include "session/access/access.h"
#include "session/ddl/findings.h"
#include "session/dml/parameterized_refresh.h"
#include "session/dml/pipes.h"
#include "session/statements.h"
#include "session/tasks/task_statements.h"
#include "sql/build.h"

namespace ingot::session {
namespace {

using query::text_or_null;
using sql::integer;
using sql::string;

std::vector<ObjectId> named_tables(Context& context, const catalog::Catalog& catalog,
                                   const sql::Refresh& refresh) {
  std::vector<ObjectId> tables;
  for (const auto& name : refresh.tables) {
    if (refresh.if_exists && !catalog.find(name, Kind::DynamicTable, context.state.path()))
      continue;
    const ObjectId id = catalog.get(name, Kind::DynamicTable, context.state.path())->id;
    if (contains(tables, id)) throw invalid(name.text() + " is named twice", {}, name.offset);
    tables.push_back(id);
  }
  return tables;
}

std::vector<refresh::Refreshed> refresh_tables(Context& context, const sql::Refresh& statement) {
  refresh::Refresher& refresher = context.instance.refresher;
  if (statement.which == sql::Refresh::Which::Due) {
    const auto due = refresher.lease_due(context.connection);
    if (!due) return {};
    return filtered(refresher.refresh(context.connection, *due, refresh::Trigger::Scheduled),
                    std::not_fn(std::mem_fn(&refresh::Refreshed::is_overtaken)));
  }
  const auto leased =
      refresher.lease(context.instance.warehouse,
                      [&](const catalog::Catalog& catalog, const refresh::Graph& graph) {
                        return storage::Lease::Tables{
                            statement.which == sql::Refresh::Which::All
                                ? graph.order()
                                : graph.with_ancestors(named_tables(context, catalog, statement))};
                      });
  return refresher.refresh(context.connection, leased, refresh::Trigger::Manual);
}

Rows as_history(Context& context, const std::vector<refresh::Refreshed>& results) {
  const Fields fields =
      query::RowsBuilder(
          "refresh_id:BIGINT schema_name name state refresh_action reason refresh_trigger "
          "data_timestamp:TIMESTAMP start_time:TIMESTAMP "
          "duration_ms:DOUBLE rows_inserted:BIGINT rows_deleted:BIGINT error executor")
          .fields();
  const duck::RowBatch shown = duck::RowBatch::of_texts(
      mapped(results, [](const refresh::Refreshed& result) { return result.record.shown(); }),
      fields.size());
  // Casts the columns directly, as a statement to do so would take longer than a small refresh.
  if (!context.options.keeps_types) {
    std::vector<duck::Column> columns;
    for (const auto& [name, type] : fields)
      columns.push_back(shown.column(columns.size()).cast(type).cast(Type("VARCHAR")));
    return {fields, duck::Result(duck::RowBatch(std::move(columns)).texts())};
  }
  const duck::RegisteredBatch texts(shown);
  const sql::Exprs items = mapped(fields, [](const Field& field) {
    return sql::aliased(sql::cast(sql::name(field.name), field.type), field.name);
  });
  const Strings names = mapped(fields, std::mem_fn(&Field::name));
  return context.rows_of(sql::select(items, sql::row_batch(texts.id(), "_texts", names)), fields);
}

refresh::Verdict verdict_on(Context& context, const Object& table) {
  try {
    return refresh::verify(context.transaction, table);
  } catch (const Error& error) {
    throw error.within("cannot verify " + table.name).at(kNoOffset);
  }
}

}  // namespace

Rows run(Context& context, const sql::Refresh& refresh) {
  context.refuse_in_transaction("REFRESH");
  if (refresh.which == sql::Refresh::Which::Due) {
    load_running_pipes(context);
    run_due_tasks(context);
  }
  const auto before = context.transaction.peek();
  // The parameters become part of the definition, which runs with its own rights.
  if (gives_parameters(context, refresh) &&
      !context.rights().acts_for(
          before->get(refresh.tables.at(0), Kind::DynamicTable, context.state.path())->definition))
    context.rights().require_admin("give parameters to a table that runs with other rights");
  const std::vector<refresh::Refreshed> results = visible_successes(
      context, gives_parameters(context, refresh) ? refresh_with_parameters(context, refresh)
                                                  : refresh_tables(context, refresh));
  context.connection.use_time_zone(context.state.time_zone);
  for (const auto& [record, error] : results) {
    if (!before->progress(record.table).data_timestamp && context.catalog().is_live(record.table) &&
        !context.options.is_rehearsal)
      report_fan_outs(context, record.table, kNoOffset);
  }
  return as_history(context, results);
}

Rows run(Context& context, const sql::ExplainRefresh& explain) {
  query::RowsBuilder rows("plan");
  const ObjectPtr table =
      context.catalog().get(explain.table, Kind::DynamicTable, context.state.path());
  for (const auto& line : refresh::explain(context.transaction, *table)) rows.add({string(line)});
  return context.rows_of(rows);
}

Rows run(Context& context, const sql::Verify& verify) {
  const catalog::Catalog& catalog = context.catalog();
  const auto tables =
      verify.table
          ? std::vector{catalog.get(*verify.table, Kind::DynamicTable, context.state.path())}
          : catalog.live(Kind::DynamicTable);
  query::RowsBuilder rows(
      "schema_name name ok:BOOLEAN missing_rows:BIGINT extra_rows:BIGINT reason");
  for (size_t i = 0; i < tables.size(); ++i) {
    context.connection.activity().report("Verifying " + catalog.display_name(tables[i]->id), i,
                                         tables.size());
    const refresh::Verdict verdict = verdict_on(context, *tables[i]);
    const auto count = [&](int64_t value) { return verdict.ok ? integer(value) : sql::null(); };
    rows.add({string(catalog.schema_of(tables[i]->id).name), string(tables[i]->name),
              verdict.ok ? sql::boolean(*verdict.ok) : sql::null(), count(verdict.missing_rows),
              count(verdict.extra_rows), text_or_null(verdict.reason)});
  }
  return context.rows_of(rows);
}

}  // namespace ingot::session
