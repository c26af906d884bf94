#pragma once

#include <map>
#include <set>
#include <variant>

#include "base/type.h"
#include "sql/tree.h"

/// Relational operators over bags of rows. Nodes are shared and never change once built.
namespace ingot::plan {

using sql::ExprPtr;
using sql::Exprs;

/// Unique in the process. A column keeps its id through operators that pass it on.
using ColumnId = int64_t;
using Columns = std::vector<ColumnId>;
using ColumnSet = std::set<ColumnId>;
using ColumnTypes = std::map<ColumnId, Type>;

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;
using Plans = std::vector<PlanPtr>;

/// Inputs: what a refresh reads at its old or its new frontier.
struct Scan {
  int64_t table;
  std::vector<int> stored_columns;
};
struct StageScan {
  size_t stage;
};
struct ClockScan {};

/// A table of the engine. `names` are its own names for the plan's columns.
struct Relation {
  Strings name;
  Strings names;
  int64_t rows = 0;
  /// For rows in memory: their duck::OpenHeld.
  int64_t held = 0;
};
/// VALUES or a table function; one empty row if there is no `source`.
struct Generate {
  sql::TablePtr source;
};
struct Filter {
  Exprs conditions;
};
struct Project {
  Exprs values;
};
/// Adds columns that unnest lists side by side.
struct Expand {
  Exprs values;
};
/// Of any number of inputs.
struct InnerJoin {
  Exprs conditions;
};

enum class Pairing {
  Plain,
  /// The right input reads columns of the left.
  Lateral,
  /// Only the nearest right row, by the one inequality.
  AsOf,
};

/// A join that decides each left row's result by itself: Left, Semi, Anti, or a paired Inner.
struct SideJoin {
  sql::JoinKind kind;
  Pairing pairing = Pairing::Plain;
  Exprs conditions;
};
/// Adds a column to the first input. The subqueries in `value` name the other inputs by index.
struct Dependent {
  ExprPtr value;
};
/// UNION ALL, by position.
struct Union {};
struct Aggregate {
  Columns keys;
  Exprs calls;
};
/// Adds window functions that share a partition and an order.
struct Window {
  Columns partition;
  Exprs calls;
};
struct Limit {
  sql::Ordering order;
  ExprPtr count;
  ExprPtr skip;
  bool is_percent = false;
};
/// Repeats the second input, which reads the WorkTable `id`, starting from the first.
struct Recursion {
  ColumnId id;
  sql::Duplicates duplicates;
};
struct WorkTable {
  ColumnId id;
};

/// Stored fingerprints hold the position of each, so a new one goes last.
using Operator =
    std::variant<Scan, StageScan, ClockScan, Relation, Generate, Filter, Project, Expand, InnerJoin,
                 SideJoin, Dependent, Union, Aggregate, Window, Limit, Recursion, WorkTable>;

struct Plan {
  Operator op;
  Plans inputs;
  Columns columns;
  /// What it reads from enclosing queries.
  ColumnSet outer;

  template <typename Op>
  const Op* as() const {
    return std::get_if<Op>(&op);
  }
  const PlanPtr& input() const { return inputs.at(0); }
  bool is_correlated() const { return !outer.empty(); }
};

}  // namespace ingot::plan
