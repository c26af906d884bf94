#include "project/quality.h"

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "contract/rules/quality.h"
#include "project/definitions.h"
#include "sql/build.h"

namespace ingot::project {
namespace {

using contract::Verdict;
using Level = sql::Diagnostic::Level;

// The findings of the contract's last check, among those of refreshes up to `last_refresh`.
std::vector<Verdict> verdicts_of(storage::Transaction& transaction, const Step& step,
                                 int64_t last_refresh) {
  const sql::Exprs tables =
      mapped(objects_of(step, transaction.catalog()),
             [](const catalog::ObjectPtr& table) { return sql::integer(table->id); });
  const sql::ExprPtr refresh = sql::name("refresh_id");
  sql::Query latest = *sql::select(
      mapped(
          split(catalog::kQualityColumns, ' '),
          [](const std::string& column) { return sql::cast(sql::name(column), Type("VARCHAR")); }),
      sql::table({catalog::kInternalSchema, "quality_history"}),
      sql::all_of({sql::in_list(sql::name("table_id"), tables),
                   sql::infix(refresh, "<=", sql::integer(last_refresh))}));
  latest.qualify = sql::equal(refresh, sql::over(sql::call("max", {refresh}), {}));
  return mapped(transaction.run(sql::share(latest)).all_rows(),
                [](const duck::Row& row) { return Verdict(row); });
}

const char* outcome_of(const std::vector<Verdict>& verdicts) {
  const auto has_failed = [](const Verdict& other) {
    return other.kind == "dataset" && !other.passed;
  };
  return std::ranges::any_of(verdicts, &Verdict::stops) ? "STOPPED"
         : std::ranges::any_of(verdicts, has_failed)    ? "FAILED"
                                                        : "PASSED";
}

// The rows that have entered the quarantine since `before`, and are still there.
int64_t newly_quarantined(storage::Transaction& transaction, const catalog::Catalog& before,
                          const Step& step) {
  const catalog::Catalog& now = transaction.catalog();
  const catalog::ObjectPtr table = step.find(now, contract::tables_of(*step.contract).at(1));
  return table ? std::min(now.state(table->id).rows(),
                          now.state(table->id).inserted - before.state(table->id).inserted)
               : 0;
}

}  // namespace

void report_quality(storage::Transaction& transaction, const catalog::Catalog& before,
                    const Step& step, const StepSession& session, Summary& summary) {
  int64_t last_refresh = 0;
  for (const auto& table : objects_of(step, transaction.catalog()))
    last_refresh = std::max(last_refresh, before.progress(table->id).refresh_id);
  const std::vector<Verdict> earlier = verdicts_of(transaction, step, last_refresh);
  const std::vector<Verdict> verdicts = verdicts_of(transaction, step, INT64_MAX);
  const int64_t arrived = newly_quarantined(transaction, before, step);
  const std::string name =
      transaction.catalog().display_name(subject_of(step, transaction.catalog())->id);
  Strings old_findings;
  for (const auto& verdict : verdicts) {
    if (verdict.kind == "reconciliation")
      summary.actions.push_back(
          {"check",
           name,
           outcome_of(verdicts),
           {},
           {},
           verdict.counts() + (earlier.empty() || verdict.quarantined == 0
                                   ? ""
                                   : fmt::format("; {} newly quarantined", arrived))});
    if (verdict.passed || verdict.stops) continue;
    if (verdict.kind == "dataset") {
      session.say({Level::Warning, name + ": " + verdict.message});
      continue;
    }
    const bool quarantines = verdict.severity == "error";
    const auto known = std::ranges::find(earlier, verdict.rule, &Verdict::rule);
    const int64_t old_rows = known == earlier.end() || !quarantines
                                 ? 0
                                 : std::min(known->failed_rows, verdict.failed_rows);
    if (old_rows > 0) old_findings.push_back(fmt::format("{} by {}", old_rows, verdict.rule));
    if (old_rows > 0 && old_rows == verdict.failed_rows) continue;
    session.say(
        {verdict.severity == "warning" ? Level::Warning : Level::Notice,
         fmt::format("{}: {} {} {}", name,
                     counted(verdict.failed_rows - old_rows, old_rows > 0 ? "more row" : "row"),
                     quarantines ? "quarantined by" : "kept in spite of", verdict.rule)});
  }
  if (!old_findings.empty())
    session.say({Level::Notice, name + ": already in quarantine: " + join(old_findings, ", ")});
}

}  // namespace ingot::project
