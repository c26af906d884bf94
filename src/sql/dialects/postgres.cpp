#include "sql/dialects/postgres.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/dialects/rule.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::sql {
namespace {

/// A warehouse has none of these, and what is joined to them is not worth emulating.
constexpr std::string_view kAlwaysEmpty =
    "pg_index pg_constraint pg_policy pg_statistic_ext pg_publication pg_publication_rel "
    "pg_publication_namespace pg_inherits pg_trigger pg_rewrite pg_sequence pg_enum pg_range "
    "pg_proc pg_extension pg_foreign_table pg_depend pg_matviews pg_partitioned_table "
    "pg_event_trigger";

// clang-format off
constexpr std::pair<std::string_view, std::string_view> kFunctions[] = {
    {"version", "'PostgreSQL 14.0 (Ingot)'"},
    {"pg_get_userbyid current_user session_user", "'ingot'"},
    {"pg_type_is_visible pg_function_is_visible pg_collation_is_visible has_table_privilege has_schema_privilege has_database_privilege has_any_column_privilege has_column_privilege pg_has_role", "true"},
    {"pg_table_is_visible", "(#1 IN (SELECT _c.oid FROM pg_class _c JOIN pg_namespace _n ON _n.oid = _c.relnamespace WHERE _n.nspname = current_schema()))"},
    {"pg_is_in_recovery pg_relation_is_publishable", "false"},
    {"pg_get_expr pg_get_constraintdef pg_get_indexdef pg_get_serial_sequence pg_get_viewdef pg_get_partkeydef shobj_description pg_size_pretty", "CAST(NULL AS VARCHAR)"},
    {"pg_table_size pg_relation_size pg_total_relation_size pg_database_size", "CAST(NULL AS BIGINT)"},
    {"pg_encoding_to_char", "'UTF8'"},
    {"pg_backend_pid", "0"},
    {"current_schemas", "['pg_catalog', current_schema()]"},
    {"obj_description", "(SELECT _d.description FROM pg_description _d WHERE _d.objoid = #1 AND _d.objsubid = 0)"},
    {"col_description", "(SELECT _d.description FROM pg_description _d WHERE _d.objoid = #1 AND _d.objsubid = #2)"},
    {"format_type", "concat((SELECT _t.spelling FROM pg_type _t WHERE _t.oid = #1), CASE WHEN #1 = 1700 AND #2 > 4 THEN concat('(', (#2 - 4) >> 16, ',', (#2 - 4) & 65535, ')') END)"},
    {"to_regtype", "(SELECT min(_t.oid) FROM pg_type _t WHERE #1 IN (_t.typname, _t.spelling))"},
    {"to_regclass", "CASE #1 WHEN 'pg_class' THEN 1259 WHEN 'pg_catalog.pg_class' THEN 1259 ELSE (SELECT min(_c.oid) FROM pg_class _c JOIN pg_namespace _n ON _n.oid = _c.relnamespace WHERE replace(#1, '\"', '') IN (_n.nspname || '.' || _c.relname, CASE _n.nspname WHEN current_schema() THEN _c.relname END)) END"},
    {"quote_ident", "CASE WHEN regexp_full_match(#1, '[a-z_][a-z0-9_]*') THEN #1 ELSE '\"' || replace(#1, '\"', '\"\"') || '\"' END"},
    {"array_upper", "nullif(len(#1), 0)"},
    {"btrim", "trim(#1)"},
};

constexpr std::pair<std::string_view, const char*> kTimeParts[] = {
    {"YYYY", "%Y"}, {"IYYY", "%G"}, {"YY", "%y"}, {"HH24", "%H"}, {"HH12", "%I"}, {"HH", "%I"}, {"MI", "%M"}, {"SS", "%S"}, {"MS", "%g"}, {"US", "%f"}, {"FMMonth", "%B"}, {"Month", "%B"}, {"Mon", "%b"},
    {"FMMM", "%-m"}, {"MM", "%m"}, {"DDD", "%j"}, {"FMDD", "%-d"}, {"DD", "%d"}, {"FMDay", "%A"}, {"Day", "%A"}, {"Dy", "%a"}, {"IW", "%V"}, {"AM", "%p"}, {"PM", "%p"}, {"%", "%%"}};
// clang-format on

ExprPtr time_format(const Expr& pattern) {
  std::string format;
  bool is_quoted = false;
  for (std::string_view rest = pattern.text; !rest.empty();) {
    const auto* part = std::ranges::find_if(kTimeParts, [&](const auto& entry) {
      return !is_quoted && same_name(rest.substr(0, entry.first.size()), entry.first);
    });
    const bool is_part = part != std::end(kTimeParts);
    if (!is_part && !is_quoted && rest[0] != 'T' &&
        std::isalnum(static_cast<unsigned char>(rest[0])) != 0)
      throw unsupported("the format '" + pattern.text + "' is not supported",
                        "Use strftime or format.", pattern.offset);
    is_quoted = is_quoted != (rest[0] == '"');
    format += is_part ? part->second : rest.substr(0, rest[0] == '"' ? 0 : 1);
    rest.remove_prefix(is_part ? part->first.size() : 1);
  }
  return string(format);
}

bool is_catalog_table(const TableRef& table) {
  return table.kind == TableKind::Named && lower(table.name.back()).starts_with("pg_") &&
         (table.name.size() == 1 || same_name(table.name[0], "pg_catalog"));
}

bool has_no_rows(const Query& query);

bool has_no_rows(const TablePtr& table) {
  if (!table) return false;
  if (table->kind == TableKind::Join)
    return table->join != JoinKind::Full &&
           ((table->join != JoinKind::Right && has_no_rows(table->left)) ||
            (table->join == JoinKind::Inner && has_no_rows(table->right)));
  return table->kind == TableKind::Subquery
             ? has_no_rows(*table->query)
             : is_catalog_table(*table) && is_one_of(table->name.back(), kAlwaysEmpty);
}

bool has_no_rows(const Query& query) {
  if (query.kind != QueryKind::Select) return has_no_rows(*query.left) && has_no_rows(*query.right);
  return has_no_rows(query.from) &&
         (!query.group_by.empty() || std::ranges::none_of(query.items, [](const ExprPtr& item) {
           return mentions(item, is_aggregate);
         }));
}

class PostgresMeaning final : public Rewriter {
 public:
  QueryPtr query(const QueryPtr& node) override {
    if (has_no_rows(*node) && (!node->left || !node->left->left) &&
        std::ranges::none_of(first_items(*node),
                             [](const ExprPtr& item) { return item->kind == ExprKind::Star; }))
      return empty_like(*node);
    Query result = *Rewriter::query(node);
    for (size_t i = 0; i < result.items.size(); ++i) {
      if (result.items[i]->alias.empty() && node->items[i]->kind != ExprKind::Star &&
          node->items[i]->kind != ExprKind::Name)
        result.items[i] = aliased(result.items[i], label_of(*node->items[i]));
    }
    result.order = nulls_as_largest(result.order);
    return share(std::move(result));
  }

