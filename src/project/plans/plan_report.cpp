#include "project/plans/plan_report.h"

#include "access/rights.h"
#include "base/ranges.h"
#include "project/definitions.h"
#include "project/plans/definition_diff.h"
#include "query/dependencies.h"
#include "query/prepare.h"
#include "sql/parse.h"

namespace ingot::project {
namespace {

using Cost = refresh::Impact::Cost;

const char* name_of(Cost cost) {
  switch (cost) {
    case Cost::Nothing: return "NOTHING";
    case Cost::Follows:
    case Cost::Reuses: return "CHEAP";
    case Cost::Rebuild: return "REBUILD";
    case Cost::FirstBuild: return "BUILD";
    case Cost::Fails: break;
  }
  return "FAILS";
}

Strings effects_of(const refresh::Impact& impact, const catalog::ObjectPtr& before) {
  if (!before || impact.cost == Cost::FirstBuild || impact.cost == Cost::Fails) return {};
  const catalog::Object& table = *impact.table;
  std::map<std::string, Strings> columns;
  for (const auto& column : table.visible_columns()) {
    const bool is_new =
        column.id > before->table().last_column_id && !before->find_column(column.name);
    if (is_new || impact.changed_columns.contains(column.id))
      columns[is_new ? "adds" : "changes"].push_back(column.name);
  }
  for (const auto& column : before->visible_columns()) {
    if (!table.find_column(column.name) && !contains(storage::ids_of(table.columns), column.id))
      columns["drops"].push_back(column.name);
  }
  Strings effects = mapped(
      columns, [](const auto& entry) { return entry.first + " " + join(entry.second, ", "); });
  const auto order_in = [](const catalog::Object& one, const catalog::Object& other) {
    const std::vector<int> shared = storage::ids_of(other.visible_columns());
    return filtered(storage::ids_of(one.visible_columns()),
                    [&](int id) { return contains(shared, id); });
  };
  if (order_in(table, *before) != order_in(*before, table))
    effects.emplace_back("reorders its columns");
  if (impact.changes_rows) effects.emplace_back("any row may change");
  return effects;
}

/// Why a view cannot be read; empty if it can.
std::string fault_of_view(storage::Transaction& transaction, const catalog::Object& view) try {
  const sql::QueryPtr rows = sql::parse_query({view.definition.text}, view.definition.dialect);
  transaction.connection().describe(
      query::prepare(transaction, rows, query::Environment::of(view.definition)).query);
  return "";
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Invalid) throw;
  return error.message();
}

}  // namespace

void report_definition(storage::Transaction& transaction, const Step& step, Summary& summary) {
  const catalog::ObjectPtr after = subject_of(step, transaction.catalog());
  if (!after || step.role != Role::Definition || step.is_implied ||
      (step.contract && !step.is_contract()))
    return;
  catalog::ObjectPtr before = transaction.snapshot().find(after->id);
  if (!before) before = subject_of(step, transaction.snapshot());
  if (!before || before == after) return;
  // Earlier releases kept only a definition's body, and nothing of a contract.
  const bool is_whole = !before->deployed.deployed_text.empty();
  if (!is_whole && (step.contract || sql::is_top_level(step.kind) || step.kind == Kind::Volume))
    return;
  for (const auto& [side, text] :
       is_whole ? changed_lines(before->deployed.deployed_text, after->deployed.deployed_text)
                : changed_lines(before->definition.text, after->definition.text))
    summary.actions.push_back({"diff",
                               transaction.catalog().display_name(after->id),
                               side == ChangedLine::Side::Removed ? "-" : "+",
                               {},
                               {},
                               text});
}

void report_impacts(storage::Transaction& transaction, const Impacts& impacts, Summary& summary) {
  const catalog::Catalog& catalog = transaction.catalog();
  std::map<catalog::ObjectId, const refresh::Impact*> costliest;
  for (const refresh::Impact& impact : impacts) {
    const refresh::Impact*& known = costliest[catalog.reported_as(impact.table->id)];
    if (!known || impact.cost > known->cost) known = &impact;
  }
  for (const refresh::Impact& impact : impacts) {
    const catalog::ObjectId id = impact.table->id;
    if (catalog.reported_as(impact.table->id) != id) continue;
    const refresh::Impact& worst = *costliest.at(id);
    Strings details = effects_of(impact, transaction.snapshot().find(id));
    if (!worst.reason.empty()) details.push_back(worst.reason);
    summary.actions.push_back(
        {"plan", catalog.display_name(id), name_of(worst.cost), {}, {}, join(details, "; ")});
  }
}

void report_broken_views(storage::Transaction& transaction, Summary& summary) {
  const catalog::Catalog& before = transaction.snapshot();
  const auto is_edited = [&](catalog::ObjectId id) {
    return before.find(id) != transaction.catalog().find(id);
  };
  for (const catalog::ObjectPtr& view : transaction.catalog().live(Kind::View)) {
    if (is_edited(view->id) ||
        std::ranges::none_of(query::dependencies_of(before, *view).tables, is_edited))
      continue;
    if (const std::string fault = fault_of_view(transaction, *view); !fault.empty())
      summary.actions.push_back({"plan", before.display_name(view->id), "FAILS", {}, {}, fault});
  }
}

}  // namespace ingot::project
