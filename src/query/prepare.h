#pragma once

#include "access/rights.h"
#include "storage/transaction.h"

/// Preparing the user's queries and DML: resolving their names, and translating their dialect.
namespace ingot::query {

using catalog::ObjectId;
using storage::Transaction;

/// The functions that only a session can answer, such as RESULT_SCAN and GET_DDL.
class SessionFunctions {
 public:
  virtual ~SessionFunctions() = default;
  virtual sql::ExprPtr value_of(const sql::Expr& call) = 0;
  virtual sql::QueryPtr rows_of(const sql::Expr& call) = 0;
};

/// Everything besides its text that decides what a query means.
struct Environment {
  sql::Dialect dialect = sql::Dialect::Snowflake;
  ObjectId schema = catalog::kDefaultSchema;
  /// The schema in which to look for a name that `schema` lacks.
  ObjectId second_schema = 0;
  /// The versions to read; the transaction's own for a table that is not listed.
  catalog::Frontier pins;
  /// Unset while a definition is compiled: the clock then stays in the query, and no row is read.
  std::optional<Time> now;
  /// For REFRESH USING: the table that SELF means, and where CHANGES begin.
  ObjectId self = 0;
  catalog::Frontier since;
  /// The ids of the session's statements so far; null in a definition.
  const Strings* statement_ids = nullptr;
  /// What pg_backend_pid() gives; zero in a definition.
  int64_t session = 0;
  /// Where relative paths start.
  std::string folder;
  /// The query contains an already translated subquery that has a JSON column.
  bool is_given_json = false;
  /// The query may reach nothing outside the warehouse.
  bool is_confined = false;
  /// Whose privileges the query's names need. In a view, that is the view's owner.
  access::Actor actor;
  /// Whom policies hold for, and what CURRENT_ROLE() gives. A view keeps its reader's.
  access::Actor reader;
  /// The query comes from a Postgres client. In any dialect it can then read pg_catalog, and its
  /// quoted constants may be parameters without a type.
  bool is_postgres = false;
  /// The rest of the search path, and whose temporary objects are seen.
  std::vector<ObjectId> other_schemas;
  catalog::SessionKey session_key = 0;
  /// A Postgres client's settings, by their names in lower case; null for any other session.
  const std::map<std::string, std::string>* settings = nullptr;
  /// If set, gets the type that each parameter's place in the query implies, by its number.
  std::map<int, Type>* parameter_types = nullptr;
  int sql_version = catalog::kSqlVersion;
  sql::WeekRules week;
  catalog::Configs configs;
  /// Null in a definition.
  std::shared_ptr<SessionFunctions> session_functions;
  /// The id of the duck::Feed of the session's COPY FROM STDIN; zero if it is not running one.
  int64_t feed = 0;
  /// The query is a batch of a SUBSCRIBE, and may call kVersionedChanges.
  bool is_subscription = false;

  catalog::SearchPath path() const {
    return catalog::Definition{.schema = schema,
                               .session_schema = second_schema,
                               .other_schemas = other_schemas,
                               .session = session_key}
        .path();
  }

  static Environment of(const catalog::Definition& definition) {
    return {.dialect = definition.dialect,
            .schema = definition.schema,
            .second_schema = definition.session_schema,
            .folder = definition.folder,
            .is_confined = definition.is_confined,
            .actor = access::Actor::of(definition),
            .reader = access::Actor::of(definition),
            .other_schemas = definition.other_schemas,
            .session_key = definition.session,
            .sql_version = definition.sql_version,
            .week = definition.week,
            .configs = definition.configs};
  }
};

/// A query in DuckDB's meaning, over physical tables.
struct Prepared {
  sql::QueryPtr query;
  std::set<ObjectId> tables;
  /// Those of `tables` that are read through CHANGES.
  std::set<ObjectId> changed_tables;
  std::set<ObjectId> streams;
  /// Why the result can change though `tables` do not, such as "it reads a file". Otherwise empty.
  std::string untracked;
  /// Set when the query's columns depend on the data.
  bool has_open_columns = false;
  /// Set when the query holds a value of this moment or this session, such as the time.
  bool is_momentary = false;
  /// Set when it is computed from rows or values that its reader may not see.
  bool hides_data = false;
  /// The text of each view, function and policy that was used.
  Strings expansions;
  Strings warnings;
  /// The names that it looks up in SESSION_CONFIGS().
  std::set<std::string> configs;

  /// Whether the query can be run again for as long as the catalog's objects stay the same.
  bool is_reusable() const {
    return !is_momentary && untracked.empty() && streams.empty() && !has_open_columns &&
           warnings.empty();
  }
};

/// Resolves a parsed query's names against the catalog, and translates it to DuckDB's meaning.
Prepared prepare(Transaction& transaction, const sql::QueryPtr& parsed,
                 const Environment& environment);
/// The value of an expression that reads no column, as text of the given type.
duck::Cell evaluate(Transaction& transaction, const sql::ExprPtr& parsed, const Type& type,
                    const Environment& environment);
/// The value of an expression that reads no column, as an instant. Throws if it is NULL.
Time evaluate_time(Transaction& transaction, const sql::ExprPtr& parsed,
                   const Environment& environment);

/// Advances each stream that a write has read past the changes that it saw, when the transaction
/// commits.
void consume_streams(Transaction& transaction, const Prepared& prepared);

/// Prepares a condition on one table's columns, so that it reads them by their stored names.
sql::ExprPtr stored_condition(Transaction& transaction, const catalog::Object& table,
                              const sql::Fragment& condition, const Environment& environment);

}  // namespace ingot::query
