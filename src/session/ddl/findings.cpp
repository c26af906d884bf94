#include "session/ddl/findings.h"

#include "checks/checks.h"

namespace ingot::session {
namespace {

using checks::Finding;

void say(Context& context, const Finding& finding, Offset offset) {
  context.say(
      {sql::Diagnostic::Level::Warning, finding.message, offset, finding.code, finding.remedy});
}

}  // namespace

void report_findings(Context& context, ObjectId table, Offset offset) {
  const bool has_upstream =
      !context.instance.refresher.graph(context.catalog())->upstream(table).empty();
  for (const auto& finding :
       checks::check_definition(context.transaction, context.instance.refresher, table)) {
    if (finding.severity == Finding::Severity::Error)
      throw invalid(finding.message + " [" + finding.code + "]", finding.remedy, offset);
    // Findings name other tables, and quote their rows.
    if (!context.rights().is_admin()) continue;
    // The first table of a pipeline is made before its consumers.
    if (finding.code == "no-schedule" && !has_upstream) {
      context.say({sql::Diagnostic::Level::Notice,
                   context.catalog().display_name(table) +
                       " is not scheduled until a table with a lag reads it",
                   kNoOffset, finding.code});
    } else {
      say(context, finding, offset);
    }
  }
  if (context.catalog().progress(table).data_timestamp) report_fan_outs(context, table, offset);
}

void report_exposures(Context& context, const Object& table, const sql::Fragment& query) {
  // A check and a project's run look at dynamic tables once their policies are attached.
  const bool is_checked_later = table.kind == Kind::DynamicTable &&
                                (context.options.is_rehearsal || context.options.only_defines);
  if (is_checked_later || !context.rights().is_admin()) return;
  for (const auto& finding : checks::check_exposure(context.transaction, table,
                                                    context.definition(query.text, table.parent)))
    say(context, finding, kNoOffset);
}

void report_fan_outs(Context& context, ObjectId table, Offset offset) {
  if (!context.rights().is_admin()) return;
  for (const auto& finding :
       checks::check_fan_outs(context.transaction, context.instance.refresher, table))
    say(context, finding, offset);
}

}  // namespace ingot::session
