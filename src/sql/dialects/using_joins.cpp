#include "sql/dialects/using_joins.h"

#include <map>
#include <utility>

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/dialects/query_parts.h"
#include "sql/functions.h"
#include "sql/rewrite.h"
#include "sql/types/type_members.h"

namespace ingot::sql::dialects {
namespace {

/// Larger than the ids of expressions' type probes.
constexpr int kFirstTableProbe = 1 << 25;

/// The columns of each table that is joined, by the table as it is written.
using JoinedTables = std::map<const TableRef*, Fields>;

bool has_join_by_name(const TablePtr& from) {
  return from && from->kind == TableKind::Join &&
         (from->match == JoinMatch::Natural || !from->using_columns.empty() ||
          has_join_by_name(from->left) || has_join_by_name(from->right));
}

// Empty for a subquery that has no alias.
std::string qualifier_of(const TableRef& table) {
  if (!table.alias.empty()) return table.alias;
  if (table.kind == TableKind::Named) return table.name.back();
  return table.function ? table.function->text : "";
}

enum class Probed { BesideJoinsByName, All };

/// Makes tables report their columns, as the fields of a struct.
class TableProbes final : public Rewriter {
 public:
  explicit TableProbes(Probed which) : which_(which) {}

  std::vector<const TableRef*> tables;

  TablePtr table(const TablePtr& node) override {
    const TablePtr result = node->translated ? node : Rewriter::table(node);
    if (which_ == Probed::All)
      return node->kind == TableKind::Join ? as_left_join(result) : probed(*node, result);
    return has_join_by_name(node) ? with_probes(*node, result, true) : result;
  }

 private:
  // DuckDB cannot merge the keys of a FULL JOIN if their types differ, and would stop probing
  // there.
  static TablePtr as_left_join(const TablePtr& node) {
    TableRef join = *node;
    if (join.join == JoinKind::Full) join.join = JoinKind::Left;
    return share(std::move(join));
  }

  // `table` has already put probes under the inner joins by name.
  TablePtr with_probes(const TableRef& written, const TablePtr& node, bool is_outermost = false) {
    if (written.kind != TableKind::Join) return probed(written, node);
    if (!is_outermost && has_join_by_name(node)) return node;
    TableRef join = *node;
    join.left = with_probes(*written.left, node->left);
    join.right = with_probes(*written.right, node->right);
    return share(std::move(join));
  }

  TablePtr probed(const TableRef& written, const TablePtr& node) {
    const int id = kFirstTableProbe + static_cast<int>(tables.size());
    tables.push_back(&written);
    const TablePtr rows = subquery(select({star()}, node), "_joined_row");
    return subquery(select({star()}, rows, type_probe(id, {name(rows->alias)})),
                    qualifier_of(written));
  }

