#include "exec/native/window.h"

#include "base/ranges.h"
#include "exec/native/statement.h"
#include "exec/native/window_functions.h"
#include "sql/print.h"

namespace ingot::exec::native {
namespace {

Step window_statement(const Plan& node, const Columns& layout, const Columns& partition) {
  const Exprs calls = mapped(node.as<plan::Window>()->calls, [&](const ExprPtr& call) {
    sql::WindowSpec window = *call->window;
    window.partition = plan::references(partition);
    return sql::over(call, std::move(window));
  });
  const auto over = [window = plan::Window{partition, calls}, own = plan::own_columns(node)](
                        const PlanPtr& rows) { return plan::make(window, {rows}, own); };
  return statement_step(layout, over,
                        "one of its window functions has a frame of many rows, or an unusual one");
}

struct Window {
  std::vector<Sorter> sorters;
  /// Each function, with the index of its sorter.
  std::vector<std::pair<WindowFunction, size_t>> functions;
  Step statement;

  RowBatch operator()(const RowBatch& rows, const Scope& scope) const {
    const auto orders = mapped(sorters, [&](const Sorter& sorter) { return sorter(rows, scope); });
    RowBatch result = rows;
    for (const auto& [function, sorter] : functions) {
      const std::optional<duck::Column> values = function(rows, orders[sorter], scope);
      if (!values) return statement(rows, scope);
      result = result.beside(values->take(orders[sorter].places()));
    }
    return result;
  }
};

}  // namespace

Step window_step(Run& run, const Plan& node, const Columns& layout, const Columns& more_keys) {
  const plan::Window& op = *node.as<plan::Window>();
  const Columns partition = concatenated(op.partition, more_keys);
  const Columns own = plan::own_columns(node);
  Window window{.statement = window_statement(node, layout, partition)};
  std::map<std::string, size_t> sorter_of;
  for (size_t i = 0; i < own.size(); ++i) {
    WindowFunction function = window_function(run.program, op.calls[i], own[i], layout);
    if (!function) return window.statement;
    const sql::Ordering& order = op.calls[i]->window->order;
    const auto [known, is_new] = sorter_of.try_emplace(
        sql::to_sql(sql::over(sql::call("rank"), {.order = order})), window.sorters.size());
    if (is_new) window.sorters.emplace_back(run.program, partition, order, layout);
    window.functions.emplace_back(std::move(function), known->second);
  }
  return window;
}

}  // namespace ingot::exec::native
