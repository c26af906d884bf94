#include <utility>

#include "sql/tokens/pass.h"

// The members of TokenPass for joins and CONNECT BY.

namespace ingot::sql {
namespace {

constexpr std::string_view kJoinTypes =
    "INNER|CROSS|NATURAL|ASOF|POSITIONAL|SEMI|ANTI JOIN|LEFT|RIGHT|FULL|INNER";
constexpr std::string_view kJoinSides = "LEFT|RIGHT|FULL JOIN|OUTER|SEMI|ANTI";
/// The words that begin a clause after FROM.
constexpr std::string_view kClauses =
    "WHERE|HAVING|QUALIFY|WINDOW|LIMIT|OFFSET|FETCH|UNION|INTERSECT|EXCEPT|MINUS";

}  // namespace

// The place before which the JOIN that was just read needs ON TRUE; unset if it has a condition.
// That may come after those of nested joins.
std::optional<size_t> TokenPass::end_of_bare_join() {
  const size_t start = in_.position();
  std::optional<size_t> end;
  int open = 1;
  for (bool is_inside = true; is_inside && open > 0;) {
    in_.until({"JOIN|ON|MATCH_CONDITION", "USING (", kJoinTypes, kJoinSides, "LATERAL VIEW",
               kClauses, "GROUP|ORDER|CONNECT BY", "START WITH", ","});
    if (!end) end = in_.position();
    const bool needs_none = in_.sees("CROSS|NATURAL|POSITIONAL");
    if (in_.sees(kJoinTypes) || in_.sees(kJoinSides)) in_.until({"JOIN"});
    is_inside = in_.accept("JOIN|ON|USING|MATCH_CONDITION");
    if (is_inside) open += !in_.previous().is("JOIN") ? -1 : needs_none ? 0 : 1;
    if (in_.previous().is("MATCH_CONDITION")) {
      in_.parenthesized();
      in_.accept("ON");
    }
  }
  in_.rewind(start);
  return open > 0 ? end : std::nullopt;
}

void TokenPass::close_bare_join() {
  if (level().bare_join_end != in_.position()) return;
  level().bare_join_end.reset();
  out_ << " ON true ";
}

// A JOIN without a condition pairs all rows. MATCH_CONDITION is the inequality of an ASOF JOIN,
// which keeps the left rows that have no match.
bool TokenPass::join_condition() {
  if (in_.sees("CROSS|NATURAL|POSITIONAL") && in_.sees(kJoinTypes))
    level().join_needs_no_condition = true;
  if (in_.sees("MATCH_CONDITION (") && in_.accept("MATCH_CONDITION")) {
    out_ << " ON (";
    copy(in_.parenthesized());
    out_ << (in_.accept("ON") ? ") AND " : ") ");
    if (in_.sees("USING ("))
      throw unsupported("USING after MATCH_CONDITION is not supported",
                        "Compare the columns with ON.", in_.offset());
    return true;
  }
  const bool is_asof = in_.previous().is("ASOF");
  if (in_.previous().is(".") || !in_.accept("JOIN")) return false;
  const size_t start = in_.position();
  if (is_asof) in_.until({"ON|USING|MATCH_CONDITION"});
  out_ << (is_asof && in_.sees("MATCH_CONDITION") ? "LEFT JOIN" : "JOIN");
  in_.rewind(start);
  if (!std::exchange(level().join_needs_no_condition, false))
    level().bare_join_end = end_of_bare_join();
  return true;
}

// START WITH and CONNECT BY become one more condition of the WHERE, for sql/rewrites/hierarchies.h.
bool TokenPass::hierarchy() {
  const bool is_prior =
      in_.sees("PRIOR") && !level().in_select_list && !in_.previous().is(".") &&
      !follows_operand() &&
      !in_.peek(1).is("AND OR IS IN NOT LIKE BETWEEN ASC DESC THEN END ELSE WHEN") &&
      !in_.peek(1).is(replace_all(kClauses, "|", " "));
  if ((is_prior || in_.sees("CONNECT_BY_ROOT")) && in_.peek(1).is_name()) {
    out_ << in_.next().text << "(";
    const size_t start = in_.position();
    in_.name();
    if (in_.sees("(")) in_.parenthesized();
    copy(in_.since(start));
    out_ << ")";
    return true;
  }
  if (!in_.sees("START WITH") && !in_.sees("CONNECT BY")) return false;
  Fragment start{"true"};
  Fragment link;
  while (in_.accept("START WITH") || in_.accept("CONNECT BY")) {
    Fragment& condition = in_.previous().is("WITH") ? start : link;
    if (in_.sees("NOCYCLE")) throw unsupported("NOCYCLE is not supported", {}, in_.offset());
    condition = in_.required("a condition",
                             {kClauses, "GROUP|ORDER|CONNECT BY", "START WITH", "ORDER SIBLINGS"});
  }
  if (link.empty()) throw in_.expected("CONNECT BY");
  if (in_.sees("ORDER SIBLINGS"))
    throw unsupported("ORDER SIBLINGS BY is not supported", "Order by SYS_CONNECT_BY_PATH.",
                      in_.offset());
  out_ << (level().has_where ? " AND " : " WHERE ") << marker::kConnectBy << "((";
  copy(start);
  out_ << "), (";
  copy(link);
  out_ << (in_.accept("WHERE") ? ")) AND " : ")) ");
  return true;
}

}  // namespace ingot::sql
