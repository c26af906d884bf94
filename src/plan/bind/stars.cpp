#include "base/ranges.h"
#include "plan/bind/binder.h"
#include "plan/passes.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/types/type_members.h"

namespace ingot::plan::binding {
namespace {

using sql::ExprKind;
using sql::is_columns;

bool refers_to(const Strings& path, const NamedColumn& column) {
  return same_name(path.back(), column.name) &&
         (path.size() == 1 || same_name(path[path.size() - 2], column.table));
}

// The select item that `star` gives for `column`, or null if it excludes the column.
ExprPtr star_item(const sql::Expr& star, const NamedColumn& column, const ExprPtr& value) {
  const bool covered = star.path.empty() ? column.visibility == Visibility::Always
                                         : same_name(star.path.back(), column.table);
  if (!covered) return nullptr;
  const sql::StarOptions options = star.star ? *star.star : sql::StarOptions();
  for (const auto& excluded : options.exclude) {
    if (refers_to(excluded, column)) return nullptr;
  }
  for (const auto& replacement : star.args) {
    if (same_name(replacement->alias, column.name)) return replacement;
  }
  for (const auto& [path, name] : options.rename) {
    if (refers_to(path, column)) return sql::aliased(value, name);
  }
  return sql::aliased(value, column.name);
}

Exprs star_items(const sql::Expr& star, const NamedColumns& columns) {
  Exprs items = mapped(columns, [&](const NamedColumn& column) {
    return star_item(star, column, sql::column(column.id));
  });
  std::erase(items, nullptr);
  return items;
}

Exprs struct_fields(const Binder& binder, const sql::Expr& star, const Bound& from) {
  const NamedColumn* column =
      star.path.size() == 1 ? find_column(from.names, "", star.path[0]) : nullptr;
  if (!column || !binder.inspector) throw unsupported("it spreads a struct with .*");
  if (from.plan->is_correlated()) throw unsupported("it spreads a struct in a correlated subquery");
  const Type type =
      column_types(binder.inspector->readable(from.plan), binder.inspector->typer).at(column->id);
  Exprs items = mapped(sql::members_of(type), [&](const Field& field) {
    return star_item(star, {star.path[0], field.name},
                     sql::share(sql::Expr{ExprKind::Field, field.name, {sql::column(column->id)}}));
  });
  std::erase(items, nullptr);
  return items;
}

/// The names of the columns that COLUMNS chooses, and those of the items that it makes of them.
struct Chosen {
  Strings columns;
  Strings aliases;
};

// DuckDB itself matches the patterns, over a table of just the names.
Chosen chosen_by(const Binder& binder, const ExprPtr& call, const std::string& alias,
                 const NamedColumns& columns) {
  const bool is_star = call->args.at(0)->kind == ExprKind::Star;
  const ExprPtr star = is_star ? call->args[0] : sql::star();
  if (!binder.inspector) throw unsupported("it uses COLUMNS");
  if (!star->args.empty() || (star->star && !star->star->rename.empty()))
    throw unsupported("it uses COLUMNS with REPLACE or RENAME");
  Exprs nulls;
  for (const ExprPtr& item : star_items(*star, columns)) {
    const auto has_name = [&](const NamedColumn& column) {
      return column.visibility == Visibility::Always && same_name(column.name, item->alias);
    };
    if (std::ranges::count_if(columns, has_name) != 1 ||
        find_column(columns, "", item->alias)->id != item->id)
      throw unsupported("it uses COLUMNS on tables that share the column " + item->alias);
    nulls.push_back(sql::aliased(sql::null(), item->alias));
  }
  if (nulls.empty()) throw unsupported("it uses COLUMNS on the fields of a struct");
  const auto names = [&](const std::string& pattern) {
    const ExprPtr item =
        sql::aliased(is_star ? sql::with_args(call, {sql::star()}) : call, pattern);
    return mapped(
        binder.inspector->typer.describe(sql::select({item}, sql::subquery(sql::select(nulls)))),
        std::mem_fn(&Field::name));
  };
  return {names(""), names(alias)};
}

// *COLUMNS(...) becomes several arguments of its call.
ExprPtr with_unpacked(const ExprPtr& node, const Exprs& values) {
  Exprs args;
  for (const ExprPtr& arg : node->args) {
    const bool unpacks = sql::is_call(*arg, "unpack") && is_columns(*arg->args.at(0));
    append(args, unpacks ? values : Exprs{with_unpacked(arg, values)});
  }
  return sql::with_args(node, std::move(args));
}

}  // namespace

bool is_order_by_all(const sql::Expr& term) {
  if (!is_columns(term)) return false;
  const sql::Expr& star = *term.args.at(0);
  return star.kind == ExprKind::Star && star.path.empty() && star.args.empty() &&
         (!star.star || star.star->exclude.empty());
}

Exprs expand_stars(const Binder& binder, const ExprPtr& item, const Bound& from) {
  if (item->kind == ExprKind::Star) {
    Exprs items = star_items(*item, from.names);
    return items.empty() && !item->path.empty() ? struct_fields(binder, *item, from) : items;
  }
  ExprPtr call;
  sql::substitute(item,
                  [&](const ExprPtr& node) { return is_columns(*node) ? call = node : nullptr; });
  if (!call) return {item};
  const auto [columns, aliases] = chosen_by(binder, call, item->alias, from.names);
  const Exprs values = mapped(columns, [](const std::string& name) { return sql::name(name); });
  if (sql::mentions(item, [](const sql::Expr& node) { return sql::is_call(node, "unpack"); }))
    return {with_unpacked(item, values)};
  Exprs items;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto value_for = [&](const ExprPtr& node) {
      return is_columns(*node) ? values[i] : nullptr;
    };
    items.push_back(sql::aliased(sql::substitute(item, value_for), aliases[i]));
  }
  return items;
}

}  // namespace ingot::plan::binding
