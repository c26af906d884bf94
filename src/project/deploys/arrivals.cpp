#include "project/deploys/arrivals.h"

#include "base/ranges.h"
#include "contract/materialize/skipped_versions.h"
#include "contract/materialize/tables.h"
#include "contract/rules/row_rules.h"
#include "contract/run/widening.h"
#include "storage/versions.h"

namespace ingot::project {
namespace {

using contract::Strategy;
using sql::name;

catalog::ObjectPtr predecessor_of(const catalog::Catalog& catalog, const catalog::Object& table) {
  catalog::ObjectPtr latest;
  for (const auto& [id, other] : catalog.objects()) {
    if (other->was_dropped() && other->kind == Kind::Table && other->parent == table.parent &&
        same_name(other->name, table.name) && other->find_column(catalog::kLoadVersion))
      latest = other;
  }
  return latest;
}

bool goes_by_arrival(const contract::Contract& contract) {
  if (contract.strategy == Strategy::None)
    return !contract.primary_key.empty() && !contract.key_order;
  return contract.is_keyed() && !contract::time_field(contract) &&
         !contract::sequence_field(contract) &&
         (contract.strategy == Strategy::Scd2
              ? !contract.field(contract::history_columns(contract)[contract::kEffectiveFrom])
              : !contract.key_order);
}

/// One row for each late file: its name, the last by name of the files that it supersedes, and how
/// many of its rows supersede others.
std::vector<duck::Row> supersessions(storage::Transaction& transaction,
                                     const contract::Contract& contract, const Strings& table,
                                     const Strings& files) {
  const catalog::ObjectPtr rows = transaction.catalog().find(
      {table.size() == 2 ? concatenated({contract.database}, table) : table}, Kind::Table,
      catalog::kDefaultSchema);
  const auto has_column = [&](const std::string& column) { return rows->find_column(column); };
  if (!rows || !std::ranges::all_of(contract.primary_key, has_column)) return {};
  const bool is_validated = has_column(contract::carried::kRowStatus);
  const char* file = is_validated ? contract::carried::kFile : catalog::kFileName;
  const char* arrival = is_validated ? contract::carried::kArrival : catalog::kLoadVersion;
  const char* line = is_validated ? contract::carried::kLine : catalog::kFileLine;
  const auto value = [&](const char* side, const std::string& column) {
    return name(side, engine::stored_name(rows->find_column(column)->id));
  };
  sql::Exprs conditions{sql::in_list(value("late", file), mapped(files, sql::string)),
                        sql::infix(value("early", arrival), "<", value("late", arrival)),
                        sql::infix(value("early", file), ">", value("late", file))};
  for (const auto& key : contract.primary_key)
    conditions.push_back(sql::equal(value("late", key), value("early", key)));
  // Without a strategy, a rejected row supersedes too.
  const auto last_status =
      contract.is_keyed() ? contract::RowStatus::Good : contract::RowStatus::Quarantined;
  if (is_validated)
    conditions.push_back(sql::infix(value("late", contract::carried::kRowStatus),
                                    "<=", contract::status_number(last_status)));
  const auto stored = [&](const char* alias) {
    return storage::live_source(transaction.catalog(), rows->id, alias);
  };
  sql::Query query = *sql::select(
      {value("late", file), sql::call("max", {value("early", file)}),
       contract::formula("count(DISTINCT #1)", {value("late", line)})},
      sql::joined(sql::JoinKind::Inner, stored("late"), stored("early"), sql::all_of(conditions)));
  query.group_by = {value("late", file)};
  query.order = {{value("late", file)}};
  return transaction.run(sql::share(std::move(query))).all_rows();
}

std::string way_to_order(const contract::Contract& contract) {
  if (contract.strategy == Strategy::Scd2) return "set materialization.scd2.timestamp_field.";
  return "add the step deduplicate: {on: [" + join(contract.primary_key, ", ") +
         "], sort_by: [COLUMN]}.";
}

}  // namespace

// Files of one load count in the order of their names, so a series in that order can share a group.
// The last load gets its own group, because an incremental overwrite shows only that load.
std::map<std::string, int64_t> earlier_load_order(storage::Connection& connection,
                                                  const ingest::Job& job) {
  storage::Transaction transaction(connection);
  const catalog::ObjectPtr table = job.table(transaction.catalog());
  const catalog::ObjectPtr earlier = table && transaction.catalog().state(table->id).inserted == 0
                                         ? predecessor_of(transaction.catalog(), *table)
                                         : nullptr;
  if (!earlier) return {};
  const auto value = [&](const char* column) {
    return name(engine::stored_name(earlier->find_column(column)->id));
  };
  const sql::ExprPtr file = value(catalog::kFileName);
  const sql::ExprPtr load = sql::call("min", {value(catalog::kLoadVersion)});
  sql::Query query =
      *sql::select({file, load}, storage::live_source(transaction.catalog(), earlier->id),
                   sql::is_not_null(file));
  query.group_by = {file};
  query.order = {{load}, {file}};
  const std::vector<duck::Row> loads = transaction.run(sql::share(std::move(query))).all_rows();
  std::map<std::string, int64_t> load_order;
  int64_t group_number = 0;
  for (size_t i = 0; i < loads.size(); ++i) {
    const bool starts_last =
        i > 0 && loads[i][1] == loads.back()[1] && loads[i][1] != loads[i - 1][1];
    if (starts_last || (i > 0 && loads[i][0] < loads[i - 1][0])) ++group_number;
    load_order[loads[i][0].value_or("")] = group_number;
  }
  return load_order;
}

Strings late_files(storage::Connection& connection, const ingest::Job& job,
                   const ingest::PipeRun& pipe_run) {
  const ingest::Loads loaded = filtered(pipe_run.loads, std::mem_fn(&ingest::Load::has_rows));
  if (loaded.empty()) return {};
  storage::Transaction transaction(connection);
  const ingest::LoadHistory load_history = job.load_history(transaction);
  const auto is_late = [&](const ingest::Load& load) { return load_history.is_late(load); };
  return mapped(filtered(loaded, is_late), std::mem_fn(&ingest::Load::file));
}

void warn_of_late_files(storage::Transaction& transaction, const Step& step, const Strings& files,
                        const StepSession& session) {
  const contract::Contract& contract = *step.contract;
  if (files.empty() || !goes_by_arrival(contract)) return;
  std::vector<duck::Row> found =
      supersessions(transaction, contract, contract::checked_table_of(contract), files);
  // A step that reshapes the rows leaves those that were superseded without their keys.
  if (found.empty() && contract.strategy == Strategy::None)
    found = supersessions(transaction, contract, table_behind(contract, contract["source"]), files);
  if (found.empty()) return;
  const duck::Row& first = found[0];
  session.say(
      {sql::Diagnostic::Level::Warning,
       join(contract.table(), ".") + ": the late file " + first[0].value_or("") + " supersedes " +
           counted(duck::as_integer(first[2]), "row") + " of " + first[1].value_or("") +
           ", as it arrived after it" +
           (found.size() > 1 ? "; so for " + counted(std::ssize(found) - 1, "more file") : ""),
       kNoOffset, "", "To order rows by a column and not by arrival, " + way_to_order(contract)});
}

void report_skipped_versions(storage::Transaction& transaction, const Step& step, Time start,
                             const StepSession& session) {
  const contract::Contract& contract = *step.contract;
  if (contract.strategy != Strategy::Scd2) return;
  const catalog::ObjectPtr kept =
      step.find(transaction.catalog(), contract::kept_table_of(contract));
  if (!kept || !kept->find_column(contract::carried::kSeen)) return;
  const sql::Exprs items = mapped(kept->visible_columns(), [](const catalog::Column& column) {
    return sql::aliased(name(engine::stored_name(column.id)), column.name);
  });
  const sql::QueryPtr recent = sql::select(
      {sql::star()},
      sql::subquery(sql::select(items, storage::live_source(transaction.catalog(), kept->id))),
      sql::infix(name(contract::carried::kSeen), ">=", sql::timestamp(start)));
  contract::LocalWorkspace workspace(transaction);
  if (const auto notice = contract::skipped_versions_notice(
          workspace, contract, {sql::subquery(recent), kept->visible_fields()}))
    session.say({sql::Diagnostic::Level::Notice, join(contract.table(), ".") + ": " + *notice});
}

}  // namespace ingot::project
