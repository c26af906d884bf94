#include "plan/to_query.h"

#include "base/ranges.h"
#include "plan/build.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::plan {
namespace {

using sql::Query;

Strings names_of(const Columns& columns) { return mapped(columns, column_name); }

Exprs named(const Exprs& values, const Columns& columns) {
  Exprs items;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool keeps_name = is_column(values[i]) && values[i]->id == columns[i];
    items.push_back(sql::aliased(values[i], keeps_name ? "" : column_name(columns[i])));
  }
  return items;
}

// The select list: the columns that the node passes through, then `values` as its own columns.
Exprs items_of(const Plan& plan, const Exprs& values) {
  const Columns passed(plan.columns.begin(), plan.columns.end() - std::ssize(values));
  Exprs items = named(concatenated(references(passed), values), plan.columns);
  if (items.empty()) items.push_back(sql::aliased(sql::boolean(true), "_row"));
  return items;
}

sql::TablePtr as_table(const PlanPtr& plan);

sql::TablePtr join_of(const Plan& plan, const SideJoin& join) {
  sql::TableRef ref = *sql::joined(join.kind, as_table(plan.inputs[0]), as_table(plan.inputs[1]),
                                   sql::all_of(join.conditions));
  if (join.pairing == Pairing::AsOf) ref.match = sql::JoinMatch::AsOf;
  return sql::share(std::move(ref));
}

sql::TablePtr as_table(const PlanPtr& plan) {
  const auto* relation = plan->as<Relation>();
  if (relation && relation->batch_id != 0)
    return sql::row_batch(relation->batch_id, "_" + column_name(new_column()),
                          names_of(plan->columns));
  if (relation && relation->name[0] == "temp" && relation->names == names_of(plan->columns)) {
    return sql::table(relation->name, "_" + column_name(new_column()));
  }
  const sql::TablePtr rows = sql::subquery(to_query(plan));
  // DuckDB 2.0.0 cannot plan a long IN list that it has pushed to just under a union. The extra
  // projection stops the conditions that would end up there.
  return plan->as<Union>() ? sql::subquery(sql::select(items_of(*plan, {}), rows)) : rows;
}

/// The call, if `plan` is just one UNNEST table function, perhaps renamed; otherwise null.
ExprPtr lone_unnest(const PlanPtr& plan) {
  if (plan->columns.size() != 1) return nullptr;
  if (const auto* project = plan->as<Project>())
    return project->values.size() == 1 && is_column(project->values[0]) &&
                   contains(plan->input()->columns, project->values[0]->id)
               ? lone_unnest(plan->input())
               : nullptr;
  const auto* generate = plan->as<Generate>();
  const ExprPtr call = generate && generate->source ? generate->source->function : nullptr;
  return call && sql::is_call(*call, "unnest") && call->args.size() == 1 ? call : nullptr;
}

// A lateral UNNEST moves to the select list, where it needs no join.
sql::TablePtr side_join_of(const Plan& plan, const SideJoin& join) {
  const bool is_plain = join.pairing == Pairing::Lateral && join.kind == sql::JoinKind::Inner &&
                        join.conditions.empty();
  const ExprPtr call = is_plain ? lone_unnest(plan.inputs[1]) : nullptr;
  if (!call) return join_of(plan, join);
  return as_table(make(Expand{{call}}, {plan.inputs[0]}, plan.inputs[1]->columns));
}

// The FROM and WHERE clauses that yield a plan's rows. Filters and joins share one SELECT, because
// fewer nested queries bind faster.
Query source_of(const PlanPtr& plan) {
  Query query;
  Exprs conditions;
  if (const auto* filtered = plan->as<Filter>()) {
    query = source_of(plan->input());
    conditions = concatenated(sql::conjuncts(query.where), filtered->conditions);
  } else if (const auto* join = plan->as<InnerJoin>()) {
    for (const auto& input : plan->inputs) {
      query.from = query.from
                       ? sql::joined(sql::JoinKind::Inner, query.from, as_table(input), nullptr)
                       : as_table(input);
    }
    conditions = join->conditions;
  } else if (const auto* side = plan->as<SideJoin>()) {
    query.from = side_join_of(*plan, *side);
  } else {
    query.from = as_table(plan);
  }
  query.where = conditions.empty() ? nullptr : sql::all_of(conditions);
  return query;
}

/// The visitor that builds the query for one node.
struct Lowering {
  const PlanPtr& plan;

