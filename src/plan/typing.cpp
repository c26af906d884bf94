#include "base/ranges.h"
#include "plan/passes.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::plan {

ColumnTypes column_types(const PlanPtr& readable, sql::Typer& typer) {
  std::vector<Columns> probes;
  const PlanPtr probing = transform(readable, [&](const PlanPtr& node) {
    const Columns own = own_columns(*node);
    if (own.empty()) return node;
    probes.push_back(own);
    return filter(node, {sql::type_probe(static_cast<int>(probes.size()) - 1, references(own))});
  });
  const duck::ProbedTypes probed = typer.probe(to_query_with_ctes(probing));
  if (probed.error) {
    if (probed.error->kind() == ErrorKind::Cancelled) throw Error(*probed.error);
    throw unsupported(
        fmt::format("DuckDB does not accept it in separate steps ({})", probed.error->message()));
  }
  ColumnTypes types;
  for (const auto& [probe, found] : probed.reports) {
    for (size_t i = 0; i < found.size(); ++i) types[probes.at(probe).at(i)] = found[i];
  }
  return types;
}

PlanPtr align_unions(const PlanPtr& root, ColumnTypes& types) {
  return transform(root, [&](const PlanPtr& node) {
    if (!node->as<Union>()) return node;
    return with_inputs(node, mapped(node->inputs, [&](const PlanPtr& branch) {
                         Assignments values = unchanged(branch->columns);
                         for (size_t i = 0; i < values.size(); ++i) {
                           const Type wanted = types.at(node->columns[i]);
                           if (types.at(branch->columns[i]) == wanted) continue;
                           values[i] = {new_column(),
                                        sql::cast(values[i].second, wanted.storable())};
                           types[values[i].first] = wanted;
                         }
                         return project(branch, values);
                       }));
  });
}

}  // namespace ingot::plan
