#include "base/clock.h"
#include "sql/print.h"
#include "sql/tokens/pass.h"
#include "sql/types/type_names.h"

// The members of TokenPass for what stands in FROM.

namespace ingot::sql {

bool TokenPass::sees_version_clause() const {
  return in_.sees("AT|BEFORE|CHANGES (") || in_.sees("TIMESTAMP|VERSION AS OF");
}

bool TokenPass::versioned_table() {
  if (!in_.previous().is("FROM JOIN , (") || !in_.peek().is_name()) return false;
  if (in_.sees("SELECT|FROM|DISTINCT|NOT")) return false;
  const size_t start = in_.position();
  for (in_.next(); in_.sees(".") && in_.peek(1).is_name(); in_.next()) in_.next();
  if (!sees_version_clause()) {
    in_.rewind(start);
    return false;
  }
  in_.rewind(start);
  const Strings name = in_.name().parts;
  out_ << marker::kVersioned << "(";
  for (size_t i = 0; i < name.size(); ++i) out_ << (i > 0 ? "." : "") << quote_name(name[i]);
  while (sees_version_clause() || in_.sees("END (")) version_clause();
  out_ << ")";
  return true;
}

void TokenPass::version_clause() {
  out_ << ", ";
  out_.mark(in_.offset());
  const std::string keyword = lower(in_.next().text);
  if (in_.accept("AS OF")) {
    out_ << "_at(" << quote_name(keyword) << " => ";
    copy(point_in_time());
  } else {
    out_ << "_" << keyword << "(";
    const Fragment inside = in_.parenthesized();
    keyword == "changes" ? changes_option(inside) : copy(inside);
  }
  out_ << ")";
}

void TokenPass::changes_option(const Fragment& inside) {
  Cursor option(inside, in_.dialect());
  if (option.at_end()) return;
  option.expect("INFORMATION => DEFAULT|APPEND_ONLY");
  out_ << quote_string(upper(option.previous().text));
  option.expect_end();
}

// Reads the expression after AS OF. An alias may follow directly, so its end is found by its
// form.
Fragment TokenPass::point_in_time() {
  const size_t start = in_.position();
  do {
    const bool is_interval = in_.sees("INTERVAL");
    if (in_.accept("TIMESTAMP|DATE|INTERVAL|TIMESTAMPTZ") || !in_.sees("(")) in_.next();
    if (in_.sees("(")) in_.parenthesized();
    if (is_interval && parse_duration("1 " + in_.peek().text)) in_.next();
    while (in_.accept("::")) read_type(in_);
  } while (in_.accept("+|-"));
  return in_.since(start);
}

bool TokenPass::table_wrapper() {
  if (!in_.sees("TABLE (")) return false;
  in_.next();
  copy(in_.parenthesized());
  return true;
}

bool TokenPass::bare_values() {
  if (!in_.sees("VALUES (")) return false;
  const size_t start = in_.position();
  do {
    in_.next();
    in_.parenthesized();
  } while (in_.sees(", ("));
  out_ << "(";
  copy(in_.since(start));
  out_ << ")";
  return true;
}

// DIRECTORY(@stage) and DIRECTORY(VOLUME v) take the name as text.
bool TokenPass::directory() {
  if (!in_.sees("DIRECTORY ( @|VOLUME") && !in_.sees("DIRECTORY ( USER|TABLE VOLUME")) return false;
  in_.next();
  out_ << "directory(" << quote_string(in_.parenthesized().text) << ")";
  return true;
}

// In SAMPLE, a bare number is a percentage, where DuckDB's is a row count. DuckDB's blocks are
// too large for SYSTEM to sample a small table fairly, so every method samples by row.
bool TokenPass::sample() {
  const size_t open = in_.peek(1).is("BERNOULLI ROW SYSTEM BLOCK") ? 2 : 1;
  const bool counts_rows = in_.peek(open + 2).is("ROWS");
  if (!in_.sees("SAMPLE|TABLESAMPLE") || in_.previous().is("USING") || !follows_operand() ||
      !in_.peek(open).is("(") || in_.peek(open + 1).kind != TokenKind::Number ||
      !in_.peek(open + (counts_rows ? 3 : 2)).is(")"))
    return false;
  const std::string size = in_.peek(open + 1).text;
  in_.rewind(in_.position() + open);
  in_.parenthesized();
  out_ << " TABLESAMPLE "
       << (counts_rows ? "reservoir(" + size + " ROWS)" : "bernoulli(" + size + " PERCENT)");
  if (in_.sees("SEED (")) replace("SEED", "REPEATABLE");
  return true;
}

// ANY, a subquery and DEFAULT ON NULL, which DuckDB's IN list cannot hold, become marker entries.
bool TokenPass::pivot_values() {
  if (!same_name(level().owner, "PIVOT") || !in_.sees("IN (") || level().has_select) return false;
  in_.next();
  const Fragment list = in_.parenthesized();
  Cursor entries(list, in_.dialect());
  out_ << "IN (";
  if (entries.accept("ANY") || entries.sees("SELECT|WITH")) {
    out_ << quote_string(marker::kEveryValue + entries.until({}).text);
  } else {
    copy(list);
  }
  const std::string if_null = in_.accept("DEFAULT ON NULL") ? in_.parenthesized().text : "";
  if (is(Dialect::Snowflake) && in_.sees(")"))
    out_ << ", " << quote_string(marker::kSnowflakePivot + if_null);
  out_ << ")";
  return true;
}

bool TokenPass::pivot_statement() {
  const Token& before = in_.previous();
  if (in_.sees("PIVOT") &&
      (before.kind == TokenKind::End || before.is("(") || !in_.peek(1).is("("))) {
    level().in_pivot_statement = !before.is(". , AS SELECT");
  }
  if (!level().in_pivot_statement || !in_.accept("ON")) return false;
  level().in_pivot_statement = false;
  out_ << "ON ";
  for (bool more = true; more; out_ << (more ? ", " : "")) {
    // The axis gets parentheses, or DuckDB would take the IN as part of an expression with an
    // operator.
    const Fragment axis = in_.until({",", "IN", "USING|GROUP|ORDER|LIMIT"});
    const bool is_bare = !trim(axis.text).starts_with('(') || !trim(axis.text).ends_with(')');
    out_ << (is_bare ? "(" : "");
    copy(axis);
    out_ << (is_bare ? ") IN (" : " IN (");
    copy(in_.accept("IN") ? in_.parenthesized() : Fragment{quote_string(marker::kEveryValue)});
    out_ << ")";
    more = in_.accept(",");
  }
  return true;
}

// UNPIVOT turns column names into values, which Snowflake gives in upper case unless they are
// quoted.
bool TokenPass::unpivoted_columns() {
  if (!is_one_of(level().owner, "UNPIVOT NULLS") || !in_.sees("FOR") || !in_.peek(2).is("IN") ||
      !in_.peek(3).is("("))
    return false;
  in_.next();
  out_ << "FOR " << quote_name(in_.identifier()) << " IN (";
  in_.next();
  Cursor list(in_.parenthesized(), in_.dialect());
  for (bool more = true; more; out_ << (more ? ", " : ")")) {
    const bool has_alias = list.peek(1).is_name();
    const bool is_column = list.peek().is_name() && (has_alias || list.peek(1).is(",") ||
                                                     list.peek(1).kind == TokenKind::End);
    if (is_column) {
      out_.mark(list.offset());
      out_ << quote_name(list.identifier()) << " AS ";
      list.accept("AS");
      const Token& label = has_alias ? list.next() : list.previous();
      out_ << quote_name(label.kind == TokenKind::Word ? upper(label.text) : label.text);
    } else {
      copy(list.until({","}));
    }
    more = list.accept(",");
  }
  list.expect_end();
  return true;
}

}  // namespace ingot::sql