  Probed which_;
};

JoinedTables probed_tables(const QueryPtr& query, const Prober& probe, Probed which) {
  TableProbes probes(which);
  const QueryPtr probing = probes.query(query);
  JoinedTables tables;
  if (probes.tables.empty()) return tables;
  for (const auto& [id, types] : probe(probing).reports) {
    if (id >= kFirstTableProbe && id - kFirstTableProbe < std::ssize(probes.tables))
      tables[probes.tables.at(static_cast<size_t>(id - kFirstTableProbe))] =
          members_of(types.at(0));
  }
  return tables;
}

/// A column of a FROM clause, as `*` gives it.
struct JoinedColumn {
  Field field;
  ExprPtr value;
  /// The tables that it comes from: several if a join has merged their columns.
  Strings tables;
};
using JoinedColumns = std::vector<JoinedColumn>;

bool has_dialect_comparison(const Type& left, const Type& right) {
  if (left.is_json() || right.is_json()) return true;
  const auto is_converted = [](const Type& type) {
    return type.is_text() || type.name() == "FLOAT" || type.name() == "BOOLEAN";
  };
  return left != right && (is_converted(left) || is_converted(right));
}

bool is_bare_name(const Expr& node) { return node.kind == ExprKind::Name && node.path.size() == 1; }

// Null unless exactly one column has the name.
const JoinedColumn* only_column(const JoinedColumns& columns, const std::string& wanted) {
  const auto matches = [&](const JoinedColumn& one) { return same_name(one.field.name, wanted); };
  return std::ranges::count_if(columns, matches) == 1 ? &*std::ranges::find_if(columns, matches)
                                                      : nullptr;
}

/// Replaces the bare names of merged columns, which ON would leave ambiguous.
ExprPtr with_merged_values(const ExprPtr& expr, const JoinedColumns& columns) {
  if (!expr) return nullptr;
  const auto replacement = [&](const ExprPtr& node) -> ExprPtr {
    if (node->kind == ExprKind::Lambda) {
      const auto is_visible = [&](const JoinedColumn& column) {
        return !find_name(node->path, column.field.name);
      };
      return with_args(node, {with_merged_values(node->args[0], filtered(columns, is_visible))});
    }
    const JoinedColumn* column =
        is_bare_name(*node) ? only_column(columns, node->path[0]) : nullptr;
    return column && column->tables.size() > 1 ? column->value : nullptr;
  };
  return aliased(substitute(expr, replacement), expr->alias);
}

bool is_bare_star(const Expr& node) { return node.kind == ExprKind::Star && node.path.empty(); }

Exprs expanded_star(const Expr& star, const JoinedColumns& columns) {
  const StarOptions options = star.star ? *star.star : StarOptions();
  Exprs items;
  for (const auto& column : columns) {
    const auto names_it = [&](const Strings& path) {
      return same_name(path.back(), column.field.name) &&
             (path.size() == 1 || find_name(column.tables, path[path.size() - 2]));
    };
    if (std::ranges::any_of(options.exclude, names_it)) continue;
    ExprPtr item = aliased(column.value, column.field.name);
    for (const auto& replaced : star.args) {
      if (names_it({replaced->alias})) item = with_merged_values(replaced, columns);
    }
    for (const auto& [path, label] : options.rename) {
      if (names_it(path)) item = aliased(item, label);
    }
    items.push_back(item);
  }
  return items;
}

/// Writes all the joins of one FROM clause with ON.
class JoinSpeller {
 public:
  explicit JoinSpeller(const JoinedTables& tables) : tables_(tables) {}

  /// Whether the dialect's comparison matters to some join, and all the columns could be found.
  bool is_needed() const { return is_needed_ && is_complete_; }

  /// Rewrites `node` in place, and returns its columns. It may read the columns `lateral`.
  JoinedColumns spell(const TableRef& written, TablePtr& node, const JoinedColumns& lateral = {}) {
    TableRef result = *node;
    JoinedColumns columns = written.kind == TableKind::Join ? spell_join(written, result)
                                                            : own_columns(written, result);
    result.function = with_merged_values(result.function, lateral);
    node = share(std::move(result));
    return columns;
  }

 private:
  JoinedColumns own_columns(const TableRef& written, TableRef& table) {
    const auto found = tables_.find(&written);
    is_complete_ = is_complete_ && found != tables_.end();
    if (!is_complete_) return {};
    table.alias = qualifier_of(table);
    if (table.alias.empty()) table.alias = "_joined_" + std::to_string(++unnamed_);
    return mapped(found->second, [&](const Field& field) {
      return JoinedColumn{field, name(table.alias, field.name), {table.alias}};
    });
  }

  JoinedColumns spell_join(const TableRef& written, TableRef& join) {
    JoinedColumns left = spell(*written.left, join.left);
    JoinedColumns right = spell(*written.right, join.right, left);
    join.condition = with_merged_values(join.condition, concatenated(left, right));
    const Strings keys = key_names(join, left, right);
    Exprs conditions;
    for (const auto& key : keys) {
      const bool is_nearest = join.match == JoinMatch::AsOf && &key == &keys.back();
      conditions.push_back(merge_key(join.join, key, is_nearest ? ">=" : "=", left, right));
    }
    if (!keys.empty() && is_complete_) {
      join.condition = all_of(conditions);
      join.using_columns.clear();
      if (join.match == JoinMatch::Natural) join.match = JoinMatch::Condition;
    }
    const bool shows_right = join.join != JoinKind::Semi && join.join != JoinKind::Anti;
    return shows_right ? concatenated(left, right) : left;
  }

