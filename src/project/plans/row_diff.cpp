#include "project/plans/row_diff.h"

#include "access/protection.h"
#include "base/ranges.h"
#include "plan/build.h"
#include "plan/to_query.h"
#include "sql/build.h"
#include "storage/differences.h"

namespace ingot::project {
namespace {

using catalog::Column;
using plan::PlanPtr;

constexpr int64_t kSamples = 3;

/// Compares a table's rows in the transaction with its committed rows.
class RowComparer {
 public:
  RowComparer(storage::Transaction& transaction, catalog::ObjectId table, Summary& summary)
      : transaction_(transaction),
        before_(transaction.snapshot().find(table)),
        after_(transaction.catalog().find(table)),
        summary_(summary),
        masked_(access::protection_of({transaction, {}}, *after_).masked_columns()) {}

  void run() {
    for (const Column& column : after_->visible_columns()) {
      if (const Column* former = counterpart(column)) common_.emplace_back(*former, column);
    }
    const PlanPtr change = transaction_.store(delta::consolidate(difference(), {}));
    const storage::RowCounts rows = counts_of(change);
    add("rows", rows.inserted + rows.deleted == 0 ? "SAME" : "DIFFERENT", rows,
        fmt::format("{} before, and {} after",
                    counted(transaction_.snapshot().state(after_->id).rows(), "row"),
                    counted(transaction_.catalog().state(after_->id).rows(), "row")));
    for (size_t i = 0; i < common_.size() && rows.inserted + rows.deleted > 0; ++i) {
      const storage::RowCounts values = counts_of(delta::consolidate(
          {plan::keep(change, delta::with_weight({columns_[i]})), delta::Signs::Mixed}, {}));
      if (values.inserted + values.deleted > 0)
        add("column", "DIFFERENT", values, common_[i].second.name);
    }
    const Strings names = mapped(common_, [](const auto& pair) { return pair.second.name; });
    add_samples("-", delta::removals(change), columns_, names);
    add_samples("+", plan::filter(change, {delta::weight_is(">")}), columns_, names);
    report_other_columns();
  }

 private:
  // A renamed column keeps its id, and a retyped one its name.
  const Column* counterpart(const Column& column) const {
    if (!before_) return nullptr;
    const auto same = std::ranges::find(before_->columns, column.id, &Column::id);
    return same != before_->columns.end() ? &*same : before_->find_column(column.name);
  }

  delta::Change difference() {
    const catalog::Catalog& catalog = transaction_.catalog();
    storage::TableAt from{after_->id, transaction_.committed_state(after_->id)};
    storage::TableAt to{after_->id, catalog.state(after_->id)};
    for (const auto& [former, column] : common_) {
      from.stored_columns.push_back(former.id);
      to.stored_columns.push_back(column.id);
    }
    columns_ = plan::new_columns(common_.size());
    const auto as_text = [&](const storage::TableAt& side) {
      const storage::Reading reading(side.table, side.stored_columns);
      plan::Assignments texts;
      for (size_t i = 0; i < columns_.size(); ++i)
        texts.emplace_back(columns_[i],
                           sql::cast(sql::column(reading.columns[i]), Type("VARCHAR")));
      return plan::project(storage::rows_at(catalog, reading, side.state.version), texts);
    };
    const delta::Change change = from.stored_columns == to.stored_columns
                                     ? storage::difference(catalog, from, to, columns_)
                                     : delta::Change();
    return {
        change
            ? change.rows
            : delta::sum({delta::added(as_text(to)), delta::removed(as_text(from))}, columns_).rows,
        delta::Signs::Mixed};
  }

  storage::RowCounts counts_of(const PlanPtr& change) const {
    const auto total = [](const char* comparison) {
      return sql::cast(sql::with_filter(sql::call("sum", {sql::column(delta::kWeight)}),
                                        delta::weight_is(comparison)),
                       Type("VARCHAR"));
    };
    const duck::Row totals =
        transaction_
            .run(sql::select({total(">"), total("<")}, sql::subquery(plan::to_query(change))))
            .all_rows()
            .at(0);
    return {duck::as_integer(totals[0]), -duck::as_integer(totals[1])};
  }

  void add_samples(const char* sign, const PlanPtr& rows, const plan::Columns& columns,
                   const Strings& names) {
    if (columns.empty()) return;
    sql::Query query = *sql::select(mapped(columns,
                                           [](plan::ColumnId column) {
                                             return sql::cast(sql::column(column), Type("VARCHAR"));
                                           }),
                                    sql::subquery(plan::to_query(rows)));
    query.order =
        mapped(columns, [](plan::ColumnId column) { return sql::OrderTerm{sql::column(column)}; });
    query.limit = sql::integer(kSamples);
    for (const duck::Row& row : transaction_.run(sql::share(query)).all_rows()) {
      Strings values;
      for (size_t i = 0; i < row.size(); ++i)
        values.push_back(names[i] + "=" +
                         (find_name(masked_, names[i]) ? "***" : row[i].value_or("NULL")));
      add("sample", sign, std::nullopt, join(values, ", "));
    }
  }

  void report_other_columns() {
    std::set<int> continued;
    for (const auto& [former, column] : common_) continued.insert(former.id);
    for (const Column& column : before_ ? before_->visible_columns() : std::vector<Column>()) {
      if (!continued.contains(column.id)) add("column", "DROPPED", std::nullopt, column.name);
    }
    const std::vector<Column> columns = after_->visible_columns();
    const auto added =
        filtered(columns, [&](const Column& column) { return !counterpart(column); });
    for (const Column& column : before_ ? added : std::vector<Column>())
      add("column", "ADDED", std::nullopt, column.name);
    if (added.empty()) return;
    const storage::Reading reading(after_->id, storage::ids_of(columns));
    add_samples("new", storage::live_rows(transaction_.catalog(), reading), reading.columns,
                mapped(columns, std::mem_fn(&Column::name)));
  }

  void add(const char* step, const char* action, std::optional<storage::RowCounts> rows,
           std::string detail) {
    summary_.actions.push_back({step,
                                transaction_.catalog().display_name(after_->id),
                                action,
                                rows,
                                {},
                                std::move(detail)});
  }

  storage::Transaction& transaction_;
  catalog::ObjectPtr before_;
  catalog::ObjectPtr after_;
  Summary& summary_;
  Strings masked_;
  /// The columns that the table had and still has, before and after, and the plan's ids for them.
  std::vector<std::pair<Column, Column>> common_;
  plan::Columns columns_;
};

}  // namespace

void report_row_differences(storage::Transaction& transaction, catalog::ObjectId table,
                            Summary& summary) {
  RowComparer(transaction, table, summary).run();
}

}  // namespace ingot::project
