#include "session/variables.h"

#include "base/ranges.h"
#include "sql/rewrites/constants.h"
#include "sql/statements/statement.h"

namespace ingot::session {
namespace {

using sql::TokenKind;

const std::string& value_of(const sql::Cursor& cursor, const sql::Token& token,
                            const std::map<std::string, std::string>& variables) {
  const auto found = variables.find(lower(token.text.substr(1)));
  if (found != variables.end()) return found->second;
  const std::string hint = did_you_mean(
      token.text, mapped(variables, [](const auto& entry) { return "$" + entry.first; }));
  throw invalid(fmt::format("the variable {} is not set", token.text),
                hint.empty() ? "Set it with SET name = value, or --var name=value." : hint,
                cursor.offset_of(token));
}

// Quotes each part, so that the text can only become a name, whatever it holds.
std::string as_name(const std::string& text, Offset offset) {
  try {
    sql::Cursor cursor({text}, sql::Dialect::Snowflake);
    const sql::Name name = cursor.name();
    cursor.expect_end();
    return join(
        mapped(name.parts,
               [](const std::string& part) { return "`" + replace_all(part, "`", "``") + "`"; }),
        ".");
  } catch (const Error&) {
    throw invalid(fmt::format("IDENTIFIER needs a name, and '{}' is not one", text), {}, offset);
  }
}

}  // namespace

std::string with_variables(const std::string& statement,
                           const std::map<std::string, std::string>& variables,
                           sql::Dialect dialect) {
  sql::Cursor cursor({statement, 0}, dialect);
  // A block's statements get their values as each one runs.
  if (sql::sees_scripted(cursor)) return statement;
  std::string result;
  size_t copied = 0;
  while (!cursor.at_end()) {
    const bool names_object = (cursor.sees("IDENTIFIER (") ||
                               (cursor.sees("TABLE (") && cursor.previous().is("FROM JOIN ,"))) &&
                              cursor.peek(3).is(")");
    const sql::Token& value = cursor.peek(names_object ? 2 : 0);
    const bool is_variable =
        value.kind == TokenKind::Variable && !parse_integer(value.text.substr(1));
    const sql::Token& first = cursor.next();
    if (!is_variable && (!names_object || value.kind != TokenKind::String)) continue;
    std::string replacement =
        is_variable ? value_of(cursor, value, variables) : sql::string_literal(value.text);
    if (names_object) {
      replacement = as_name(sql::next_token(replacement, 0, dialect).text, cursor.offset_of(value));
      cursor.rewind(cursor.position() + 3);
    }
    result += statement.substr(copied, first.begin - copied) + replacement;
    copied = cursor.previous().end;
  }
  return result + statement.substr(copied);
}

}  // namespace ingot::session
