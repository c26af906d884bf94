#pragma once

#include "catalog/access.h"
#include "contract/model/contract.h"
#include "contract/model/expressions.h"

namespace ingot::contract {

/// Whether the field has a mask that applies to this user, and is stored.
bool is_masked(const ModelField& field);

/// Whether any field has a mask that applies to this user, stored or not.
bool has_masks(const Contract& contract);

/// Applies the mask of `column`, if any, to `value`. A field's mask also covers the columns that a
/// `rename` step makes from it, or makes it from.
ExprPtr masked(const Contract& contract, const Field& column, const ExprPtr& value);

/// Which of a contract's masks are applied before the rows are stored.
enum class StoredMasks { All, WithoutGroups, None };
Contract storing(Contract contract, StoredMasks stored);

enum class Rows {
  /// The contract's table or its quarantine.
  Output,
  /// A table that has the source's values, in columns that the model may not declare.
  Raw
};

/// The masks for one of a project's tables: of the fields that are personal, have security groups,
/// or have a mask that these rows do not hold.
std::vector<catalog::ContractMask> masks_on_reading(const Contract& contract, const Fields& columns,
                                                    Rows rows);

/// Changes when the masks would give other values.
std::string masking_signature(const Contract& contract);

}  // namespace ingot::contract
