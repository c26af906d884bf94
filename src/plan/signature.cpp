#include "plan/signature.h"

#include "base/ranges.h"
#include "plan/build.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::plan {
namespace {

using ColumnHashes = std::map<ColumnId, std::string>;

std::string hash_of(const Strings& parts) { return stable_hash(join(parts, "\n")); }

std::string hash_of_set(Strings parts) {
  std::ranges::sort(parts);
  return hash_of(parts);
}

sql::ExprMap naming_by(const ColumnHashes& columns) {
  return [&columns](const ExprPtr& value) {
    return sql::substitute(value, [&](const ExprPtr& part) {
      return is_column(part) ? sql::name(columns.at(part->id)) : nullptr;
    });
  };
}

std::string value_hash(const ExprPtr& value, const ColumnHashes& columns) {
  if (!value) return "";
  if (is_column(value)) return columns.at(value->id);
  return stable_hash(sql::to_sql(sql::aliased(naming_by(columns)(value), "")));
}

Strings value_hashes(const Exprs& values, const ColumnHashes& columns) {
  return mapped(values, [&](const ExprPtr& value) { return value_hash(value, columns); });
}

Strings in_column_order(const Columns& order, const Hashes& hashes) {
  return mapped(order, [&](ColumnId column) { return hashes.columns.at(column); });
}

// The scope of a subquery. Its enclosing query's hashes are marked, to differ from equal ones of
// its own.
ColumnHashes enclosed_by(const ColumnHashes& columns, ColumnHashes outer) {
  for (const auto& [column, hash] : columns) outer[column] = hash;
  for (auto& [column, hash] : outer) hash = hash_of({"outer", hash});
  return outer;
}

std::string limit_hash(const Limit& limit, const ColumnHashes& columns) {
  Strings parts{value_hash(limit.count, columns), value_hash(limit.skip, columns),
                limit.is_percent ? "percent" : "rows"};
  for (const auto& [value, direction, nulls] : limit.order)
    parts.push_back(fmt::format("{} {} {}", value_hash(value, columns), static_cast<int>(direction),
                                static_cast<int>(nulls)));
  return hash_of(parts);
}

}  // namespace

Hashes Hasher::of(const PlanPtr& node) {
  const Hashes untyped = visit(node, {});
  Hashes typed{hash_of({salt_, untyped.rows})};
  for (const ColumnId column : node->columns) {
    const auto type = plan_.types.find(column);
    typed.columns[column] =
        hash_of({untyped.columns.at(column), type == plan_.types.end() ? "" : type->second.name()});
  }
  return typed;
}

Hashes Hasher::visit(const PlanPtr& node, const Scope& outer) {
  const bool is_closed = !node->is_correlated();
  if (is_closed && known_.contains(node)) return known_.at(node);
  const Scope scope = is_closed ? Scope() : outer;
  Hashes hashes = node->inputs.empty()                            ? of_leaf(*node, scope)
                  : node->as<InnerJoin>() || node->as<SideJoin>() ? of_join(*node, scope)
                  : node->as<Union>() || node->as<Recursion>()    ? of_positional(*node, scope)
                  : node->as<Dependent>()                         ? of_dependent(*node, scope)
                                                                  : of_unary(*node, scope);
  if (is_closed) known_[node] = hashes;
  return hashes;
}

Hashes Hasher::of_leaf(const Plan& node, const Scope& outer) {
  if (node.as<Scan>()) return of_scan_(node);
  Hashes hashes{std::to_string(node.op.index())};
  if (const auto* scan = node.as<StageScan>()) {
    const PlanPtr& body = plan_.stages.at(scan->stage).body;
    const Hashes stored = visit(body, {});
    hashes.rows = stored.rows;
    for (size_t i = 0; i < node.columns.size(); ++i)
      hashes.columns[node.columns[i]] = stored.columns.at(body->columns.at(i));
    return hashes;
  }
  if (const auto* work = node.as<WorkTable>()) hashes.rows += outer.at(work->id);
  if (node.as<Generate>() && node.as<Generate>()->source) {
    sql::TableRef source = *std::get<Generate>(map_expressions(node.op, naming_by(outer))).source;
    source.alias.clear();
    source.column_aliases.clear();
    hashes.rows = stable_hash(sql::print(sql::select({sql::star()}, sql::share(source))).text());
  }
  for (size_t i = 0; i < node.columns.size(); ++i)
    hashes.columns[node.columns[i]] = hash_of({hashes.rows, std::to_string(i)});
  return hashes;
}

