#pragma once

#include "catalog/progress.h"

/// Choosing, under AUTO and ADAPTIVE, between an incremental and a full refresh.
namespace ingot::refresh {

/// How much of a table's input a refresh finds changed. An updated row counts once.
struct ChangeSize {
  int64_t input_rows = 0;
  int64_t changed_rows = 0;

  static ChangeSize between(const catalog::Frontier& from, const catalog::Frontier& to);
  /// Small enough that the choice is always incremental.
  bool is_small() const;
};

/// The reason to refresh in full; empty to refresh incrementally.
std::string reason_for_full(ChangeSize size, const catalog::Costs& costs);

/// Update the measured costs after a refresh.
void record_full(catalog::Costs& costs, ChangeSize size, double milliseconds);
void record_incremental(catalog::Costs& costs, ChangeSize size, double milliseconds);

}  // namespace ingot::refresh
