#include "query/postgres/pg_catalog.h"

#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "query/postgres/pg_tables.h"
#include "query/postgres/pg_types.h"
#include "query/sequences.h"
#include "query/system_views.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

using catalog::Kind;
using catalog::Object;
using sql::boolean;
using sql::integer;
using sql::string;

constexpr int64_t kFirstUserOid = 16384;
/// A primary key, and its index, have their table's OID with this added.
constexpr int64_t kKeyOidOffset = int64_t{1} << 30;

std::vector<catalog::Column> key_columns(const Object& table) {
  return mapped(table.table().primary_key, [&](int id) {
    return *std::ranges::find(table.columns, id, &catalog::Column::id);
  });
}

std::string kind_of(const Object& relation) {
  if (relation.kind == Kind::Sequence) return "S";
  return relation.dynamic().is_materialized_view ? "m" : relation.has_rows() ? "r" : "v";
}

nlohmann::json as_json(const sql::ExprPtr& constant) {
  if (constant->kind == sql::ExprKind::Call) return mapped(constant->args, as_json);
  const bool is_null = constant->kind == sql::ExprKind::Literal && constant->text == "NULL";
  return is_null ? nlohmann::json() : nlohmann::json(constant->text);
}

// The same constant rows, with one JSON text for each column. A tool's query is bound many times to
// find its types, and DuckDB parses and binds VALUES slowly.
sql::QueryPtr compacted(const sql::QueryPtr& rows) {
  if (rows->where) return rows;
  sql::Exprs items;
  for (const auto& item : rows->items) {
    const nlohmann::json values =
        mapped(rows->from->rows, [&](const sql::Exprs& row) { return as_json(row[items.size()]); });
    const sql::ExprPtr list =
        sql::cast(sql::cast(string(values.dump()), Type("JSON")), Type(item->text + "[]"));
    items.push_back(sql::aliased(sql::call("unnest", {list}), item->alias));
  }
  return sql::select(items);
}

