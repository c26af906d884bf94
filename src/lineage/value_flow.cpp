#include "lineage/value_flow.h"

#include "base/ranges.h"
#include "base/restorer.h"
#include "engine/stored_names.h"
#include "plan/to_query.h"
#include "sql/build.h"
#include "sql/statements/statement.h"

namespace ingot::lineage {
namespace {

using sql::ExprKind;
using sql::TableKind;
using Relations = std::vector<Flows>;

Sources united(Sources all, const Sources& more) {
  all.insert(more.begin(), more.end());
  return all;
}

Sources everything_in(const Flows& flows) {
  Sources all = flows.others.value_or(Sources());
  for (const auto& column : flows.columns) all = united(all, column.sources);
  return all;
}

const Flows::Column* column_named(const Flows& flows, const std::string& name) {
  const auto found = std::ranges::find_if(
      flows.columns, [&](const auto& column) { return same_name(column.name, name); });
  return found == flows.columns.end() ? nullptr : &*found;
}

Flows with_names(Flows flows, const std::string& alias, const Strings& names) {
  if (!alias.empty()) flows.alias = alias;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i == flows.columns.size()) flows.columns.push_back({"", flows.others.value_or(Sources())});
    flows.columns[i].name = names[i];
  }
  return flows;
}

// A contract's verdict on a row only sends it to the table or to the quarantine, as a filter would.
bool is_row_status(const sql::Expr& name) {
  return is_one_of(name.path.back(), "_ingot_fate _ingot_is_bad");
}

/// Resolves names through a query's scopes, and collects the source columns of each value.
class FlowFinder {
 public:
  explicit FlowFinder(const FlowContext& context) : context_(context) {}

  Flows of_query(const sql::Query& query) {
    const auto outer_ctes = ctes_;
    for (const sql::Cte& cte : query.ctes) define(cte);
    Flows flows = query.kind == sql::QueryKind::Select ? of_select(query) : of_set_operation(query);
    ctes_ = outer_ctes;
    return flows;
  }

 private:
  // In a recursion, a value may move by one column in each round.
  void define(const sql::Cte& cte) {
    const auto store = [&](const sql::Query& query) {
      Flows flows = with_names(of_query(query), cte.name, cte.columns);
      return (ctes_[lower(cte.name)] = std::move(flows)).columns.size();
    };
    const bool recurs = cte.recursive && cte.query->left;
    const size_t width = store(recurs ? *cte.query->left : *cte.query);
    for (size_t round = 0; recurs && round < width; ++round) store(*cte.query);
  }

  Flows of_set_operation(const sql::Query& query) {
    Flows left = of_query(*query.left);
    if (query.kind == sql::QueryKind::Except) return left;
    const Flows right = of_query(*query.right);
    for (size_t i = 0; i < right.columns.size(); ++i) {
      const Flows::Column* named = column_named(left, right.columns[i].name);
      const size_t at = query.kind != sql::QueryKind::UnionByName ? i
                        : named ? static_cast<size_t>(named - left.columns.data())
                                : left.columns.size();
      if (at >= left.columns.size()) left.columns.push_back({right.columns[i].name});
      Sources& sources = left.columns[std::min(at, left.columns.size() - 1)].sources;
      sources = united(sources, right.columns[i].sources);
    }
    if (right.others) left.others = united(*right.others, left.others.value_or(Sources()));
    return left;
  }

  Flows of_select(const sql::Query& query) {
    // An item may use the alias of an earlier one, where no column has that name.
    const Restorer own(merged_, decltype(merged_)());
    scopes_.push_back({Flows()});
    scopes_.emplace_back();
    if (query.from) enter(*query.from);
    Flows flows;
    for (const auto& item : query.items) {
      if (item->kind == ExprKind::Star) {
        expand(*item, flows);
        continue;
      }
      const std::string name = !item->alias.empty()             ? item->alias
                               : item->kind == ExprKind::Name   ? item->path.back()
                               : item->kind == ExprKind::Column ? plan::column_name(item->id)
                                                                : "";
      flows.columns.push_back({name, of_value(*item)});
      scopes_[scopes_.size() - 2][0].columns.push_back(flows.columns.back());
    }
    scopes_.resize(scopes_.size() - 2);
    return flows;
  }

