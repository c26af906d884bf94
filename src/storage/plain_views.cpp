#include "storage/plain_views.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "storage/transaction.h"
#include "storage/versions.h"

namespace ingot::storage {
namespace {

using sql::command::ObjectKind;

/// A transaction that writes must have some lock.
constexpr ObjectId kPlainSchemas = -1;

// Schemas of other databases are called "database.schema"; public is also DuckDB's main.
Strings schemas_for(const catalog::Catalog& catalog, const catalog::Object& schema) {
  const bool is_default =
      schema.parent == catalog::kDefaultDatabase && schema.name == catalog::kPublic;
  return is_default ? Strings{catalog.display_name(schema.id), "main"}
                    : Strings{catalog.display_name(schema.id)};
}

bool is_unchanged(ObjectId table, const catalog::Catalog& a, const catalog::Catalog& b) {
  return a.find(table) == b.find(table) && a.storage(table).shared == b.storage(table).shared;
}

// Lists the views of `catalog`, except those of tables that `other` has unchanged.
std::map<Strings, catalog::ObjectPtr> views_of(const catalog::Catalog& catalog,
                                               const catalog::Catalog& other) {
  const bool has_same_schemas = catalog.non_table_epoch() == other.non_table_epoch();
  std::map<Strings, catalog::ObjectPtr> views;
  for (const auto& [id, object] : catalog.objects()) {
    if (!object->has_rows() || object->session != 0 ||
        (has_same_schemas && is_unchanged(id, catalog, other)) || !catalog.is_live(id))
      continue;
    for (const auto& schema : schemas_for(catalog, catalog.schema_of(id)))
      views[{kAttachedName, schema, object->name}] = object;
  }
  return views;
}

}  // namespace

void create_plain_schema(Connection& connection, const catalog::Catalog& catalog,
                         catalog::ObjectId schema) {
  const auto is_table_there = [&](const auto& entry) {
    return entry.second->parent == schema && entry.second->has_rows() && !entry.second->dropped &&
           entry.second->session == 0;
  };
  if (!connection.warehouse().capabilities().keeps_rows_in_file ||
      std::ranges::any_of(catalog.objects(), is_table_there))
    return;
  Transaction transaction(connection);
  transaction.lock(kPlainSchemas);
  for (const auto& name : schemas_for(catalog, catalog.get(schema)))
    transaction.run(sql::command::Create{ObjectKind::Schema, {kAttachedName, name}});
  transaction.commit();
}

void create_plain_schemas_once(Connection& connection) {
  struct Once {
    std::once_flag flag;
  };
  std::call_once(connection.warehouse().shared<Once>().flag, [&] {
    const CatalogPtr catalog = connection.warehouse().catalog();
    for (const auto& schema : catalog->live(catalog::Kind::Schema))
      create_plain_schema(connection, *catalog, schema->id);
  });
}

void update_plain_views(Connection& connection, const catalog::Catalog& before,
                        const catalog::Catalog& after) {
  // Transactions that later add tables to a schema side by side would each try to make it.
  for (const auto& schema : before.non_table_epoch() == after.non_table_epoch()
                                ? std::vector<catalog::ObjectPtr>()
                                : after.live(catalog::Kind::Schema)) {
    if (before.find(schema->id) != schema)
      connection.run(sql::command::Create{ObjectKind::Schema,
                                          {kAttachedName, after.display_name(schema->id)}});
  }
  const auto old_views = views_of(before, after);
  const auto new_views = views_of(after, before);
  for (const auto& [name, table] : old_views) {
    if (!new_views.contains(name)) connection.run(sql::command::Drop{ObjectKind::View, name});
  }
  for (const auto& [name, table] : new_views) {
    if (old_views.contains(name) && old_views.at(name) == table &&
        is_unchanged(table->id, before, after))
      continue;
    const sql::Exprs items = mapped(table->visible_columns(), [](const catalog::Column& column) {
      return sql::aliased(sql::name(stored_name(column.id)), column.name);
    });
    connection.run(sql::command::Create{ObjectKind::Schema, {name[0], name[1]}});
    connection.run(
        sql::command::CreateView{name, sql::select(items, live_source(after, table->id))});
  }
}

}  // namespace ingot::storage
