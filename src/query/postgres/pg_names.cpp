#include "query/postgres/pg_names.h"

#include "base/ranges.h"
#include "query/dependencies.h"
#include "query/history/history.h"
#include "query/scoped_rewriter.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/dialects/rule.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/statements/statement.h"

namespace ingot::query {
namespace {

using catalog::Kind;
using sql::ExprKind;
using sql::ExprPtr;
using sql::JoinKind;
using sql::TableKind;

/// These tables are always empty, so a query that needs a row of one is replaced by an empty
/// result. The tables that it joins then need no emulation.
constexpr std::string_view kAlwaysEmpty =
    "pg_policy pg_statistic_ext pg_publication pg_publication_rel "
    "pg_publication_namespace pg_inherits pg_trigger pg_rewrite pg_sequence pg_enum pg_range "
    "pg_proc pg_extension pg_foreign_table pg_depend pg_partitioned_table "
    "pg_event_trigger";

/// Each body must mean the same in every dialect. Its tables' columns are renamed, or they would
/// capture the names in its arguments.
// clang-format off
constexpr std::pair<std::string_view, std::string_view> kPgFunctions[] = {
    {"version", "'PostgreSQL 14.0 (Ingot)'"},
    {"pg_get_userbyid", "'ingot'"},
    {"current_user session_user", "_current_user()"},
    {"pg_type_is_visible pg_function_is_visible pg_collation_is_visible has_table_privilege has_schema_privilege has_database_privilege has_any_column_privilege has_column_privilege pg_has_role", "true"},
    {"pg_table_is_visible", "(#1 IN (SELECT _c.oid FROM pg_catalog.pg_class _c JOIN pg_catalog.pg_namespace _n ON _n.oid = _c.relnamespace WHERE list_contains(current_schemas(false), _n.nspname)))"},
    // No advisory lock can be taken, so there is none to release.
    {"pg_advisory_unlock_all", "''"},
    {"pg_is_in_recovery pg_relation_is_publishable", "false"},
    {"pg_get_partkeydef shobj_description", "CAST(NULL AS VARCHAR)"},
    {"pg_get_expr", "#1"},
    {"pg_get_viewdef", "(SELECT _text FROM (SELECT _c.oid AS _oid, _c.definition AS _text FROM pg_catalog.pg_class _c) _f WHERE _oid = #1)"},
    {"pg_get_constraintdef", "(SELECT 'PRIMARY KEY (' || array_to_string(_names, ', ') || ')' FROM (SELECT oid AS _oid, key_names AS _names FROM pg_catalog.pg_constraint) _f WHERE _oid = #1)"},
    {"pg_get_indexdef", "(SELECT CASE WHEN coalesce(#2, 0) = 0 THEN 'CREATE UNIQUE INDEX ' || _name || ' USING btree (' || array_to_string(_names, ', ') || ')' ELSE list_extract(_names, CAST(#2 AS BIGINT)) END FROM (SELECT oid AS _oid, conname AS _name, key_names AS _names FROM pg_catalog.pg_constraint) _f WHERE _oid = #1)"},
    {"_pg_expandarray", "unnest(list_transform(#1, lambda _x, _n: struct_pack(x := _x, n := _n)))"},
    {"pg_my_temp_schema", "0"},
    {"pg_is_other_temp_schema", "false"},
    {"pg_table_size pg_relation_size pg_total_relation_size pg_database_size", "CAST(NULL AS BIGINT)"},
    {"pg_encoding_to_char", "'UTF8'"},
    {"obj_description", "(SELECT _text FROM (SELECT objoid AS _oid, objsubid AS _part, description AS _text FROM pg_catalog.pg_description) _f WHERE _oid = #1 AND _part = 0)"},
    {"col_description", "(SELECT _text FROM (SELECT objoid AS _oid, objsubid AS _part, description AS _text FROM pg_catalog.pg_description) _f WHERE _oid = #1 AND _part = #2)"},
    {"format_type", "(SELECT _text FROM (SELECT oid AS _oid, spelling AS _text FROM pg_catalog.pg_type) _f WHERE _oid = #1) || CASE WHEN #1 = 1700 AND #2 > 4 THEN '(' || CAST((#2 - 4) >> 16 AS VARCHAR) || ',' || CAST((#2 - 4) & 65535 AS VARCHAR) || ')' WHEN #1 = 1043 AND #2 > 4 THEN '(' || CAST(#2 - 4 AS VARCHAR) || ')' ELSE '' END"},
    {"to_regtype", "(SELECT min(_oid) FROM (SELECT oid AS _oid, typname AS _name, spelling AS _text FROM pg_catalog.pg_type) _f WHERE #1 IN (_name, _text))"},
    {"to_regclass", "CASE #1 WHEN 'pg_class' THEN 1259 WHEN 'pg_catalog.pg_class' THEN 1259 ELSE (SELECT arg_min(_oid, coalesce(_place, 0)) FROM (SELECT _c.oid AS _oid, _n.nspname AS _schema, _c.relname AS _name, list_position(current_schemas(false), _n.nspname) AS _place FROM pg_catalog.pg_class _c JOIN pg_catalog.pg_namespace _n ON _n.oid = _c.relnamespace) _f WHERE lower(replace(#1, '\"', '')) IN (lower(_schema || '.' || _name), CASE WHEN _place > 0 THEN lower(_name) END)) END"},
    {"_pg_relation_name", "(SELECT CASE WHEN _place > 0 THEN '' ELSE _schema || '.' END || _name FROM (SELECT _c.oid AS _oid, _n.nspname AS _schema, _c.relname AS _name, list_position(current_schemas(false), _n.nspname) AS _place FROM pg_catalog.pg_class _c JOIN pg_catalog.pg_namespace _n ON _n.oid = _c.relnamespace) _f WHERE _oid = #1)"},
    {"quote_ident", "_pg_quote_ident(#1)"},
    {"pg_size_pretty", "_pg_size_pretty(CAST(#1 AS VARCHAR))"},
    {"array_upper", "CASE WHEN #2 = 1 THEN nullif(len(#1), 0) END"},
};
// clang-format on

bool names_pg_table(const Strings& name, const catalog::Catalog& catalog,
                    const catalog::SearchPath& path) {
  if (!lower(name.back()).starts_with("pg_")) return false;
  return name.size() == 1 ? !catalog.find({name}, Kind::Table, path)
                          : same_name(name[0], "pg_catalog");
}

const sql::Exprs& leftmost_items(const sql::Query& query) {
  return query.left ? leftmost_items(*query.left) : query.items;
}

// The only constraints are primary keys.
bool asks_for_other_constraint(const ExprPtr& condition) {
  return sql::is_infix(*condition, "=") && condition->args[0]->kind == ExprKind::Name &&
         condition->args[0]->path.back() == "contype" &&
         condition->args[1]->kind == ExprKind::String && condition->args[1]->text != "p";
}

/// The rewriter behind with_pg_catalog.
class PgNames final : public ScopedRewriter {
 public:
  PgNames(const catalog::Catalog& catalog, const catalog::SearchPath& path)
      : catalog_(catalog), path_(path) {}

