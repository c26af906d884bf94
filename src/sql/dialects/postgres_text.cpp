#include <algorithm>

#include "sql/cursor.h"
#include "sql/dialects/postgres.h"

namespace ingot::sql {

std::string without_postgres_noise(const std::string& text) {
  std::string result;
  size_t copied = 0;
  Cursor in({text}, Dialect::DuckDB);
  const auto replace = [&](size_t tokens, std::string by) {
    const size_t begin = in.peek().begin;
    in.rewind(in.position() + tokens);
    by.resize(std::max(by.size(), in.previous().end - begin), ' ');
    result += text.substr(copied, begin - copied) + by;
    copied = in.previous().end;
  };
  while (!in.at_end()) {
    const bool is_type = in.previous().is(":: AS");
    if (in.sees("OPERATOR ( pg_catalog .")) {
      size_t end = 4;
      while (in.peek(end).kind == TokenKind::Symbol && !in.peek(end).is(")")) ++end;
      replace(end + 1, text.substr(in.peek(4).begin, in.peek(end).begin - in.peek(4).begin));
    } else if (in.sees("COLLATE")) {
      replace(in.peek(2).is(".") ? 4 : 2, "");
    } else if (in.sees("pg_catalog .")) {
      replace(2, "");
    } else if (is_type && in.sees("NUMERIC|DECIMAL") && !in.peek(1).is("(") &&
               (in.previous().is("::") || in.peek(1).is(")"))) {
      replace(1, "_numeric");
    } else if (is_type && in.sees("FLOAT") && !in.peek(1).is("(")) {
      replace(1, "DOUBLE");
    } else {
      in.next();
    }
  }
  return result + text.substr(copied);
}

bool mentions_pg_catalog(const std::string& text) {
  const Tokens tokens = tokenize(text, Dialect::DuckDB);
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const bool is_used = tokens[i + 1].is("(") || tokens[i - 1].is("FROM JOIN");
    if (tokens[i].is("pg_catalog") ||
        (tokens[i].kind == TokenKind::Word && is_used &&
         (lower(tokens[i].text).starts_with("pg_") ||
          tokens[i].is("version current_schemas to_regclass to_regtype"))))
      return true;
  }
  return false;
}

}  // namespace ingot::sql