  static Strings key_names(const TableRef& join, const JoinedColumns& left,
                           const JoinedColumns& right) {
    if (join.match != JoinMatch::Natural) return join.using_columns;
    const auto name_of = [](const JoinedColumn& column) { return column.field.name; };
    const Strings others = mapped(right, name_of);
    return filtered(mapped(left, name_of),
                    [&](const std::string& own) { return find_name(others, own).has_value(); });
  }

  /// Moves the key's column from `right` into that of `left`, and returns their comparison.
  ExprPtr merge_key(JoinKind kind, const std::string& key, const char* op, JoinedColumns& left,
                    JoinedColumns& right) {
    const JoinedColumn* own = only_column(left, key);
    const JoinedColumn* other = only_column(right, key);
    is_complete_ = is_complete_ && own && other;
    if (!own || !other) return nullptr;
    is_needed_ = is_needed_ || has_dialect_comparison(own->field.type, other->field.type);
    ExprPtr condition = infix(own->value, op, other->value);
    JoinedColumn& merged = left[static_cast<size_t>(own - left.data())];
    if (kind == JoinKind::Right) merged.value = other->value;
    if (kind == JoinKind::Full) merged.value = call("coalesce", {own->value, other->value});
    append(merged.tables, other->tables);
    right.erase(right.begin() + (other - right.data()));
    return condition;
  }

  const JoinedTables& tables_;
  bool is_needed_ = false;
  bool is_complete_ = true;
  int unnamed_ = 0;
};

Exprs merged_items(const Exprs& written, const JoinedColumns& columns) {
  Exprs items;
  for (const auto& item : written) {
    if (is_bare_star(*item)) {
      append(items, expanded_star(*item, columns));
      continue;
    }
    const ExprPtr value = with_merged_values(item, columns);
    const bool is_column = item->kind == ExprKind::Name && item->alias.empty();
    items.push_back(is_column ? aliased(value, item->path.back())
                              : named_as_written({value}, {item})[0]);
  }
  return items;
}

Query with_merged_columns(Query query, const JoinedColumns& columns) {
  const ExprMap merged = [&](const ExprPtr& expr) { return with_merged_values(expr, columns); };
  // In ORDER BY and DISTINCT ON, the name of an item comes before that of a column.
  const ExprMap merged_term = [&](const ExprPtr& term) {
    return item_named(*term, query) ? term : merged(term);
  };
  query.order = map_ordering(query.order, merged_term);
  query.distinct_on = mapped(query.distinct_on, merged_term);
  query.items = merged_items(query.items, columns);
  query.group_by = mapped(query.group_by, merged);
  for (ExprPtr* clause : {&query.where, &query.having, &query.qualify}) *clause = merged(*clause);
  return query;
}

/// Makes a query with COLUMNS read its join as `*` would, and so see each merged column once.
Query over_subquery(Query query, const JoinedColumns& columns) {
  const auto is_qualified = [&](const Expr& node) {
    const size_t qualifiers = node.kind == ExprKind::Star ? 0 : 1;
    return (node.kind == ExprKind::Name || node.kind == ExprKind::Star) &&
           node.path.size() > qualifiers && std::ranges::any_of(columns, [&](const auto& column) {
             return find_name(column.tables, node.path[0]).has_value();
           });
  };
  const TablePtr join = std::exchange(query.from, nullptr);
  if (mentions(share(query), is_qualified))
    throw unsupported(
        "COLUMNS cannot read a USING or NATURAL join whose keys are converted, beside a column "
        "that is written with its table's name",
        "Write the join with ON.", join->offset);
  query.from = subquery(select({star()}, join));
  return query;
}

class JoinConditions final : public Rewriter {
 public:
  JoinConditions(QueryPtr whole, const Prober& probe)
      : whole_(std::move(whole)),
        probe_(probe),
        tables_(probed_tables(whole_, probe, Probed::BesideJoinsByName)) {}

  QueryPtr rewritten() { return tables_.empty() ? whole_ : query(whole_); }

