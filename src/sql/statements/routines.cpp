#include <fmt/format.h>

#include "base/ranges.h"
#include "sql/statements/parser.h"

// CREATE FUNCTION and CREATE PROCEDURE.

namespace ingot::sql {
namespace {

std::string family_of(const WrittenType& type, std::string_view written) {
  return type.is_variant ? upper(written.substr(0, written.find_first_of(" (")))
                         : type_family(type.sql);
}

}  // namespace

void StatementParser::routine_body(Create& create) {
  routine_parameters(create);
  while (routine_result(create) || routine_trait(create)) {
  }
  in_.expect("AS|RETURN");
  const bool is_quoted = in_.previous().is("AS") && in_.peek().kind == TokenKind::String;
  create.body = is_quoted ? in_.string_fragment() : whole_rest();
  while (routine_trait(create)) {
  }
  if (trim(create.body.text).empty()) throw in_.expected("a body");
  if (create.kind == ObjectKind::Function && create.routine.language == Routine::Language::Sql &&
      Cursor(create.body, in_.dialect()).sees("BEGIN|DECLARE"))
    throw unsupported("a function's body cannot be a Scripting block",
                      "Write one expression, a Python function, or a procedure.",
                      create.body.offset);
  if (create.kind == ObjectKind::Function && !create.returns && !create.routine.returns_table)
    throw syntax_error("a function needs RETURNS and a type", create.name.offset);
}

void StatementParser::routine_parameters(Create& create) {
  Strings signature;
  in_.expect("(");
  while (!in_.accept(")")) {
    if (!create.columns.empty()) in_.expect(",");
    if (in_.peek(1).is("OUT OUTPUT") || (in_.sees("OUT|INOUT") && in_.peek(2).is_name()))
      throw unsupported("OUT parameters are not supported", "RETURN the values.", in_.offset());
    ColumnDefinition& parameter =
        create.columns.emplace_back(ColumnDefinition{.offset = in_.offset()});
    parameter.name = in_.identifier();
    in_.accept("IN|INPUT");
    const size_t start = in_.position();
    const WrittenType& type = parameter.type.emplace(read_type(in_));
    parameter.type_text = in_.since(start).text;
    signature.push_back(family_of(type, parameter.type_text));
    if (in_.accept("DEFAULT|="))
      parameter.default_value = in_.required("a value", {",", "COMMENT"});
    if (in_.accept("COMMENT")) parameter.comment = in_.string();
  }
  create.name.signature = "(" + join(signature, ", ") + ")";
}

bool StatementParser::routine_result(Create& create) {
  if (in_.sees("RETURNS NULL ON") || !in_.accept("RETURNS")) return false;
  create.routine.returns_table = in_.accept("TABLE");
  if (create.routine.returns_table) {
    Create result;
    if (create.kind == ObjectKind::Function || !in_.accept("( )")) column_list(result);
    create.routine.result_columns = result.columns;
    return true;
  }
  const size_t start = in_.position();
  create.returns = read_type(in_);
  create.routine.returns_text = in_.since(start).text;
  return true;
}

bool StatementParser::routine_trait(Create& create) {
  Routine& routine = create.routine;
  if (in_.accept("LANGUAGE")) {
    routine_language(create);
  } else if (in_.accept("IMMUTABLE|DETERMINISTIC")) {
    routine.is_immutable = true;
  } else if (in_.accept("STRICT") || in_.accept("RETURNS NULL ON NULL INPUT")) {
    routine.is_strict = true;
  } else if (in_.accept("EXECUTE AS CALLER|OWNER") || in_.accept("EXECUTE AS RESTRICTED CALLER")) {
    routine.runs_as_caller = in_.previous().is("CALLER");
  } else if (in_.accept("HANDLER =")) {
    routine.handler = in_.value();
  } else if (in_.accept("RUNTIME_VERSION|PACKAGES =")) {
    in_.sees("(") ? static_cast<void>(value_list()) : static_cast<void>(in_.value());
    diagnostic(Diagnostic::Level::Notice,
               "RUNTIME_VERSION and PACKAGES install nothing: the function runs in this machine's "
               "Python, or in $INGOT_PYTHON");
  } else if (in_.sees("IMPORTS|EXTERNAL_ACCESS_INTEGRATIONS|SECRETS =")) {
    throw unsupported(upper(in_.peek().text) + " is not supported",
                      "Put the code in the function's body, or install it as a package.",
                      in_.offset());
  } else {
    return in_.accept("NOT DETERMINISTIC") || in_.accept("NOT|NULL|VOLATILE|STABLE|MEMOIZABLE") ||
           in_.accept("CALLED ON NULL INPUT") || option(create.options);
  }
  return true;
}

void StatementParser::routine_language(Create& create) {
  if (in_.accept("SQL")) return;
  const bool is_function = create.kind == ObjectKind::Function;
  if (!is_function || !in_.accept("PYTHON"))
    throw unsupported(
        fmt::format("{} {}s are not supported", upper(in_.peek().text), to_string(create.kind)),
        is_function ? "Write the function in SQL or Python."
                    : "Write the procedure in Snowflake Scripting, with LANGUAGE SQL.",
        in_.offset());
  create.routine.language = Routine::Language::Python;
}

Name StatementParser::object_name(ObjectKind kind) {
  if (kind == ObjectKind::Account) return {{"account"}, in_.offset()};
  if (is_principal(kind)) return principal_name();
  Name name = in_.name();
  if (!is_routine(kind) || !in_.accept("(")) return name;
  Strings signature;
  while (!in_.accept(")")) {
    if (!signature.empty()) in_.expect(",");
    // A parameter's name may come before its type.
    if (in_.peek(1).is_name() && !in_.peek(1).is("PRECISION VARYING WITH WITHOUT")) in_.next();
    const size_t start = in_.position();
    const WrittenType type = read_type(in_);
    signature.push_back(family_of(type, in_.since(start).text));
  }
  name.signature = "(" + join(signature, ", ") + ")";
  return name;
}

}  // namespace ingot::sql
