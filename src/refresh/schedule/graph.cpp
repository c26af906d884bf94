#include "refresh/schedule/graph.h"

#include <ranges>

#include "base/limits.h"
#include "base/ranges.h"
#include "query/dependencies.h"

namespace ingot::refresh {

Graph::Graph(const catalog::Catalog& catalog) {
  std::vector<ObjectId> path;
  for (const auto& table : catalog.live(catalog::Kind::DynamicTable))
    visit(catalog, table->id, path);
}

void Graph::visit(const catalog::Catalog& catalog, ObjectId table, std::vector<ObjectId>& path) {
  if (upstream_.contains(table)) return;
  if (const auto first = std::ranges::find(path, table); first != path.end()) {
    const std::vector<ObjectId> cycle = concatenated(std::vector(first, path.end()), {table});
    throw invalid(
        "these dynamic tables would form a cycle: " +
            join(mapped(cycle, [&](ObjectId id) { return catalog.display_name(id); }), " -> "),
        "Each reads the next. A table can read its own rows only as SELF, in REFRESH USING.");
  }
  path.push_back(table);
  query::Dependencies dependencies = query::dependencies_of(catalog, catalog.get(table));
  sources_[table] = std::move(dependencies.tables);
  bounded_[table] = std::move(dependencies.bounded);
  std::set<ObjectId> upstream = sources_[table];
  std::erase_if(upstream,
                [&](ObjectId id) { return catalog.get(id).kind != catalog::Kind::DynamicTable; });
  for (const ObjectId source : upstream) visit(catalog, source, path);
  path.pop_back();
  for (const ObjectId source : upstream)
    depths_[table] = std::max(depths_[table], depths_[source] + 1);
  if (depths_[table] >= limits::kGraphDepth)
    throw unsupported(limits::exceeded("the chain that ends in " + catalog.display_name(table),
                                       limits::kGraphDepth, "dynamic table"),
                      "Join some of its steps into one definition.");
  upstream_[table] = std::move(upstream);
  if (catalog.get(table).dynamic().schedule.is_disabled()) unscheduled_.insert(table);
  order_.push_back(table);
}

// A refresh cascades neither to nor through a table whose scheduler is disabled.
std::vector<ObjectId> Graph::with_ancestors(const std::vector<ObjectId>& tables) const {
  std::set<ObjectId> wanted(tables.begin(), tables.end());
  for (const ObjectId table : order_ | std::views::reverse) {
    if (!wanted.contains(table) || unscheduled_.contains(table)) continue;
    for (const ObjectId source : upstream(table)) {
      if (!unscheduled_.contains(source)) wanted.insert(source);
    }
  }
  return filtered(order_, [&](ObjectId table) { return wanted.contains(table); });
}

std::set<ObjectId> Graph::downstream_of_any(const std::function<bool(ObjectId)>& is_origin) const {
  std::set<ObjectId> reached;
  const auto is_reached = [&](ObjectId id) { return reached.contains(id) || is_origin(id); };
  for (const ObjectId table : order_) {
    if (std::ranges::any_of(sources(table), is_reached) ||
        std::ranges::any_of(bounded_.at(table), is_origin))
      reached.insert(table);
  }
  return reached;
}

std::set<ObjectId> Graph::downstream(ObjectId table) const {
  return downstream_of_any([&](ObjectId id) { return id == table; });
}

std::set<ObjectId> Graph::awaiting_reload(const catalog::Catalog& catalog) const {
  return downstream_of_any([&](ObjectId id) { return catalog.awaits_reload(id); });
}

}  // namespace ingot::refresh
