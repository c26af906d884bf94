#include "base/ranges.h"
#include "plan/bind/binder.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::plan::binding {
namespace {

using sql::ExprKind;

ExprPtr with_fields(ExprPtr value, const Strings& path, size_t first) {
  for (size_t i = first; i < path.size(); ++i)
    value = sql::share(sql::Expr{ExprKind::Field, path[i], {value}});
  return value;
}

// A lambda's parameter must not hide a plan's column, which is printed as c1, c2 and so on.
std::string parameter_name(const std::string& written) {
  const bool is_like_column = written.size() > 1 && lower(written)[0] == 'c' &&
                              written.find_first_not_of("-0123456789_", 1) == std::string::npos;
  return is_like_column ? written + "_" : written;
}

ExprPtr look_up(const Strings& path, const Scope& scope) {
  if (find_name(scope.lambda_parameters, path[0]))
    return with_fields(sql::name(parameter_name(path[0])), path, 1);
  if (const auto* column =
          path.size() > 1 ? find_column(scope.columns, path[0], path[1]) : nullptr) {
    return with_fields(sql::column(column->id), path, 2);
  }
  if (const auto* column = find_column(scope.columns, "", path[0])) {
    return with_fields(sql::column(column->id), path, 1);
  }
  if (ExprPtr item = scope.aliased_item(path)) return item;
  if (scope.outer) return look_up(path, *scope.outer);
  throw unsupported(fmt::format("the name {} is not a column", join(path, ".")));
}

// The name that `path` refers to, in the letter case of the column's definition.
std::string own_name(const Strings& path, const Scope& scope) {
  const NamedColumn* column =
      path.size() > 2 ? nullptr
                      : find_column(scope.columns, path.size() > 1 ? path[0] : "", path.back());
  return column ? column->name : scope.outer ? own_name(path, *scope.outer) : path.back();
}

// Struct constructors name a field after the column that fills it. A plan's columns have generated
// names, so the field names are made explicit.
ExprPtr with_field_names(const ExprPtr& call, const Scope& scope) {
  if (!sql::is_call(*call, "struct_pack struct_insert struct_update union_value")) return call;
  Exprs args = call->args;
  for (size_t i = sql::is_call(*call, "struct_insert struct_update") ? 1 : 0; i < args.size();
       ++i) {
    if (args[i]->kind == ExprKind::Name && args[i]->alias.empty())
      args[i] = sql::aliased(args[i], own_name(args[i]->path, scope));
  }
  return sql::with_args(call, args);
}

ExprPtr at_position(int64_t position, const Scope& scope) {
  if (position > std::ssize(scope.columns))
    throw unsupported("it names an outer column by position");
  return sql::column(scope.columns.at(position - 1).id);
}

}  // namespace

ExprPtr Scope::aliased_item(const Strings& path) const {
  if (path.size() != 1) return nullptr;
  for (auto alias = aliases.rbegin(); alias != aliases.rend(); ++alias) {
    if (same_name(alias->first, path[0])) return alias->second;
  }
  return nullptr;
}

const NamedColumn* find_column(const NamedColumns& columns, std::string_view table,
                               std::string_view name) {
  for (const auto& column : columns) {
    const bool in_table =
        table.empty() ? column.visibility == Visibility::Always : same_name(column.table, table);
    if (in_table && same_name(column.name, name)) return &column;
  }
  return nullptr;
}

Columns ids_of(const NamedColumns& names) {
  return mapped(names, [](const NamedColumn& column) { return column.id; });
}

Bound as_table(const Bound& query, const std::string& alias, const Strings& column_aliases) {
  NamedColumns names;
  Assignments columns;
  for (size_t i = 0; i < query.names.size(); ++i) {
    const std::string& wanted = i < column_aliases.size() ? column_aliases[i] : query.names[i].name;
    std::string name = wanted;
    for (int copy = 1; find_column(names, "", name); ++copy)
      name = wanted + "_" + std::to_string(copy);
    names.push_back({alias, name, new_column()});
    columns.emplace_back(names.back().id, sql::column(query.names[i].id));
  }
  return {project(query.plan, columns), names};
}

ExprPtr Binder::resolve(const ExprPtr& value, const Scope& scope) {
  if (value->kind == ExprKind::Name) return sql::aliased(look_up(value->path, scope), "");
  if (value->kind == ExprKind::Position) return at_position(value->id, scope);
  if (value->kind == ExprKind::Star || sql::is_call(*value, "columns")) {
    throw unsupported("it uses * or COLUMNS inside an expression");
  }
  if (sql::is_call(*value, "alias")) throw unsupported("it asks for a column's name");
  if (sql::is_volatile(*value)) throw unsupported(sql::why_volatile(*value));
  if (value->kind == ExprKind::Postfix && value->text.starts_with("COLLATE")) {
    throw unsupported("it uses COLLATE other than to compare two values or to sort");
  }
  const Scope lambda{.outer = &scope, .lambda_parameters = value->path};
  const Scope& inner = value->kind == ExprKind::Lambda ? lambda : scope;
  sql::Expr result =
      *sql::map_children(with_field_names(without_collations(value), scope),
                         [&](const ExprPtr& child) { return resolve(child, inner); });
  result.alias.clear();
  if (value->kind == ExprKind::Lambda) result.path = mapped(value->path, parameter_name);
  if (result.query) {
    PlanPtr plan = query(*result.query, &scope).plan;
    result.query = nullptr;
    result.id = std::ssize(subqueries_);
    subqueries_.push_back(std::move(plan));
  }
  return sql::share(std::move(result));
}

}  // namespace ingot::plan::binding