  void expand(const sql::Expr& star, Flows& flows) {
    const sql::StarOptions options = star.star ? *star.star : sql::StarOptions();
    for (const Flows& relation : Relations(scopes_.back())) {
      if (!star.path.empty() && !same_name(star.path.back(), relation.alias)) continue;
      if (relation.others)
        flows.others = united(*relation.others, flows.others.value_or(Sources()));
      if (relation.pipe != 0) flows.pipe = relation.pipe;
      for (Flows::Column column : relation.columns) {
        const auto is_it = [&](const Strings& path) {
          return same_name(path.back(), column.name) &&
                 (path.size() == 1 || same_name(path[0], relation.alias));
        };
        const bool is_merged =
            star.path.empty() && contains(merged_, std::pair(relation.alias, lower(column.name)));
        if (is_merged || std::ranges::any_of(options.exclude, is_it)) continue;
        for (const auto& replacement : star.args) {
          if (same_name(replacement->alias, column.name)) column.sources = of_value(*replacement);
        }
        const auto renamed = std::ranges::find_if(
            options.rename, [&](const auto& entry) { return is_it(entry.first); });
        if (renamed != options.rename.end()) column.name = renamed->second;
        flows.columns.push_back(std::move(column));
      }
    }
  }

  // Adds the item's relations to the innermost scope, where later items may read them.
  void enter(const sql::TableRef& item) {
    if (item.kind != TableKind::Join) {
      Flows flows = with_names(of_table(item), item.alias, item.column_aliases);
      return scopes_.back().push_back(std::move(flows));
    }
    const size_t start = scopes_.back().size();
    enter(*item.left);
    const size_t middle = scopes_.back().size();
    enter(*item.right);
    Relations& scope = scopes_.back();
    if (item.join == sql::JoinKind::Semi || item.join == sql::JoinKind::Anti)
      return scope.resize(middle);
    for (size_t right = middle; right < scope.size(); ++right) {
      for (size_t left = start; left < middle; ++left)
        merge_shared_columns(item, scope[left], scope[right]);
    }
  }

  void merge_shared_columns(const sql::TableRef& join, Flows& left, const Flows& right) {
    for (auto& column : left.columns) {
      const Flows::Column* namesake = column_named(right, column.name);
      if (!namesake ||
          (join.match != sql::JoinMatch::Natural && !find_name(join.using_columns, column.name)))
        continue;
      merged_.emplace(right.alias, lower(column.name));
      if (join.join == sql::JoinKind::Right || join.join == sql::JoinKind::Full)
        column.sources = united(column.sources, namesake->sources);
    }
  }

  Flows of_table(const sql::TableRef& item) {
    switch (item.kind) {
      case TableKind::Named: return of_name(item.name);
      case TableKind::Stored: {
        const Restorer inside(stored_table_, item.table);
        return of_query(*item.query);
      }
      case TableKind::Subquery: return of_query(*item.query);
      case TableKind::Function: return {item.function->text, {}, of_value(*item.function)};
      case TableKind::Pivot: return of_pivot(item);
      case TableKind::Values: return of_values(item.rows);
      default: return {.others = Sources()};
    }
  }

  Flows of_values(const std::vector<sql::Exprs>& rows) {
    Flows flows;
    for (const auto& row : rows) {
      flows.columns.resize(row.size());
      for (size_t i = 0; i < row.size(); ++i)
        flows.columns[i].sources = united(flows.columns[i].sources, of_value(*row[i]));
    }
    return flows;
  }

  Flows of_name(const Strings& name) const {
    if (name.size() == 1 && ctes_.contains(lower(name[0]))) return ctes_.at(lower(name[0]));
    if (name == Strings{sql::kFiles}) return {name[0], {}, Sources(), context_.pipe};
    Flows flows{name.back()};
    for (const catalog::ObjectId id : context_.tables) {
      const auto& shared = context_.catalog.storage(id).shared;
      const catalog::ObjectId backing = shared ? shared->table : id;
      if (name != engine::live_table(backing) && name != engine::removed_table(backing)) continue;
      if (stored_table_ != 0 && stored_table_ != id) continue;
      for (const auto& column : context_.catalog.get(id).columns)
        flows.columns.push_back({engine::stored_name(column.id), {{id, column.name}}});
    }
    if (flows.columns.empty()) flows.others.emplace();
    return flows;
  }

