#include "contract/rules/quality.h"

#include "base/ranges.h"
#include "catalog/journal.h"
#include "contract/rules/dataset_rules.h"
#include "sql/types/typer.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;
using sql::name;
using sql::string;

/// The CTE that all dataset rules read, so that a plan of them derives those rows once.
constexpr const char* kGoodRows = "_ingot_good";

ExprPtr rows_where(const ExprPtr& condition) {
  return formula("CAST(coalesce(#1, 0) AS BIGINT)",
                 {sql::with_filter(sql::call("sum", {name("_rows")}), condition)});
}

// Groups only the rows that were excluded or have warnings. The rest, which are most, are just
// counted.
QueryPtr tally_query(const Validated& validated, const sql::TablePtr& rows) {
  const bool has_warnings = std::ranges::any_of(
      validated.checks, [](const Check& check) { return check.severity != "error"; });
  const ExprPtr is_noted = sql::any_of(
      {sql::negation(has_status(RowStatus::Good)),
       has_warnings ? sql::infix(name(kFailed), "<>", string("")) : sql::boolean(false)});
  const Exprs keys{name(kRowStatus), name(kFailed), sql::is_not_null(name(kText))};
  const auto key = [&](size_t index, const char* alias) {
    return aliased(sql::cast(keys[index], Type("VARCHAR")), alias);
  };
  sql::Query tally = *sql::select({key(0, "_fate"), key(1, "_failed"), key(2, "_malformed"),
                                   aliased(sql::call("count_star"), "_rows")},
                                  rows, is_noted);
  tally.group_by = keys;
  return sql::share(std::move(tally));
}

// Rows that a reshaping step drops count as filtered, and rows that it adds are counted separately.
QueryPtr counts_query(const Validated& validated, const sql::TablePtr& rows, const ExprPtr& read) {
  const ExprPtr all = sql::share(sql::Expr{.kind = sql::ExprKind::Scalar,
                                           .query = sql::select({sql::call("count_star")}, rows)});
  const QueryPtr tally = sql::select(
      {aliased(sql::cast(name("_fate"), Type("INTEGER")), kRowStatus),
       aliased(name("_failed"), kFailed),
       aliased(sql::equal(name("_malformed"), string("true")), "_is_malformed"), name("_rows")},
      sql::table({catalog::kTally}));
  Exprs failures{
      rows_where(sql::all_of({name("_is_malformed"), has_status(RowStatus::Quarantined)}))};
  for (size_t i = 0; i < validated.checks.size(); ++i)
    failures.push_back(rows_where(sql::all_of(
        {has_failed(i), validated.checks[i].severity == "error" ? has_status(RowStatus::Quarantined)
                                                                : sql::boolean(true)})));
  const ExprPtr total = sql::infix(all, "-", rows_where(has_status(RowStatus::Warned)));
  const QueryPtr sums = sql::select(
      {aliased(read ? read : total, "_read"), aliased(total, "_total"),
       aliased(sql::infix(all, "-", rows_where(sql::negation(has_status(RowStatus::Good)))),
               "_good"),
       aliased(rows_where(has_status(RowStatus::Quarantined)), "_quarantined"),
       aliased(rows_where(has_status(RowStatus::Filtered)), "_marked"),
       aliased(rows_where(has_status(RowStatus::Deduplicated)), "_deduplicated"),
       aliased(sql::call("list_value", failures), "_failures")},
      sql::subquery(tally));
  const ExprPtr difference =
      validated.is_reshaped ? sql::infix(name("_total"), "-", name("_read")) : sql::integer(0);
  return sql::select(
      {sql::star(),
       aliased(formula("#1 + greatest(-#2, 0)", {name("_marked"), difference}), "_filtered"),
       aliased(formula("greatest(#1, 0)", {difference}), "_added")},
      sql::subquery(sums));
}

/// Rows of the report. `items` are the columns from `stops` to `value`; the counts are appended.
QueryPtr verdicts(const Exprs& items, const sql::TablePtr& from) {
  const Strings columns = split(catalog::kQualityColumns, ' ');
  Exprs texts;
  for (const auto& item :
       concatenated(items, {name("_read"), name("_good"), name("_quarantined"), name("_filtered"),
                            name("_deduplicated"), name("_added")}))
    texts.push_back(aliased(sql::cast(item, Type("VARCHAR")), columns.at(texts.size())));
  return sql::select(
      texts, from ? sql::joined(sql::JoinKind::Inner, sql::table({"_counts"}), from, nullptr)
                  : sql::table({"_counts"}));
}

QueryPtr reconciliation(const Contract& contract) {
  const Value& quarantine = contract["quarantine"];
  const bool takes_none =
      !quarantine["enabled"].flag(true) || quarantine["fail_on_quarantine"].flag(false);
  const ExprPtr balances =
      formula("_read + _added = _good + _quarantined + _filtered + _deduplicated", {});
  const ExprPtr passes =
      sql::all_of({balances, takes_none ? formula("_quarantined = 0", {}) : sql::boolean(true)});
  const ExprPtr message = formula(
      "CASE WHEN NOT #1 THEN 'the counts of rows do not add up, which is a fault in Ingot' WHEN "
      "NOT #2 THEN concat('the contract takes no bad row, and there are ', _quarantined) END",
      {balances, passes});
  return verdicts({sql::negation(passes), message, string("rows"), string("reconciliation"),
                   sql::null(), string("error"), passes, name("_quarantined"), sql::null()},
                  nullptr);
}

