#pragma once

#include <optional>
#include <vector>

#include "sql/dialect.h"

namespace ingot::sql {

enum class ObjectKind {
  Database,
  Schema,
  Table,
  DynamicTable,
  View,
  Stream,
  Function,
  Volume,
  FileFormat,
  Pipe,
  Sequence,
  Procedure,
  Task,
  MaskingPolicy,
  RowAccessPolicy,
  Tag,
  Role,
  User,
  /// The warehouse as a whole, on which privileges such as CREATE ROLE are granted.
  Account,
  /// The address of a PostgreSQL database or a Kafka cluster.
  Connection
};
/// The kind in lower case, as in "dynamic table".
std::string to_string(ObjectKind kind);

/// Whether objects of this kind can share a name, and differ in their parameters.
inline bool is_routine(ObjectKind kind) {
  return kind == ObjectKind::Function || kind == ObjectKind::Procedure;
}
inline bool is_policy(ObjectKind kind) {
  return kind == ObjectKind::MaskingPolicy || kind == ObjectKind::RowAccessPolicy;
}
/// Whether objects of this kind can be granted privileges.
inline bool is_principal(ObjectKind kind) {
  return kind == ObjectKind::Role || kind == ObjectKind::User;
}
/// Whether objects of this kind are in no database.
inline bool is_top_level(ObjectKind kind) {
  return kind == ObjectKind::Database || kind == ObjectKind::Account ||
         kind == ObjectKind::Connection || is_principal(kind);
}

/// A setting such as TARGET_LAG. `key` is in upper case; there is no value when it is being unset.
struct Option {
  std::string key;
  std::optional<Fragment> value;
  Offset offset = kNoOffset;
};
using Options = std::vector<Option>;

}  // namespace ingot::sql
