#pragma once

#include "connectors/postgres/client.h"

/// What PostgreSQL's catalog says about tables and types.
namespace ingot::connectors::postgres {

/// A column's type, with any domains resolved.
struct SourceType {
  /// The name of a built-in type, or of an array's elements; empty for any other type.
  std::string name;
  int modifier = -1;
  bool is_array = false;
  /// A hash of an enumeration's labels, which can be renamed without a change of any row.
  std::string labels;
};

struct SourceColumn : ResultColumn {
  /// The column's attnum, which a rename keeps and no later column reuses.
  int number = 0;
  SourceType resolved;
  bool is_key = false;
};

struct TableName {
  int64_t oid = 0;
  std::string schema;
  std::string name;
  /// Why the relation cannot be replicated, as in "a view"; empty if it can.
  std::string unfit_kind;
  bool is_partition = false;

  std::string text() const { return schema + "." + name; }
};

struct SourceTable : TableName {
  /// Without the generated columns, which PostgreSQL does not send.
  std::vector<SourceColumn> columns;
  Strings generated_columns;
  bool is_partitioned = false;
  std::vector<int64_t> partitions;
  /// The SQL names of the table or its partitions that have no usable replica identity.
  Strings unidentified;
  bool is_readable = true;
  /// Whether it has been truncated or rewritten since the transaction's snapshot.
  bool is_rewritten = false;
  /// Changes when rows may change without a trace in the log, as when a partition is detached.
  std::string definition;
  /// The table's relfilenode, and the xmin of each column. ALTER COLUMN ... USING changes both, and
  /// may leave `definition` as it is.
  std::string storage;
  std::string column_versions;

  std::string quoted(const Client& client) const {
    return client.quoted_name(schema) + "." + client.quoted_name(name);
  }
};

/// Every table and view outside the system's schemas.
std::vector<TableName> list_tables(Client& client);
/// Leaves out those that no longer exist.
std::vector<SourceTable> describe_tables(Client& client, const std::vector<TableName>& names);
std::vector<SourceColumn> describe_query(Client& client, const std::string& query);

/// The oids as an SQL array.
template <typename Objects, typename Member>
std::string oid_array(const Objects& objects, Member oid) {
  Strings numbers;
  for (const auto& object : objects) numbers.push_back(std::to_string(std::invoke(oid, object)));
  return "'{" + join(numbers, ",") + "}'::oid[]";
}

}  // namespace ingot::connectors::postgres
