#include "query/indexes.h"

#include "base/ranges.h"
#include "engine/stored_names.h"
#include "query/system_views.h"
#include "sql/build.h"

namespace ingot::query {
namespace {

using Description = storage::CacheEntry::Description;

std::string part_of(const catalog::Catalog& catalog, const Description& entry) {
  for (size_t stage = 0; stage < catalog.progress(entry.owner).stage_rows.size(); ++stage) {
    if (entry.table == engine::stage_table(entry.owner, stage).back())
      return fmt::format("stage {}", stage + 1);
  }
  return entry.table == engine::live_table(entry.owner).back() ? "rows" : "history";
}

// A stage's columns have no names that a user would know.
sql::ExprPtr columns_of(const catalog::Object& table, const Description& entry,
                        const std::string& part) {
  if (part.starts_with("stage")) return sql::null();
  return sql::string(join(mapped(entry.columns,
                                 [&](const std::string& stored) {
                                   for (const auto& column : table.columns) {
                                     if (engine::stored_name(column.id) == stored)
                                       return column.name;
                                   }
                                   return stored;
                                 }),
                          ", "));
}

}  // namespace

sql::QueryPtr index_rows(Transaction& transaction) {
  const catalog::Catalog& catalog = transaction.catalog();
  RowsBuilder rows("schema_name name part kind columns rows:BIGINT bytes:BIGINT");
  for (const Description& entry : transaction.warehouse().indexes().contents()) {
    const catalog::ObjectPtr table = catalog.find(entry.owner);
    if (!table) continue;
    const std::string part = part_of(catalog, entry);
    rows.add({sql::string(catalog.schema_of(table->id).name), sql::string(table->name),
              sql::string(part),
              sql::string(entry.kind == storage::CacheEntry::Kind::Index ? "INDEX" : "COLUMN"),
              columns_of(*table, entry, part), sql::integer(static_cast<int64_t>(entry.rows)),
              sql::integer(static_cast<int64_t>(entry.bytes))});
  }
  return rows.query();
}

}  // namespace ingot::query
