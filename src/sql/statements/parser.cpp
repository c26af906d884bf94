#include "sql/statements/parser.h"

#include <algorithm>

#include "sql/blocks.h"
#include "sql/nesting.h"

namespace ingot::sql {
namespace {

const Strings& statement_keywords() {
  static const Strings keywords = split(
      "SELECT WITH INSERT UPDATE DELETE MERGE TRUNCATE CREATE ALTER DROP UNDROP REFRESH EXPLAIN "
      "VERIFY SHOW DESCRIBE SET USE COPY BEGIN COMMIT ROLLBACK RESTORE COMMENT LIST PUT GET ERASE "
      "BACKUP CALL EXECUTE DECLARE REMOVE GRANT REVOKE SUBSCRIBE TRACE",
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
    case ObjectKind::Procedure: return "procedure";
    case ObjectKind::Task: return "task";
    case ObjectKind::MaskingPolicy: return "masking policy";
    case ObjectKind::RowAccessPolicy: return "row access policy";
    case ObjectKind::Tag: return "tag";
    case ObjectKind::Role: return "role";
    case ObjectKind::User: return "user";
    case ObjectKind::Account: return "account";
    case ObjectKind::Connection: return "connection";
    case ObjectKind::Table: break;
  }
  return "table";
}

bool sees_savepoint(const Cursor& in) {
  return in.sees("SAVEPOINT|RELEASE") || in.sees("ROLLBACK TO") ||
         in.sees("ROLLBACK WORK|TRANSACTION TO");
}

bool sees_scripted(const Cursor& in) {
  return in.sees("CALL|DECLARE|IF|CASE|FOR|WHILE|LOOP|REPEAT") || in.sees("EXECUTE IMMEDIATE") ||
         (in.sees("BEGIN") && (!begins_transaction(in.peek(1)) || in.peek(2).is(":=")));
}

const Setting* SetSettings::find(std::string_view names) const {
  const auto found = std::ranges::find_if(
      settings, [&](const Setting& setting) { return is_one_of(setting.name.text(), names); });
  return found == settings.end() ? nullptr : &*found;
}

Statement parse_statement(const Fragment& text, Dialect dialect) {
  return StatementParser(text, dialect).parse();
}

Statement StatementParser::parse() {
  const NestingLevel level(in_);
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

Fragment StatementParser::whole_rest() {
  const size_t start = in_.position();
  while (!in_.at_end() && (!in_.sees(";") || in_.peek(1).kind != TokenKind::End)) in_.next();
  return in_.since(start);
}

StatementParser::Action StatementParser::action() {
  if (in_.at_end() || in_.sees(";")) return NoEffect{};
  if (sees_scripted(in_)) return Scripted{whole_rest()};
  if (in_.accept("EXECUTE TASK")) return execute_task();
  if (auto index = index_statement()) return *index;
  if (auto access = access_statement()) return *access;
  if (auto foreign = sees_connection_statement() ? std::nullopt : foreign_statement())
    return *foreign;
  if (sees_savepoint(in_)) return savepoint();
  if (in_.sees("WITH")) {
    const size_t start = in_.position();
    Fragment ctes =
        in_.until({"SELECT|FROM|VALUES", "INSERT INTO|OVERWRITE", "UPDATE|DELETE|MERGE"});
    if (in_.sees("INSERT|UPDATE|DELETE|MERGE")) return write(std::move(ctes));
    in_.rewind(start);
  }
  // These functions have side effects, so a SELECT of one runs as a CALL.
  if (in_.sees("SELECT SYSTEM$TASK_DEPENDENTS_ENABLE|SYSTEM$WAIT") && in_.accept("SELECT"))
    return Scripted{prefixed("CALL ", rest())};
  if (in_.sees("INSERT ALL|FIRST") || in_.sees("INSERT OVERWRITE ALL|FIRST INTO|WHEN"))
    return multi_insert();
  if (in_.sees("SELECT|WITH|FROM|VALUES|(|PIVOT|UNPIVOT|SUMMARIZE|TABLE")) return select();
  if (in_.sees("INSERT|UPDATE|DELETE|MERGE|TRUNCATE")) return write({});
  if (in_.accept("BEGIN|COMMIT|END|ROLLBACK|ABORT") || in_.accept("START TRANSACTION")) {
    const Token& word = in_.previous();
    in_.accept("TRANSACTION|WORK");
    if (word.is("BEGIN TRANSACTION") && in_.accept("NAME")) in_.identifier();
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
    return lists_files ? ListFiles{{file_source(), {}, file_options()}} : show();
  }
  if (in_.sees("SET|UNSET")) return set();
  if (in_.accept("USE")) return use();
  if (in_.accept("RESTORE")) return restore();
  if (in_.accept("COPY")) return in_.sees("INTO|OVERWRITE") ? copy_into() : copy();
  if (in_.accept("REPLICATE")) return replicate();
  if (in_.accept("SUBSCRIBE")) return subscribe();
  if (in_.accept("TRACE")) return trace();
  if (in_.accept("PUT")) return put();
  if (in_.accept("GET")) return get();
  if (in_.accept("LIST|LS")) return ListFiles{{file_source(), {}, file_options()}};
  if (in_.accept("REMOVE|RM")) return RemoveFiles{{file_source(), {}, file_options()}};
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

std::optional<ObjectKind> StatementParser::object_kind() {
  if (in_.accept("DYNAMIC|EXTERNAL TABLE") || in_.accept("MATERIALIZED VIEW"))
    return ObjectKind::DynamicTable;
  if (in_.accept("SEQUENCE")) return ObjectKind::Sequence;
  // A table may be called STREAM.
  if (in_.peek(2).is_name() &&
      !in_.peek(2).is("ADD ALTER AS CASCADE CLONE DROP LIKE RENAME RESTRICT SET SWAP UNSET") &&
      in_.accept("TABLE STREAM"))
    return ObjectKind::Stream;
  if (in_.accept("TABLE")) return ObjectKind::Table;
  if (in_.accept("TASK")) return ObjectKind::Task;
  if (in_.accept("PROCEDURE")) return ObjectKind::Procedure;
  if (in_.accept("VIEW")) return ObjectKind::View;
  if (in_.accept("SCHEMA")) return ObjectKind::Schema;
  if (in_.accept("DATABASE")) return ObjectKind::Database;
  if (in_.accept("STREAM")) return ObjectKind::Stream;
  if (in_.accept("FUNCTION")) return ObjectKind::Function;
  if (in_.accept("STAGE|VOLUME") || in_.accept("EXTERNAL VOLUME")) return ObjectKind::Volume;
  if (in_.accept("FILE FORMAT")) return ObjectKind::FileFormat;
  if (in_.accept("PIPE")) return ObjectKind::Pipe;
  if (in_.accept("CONNECTION")) return ObjectKind::Connection;
  if (in_.accept("MASKING POLICY")) return ObjectKind::MaskingPolicy;
  if (in_.accept("ROW ACCESS POLICY")) return ObjectKind::RowAccessPolicy;
  if (in_.accept("TAG")) return ObjectKind::Tag;
  if (in_.accept("ROLE|GROUP")) return ObjectKind::Role;
  if (in_.accept("USER")) return ObjectKind::User;
  if (in_.accept("ACCOUNT")) return ObjectKind::Account;
  return std::nullopt;
}

ObjectKind StatementParser::required_object_kind() {
  if (const auto kind = object_kind()) return *kind;
  throw in_.expected(
      "TABLE, DYNAMIC TABLE, VIEW, MATERIALIZED VIEW, SCHEMA, DATABASE, STREAM, FUNCTION, "
      "PROCEDURE, TASK, SEQUENCE, VOLUME, FILE FORMAT, PIPE, CONNECTION, ROLE, USER, TAG or a "
      "POLICY");
}

}  // namespace ingot::sql