  Query over_input(const Exprs& values) const {
    Query query = source_of(plan->input());
    query.items = items_of(*plan, values);
    return query;
  }

  Query as_source() const {
    Query query = source_of(plan);
    query.items = items_of(*plan, {});
    return query;
  }

  Query reading(Strings table, const Strings& names) const {
    const Exprs values =
        mapped(names, [](const std::string& name) { return sql::name("_t", name); });
    return *sql::select(items_of(*plan, values), sql::table(std::move(table), "_t"));
  }

  static Strings work_columns(size_t count) {
    Strings names;
    for (size_t i = 0; i < count; ++i) names.push_back("f" + std::to_string(i));
    return names;
  }

  Query operator()(const Relation& relation) const {
    return relation.batch_id != 0 ? as_source() : reading(relation.name, relation.names);
  }

  Query operator()(const WorkTable& work) const {
    return reading({"r" + std::to_string(work.id)}, work_columns(plan->columns.size()));
  }

  Query operator()(const Generate& generate) const {
    if (!generate.source) return *sql::select(items_of(*plan, {}));
    sql::TableRef source = *generate.source;
    source.alias = "_t";
    source.column_aliases = names_of(plan->columns);
    return *sql::select(items_of(*plan, {}), sql::share(std::move(source)));
  }

  Query operator()(const Filter& /*op*/) const { return as_source(); }
  Query operator()(const InnerJoin& /*op*/) const { return as_source(); }
  Query operator()(const SideJoin& /*op*/) const { return as_source(); }
  Query operator()(const Project& op) const { return over_input(op.values); }
  Query operator()(const Expand& op) const { return over_input(op.values); }
  Query operator()(const Window& op) const { return over_input(op.calls); }

  Query operator()(const Dependent& op) const {
    return over_input({sql::substitute(op.value, [&](const ExprPtr& node) -> ExprPtr {
      if (node->kind != sql::ExprKind::Scalar && node->kind != sql::ExprKind::Exists)
        return nullptr;
      return sql::share(
          sql::Expr{.kind = node->kind, .query = to_query(plan->inputs.at(node->id))});
    })});
  }

  Query operator()(const Union& /*op*/) const {
    const auto branch = [&](const PlanPtr& input) {
      return to_query(renamed(input, plan->columns));
    };
    return *sql::union_all(mapped(plan->inputs, branch));
  }

  Query operator()(const Aggregate& op) const {
    Query query = over_input(op.calls);
    query.group_by = references(op.keys);
    if (plan->columns.empty()) query.items = {sql::call("count_star")};
    return query;
  }

  Query operator()(const Limit& op) const {
    Query query = over_input({});
    query.order = op.order;
    query.limit = op.count;
    query.skip = op.skip;
    query.limit_is_percent = op.is_percent;
    return query;
  }

  Query operator()(const Recursion& op) const {
    const Query body{.kind = sql::QueryKind::Union,
                     .left = to_query(plan->inputs[0]),
                     .right = to_query(plan->inputs[1]),
                     .duplicates = op.duplicates};
    Query query = (*this)(WorkTable{op.id});
    query.ctes.push_back({.name = query.from->name[0],
                          .columns = work_columns(plan->columns.size()),
                          .query = sql::share(body),
                          .recursive = true});
    return query;
  }

  template <typename Input>
  Query operator()(const Input& /*op*/) const {
    throw internal_error("a plan's input was not given a version");
  }
};

}  // namespace

std::string column_name(ColumnId column) { return "c" + std::to_string(column); }

sql::QueryPtr to_query(const PlanPtr& plan) {
  return sql::share(std::visit(Lowering{plan}, plan->op));
}

sql::QueryPtr to_query_with_ctes(const PlanPtr& root) {
  const Plans shared = Sharing::of(root).nodes;
  if (shared.empty()) return to_query(root);
  std::vector<sql::Cte> ctes;
  const PlanPtr rest = replaced(root, shared, [&](const PlanPtr& node) {
    ctes.push_back({.name = "_" + column_name(new_column()),
                    .query = to_query(node),
                    .materialization = sql::Materialization::Always});
    return make(Relation{{ctes.back().name}, names_of(node->columns)}, {}, node->columns);
  });
  Query query = *sql::select({sql::star()}, sql::subquery(to_query(rest)));
  query.ctes = std::move(ctes);
  return sql::share(std::move(query));
}

}  // namespace ingot::plan
