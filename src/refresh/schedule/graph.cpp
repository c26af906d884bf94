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

bool Graph::is_read(ObjectId table) const {
  return std::ranges::any_of(order_, [&](ObjectId reader) {
    return sources_.at(reader).contains(table) || bounded_.at(reader).contains(table);
  });
}

std::set<ObjectId> Graph::awaiting_reload(const catalog::Catalog& catalog) const {
  std::set<ObjectId> awaiting;
  const auto lacks_rows = [&](ObjectId id) { return catalog.awaits_reload(id); };
  const auto is_held = [&](ObjectId id) { return awaiting.contains(id) || lacks_rows(id); };
  for (const ObjectId table : order_) {
    if (std::ranges::any_of(sources(table), is_held) ||
        std::ranges::any_of(bounded_.at(table), lacks_rows))
      awaiting.insert(table);
  }
  return awaiting;
}

}  // namespace ingot::refresh