  TablePtr table(const TablePtr& node) override {
    if (!is_catalog_table(*node)) return Rewriter::table(node);
    TableRef qualified = *node;
    qualified.name = {"pg_catalog", node->name.back()};
    return share(std::move(qualified));
  }

  ExprPtr expr(const ExprPtr& node) override {
    const bool is_user = node->kind == ExprKind::Name && node->path.size() == 1 &&
                         is_one_of(node->path[0], "current_user session_user");
    for (const auto& [names, body] : kFunctions) {
      if (is_call(*node, names) || (is_user && is_one_of(node->path[0], names)))
        return expanded(body, node->args);
    }
    if (node->kind == ExprKind::Cast) return converted(node);
    Expr result = *Rewriter::expr(node);
    if (is_infix(result, "/")) return divided(result.args);
    if (is_infix(result, "~~") || is_infix(result, "!~~") || is_infix(result, "~~*") ||
        is_infix(result, "!~~*"))
      return call(std::string(result.text[0] == '!' ? "not_" : "") +
                      (result.text.ends_with('*') ? "ilike_escape" : "like_escape"),
                  concatenated(result.args, {string("\\")}));
    if (is_call(result, "regexp_full_match")) result.text = "regexp_matches";
    if (is_call(result, "json_build_object jsonb_build_object")) result.text = "json_object";
    if (is_call(result, "to_char to_date to_timestamp") && result.args.size() == 2 &&
        result.args[1]->kind == ExprKind::String) {
      const ExprPtr formatted = call(is_call(result, "to_char") ? "strftime" : "strptime",
                                     {result.args[0], time_format(*result.args[1])});
      return is_call(result, "to_char")
                 ? formatted
                 : cast(formatted, Type(is_call(result, "to_date") ? "DATE" : "TIMESTAMPTZ"));
    }
    if (result.window)
      result.window = std::make_shared<const WindowSpec>(with_order(*result.window));
    return share(std::move(result));
  }

