#include "sql/dialects/snowflake/weeks.h"

#include "sql/build.h"
#include "sql/dialects/date_parts.h"
#include "sql/rewrite.h"

namespace ingot::sql::dialects::snowflake {
namespace {

ExprPtr days_later(const ExprPtr& time, int64_t days) {
  return days == 0 ? time : call("dateadd", {string("day"), integer(days), time});
}

// An ISO part, such as WEEKISO, follows no setting.
std::string_view part_named(const Expr& written) {
  const DatePart* part = find_date_part(written);
  const std::string word =
      lower(written.kind == ExprKind::Name ? written.path.back() : written.text);
  return part && word.find("iso") == std::string::npos ? part->name : "";
}

/// A time is shifted so that its week starts on a Monday, and a resulting time is shifted back.
class WeekRewriter final : public Rewriter {
 public:
  explicit WeekRewriter(const WeekRules& rules)
      : rules_(rules), shift_(rules.start == 0 ? 0 : (11 - rules.start) % 7 - 3) {}

  TablePtr table(const TablePtr& node) override {
    return node->translated ? node : Rewriter::table(node);
  }

  QueryPtr query(const QueryPtr& node) override {
    Query result = *Rewriter::query(node);
    result.items = named_as_written(result.items, node->items);
    return share(std::move(result));
  }

  ExprPtr expr(const ExprPtr& written) override {
    ExprPtr node = Rewriter::expr(written);
    const Exprs& args = node->args;
    if (is_call(*node, "dayofweek week weekofyear yearofweek") && args.size() == 1)
      return part_of(*string(node->text), args[0], node);
    if (is_call(*node, "date_part") && args.size() == 2) return part_of(*args[0], args[1], node);
    if (is_call(*node, "datediff timediff timestampdiff") && args.size() == 3 && is_week(args[0]))
      return weeks_between(args[1], args[2]);
    if (is_call(*node, "date_trunc") && args.size() == 2 && is_week(args[0]))
      return shifted(node, 1);
    const bool gives_time =
        (is_call(*node, "trunc last_day") && args.size() == 2 && is_week(args[1])) ||
        (is_call(*node, "time_slice") && args.size() > 2 && is_week(args[2]));
    return gives_time ? shifted(node, 0) : node;
  }

 private:
  static bool is_week(const ExprPtr& part) { return part_named(*part) == "week"; }

  ExprPtr shifted(const ExprPtr& node, size_t time) const {
    Exprs args = node->args;
    args[time] = days_later(args[time], shift_);
    return days_later(aliased(with_args(node, args), ""), -shift_);
  }

  ExprPtr weeks_between(const ExprPtr& from, const ExprPtr& to) const {
    return call("datediff", {string("week"), days_later(from, shift_), days_later(to, shift_)});
  }

  // Under policy 0, a week belongs to the year of its fourth day.
  ExprPtr part_of(const Expr& written_part, const ExprPtr& time, const ExprPtr& otherwise) const {
    const std::string_view part = part_named(written_part);
    if (part == "dayofweek" && rules_.start != 0)
      return call("dayofweekiso", {days_later(time, shift_)});
    if (part != "week" && part != "isoyear") return otherwise;
    const ExprPtr start = shifted(call("date_trunc", {string("week"), time}), 1);
    const ExprPtr deciding = rules_.policy == 0 ? days_later(start, 3) : time;
    if (part == "isoyear") return call("year", {deciding});
    const ExprPtr new_year = call("date_trunc", {string("year"), deciding});
    return infix(weeks_between(days_later(new_year, rules_.policy == 0 ? 3 : 0), time), "+",
                 integer(1));
  }

  WeekRules rules_;
  int64_t shift_;
};

}  // namespace

QueryPtr with_week_rules(const QueryPtr& query, const WeekRules& rules) {
  return rules == WeekRules() ? query : WeekRewriter(rules).query(query);
}

}  // namespace ingot::sql::dialects::snowflake
