#include "query/resolver.h"

#include <utility>

#include "base/limits.h"
#include "base/ranges.h"
#include "query/access.h"
#include "query/postgres/parameters.h"
#include "query/postgres/pg_names.h"
#include "query/postgres/untyped_constants.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/dialects/snowflake/weeks.h"
#include "sql/dialects/translate.h"
#include "sql/functions.h"
#include "sql/print.h"

namespace ingot::query {
namespace {

using catalog::Kind;
using sql::ExprKind;
using sql::TableKind;
using sql::TableRef;

void collect_qualified(const sql::TablePtr& node, Strings& names) {
  if (!node) return;
  if (node->kind == TableKind::Named && node->alias.empty()) names.push_back(node->name.back());
  if (node->kind == TableKind::Stored) names.push_back(node->alias);
  collect_qualified(node->left, names);
  collect_qualified(node->right, names);
}

sql::ExprPtr hiding(const sql::ExprPtr& item, const std::vector<Strings>& hidden) {
  if (item->kind != ExprKind::Star) return item;
  sql::StarOptions options = item->star ? *item->star : sql::StarOptions();
  for (const auto& column : hidden) {
    if (item->path.empty() || same_name(item->path.back(), column[0]))
      options.exclude.push_back(column);
  }
  sql::Expr copy = *item;
  copy.star = std::make_shared<const sql::StarOptions>(std::move(options));
  return sql::share(std::move(copy));
}

bool is_identity_keyword(const sql::Expr& node) {
  return node.kind == ExprKind::Name && node.path.size() == 1 &&
         is_one_of(node.path[0], "current_role current_user session_user");
}

// CURRENT_SCHEMA() = 'PUBLIC' compares names, which match in any case.
sql::ExprPtr comparing_names(const sql::Expr& written, const sql::ExprPtr& resolved,
                             sql::Dialect dialect) {
  const bool compares = written.kind == ExprKind::In || written.kind == ExprKind::Any ||
                        (written.kind == ExprKind::Infix && is_one_of(written.text, "= <> ~~ !~~"));
  if (!compares) return resolved;
  const auto has = [&](const auto& test) { return std::ranges::any_of(written.args, test); };
  const bool has_identity = has([](const sql::ExprPtr& arg) {
    return is_identity_keyword(*arg) ||
           sql::is_call(*arg, "current_user _current_user current_role");
  });
  const bool has_container =
      dialect == sql::Dialect::Snowflake && has([](const sql::ExprPtr& arg) {
        return sql::is_call(*arg, "current_schema current_database");
      }) &&
      has([](const sql::ExprPtr& arg) { return arg->kind == ExprKind::String; });
  if (!has_identity && !has_container) return resolved;
  // The rows of IN (SELECT ...) are put in lower case too.
  if (resolved->query) {
    sql::Expr result = *sql::with_args(resolved, {sql::call("lower", {resolved->args[0]})});
    result.query = sql::select({sql::call("lower", {sql::name("_name")})},
                               sql::subquery(resolved->query, "_names", {"_name"}));
    return sql::share(std::move(result));
  }
  return sql::with_args(resolved, mapped(resolved->args, [](const sql::ExprPtr& arg) {
                          return sql::call("lower", {arg});
                        }));
}

}  // namespace

TableRef translated_table(sql::QueryPtr query, std::string alias) {
  return {.kind = TableKind::Subquery,
          .query = std::move(query),
          .alias = std::move(alias),
          .translated = true};
}

sql::QueryPtr Resolver::resolve_and_translate(const sql::QueryPtr& parsed) {
  sql::mentions(parsed, [&](const sql::Expr& node) {
    const bool is_metadata =
        node.kind == ExprKind::Name &&
        is_one_of(node.path.back(),
                  "METADATA$ROW_LAST_COMMIT_TIME METADATA$IS_FROZEN "
                  "METADATA$ROW_ID METADATA$FILENAME METADATA$FILE_LINE METADATA$LOAD_VERSION "
                  "METADATA$ROW_VERSION METADATA$ROW_NUMBER METADATA$ACTION METADATA$ISUPDATE");
    if (node.kind == ExprKind::Name && same_name(node.path.back(), "reltuples"))
      prepared_.is_momentary = true;
    if (is_metadata) wanted_metadata_.push_back(node.path.back());
    return false;
  });
  whole_ = parsed;
  const bool speaks_postgres = environment_.dialect == sql::Dialect::Postgres;
  if (!speaks_postgres && !environment_.is_postgres)
    return translated(with_overloads_chosen(parsed));
  const sql::QueryPtr named = with_pg_catalog(parsed, transaction_.catalog(), path_);
  const Probe probe = [&](const sql::QueryPtr& probing) {
    return transaction_.connection().probe(translated(probing));
  };
  sql::QueryPtr resolved =
      with_overloads_chosen(speaks_postgres ? sql::with_postgres_shape(named) : named);
  if (environment_.parameter_types)
    resolved = without_parameters(resolved, probe, *environment_.parameter_types);
  return translated(with_typed_constants(resolved, probe));
}

sql::QueryPtr Resolver::translated(const sql::QueryPtr& resolved) {
  sql::Translation translation{environment_.dialect, transaction_.connection(), reads_json_};
  sql::QueryPtr result =
      sql::translate(environment_.dialect == sql::Dialect::Snowflake
                         ? sql::dialects::snowflake::with_week_rules(resolved, environment_.week)
                         : resolved,
                     translation);
  reads_json_ = translation.reads_json;
  append(prepared_.warnings, translation.warnings);
  return result;
}

Resolver Resolver::inside(const catalog::Object& object, Offset use) {
  const std::vector<ObjectId> path = concatenated(expanding_, {object.id});
  if (contains(expanding_, object.id)) {
    throw invalid(
        "these definitions form a cycle: " +
            join(mapped(path, [&](ObjectId id) { return catalog().display_name(id); }), " -> "),
        {}, use)
        .with(Condition::CyclicDefinition);
  }
  if (prepared_.expansions.size() >= limits::kExpansions || path.size() > limits::kNesting)
    throw unsupported(limits::exceeded("this query", limits::kExpansions, "use") +
                          " of views and functions, or they are nested too deeply",
                      "Make some of the views dynamic tables.", use);
  prepared_.expansions.push_back(object.definition.text);
  Environment inner = Environment::of(object.definition);
  inner.pins = environment_.pins;
  inner.now = environment_.now;
  inner.configs = environment_.configs;
  // A materialized view gives everyone what it has stored.
  if (!object.dynamic().is_materialized_view) inner.reader = environment_.reader;
  Resolver resolver(transaction_, inner, prepared_, path);
  std::tie(resolver.protected_, resolver.protected_column_) =
      std::tie(protected_, protected_column_);
  return resolver;
}

void Resolver::untracked(const std::string& reason) {
  if (prepared_.untracked.empty()) prepared_.untracked = reason;
}

sql::QueryPtr Resolver::query(const sql::QueryPtr& node) {
  const size_t outer_tables = qualified_tables_.size();
  collect_qualified(node->from, qualified_tables_);
  const auto outer_hidden = std::exchange(hidden_from_star_, {});
  const sql::Query* outer_scope = std::exchange(scope_, node.get());
  sql::Query result = *ScopedRewriter::query(node);
  scope_ = outer_scope;
  result.items = sql::named_as_written(result.items, node->items);
  if (!hidden_from_star_.empty())
    result.items =
        mapped(result.items, [&](const auto& item) { return hiding(item, hidden_from_star_); });
  if (!result.sample.empty()) untracked("it takes a random sample");
  hidden_from_star_ = outer_hidden;
  qualified_tables_.resize(outer_tables);
  return sql::share(sql::with_explicit_groups(std::move(result)));
}

// A table becomes a subquery under its own name, so schema.table.column loses its schema.
sql::ExprPtr Resolver::without_schema(const sql::ExprPtr& node) const {
  const Strings& path = node->path;
  for (size_t table = 1; table <= 2 && table + 1 < path.size(); ++table) {
    if (!find_name(qualified_tables_, path[table]) || find_name(qualified_tables_, path[0]))
      continue;
    const sql::Name name{{path.begin(), path.begin() + static_cast<int>(table) + 1}};
    if (!transaction_.catalog().find(name, Kind::Table, path_) &&
        !catalog::is_reserved_schema(path[table - 1]))
      continue;
    sql::Expr copy = *node;
    copy.path.erase(copy.path.begin(), copy.path.begin() + static_cast<int>(table));
    return sql::share(std::move(copy));
  }
  return node;
}

sql::Cte Resolver::cte(sql::Cte node) {
  if (environment_.is_confined) require_own_rows(node);
  return ScopedRewriter::cte(std::move(node));
}

sql::ExprPtr Resolver::expr(const sql::ExprPtr& node) {
  if (node->kind == ExprKind::Name && node->path.size() > 1 &&
      same_name(node->path.back(), "nextval")) {
    // Snowflake's sequence.NEXTVAL.
    const sql::Name name{{node->path.begin(), node->path.end() - 1}};
    sql::Expr next =
        *sql::call("nextval", {sql::string(join(mapped(name.parts, sql::quote_name), "."))});
    std::tie(next.id, next.offset) = std::tie(node->id, node->offset);
    if (node->id != 0 || catalog().find(name, Kind::Sequence, path_)) return call(sql::share(next));
  }
  // CURRENT_ROLE and its like are keywords only in these places. Elsewhere they may be columns.
  if (is_identity_keyword(*node) &&
      (protected_ || environment_.dialect == sql::Dialect::Postgres || (scope_ && !scope_->from)))
    return access_function(
        *sql::call(same_name(node->path[0], "current_role") ? "current_role" : "current_user"));
  if (node->kind == ExprKind::Name) return without_schema(node);
  if (node->kind == ExprKind::Call) return call(with_star_arguments(node));
  if (sql::ExprPtr value = session_config(node)) return value;
  const sql::ExprPtr result = Rewriter::expr(node);
  return comparing_names(*node, result, environment_.dialect);
}

sql::TablePtr Resolver::table(const sql::TablePtr& node) {
  if (!node->sample.empty()) untracked("it takes a random sample");
  if (node->translated || node->kind == TableKind::Stored) {
    const catalog::ObjectPtr table = catalog().find(node->table);
    if (table) note_columns(*table);
    return table && !node->translated ? sql::share(as_read(*table, *node)) : node;
  }
  if (node->kind == TableKind::Pivot) return sql::share(pivot(*Rewriter::table(node)));
  if (node->kind == TableKind::Join) return joined(node);
  if (node->kind == TableKind::Named && is_cte(node->name)) return node;
  if (node->kind != TableKind::Named && node->kind != TableKind::Function)
    return Rewriter::table(node);

  const size_t first_hidden = hidden_from_star_.size();
  TableRef result =
      node->kind == TableKind::Named ? named({node->name, node->offset}) : function(*node);
  if (!node->alias.empty()) result.alias = node->alias;
  result.column_aliases = node->column_aliases;
  // The only row that a lone FLATTEN reads has the number 1.
  if (result.function && has_seq(*result.function) && scope_ && scope_->from == node &&
      (reads_seq_of(*node, nullptr) ||
       (environment_.sql_version > 0 && node->column_aliases.empty())))
    result.function = with_seq(result.function, {sql::integer(1)});
  result.sample = node->sample;
  result.offset = node->offset;
  for (size_t i = first_hidden; i < hidden_from_star_.size(); ++i)
    hidden_from_star_[i][0] = result.alias;
  return sql::share(std::move(result));
}

}  // namespace ingot::query