 private:
  static ExprPtr divided(const Exprs& sides) {
    return dialects::expand("#1 // CASE WHEN #2 = 0 THEN _fail('division by zero') ELSE #2 END",
                            sides);
  }

  static const Exprs& first_items(const Query& query) {
    return query.left ? first_items(*query.left) : query.items;
  }

  static std::string label_of(const Expr& item) {
    if (!item.alias.empty()) return item.alias;
    if (item.kind == ExprKind::Cast) return label_of(*item.args[0]);
    return item.kind == ExprKind::Name   ? item.path.back()
           : item.kind != ExprKind::Call ? "?column?"
           : item.text == "count_star"   ? "count"
                                         : item.text;
  }

  static QueryPtr empty_like(const Query& query) {
    return select(mapped(first_items(query),
                         [](const ExprPtr& item) { return aliased(null(), label_of(*item)); }),
                  nullptr, boolean(false));
  }

  static Ordering nulls_as_largest(Ordering order) {
    for (auto& term : order)
      term.nulls = term.nulls == Nulls::Default && term.direction == Direction::Descending
                       ? Nulls::First
                       : term.nulls;
    return order;
  }

  static WindowSpec with_order(WindowSpec window) {
    window.order = nulls_as_largest(window.order);
    return window;
  }

  ExprPtr expanded(std::string_view body, const Exprs& arguments) {
    const Exprs places{share(Expr{.kind = ExprKind::Position, .id = 1}),
                       share(Expr{.kind = ExprKind::Position, .id = 2})};
    return dialects::Filler(
               mapped(arguments, [&](const ExprPtr& argument) { return expr(argument); }))
        .expr(expr(dialects::expand(body, places)));
  }

  ExprPtr converted(const ExprPtr& node) {
    const std::string type = lower(replace_all(node->text, "\"", ""));
    const ExprPtr& value = node->args[0];
    if (is_one_of(type, "regclass regtype") && value->kind == ExprKind::String &&
        !parse_integer(value->text))
      return expr(call("to_" + type, {value}));
    if (is_one_of(type, "regclass regtype regproc regnamespace name")) return expr(value);
    Expr result = *Rewriter::expr(node);
    // A NUMERIC without digits keeps them all, and is not DuckDB's DECIMAL(18, 3).
    if (type == "_numeric") result.text = "DECIMAL(38, 12)";
    if (type == "jsonb") result.text = "JSON";
    return share(std::move(result));
  }
};

}  // namespace

QueryPtr with_postgres_meaning(const QueryPtr& query) { return PostgresMeaning().query(query); }

}  // namespace ingot::sql
