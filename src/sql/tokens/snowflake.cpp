#include <fmt/format.h>

#include <utility>

#include "sql/print.h"
#include "sql/tokens/pass.h"

// The members of TokenPass for Snowflake's syntax.

namespace ingot::sql {
namespace {

/// Reads one of Snowflake's collation specifications, such as 'en-ci', and returns DuckDB's name.
std::string duckdb_collation(Cursor& in) {
  const Offset offset = in.offset();
  Strings parts;
  std::string locale;
  for (const auto& part : split(lower(in.string()), '-')) {
    const bool is_locale = part.size() == 2 || (part.size() == 5 && part[2] == '_');
    if (is_one_of(part, "ci upper lower")) {
      parts.emplace_back("nocase");
    } else if (part == "ai") {
      parts.emplace_back("noaccent");
    } else if (part.empty() || is_one_of(part, "cs as ps utf8 bin")) {
      continue;
    } else if (is_locale && !is_one_of(part, "pi fl fu")) {
      locale = part.substr(0, 2);
    } else {
      throw unsupported(fmt::format("the collation specifier '{}' is not supported", part),
                        "Ingot has locales, ci, cs, ai, as, upper, lower and utf8.", offset);
    }
  }
  if (!locale.empty()) parts.push_back(quote_name(locale));
  return parts.empty() ? "\"binary\"" : join(parts, ".");
}

}  // namespace

bool TokenPass::sees_set_operator(size_t ahead) const {
  return in_.peek(ahead).is("UNION INTERSECT EXCEPT MINUS") &&
         in_.peek(ahead + 1).is("SELECT ALL DISTINCT BY (") &&
         !(ahead == 0 ? in_.previous() : in_.peek(ahead - 1)).is("* .");
}

bool TokenPass::set_operator_follows() const {
  int depth = 0;
  for (size_t ahead = 1; depth >= 0 && in_.peek(ahead).kind != TokenKind::End; ++ahead) {
    if (depth == 0 && sees_set_operator(ahead)) return true;
    depth += in_.peek(ahead).is("( [ {") ? 1 : in_.peek(ahead).is(") ] }") ? -1 : 0;
  }
  return false;
}

// TOP limits its own SELECT, but a LIMIT at the end would limit the whole set operation. So that
// SELECT is put in parentheses.
void TokenPass::bracket_limited_side() {
  if (level().in_limited_side &&
      (sees_set_operator(0) || in_.sees("ORDER BY") || in_.sees("LIMIT"))) {
    out_ << std::exchange(level().suffix, "") << " ";
    level().in_limited_side = false;
  }
  level().after_set_operator = level().after_set_operator || sees_set_operator(0);
  const size_t top = in_.peek(1).is("DISTINCT") ? 2 : 1;
  if (!in_.sees("SELECT") || !in_.peek(top).is("TOP") ||
      in_.peek(top + 1).kind != TokenKind::Number)
    return;
  level().in_limited_side = level().after_set_operator || set_operator_follows();
  if (level().in_limited_side) out_ << "(";
}

// Clients and variables write an instant as CAST('...' AS TIMESTAMPTZ) in every dialect. That
// does not mean Snowflake's TIMESTAMP_TZ, which has an offset.
bool TokenPass::instant_constant() {
  if (!same_name(level().owner, "CAST") || in_.peek().kind != TokenKind::String) return false;
  const size_t start = in_.position();
  const std::string text = in_.next().text;
  if (in_.accept("AS TIMESTAMPTZ") || in_.accept("AS TIMESTAMP WITH TIME ZONE")) {
    out_ << quote_string(text) << " AS TIMESTAMPTZ";
    if (in_.sees("(")) in_.parenthesized();
    return true;
  }
  in_.rewind(start);
  return false;
}

bool TokenPass::snowflake_syntax() {
  // With GROUPS for RANGE these frames mean the same, and no longer parse like a missing frame.
  if (replace("RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW", "GROUPS UNBOUNDED PRECEDING") ||
      replace("RANGE UNBOUNDED PRECEDING", "GROUPS UNBOUNDED PRECEDING")) {
    return true;
  }
  if (in_.sees("TOP") && in_.previous().is("SELECT DISTINCT") &&
      in_.peek(1).kind == TokenKind::Number) {
    in_.next();
    level().suffix = " LIMIT " + in_.next().text + (level().in_limited_side ? ")" : "");
    return true;
  }
  if (in_.sees("CURRENT_USER") && !in_.peek(1).is("(") && !in_.previous().is("AS") &&
      replace("CURRENT_USER", "\"current_user\"()"))
    return true;
  if (in_.sees("INSERT (")) return replace("INSERT", "_insert");
  if (in_.peek().kind != TokenKind::Variable || !parse_integer(in_.peek().text.substr(1)))
    return false;
  const bool is_qualified = in_.previous().is(".");
  const std::string position = in_.next().text.substr(1);
  out_ << (is_qualified      ? "column" + position
           : in_.sees(":|[") ? "(#" + position + ")"
                             : "#" + position);
  return true;
}

bool TokenPass::snowflake_spelling() {
  const Token& token = in_.peek();
  const bool touches_next = token.end == in_.peek(1).begin;
  if (token.is("X") && touches_next && in_.peek(1).kind == TokenKind::String) {
    in_.next();
    out_ << "CAST(" << quote_string(in_.next().text) << " AS BLOB)";
    return true;
  }
  // DuckDB would read 0x1F as a zero with the alias x1F.
  if (token.kind == TokenKind::Number && token.text == "0" && touches_next &&
      lower(in_.peek(1).text).starts_with('x'))
    throw unsupported("a number in hexadecimal digits is not supported",
                      "Use TO_NUMBER('1F', 'XX').", in_.offset());
  // DuckDB would read %- as one operator.
  if (token.is("+ -") && in_.previous().is("% | = < > * /") && !in_.peek(1).is(">")) out_ << " ";
  if (in_.sees("DATE (") && has_comma_in_call()) return replace("DATE", "to_date");
  return in_.sees("TIME (") && in_.peek(2).kind != TokenKind::Number && !follows_operand() &&
         replace("TIME", "to_time");
}

bool TokenPass::variant_path() {
  const bool follows_value = in_.previous().is_name() || in_.previous().is(") ] }") ||
                             in_.previous().kind == TokenKind::Variable;
  const bool colon_is_taken = level().bracket != '(' || level().in_lambda_head;
  if (!in_.sees(":") || !in_.peek(1).is_name() || !follows_value || colon_is_taken) return false;
  while (in_.sees("[") || (in_.sees(":|.") && in_.peek(1).is_name())) {
    out_ << "[";
    if (in_.next().is("[")) {
      copy(in_.until({}));
      in_.expect("]");
    } else {
      out_ << marker::kKey << "(" << quote_string(in_.next().text) << ")";
    }
    out_ << "]";
  }
  return true;
}

// {} and {*}, which DuckDB's structs lack.
bool TokenPass::object_constant() {
  if (!in_.sees("{ }|*") && !(in_.sees("{") && in_.peek(2).is(".") && in_.peek(3).is("*")))
    return false;
  in_.next();
  const Fragment members = in_.until({});
  in_.expect("}");
  copy({"OBJECT_CONSTRUCT(" + members.text + ")"});
  return true;
}

// x INT -> body is x -> invoke(x -> body, x::INT).
bool TokenPass::typed_lambda() {
  if (!is_one_of(level().owner, "FILTER TRANSFORM REDUCE") || !in_.previous().is(",")) return false;
  const size_t start = in_.position();
  Cursor head(in_.sees("(") ? in_.parenthesized() : in_.until({"- >", ","}), in_.dialect());
  if (!head.peek(1).is_name() || !in_.accept("- >")) {
    in_.rewind(start);
    return false;
  }
  Strings names;
  Strings casts;
  do {
    names.push_back(quote_name(head.identifier()));
    const Fragment type = head.until({","});
    casts.push_back(type.empty() ? names.back()
                                 : fmt::format("CAST({} AS {})", names.back(), type.text));
  } while (head.accept(","));
  copy({fmt::format("lambda {0}: invoke(lambda {0}: {1}, {2})", join(names, ", "),
                    in_.required("a value", {","}).text, join(casts, ", "))});
  return true;
}

bool TokenPass::collation() {
  if (in_.sees("COLLATE") && in_.peek(1).kind == TokenKind::String) {
    in_.next();
    out_ << "COLLATE " << duckdb_collation(in_);
    return true;
  }
  if (!in_.sees("COLLATE (")) return false;
  in_.expect("COLLATE (");
  out_ << "((";
  copy(in_.required("a value", {","}));
  in_.expect(",");
  out_ << ") COLLATE " << duckdb_collation(in_) << ")";
  in_.expect(")");
  return true;
}

}  // namespace ingot::sql
