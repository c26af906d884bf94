#include "sql/rewrites/hierarchies.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "duck/database.h"
#include "sql/build.h"
#include "sql/rewrite.h"
#include "sql/token_pass.h"

namespace ingot::sql {
namespace {

constexpr const char* kHierarchy = "_hierarchy";
constexpr const char* kParent = "_parent";
constexpr const char* kLevel = "_level";

bool is_connect_by(const Expr& node) { return is_call(node, marker::kConnectBy); }

bool is_level(const Expr& node) {
  return node.kind == ExprKind::Name && node.path.size() == 1 && same_name(node.path[0], "LEVEL");
}

// The depth check is a filter, because DuckDB would drop a column that only the recursion reads.
ExprPtr depth_check() {
  const std::string message =
      limits::exceeded("this hierarchy", limits::kHierarchyLevels, "level") + ", or a cycle";
  return case_when({infix(name(kParent, kLevel), "<=", integer(limits::kHierarchyLevels)),
                    boolean(true), call(duck::kFail, {string(message)})});
}

/// The CTE has the table's columns, and one more for each value that a row takes from its parent.
class Hierarchy {
 public:
  explicit Hierarchy(Query query) : query_(std::move(query)), source_(query_.from) {
    query_.where = substitute(query_.where, [&](const ExprPtr& node) {
      if (is_connect_by(*node)) clause_ = node;
      return is_connect_by(*node) ? boolean(true) : nullptr;
    });
    if (!source_ || source_->kind == TableKind::Join)
      throw unsupported("CONNECT BY takes one table", "Put the join in a subquery.",
                        clause_->offset);
    carry(kLevel, cast(integer(1), Type("BIGINT")), infix(name(kParent, kLevel), "+", integer(1)));
  }

  Query as_recursion() {
    const ExprPtr link = substitute(clause_->args[1], [&](const ExprPtr& node) -> ExprPtr {
      if (is_level(*node)) return infix(name(kParent, kLevel), "+", integer(1));
      if (!is_call(*node, "prior") || node->args.size() != 1) return nullptr;
      return name(kParent, carry(next_name(), node->args[0], node->args[0]));
    });
    const ExprMap outer = [&](const ExprPtr& value) {
      return value ? with_pseudo_columns(value) : value;
    };
    query_.items = named_as_written(mapped(query_.items, outer), query_.items);
    query_.group_by = mapped(query_.group_by, outer);
    query_.order = map_ordering(query_.order, outer);
    for (ExprPtr* clause : {&query_.where, &query_.having, &query_.qualify})
      *clause = outer(*clause);
    for (auto& item : query_.items) item = without_carried(item);

    const TablePtr parents =
        subquery(select(mapped(carried_, [](const std::string& column) { return name(column); }),
                        table({kHierarchy})),
                 kParent);
    Expr own = *star();
    own.path = {alias()};
    const TablePtr rows = aliased_source();
    const QueryPtr roots = select(concatenated({share(own)}, of_roots_), rows, clause_->args[0]);
    const QueryPtr children = select(concatenated({share(own)}, of_children_),
                                     joined(JoinKind::Inner, rows, parents, link), depth_check());
    query_.ctes.push_back(
        {.name = kHierarchy, .query = union_all({roots, children}), .recursive = true});
    query_.from = table({kHierarchy}, alias());
    return query_;
  }

 private:
  std::string alias() const {
    return !source_->alias.empty() ? source_->alias
           : source_->name.empty() ? "_rows"
                                   : source_->name.back();
  }

  TablePtr aliased_source() const {
    TableRef rows = *source_;
    rows.alias = alias();
    return share(std::move(rows));
  }

  std::string next_name() const { return fmt::format("_carried_{}", carried_.size()); }

  std::string carry(const std::string& column, const ExprPtr& of_root, const ExprPtr& of_child) {
    carried_.push_back(column);
    of_roots_.push_back(aliased(of_root, column));
    of_children_.push_back(aliased(of_child, column));
    return column;
  }

  ExprPtr with_pseudo_columns(const ExprPtr& value) {
    const ExprPtr result = substitute(value, [&](const ExprPtr& node) -> ExprPtr {
      const std::string column = next_name();
      if (is_level(*node)) return name(kLevel);
      if (is_call(*node, "connect_by_root") && node->args.size() == 1)
        return name(carry(column, node->args[0], name(kParent, column)));
      if (!is_call(*node, "sys_connect_by_path") || node->args.size() != 2) return nullptr;
      const ExprPtr step = infix(node->args[1], "||", node->args[0]);
      return name(carry(column, step, infix(name(kParent, column), "||", step)));
    });
    return aliased(result,
                   value->alias.empty() && is_level(*value) ? value->path[0] : value->alias);
  }

  ExprPtr without_carried(const ExprPtr& item) const {
    if (item->kind != ExprKind::Star) return item;
    StarOptions options = item->star ? *item->star : StarOptions();
    for (const auto& column : carried_) options.exclude.push_back({column});
    Expr copy = *item;
    copy.star = std::make_shared<const StarOptions>(std::move(options));
    return share(std::move(copy));
  }

  Query query_;
  TablePtr source_;
  ExprPtr clause_;
  Strings carried_;
  Exprs of_roots_;
  Exprs of_children_;
};

class HierarchyRewriter final : public Rewriter {
 public:
  QueryPtr query(const QueryPtr& node) override {
    QueryPtr result = Rewriter::query(node);
    const bool has_hierarchy = result->where && mentions(result->where, is_connect_by);
    return has_hierarchy ? share(Hierarchy(*result).as_recursion()) : result;
  }
};

}  // namespace

QueryPtr with_hierarchies_as_recursion(const QueryPtr& query) {
  return mentions(query, is_connect_by) ? HierarchyRewriter().query(query) : query;
}

}  // namespace ingot::sql
