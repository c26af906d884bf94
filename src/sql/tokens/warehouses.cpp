#include "sql/print.h"
#include "sql/tokens/pass.h"
#include "sql/types/type_names.h"

// The members of TokenPass for syntax that Snowflake and Singdata share.

namespace ingot::sql {
namespace {

/// Reads a cast's target type. Returns a marker if the cast means more than DuckDB's would.
std::string cast_target(Cursor& in) {
  const Token word = in.peek();
  const WrittenType type = read_type(in);
  if (type.max_length) return sized(marker::kBoundedText, *type.max_length);
  // Singdata casts text to a JSON string, and does not parse it.
  if (in.dialect() != Dialect::Snowflake)
    return type.is_variant || same_name(type.sql, "JSON") ? marker::kVariant : type.sql;
  if (type.is_variant)
    return word.is("ARRAY")    ? marker::kArray
           : word.is("OBJECT") ? marker::kObject
                               : marker::kVariant;
  if (is_one_of(type.sql, "BLOB BYTEA") && word.is("BLOB BYTEA")) return marker::kBlob;
  const char* time = type.has_offset             ? marker::kTimestampTz
                     : type.sql == "TIMESTAMPTZ" ? marker::kTimestampLtz
                     : type.sql == "TIME"        ? marker::kTime
                                                 : marker::kTimestamp;
  if (type.fraction_digits && *type.fraction_digits < 6 && type.sql != "TIMETZ")
    return sized(time, *type.fraction_digits);
  return type.has_offset ? time : type.sql;
}

bool is_interval_unit(const Token& word) {
  const std::string_view text = word.text;
  return is_one_of(
      text.substr(0, text.size() - (text.ends_with('s') || text.ends_with('S') ? 1 : 0)),
      "millennium millennia century centurie decade year quarter month week day hour minute "
      "second millisecond microsecond");
}

}  // namespace

bool TokenPass::cast_type() {
  const bool in_cast = in_.previous().is("AS") && is_one_of(level().owner, "CAST TRY_CAST");
  if (!in_cast && !in_.previous().is("::")) return false;
  out_ << cast_target(in_);
  return true;
}

// DuckDB's parser would drop the star, so it travels as the select list of a subquery.
bool TokenPass::star_argument() {
  const bool is_qualified = in_.peek().is_name() && in_.peek(1).is(".") && in_.peek(2).is("*");
  const bool is_bare = in_.sees("*") && !in_.peek(1).is("COLUMNS");
  const bool counts_rows =
      same_name(level().owner, "COUNT") && in_.previous().is("(") && in_.sees("* )");
  if ((!is_bare && !is_qualified) || counts_rows || !in_.previous().is("( , DISTINCT") ||
      !level().is_call || level().has_select || same_name(level().owner, "COLUMNS"))
    return false;
  out_ << marker::kAllColumns << "((SELECT ";
  copy(in_.until({","}));
  out_ << "))";
  return true;
}

// DuckDB takes a keyword as an alias only after AS, or in quotes.
bool TokenPass::bare_alias() {
  constexpr std::string_view kEndsOfValues =
      "END NULL TRUE FALSE UNKNOWN ISNULL NOTNULL DISTINCT ASC DESC FIRST LAST ALL ONLY DEFAULT";
  const bool ends_item = in_.peek(1).is(", ) FROM UNION") || in_.peek(1).kind == TokenKind::End;
  const bool is_unit = level().in_interval && is_interval_unit(in_.peek());
  const bool is_suffix =
      in_.previous().kind == TokenKind::Number && in_.previous().end == in_.peek().begin;
  if (!level().in_select_list || in_.peek().kind != TokenKind::Word || !ends_item || is_unit ||
      is_suffix || in_.peek().is(kEndsOfValues) || !follows_operand())
    return false;
  out_ << quote_name(in_.next().text);
  return true;
}

// Quotes the names that DuckDB's parser reserves, and the vendors do not.
bool TokenPass::reserved_name() {
  constexpr std::string_view kNeverKeywords =
      "do analyse analyze asymmetric symmetric deferrable foreign initially primary references "
      "returning variadic authorization concurrently freeze verbose";
  constexpr std::string_view kSometimesKeywords =
      "anti array asof at binary both collation default desc describe end except fetch glob lambda "
      "leading limit offset only overlaps pivot placing positional semi show similar summarize "
      "trailing unpack unpivot window";
  const bool is_alias = in_.previous().is("AS") && !is_one_of(level().owner, "CAST TRY_CAST");
  const bool is_qualifier = in_.peek(1).is(".") && in_.peek().end == in_.peek(1).begin;
  const bool is_value = !follows_operand() &&
                        in_.peek().is("collation limit offset window only placing show") &&
                        (in_.peek(1).is(", ) = < > FROM AS") || in_.peek(1).kind == TokenKind::End);
  if (!in_.peek().is(kNeverKeywords) &&
      !(in_.peek().is(kSometimesKeywords) && (is_alias || is_qualifier || is_value)))
    return false;
  out_ << quote_name(in_.next().text);
  return true;
}

bool TokenPass::operator_spelling() {
  if (in_.sees(". .")) return replace(". .", ".public.");
  if (in_.previous().is("LIKE ILIKE") && in_.sees("ANY|ALL ("))
    return replace("ANY", marker::kAnyOf) || replace("ALL", marker::kAllOf);
  if (in_.sees("POSITION (") && has_comma_in_call()) return replace("POSITION", "_position");
  return is(Dialect::Singdata) &&
         (replace("< =>", "IS NOT DISTINCT FROM") || replace("LEFT SEMI JOIN", "SEMI JOIN") ||
          replace("LEFT ANTI JOIN", "ANTI JOIN") ||
          (follows_operand() && !in_.peek(1).is(", ) FROM") && replace("DIV", "//")));
}

bool TokenPass::warehouse_syntax() {
  if (in_.sees("MATCH_RECOGNIZE ("))
    throw unsupported("MATCH_RECOGNIZE is not supported",
                      "Use LAG, LEAD or CONDITIONAL_TRUE_EVENT over a window.", in_.offset());
  if (in_.sees("( + )"))
    throw unsupported("the outer join operator (+) is not supported", "Write LEFT JOIN ... ON.",
                      in_.offset());
  if (join_condition() || star_argument() || reserved_name() || directory()) return true;
  if (bare_alias() || operator_spelling() || constant_spelling() || lateral_view()) return true;
  if (in_.sees("RLIKE|REGEXP") &&
      (follows_operand() || (in_.previous().is("NOT") && !in_.peek(1).is("(")))) {
    const std::string anywhere = std::string(marker::kAnywhere) + "() ||";
    return replace("RLIKE|REGEXP", "SIMILAR TO " + (is(Dialect::Singdata) ? anywhere : ""));
  }
  if (in_.sees("ARRAY (") && !in_.peek(2).is("SELECT WITH FROM"))
    return replace("ARRAY", quote_name("array"));
  if (in_.sees("MINUS SELECT|(|ALL")) return replace("MINUS", "EXCEPT");
  if (in_.sees("TIMESTAMP_NTZ|TIMESTAMP_LTZ|TIMESTAMP_TZ") &&
      in_.peek(1).kind == TokenKind::String) {
    const std::string type = cast_target(in_);
    out_ << "CAST(" << quote_string(in_.next().text) << " AS " << type << ")";
    return true;
  }
  if (in_.previous().is("FROM JOIN , LATERAL") && (table_wrapper() || bare_values())) return true;
  return trailing_call_clause();
}

// Moves IGNORE NULLS and WITHIN GROUP inside the call's parentheses, where DuckDB wants them.
bool TokenPass::trailing_call_clause() {
  const bool has_end =
      same_name(level().owner, "NTH_VALUE") && in_.sees(") FROM FIRST|LAST OVER|IGNORE|RESPECT");
  if (has_end || (in_.sees(") IGNORE|RESPECT NULLS") && levels_.size() > 1)) {
    const Token& nulls = in_.peek(has_end ? 3 : 1);
    level().suffix =
        (has_end && in_.peek(2).is("LAST") ? ", " + quote_string(marker::kFromLast) : "") +
        (nulls.is("OVER") ? "" : " " + nulls.text + " NULLS");
    plain_token();
    if (has_end) in_.expect("FROM FIRST|LAST");
    in_.accept("IGNORE|RESPECT NULLS");
    return true;
  }
  return !is_one_of(level().owner, "percentile_cont percentile_disc mode") &&
         replace(") WITHIN GROUP (", "");
}

}  // namespace ingot::sql