/// Replaces the names that the queries of pg_tables.cpp read by rows from the catalog.
class CatalogRows final : public sql::Rewriter {
 public:
  CatalogRows(const catalog::Catalog& catalog, ObjectId database, const Environment& environment)
      : catalog_(catalog), database_(database), environment_(environment) {}

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->kind != sql::TableKind::Named) return Rewriter::table(node);
    static const std::map<std::string, RowsBuilder (CatalogRows::*)() const> makers{
        {"_databases", &CatalogRows::databases}, {"_schemas", &CatalogRows::schemas},
        {"_relations", &CatalogRows::relations}, {"_columns", &CatalogRows::columns},
        {"_keys", &CatalogRows::keys},           {"_types", &CatalogRows::types},
        {"_settings", &CatalogRows::settings}};
    return sql::subquery(compacted((this->*makers.at(node->name[0]))().query()), node->name[0]);
  }

 private:
  static sql::ExprPtr oid_of(ObjectId id) { return integer(kFirstUserOid + id); }

  // The values of `database_name schema_oid schema_name`.
  sql::Exprs place_of(const Object& object) const {
    return {string(catalog_.get(database_).name), oid_of(object.parent),
            string(catalog_.schema_of(object.id).name)};
  }

  RowsBuilder databases() const {
    RowsBuilder rows("oid:BIGINT name");
    for (const auto& database : catalog_.live(Kind::Database))
      rows.add({oid_of(database->id), string(database->name)});
    return rows;
  }

  RowsBuilder schemas() const {
    RowsBuilder rows("oid:BIGINT name comment");
    rows.add({integer(11), string("pg_catalog"), sql::null()});
    for (const auto& schema : catalog_.live(Kind::Schema)) {
      if (schema->parent == database_)
        rows.add({oid_of(schema->id), string(schema->name), text_or_null(schema->comment)});
    }
    return rows;
  }

  RowsBuilder relations() const {
    RowsBuilder rows(
        "database_name schema_oid:BIGINT schema_name oid:BIGINT name kind rows:BIGINT "
        "inserted:BIGINT width:SMALLINT has_key:BOOLEAN is_temporary:BOOLEAN comment definition");
    const auto sequences = filtered(catalog_.live(Kind::Sequence), [&](const auto& sequence) {
      return catalog_.database_of(sequence->id).id == database_;
    });
    for (const auto& table : concatenated(catalog_.relations_in(database_), sequences)) {
      const catalog::TableState state = catalog_.state(table->id);
      const int64_t key_width = std::ssize(table->table().primary_key);
      const sql::ExprPtr is_temporary = boolean(table->definition.session != 0);
      rows.add(concatenated(
          place_of(*table),
          {oid_of(table->id), string(table->name), string(kind_of(*table)), integer(state.rows()),
           integer(state.inserted), integer(std::ssize(table->shown_columns())),
           boolean(key_width > 0), is_temporary, text_or_null(table->comment),
           text_or_null(table->definition.text)}));
      if (key_width == 0) continue;
      rows.add(concatenated(place_of(*table),
                            {oid_of(table->id + kKeyOidOffset), string(table->name + "_pkey"),
                             string("i"), integer(state.rows()), integer(0), integer(key_width),
                             boolean(false), is_temporary, sql::null(), sql::null()}));
    }
    return rows;
  }

  RowsBuilder columns() const {
    RowsBuilder rows(
        "relation_oid:BIGINT name number:SMALLINT type_oid:UINTEGER length:SMALLINT "
        "modifier:INTEGER "
        "not_null:BOOLEAN default_text comment");
    for (const auto& table : catalog_.relations_in(database_)) {
      int64_t number = 0;
      for (const auto& column : table->shown_columns()) {
        const PgType& type = pg_type_of(column);
        rows.add({oid_of(table->id), string(column.name), integer(++number),
                  integer(static_cast<int>(type.oid)), integer(type.length),
                  integer(pg_modifier_of(column)), boolean(column.not_null),
                  text_or_null(shown_default(*table, column)), text_or_null(column.comment)});
      }
    }
    return rows;
  }

  RowsBuilder keys() const {
    RowsBuilder rows(
        "database_name schema_oid:BIGINT schema_name oid:BIGINT name relation_oid:BIGINT "
        "table_name numbers:SMALLINT[] names:VARCHAR[]");
    for (const auto& table : catalog_.relations_in(database_)) {
      const Strings all = mapped(table->shown_columns(), std::mem_fn(&catalog::Column::name));
      sql::Exprs numbers;
      sql::Exprs names;
      for (const auto& column : key_columns(*table)) {
        numbers.push_back(
            integer(static_cast<int64_t>(find_name(all, column.name).value_or(0)) + 1));
        names.push_back(string(column.name));
      }
      if (names.empty()) continue;
      rows.add(concatenated(
          place_of(*table),
          {oid_of(table->id + kKeyOidOffset), string(table->name + "_pkey"), oid_of(table->id),
           string(table->name), sql::call("list_value", numbers), sql::call("list_value", names)}));
    }
    return rows;
  }

  RowsBuilder types() const {
    RowsBuilder rows(
        "oid:BIGINT name spelling length:SMALLINT category routines element:BIGINT "
        "array_oid:BIGINT");
    for (const PgType& type : pg_types())
      rows.add({integer(static_cast<int>(type.oid)), string(type.name), string(type.spelling),
                integer(type.length), string({type.category}), string(type.routines),
                integer(type.element ? static_cast<int>(*type.element) : 0), integer(type.array)});
    return rows;
  }

  RowsBuilder settings() const {
    RowsBuilder rows("name setting");
    if (!environment_.settings) return rows;
    for (const auto& [name, value] : *environment_.settings)
      rows.add({string(name), string(value)});
    return rows;
  }

  const catalog::Catalog& catalog_;
  ObjectId database_;
  const Environment& environment_;
};

// A tool's query names the same few tables many times, and parsing one takes milliseconds.
sql::QueryPtr parsed_once(std::string_view text) {
  static std::mutex mutex;
  static std::map<std::string_view, sql::QueryPtr> known;
  const std::scoped_lock lock(mutex);
  sql::QueryPtr& query = known[text];
  if (!query) query = sql::parse_query({std::string(text)}, sql::Dialect::DuckDB);
  return query;
}

}  // namespace

sql::QueryPtr postgres_view(const catalog::Catalog& catalog, const std::string& name,
                            ObjectId database, const Environment& environment) {
  if (const auto columns = empty_pg_table_columns(name)) return RowsBuilder(*columns).query();
  const auto text = pg_table_query(name);
  return text ? CatalogRows(catalog, database, environment).query(parsed_once(*text)) : nullptr;
}

std::string shown_default(const Object& table, const catalog::Column& column) {
  return column.sequence.empty()
             ? column.default_value.text
             : fmt::format("nextval('{}'::regclass)", serial_name(table, column));
}

}  // namespace ingot::query