  ExprPtr expr(const ExprPtr& node) override {
    if (is_bare_name(*node)) return with_merged_values(node, scope_.outer);
    if (node->kind != ExprKind::Lambda) return Rewriter::expr(node);
    const Scope scope = std::exchange(scope_, {scope_.own, without(scope_.outer, node->path)});
    ExprPtr result = Rewriter::expr(node);
    scope_ = scope;
    return result;
  }

  TablePtr table(const TablePtr& node) override {
    if (node->translated) return node;
    // A pivot reads the columns of its join as `*` would.
    if (node->kind != TableKind::Pivot || converted_join(node->left).empty())
      return Rewriter::table(node);
    TableRef pivot = *node;
    pivot.left = subquery(select({star()}, node->left));
    return Rewriter::table(share(std::move(pivot)));
  }

  Cte cte(Cte node) override {
    const JoinedColumns own = std::exchange(scope_.own, {});
    Cte result = Rewriter::cte(std::move(node));
    scope_.own = own;
    return result;
  }

  QueryPtr query(const QueryPtr& node) override {
    const JoinedColumns merged = converted_join(node->from);
    const bool has_columns =
        std::ranges::any_of(concatenated(node->items, {node->where}),
                            [](const ExprPtr& part) { return mentions(part, is_columns); });
    if (!merged.empty() && has_columns) return query(share(over_subquery(*node, merged)));
    const Scope scope = std::exchange(scope_, {merged, visible_in(node)});
    Query result = *Rewriter::query(node);
    scope_ = scope;
    if (node->kind != QueryKind::Select) result.order = node->order;
    if (merged.empty()) return share(std::move(result));
    const JoinedColumns columns = JoinSpeller(tables_).spell(*node->from, result.from);
    return share(with_merged_columns(std::move(result), columns));
  }

 private:
  /// The merged columns of the current query's joins, and those of enclosing queries that it sees.
  struct Scope {
    JoinedColumns own;
    JoinedColumns outer;
  };

  static JoinedColumns without(const JoinedColumns& columns, const Strings& names) {
    return filtered(columns, [&](const auto& one) { return !find_name(names, one.field.name); });
  }

  // The columns of a FROM clause whose joins need ON; none if they can stay as they are written.
  JoinedColumns converted_join(const TablePtr& from) const {
    if (!has_join_by_name(from)) return {};
    JoinSpeller speller(tables_);
    TablePtr unused = from;
    const JoinedColumns columns = speller.spell(*from, unused);
    return speller.is_needed() ? columns : JoinedColumns();
  }

  // The enclosing queries' merged columns that a subquery names, and that none of its own hides.
  JoinedColumns visible_in(const QueryPtr& inner) {
    const Strings nearer = mapped(scope_.own, [](const auto& one) { return one.field.name; });
    JoinedColumns columns = filtered(
        concatenated(scope_.own, without(scope_.outer, nearer)), [&](const JoinedColumn& column) {
          return column.tables.size() > 1 && mentions(inner, [&](const Expr& node) {
                   return is_bare_name(node) && same_name(node.path[0], column.field.name);
                 });
        });
    columns = without(columns, mapped(inner->items, std::mem_fn(&Expr::alias)));
    return inner->from ? not_in_table(columns, *inner->from) : columns;
  }

  JoinedColumns not_in_table(const JoinedColumns& columns, const TableRef& table) {
    if (columns.empty()) return {};
    if (table.kind == TableKind::Join)
      return not_in_table(not_in_table(columns, *table.left), *table.right);
    if (!all_tables_) all_tables_ = probed_tables(whole_, probe_, Probed::All);
    const auto found = all_tables_->find(&table);
    if (found == all_tables_->end()) return {};
    return without(columns, mapped(found->second, std::mem_fn(&Field::name)));
  }

  QueryPtr whole_;
  const Prober& probe_;
  JoinedTables tables_;
  /// Probed only when a subquery may name a merged column.
  std::optional<JoinedTables> all_tables_;
  Scope scope_;
};

}  // namespace

QueryPtr with_join_conditions(const QueryPtr& query, const Prober& probe) {
  return JoinConditions(query, probe).rewritten();
}

}  // namespace ingot::sql::dialects
