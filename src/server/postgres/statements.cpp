#include "server/postgres/statements.h"

#include "access/statement_rules.h"
#include "base/ranges.h"
#include "base/restorer.h"
#include "query/postgres/pg_names.h"
#include "query/postgres/rounding.h"
#include "server/postgres/parameters.h"
#include "server/postgres/subscriptions.h"
#include "session/variables.h"
#include "sql/dialects/postgres.h"

namespace ingot::server::postgres {
namespace {

session::SessionOptions speaking_to(Wire& wire, session::SessionOptions options) {
  options.nested_style = session::NestedStyle::Postgres;
  options.subscribes = true;
  options.listener = [&wire](const sql::Diagnostic& diagnostic) {
    const bool is_warning = diagnostic.level == sql::Diagnostic::Level::Warning;
    wire.send_report(
        is_warning ? "WARNING" : "NOTICE", is_warning ? "01000" : "00000",
        diagnostic.message + (diagnostic.code.empty() ? "" : " [" + diagnostic.code + "]"),
        diagnostic.remedy);
  };
  return options;
}

// DuckDB would read only the first two digits of '\x0102'::bytea as a byte.
std::string with_postgres_bytes(const std::string& text, sql::Dialect dialect) {
  const sql::Tokens tokens = sql::tokenize(text, dialect);
  std::string result;
  size_t copied = 0;
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i].kind != sql::TokenKind::String || !tokens[i + 1].is(":: AS") ||
        !tokens[i + 2].is("bytea"))
      continue;
    result += text.substr(copied, tokens[i].begin - copied) + bytes_constant(tokens[i].text);
    copied = tokens[i].end;
  }
  return result + text.substr(copied);
}

// Whether the statement does inside a transaction what it does outside. Dynamic tables, streams and
// pipes start from committed rows.
bool can_join_batch(const sql::Statement& statement) {
  using sql::ObjectKind;
  if (const auto* create = std::get_if<sql::Create>(&statement.action))
    return (create->kind != ObjectKind::DynamicTable || create->is_materialized_view) &&
           create->kind != ObjectKind::Stream && create->kind != ObjectKind::Pipe;
  return std::visit(
      []<class Action>(const Action& /*action*/) {
        return !(std::is_same_v<Action, sql::Refresh> || std::is_same_v<Action, sql::RunPipe> ||
                 std::is_same_v<Action, sql::CopyInto> || std::is_same_v<Action, sql::Verify> ||
                 std::is_same_v<Action, sql::Trace> || std::is_same_v<Action, sql::Checkpoint> ||
                 std::is_same_v<Action, sql::Erase> || std::is_same_v<Action, sql::Backup> ||
                 std::is_same_v<Action, sql::Scripted> || std::is_same_v<Action, sql::ExecuteTask>);
      },
      statement.action);
}

bool sets_session(const sql::Statement& statement) {
  return std::holds_alternative<sql::SetSettings>(statement.action) ||
         std::holds_alternative<sql::SetVariables>(statement.action) ||
         std::holds_alternative<sql::UseRole>(statement.action) ||
         std::holds_alternative<sql::Use>(statement.action);
}

bool returns_known_columns(const sql::Cursor& in) {
  return in.sees(
      "SELECT|WITH|FROM|VALUES|TABLE|(|PIVOT|UNPIVOT|SUMMARIZE|SHOW|DESCRIBE|DESC|VERIFY|"
      "SUBSCRIBE|LIST|LS|INSERT|UPDATE|DELETE|MERGE");
}

// The query of a statement that only wraps one.
std::string without_wrapper(const std::string& text, sql::Dialect dialect) {
  sql::Cursor in({text}, dialect);
  if (const auto declaration = Declaration::parse(in)) return declaration->query;
  if (!in.accept("EXPLAIN ANALYZE") && !in.accept("EXPLAIN") && in.sees("CREATE")) {
    in.until({"AS"});
    in.accept("AS");
  }
  return text.substr(in.peek().begin);
}

}  // namespace

Statements::Statements(session::Instance& instance, const session::SessionOptions& options,
                       Wire& wire)
    : session_(instance, speaking_to(wire, options)), wire_(wire) {
  session_.connection().track_progress();
}

void Statements::start(const std::map<std::string, std::string>& parameters) {
  const storage::CatalogPtr catalog = session_.instance().warehouse.catalog();
  const access::Rights rights(catalog, session_.state().actor);
  if (rights.only_queries()) {
    settings_.set("search_path",
                  join(catalog->get(rights.actor().user).principal().reader_schemas, ", "));
  } else if (parameters.contains("database")) {
    const catalog::ObjectPtr schema =
        rights.find(*catalog, {{parameters.at("database"), catalog::kPublic}},
                    catalog::Kind::Schema, catalog::kDefaultSchema);
    if (schema && schema->id != catalog::kDefaultSchema) session_.state().schema = schema->id;
  }
  settings_.start(parameters);
}

