#include "engine/held_retraction.h"

#include <unordered_map>

#include "base/ranges.h"
#include "duck/sieve.h"
#include "engine/probes.h"
#include "plan/build.h"
#include "sql/build.h"

namespace ingot::engine {
namespace {

struct Mesh {
  size_t column;
  Type type;
  Strings values;
};

std::vector<Mesh> meshes_for(const duck::Held& removals) {
  std::map<size_t, Strings> values;
  std::vector<Probe> candidates;
  for (size_t i = 0; i + 1 < removals.width() && candidates.size() < kMostProbeCandidates; ++i) {
    if (!duck::can_sieve(removals.type(i))) continue;
    std::set<duck::Cell> cells;
    for (size_t row = 0; row < removals.rows(); ++row) cells.insert(removals.text(row, i));
    if (cells.contains(std::nullopt)) continue;
    values[i] = mapped(cells, [](const duck::Cell& cell) { return cell.value_or(""); });
    candidates.push_back({i, removals.type(i), false, std::ssize(cells)});
  }
  return mapped(
      best_probes(candidates, static_cast<int64_t>(removals.rows())),
      [&](const Probe& probe) { return Mesh{probe.index, probe.type, values[probe.index]}; });
}

// Null if they would be the whole of a table that is too large to hold.
plan::PlanPtr lookalikes(Transaction& transaction, const Reading& whole,
                         const plan::PlanPtr& removals, const std::vector<Mesh>& meshes) {
  const WarehouseOptions& options = transaction.warehouse().options();
  const int64_t size = transaction.catalog().state(whole.table).rows();
  if (meshes.empty() && size > options.held_row_count / 10) return nullptr;
  plan::PlanPtr rows = plan::filter(
      live_rows(transaction.catalog(), whole), mapped(meshes, [&](const Mesh& mesh) {
        return sql::call(duck::kSieve, {sql::column(whole.columns[mesh.column]),
                                        sql::string(duck::mesh_of(mesh.values, mesh.type))});
      }));
  if (meshes.empty() || size < options.large_row_count) return rows;
  // The keys of a join skip whole row groups.
  return plan::side_join(sql::JoinKind::Semi, rows, removals, mapped(meshes, [&](const Mesh& mesh) {
                           return sql::equal(sql::column(whole.columns[mesh.column]),
                                             sql::column(removals->columns[mesh.column]));
                         }));
}

}  // namespace

plan::PlanPtr retracted_rows(Transaction& transaction, const Reading& whole,
                             const plan::PlanPtr& removals) {
  Holder& holder = transaction.holder();
  const std::optional<duck::Held> wanted = holder.at_hand(removals);
  const plan::PlanPtr near =
      wanted ? lookalikes(transaction, whole, removals, meshes_for(*wanted)) : nullptr;
  const auto stored = near ? holder.compute(transaction.connection(), near) : std::nullopt;
  if (!wanted || !stored) return nullptr;

  const size_t weight = wanted->width() - 1;
  std::unordered_map<std::string, int64_t> copies;
  for (size_t row = 0; row < wanted->rows(); ++row)
    copies[wanted->key(row, weight)] = -wanted->number(row, weight);
  duck::Held::Indexes found;
  for (size_t row = 0; row < stored->rows(); ++row) {
    const auto left = copies.find(stored->key(row, weight));
    if (left != copies.end() && left->second-- > 0) found.push_back(row);
  }
  if (std::ranges::any_of(copies, [](const auto& left) { return left.second > 0; }))
    throw internal_error("rows that should be removed are not in the table");
  return holder.relation(stored->with_rows(found), whole.columns);
}

}  // namespace ingot::engine
