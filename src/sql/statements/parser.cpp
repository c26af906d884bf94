#include "sql/statements/parser.h"

#include <algorithm>

#include "sql/blocks.h"

namespace ingot::sql {
namespace {

struct Refusal {
  std::string_view pattern;
  std::string_view what;
  std::string_view instead;
};

constexpr Refusal kRefusals[] = {
    {"TASK", "tasks", "Use a dynamic table; REFRESH USING runs a MERGE or INSERT on a schedule."},
    {"PROCEDURE", "procedures",
     "Put the statements in a script for `ingot sql`, or in a dynamic table."},
    {"TYPE|DOMAIN", "user-defined types", "Use a built-in type, such as TEXT for an enumeration."},
    {"TRIGGER", "triggers", "Use a dynamic table or a stream."},
    {"EXTENSION", "extensions", "Leave it out."},
    {"MACRO", "macros", "Use CREATE FUNCTION with a SQL body."},
    {"EXTERNAL TABLE", "external tables", "Load the files with a pipe."},
};

const Strings& statement_keywords() {
  static const Strings keywords = split(
      "SELECT WITH INSERT UPDATE DELETE MERGE TRUNCATE CREATE ALTER DROP UNDROP REFRESH EXPLAIN "
      "VERIFY SHOW DESCRIBE SET USE COPY BEGIN COMMIT ROLLBACK RESTORE COMMENT LIST PUT GET ERASE "
      "BACKUP",
      ' ');
  return keywords;
}

}  // namespace

std::string to_string(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::Database: return "database";
    case ObjectKind::Schema: return "schema";
    case ObjectKind::DynamicTable: return "dynamic table";
    case ObjectKind::View: return "view";
    case ObjectKind::Stream: return "stream";
    case ObjectKind::Function: return "function";
    case ObjectKind::Volume: return "volume";
    case ObjectKind::FileFormat: return "file format";
    case ObjectKind::Pipe: return "pipe";
    case ObjectKind::Sequence: return "sequence";
    case ObjectKind::Table: break;
  }
  return "table";
}

bool sees_savepoint(const Cursor& in) {
  return in.sees("SAVEPOINT|RELEASE") || in.sees("ROLLBACK TO") ||
         in.sees("ROLLBACK WORK|TRANSACTION TO");
}

Statement parse_statement(const Fragment& text, Dialect dialect) {
  return StatementParser(text, dialect).parse();
}

Statement StatementParser::parse() {
  Action parsed = action();
  in_.accept(";");
  in_.expect_end();
  return {std::move(parsed), std::move(diagnostics_)};
}

void StatementParser::diagnostic(Diagnostic::Level level, std::string message) {
  const auto same = [&](const Diagnostic& other) { return other.message == message; };
  if (std::ranges::none_of(diagnostics_, same))
    diagnostics_.push_back({level, std::move(message), in_.offset_of(in_.previous())});
}

Fragment StatementParser::rest() {
  const size_t start = in_.position();
  while (!in_.at_end() && !in_.sees(";")) in_.next();
  return in_.since(start);
}

