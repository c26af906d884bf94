#include "sql/dialects/singdata/precedence.h"
#include "sql/print.h"
#include "sql/tokens/pass.h"

// The members of TokenPass for Singdata's syntax.

namespace ingot::sql {

// Rewrites Singdata's constants INTERVAL '1 day, 2 hours' and 1L.
bool TokenPass::constant_spelling() {
  if (is(Dialect::Singdata) && in_.previous().is("INTERVAL") &&
      in_.peek().kind == TokenKind::String) {
    out_ << quote_string(replace_all(replace_all(in_.next().text, ", ", " "), ",", " "));
    return true;
  }
  const bool is_suffix = is(Dialect::Singdata) && in_.previous().kind == TokenKind::Number &&
                         in_.previous().end == in_.peek().begin;
  return is_suffix &&
         (replace("L", "::BIGINT") || replace("S", "::SMALLINT") || replace("Y", "::TINYINT") ||
          replace("D", "::DOUBLE") || replace("F", "::FLOAT") || replace("BD", ""));
}

bool TokenPass::singdata_spelling() {
  if (in_.sees("DATE|CHAR (") && !follows_operand())
    return replace("DATE", "to_date") || replace("CHAR", "chr");
  if (in_.sees("TIMESTAMP|TIMESTAMP_LTZ|TIMESTAMP_NTZ") && in_.peek(1).kind == TokenKind::String) {
    // DuckDB's TIMESTAMP would drop a zone.
    const std::string& time = in_.peek(1).text;
    const bool has_zone =
        time.find_first_not_of("0123456789:. ", time.find(':')) != std::string::npos;
    return replace("TIMESTAMP_NTZ", "TIMESTAMP") || replace("TIMESTAMP_LTZ", "TIMESTAMPTZ") ||
           (has_zone && replace("TIMESTAMP", "TIMESTAMPTZ"));
  }
  return odd_hex_digits();
}

bool TokenPass::odd_hex_digits() {
  if (!in_.previous().is("X") || in_.previous().end != in_.peek().begin ||
      in_.peek().kind != TokenKind::String || in_.peek().text.size() % 2 == 0)
    return false;
  out_ << quote_string("0" + in_.next().text);
  return true;
}

bool TokenPass::bitwise_operator() {
  if (in_.sees("~") && !follows_operand() && !in_.previous().is("~ !")) return complement();
  const bool is_longer = in_.peek(1).is("| & @") && in_.peek().end == in_.peek(1).begin;
  if (!in_.peek().is("& | ^") || !follows_operand() || is_longer) return false;
  out_ << " | " << dialects::singdata::kBitwise << "(" << quote_string(in_.next().text) << ", "
       << std::to_string(levels_.size()) << ") | ";
  return true;
}

// Puts parentheses around ~x, because DuckDB's ~ would apply to a whole sum.
bool TokenPass::complement() {
  if (!in_.peek(1).is("(") && in_.peek(1).kind == TokenKind::Symbol) return false;
  if (in_.peek(1).is("CASE")) return false;
  in_.next();
  const size_t start = in_.position();
  if (!in_.sees("(")) in_.next();
  while (in_.accept(".")) in_.next();
  if (in_.previous().kind == TokenKind::Number && in_.peek().begin == in_.previous().end)
    in_.accept("L|S|Y");
  if (in_.sees("(")) in_.parenthesized();
  if (in_.sees("[|::|OVER|FILTER")) {
    in_.rewind(start);
    out_ << "~";
    return true;
  }
  out_ << "(~";
  copy(in_.since(start));
  out_ << ")";
  return true;
}

bool TokenPass::lateral_view() {
  if (!is(Dialect::Singdata) || !in_.accept("LATERAL VIEW")) return false;
  out_ << (in_.accept("OUTER") ? "LEFT" : "") << " JOIN LATERAL (SELECT ";
  const bool counts = in_.sees("POSEXPLODE");
  in_.expect("EXPLODE|POSEXPLODE");
  out_ << (counts ? "unnest(range(len(_list))), " : "") << "unnest(_list) FROM (SELECT ";
  copy(in_.parenthesized());
  out_ << " AS _list)) AS " << quote_name(in_.sees("AS") ? "_view" : in_.identifier());
  in_.expect("AS");
  out_ << "(" << quote_name(in_.identifier());
  if (counts) in_.expect(",");
  out_ << (counts ? ", " + quote_name(in_.identifier()) : "") << ") ON true ";
  return true;
}

}  // namespace ingot::sql
