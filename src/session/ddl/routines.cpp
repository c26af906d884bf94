#include <fmt/format.h>

#include "base/ranges.h"
#include "duck/functions/python.h"
#include "scripting/syntax.h"
#include "session/ddl/creation.h"
#include "session/ddl/options.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/token_pass.h"

// CREATE FUNCTION and CREATE PROCEDURE.

namespace ingot::session {
namespace {

// A function's result is cast as the user's own cast to VARIANT would be.
Type result_type(Context& context, const sql::Create& statement,
                 const std::optional<sql::WrittenType>& written) {
  catalog::Column result;
  if (!written) throw syntax_error("each column of the result needs a type", statement.name.offset);
  set_type(context, result, *written, statement.name.offset);
  return result.is_variant && statement.kind == Kind::Function ? Type(sql::marker::kVariant)
                                                               : result.type;
}

catalog::RoutineDetails details_of(Context& context, const sql::Create& statement) {
  const sql::Routine& routine = statement.routine;
  return {
      .returns = statement.returns ? result_type(context, statement, statement.returns) : Type(),
      .returns_table = routine.returns_table,
      .result_columns = mapped(routine.result_columns,
                               [&](const sql::ColumnDefinition& column) {
                                 return Field{column.name,
                                              result_type(context, statement, column.type)};
                               }),
      .parameter_types = mapped(statement.columns, std::mem_fn(&sql::ColumnDefinition::type_text)),
      .returns_text = routine.returns_text,
      .signature = statement.name.signature,
      .handler = routine.language == sql::Routine::Language::Python ? routine.handler : "",
      .is_immutable = routine.is_immutable,
      .is_strict = routine.is_strict,
      .runs_as_caller = routine.runs_as_caller};
}

void check_python(Context& context, const sql::Create& statement) {
  if (context.options.is_confined)
    throw access::denied("create Python functions", statement.name.offset);
  if (statement.routine.returns_table)
    throw unsupported("PYTHON table functions are not supported",
                      "Return an ARRAY, and FLATTEN it.", statement.name.offset);
  if (statement.routine.handler.empty())
    throw invalid("a Python function needs a HANDLER", "Add HANDLER = 'name of the def'.",
                  statement.name.offset);
  // A check or a dry run executes none of the user's code.
  if (context.options.is_rehearsal) return;
  duck::PythonFunction{statement.name.parts.back(), statement.body.text, statement.routine.handler}
      .check([&] { context.connection.activity().throw_if_cancelled(); });
}

// Binds a call of the new function, which finds the faults in its body.
void check_by_call(Context& context, const sql::Create& statement, const Object& function) {
  sql::Expr trial =
      *sql::call(function.name, mapped(function.columns, [](const catalog::Column& parameter) {
                   return sql::cast(sql::null(), parameter.type);
                 }));
  trial.path = {statement.name.parts.begin(), statement.name.parts.end() - 1};
  const sql::QueryPtr call =
      function.routine().returns_table
          ? sql::select({sql::star()}, sql::share(sql::TableRef{.kind = sql::TableKind::Function,
                                                                .function = sql::share(trial)}))
          : sql::select({sql::share(trial)});
  context.connection.describe(context.prepare(call).query);
}

}  // namespace

void create_routine(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  Object& routine = creation.object;
  apply_options(context, routine, statement.options, Occasion::Create);
  routine.definition = context.definition(statement.body.text, routine.parent);
  routine.definition.session = routine.session;
  for (const auto& parameter : statement.columns) {
    if (routine.find_column(parameter.name))
      throw invalid("two parameters are called " + parameter.name, {}, parameter.offset);
    routine.columns.push_back(column_from(context, routine.id, parameter));
  }
  routine.details = details_of(context, statement);
  creation.commit_name(context);
  if (statement.kind == Kind::Procedure)
    return static_cast<void>(scripting::parse(statement.body, context.dialect));
  statement.routine.language == sql::Routine::Language::Python
      ? check_python(context, statement)
      : check_by_call(context, statement, routine);
}

}  // namespace ingot::session
