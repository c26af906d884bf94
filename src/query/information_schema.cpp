#include "query/information_schema.h"

#include "base/ranges.h"
#include "catalog/routines.h"
#include "query/postgres/pg_catalog.h"
#include "query/postgres/pg_types.h"
#include "query/system_views.h"

namespace ingot::query {
namespace {

using catalog::Catalog;
using catalog::Kind;
using sql::integer;
using sql::string;

sql::ExprPtr yes_or_no(bool value) { return string(value ? "YES" : "NO"); }
sql::ExprPtr integer_or_null(std::optional<int64_t> value) {
  return value ? integer(*value) : sql::null();
}

sql::QueryPtr schemata(const Catalog& catalog, ObjectId database) {
  RowsBuilder rows("catalog_name schema_name comment");
  for (const auto& schema : catalog.live(Kind::Schema)) {
    if (schema->parent == database)
      rows.add({string(catalog.get(database).name), string(schema->name),
                text_or_null(schema->comment)});
  }
  return rows.query();
}

sql::QueryPtr tables(const Catalog& catalog, ObjectId database) {
  RowsBuilder rows(
      "table_catalog table_schema table_name table_type is_dynamic is_transient row_count:BIGINT "
      "retention_time:BIGINT created:TIMESTAMP comment");
  for (const auto& table : catalog.relations_in(database)) {
    rows.add(concatenated(
        path_of(catalog, *table),
        {string(table->has_rows() ? "BASE TABLE" : "VIEW"),
         yes_or_no(table->kind == Kind::DynamicTable), yes_or_no(table->transient),
         row_count_of(catalog, *table), integer(table->retention / std::chrono::days(1)),
         sql::timestamp(table->created), text_or_null(table->comment)}));
  }
  return rows.query();
}

sql::QueryPtr views(const Catalog& catalog, ObjectId database) {
  RowsBuilder rows("table_catalog table_schema table_name view_definition comment");
  for (const auto& view : catalog.relations_in(database)) {
    if (view->kind == Kind::View)
      rows.add(concatenated(path_of(catalog, *view),
                            {string(view->definition.text), text_or_null(view->comment)}));
  }
  return rows.query();
}

/// A column's type and default, as a listing shows them.
struct ShownColumn {
  std::string type;
  std::string default_text;
  std::optional<int64_t> precision;
  std::optional<int64_t> scale;
  int64_t radix = 10;
};

ShownColumn as_ingot_shows(const catalog::Object& /*table*/, const catalog::Column& column) {
  ShownColumn shown{column.type.name(), column.default_value.text};
  if (const auto digits = column.type.digits())
    std::tie(shown.precision, shown.scale) = std::pair(digits->precision, digits->scale);
  return shown;
}

// Postgres counts the precision of integers and floats in bits.
ShownColumn as_postgres_shows(const catalog::Object& table, const catalog::Column& column) {
  const PgType& type = pg_type_of(column);
  ShownColumn shown = as_ingot_shows(table, column);
  shown.type = type.element ? "ARRAY" : type.spelling;
  shown.default_text = shown_default(table, column);
  if (type.category != 'N' || type.oid == PgOid::Numeric) return shown;
  shown.radix = 2;
  shown.precision = type.oid == PgOid::Float4   ? 24
                    : type.oid == PgOid::Float8 ? 53
                                                : 8 * type.length;
  return shown;
}

sql::QueryPtr columns(const Catalog& catalog, ObjectId database, const Environment& environment) {
  RowsBuilder rows(
      "table_catalog table_schema table_name column_name ordinal_position:BIGINT column_default "
      "is_nullable data_type character_maximum_length:BIGINT numeric_precision:BIGINT "
      "numeric_scale:BIGINT is_identity comment udt_name numeric_precision_radix:BIGINT "
      "datetime_precision:BIGINT");
  const bool is_postgres = environment.is_postgres || environment.dialect == sql::Dialect::Postgres;
  for (const auto& table : catalog.relations_in(database)) {
    int64_t position = 0;
    for (const auto& column : table->shown_columns()) {
      const ShownColumn shown = (is_postgres ? as_postgres_shows : as_ingot_shows)(*table, column);
      const PgType& type = pg_type_of(column);
      rows.add(concatenated(
          path_of(catalog, *table),
          {string(column.name), integer(++position), text_or_null(shown.default_text),
           yes_or_no(!column.not_null), string(shown.type),
           column.max_length > 0 ? integer(column.max_length) : sql::null(),
           integer_or_null(shown.precision), integer_or_null(shown.scale),
           yes_or_no(!column.sequence.empty()), text_or_null(column.comment), string(type.name),
           shown.precision ? integer(shown.radix) : sql::null(),
           type.category == 'D' || type.category == 'T' ? integer(column.type.is_date() ? 0 : 6)
                                                        : sql::null()}));
    }
  }
  sql::Query query = *rows.query();
  for (const auto& [name, value] : {std::pair("udt_catalog", catalog.get(database).name),
                                    {"udt_schema", "pg_catalog"},
                                    {"is_generated", "NEVER"},
                                    {"is_updatable", "YES"}})
    query.items.push_back(sql::aliased(string(value), name));
  for (const auto& name : split("generation_expression identity_generation collation_name "
                                "domain_name domain_schema character_set_name interval_type",
                                ' '))
    query.items.push_back(sql::aliased(sql::cast(sql::null(), Type("VARCHAR")), name));
  return sql::share(std::move(query));
}

sql::QueryPtr routines(const Catalog& catalog, ObjectId database, Kind kind) {
  RowsBuilder rows(
      fmt::format("{0}_catalog {0}_schema {0}_name argument_signature data_type {0}_language "
                  "{0}_definition created:TIMESTAMP comment",
                  to_string(kind)));
  for (const auto& routine : catalog.live(kind)) {
    const catalog::RoutineDetails& details = routine->routine();
    if (catalog.database_of(routine->id).id == database)
      rows.add(concatenated(
          path_of(catalog, *routine),
          {string(catalog::with_signature(routine).substr(routine->name.size())),
           string(details.returns_table ? "TABLE" : details.returns_text),
           string(details.handler.empty() ? "SQL" : "PYTHON"), string(routine->definition.text),
           sql::timestamp(routine->created), text_or_null(routine->comment)}));
  }
  return rows.query();
}

}  // namespace

sql::QueryPtr with_names_in_any_case(sql::Query rows) {
  for (auto& item : rows.items) {
    if (is_one_of(item->alias,
                  "name database_name catalog_name schema_name table_catalog table_schema "
                  "table_name column_name "
                  "procedure_catalog procedure_schema procedure_name function_catalog "
                  "function_schema function_name"))
      item = sql::aliased(
          sql::share(sql::Expr{sql::ExprKind::Postfix, "COLLATE NOCASE", {sql::aliased(item, "")}}),
          item->alias);
  }
  return sql::share(std::move(rows));
}

sql::QueryPtr information_view(const Catalog& catalog, const std::string& name, ObjectId database,
                               const Environment& environment) {
  const sql::QueryPtr rows =
      name == "schemata"     ? schemata(catalog, database)
      : name == "tables"     ? tables(catalog, database)
      : name == "views"      ? views(catalog, database)
      : name == "procedures" ? routines(catalog, database, Kind::Procedure)
      : name == "functions"  ? routines(catalog, database, Kind::Function)
      : name == "columns"
          ? columns(catalog, database, environment)
          : postgres_view(catalog, "information_schema." + name, database, environment);
  return rows && environment.dialect == sql::Dialect::Snowflake ? with_names_in_any_case(*rows)
                                                                : rows;
}

}  // namespace ingot::query