session::Parsed Statements::parsed(const std::string& written) try {
  const std::string text = with_postgres_bytes(written, dialect());
  const session::State& state = session_.state();
  const auto catalog = session_.transaction() ? session_.transaction()->peek()
                                              : session_.instance().warehouse.catalog();
  session::Parsed statement =
      query::is_catalog_query(text, *catalog, state.path())
          ? session::parse(text, sql::Dialect::Postgres)
          : session::parse(session::with_variables(sql::without_pg_qualifiers(text, dialect()),
                                                   state.variables, dialect()),
                           state.chosen_dialect);
  // A stored definition is compiled again without a client, so it must not depend on having one.
  const auto* create = std::get_if<sql::Create>(&statement.statement.action);
  statement.is_postgres = !create || create->kind == sql::ObjectKind::Table;
  return statement;
} catch (const Error& error) {
  session_.log_failure(written, error);
  throw;
}

void Statements::free_session() {
  if (const auto rows = std::exchange(streaming_, {}).lock()) rows->detach();
}

std::optional<Answer> Statements::discard(sql::Cursor in) {
  if (in.accept("DISCARD ALL|TEMP|TEMPORARY")) {
    const bool is_all = in.previous().is("ALL");
    if (is_all) {
      cursors_.close_all();
      settings_.reset_all();
      session_.state().actor = session_.options().actor;
      session_.state().results = {};
    }
    // The next purge takes the temporary objects.
    session_.state().key.reset();
    return Answer{is_all ? "DISCARD ALL" : "DISCARD TEMP"};
  }
  if (!in.accept("DEALLOCATE|DISCARD|UNLISTEN")) return std::nullopt;
  return Answer{upper(in.previous().text) + (in.sees("ALL") ? " ALL" : "")};
}

Answer Statements::declare(const Declaration& declaration) {
  if (status() == 'I' && !declaration.outlives_commit)
    throw invalid("DECLARE CURSOR needs a transaction", "BEGIN one, or declare it WITH HOLD.")
        .with(Condition::NoActiveTransaction);
  const session::Parsed query = parsed(declaration.query);
  if (!std::holds_alternative<sql::Select>(query.statement.action))
    throw invalid("a cursor takes a query");
  free_session();
  begin_if_asked();
  const Answer answer = execute(query);
  cursors_.add(declaration, answer.fields.value_or(Fields()), streaming_.lock(),
               savepoints_.size());
  if (status() == 'I') cursors_.commit();
  return {"DECLARE CURSOR"};
}

// A login may have INSERT without SELECT, so the columns are looked up with the owner's rights.
Fields Statements::columns_to_fill(const Copy& copy) {
  session::State& state = session_.state();
  const session::Parsed insert =
      session::parse("INSERT INTO " + copy.target + " SELECT 1", sql::Dialect::DuckDB);
  const storage::CatalogPtr names = session_.transaction()
                                        ? session_.transaction()->peek()
                                        : session_.instance().warehouse.catalog();
  state.follow_search_path(*names);
  access::authorize(session_.transaction() ? access::Rights(*session_.transaction(), state.actor)
                                           : access::Rights(names, state.actor),
                    *names, state.path(), insert.statement, insert.dialect);
  const Restorer owner(state.actor, {});
  return describe(copy.query).value_or(Fields());
}

Answer Statements::copy(const Copy& copy) {
  const int64_t rows = copy.is_inward ? copy_in(wire_, session_, copy, columns_to_fill(copy))
                                      : copy_out(wire_, copy, execute(parsed(copy.query)));
  return {"COPY " + std::to_string(rows)};
}

