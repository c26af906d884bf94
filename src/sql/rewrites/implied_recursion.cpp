#include "sql/rewrites/implied_recursion.h"

#include <algorithm>

#include "sql/build.h"
#include "sql/rewrite.h"

namespace ingot::sql {
namespace {

class TableFinder final : public Rewriter {
 public:
  explicit TableFinder(std::string name) : name_(std::move(name)) {}

  QueryPtr query(const QueryPtr& node) override {
    const auto hides = [&](const Cte& cte) { return same_name(cte.name, name_); };
    return std::ranges::any_of(node->ctes, hides) ? node : Rewriter::query(node);
  }

  TablePtr table(const TablePtr& node) override {
    found = found || (node->kind == TableKind::Named && node->name.size() == 1 &&
                      same_name(node->name[0], name_));
    return Rewriter::table(node);
  }

  bool found = false;

 private:
  std::string name_;
};

bool is_union_all(const Query& query) {
  return query.kind == QueryKind::Union && query.duplicates == Duplicates::Keep;
}

void collect_union_branches(const QueryPtr& query, std::vector<QueryPtr>& branches) {
  if (!is_union_all(*query) || !query->ctes.empty() || query->limit || query->skip)
    return branches.push_back(query);
  collect_union_branches(query->left, branches);
  collect_union_branches(query->right, branches);
}

class RecursionMarker final : public Rewriter {
 public:
  Cte cte(Cte written) override {
    Cte node = Rewriter::cte(std::move(written));
    if (node.recursive || !is_union_all(*node.query)) return node;
    std::vector<QueryPtr> branches;
    collect_union_branches(node.query->left, branches);
    collect_union_branches(node.query->right, branches);
    std::vector<QueryPtr> anchors;
    std::vector<QueryPtr> steps;
    for (const auto& branch : branches) {
      TableFinder finder(node.name);
      finder.query(branch);
      (finder.found && !anchors.empty() ? steps : anchors).push_back(branch);
    }
    if (steps.empty()) return node;
    Query recursion = *node.query;
    recursion.left = union_all(anchors);
    recursion.right = union_all(steps);
    node.query = share(std::move(recursion));
    node.recursive = is_changed = true;
    return node;
  }

  bool is_changed = false;
};

}  // namespace

QueryPtr with_implied_recursion(const QueryPtr& query) {
  RecursionMarker marker;
  const QueryPtr marked = marker.query(query);
  return marker.is_changed ? marked : query;
}

}  // namespace ingot::sql
