#include "connectors/postgres/tables.h"

#include "base/ranges.h"

namespace ingot::connectors::postgres {
namespace {

constexpr const char* kRelations = R"(
SELECT c.oid, n.nspname, c.relname,
       CASE WHEN c.relkind IN ('v', 'm') THEN 'a view' WHEN c.relkind = 'f' THEN 'a foreign table'
            WHEN c.relpersistence <> 'p' THEN 'an unlogged table' END, c.relispartition
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY 2, 3)";

// Each table with all its partitions. pg_partition_tree would wait for their locks.
constexpr const char* kParts = R"(
WITH RECURSIVE part(root, oid) AS (
  SELECT oid, oid FROM pg_class WHERE oid = ANY({})
  UNION ALL
  SELECT part.root, c.oid FROM part JOIN pg_inherits ON inhparent = part.oid
  JOIN pg_class c ON c.oid = inhrelid AND c.relispartition)
SELECT root, c.oid, c.oid::regclass, c.relkind, c.relreplident, c.relfilenode,
       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate AND
               CASE c.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END),
       c.relkind = 'r' AND c.relfilenode IS DISTINCT FROM pg_relation_filenode(c.oid),
       has_table_privilege(root, 'SELECT')
FROM part JOIN pg_class c USING (oid) ORDER BY 1, 2)";

// Under REPLICA IDENTITY FULL the primary key serves too.
constexpr const char* kColumns = R"(
SELECT attrelid, attnum, attname, atttypid, atttypmod, attgenerated <> '', a.xmin,
       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate AND
               CASE c.relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END AND
               attnum = ANY((indkey::int2[])[0:indnkeyatts - 1]))
FROM pg_attribute a JOIN pg_class c ON c.oid = attrelid
WHERE attrelid = ANY({}) AND attnum > 0 AND NOT attisdropped ORDER BY 1, 2)";

// Follows each type through its domains, and through one array whose elements commas separate.
constexpr const char* kTypes = R"(
WITH RECURSIVE step(start, oid, modifier, is_array, depth) AS (
  SELECT oid, oid, -1, false, 0 FROM pg_type WHERE oid = ANY({})
  UNION ALL
  SELECT start, CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,
         greatest(modifier, t.typtypmod), is_array OR t.typtype <> 'd', depth + 1
  FROM step JOIN pg_type t USING (oid)
  WHERE t.typtype = 'd' OR (NOT is_array AND t.typoutput = 'array_out'::regproc AND t.typdelim = ','))
SELECT DISTINCT ON (start) start, CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN t.typname END,
       modifier, is_array,
       (SELECT md5(string_agg(enumlabel, ',' ORDER BY e.oid)) FROM pg_enum e WHERE enumtypid = t.oid)
FROM step JOIN pg_type t USING (oid) ORDER BY start, depth DESC)";

void resolve_types(Client& client, const std::vector<SourceColumn*>& columns) {
  std::map<int64_t, SourceType> types;
  for (const Strings& row :
       client.run(fmt::format(kTypes, oid_array(columns, &SourceColumn::type))))
    types[std::stoll(row[0])] = {row[1], std::stoi(row[2]), row[3] == "t", row[4]};
  for (SourceColumn* column : columns) {
    column->resolved = types[column->type];
    column->resolved.modifier = std::max(column->resolved.modifier, column->modifier);
    if (column->resolved.name == "money") column->resolved.modifier = client.money_scale();
  }
}

void add_column(SourceTable& table, const Strings& row) {
  if (row[5] == "t") return table.generated_columns.push_back(row[2]);
  table.columns.push_back(
      {{row[2], std::stoll(row[3]), std::stoi(row[4])}, std::stoi(row[1]), {}, row[7] == "t"});
  table.column_versions += row[6] + " ";
}

void add_part(SourceTable& table, const Strings& row) {
  const bool is_root = row[0] == row[1];
  const bool has_key = std::ranges::any_of(table.columns, &SourceColumn::is_key);
  if (row[4] != "f" && !(has_key && row[6] == "t")) table.unidentified.push_back(row[2]);
  if (is_root) std::tie(table.is_partitioned, table.storage) = std::pair(row[3] == "p", row[5]);
  if (!is_root) table.partitions.push_back(std::stoll(row[1]));
  table.definition += is_root ? row[1] + row[4] + " " : row[1] + ":" + row[5] + " ";
  table.is_rewritten = table.is_rewritten || row[7] == "t";
  table.is_readable = row[8] == "t";
}

}  // namespace

std::vector<TableName> list_tables(Client& client) {
  return mapped(client.run(kRelations), [](const Strings& row) {
    return TableName{std::stoll(row[0]), row[1], row[2], row[3], row[4] == "t"};
  });
}

std::vector<SourceTable> describe_tables(Client& client, const std::vector<TableName>& names) {
  std::map<int64_t, SourceTable> tables;
  for (const TableName& name : names) tables[name.oid] = {name};
  const std::string oids = oid_array(names, &TableName::oid);
  for (const Strings& row : client.run(fmt::format(kColumns, oids)))
    add_column(tables.at(std::stoll(row[0])), row);
  for (const Strings& row : client.run(fmt::format(kParts, oids)))
    add_part(tables.at(std::stoll(row[0])), row);
  std::vector<SourceColumn*> columns;
  for (auto& [oid, table] : tables) {
    for (SourceColumn& column : table.columns) columns.push_back(&column);
  }
  resolve_types(client, columns);
  std::vector<SourceTable> found;
  for (const TableName& name : names) {
    SourceTable table = tables.at(name.oid);
    if (table.definition.empty()) continue;
    for (const SourceColumn& column : table.columns)
      table.definition +=
          fmt::format("\n{} {} {} {} {} {}", column.number, column.name, column.type,
                      column.modifier, column.is_key, column.resolved.labels);
    found.push_back(std::move(table));
  }
  return found;
}

std::vector<SourceColumn> describe_query(Client& client, const std::string& query) {
  std::vector<SourceColumn> columns = mapped(
      client.describe(query), [](const ResultColumn& column) { return SourceColumn{column}; });
  std::vector<SourceColumn*> each;
  each.reserve(columns.size());
  for (SourceColumn& column : columns) each.push_back(&column);
  resolve_types(client, each);
  return columns;
}

}  // namespace ingot::connectors::postgres
