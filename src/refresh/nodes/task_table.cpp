#include "base/ranges.h"
#include "exchange/task.h"
#include "plan/build.h"
#include "plan/to_query.h"
#include "query/write/write.h"
#include "refresh/compile/evolution.h"
#include "refresh/compile/reuse.h"
#include "refresh/nodes/node.h"
#include "sql/build.h"

namespace ingot::refresh {
namespace {

/// A table whose rows come from Python: a hook's result for its query, or the rows of a Delta or
/// Iceberg table.
class TaskTable final : public Node {
 public:
  explicit TaskTable(const catalog::ObjectPtr& table)
      : table_(*table), task_(exchange::Json::parse(table->dynamic().task)) {
    task_["takes_changes"] = true;
  }

  Outcome refresh(Run& run, catalog::Progress& progress) override {
    const auto compiled = run.cache.get(run.transaction, table_);
    const catalog::Frontier frontier = run.frontier_of(compiled->inputs);
    const std::string fingerprint = stable_hash(table_.definition.text + table_.dynamic().task);
    const bool is_same = fingerprint == progress.fingerprint;
    const bool is_hook = task_["task"] == "hook";
    const auto version_of = [](const auto& input) {
      return std::pair(input.first, input.second.version);
    };
    if (is_hook && is_same && mapped(frontier, version_of) == mapped(progress.frontier, version_of))
      return {};

    const sql::QueryPtr input =
        is_hook ? query_at(run.transaction, table_, frontier, run.data_timestamp) : nullptr;
    const bool reads_all = !is_same || (table_.dynamic().contract.empty() &&
                                        table_.dynamic().mode == catalog::RefreshMode::Full);
    const exchange::TaskResult fetched =
        exchange::run_task(run.transaction, task_, input, reads_all ? "" : progress.cursor);
    std::tie(progress.frontier, progress.fingerprint, progress.cursor) =
        std::tie(frontier, fingerprint, fetched.cursor);
    save_signature(run.transaction, table_, nullptr);
    if (!fetched.rows && !input) return {};
    if (fetched.is_change) {
      if (const auto counts = apply(run.transaction, fetched.rows))
        return {Action::Incremental, "", *counts};
      progress.cursor.clear();
      return refresh(run, progress);
    }
    const storage::RowCounts counts =
        write(run.transaction, fetched.rows ? fetched.rows : input, fetched);
    if (fetched.is_addition) return {Action::Incremental, "", counts};
    return {Action::Full, is_hook ? "it runs a hook" : "the whole of its source was read", counts};
  }

 private:
  storage::RowCounts write(Transaction& transaction, const sql::QueryPtr& rows,
                           const exchange::TaskResult& fetched) {
    const Fields fields = mapped(transaction.connection().describe(rows), [](const Field& field) {
      return Field{field.name, field.type.storable()};
    });
    if (adopt_columns(transaction, table_, fields)) transaction.edit({table_.id, table_});
    storage::Writer writer(transaction, table_.id, "REFRESH",
                           storage::Writer::Copying::AtFirstWrite);
    const storage::Rows written = query::as_rows(rows, table_.visible_columns());
    fetched.is_addition ? writer.insert(written) : writer.mirror(written);
    return writer.counts();
  }

  /// Unset if a row to remove is missing, so that the whole source must be compared.
  std::optional<storage::RowCounts> apply(Transaction& transaction,
                                          const sql::QueryPtr& change) const try {
    const std::vector<int> ids = storage::ids_of(table_.visible_columns());
    if (transaction.connection().describe(change).size() != ids.size() + 1) return std::nullopt;
    const plan::Columns columns = delta::with_weight(plan::new_columns(ids.size()));
    const Strings names = mapped(columns, plan::column_name);
    plan::Relation rows =
        transaction.store(sql::select({sql::star()}, sql::subquery(change, "_change", names)));
    rows.names = names;
    storage::Writer writer(transaction, table_.id, "REFRESH",
                           storage::Writer::Copying::AtFirstWrite);
    writer.apply({plan::make(rows, {}, columns), ids}, delta::Signs::Mixed);
    return writer.counts();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Internal) throw;
    return std::nullopt;
  }

  catalog::Object table_;
  exchange::Json task_;
};

}  // namespace

std::unique_ptr<Node> make_task_table(const catalog::ObjectPtr& table) {
  return std::make_unique<TaskTable>(table);
}

}  // namespace ingot::refresh