  sql::QueryPtr query(const sql::QueryPtr& node) override {
    if (node->ctes.empty() && has_no_rows(*node) && (!node->left || !node->left->left) &&
        std::ranges::none_of(leftmost_items(*node),
                             [](const ExprPtr& item) { return item->kind == ExprKind::Star; }))
      return sql::select(mapped(leftmost_items(*node),
                                [](const ExprPtr& item) {
                                  return sql::aliased(sql::null(), sql::postgres_label(*item));
                                }),
                         nullptr, sql::boolean(false));
    sql::Query result = *ScopedRewriter::query(node);
    for (size_t i = 0; i < result.items.size(); ++i) {
      const sql::Expr& written = *node->items[i];
      if (body_of(written) || is_identifier_cast(written))
        result.items[i] = sql::aliased(result.items[i], sql::postgres_label(written));
    }
    return sql::share(std::move(result));
  }

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (!is_pg_table(*node)) return Rewriter::table(node);
    sql::TableRef qualified = *node;
    qualified.name = {"pg_catalog", node->name.back()};
    return sql::share(std::move(qualified));
  }

  ExprPtr expr(const ExprPtr& node) override {
    // These take a sequence by its name, which may be cast to regclass.
    if (sql::is_call(*node, "nextval setval") && !node->args.empty())
      return sql::with_args(
          node, concatenated({node->args[0]}, items({node->args.begin() + 1, node->args.end()})));
    // typinput and its like are text here. In Postgres they are OIDs, which clients compare with 0.
    if (sql::is_infix(*node, "<>") && node->args[0]->kind == ExprKind::Name &&
        is_one_of(node->args[0]->path.back(), "typinput typoutput typreceive typsend") &&
        sql::integer_value(*node->args[1]) == 0)
      return sql::is_not_null(node->args[0]);
    if (const auto body = body_of(*node)) {
      const sql::Exprs places{sql::share(sql::Expr{.kind = ExprKind::Position, .id = 1}),
                              sql::share(sql::Expr{.kind = ExprKind::Position, .id = 2})};
      sql::Exprs arguments = items(node->args);
      arguments.resize(std::max(arguments.size(), places.size()), sql::null());
      return sql::dialects::Filler(arguments).expr(sql::dialects::expand(*body, places));
    }
    if (node->kind == ExprKind::Cast && is_identifier_cast(*node->args[0]) &&
        is_one_of(type_name(*node), "text varchar")) {
      if (ExprPtr name = name_of(*node->args[0])) return name;
    }
    if (!is_identifier_cast(*node)) return Rewriter::expr(node);
    const ExprPtr value = sql::without_casts(node);
    const bool is_lookup = is_one_of(type_name(*node), "regclass regtype") &&
                           value->kind == ExprKind::String && !parse_integer(value->text);
    if (!is_lookup) return expr(node->args[0]);
    const bool is_table = type_name(*node) == "regclass";
    return expr(sql::call("to_" + type_name(*node),
                          {is_table ? sql::string(name_in_string(*value).text()) : value}));
  }