QueryPtr row_verdicts(const Validated& validated) {
  std::vector<Exprs> checks;
  for (const auto& check :
       concatenated({Check{"malformed_line", "Malformed line", "schema"}}, validated.checks))
    checks.push_back({sql::integer(std::ssize(checks) + 1),
                      string(check.message.empty() ? check.name : check.message),
                      string(check.name), string(check.category), string(check.severity)});
  const ExprPtr failures = formula("list_extract(_failures, _index)", {});
  return verdicts(
      {sql::boolean(false), name("_message"), name("_rule"), string("row"), name("_category"),
       name("_severity"), sql::equal(failures, sql::integer(0)), failures, sql::null()},
      sql::values(checks, "_checks", {"_index", "_message", "_rule", "_category", "_severity"}));
}

ExprPtr only_value(const DatasetRule& rule, const QueryPtr& values) {
  const ExprPtr value =
      formula("CASE WHEN count(*) > 1 THEN #1 ELSE min(_one) END",
              {sql::failure(formula("concat(#1, count(*), ' rows; its SQL must give one value')",
                                    {string("the dataset rule " + rule.check.name + " gives ")}))});
  return sql::share(
      sql::Expr{.kind = sql::ExprKind::Scalar,
                .query = sql::select({value}, sql::subquery(values, "_values", {"_one"}))});
}

QueryPtr dataset_verdict(const Contract& contract, const DatasetRule& rule,
                         const Describe& describe) {
  ExprPtr measured =
      value_over(contract, rule, sql::select({sql::star()}, sql::table({kGoodRows})), describe);
  Type type;
  rule.spec.blame([&] { type = describe(sql::select({measured})).at(0).type; });
  if (rule.spec["sql"]) measured = only_value(rule, measured->query);
  const ExprPtr passes = rule.passes(name("_value"), type);
  const ExprPtr message = formula(
      "concat('the dataset rule ', #1, CASE WHEN #2 THEN ' holds' ELSE ' failed' END, ': its value "
      "is ', coalesce(regexp_replace(CAST(_value AS VARCHAR), '[.]0$', ''), 'NULL'), ', and must "
      "be ', #3)",
      {string(rule.check.name), passes, string(rule.demand())});
  const bool may_stop =
      on_dataset_failure(contract) == OnFailure::Stop && rule.check.severity == "error";
  return verdicts(
      {may_stop ? sql::negation(passes) : sql::boolean(false), message, string(rule.check.name),
       string("dataset"), string(rule.check.category), string(rule.check.severity), passes,
       sql::null(), name("_value")},
      sql::subquery(sql::select({aliased(sql::try_cast(measured, Type("DOUBLE")), "_value")}),
                    catalog::kMeasured));
}

QueryPtr check_verdict(const GateCheck& check) {
  const bool stops = check.effect == GateCheck::Effect::Stops;
  return verdicts({sql::boolean(stops), check.message, string(check.name), string("dataset"),
                   string("completeness"), string(stops ? "error" : "warning"), sql::boolean(false),
                   sql::null(), sql::null()},
                  sql::subquery(check.failure));
}

}  // namespace

QueryPtr quality_query(const Contract& contract, const Validated& validated,
                       const sql::TablePtr& rows, const QueryPtr& good, const ExprPtr& read,
                       const Describe& describe, const std::vector<GateCheck>& checks) {
  const auto with_links = [&](const QueryPtr& query) {
    sql::Query whole = *sql::select({sql::star()}, sql::subquery(query));
    whole.ctes = filtered(validated.query->ctes,
                          [](const sql::Cte& cte) { return !cte.name.starts_with("_step_"); });
    whole.ctes.push_back(
        {.name = kGoodRows, .query = good, .materialization = sql::Materialization::Never});
    return whole;
  };
  std::vector<QueryPtr> parts{reconciliation(contract), row_verdicts(validated)};
  for (const auto& rule : on_dataset_failure(contract) == OnFailure::Quarantine
                              ? std::vector<DatasetRule>()
                              : dataset_rules_of(contract))
    parts.push_back(dataset_verdict(contract, rule, [&](const QueryPtr& query) {
      return describe(sql::share(with_links(query)));
    }));
  append(parts, mapped(checks, check_verdict));
  sql::Query query = with_links(sql::union_all(parts));
  query.ctes.push_back({.name = catalog::kTally, .query = tally_query(validated, rows)});
  query.ctes.push_back({.name = "_counts",
                        .query = counts_query(validated, rows, read),
                        .materialization = sql::Materialization::Always});
  return sql::share(std::move(query));
}

Verdict::Verdict(const duck::Row& row)
    : stops(row.at(0) == "true"),
      message(row.at(1).value_or("")),
      rule(row.at(2).value_or("")),
      kind(row.at(3).value_or("")),
      category(row.at(4).value_or("")),
      severity(row.at(5).value_or("")),
      passed(row.at(6) == "true"),
      failed_rows(duck::as_integer(row.at(7))),
      value(row.at(8)),
      read(duck::as_integer(row.at(9))),
      good(duck::as_integer(row.at(10))),
      quarantined(duck::as_integer(row.at(11))),
      filtered(duck::as_integer(row.at(12))),
      deduplicated(duck::as_integer(row.at(13))),
      added(duck::as_integer(row.at(14))) {}

std::string Verdict::counts() const {
  const auto term = [](int64_t count, const char* what) {
    return count > 0 ? " + " + std::to_string(count) + " " + what : "";
  };
  return std::to_string(read) + " read" + term(added, "added") + " = " + std::to_string(good) +
         " good" + term(quarantined, "quarantined") + term(filtered, "filtered") +
         term(deduplicated, "deduplicated");
}

}  // namespace ingot::contract
