#include <filesystem>

#include "base/ranges.h"
#include "ingest/load_history.h"
#include "query/write/direct/direct_write.h"
#include "query/write/partitions.h"
#include "query/write/write.h"
#include "refresh/nodes/results.h"
#include "session/statements.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/parse.h"
#include "storage/file/checkpoint.h"
#include "storage/insert_queue.h"

namespace ingot::session {
namespace {

// Sets the session's count, and the result that RESULT_SCAN gives for the statement.
void note_counts(State& state, const sql::Write& write, storage::RowCounts counts,
                 int64_t updated) {
  using Then = sql::MergeClause::Then;
  const auto* merge = std::get_if<sql::Merge>(&write.action);
  Table& result = state.counts.emplace(Table{{}, {{}}});
  state.rows_affected = 0;
  const auto add = [&](bool is_statement, Then action, const char* verb, int64_t rows) {
    if (!is_statement &&
        (!merge || std::ranges::count(merge->clauses, action, &sql::MergeClause::then) == 0))
      return;
    result.fields.push_back({std::string("number of rows ") + verb, Type("BIGINT")});
    result.rows[0].emplace_back(std::to_string(rows));
    state.rows_affected += rows;
  };
  add(std::holds_alternative<sql::Insert>(write.action), Then::Insert, "inserted",
      counts.inserted - updated);
  add(std::holds_alternative<sql::Update>(write.action), Then::Update, "updated", updated);
  add(std::holds_alternative<sql::Delete>(write.action), Then::Delete, "deleted",
      counts.deleted - updated);
}

// Inserts constants in a commit that is shared with other sessions.
bool insert_by_queue(Context& context, const sql::Write& write) {
  if (context.in_explicit_transaction) return false;
  const ObjectPtr table =
      context.transaction.peek()->find(write.target.table, Kind::Table, context.state.path());
  if (!table || context.transaction.peek()->replicating_pipe(table->id)) return false;
  const query::Environment environment = context.environment();
  const auto constants = query::inserted_constants(context.transaction, *table, write, environment);
  if (!constants) return false;
  // The writer may be another session, and a default may depend on the time zone.
  const auto source = [&, zone = context.transaction.time_zone()](storage::Transaction& writer) {
    return constants->computed.empty() || writer.time_zone() == zone
               ? query::with_defaults(writer, *table, *constants, environment)
               : std::nullopt;
  };
  context.committed = context.instance.warehouse.shared<storage::InsertQueue>().insert(
      context.connection, table, source);
  note_counts(context.state, write, {.inserted = static_cast<int64_t>(constants->values.rows())},
              0);
  return context.committed.has_value();
}

std::optional<Rows> returned_by(Context& context, const sql::Write& write,
                                const query::BoundWrite& bound) {
  if (write.returning.empty()) return std::nullopt;
  const sql::QueryPtr parsed = bound.returning();
  const sql::QueryPtr query = context.prepare(parsed).query;
  Fields fields = context.connection.describe(query);
  if (context.is_postgres) sql::give_postgres_labels(*parsed, fields);
  return context.rows_of(query, fields);
}

std::optional<Rows> describe(Context& context, const sql::Write& write) {
  const ObjectPtr table =
      context.catalog().get(write.target.table, Kind::Table, context.state.path());
  require_writable(*context.transaction.peek(), *table, write.target.table);
  return returned_by(
      context, write,
      query::BoundWrite(context.transaction, table->id, write, context.environment()));
}

sql::ExprPtr option_value(const std::string& text) {
  return parse_integer(text) ? sql::literal(text) : sql::string(text);
}

}  // namespace

void require_writable(const catalog::Catalog& catalog, const Object& table, const sql::Name& name) {
  if (const ObjectPtr pipe = catalog.replicating_pipe(table.id))
    throw invalid(
        fmt::format("{} is a replica, which only the pipe {} writes", name.text(), pipe->name),
        "Change the rows in PostgreSQL.", name.offset);
  if (!table.has_rows())
    throw invalid(
        fmt::format("{} is a {}, and cannot be written", name.text(), to_string(table.kind)),
        "Write to its source tables.", name.offset);
  if (table.dynamic().is_materialized_view)
    throw invalid(name.text() + " is a materialized view, and cannot be written",
                  "Write to its source tables.", name.offset);
  if (table.kind == Kind::DynamicTable && table.dynamic().frozen_where.empty()) {
    throw invalid(name.text() + " is a dynamic table, and only a refresh can write it",
                  "Change its sources, and then REFRESH it.", name.offset);
  }
}

Rows run(Context& context, const sql::Explain& explain) {
  const query::Prepared prepared =
      context.prepare(sql::parse_query(explain.query, context.dialect));
  const sql::QueryPtr query = prepared.query;
  // A plan has counts of rows, and conditions that were decided by the stored values.
  if (prepared.hides_data && !context.rights().is_admin()) {
    context.connection.describe(query);
    return context.rows_of(sql::constant_rows(
        {{"plan", Type("VARCHAR")}},
        {{sql::string(
            "The plan is not shown, as the query reads data that is hidden from this login.")}}));
  }
  std::vector<sql::Exprs> lines;
  for (const auto& row :
       context.transaction.run(sql::command::Explain{query, explain.analyze}).all_rows()) {
    for (const auto& line : split(row.back().value_or(""), '\n'))
      lines.push_back({sql::string(line)});
  }
  return context.rows_of(sql::constant_rows({{"plan", Type("VARCHAR")}}, lines));
}

std::optional<Rows> run(Context& context, const sql::Write& write) {
  if (write.wants_columns_only) return describe(context, write);
  if (write.returning.empty() && insert_by_queue(context, write)) return std::nullopt;
  context.state.rows_affected = 0;
  if (write.if_exists && !context.lock_if_exists(write.target.table, Kind::Table))
    return std::nullopt;
  const ObjectPtr table = context.lock(write.target.table, Kind::Table);
  require_writable(*context.transaction.peek(), *table, write.target.table);
  if (const auto* remove = std::get_if<sql::Delete>(&write.action))
    query::require_partition_columns(*table, remove->partition_columns);
  if (const auto counts =
          write.returning.empty() && !access::is_protected(context.rights(), *table)
              ? query::write_directly(context.transaction, *table, write, context.environment())
              : std::nullopt) {
    note_counts(context.state, write, *counts, std::min(counts->inserted, counts->deleted));
    return std::nullopt;
  }
  query::BoundWrite bound(context.transaction, table->id, write, context.environment());
  context.warn(bound.prepared().warnings);
  // Only a refresh may change rows that became frozen after the last refresh.
  const Time frozen_at =
      context.catalog().progress(table->id).data_timestamp.value_or(context.transaction.time());
  const storage::RowCounts counts =
      bound.run(refresh::frozen_condition(context.transaction, *table, frozen_at));
  note_counts(context.state, write, {bound.overwritten().value_or(counts.inserted), counts.deleted},
              bound.updated_among(counts));
  const auto* remove = std::get_if<sql::Delete>(&write.action);
  if (remove && remove->truncates && table->find_column(catalog::kFileName)) {
    ingest::LoadHistory load_history(context.transaction, table->id);
    load_history.add({.state = ingest::LoadState::Truncated});
    load_history.save(context.transaction, table->id);
  }
  return returned_by(context, write, bound);
}

void run(Context& context, const sql::Restore& restore) {
  const ObjectPtr table = context.lock(restore.table, Kind::Table);
  if (access::is_protected(context.rights(), *table))
    throw invalid(
        table->name +
            " has policies that hold for this role, and RESTORE would store what they show",
        "USE ROLE ACCOUNTADMIN first.", restore.table.offset);
  if (table->find_column(catalog::kFileName))
    context.say({sql::Diagnostic::Level::Warning,
                 "files that were loaded since then still count as loaded; ALTER PIPE ... RELOAD "
                 "FILES loads them again",
                 restore.table.offset});
  if (table->dynamic().mode == catalog::RefreshMode::Custom) {
    context.say({sql::Diagnostic::Level::Warning,
                 "changes that REFRESH USING has already applied will not be applied again",
                 restore.table.offset});
  }
  const std::vector<catalog::Column> columns = table->written_columns();
  const sql::Exprs items =
      mapped(columns, [](const catalog::Column& column) { return sql::name(column.name); });
  const sql::QueryPtr earlier =
      context.prepare(sql::select(items, sql::parse_table(restore.source, context.dialect))).query;
  storage::Writer(context.transaction, table->id, "RESTORE")
      .mirror(query::as_rows(earlier, columns));
  if (table->kind != Kind::DynamicTable) return;
  catalog::Progress progress = context.catalog().progress(table->id);
  progress.fingerprint = catalog::kNeedsRebuild;
  context.transaction.edit({table->id, progress});
}

void run(Context& context, const sql::CopyTo& copy) {
  sql::command::CopyTo command{context.prepare(sql::parse_query(copy.query, context.dialect)).query,
                               in_folder(context.state.folder, copy.path)};
  for (const auto& [name, values] : copy.options)
    command.options.emplace_back(name, mapped(values, option_value));
  std::error_code no_such_file;
  if (std::filesystem::equivalent(command.path, context.instance.warehouse.options().path,
                                  no_such_file)) {
    throw invalid(copy.path + " is the warehouse itself", "Name another file.");
  }
  if (context.options.is_rehearsal) {
    context.connection.describe(command.query);
  } else {
    context.transaction.run(command);
  }
}

void run(Context& context, const sql::Checkpoint& /*checkpoint*/) {
  context.refuse_in_transaction("CHECKPOINT");
  if (!storage::try_checkpoint(context.connection, std::chrono::milliseconds(500)))
    throw Error(ErrorKind::Conflict, "another transaction is open (SQLSTATE 40001)",
                "Run the transaction again.");
}

}  // namespace ingot::session
