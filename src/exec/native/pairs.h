#pragma once

#include "duck/vectors/keys.h"
#include "exec/native/program.h"

namespace ingot::exec::native {

/// Pairs of a left and a right row, in the order of the left rows.
struct Pairs {
  Indexes left;
  Indexes right;
};

/// Every pair of rows that are in the same one of `groups` groups. A row of kNoRow is in none.
/// `width` is that of the batch that the pairs will make.
Pairs pairs_by_group(Run& run, const Indexes& left, const Indexes& right, size_t groups,
                     size_t width);

/// Converts between row numbers and the BIGINT column that carries them through steps.
duck::Column as_column(const Indexes& rows);
Indexes as_indexes(const duck::Column& column);
/// `values[rows[0]]`, `values[rows[1]]`, and so on.
Indexes composed(const Indexes& values, const Indexes& rows);

}  // namespace ingot::exec::native