Answer Statements::run(const std::string& text) {
  session_.activity().reset();
  settings_.follow_session();
  const sql::Cursor in({text, 0}, dialect());
  if (in.at_end() || in.sees(";")) return {};
  if (sql::sees_savepoint(in)) return savepoint(text);
  if (auto answer = control(in)) return std::move(*answer);
  session_.require_not_aborted();
  if (auto answer = cursors_.run(in)) return std::move(*answer);
  if (const auto declaration = Declaration::parse(in)) return declare(*declaration);
  if (auto answer = discard(in)) return std::move(*answer);
  if (auto answer = settings_.show(in)) return std::move(*answer);
  free_session();
  if (auto answer = set_transaction(in)) return std::move(*answer);
  if (auto answer = in.sees("RESET ROLE") ? std::nullopt : settings_.change(in))
    return std::move(*answer);
  const std::optional<Copy> copying = Copy::parse(text, dialect());
  const session::Parsed statement = copying ? session::Parsed() : parsed(text);
  const auto& action = statement.statement.action;
  const bool subscribes =
      (copying ? sql::Cursor({copying->query}, dialect()) : in).sees("SUBSCRIBE");
  if (!can_join_batch(statement.statement) || subscribes) end_batch();
  if (!subscribes && !std::holds_alternative<sql::Refresh>(action) &&
      !std::holds_alternative<sql::RunPipe>(action))
    begin_if_asked();
  const bool writes = copying ? copying->is_inward
                              : session::changes_the_warehouse(statement.statement) &&
                                    !sets_session(statement.statement);
  if (writes && settings_.is_on("transaction_read_only"))
    throw invalid("this transaction is READ ONLY").with(Condition::ReadOnlyTransaction);
  Answer answer = copying ? copy(*copying) : execute(statement);
  answer.has_written = writes;
  (session_.in_transaction() ? has_written_ : has_committed_) |= writes;
  return answer;
}

Answer Statements::execute(const session::Parsed& statement) {
  if (const auto warning = query::bare_numeric_warning(statement.text, statement.dialect))
    wire_.send_report("WARNING", "01000", *warning);
  const std::vector<Assignment> assignments = assignments_in(statement);
  std::optional<session::Rows> rows = session_.execute(statement);
  const auto& action = statement.statement.action;
  Answer answer{!rows || std::holds_alternative<sql::Write>(action)
                    ? command_tag(statement, session_.state().rows_affected)
                : std::holds_alternative<sql::Explain>(action) ? "EXPLAIN"
                                                               : "SELECT"};
  if (!rows) return answer;
  if (rows->subscription) return answer_of(rows->subscription, wire_);
  answer.fields = rows->fields;
  const auto stream = std::make_shared<RowStream>(std::move(*rows));
  answer.next_row = [this, stream] {
    try {
      return stream->next();
    } catch (const Error& error) {
      if (streaming_.lock() == stream) session_.log_late_failure(error);
      throw;
    }
  };
  streaming_ = stream;
  if (!assignments.empty()) stream->detach();
  for (const Assignment& assignment : assignments) apply(assignment);
  return answer;
}

void Statements::apply(const Assignment& assignment) {
  // A script of pg_dump begins by emptying search_path, and is in the postgres dialect.
  if (assignment.name == "search_path" && assignment.value.empty() &&
      !session_.state().chosen_dialect) {
    settings_.set("dialect", "postgres");
    wire_.send_report("NOTICE", "00000", "this connection now has the postgres dialect");
  }
  settings_.set(assignment.name, assignment.value, assignment.scope);
}

std::optional<Fields> Statements::describe(const std::string& text) {
  session_.activity().reset();
  settings_.follow_session();
  const sql::Cursor in({text, 0}, dialect());
  if (auto setting = settings_.show(in)) return setting->fields;
  if (auto fields = cursors_.describe(in)) return fields;
  if (in.sees("EXPLAIN")) return Fields{{"plan", Type("VARCHAR")}};
  return returns_known_columns(in) ? describe(parsed(text)) : std::nullopt;
}

std::optional<Fields> Statements::describe(session::Parsed statement) {
  auto& action = statement.statement.action;
  if (std::holds_alternative<sql::MultiInsert>(action)) return std::nullopt;
  if (auto* write = std::get_if<sql::Write>(&action)) {
    if (write->returning.empty() && !statement.parameter_types) return std::nullopt;
    write->wants_columns_only = true;
  }
  if (auto* select = std::get_if<sql::Select>(&action)) select->wants_columns_only = true;
  free_session();
  const std::optional<session::Rows> rows = session_.execute(statement);
  return rows ? std::optional(rows->fields) : std::nullopt;
}

std::vector<int> Statements::inferred_types(const std::string& text, std::vector<int> types) {
  if (!contains(types, 0)) return types;
  session_.activity().reset();
  const std::string marked =
      without_wrapper(with_parameters(text, stand_ins_for(types), dialect()), dialect());
  if (!returns_known_columns(sql::Cursor({marked}, dialect()))) return types;
  std::map<int, Type> inferred;
  session::Parsed statement = parsed(marked);
  statement.parameter_types = &inferred;
  describe(statement);
  for (const auto& [number, type] : inferred) {
    if (number >= 1 && number <= std::ssize(types))
      types[static_cast<size_t>(number - 1)] = static_cast<int>(query::pg_type_of(type).oid);
  }
  return types;
}

}  // namespace ingot::server::postgres
