#include <fmt/format.h>

#include "base/ranges.h"
#include "query/dependencies.h"
#include "query/resolver.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/token_pass.h"

// The members of Resolver for star arguments, PIVOT's columns and FLATTEN's SEQ.

namespace ingot::query {
namespace {

using sql::ExprKind;
using sql::ExprPtr;
using sql::TableKind;
using sql::TablePtr;
using sql::TableRef;

/// What follows `marker` in a PIVOT's entry; unset for an entry that is no such marker.
std::optional<std::string> after_marker(const sql::PivotEntry& entry, std::string_view marker) {
  const std::string& text = entry.values.at(0)->text;
  return text.starts_with(marker) ? std::optional(text.substr(marker.size())) : std::nullopt;
}

// Snowflake holds a name that was written without quotes in upper case.
std::string as_object_key(const std::string& column) {
  const bool is_plain = std::ranges::all_of(column, [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_' || letter == '$';
  });
  return is_plain ? upper(column) : column;
}

}  // namespace

bool has_seq(const sql::Expr& function) {
  return sql::is_call(function, "flatten split_to_table strtok_split_to_table");
}

ExprPtr with_seq(const ExprPtr& function, const sql::Exprs& row_numbers) {
  return sql::with_args(function,
                        concatenated(function->args, mapped(row_numbers, [](const ExprPtr& number) {
                                       return sql::aliased(number, sql::marker::kSeq);
                                     })));
}

Fields Resolver::columns_of(const ExprPtr& star, const TablePtr& resolved) {
  sql::Query rows = *sql::select({star}, resolved);
  rows.ctes = ctes_;
  return transaction_.connection().describe(translated(sql::share(std::move(rows))));
}

ExprPtr Resolver::with_star_arguments(const ExprPtr& call) {
  const auto is_star = [](const ExprPtr& argument) {
    return sql::is_call(*argument, sql::marker::kAllColumns);
  };
  if (std::ranges::none_of(call->args, is_star)) return call;
  if (!scope_ || !scope_->from) throw invalid("* needs a FROM clause", {}, call->offset);
  sql::Exprs arguments;
  for (const auto& argument : call->args) {
    if (!is_star(argument)) {
      arguments.push_back(argument);
      continue;
    }
    const ExprPtr& star = argument->args.at(0)->query->items.at(0);
    if (!star->args.empty() || (star->star && !star->star->rename.empty()))
      throw unsupported("* takes neither REPLACE nor RENAME in a call", {}, call->offset);
    const sql::QueryPtr resolved = query(sql::select({star}, scope_->from));
    for (const auto& [name, type] : columns_of(resolved->items[0], resolved->from)) {
      if (sql::is_call(*call, "object_construct object_construct_keep_null"))
        arguments.push_back(sql::string(as_object_key(name)));
      arguments.push_back(star->path.empty() ? sql::name(name)
                                             : sql::name(star->path.back(), name));
    }
  }
  return sql::with_args(call, arguments);
}

// `clause` is empty, an ORDER BY of the axis, or a query.
std::vector<sql::PivotEntry> Resolver::pivot_values(const TablePtr& rows,
                                                    const sql::PivotAxis& axis,
                                                    const std::string& clause) {
  prepared_.has_open_columns = true;
  const bool is_query = !clause.empty() && !same_name(clause.substr(0, 5), "ORDER");
  const sql::QueryPtr written =
      sql::parse_query({is_query ? clause : "SELECT 1 " + clause}, environment_.dialect);
  const ExprPtr value = is_query ? sql::name("_value") : axis.columns.at(0);
  sql::Query values =
      *sql::select({sql::cast(value, Type(sql::marker::kPlainText))},
                   is_query ? sql::subquery(query(written), "_values", {"_value"}) : rows,
                   sql::is_not_null(value));
  values.ctes = ctes_;
  if (!is_query) values.group_by = {value};
  if (!is_query || written->order.empty())
    values.order = written->order.empty() ? sql::Ordering{{value}} : written->order;
  Strings texts;
  for (const auto& row : transaction_.run(translated(sql::share(values))).all_rows()) {
    if (!is_query || !contains(texts, row[0])) texts.push_back(row[0].value_or(""));
  }
  return mapped(texts,
                [](const std::string& text) { return sql::PivotEntry{{sql::string(text)}}; });
}

// Snowflake names a pivoted column after its value in single quotes. The quotes are left out if the
// query reads the column only by its bare name.
void Resolver::name_as_snowflake_does(sql::PivotAxis& axis, const TablePtr& rows) {
  const auto is_read = [&](const std::string& column) {
    return whole_ && sql::mentions(whole_, [&](const sql::Expr& node) {
             const auto is_it = [&](const Strings& path) { return same_name(path.back(), column); };
             return (node.kind == ExprKind::Name && is_it(node.path)) ||
                    (node.star && std::ranges::any_of(node.star->exclude, is_it));
           });
  };
  if (environment_.sql_version == 0 ||
      (rows && columns_of(axis.columns.at(0), rows).at(0).type.is_number()))
    return;
  for (auto& entry : axis.entries) {
    const sql::Expr& value = *entry.values.at(0);
    const std::string quoted = "'" + value.text + "'";
    if (entry.alias.empty() && entry.values.size() == 1 && value.kind == ExprKind::String &&
        (is_read(quoted) || !is_read(value.text)))
      entry.alias = quoted;
  }
}

TableRef Resolver::pivot(TableRef node) {
  sql::PivotSpec spec = *node.pivot;
  std::string if_null;
  for (auto& axis : spec.axes) {
    const auto vendor = axis.entries.empty()
                            ? std::nullopt
                            : after_marker(axis.entries.back(), sql::marker::kSnowflakePivot);
    if (vendor) axis.entries.pop_back();
    if_null = vendor.value_or(if_null);
    const auto clause = axis.entries.size() == 1
                            ? after_marker(axis.entries[0], sql::marker::kEveryValue)
                            : std::nullopt;
    if (clause) axis.entries = pivot_values(node.left, axis, *clause);
    if (axis.entries.empty())
      throw invalid("this PIVOT finds no values to make columns of", "List them with IN (...).",
                    node.offset);
    if (vendor && spec.aggregates.size() == 1 && spec.aggregates[0]->alias.empty())
      name_as_snowflake_does(axis, clause ? node.left : nullptr);
  }
  node.pivot = std::make_shared<const sql::PivotSpec>(spec);
  if (if_null.empty()) return node;
  // The pivoted columns come last.
  const TablePtr pivoted = sql::share(node);
  const Fields fields = columns_of(sql::star(), pivoted);
  const size_t kept = fields.size() - spec.axes.at(0).entries.size() * spec.aggregates.size();
  const ExprPtr otherwise = expr(sql::parse_expr({if_null}, environment_.dialect));
  sql::Exprs items;
  for (const auto& [name, type] : fields)
    items.push_back(items.size() < kept
                        ? sql::name(name)
                        : sql::aliased(sql::call("coalesce", {sql::name(name), otherwise}), name));
  return *sql::subquery(sql::select(items, pivoted), node.alias);
}

// Whether the query reads the function's SEQ. A bare SEQ is more often the user's own column.
bool Resolver::reads_seq_of(const TableRef& function, const TablePtr& left) {
  if (function.column_aliases.size() == (sql::is_call(*function.function, "flatten") ? 6 : 3))
    return true;
  const auto has = [&](const Strings& path) {
    return whole_ && sql::mentions(whole_, [&](const sql::Expr& node) {
             return node.kind == ExprKind::Name && std::ranges::equal(node.path, path, same_name);
           });
  };
  if (!function.column_aliases.empty()) return false;
  if (has({function.alias, "seq"})) return true;
  if (!has({"seq"}) ||
      sql::mentions(whole_, [](const sql::Expr& node) { return same_name(node.alias, "seq"); }))
    return false;
  for (const auto& reference : references_in(whole_)) {
    const catalog::ObjectPtr table = catalog().find({reference.name}, reference.like, path_);
    if (table && table->find_column("seq")) return false;
  }
  return !left ||
         !find_name(mapped(columns_of(sql::star(), left), std::mem_fn(&Field::name)), "seq");
}

// Gives each table of a join a hidden column that numbers its rows.
TablePtr Resolver::with_row_numbers(const TablePtr& rows, sql::Exprs& numbers) {
  TableRef result = *rows;
  if (rows->kind == TableKind::Join) {
    result.left = with_row_numbers(rows->left, numbers);
    result.right = with_row_numbers(rows->right, numbers);
    return sql::share(std::move(result));
  }
  const std::string column = fmt::format("_row_number_{}", ++row_numbers_);
  const std::string alias = !rows->alias.empty() ? rows->alias
                            : rows->name.empty() ? column + "_rows"
                                                 : rows->name.back();
  numbers.push_back(sql::name(alias, column));
  hidden_from_star_.push_back({alias, column});
  return sql::subquery(
      sql::select({sql::star(), sql::aliased(sql::over(sql::call("row_number"), {}), column)},
                  rows),
      alias);
}

TablePtr Resolver::joined(const TablePtr& node) {
  TablePtr resolved = Rewriter::table(node);
  const TableRef& right = *resolved->right;
  if (!right.function || !has_seq(*right.function) || !reads_seq_of(right, resolved->left))
    return resolved;
  untracked("it reads the SEQ of " + upper(right.function->text));
  sql::Exprs numbers;
  TableRef result = *resolved;
  result.left = with_row_numbers(resolved->left, numbers);
  TableRef numbered = right;
  numbered.function = with_seq(right.function, numbers);
  result.right = sql::share(std::move(numbered));
  return sql::share(std::move(result));
}

}  // namespace ingot::query