 private:
  // The text of x::regtype or x::regclass.
  ExprPtr name_of(const sql::Expr& cast) {
    if (!is_one_of(type_name(cast), "regtype regclass")) return nullptr;
    const ExprPtr oid = sql::share(cast);
    return expr(type_name(cast) == "regtype" ? sql::call("format_type", {oid, sql::integer(-1)})
                                             : sql::call("_pg_relation_name", {oid}));
  }

  static std::string type_name(const sql::Expr& cast) {
    return lower(replace_all(cast.text, "\"", ""));
  }

  static bool is_identifier_cast(const sql::Expr& node) {
    return node.kind == ExprKind::Cast &&
           is_one_of(type_name(node), "regclass regtype regproc regnamespace name");
  }

  std::optional<std::string_view> body_of(const sql::Expr& node) const {
    const bool is_user = node.kind == ExprKind::Name && node.path.size() == 1 &&
                         is_one_of(node.path[0], "current_user session_user");
    for (const auto& [names, body] : kPgFunctions) {
      if (is_user
              ? is_one_of(node.path[0], names)
              : sql::is_call(node, names) &&
                    !catalog_.find({concatenated(node.path, {node.text})}, Kind::Function, path_))
        return body;
    }
    return std::nullopt;
  }

  bool is_pg_table(const sql::TableRef& table) const {
    return table.kind == TableKind::Named && !is_cte(table.name) &&
           names_pg_table(table.name, catalog_, path_);
  }

  bool has_no_rows(const sql::TablePtr& table) const {
    if (!table) return false;
    if (table->kind == TableKind::Join)
      return table->join != JoinKind::Full &&
             ((table->join != JoinKind::Right && has_no_rows(table->left)) ||
              (table->join == JoinKind::Inner && has_no_rows(table->right)));
    return table->kind == TableKind::Subquery
               ? has_no_rows(*table->query)
               : is_pg_table(*table) && is_one_of(table->name.back(), kAlwaysEmpty);
  }

  bool has_no_rows(const sql::Query& query) const {
    if (query.kind != sql::QueryKind::Select)
      return has_no_rows(*query.left) && has_no_rows(*query.right);
    return (has_no_rows(query.from) ||
            std::ranges::any_of(sql::conjuncts(query.where), asks_for_other_constraint)) &&
           (!query.group_by.empty() || std::ranges::none_of(query.items, [](const ExprPtr& item) {
             return mentions(item, sql::is_aggregate);
           }));
  }

  const catalog::Catalog& catalog_;
  const catalog::SearchPath& path_;
};

}  // namespace

sql::QueryPtr with_pg_catalog(const sql::QueryPtr& query, const catalog::Catalog& catalog,
                              const catalog::SearchPath& path) {
  return PgNames(catalog, path).query(query);
}

bool is_catalog_query(const std::string& text, const catalog::Catalog& catalog,
                      const catalog::SearchPath& path) {
  if (lower(text).find("pg_") == std::string::npos) return false;
  std::vector<Reference> references;
  try {
    const sql::Statement statement = sql::parse_statement({text}, sql::Dialect::Postgres);
    const auto* select = std::get_if<sql::Select>(&statement.action);
    if (select) references = references_in(sql::parse_query(select->query, sql::Dialect::Postgres));
  } catch (const Error&) {
    return false;  // It is not in Postgres's dialect.
  }
  bool reads_catalog = false;
  for (const auto& [name, like, is_bounded] : references) {
    if (like != Kind::Table || same_name(name[0], "information_schema")) continue;
    if (!names_pg_table(name, catalog, path)) return false;
    reads_catalog = true;
  }
  return reads_catalog;
}

}  // namespace ingot::query
