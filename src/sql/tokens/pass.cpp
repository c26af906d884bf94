#include "sql/tokens/pass.h"
#include "sql/dialects/postgres.h"
#include "sql/print.h"

namespace ingot::sql {

void append_parsable(const Fragment& fragment, Dialect dialect, MappedText& out) {
  TokenPass(fragment, dialect, out).run();
}

void TokenPass::run() {
  while (!in_.at_end()) step();
  close_bare_join();
  out_ << levels_.front().suffix;
  out_.mark(in_.offset());
}

void TokenPass::step() {
  if (in_.peek().begin != in_.previous().end) out_ << " ";
  out_.mark(in_.offset());
  close_bare_join();
  if (is(Dialect::Snowflake)) bracket_limited_side();
  if (named_argument() || clock_keyword() || versioned_table() || pivot_values() ||
      pivot_statement())
    return;
  if (is(Dialect::Postgres) && postgres_spelling(in_, level().owner, out_)) return;
  if (is_warehouse(in_.dialect()) && (cast_type() || warehouse_syntax())) return;
  if (is(Dialect::Snowflake) && (instant_constant() || variant_path() || snowflake_syntax() ||
                                 snowflake_spelling() || sample() || unpivoted_columns() ||
                                 hierarchy() || collation() || object_constant() || typed_lambda()))
    return;
  if (is(Dialect::Singdata) && (bitwise_operator() || singdata_spelling() || sample())) return;
  plain_token();
}

void TokenPass::plain_token() {
  const Token& before = in_.previous();
  const Token& token = in_.next();
  if (token.is("( [ {"))
    levels_.push_back(
        {token.text[0], before.text, token.is("(") && before.kind == TokenKind::Word});
  if (token.is(") ] }") && levels_.size() > 1) {
    out_ << level().suffix;
    levels_.pop_back();
  }
  if (token.is("SELECT FROM")) level().in_select_list = token.is("SELECT");
  if (token.is("SELECT WHERE")) level().has_where = token.is("WHERE");
  if (token.is("SELECT")) level().has_select = true;
  if (token.is("INTERVAL ,")) level().in_interval = token.is("INTERVAL");
  if (token.is("LAMBDA :")) level().in_lambda_head = token.is("LAMBDA");
  if (token.kind == TokenKind::String) {
    out_ << quote_string(token.text);
  } else {
    out_ << (token.kind == TokenKind::QuotedName ? quote_name(token.text) : token.text);
  }
}

bool TokenPass::replace(std::string_view pattern, std::string_view text) {
  if (in_.previous().is(".") || !in_.accept(pattern)) return false;
  out_ << " " << text << " ";
  return true;
}

bool TokenPass::follows_operand() const {
  const Token& before = in_.previous();
  if (before.kind == TokenKind::Symbol) return before.is(") ]");
  return before.kind != TokenKind::End &&
         !before.is(
             "SELECT DISTINCT ALL WHERE AND OR NOT WHEN THEN ELSE ON AS LIKE ILIKE BETWEEN ZONE");
}

bool TokenPass::has_comma_in_call() {
  const size_t start = in_.position();
  in_.rewind(start + 2);
  in_.until({","});
  const bool found = in_.sees(",");
  in_.rewind(start);
  return found;
}

// Quotes an argument's name, because DuckDB reserves some, such as OUTER and OFFSET.
bool TokenPass::named_argument() {
  if (in_.peek().kind != TokenKind::Word || !in_.peek(1).is("=>")) return false;
  if (same_name(level().owner, "AT")) return false;
  out_ << quote_name(in_.next().text);
  return true;
}

// DuckDB's parser would take CURRENT_DATE and its like for column names, so they become calls.
bool TokenPass::clock_keyword() {
  if (in_.previous().is(". AS")) return false;
  if (!replace("CURRENT_TIMESTAMP", "now()") && !replace("CURRENT_DATE", "current_date()") &&
      !replace("CURRENT_TIME", "get_current_time()") &&
      !replace("LOCALTIME", "current_localtime()") &&
      !replace("LOCALTIMESTAMP", "current_localtimestamp()")) {
    return false;
  }
  const char* type = in_.previous().is("CURRENT_TIMESTAMP") ? marker::kTimestampLtz
                     : in_.previous().is("LOCALTIMESTAMP")  ? marker::kTimestamp
                                                            : marker::kTime;
  const auto digits = parse_integer(trim(in_.sees("(") ? in_.parenthesized().text : ""));
  if (is(Dialect::Snowflake) && digits && *digits < 6) out_ << "::" << sized(type, *digits);
  return true;
}

}  // namespace ingot::sql
