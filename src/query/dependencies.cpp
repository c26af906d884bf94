#include "query/dependencies.h"

#include <mutex>

#include "base/ranges.h"
#include "query/resolver.h"
#include "query/write/write_query.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/token_pass.h"

namespace ingot::query {
namespace {

using catalog::Kind;

sql::QueryPtr body_of(const catalog::Object& object) {
  const catalog::Definition& definition = object.definition;
  if (!object.routine().handler.empty()) return sql::select({sql::null()});
  if (object.kind == Kind::Function && !object.routine().returns_table)
    return sql::select({sql::parse_expr({definition.text}, definition.dialect)});
  if (object.dynamic().mode != catalog::RefreshMode::Custom)
    return sql::parse_query({definition.text}, definition.dialect);
  return everything_read_by(parse_write({definition.text}, definition.dialect), definition.dialect);
}

/// Collects the names of the tables and functions in a query, CTEs aside.
class NameCollector final : public ScopedRewriter {
 public:
  std::vector<Reference> found;

  sql::ExprPtr expr(const sql::ExprPtr& node) override {
    if (node->kind == sql::ExprKind::Call)
      found.push_back({concatenated(node->path, {node->text}), Kind::Function});
    if (node->path.size() > 1 && same_name(node->path.back(), "nextval"))
      found.push_back({{node->path.begin(), node->path.end() - 1}, Kind::Sequence});
    if (sql::is_call(*node, "nextval") && node->args.size() == 1) {
      const sql::Expr& name =
          node->args[0]->kind == sql::ExprKind::Cast ? *node->args[0]->args[0] : *node->args[0];
      if (name.kind == sql::ExprKind::String)
        found.push_back({split(replace_all(name.text, "\"", ""), '.'), Kind::Sequence});
    }
    return Rewriter::expr(node);
  }

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->kind == sql::TableKind::Named && !is_cte(node->name))
      found.push_back({node->name, Kind::Table});
    const bool names_table =
        node->function && !node->function->args.empty() && !node->function->args[0]->path.empty();
    const bool is_bounded = names_table && sql::is_call(*node->function, kBoundary);
    if (is_bounded || (names_table && sql::is_call(*node->function, sql::marker::kVersioned)))
      found.push_back({node->function->args[0]->path, Kind::Table, is_bounded});
    return Rewriter::table(node);
  }
};

// Cached, because all definitions are examined again after each change to the catalog, and parsing
// is the costly part.
std::vector<Reference> references_of(const catalog::Object& object) {
  constexpr size_t kMostKept = 10'000;
  static std::mutex mutex;
  static std::map<std::string, std::vector<Reference>> known;
  const std::string key =
      join({to_string(object.kind), to_string(object.dynamic().mode), object.routine().handler,
            to_string(object.definition.dialect), object.definition.text},
           " ");
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() == kMostKept) known.clear();
  return known.emplace(key, references_in(body_of(object))).first->second;
}

/// Each view and function is followed once for each set that it adds to.
using Followed = std::set<std::pair<ObjectId, const std::set<ObjectId>*>>;

void collect(const catalog::Catalog& catalog, const catalog::Object& object, Followed& followed,
             std::set<ObjectId>& tables, std::set<ObjectId>& bounded) {
  for (const auto& [name, like, is_bounded] : references_of(object)) {
    const catalog::ObjectPtr used = catalog.find({name}, like, object.definition.path());
    if (!used || used->kind == Kind::Stream || used->kind == Kind::Sequence) continue;
    std::set<ObjectId>& into = is_bounded ? bounded : tables;
    if (used->has_rows()) {
      into.insert(used->id);
      continue;
    }
    for (const auto& definition :
         like == Kind::Function ? catalog.overloads_of(*used) : std::vector{used}) {
      if (followed.emplace(definition->id, &into).second)
        collect(catalog, *definition, followed, into, bounded);
    }
  }
}

}  // namespace

std::vector<Reference> references_in(const sql::QueryPtr& query) {
  NameCollector collector;
  collector.query(query);
  return collector.found;
}

Dependencies dependencies_of(const catalog::Catalog& catalog, const catalog::Object& object) {
  Dependencies found;
  Followed followed{{object.id, &found.tables}};
  collect(catalog, object, followed, found.tables, found.bounded);
  std::erase_if(found.bounded, [&](ObjectId id) { return found.tables.contains(id); });
  return found;
}

}  // namespace ingot::query