  Flows of_pivot(const sql::TableRef& item) {
    scopes_.emplace_back();
    enter(*item.left);
    sql::Exprs values = item.pivot->aggregates;
    for (const auto& axis : item.pivot->axes) {
      for (const auto& entry : axis.entries) append(values, entry.values);
    }
    Flows flows{.others = Sources()};
    for (const auto& value : values)
      flows.others =
          united(*flows.others, item.pivot->aggregates.empty() && value->kind == ExprKind::String
                                    ? of_path({value->text})
                                    : of_value(*value));
    for (const Flows& relation : scopes_.back()) append(flows.columns, relation.columns);
    for (const auto& axis : item.pivot->axes) {
      for (const auto& name : axis.name_columns) flows.columns.push_back({name});
    }
    scopes_.pop_back();
    return flows;
  }

  Sources of_value(const sql::Expr& value) {
    switch (value.kind) {
      case ExprKind::Name: return is_row_status(value) ? Sources() : of_path(value.path);
      case ExprKind::Column: return of_path({plan::column_name(value.id)});
      case ExprKind::Position: return of_position(static_cast<size_t>(value.id));
      case ExprKind::Exists: return {};
      case ExprKind::Star: {
        Flows flows;
        expand(value, flows);
        return everything_in(flows);
      }
      default: break;
    }
    if (context_.following == Following::RevealedValues && sql::is_call(value, "count")) return {};
    if (context_.following == Following::Copies && value.kind == ExprKind::Case)
      return of_branches(value.args);
    if (value.kind == ExprKind::Lambda) scopes_.push_back({with_names({}, "", value.path)});
    Sources sources = value.query ? everything_in(of_query(*value.query)) : Sources();
    for (const auto& argument : value.args) sources = united(sources, of_value(*argument));
    if (value.kind == ExprKind::Lambda) scopes_.pop_back();
    const bool is_copy = value.kind == ExprKind::Cast || sql::is_call(value, "coalesce");
    if (context_.following == Following::Copies && !is_copy && !sources.empty()) sources.emplace();
    return sources;
  }

  // The parts of a CASE are pairs of a condition and a result, and perhaps a last result.
  Sources of_branches(const sql::Exprs& parts) {
    Sources sources;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (i % 2 == 1 || i + 1 == parts.size()) sources = united(sources, of_value(*parts[i]));
    }
    return sources;
  }

  Sources of_position(size_t position) const {
    for (const Flows& relation : scopes_.back()) {
      if (relation.pipe != 0) return {{relation.pipe, "$" + std::to_string(position)}};
      if (position <= relation.columns.size()) return relation.columns.at(position - 1).sources;
      position -= relation.columns.size();
    }
    return {};
  }

  // A path is table.column, or column.field, or a table as a struct.
  static std::optional<Sources> known_in(const Relations& scope, const Strings& path) {
    for (const Flows& relation : scope) {
      if (path.size() == 1 || !same_name(relation.alias, path[0])) continue;
      if (const auto* column = column_named(relation, path[1])) return column->sources;
      return relation.pipe != 0 ? Sources{{relation.pipe, path[1]}}
                                : relation.others.value_or(Sources());
    }
    for (const Flows& relation : scope) {
      if (const auto* column = column_named(relation, path[0])) return column->sources;
    }
    for (const Flows& relation : scope) {
      if (same_name(relation.alias, path[0])) return everything_in(relation);
    }
    return std::nullopt;
  }

  Sources of_path(const Strings& path) const {
    Sources possible;
    for (const Relations& scope : scopes_ | std::views::reverse) {
      if (const auto sources = known_in(scope, path)) return united(possible, *sources);
      for (const Flows& relation : scope) {
        if (relation.pipe != 0) possible.insert({relation.pipe, path[0]});
        if (relation.others) possible = united(possible, *relation.others);
      }
    }
    return possible;
  }

  const FlowContext& context_;
  std::map<std::string, Flows> ctes_;
  /// The relations that a name may be of, the innermost last.
  std::vector<Relations> scopes_;
  /// The right sides' columns of USING, by their relation's alias, which * gives only once.
  std::set<std::pair<std::string, std::string>> merged_;
  /// The table whose own query is being followed.
  catalog::ObjectId stored_table_ = 0;
};

}  // namespace

Sources Flows::at(size_t position, size_t width, const std::string& name) const {
  if (!others && columns.size() == width) return columns[position].sources;
  if (const Column* column = column_named(*this, name)) return column->sources;
  return pipe != 0 ? Sources{{pipe, name}} : others.value_or(everything_in(*this));
}

Flows flows_of(const sql::QueryPtr& query, const FlowContext& context) {
  return FlowFinder(context).of_query(*query);
}

}  // namespace ingot::lineage
