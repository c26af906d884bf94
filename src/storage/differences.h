#pragma once

#include "storage/versions.h"

/// The difference between two tables, or two versions of one.
namespace ingot::storage {

/// Some columns of a table, at one of its versions.
struct TableAt {
  ObjectId table = 0;
  catalog::TableState state;
  std::vector<int> stored_columns;
};

/// The point up to which two tables have the same history; unset if neither is a clone of the other
/// or of a common source.
std::optional<catalog::Fork> common_history(const catalog::Catalog& catalog, ObjectId a,
                                            ObjectId b);

/// Whether the table can still tell all that has changed since the version.
bool has_changes_since(const catalog::Catalog& catalog, ObjectId table, Version version);

/// The rows of `to` less those of `from`, not consolidated. Where they have a common history, only
/// the changes since then are read.
delta::Change difference(const catalog::Catalog& catalog, const TableAt& from, const TableAt& to,
                         const plan::Columns& columns);

}  // namespace ingot::storage
