#pragma once

#include <map>
#include <set>
#include <vector>

#include "catalog/catalog.h"

namespace ingot::refresh {

using catalog::ObjectId;

/// Which dynamic tables read which.
class Graph {
 public:
  /// Throws, with the path, if there is a cycle.
  explicit Graph(const catalog::Catalog& catalog);

  /// All dynamic tables, each after those that it reads.
  const std::vector<ObjectId>& order() const { return order_; }
  /// The dynamic tables that `table` reads directly.
  const std::set<ObjectId>& upstream(ObjectId table) const { return upstream_.at(table); }
  /// All tables that `table` reads directly, base tables included.
  const std::set<ObjectId>& sources(ObjectId table) const { return sources_.at(table); }
  /// `tables` and all that a refresh of them cascades to, in order.
  std::vector<ObjectId> with_ancestors(const std::vector<ObjectId>& tables) const;
  /// The dynamic tables that depend on the base table, if only past a refresh boundary.
  std::set<ObjectId> downstream(ObjectId table) const;
  /// The tables downstream of one for which Catalog::awaits_reload holds.
  std::set<ObjectId> awaiting_reload(const catalog::Catalog& catalog) const;

 private:
  std::set<ObjectId> downstream_of_any(const std::function<bool(ObjectId)>& is_origin) const;
  void visit(const catalog::Catalog& catalog, ObjectId table, std::vector<ObjectId>& path);

  std::map<ObjectId, std::set<ObjectId>> sources_;
  std::map<ObjectId, std::set<ObjectId>> bounded_;
  std::map<ObjectId, std::set<ObjectId>> upstream_;
  std::set<ObjectId> unscheduled_;
  std::map<ObjectId, size_t> depths_;
  std::vector<ObjectId> order_;
};

}  // namespace ingot::refresh
