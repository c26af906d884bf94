#include <fmt/format.h>

#include "base/ranges.h"
#include "scripting/interpreter.h"

// The members of Interpreter for expressions, variables, result sets and cursors.

namespace ingot::scripting {
namespace {

// As in Snowflake, the widest type of the value's kind, so that later values fit too.
std::string inferred_type(const Type& type) {
  if (const auto digits = type.digits()) return digits->scale > 0 ? "DOUBLE" : "DECIMAL(38,0)";
  if (type.is_float()) return "DOUBLE";
  return type.is_text() || type.is_date() || type.name() == "BOOLEAN" ? type.name() : "";
}

std::string cast_of(const std::string& expression, const std::string& type) {
  return type.empty() ? expression : fmt::format("CAST(({}) AS {})", expression, type);
}

/// The statement in an expression that is just a statement in parentheses.
std::optional<Fragment> statement_in(const Fragment& expression, sql::Dialect dialect) {
  sql::Cursor in(expression, dialect);
  if (!in.sees("(")) return std::nullopt;
  Fragment inside = in.parenthesized();
  return in.at_end() ? std::optional(inside) : std::nullopt;
}

}  // namespace

std::vector<Value> Interpreter::evaluate(const Strings& expressions, Offset offset) try {
  if (expressions.empty()) return {};
  const Table table = host_.evaluate("SELECT (" + join(expressions, "), (") + ")");
  if (table.rows.size() != 1 || table.fields.size() != expressions.size())
    throw invalid("this expression does not give one value");
  std::vector<Value> values;
  for (const auto& field : table.fields)
    values.push_back({field.type, table.rows[0][values.size()]});
  return values;
} catch (const Error& error) {
  throw Failure(error.at(offset), Failure::kExpressionError);
}

std::vector<Value> Interpreter::values_of(const std::vector<Fragment>& expressions) {
  return evaluate(mapped(expressions,
                         [&](const Fragment& expression) {
                           return scopes_.bind_expression(expression, host_.dialect());
                         }),
                  expressions.empty() ? kNoOffset : expressions[0].offset);
}

Value Interpreter::value_of(const Fragment& expression, const std::string& type) {
  if (sql::Cursor(expression, host_.dialect()).sees("( CALL|EXECUTE")) {
    const auto table = rows_of(expression);
    if (table->rows.size() != 1 || table->fields.size() != 1)
      throw invalid("this statement does not give one value", "Assign it to a RESULTSET.",
                    expression.offset);
    return cast({table->fields[0].type, table->rows[0][0]}, type);
  }
  return evaluate({cast_of(scopes_.bind_expression(expression, host_.dialect()), type)},
                  expression.offset)[0];
}

Value Interpreter::cast(const Value& value, const std::string& type) {
  if (type.empty() || (same_name(type, value.type.name()) && !value.type.is_json())) return value;
  return evaluate({cast_of(constant_of(value), type)}, kNoOffset)[0];
}

bool Interpreter::is_true(const Fragment& condition) {
  return value_of(condition, "BOOLEAN").text == "true";
}

void Interpreter::run(const Declaration& declaration) {
  const auto& [kind, name, type, value, code] = declaration;
  switch (kind) {
    case Declaration::Kind::ResultSet:
      return scopes_.declare(name, ResultSet{value.empty() ? nullptr : rows_of(value)});
    case Declaration::Kind::Cursor: return scopes_.declare(name, Cursor{value});
    case Declaration::Kind::Exception: return scopes_.declare(name, Exception{code, value.text});
    case Declaration::Kind::Variable: break;
  }
  Variable variable{type, value_of(value.empty() ? Fragment{"NULL"} : value, type)};
  if (type.empty() && variable.value.text) {
    variable.type = inferred_type(variable.value.type);
    variable.value = cast(variable.value, variable.type);
  }
  scopes_.declare(name, std::move(variable));
}

void Interpreter::run(const Assignment& assignment) {
  if (auto* set = std::get_if<ResultSet>(scopes_.find(assignment.name))) {
    set->rows = rows_of(assignment.value);
    return;
  }
  auto& variable = scopes_.get<Variable>(assignment.name, "variable");
  variable.value = value_of(assignment.value, variable.type);
}

// A row past the end gives NULLs.
void Interpreter::assign(const Strings& variables, const Table& table, size_t row) {
  for (size_t i = 0; i < variables.size(); ++i) {
    auto& variable = scopes_.get<Variable>(variables[i], "variable");
    const bool is_there = row < table.rows.size() && i < table.fields.size();
    variable.value = is_there ? cast({table.fields[i].type, table.rows[row][i]}, variable.type)
                              : Value{variable.value.type};
  }
}

std::shared_ptr<const Table> Interpreter::rows_of(const Fragment& source,
                                                  const std::vector<Value>& binds) {
  Entry* named = scopes_.find(source.text);
  if (const auto* cursor = std::get_if<Cursor>(named)) {
    if (cursor->rows) return cursor->rows;
    if (!std::get_if<Cursor>(scopes_.find(cursor->source.text)))
      return rows_of(cursor->source, binds);
  }
  if (sql::Cursor(source, host_.dialect()).peek(1).kind == sql::TokenKind::End) {
    const auto& set = scopes_.get<ResultSet>(source.text, "result set");
    if (!set.rows) throw invalid(source.text + " has no statement yet", {}, source.offset);
    return set.rows;
  }
  const Fragment text = statement_in(source, host_.dialect()).value_or(source);
  std::optional<Table> result =
      binds.empty() ? result_of(parse(text, host_.dialect()))
                    : execute(with_binds(scopes_.bind_statement(text, host_.dialect()), binds,
                                         host_.dialect()),
                              text);
  return std::make_shared<const Table>(result ? std::move(*result)
                                              : Table{{{"status", Type("VARCHAR")}}, {{"done"}}});
}

void Interpreter::run(const CursorCommand& command) {
  auto& cursor = scopes_.get<Cursor>(command.cursor, "cursor");
  if (command.verb == CursorCommand::Verb::Fetch) {
    if (!cursor.rows)
      throw invalid("the cursor " + command.cursor + " is not open", "OPEN it first.");
    assign(command.into, *cursor.rows, cursor.next);
    cursor.next = std::min(cursor.next + 1, cursor.rows->rows.size());
    return;
  }
  cursor = {cursor.source};
  if (command.verb == CursorCommand::Verb::Open)
    cursor.rows = rows_of(cursor.source, values_of(command.binds));
}

}  // namespace ingot::scripting
