#pragma once

#include <functional>

#include "plan/bind/bind.h"
#include "plan/build.h"
#include "sql/rewrite.h"

/// The binder's internals, shared by the files of this folder.
namespace ingot::plan::binding {

enum class Visibility {
  Always,
  /// One side of a USING column, which only a qualified name finds.
  WhenQualified,
};

struct NamedColumn {
  std::string table;
  std::string name;
  ColumnId id;
  Visibility visibility = Visibility::Always;
};
using NamedColumns = std::vector<NamedColumn>;

/// A plan, with the SQL names of its columns.
struct Bound {
  PlanPtr plan;
  NamedColumns names;
};

struct BoundCte {
  std::string name;
  /// Binds the CTE. Behind a pointer because it captures a copy of the scope, with all earlier
  /// CTEs.
  std::shared_ptr<const std::function<Bound()>> read;

  BoundCte(std::string name, std::function<Bound()> read)
      : name(std::move(name)),
        read(std::make_shared<const std::function<Bound()>>(std::move(read))) {}
};

/// The names that an expression can use. Lookup tries this scope first, and then `outer`.
struct Scope {
  const Scope* outer = nullptr;
  NamedColumns columns;
  std::vector<BoundCte> ctes;
  /// Aliased select items, which are used when no column has the name.
  std::vector<std::pair<std::string, ExprPtr>> aliases;
  Strings lambda_parameters;

  /// The last of `aliases` with that name, or null.
  ExprPtr aliased_item(const Strings& path) const;
};

const NamedColumn* find_column(const NamedColumns& columns, std::string_view table,
                               std::string_view name);
/// A query's result as the table `alias`. Its columns get new ids, so that two uses of one query
/// can be joined.
Bound as_table(const Bound& query, const std::string& alias, const Strings& column_aliases);
Columns ids_of(const NamedColumns& names);

/// Turns the tree of one query into a plan.
class Binder {
 public:
  explicit Binder(const Inspector* inspector) : inspector(inspector) {}

  /// May be null.
  const Inspector* const inspector;

  /// Binds a query. The plan has exactly the result's columns, in order.
  Bound query(const sql::Query& node, const Scope* outer);
  Bound table(const sql::TableRef& node, const Scope& scope);

  /// Replaces names with columns. Binds each subquery, and leaves in its place an id for `lift`.
  ExprPtr resolve(const ExprPtr& value, const Scope& scope);
  /// Moves the subqueries of `value` into Dependent nodes on top of `plan`, and returns `value` in
  /// terms of their columns.
  ExprPtr lift(const ExprPtr& value, PlanPtr& plan);
  /// The resolved subquery, with `map` applied wherever it uses an enclosing query's aggregates.
  ExprPtr with_outer_aggregates(const ExprPtr& subquery, const sql::ExprMap& map);
  /// The column with the value of `value`, which is added to `plan` if necessary.
  ColumnId as_column(const ExprPtr& value, PlanPtr& plan);
  PlanPtr where(PlanPtr plan, const ExprPtr& condition);
  /// Throws if a subquery had an ORDER BY. Called for operators that would depend on that order,
  /// which plans do not preserve.
  void require_no_inherited_order() const;

  PlanPtr limit(PlanPtr plan, const sql::Query& node, sql::Ordering order);

 private:
  /// As a condition, a subquery's NULL acts as false; as a value, the two must be told apart.
  enum class Use { AsValue, AsCondition };

  BoundCte cte(const sql::Cte& node, const Scope& scope);
  Bound recursion(const sql::Cte& node, const Scope& scope);
  Bound set_operation(const sql::Query& node, const Scope& scope);
  Bound generated(const sql::TableRef& node, const Scope& scope);
  Bound join(const sql::TableRef& node, const Scope& scope);
  PlanPtr join_plans(const sql::TableRef& node, const PlanPtr& left, const PlanPtr& right,
                     const Exprs& conditions);
  Bound pivot(const sql::TableRef& node, const Scope& scope);
  Bound unpivot(const sql::TableRef& node, const Scope& scope);

  ExprPtr dependent(const ExprPtr& value, PlanPtr& plan, Use use);

  Plans subqueries_;
  bool saw_order_ = false;
};

/// The items that a select item stands for, if it is a `*` or has `COLUMNS(...)`; otherwise itself.
Exprs expand_stars(const Binder& binder, const ExprPtr& item, const Bound& from);
/// DuckDB parses ORDER BY ALL as ORDER BY COLUMNS(*).
bool is_order_by_all(const sql::Expr& term);

/// Replaces COLLATE in a comparison, or in a call's order or partition, with the function that
/// DuckDB would apply.
ExprPtr without_collations(const ExprPtr& node);
/// Like `without_collations`, for a term of ORDER BY.
ExprPtr collated_sort_key(const ExprPtr& term);

Bound bind_select(Binder& binder, const sql::Query& node, const Scope& scope);

/// Each of these three adds operators to `plan`, and rewrites `values` to read their columns.
void bind_aggregates(Binder& binder, PlanPtr& plan, const Exprs& groups,
                     const std::vector<std::vector<size_t>>& sets,
                     const std::vector<ExprPtr*>& values);
void bind_windows(Binder& binder, PlanPtr& plan, const std::vector<ExprPtr*>& values);
void bind_unnests(Binder& binder, PlanPtr& plan, const std::vector<ExprPtr*>& values);

}  // namespace ingot::plan::binding
