#include "session/statements.h"

#include "access/visibility.h"
#include "query/dependencies.h"
#include "query/postgres/pg_types.h"
#include "session/scripts/functions.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

void run(Context& /*context*/, const sql::NoEffect& /*statement*/) {}
void run(Context& /*context*/,
         const std::variant<sql::TransactionControl, sql::Savepoint, sql::Scripted>& /*control*/) {
  throw internal_error("the session ends transactions and runs blocks itself");
}

void lock_seen(Context& context, const ObjectPtr& seen, Kind kind, const std::string& statement) {
  if (!seen) return;
  const bool preempts = !statement.empty() && !context.options.is_rehearsal &&
                        seen->kind == Kind::DynamicTable && catalog::TableDetails::belongs_to(kind);
  preempts ? context.transaction.preempt(seen->id, statement) : context.transaction.lock(seen->id);
}

}  // namespace

std::optional<Rows> run_statement(Context& context, const sql::Statement& statement) {
  return std::visit(
      [&](const auto& action) -> std::optional<Rows> {
        if constexpr (std::is_void_v<decltype(run(context, action))>) {
          run(context, action);
          return std::nullopt;
        } else {
          return run(context, action);
        }
      },
      statement.action);
}

query::Environment Context::environment() {
  return {.dialect = dialect,
          .schema = state.schema,
          .pins = pins,
          .now = transaction.time(),
          .statement_ids = &state.statement_ids,
          .session = state.id,
          .folder = state.folder,
          .is_confined = options.is_confined,
          .actor = state.actor,
          .reader = state.actor,
          .is_postgres = is_postgres,
          .other_schemas = state.other_schemas,
          .session_key = state.path().session,
          .settings = state.client_settings,
          .parameter_types = parameter_types,
          .week = state.week,
          .configs = state.configs,
          .session_functions = session_functions_of(*this),
          .feed = state.feed};
}

void Context::hide_unseen_objects() {
  const catalog::Catalog& whole = transaction.catalog();
  if (!rights().is_admin()) visible = access::visible_part(rights(), whole);
}

catalog::Definition Context::definition(std::string sql, ObjectId home) const {
  return {.text = std::move(sql),
          .dialect = dialect,
          .time_zone = state.time_zone,
          .schema = home,
          .session_schema = state.schema,
          .folder = state.folder,
          .is_confined = options.is_confined,
          .other_schemas = state.other_schemas,
          .sql_version = catalog::kSqlVersion,
          .week = state.week,
          .role = state.actor.is_owner() ? 0 : rights().creator()};
}

query::Prepared Context::prepare(const sql::QueryPtr& parsed) {
  query::Prepared prepared = query::prepare(transaction, parsed, environment());
  warn(prepared.warnings);
  return prepared;
}

Rows Context::rows_of(const query::RowsBuilder& rows) {
  return rows_of(rows.query(), rows.fields());
}

Rows Context::rows_of(const sql::QueryPtr& prepared) {
  return rows_of(prepared, transaction.connection().describe(prepared));
}

Rows Context::rows_of(const sql::QueryPtr& prepared, Fields fields) {
  const sql::QueryPtr texts = as_texts(connection.engine().collected(prepared), fields, options);
  return {std::move(fields), transaction.run(texts)};
}

SessionOptions reading_texts(SessionOptions options) {
  options.keeps_types = options.streams = false;
  options.nested_style = NestedStyle::Json;
  return options;
}

sql::QueryPtr as_texts(const sql::QueryPtr& prepared, const Fields& fields,
                       const SessionOptions& options) {
  if (options.keeps_types) return prepared;
  Strings columns;
  sql::Exprs texts;
  for (const auto& field : fields) {
    sql::ExprPtr value = sql::name(columns.emplace_back("f" + std::to_string(columns.size())));
    if (options.nested_style == NestedStyle::Postgres && query::pg_type_of(field.type).element)
      value = sql::cast(value, Type("VARCHAR[]"));
    if (field.type.is_nested() && options.nested_style != NestedStyle::Sql)
      value = sql::call("to_json", {value});
    texts.push_back(sql::cast(value, Type("VARCHAR")));
  }
  return sql::select(texts, sql::subquery(prepared, "_result", columns));
}

ObjectPtr Context::lock_if_exists(const sql::Name& name, Kind kind) {
  lock_object(name, kind);
  if (!catalog().find(name, kind, state.path())) return nullptr;
  const ObjectPtr object = catalog().get(name, kind, state.path());
  transaction.lock(object->id);
  return object;
}

ObjectPtr Context::lock(const sql::Name& name, Kind kind) {
  const ObjectPtr object = lock_if_exists(name, kind);
  return object ? object : catalog().get(name, kind, state.path());
}

void Context::lock_object(const sql::Name& name, Kind kind, const std::string& statement) {
  lock_seen(*this, transaction.peek()->find(name, kind, state.path()), kind, statement);
}

void Context::lock_names() {
  if (!in_explicit_transaction) return transaction.lock(storage::kNames);
  transaction.lock_names_at_commit(
      [&refresher = instance.refresher](const catalog::Catalog& next) { refresher.graph(next); });
}

void Context::lock_for_ddl(const sql::Name& name, Kind kind, const std::string& statement) {
  lock_for_ddl(
      [&](const catalog::Catalog& latest) { return latest.find(name, kind, state.path()); }, kind,
      statement);
}

// The name may pass to another object during the wait, and that too must be locked before the
// names.
void Context::lock_for_ddl(const std::function<ObjectPtr(const catalog::Catalog&)>& find, Kind kind,
                           const std::string& statement) {
  const auto id_of = [](const ObjectPtr& object) { return object ? object->id : 0; };
  while (true) {
    const ObjectPtr seen = find(*transaction.peek());
    lock_seen(*this, seen, kind, statement);
    lock_names();
    if (id_of(find(*transaction.peek())) == id_of(seen)) return;
    if (!in_explicit_transaction) transaction.unlock_names();
  }
}

std::set<ObjectId> Context::tables_in(const catalog::Catalog& catalog,
                                      const sql::Fragment& query) const {
  // An error then points into the statement.
  sql::parse_query(query, dialect);
  Object reader{.kind = Kind::View, .definition = definition(query.text, state.schema)};
  reader.definition.session = state.path().session;
  return query::dependencies_of(catalog, reader).tables;
}

void Context::say(const sql::Diagnostic& diagnostic) const {
  if (options.listener) options.listener(diagnostic);
}

void Context::notice(std::string message, Offset offset) const {
  say({sql::Diagnostic::Level::Notice, std::move(message), offset});
}

void Context::warn(const Strings& messages) const {
  for (const auto& message : messages) say({sql::Diagnostic::Level::Warning, message});
}

void Context::refuse_in_transaction(const std::string& what) const {
  if (in_explicit_transaction)
    throw invalid(what + " cannot run inside a transaction", "COMMIT first.")
        .with(Condition::ActiveTransaction);
}

}  // namespace ingot::session
