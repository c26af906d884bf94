#pragma once

#include <functional>

#include "sql/tree.h"

namespace ingot::sql {

using ExprMap = std::function<ExprPtr(const ExprPtr&)>;
using ExprTest = std::function<bool(const Expr&)>;

/// These four stay outside subqueries.
void for_each_child(const Expr& expr, const std::function<void(const ExprPtr&)>& visit);
/// A child that is replaced passes its alias on.
ExprPtr map_children(const ExprPtr& expr, const ExprMap& map);
bool mentions(const ExprPtr& expr, const ExprTest& test);
/// Replaces the outermost nodes for which `replacement` returns something.
ExprPtr substitute(const ExprPtr& expr, const ExprMap& replacement);

Ordering map_ordering(Ordering ordering, const ExprMap& map);

/// Rebuilds a whole query, subqueries included. Override a method to change that kind of node.
class Rewriter {
 public:
  virtual ~Rewriter() = default;
  virtual ExprPtr expr(const ExprPtr& node);
  virtual TablePtr table(const TablePtr& node);
  virtual QueryPtr query(const QueryPtr& node);
  virtual Cte cte(Cte node);

 protected:
  /// `expr`, for a node that may be missing and whose alias must survive.
  ExprPtr item(const ExprPtr& node);
  Exprs items(const Exprs& nodes);
};

/// An item without an alias is named after its text. This keeps the names of rewritten items.
Exprs named_as_written(Exprs items, const Exprs& written);

/// Whether any expression of `query`, at any depth, passes `test`.
bool mentions(const QueryPtr& query, const ExprTest& test);

}  // namespace ingot::sql