StatementParser::Action StatementParser::action() {
  if (in_.at_end() || in_.sees(";")) return NoEffect{};
  if (auto index = index_statement()) return *index;
  if (auto foreign = foreign_statement()) return *foreign;
  if (sees_savepoint(in_)) return savepoint();
  if (in_.sees("WITH")) {
    const size_t start = in_.position();
    Fragment ctes =
        in_.until({"SELECT|FROM|VALUES", "INSERT INTO|OVERWRITE", "UPDATE|DELETE|MERGE"});
    if (in_.sees("INSERT|UPDATE|DELETE|MERGE")) return write(std::move(ctes));
    in_.rewind(start);
  }
  if (in_.sees("SELECT|WITH|FROM|VALUES|(|PIVOT|UNPIVOT|SUMMARIZE|TABLE")) return select();
  if (in_.sees("INSERT|UPDATE|DELETE|MERGE|TRUNCATE")) return write({});
  if (in_.accept("BEGIN|COMMIT|END|ROLLBACK|ABORT") || in_.accept("START TRANSACTION")) {
    const Token& word = in_.previous();
    in_.accept("TRANSACTION|WORK");
    return word.is("COMMIT END")       ? TransactionControl::Commit
           : word.is("ROLLBACK ABORT") ? TransactionControl::Rollback
                                       : TransactionControl::Begin;
  }
  if (in_.accept("CREATE")) return create();
  if (in_.accept("ALTER")) return alter();
  if (in_.accept("DROP")) return drop();
  if (in_.accept("UNDROP")) return Undrop{required_object_kind(), in_.name()};
  if (in_.accept("COMMENT ON")) return comment_on();
  if (in_.sees("REFRESH|VERIFY")) return refresh();
  if (in_.accept("EXPLAIN")) return explain();
  if (in_.accept("DESCRIBE|DESC")) return describe();
  if (in_.accept("SHOW")) {
    const bool lists_files = in_.sees("VOLUME") || in_.sees("USER|TABLE VOLUME");
    return lists_files ? Action(ListFiles{{file_source(), {}, file_options()}}) : show();
  }
  if (in_.sees("SET|UNSET")) return set();
  if (in_.accept("USE")) return use();
  if (in_.accept("RESTORE")) return restore();
  if (in_.accept("COPY")) return in_.sees("INTO|OVERWRITE") ? Action(copy_into()) : copy();
  if (in_.accept("PUT")) return put();
  if (in_.accept("GET")) return get();
  if (in_.accept("LIST|LS")) return ListFiles{{file_source(), {}, file_options()}};
  if (in_.accept("CHECKPOINT")) return Checkpoint{};
  if (in_.accept("BACKUP TO")) return Backup{in_.string()};
  if (in_.accept("ERASE")) return erase();
  throw in_.expected("a statement", did_you_mean(in_.peek().text, statement_keywords()));
}

Savepoint StatementParser::savepoint() {
  using Verb = Savepoint::Verb;
  const Token& word = in_.next();
  const Verb verb = word.is("SAVEPOINT") ? Verb::Set
                    : word.is("RELEASE") ? Verb::Release
                                         : Verb::RollBack;
  if (verb == Verb::RollBack && !in_.accept("TO")) in_.expect("WORK|TRANSACTION TO");
  // Drivers put the name in double quotes, which make a string in Singdata's dialect.
  if (in_.peek(1).is_name() || in_.peek(1).kind == TokenKind::String) in_.accept("SAVEPOINT");
  return {verb, lower(in_.peek().kind == TokenKind::String ? in_.value() : in_.identifier())};
}

std::optional<StatementParser::Action> StatementParser::index_statement() {
  if (in_.accept("CREATE UNIQUE INDEX")) {
    diagnostic(Diagnostic::Level::Warning, "no index is made, and uniqueness is not enforced");
  } else if (in_.accept("CREATE|ALTER|DROP INDEX") || in_.accept("COMMENT ON INDEX") ||
             in_.accept("REINDEX")) {
    diagnostic(Diagnostic::Level::Notice,
               "statements about indexes have no effect: Ingot builds those that it needs");
  } else if (in_.accept("ANALYZE|VACUUM")) {
    diagnostic(Diagnostic::Level::Notice,
               upper(in_.previous().text) + " has no effect: Ingot does that by itself");
  } else {
    return std::nullopt;
  }
  rest();
  return NoEffect{};
}

