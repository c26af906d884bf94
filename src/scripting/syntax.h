#pragma once

#include <variant>

#include "sql/cursor.h"

/// Snowflake Scripting. Expressions and SQL statements stay text until they run, when their
/// variables have values.
namespace ingot::scripting {

using sql::Fragment;

struct Statement;
using Statements = std::vector<Statement>;

/// An entry of DECLARE, or a LET.
struct Declaration {
  enum class Kind { Variable, ResultSet, Cursor, Exception } kind = Kind::Variable;
  std::string name;
  /// Empty if the type follows from the value.
  std::string type;
  /// An expression; a result set's statement; a cursor's query or result set; an exception's
  /// message.
  Fragment value;
  int64_t code = -20000;
};

struct Assignment {
  std::string name;
  Fragment value;
};

/// Any statement that the session runs. `into` has the variables of SELECT ... INTO.
struct SqlStatement {
  Fragment text;
  Strings into;
};

struct Call {
  sql::Name procedure;
  /// An argument that is given by position has no name.
  std::vector<Assignment> arguments;
  Strings into;
};

struct ExecuteImmediate {
  /// The statement itself if `is_constant`, and otherwise an expression that gives it.
  Fragment text;
  bool is_constant = false;
  std::vector<Fragment> binds;
};

struct Return {
  Fragment value;
  /// `value` is then a result set, a cursor or a query.
  bool is_table = false;
};

struct Branch {
  /// Empty for ELSE.
  Fragment condition;
  Statements body;
};

/// IF or CASE.
struct Choice {
  /// What a simple CASE compares with each branch's value.
  Fragment operand;
  std::vector<Branch> branches;
};

struct Loop {
  enum class Kind { Endless, While, Repeat, Count, CountDown, Rows } kind = Kind::Endless;
  std::string variable;
  /// The condition; the counter's lower bound; or the cursor, result set or query.
  Fragment control;
  Fragment upper_bound;
  Statements body;
  std::string label;
};

/// BREAK or CONTINUE.
struct Jump {
  enum class Kind { Break, Continue } kind = Kind::Break;
  std::string label;
};

struct Raise {
  /// Empty for the exception that is being handled.
  std::string exception;
};

struct CursorCommand {
  enum class Verb { Open, Fetch, Close } verb = Verb::Open;
  std::string cursor;
  std::vector<Fragment> binds;
  Strings into;
};

struct Handler {
  Strings exceptions;
  /// The block goes on after the statement that failed.
  bool continues = false;
  Statements body;
};

struct Block {
  Statements declarations;
  Statements body;
  std::vector<Handler> handlers;
};

struct Nothing {};

struct Statement {
  std::variant<Nothing, Declaration, Assignment, SqlStatement, Call, ExecuteImmediate, Return,
               Choice, Loop, Jump, Raise, CursorCommand, Block>
      action;
  Offset offset = kNoOffset;
};

/// Parses one statement, such as a block. The SQL inside it is parsed only when it runs.
Statement parse(const Fragment& text, sql::Dialect dialect);

}  // namespace ingot::scripting
