#include "base/ranges.h"
#include "project/deploys/reservation.h"
#include "project/plans/plan_report.h"
#include "project/plans/row_diff.h"
#include "project/run.h"
#include "session/dml/pipes.h"
#include "session/sources/live_pipes.h"

namespace ingot::project {

using catalog::ObjectId;
using catalog::ObjectPtr;

Summary ProjectRun::plan() {
  const Reserve reserve = compares_rows_ ? Reserve::WrittenAndRead : Reserve::Written;
  with_tables_reserved(session_.session(), steps_, rebuilds_, reserve, [&] {
    retried_in_full([&](const std::string& retry_reason) { rehearse(retry_reason); });
  });
  return summary_;
}

void ProjectRun::rehearse(const std::string& retry_reason) {
  Applier applier(session_, steps_, rebuilds_, seeded_, awaited_);
  applier.apply(0, last_round_);
  summary_ = applier.summary();
  storage::Transaction& transaction = applier.transaction();
  report_leftovers(transaction.catalog());
  for (const Step& step : steps_) report_definition(transaction, step, summary_);
  refresh::CompiledCache own_plans;
  const Impacts impacts = applier.impacts(own_plans);
  report_impacts(transaction, impacts, summary_);
  report_broken_views(transaction, summary_);
  std::set<ObjectId> changing = plan_loads(transaction);
  changing.merge(applier.seeded_tables());
  plan_refreshes(transaction.catalog(), impacts, changing);
  if (compares_rows_) compare_rows(applier, impacts, retry_reason);
}

void ProjectRun::compare_rows(Applier& applier, Impacts impacts, const std::string& retry_reason) {
  storage::Transaction& transaction = applier.transaction();
  for (const ObjectId table : applier.tables_awaiting_reload()) {
    std::erase_if(impacts,
                  [&](const refresh::Impact& impact) { return impact.table->id == table; });
    if (!transaction.catalog().get(table).is_internal_to_contract())
      summary_.actions.push_back({"rows",
                                  transaction.catalog().display_name(table),
                                  "UNKNOWN",
                                  {},
                                  {},
                                  "they depend on a table that has yet to be loaded"});
  }
  try_tables(session_.session(), impacts, retry_reason);
  for (const refresh::Impact& impact : impacts) {
    if (impact.changes_anything() && !impact.table->is_internal_to_contract())
      report_row_differences(transaction, impact.table->id, summary_);
  }
}

std::set<ObjectId> ProjectRun::plan_loads(storage::Transaction& transaction) {
  const catalog::Catalog& catalog = transaction.catalog();
  std::set<ObjectId> loaded;
  for (const auto& step : steps_) {
    const auto source = step.live_source();
    if (!source && !loads_files(step)) continue;
    const ObjectPtr pipe = step.role == Role::Definition ? subject_of(step, catalog) : nullptr;
    const std::string name =
        (source ? source->target : step.copy().value_or(sql::CopyInto()).table).text();
    if (pipe && pipe->pipe().is_paused) {
      summary_.actions.push_back({"load", name, "PAUSED"});
    } else if (source) {
      summary_.actions.push_back({"load", name, "PLANNED"});
      for (const auto& table : ingest::tables_filled_by(catalog, pipe->id))
        loaded.insert(table->id);
    } else {
      session_.within(step, [&] {
        const ingest::Job job = session_.job_of(step, catalog);
        const int64_t files = ingest::count_pending(transaction, job);
        summary_.actions.push_back({"load",
                                    name,
                                    files > 0 ? "PENDING" : "NO_DATA",
                                    {},
                                    {},
                                    files > 0 ? counted(files, "file") : ""});
        if (const ObjectPtr table = job.table(catalog); table && files > 0)
          loaded.insert(table->id);
      });
    }
  }
  return loaded;
}

// A table that would find nothing to do is left out.
void ProjectRun::plan_refreshes(const catalog::Catalog& catalog, const Impacts& impacts,
                                std::set<ObjectId> changing) {
  for (const refresh::Impact& impact : impacts) {
    if (impact.changes_anything()) changing.insert(impact.table->id);
  }
  const auto has_changed = [&](const auto& input) {
    return changing.contains(input.first) ||
           catalog.state(input.first).version != input.second.version;
  };
  std::set<ObjectId> shown;
  for (const ObjectId table : tables_to_refresh(catalog, instance_.warehouse.now(), last_round_)) {
    const catalog::Progress progress = catalog.progress(table);
    if (progress.frontier.empty() || std::ranges::any_of(progress.frontier, has_changed))
      changing.insert(table);
    const ObjectId id = catalog.reported_as(table);
    if (changing.contains(table) && shown.insert(id).second)
      summary_.actions.push_back({"refresh", catalog.display_name(id), "PLANNED"});
  }
}

}  // namespace ingot::project
