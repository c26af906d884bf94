#include "lineage/lineage.h"

#include "base/ranges.h"
#include "lineage/columns.h"

namespace ingot::lineage {
namespace {

using catalog::Object;
using catalog::ObjectId;

// Compares whole names and not schema ids, as the schema may have been replaced too.
bool had_name_of(const catalog::Catalog& catalog, ObjectId earlier, ObjectId table) {
  return same_name(catalog.display_name(earlier), catalog.display_name(table));
}

// Whether each of the columns only copies columns of its own name from `carriers`.
bool copies_only(storage::Transaction& transaction, const Object& table, const Strings& columns,
                 const std::set<ObjectId>& carriers) try {
  const ColumnEdges edges = edges_of_definition(transaction, table, Following::Copies);
  return std::ranges::all_of(columns, [&](const std::string& column) {
    const auto into =
        filtered(std::vector(edges.begin(), edges.end()),
                 [&](const ColumnEdge& edge) { return same_name(edge.column, column); });
    return !into.empty() && std::ranges::all_of(into, [&](const ColumnEdge& edge) {
      return carriers.contains(edge.source.object) && same_name(edge.source.name, column);
    });
  });
} catch (const Error& error) {
  // A definition that no longer binds tells nothing.
  if (error.kind() == ErrorKind::Cancelled) throw;
  return false;
}

}  // namespace

bool keeps_own_rows(const Object& table) {
  return table.dynamic().mode == catalog::RefreshMode::Custom || table.dynamic().has_frozen_rows();
}

Lineage::Lineage(const catalog::Catalog& catalog, const refresh::Graph& graph, ObjectId table)
    : catalog_(catalog), graph_(graph), table_(table), reached_{table} {
  for (size_t known = 0; known != reached_.size();) {
    known = reached_.size();
    follow_consumers();
    downstream = filtered(graph.order(), [&](ObjectId id) { return id != table && has(id); });
    follow_dropped();
  }
  for (const auto& [id, object] : catalog.objects()) {
    if (has(object->table().cloned_from) || contains(clones, object->table().cloned_from))
      clones.push_back(id);
    if (object->kind == catalog::Kind::Stream && catalog.is_live(id) &&
        std::ranges::any_of(catalog.progress(id).frontier,
                            [&](const auto& input) { return has(input.first); }))
      streams.push_back(id);
  }
  std::erase_if(clones, [&](ObjectId id) { return has(id); });
  follow_sources(table);
}

bool Lineage::has(ObjectId id) const { return reached_.contains(id); }

// A frontier also names what is read across a refresh boundary.
bool Lineage::has_read_any(ObjectId id) const {
  const catalog::Progress progress = catalog_.progress(id);
  return std::ranges::any_of(progress.frontier,
                             [&](const auto& input) { return has(input.first); }) ||
         std::ranges::any_of(progress.former_inputs, [&](ObjectId input) { return has(input); });
}

void Lineage::follow_consumers() {
  for (const ObjectId id : graph_.order()) {
    if (has_read_any(id) ||
        std::ranges::any_of(graph_.sources(id), [&](ObjectId input) { return has(input); }))
      reached_.insert(id);
  }
}

void Lineage::follow_dropped() {
  for (const auto& [id, object] : catalog_.objects()) {
    if (has(id) || !object->has_rows() || catalog_.is_live(id)) continue;
    const auto was_replaced_by = [&, earlier = id](ObjectId other) {
      return had_name_of(catalog_, earlier, other);
    };
    if (was_replaced_by(table_)) {
      predecessors.push_back(id);
    } else if (std::ranges::any_of(downstream, was_replaced_by) || has_read_any(id) ||
               has(object->table().cloned_from)) {
      dropped.push_back(id);
    } else {
      continue;
    }
    reached_.insert(id);
  }
}

void Lineage::follow_sources(ObjectId id) {
  if (catalog_.get(id).kind != catalog::Kind::DynamicTable) return;
  for (const ObjectId table : graph_.with_ancestors({id})) {
    for (const ObjectId source : graph_.sources(table)) {
      if (catalog_.get(source).kind == catalog::Kind::Table && !contains(origins, source))
        origins.push_back(source);
    }
  }
}

std::set<ObjectId> Lineage::carrying(storage::Connection& connection,
                                     const Strings& columns) const {
  const auto keeps_rows = [&](ObjectId id) { return keeps_own_rows(catalog_.get(id)); };
  if (columns.empty() || std::ranges::none_of(downstream, keeps_rows)) return {};
  std::set<ObjectId> carriers{table_};
  for (const ObjectId id : downstream) {
    const Object& table = catalog_.get(id);
    const auto is_carrier = [&](ObjectId source) { return carriers.contains(source); };
    const auto has_column = [&](const std::string& column) { return table.find_column(column); };
    if (std::ranges::none_of(graph_.sources(id), is_carrier) ||
        !std::ranges::all_of(columns, has_column))
      continue;
    storage::Transaction transaction(connection);
    // A contract's own queries name every column, and only look rows up in its other sources.
    if (!table.dynamic().contract.empty() || copies_only(transaction, table, columns, carriers))
      carriers.insert(id);
  }
  carriers.erase(table_);
  return carriers;
}

}  // namespace ingot::lineage
