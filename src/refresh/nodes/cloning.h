#pragma once

#include "refresh/compile/compile.h"

namespace ingot::refresh {

/// The clone of each object that has one.
using Clones = std::map<ObjectId, ObjectId>;

/// The frontier of a cloned reader of `inputs`: each of those that is a clone is at its source's
/// position.
catalog::Frontier cloned_frontier(const catalog::Frontier& frontier,
                                  const std::set<ObjectId>& inputs, const Clones& clones);

/// Makes the clone of a dynamic table continue from its source's frontier. It starts suspended and
/// without stages, which it takes from its source when it first needs them.
void continue_in_clone(Transaction& transaction, ObjectId source, ObjectId clone,
                       const Clones& clones);

/// Makes the table's next refresh compute everything again.
void require_rebuild(Transaction& transaction, ObjectId table);

}  // namespace ingot::refresh
