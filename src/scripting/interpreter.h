#pragma once

#include "scripting/failure.h"
#include "scripting/scopes.h"
#include "scripting/syntax.h"

namespace ingot::scripting {

/// Runs one block, or one call of a procedure. Implemented across the files of this folder.
class Interpreter {
 public:
  /// `depth` counts the procedures and EXECUTE IMMEDIATEs around this one.
  Interpreter(Host& host, size_t depth);

  /// Runs an outermost statement, and returns its result.
  std::optional<Table> result_of(const Statement& statement);

 private:
  /// How a statement has ended.
  enum class Flow { Next, Break, Continue, Return };

  // control_flow.cpp
  Flow run(const Statement& statement);
  Flow run(const Statements& statements);
  Flow run(const Block& block);
  Flow run(const Choice& choice);
  Flow run(const Loop& loop);
  Flow run(const Jump& jump);
  Flow run(const Return& statement);
  Flow run(const Raise& raise);
  Flow handle(const Handler& handler, const Failure& failure);
  /// Runs the loop's body while `goes_on`, which may declare the loop's variable.
  Flow repeat(const Loop& loop, const std::function<bool(int64_t round)>& goes_on);
  Flow count(const Loop& loop);
  Flow for_each_row(const Loop& loop);

  // values.cpp
  void run(const Nothing& /*nothing*/) {}
  void run(const Declaration& declaration);
  void run(const Assignment& assignment);
  void run(const CursorCommand& command);
  /// The values of expressions whose variables are already bound.
  std::vector<Value> evaluate(const Strings& expressions, Offset offset);
  std::vector<Value> values_of(const std::vector<Fragment>& expressions);
  /// An empty `type` casts nothing.
  Value value_of(const Fragment& expression, const std::string& type = "");
  Value cast(const Value& value, const std::string& type);
  bool is_true(const Fragment& condition);
  void assign(const Strings& variables, const Table& table, size_t row);
  /// The rows of a result set, a cursor or a statement.
  std::shared_ptr<const Table> rows_of(const Fragment& source,
                                       const std::vector<Value>& binds = {});

  // statements.cpp
  void run(const SqlStatement& statement);
  void run(const Call& statement);
  void run(const ExecuteImmediate& statement);
  std::optional<Table> execute(const std::string& bound, const Fragment& written);
  std::optional<Table> execute(const ExecuteImmediate& statement);
  Table call(const Call& call);
  Table run_procedure(const catalog::Object& procedure,
                      const std::vector<std::optional<Value>>& arguments);
  Table as_declared(const catalog::Object& procedure, const Table& result);
  void assign_only_row(const Strings& variables, const Table& table);
  void set_builtin(const char* name, const char* type, duck::Cell text);

  Host& host_;
  size_t depth_;
  Scopes scopes_;
  /// What RETURN has given.
  std::optional<Value> returned_value_;
  std::shared_ptr<const Table> returned_table_;
  /// The label of the BREAK or CONTINUE that is under way.
  std::string jump_label_;
  /// The failures whose handlers are running, innermost last.
  std::vector<Failure> handled_;
};

}  // namespace ingot::scripting
