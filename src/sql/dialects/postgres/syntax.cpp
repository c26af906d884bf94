#include "sql/dialects/postgres/syntax.h"

#include <algorithm>

#include "base/ranges.h"
#include "duck/functions/numeral.h"
#include "sql/dialects/postgres.h"
#include "sql/dialects/postgres/types.h"
#include "sql/print.h"
#include "sql/token_pass.h"
#include "sql/types/type_names.h"

namespace ingot::sql {
namespace {

namespace pg = dialects::postgres;

/// Operators that DuckDB's parser refuses or gives another meaning, each with a spelling that it
/// passes through.
constexpr std::pair<std::string_view, std::string_view> kRespelledOperators[] = {
    {"->", "~>"}, {"#>", "~~>"}, {"#>>", "~~>>"}, {"?", "~@"},    {"#", "| _xor() |"},
    {"~", "~^"},  {"!~", "!~^"}, {"~*", "~^*"},   {"!~*", "!~^*"}};

// A table keeps its qualifier, as the user may have one of the same name.
bool sees_needless_qualifier(const Cursor& in) {
  return in.sees("pg_catalog .") &&
         (in.peek(3).is("(") || !lower(in.peek(2).text).starts_with("pg_"));
}

bool is_operator_part(const Token& token) { return token.is("+ - * / < > = ~ ! @ # % ^ & | ?"); }

bool ends_operand(const Token& token) {
  if (token.kind == TokenKind::Symbol) return token.is(") ]");
  return token.kind != TokenKind::End &&
         !token.is("SELECT DISTINCT ALL WHERE HAVING AND OR NOT WHEN THEN ELSE ON BY BETWEEN");
}

std::string respelled(const std::string& op) {
  const auto* found =
      std::ranges::find(kRespelledOperators, op, [](const auto& entry) { return entry.first; });
  return found == std::end(kRespelledOperators) ? op : std::string(found->second);
}

bool operator_spelling(Cursor& in, const std::string& owner, MappedText& out) {
  if (in.accept("OPERATOR ( pg_catalog .")) {
    out << " " << respelled(in.until({}).text) << " ";
    in.expect(")");
    return true;
  }
  std::string op;
  for (size_t i = 0;
       is_operator_part(in.peek(i)) && (i == 0 || in.peek(i).begin == in.peek(i - 1).end); ++i)
    op += in.peek(i).text;
  if (op.size() > 2 && op.starts_with("->") && op.ends_with('-')) op.pop_back();
  const bool takes_lambda =
      lower(owner).starts_with("list_") ||
      is_one_of(owner, "array_transform array_filter array_reduce array_apply apply filter reduce");
  const bool is_own = ends_operand(in.previous()) && !(op == "->" && takes_lambda);
  if (op.empty() || (op.size() == 1 && (!is_own || respelled(op) == op))) return false;
  out << (is_own ? respelled(op) : op) << " ";
  in.rewind(in.position() + op.size());
  return true;
}

// A constant with an exponent is an exact numeric in Postgres, and a float in DuckDB.
bool constant_spelling(Cursor& in, MappedText& out) {
  const Token& token = in.peek();
  const bool is_prefix = in.peek(1).begin == token.end &&
                         (token.is("X B") ? in.peek(1).kind == TokenKind::String
                                          : in.sees("U &") && in.peek(2).begin == in.peek(1).end &&
                                                in.peek(2).kind == TokenKind::String);
  if (is_prefix)
    throw unsupported(
        fmt::format("a constant with the prefix {} is not supported", upper(token.text)), {},
        in.offset());
  const bool has_exponent =
      token.kind == TokenKind::Number && token.text.find_first_of("eE") != std::string::npos;
  const auto number = has_exponent ? duck::Numeral::read(token.text) : std::nullopt;
  const auto exact = number ? number->constant() : std::nullopt;
  if (!exact) return false;
  out << "(" << quote_string(*exact) << "::" << pg::kBareNumeric << ")";
  in.next();
  return true;
}

// Consumes char(n), or a bare bpchar, whose length is given as 0. Unset for any other type, and for
// an array, which `read_type` refuses.
std::optional<std::string> padded_target(Cursor& in) {
  const bool has_length = in.peek(1).is("(");
  if (!in.sees("CHAR|CHARACTER|NCHAR|BPCHAR") || in.peek(has_length ? 4 : 1).is("VARYING ["))
    return std::nullopt;
  const char* usual = in.next().is("BPCHAR") ? "0" : "1";
  return fmt::format("{}({})", pg::kPaddedText, has_length ? in.parenthesized().text : usual);
}

std::string cast_target(Cursor& in) {
  if (auto padded = padded_target(in)) return *padded;
  const bool is_plain = !in.peek(1).is("( [");
  if (is_plain && in.accept("NUMERIC|DECIMAL|DEC")) return pg::kBareNumeric;
  if (is_plain && in.accept("JSONB")) return pg::kJsonb;
  if (in.accept("OID [ ]") || in.accept("OIDVECTOR")) return "UINTEGER[]";
  if (in.accept("INT2VECTOR")) return "SMALLINT[]";
  if (in.sees("BIT|VARBIT"))
    throw unsupported(fmt::format("the type {} is not supported", lower(in.peek().text)), {},
                      in.offset());
  const bool is_byte = in.peek().kind == TokenKind::QuotedName && in.peek().text == "char";
  const WrittenType type =
      is_byte && is_plain ? WrittenType{.sql = in.next().text, .max_length = 1} : read_type(in);
  if (in.sees("YEAR|MONTH|DAY|HOUR|MINUTE|SECOND") && same_name(type.sql, "INTERVAL"))
    throw unsupported("an interval type with fields is not supported", "Use date_trunc.",
                      in.offset());
  if (!type.max_length) return type.sql;
  return std::string(marker::kBoundedText) + "(" + std::to_string(*type.max_length) + ")";
}

bool type_spelling(Cursor& in, const std::string& owner, MappedText& out) {
  const bool is_target =
      in.previous().is("::") || (in.previous().is("AS") && same_name(owner, "CAST"));
  const bool starts_constant =
      (in.sees("NUMERIC|DECIMAL|FLOAT|JSONB") && in.peek(1).kind == TokenKind::String) ||
      (in.sees("CHAR|CHARACTER (") && in.peek(3).is(")") && in.peek(4).kind == TokenKind::String);
  if (!is_target && !starts_constant) return false;
  in.accept("pg_catalog .");
  const std::string type = cast_target(in);
  out << (is_target ? "" : quote_string(in.next().text) + "::") << type << " ";
  return true;
}

// Drops a collation that sorts by code point, as DuckDB does by default.
bool plain_collation(Cursor& in) {
  const size_t name = in.peek(2).is(".") ? 3 : 1;
  if (!in.sees("COLLATE") ||
      !is_one_of(in.peek(name).text, "default C POSIX ucs_basic C.utf8 C.UTF-8"))
    return false;
  in.rewind(in.position() + name + 1);
  return true;
}

// The parser would drop the fraction of INTERVAL '1.5' SECOND.
bool interval_seconds(Cursor& in, MappedText& out) {
  if (!in.sees("INTERVAL") || in.peek(1).kind != TokenKind::String || !in.peek(2).is("SECOND"))
    return false;
  out << "INTERVAL " << quote_string(in.peek(1).text);
  in.rewind(in.position() + 3);
  return true;
}

bool quantified_array(Cursor& in, MappedText& out) {
  if (in.previous().is("LIKE ILIKE") && in.sees("ANY|ALL|SOME (")) {
    out << (in.next().is("ALL") ? marker::kAllOf : marker::kAnyOf);
    return true;
  }
  if (!in.sees("ANY|ALL|SOME (") || in.previous().kind != TokenKind::Symbol) return false;
  const bool is_query = in.peek(2).is("SELECT WITH VALUES TABLE FROM") ||
                        (in.peek(2).is("(") && in.peek(3).is("SELECT WITH VALUES"));
  if (is_query) return false;
  out << in.next().text << "(" << pg::kElements << "(";
  append_parsable(in.parenthesized(), Dialect::Postgres, out);
  out << "))";
  return true;
}

// Rewrites EXTRACT, which the parser would turn into date_part, whose result has another type.
bool extraction(Cursor& in, const std::string& owner, MappedText& out) {
  if (in.sees("EXTRACT (") && in.peek(3).is("FROM")) {
    out << "_" << lower(in.next().text);
    return true;
  }
  if (!in.previous().is("(") || !in.peek(1).is("FROM") || !same_name(owner, "EXTRACT"))
    return false;
  out << quote_string(in.next().text) << ",";
  in.next();
  return true;
}

}  // namespace

std::string pg::written_operator(const std::string& spelling) {
  const auto* found = std::ranges::find(kRespelledOperators, spelling,
                                        [](const auto& entry) { return entry.second; });
  return found == std::end(kRespelledOperators) ? spelling : std::string(found->first);
}

bool postgres_spelling(Cursor& in, const std::string& owner, MappedText& out) {
  return type_spelling(in, owner, out) ||
         (sees_needless_qualifier(in) && in.accept("pg_catalog .")) ||
         operator_spelling(in, owner, out) || constant_spelling(in, out) || plain_collation(in) ||
         interval_seconds(in, out) || extraction(in, owner, out) || quantified_array(in, out);
}

std::optional<std::string> postgres_type(Cursor& in) {
  if (!in.peek(1).is("(") && in.accept("NUMERIC|DECIMAL|DEC"))
    return Type::decimal(pg::kUnconstrained).name();
  if (in.sees("TIMESTAMP (") && is_one_of(in.peek(2).text, "1 2 4 5"))
    throw unsupported(fmt::format("a timestamp with {} places is not supported", in.peek(2).text),
                      "Use 0, 3 or 6.", in.offset());
  if (!in.accept("FLOAT")) return std::nullopt;
  constexpr int kBitsOfReal = 24;
  return in.sees("(") && parse_integer(trim(in.parenthesized().text)).value_or(0) <= kBitsOfReal
             ? "FLOAT"
             : "DOUBLE";
}

std::string without_pg_qualifiers(const std::string& text, Dialect dialect) {
  std::string result = text;
  for (Cursor in({text}, dialect); !in.at_end(); in.next()) {
    const size_t length = in.peek(1).end - in.peek().begin;
    if (sees_needless_qualifier(in)) result.replace(in.peek().begin, length, length, ' ');
  }
  return result;
}

std::string date_for_duckdb(const std::string& text) {
  Strings words = split(trim(text), ' ');
  if (words.size() < 2 || words[0].find_first_not_of("0123456789-") != std::string::npos ||
      std::ranges::count(words[0], '-') != 2)
    return text;
  const bool is_bc =
      std::erase_if(words, [](const auto& word) { return same_name(word, "BC"); }) > 0;
  if (words.size() == 2 && words[1].find_first_of("+-") == 0) words.pop_back();
  if (is_bc) words[0] += " (BC)";
  return join(words, " ");
}

}  // namespace ingot::sql