// A column is marked with its side, as the sides of a self-join have equal hashes.
Hashes Hasher::of_join(const Plan& node, const Scope& outer) {
  Strings parts{std::to_string(node.op.index())};
  if (const auto* side = node.as<SideJoin>())
    parts.push_back(
        fmt::format("{} {}", static_cast<int>(side->kind), static_cast<int>(side->pairing)));
  Hashes hashes;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const bool is_lateral = i > 0 && node.inputs[i]->is_correlated();
    const Hashes input =
        visit(node.inputs[i], is_lateral ? enclosed_by(hashes.columns, outer) : outer);
    parts.push_back(input.rows);
    for (const ColumnId column : node.inputs[i]->columns)
      hashes.columns[column] = hash_of({"side", std::to_string(i), input.columns.at(column)});
  }
  Scope seen = hashes.columns;
  seen.insert(outer.begin(), outer.end());
  hashes.rows = hash_of(concatenated(parts, {hash_of_set(value_hashes(expressions(node), seen))}));
  return hashes;
}

// For a Union or a Recursion. Any column of a recursion may affect its rows, so all go into their
// hash.
Hashes Hasher::of_positional(const Plan& node, Scope outer) {
  const auto* recursion = node.as<Recursion>();
  Strings rows{std::to_string(node.op.index())};
  if (recursion) {
    outer = enclosed_by({}, outer);
    outer[recursion->id] = "work";
    rows.push_back(std::to_string(static_cast<int>(recursion->duplicates)));
  }
  std::vector<Strings> columns(node.columns.size(), {"branches"});
  for (const PlanPtr& input : node.inputs) {
    const Hashes branch = visit(input, outer);
    const Strings values = in_column_order(input->columns, branch);
    rows.push_back(branch.rows);
    if (recursion) append(rows, values);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(values.at(i));
  }
  Hashes hashes{hash_of(rows)};
  for (size_t i = 0; i < columns.size(); ++i) hashes.columns[node.columns[i]] = hash_of(columns[i]);
  return hashes;
}

Hashes Hasher::of_dependent(const Plan& node, const Scope& outer) {
  Hashes hashes = visit(node.input(), outer);
  Scope seen = hashes.columns;
  seen.insert(outer.begin(), outer.end());
  Strings parts{value_hash(node.as<Dependent>()->value, seen)};
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    const Hashes subquery = visit(node.inputs[i], enclosed_by(hashes.columns, outer));
    parts.push_back(subquery.rows);
    append(parts, in_column_order(node.inputs[i]->columns, subquery));
  }
  hashes.columns[own_columns(node).at(0)] = hash_of(parts);
  return hashes;
}

// Projections and windows keep the rows. A value that depends on other rows includes their hash.
Hashes Hasher::of_unary(const Plan& node, const Scope& outer) {
  Hashes hashes = visit(node.input(), outer);
  Scope seen = hashes.columns;
  seen.insert(outer.begin(), outer.end());
  const Strings values = value_hashes(expressions(node), seen);
  std::string context = hash_of({std::to_string(node.op.index()), hashes.rows});
  if (const auto* grouped = node.as<Aggregate>()) {
    context = hash_of({context, hash_of_set(value_hashes(references(grouped->keys), seen))});
  } else if (const auto* limit = node.as<Limit>()) {
    context = hash_of({context, limit_hash(*limit, seen)});
  } else if (const auto* window = node.as<Window>()) {
    context = hash_of({context, hash_of_set(value_hashes(references(window->partition), seen))});
  } else {
    context = hash_of({context, hash_of_set(values)});
  }
  if (!node.as<Project>() && !node.as<Window>()) hashes.rows = context;
  const Columns own = own_columns(node);
  const size_t first = own.size() - std::min(own.size(), values.size());
  for (size_t i = first; i < own.size(); ++i)
    hashes.columns[own[i]] = node.as<Project>() ? values[i] : hash_of({context, values[i - first]});
  std::erase_if(hashes.columns,
                [&](const auto& entry) { return !contains(node.columns, entry.first); });
  return hashes;
}

}  // namespace ingot::plan
