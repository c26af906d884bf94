#pragma once

#include "catalog/objects.h"
#include "sql/statements/statement.h"
#include "sql/tree.h"

/// PARTITIONED BY changes no layout. It only says which rows an INSERT OVERWRITE replaces.
namespace ingot::query {

/// Records the keys of a PARTITIONED BY clause by their columns' ids, so they survive a rename.
void set_partition_keys(catalog::Object& table, const sql::Fragment& keys, sql::Dialect dialect);
/// Records that a table's clustering key, if it has one, is not a list of partition keys.
void confirm_partition_keys(catalog::Object& table);
void forget_partition_keys(catalog::Object& table);
bool has_partition_keys(const catalog::Object& table);
/// The columns of a table's PARTITIONED BY, in order. Throws if a key is more than a column.
std::vector<catalog::Column> partition_columns(const catalog::Object& table);
/// Throws if one of `names` is not such a column.
void require_partition_columns(const catalog::Object& table, const std::vector<sql::Name>& names);

/// The partition keys of one table, as one INSERT sees them.
class Partitioning {
 public:
  Partitioning(const catalog::Object& table, const sql::Insert& insert, sql::Dialect dialect);

  bool replaces_partitions() const { return !keys_.empty(); }
  /// Whether the PARTITION clause gives a value for every key.
  bool is_static() const;
  const Strings& warnings() const { return warnings_; }

  /// Whether the rows `a` and `b`, whose columns have stored names, are surely in one partition.
  sql::ExprPtr same_partition(const std::string& a, const std::string& b) const;
  /// Like `same_partition`, but ignores `bucket` keys, whose hash Singdata does not publish. Null
  /// if there is no such key.
  sql::ExprPtr same_but_for_buckets(const std::string& a, const std::string& b) const;

 private:
  struct Key {
    catalog::Column column;
    /// Empty for the column itself.
    std::string transform;
    int64_t width = 0;
  };

  static Key read_key(const catalog::Object& table, const std::string& stored);
  static sql::ExprPtr value_of(const Key& key, const std::string& row);
  static sql::ExprPtr all_equal(const std::vector<Key>& keys, const std::string& a,
                                const std::string& b);

  const sql::Insert& insert_;
  std::vector<Key> keys_;
  Strings warnings_;
};

}  // namespace ingot::query