// Ignores or refuses statements about features that Ingot lacks, such as roles and procedures.
std::optional<StatementParser::Action> StatementParser::foreign_statement() {
  const size_t start = in_.position();
  const auto ignored = [&](Diagnostic::Level level, const std::string& message) {
    diagnostic(level, message);
    rest();
    return NoEffect{};
  };
  if (in_.accept("GRANT|REVOKE"))
    return ignored(Diagnostic::Level::Warning, "privileges are not enforced");
  if (in_.sees("CALL") || in_.sees("EXECUTE IMMEDIATE"))
    throw unsupported("procedures are not supported", std::string(kRefusals[1].instead),
                      in_.offset());
  if (in_.sees("PREPARE"))
    throw unsupported("PREPARE is not supported", "Prepare the statement through the driver.",
                      in_.offset());
  if (in_.sees("LOCK"))
    throw unsupported("LOCK is not supported", "SELECT ... FOR UPDATE locks a table.",
                      in_.offset());
  if (in_.sees("DECLARE|DO|IF|CASE|FOR|WHILE|LOOP|REPEAT") ||
      (in_.sees("BEGIN") && !begins_transaction(in_.peek(1))))
    throw unsupported("procedural blocks and cursors are not supported",
                      "Write the statements one by one. A transaction starts with BEGIN and a "
                      "semicolon. Postgres clients of the server can declare cursors.",
                      in_.offset());
  if (!in_.accept("CREATE|ALTER|DROP|USE|EXECUTE")) return std::nullopt;
  in_.accept("OR REPLACE|ALTER");
  const auto names_object = [&] {
    return !in_.peek(1).is(". ;") && in_.peek(1).kind != TokenKind::End;
  };
  if (names_object() && (in_.accept("WAREHOUSE|VCLUSTER") || in_.accept("VIRTUAL CLUSTER") ||
                         in_.accept("RESOURCE MONITOR"))) {
    return ignored(Diagnostic::Level::Notice,
                   "statements about warehouses and virtual clusters have no effect");
  }
  if (names_object() &&
      (in_.accept("ROLE|USER") || in_.accept("SECONDARY ROLES") || in_.accept("DATABASE ROLE"))) {
    return ignored(Diagnostic::Level::Notice, "statements about roles and users have no effect");
  }
  if (in_.accept("MASKING|AGGREGATION|PROJECTION|NETWORK POLICY") ||
      in_.accept("ROW ACCESS POLICY") || (names_object() && in_.accept("TAG"))) {
    return ignored(Diagnostic::Level::Warning, "policies and tags are not enforced");
  }
  if (in_.accept("STORAGE CONNECTION|INTEGRATION") || in_.accept("NOTIFICATION INTEGRATION") ||
      (names_object() && in_.accept("CONNECTION"))) {
    return ignored(Diagnostic::Level::Notice,
                   std::string("connections and integrations have no effect. ") + kCredentials);
  }
  for (const auto& refusal : kRefusals) {
    if (!in_.previous().is("USE") && in_.sees(refusal.pattern)) {
      throw unsupported(std::string(refusal.what) + " are not supported",
                        std::string(refusal.instead), in_.offset());
    }
  }
  in_.rewind(start);
  return std::nullopt;
}

std::optional<ObjectKind> StatementParser::object_kind() {
  if (in_.accept("DYNAMIC TABLE") || in_.accept("MATERIALIZED VIEW"))
    return ObjectKind::DynamicTable;
  if (in_.accept("SEQUENCE")) return ObjectKind::Sequence;
  if (in_.accept("TABLE")) return ObjectKind::Table;
  if (in_.accept("VIEW")) return ObjectKind::View;
  if (in_.accept("SCHEMA")) return ObjectKind::Schema;
  if (in_.accept("DATABASE")) return ObjectKind::Database;
  if (in_.accept("STREAM")) return ObjectKind::Stream;
  if (in_.accept("FUNCTION")) return ObjectKind::Function;
  if (in_.accept("STAGE|VOLUME") || in_.accept("EXTERNAL VOLUME")) return ObjectKind::Volume;
  if (in_.accept("FILE FORMAT")) return ObjectKind::FileFormat;
  if (in_.accept("PIPE")) return ObjectKind::Pipe;
  return std::nullopt;
}

ObjectKind StatementParser::required_object_kind() {
  if (const auto kind = object_kind()) return *kind;
  throw in_.expected(
      "TABLE, DYNAMIC TABLE, VIEW, MATERIALIZED VIEW, SCHEMA, DATABASE, STREAM, FUNCTION, "
      "SEQUENCE, VOLUME, FILE FORMAT or PIPE");
}

}  // namespace ingot::sql
