#include "base/ranges.h"
#include "plan/bind/binder.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/print.h"

namespace ingot::plan::binding {
namespace {

/// Replaces each outermost node that passes `test` with a column, and returns those columns with
/// their expressions. Equal nodes share a column.
Assignments extract(Binder& binder, PlanPtr& plan, const std::vector<ExprPtr*>& values,
                    const sql::ExprTest& test) {
  Assignments found;
  std::map<std::string, ColumnId> columns;
  for (ExprPtr* value : values) {
    *value = sql::substitute(*value, [&](const ExprPtr& node) -> ExprPtr {
      if (!test(*node)) return nullptr;
      const auto [known, is_new] = columns.try_emplace(sql::to_sql(node), new_column());
      if (is_new) found.emplace_back(known->second, binder.lift(sql::aliased(node, ""), plan));
      return sql::column(known->second);
    });
  }
  return found;
}

struct WindowGroup {
  Window op;
  Columns columns;
  std::string order;
};

std::string order_text(const sql::WindowSpec& window) {
  return sql::to_sql(sql::over(sql::call("rank"), {.order = window.order}));
}

}  // namespace

void bind_windows(Binder& binder, PlanPtr& plan, const std::vector<ExprPtr*>& values) {
  std::map<std::string, ColumnId> keys;
  std::vector<WindowGroup> groups;
  for (const auto& [column, call] : extract(binder, plan, values, sql::is_window)) {
    sql::WindowSpec window = *call->window;
    if (window.order.empty() && !sql::is_call(*call, "sum count count_star min max avg"))
      binder.require_no_inherited_order();
    ColumnSet unique;
    for (const auto& key : window.partition) {
      const auto [known, is_new] = keys.try_emplace(sql::to_sql(key));
      if (is_new) known->second = binder.as_column(key, plan);
      unique.insert(known->second);
    }
    const WindowGroup wanted{{{unique.begin(), unique.end()}}, {}, order_text(window)};
    window.partition = references(wanted.op.partition);
    // Windows with the same partition are kept adjacent, so that DuckDB partitions the rows once.
    auto group = std::ranges::find_if(groups, [&](const WindowGroup& other) {
      return other.op.partition == wanted.op.partition;
    });
    while (group != groups.end() && group->op.partition == wanted.op.partition &&
           group->order != wanted.order)
      ++group;
    if (group == groups.end() || group->op.partition != wanted.op.partition)
      group = groups.insert(group, wanted);
    group->op.calls.push_back(sql::over(call, window));
    group->columns.push_back(column);
  }
  for (const auto& group : groups) plan = make(group.op, {plan}, group.columns);
}

void bind_unnests(Binder& binder, PlanPtr& plan, const std::vector<ExprPtr*>& values) {
  Expand expand;
  Columns columns;
  for (const auto& [column, call] : extract(binder, plan, values, sql::is_unnest)) {
    columns.push_back(column);
    expand.values.push_back(call);
  }
  if (!columns.empty()) plan = make(expand, {plan}, columns);
}

}  // namespace ingot::plan::binding
