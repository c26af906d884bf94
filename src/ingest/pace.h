#pragma once

#include "ingest/job.h"

namespace ingot::ingest {

enum class Pace {
  /// Every row is judged before any is written.
  Careful,
  /// One large file goes straight into the table. Any fault is thrown, and spoils the transaction.
  Hasty,
  /// As Careful, with the files read by a cluster's executors. What they cannot do is Unsupported.
  Scattered,
};

Pace fastest_pace(const std::vector<files::Listed>& batch, const Job& job,
                  engine::Warehouse& warehouse);

/// Whether a careful try is to follow one at a faster pace that failed. If that moves work off the
/// executors, `job` is told why.
bool calls_for_care(const Error& error, Pace pace, const Job& job);

}  // namespace ingot::ingest
