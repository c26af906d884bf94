#pragma once

#include "access/rights.h"

namespace ingot::access {

/// A policy, with the columns that its parameters get. A mask's own column is the first.
struct AppliedPolicy {
  ObjectPtr policy;
  Strings arguments;
};

/// The row filters and masks that apply to one reader of a relation.
struct Protection {
  std::vector<AppliedPolicy> filters;
  std::vector<AppliedPolicy> masks;
  /// Each has its column set.
  std::vector<catalog::ContractMask> contract_masks;

  bool is_empty() const { return filters.empty() && masks.empty() && contract_masks.empty(); }
  Strings masked_columns() const;
};

/// The policies of a table or a view, attached directly or by a tag, that hold for `reader`. Throws
/// if one of them can no longer be applied, so that nothing is shown.
Protection protection_of(const Rights& reader, const Object& relation);
/// Like `protection_of`, for a reader who has no role.
Protection protection_for_anyone(const storage::CatalogPtr& catalog, const Object& relation);
/// Whether `protection_of` has anything, or would throw.
bool is_protected(const Rights& reader, const Object& relation);

/// The tags of a column, or of the object if `column` is empty: its own first, and then those that
/// it inherits from its table, schema and database.
std::vector<catalog::Attachment> tags_of(const catalog::Catalog& catalog, const Object& object,
                                         const std::string& column);

/// Whether a policy's parameter can take the column's values.
bool fits(const catalog::Column& parameter, const catalog::Column& column);

}  // namespace ingot::access
