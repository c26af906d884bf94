#include "exec/native/estimate.h"

#include <cmath>

#include "base/ranges.h"
#include "exec/native/inputs.h"
#include "plan/walk.h"
#include "storage/clones.h"

namespace ingot::exec::native {
namespace {

constexpr double kSelectivityOfFilter = 0.3;

double stored_rows_per_key(const storage::TableReader& reader, int64_t rows, const Plan& node,
                           const Strings& names, const plan::ColumnSet& keys) {
  double estimate = std::max(static_cast<double>(rows), 1.0);
  for (size_t i = 0; i < names.size(); ++i) {
    if (!keys.contains(node.columns[i])) continue;
    const auto distinct = static_cast<double>(reader.distinct_count(names[i]));
    estimate /= distinct > 0 ? distinct : std::sqrt(estimate);
  }
  return std::max(estimate, 1.0);
}

// The columns of `values` from which the keys among `columns` are computed.
plan::ColumnSet keys_below(const Columns& columns, const Exprs& values,
                           const plan::ColumnSet& keys) {
  Exprs used;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (keys.contains(columns[i])) used.push_back(values[i]);
  }
  return plan::columns_in(used);
}

// A join is taken to follow foreign keys, and so to have the rows of its largest input, or with
// keys, of the input that they narrow most.
double joined_rows_per_key(Run& run, const Plan& node, const plan::ColumnSet& keys) {
  std::vector<double> keyed;
  double largest = 1;
  for (const PlanPtr& input : node.inputs) {
    const plan::ColumnSet own = keys_below(input->columns, plan::references(input->columns), keys);
    const double rows = rows_per_key(run, *input, own);
    if (own.empty()) {
      largest = std::max(largest, rows);
    } else {
      keyed.push_back(rows);
    }
    if (node.as<plan::Dependent>()) break;
  }
  return keyed.empty() ? largest : std::ranges::min(keyed);
}

}  // namespace

double rows_per_key(Run& run, const Plan& node, const plan::ColumnSet& keys) {
  if (const auto* scan = node.as<plan::Scan>()) {
    return stored_rows_per_key(
        storage::TableReader::live(run.transaction,
                                   storage::backing_table(run.transaction.catalog(), scan->table)),
        run.job.to.frontier.at(scan->table).rows(), node, stored_names(run, node), keys);
  }
  if (const auto* scan = node.as<plan::StageScan>()) {
    return stored_rows_per_key(run.stage_reader(scan->stage), run.stage_rows(scan->stage), node,
                               stored_names(run, node), keys);
  }
  if (const auto* project = node.as<plan::Project>())
    return rows_per_key(run, *node.input(), keys_below(node.columns, project->values, keys));
  if (node.as<plan::Filter>()) return kSelectivityOfFilter * rows_per_key(run, *node.input(), keys);
  if (!node.as<plan::Union>()) return joined_rows_per_key(run, node, keys);
  double total = 0;
  for (const PlanPtr& input : node.inputs)
    total +=
        rows_per_key(run, *input, keys_below(node.columns, plan::references(input->columns), keys));
  return total;
}

}  // namespace ingot::exec::native
