#include "sql/parse.h"

#include "sql/dialects/singdata/precedence.h"
#include "sql/dialects/snowflake/event_windows.h"
#include "sql/duckdb_json/adapter.h"
#include "sql/rewrites/hierarchies.h"
#include "sql/rewrites/implied_recursion.h"
#include "sql/token_pass.h"

namespace ingot::sql {
namespace {

QueryPtr parse_between(std::string_view prefix, const Fragment& text, std::string_view suffix,
                       Dialect dialect) {
  MappedText parsable;
  parsable << prefix;
  append_parsable(text, dialect, parsable);
  parsable << suffix;
  const QueryPtr query = duckdb_json::read_query(parsable);
  if (dialect == Dialect::Singdata) return dialects::singdata::regroup_bitwise(query);
  return dialect == Dialect::Snowflake
             ? dialects::snowflake::with_events_counted(
                   with_hierarchies_as_recursion(with_implied_recursion(query)))
             : query;
}

bool has_only_items_and_from(const Query& query) {
  return query.kind == QueryKind::Select && query.items.size() == 1 && !query.where &&
         query.group_by.empty() && !query.group_by_all && !query.having && !query.qualify &&
         query.order.empty() && !query.limit && !query.skip && query.sample.empty();
}

}  // namespace

QueryPtr parse_query(const Fragment& text, Dialect dialect) {
  return parse_between("", text, "", dialect);
}

ExprPtr parse_expr(const Fragment& text, Dialect dialect) {
  const QueryPtr query = parse_between("SELECT (", text, ")", dialect);
  if (!has_only_items_and_from(*query) || query->from) {
    throw syntax_error("expected one expression", text.offset);
  }
  return query->items[0];
}

TablePtr parse_table(const Fragment& text, Dialect dialect) {
  // FROM must go through the token pass, which recognizes a table by it.
  const QueryPtr query = parse_between("SELECT * ", prefixed("FROM ", text), "", dialect);
  if (!has_only_items_and_from(*query)) {
    throw syntax_error("expected only tables and joins", text.offset);
  }
  return query->from;
}

void warm_up_parser() { parse_query({"SELECT 1"}, Dialect::DuckDB); }

}  // namespace ingot::sql
