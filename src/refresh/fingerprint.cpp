#include "refresh/fingerprint.h"

#include "base/ranges.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::refresh {
namespace {

using plan::ColumnId;
using plan::PlanPtr;

plan::ColumnSet examined_by(const plan::Plan& node) {
  sql::Exprs values = plan::expressions(node);
  if (node.as<plan::Project>()) std::erase_if(values, plan::is_column);
  if (const auto* grouped = node.as<plan::Aggregate>())
    append(values, plan::references(grouped->keys));
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const bool by_position = node.as<plan::Union>() || node.as<plan::Recursion>() ||
                             (node.as<plan::Dependent>() && i > 0);
    if (by_position) append(values, plan::references(node.inputs[i]->columns));
  }
  return plan::columns_in(values);
}

class ShapeWriter {
 public:
  explicit ShapeWriter(const IncrementalPlan& plan) : plan_(plan) {}

  std::string text;

  void write(const plan::Plan& node) {
    const plan::Columns own = plan::own_columns(node);
    const auto* scan = node.as<plan::Scan>();
    const auto* project = node.as<plan::Project>();
    for (size_t i = 0; i < own.size(); ++i) {
      if (plan_.carried.contains(own[i])) continue;
      // A projection that only passes columns on comes and goes with the carried ones.
      if (project && plan::is_column(project->values[i])) {
        numbers_[own[i]] = number(project->values[i]->id);
        continue;
      }
      if (scan) text += Origin{scan->table, scan->stored_columns[i]}.name();
      if (project) write(project->values[i]);
      write_column(own[i]);
    }
    if (project) return;
    text += "\n" + std::to_string(node.op.index()) + ":";
    for (const auto& value : plan::expressions(node)) write(value);
  }

  void write_column(ColumnId column) {
    if (plan_.carried.contains(column)) return;
    const auto type = plan_.staged.types.find(column);
    text += " " + std::to_string(number(column)) +
            (type == plan_.staged.types.end() ? "" : " " + type->second.name());
  }

 private:
  int64_t number(ColumnId column) {
    return numbers_.contains(column) ? numbers_.at(column) : numbers_[column] = ++last_;
  }

  void write(const sql::ExprPtr& value) {
    text += sql::to_sql(sql::substitute(value, [&](const sql::ExprPtr& part) {
      return plan::is_column(part) ? sql::column(number(part->id)) : nullptr;
    }));
  }

  const IncrementalPlan& plan_;
  std::map<ColumnId, int64_t> numbers_;
  int64_t last_ = 0;
};

}  // namespace

std::map<ColumnId, Origin> carried_columns(const PlanPtr& root) {
  std::map<ColumnId, Origin> origins;
  plan::ColumnSet examined;
  for (const auto& node : plan::in_order(root)) {
    examined.merge(examined_by(*node));
    const auto* scan = node->as<plan::Scan>();
    const auto* project = node->as<plan::Project>();
    for (size_t i = 0; i < node->columns.size(); ++i) {
      if (scan) origins[node->columns[i]] = {scan->table, scan->stored_columns[i]};
      if (project && plan::is_column(project->values[i]) &&
          origins.contains(project->values[i]->id)) {
        origins[node->columns[i]] = origins.at(project->values[i]->id);
      }
    }
  }
  std::set<Origin> used;
  for (const ColumnId column : examined) {
    if (origins.contains(column)) used.insert(origins.at(column));
  }
  std::erase_if(origins, [&](const auto& entry) { return used.contains(entry.second); });
  return origins;
}

std::vector<Strings> stage_column_names(const IncrementalPlan& plan) {
  return mapped(plan.staged.stages, [&](const plan::Stage& stage) {
    std::map<std::string, int> uses;
    return mapped(stage.body->columns, [&](ColumnId column) {
      const std::string stem =
          plan.carried.contains(column) ? "_" + plan.carried.at(column).name() + "_" : "f";
      return stem + std::to_string(++uses[stem]);
    });
  });
}

std::string shape_of(const PlanPtr& root, const IncrementalPlan& plan) {
  ShapeWriter writer(plan);
  for (const auto& node : plan::in_order(root)) writer.write(*node);
  for (const ColumnId column : root->columns) writer.write_column(column);
  for (const auto& stage : plan.staged.stages) {
    writer.text += "\n" + stage.operation + std::to_string(static_cast<int>(stage.strategy));
    if (stage.strategy == plan::Strategy::MergeAggregates) writer.write(*stage.body);
    for (const ColumnId column : stage.body->columns) writer.write_column(column);
  }
  return writer.text;
}

}  // namespace ingot::refresh
