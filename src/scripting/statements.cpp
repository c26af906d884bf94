#include <fmt/format.h>

#include <utility>

#include "base/limits.h"
#include "base/ranges.h"
#include "catalog/routines.h"
#include "scripting/interpreter.h"

// The members of Interpreter for SQL statements, CALL and EXECUTE IMMEDIATE.

namespace ingot::scripting {
namespace {

Table as_table(const std::string& column, const Value& value) {
  const bool is_typed = value.type.is_known() && !value.type.is_null();
  return {{{column, is_typed ? value.type : Type("VARCHAR")}}, {{value.text}}};
}

// An error's offset is valid in the written text only up to the first variable that was replaced.
Offset place_of(const Error& error, const std::string& bound, const Fragment& written) {
  if (written.offset == kNoOffset) return kNoOffset;
  const auto length = static_cast<size_t>(std::max(error.offset(), 0));
  return written.offset +
         (written.text.starts_with(bound.substr(0, length)) ? static_cast<Offset>(length) : 0);
}

std::string place_in(const catalog::Object& procedure, Offset offset) {
  const std::string before = procedure.definition.text.substr(0, std::max(offset, 0));
  return fmt::format("in procedure {}, line {}", procedure.name,
                     1 + std::ranges::count(before, '\n'));
}

}  // namespace

std::optional<Table> run(Host& host, const Fragment& statement) {
  return Interpreter(host, 0).result_of(parse(statement, host.dialect()));
}

Interpreter::Interpreter(Host& host, size_t depth) : host_(host), depth_(depth) {
  if (depth > limits::kCallDepth)
    throw unsupported(limits::exceeded("this chain of calls", limits::kCallDepth, "level"),
                      "End the recursion sooner, or use a loop.");
  for (const char* name : {"SQLROWCOUNT", "ACTIVITY_COUNT"})
    set_builtin(name, "BIGINT", std::nullopt);
  for (const char* name : {"SQLFOUND", "SQLNOTFOUND"}) set_builtin(name, "BOOLEAN", std::nullopt);
  set_builtin("SQLID", "VARCHAR", std::nullopt);
}

void Interpreter::set_builtin(const char* name, const char* type, duck::Cell text) {
  scopes_.declare_outermost(name, Variable{"", {Type(type), std::move(text)}});
}

std::optional<Table> Interpreter::result_of(const Statement& statement) {
  const auto* plain = std::get_if<SqlStatement>(&statement.action);
  if (plain && plain->into.empty())
    return execute(scopes_.bind_statement(plain->text, host_.dialect()), plain->text);
  const auto* called = std::get_if<Call>(&statement.action);
  if (called && called->into.empty()) return call(*called);
  if (const auto* immediate = std::get_if<ExecuteImmediate>(&statement.action))
    return execute(*immediate);
  run(statement);
  if (returned_table_) return *std::exchange(returned_table_, nullptr);
  return as_table("anonymous block", std::exchange(returned_value_, {}).value_or(Value()));
}

std::optional<Table> Interpreter::execute(const std::string& bound, const Fragment& written) try {
  auto [result, affected, id] = host_.execute(bound);
  const duck::Cell returned =
      result ? duck::Cell(std::to_string(result->rows.size())) : std::nullopt;
  set_builtin("SQLID", "VARCHAR", id);
  set_builtin("ACTIVITY_COUNT", "BIGINT", affected ? std::to_string(*affected) : returned);
  if (affected) {
    set_builtin("SQLROWCOUNT", "BIGINT", std::to_string(*affected));
    set_builtin("SQLFOUND", "BOOLEAN", *affected > 0 ? "true" : "false");
    set_builtin("SQLNOTFOUND", "BOOLEAN", *affected > 0 ? "false" : "true");
  }
  return std::move(result);
} catch (const Error& error) {
  throw Failure(error.at(place_of(error, bound, written)), Failure::kStatementError);
}

void Interpreter::assign_only_row(const Strings& variables, const Table& table) {
  if (table.rows.size() > 1)
    throw invalid(fmt::format("INTO takes one row, and this gives {}", table.rows.size()),
                  "Use a cursor, or limit the query.");
  if (table.fields.size() != variables.size())
    throw invalid(fmt::format("INTO names {} for {}", counted(std::ssize(variables), "variable"),
                              counted(std::ssize(table.fields), "column")));
  assign(variables, table, 0);
}

void Interpreter::run(const SqlStatement& statement) {
  const auto result =
      execute(scopes_.bind_statement(statement.text, host_.dialect()), statement.text);
  if (!statement.into.empty()) assign_only_row(statement.into, result.value_or(Table()));
}

std::optional<Table> Interpreter::execute(const ExecuteImmediate& statement) {
  Fragment text = statement.text;
  if (!statement.is_constant) {
    const duck::Cell built = value_of(text, "VARCHAR").text;
    if (!built)
      throw invalid("the statement to execute is NULL", "A NULL in || makes the whole text NULL.",
                    text.offset);
    text = {*built};
  }
  if (!statement.binds.empty())
    text = {with_binds(text.text, values_of(statement.binds), host_.dialect())};
  if (!sql::sees_scripted(sql::Cursor(text, host_.dialect()))) return execute(text.text, text);
  return Interpreter(host_, depth_ + 1).result_of(parse(text, host_.dialect()));
}

void Interpreter::run(const ExecuteImmediate& statement) { execute(statement); }

void Interpreter::run(const Call& statement) {
  const Table result = call(statement);
  if (!statement.into.empty()) assign_only_row(statement.into, result);
}

Table Interpreter::call(const Call& call) {
  const std::vector<Value> values =
      values_of(mapped(call.arguments, std::mem_fn(&Assignment::value)));
  if (const auto value = host_.call_builtin(call.procedure, values))
    return as_table(call.procedure.text(), *value);
  catalog::Arguments arguments;
  for (const auto& value : values)
    arguments.push_back({call.arguments[arguments.size()].name, value.type});
  const Offset offset = call.procedure.offset;
  const catalog::ObjectPtr procedure = catalog::best_overload(
      catalog::callable_with(host_.overloads_of(call.procedure), arguments, offset), arguments,
      offset);
  const auto given = mapped(
      catalog::argument_places(*procedure, arguments, offset),
      [&](const auto& place) { return place ? std::optional(values[*place]) : std::nullopt; });
  Table result;
  try {
    host_.within(*procedure,
                 [&] { result = Interpreter(host_, depth_ + 1).run_procedure(*procedure, given); });
  } catch (const Failure& failure) {
    // A recursion names its procedure once.
    const std::string place = place_in(*procedure, failure.offset());
    const bool is_named = failure.procedure == procedure->id;
    Failure placed =
        failure.reported_as((is_named ? Error(failure) : failure.within(place)).at(offset));
    placed.procedure = procedure->id;
    throw Failure(placed);
  }
  host_.keep_result(result);
  return result;
}

Table Interpreter::run_procedure(const catalog::Object& procedure,
                                 const std::vector<std::optional<Value>>& arguments) {
  const catalog::RoutineDetails& details = procedure.routine();
  const auto scope = scopes_.open();
  bool has_null = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& type = details.parameter_types.at(i);
    const Value value = arguments[i] ? cast(arguments[i].value_or(Value()), type)
                                     : value_of({procedure.columns[i].default_value.text}, type);
    has_null = has_null || !value.text;
    scopes_.declare(procedure.columns[i].name, Variable{type, value});
  }
  if (!details.is_strict || !has_null) run(parse({procedure.definition.text, 0}, host_.dialect()));
  if (details.returns_table != (returned_table_ != nullptr) && (returned_table_ || returned_value_))
    throw invalid(procedure.name +
                      (details.returns_table ? " must return a table" : " cannot return a table"),
                  "RETURNS TABLE goes with RETURN TABLE(...).");
  if (details.returns_table)
    return as_declared(procedure,
                       returned_table_ ? *returned_table_ : Table{details.result_columns});
  return as_table(procedure.name, cast(returned_value_.value_or(Value()), details.returns_text));
}

Table Interpreter::as_declared(const catalog::Object& procedure, const Table& result) {
  const Fields& declared = procedure.routine().result_columns;
  if (declared.empty()) return result.fields.empty() ? as_table(procedure.name, {}) : result;
  if (declared.size() != result.fields.size())
    throw invalid(fmt::format("{} declares {}, and returns {}", procedure.name,
                              counted(std::ssize(declared), "column"), result.fields.size()));
  return host_.converted(result, declared);
}

}  // namespace ingot::scripting
