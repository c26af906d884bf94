#include "ingest/pace.h"

#include "engine/spark/cluster.h"
#include "ingest/open_file.h"

namespace ingot::ingest {

Pace fastest_pace(const std::vector<files::Listed>& batch, const Job& job,
                  engine::Warehouse& warehouse) {
  constexpr int64_t kBytesPerRow = 80;
  int64_t bytes = 0;
  for (const auto& file : batch) bytes += file.size;
  if (const engine::spark::Cluster* cluster = warehouse.cluster())
    return bytes > cluster->few_bytes() ? Pace::Scattered : Pace::Careful;
  const bool is_one_large_file =
      batch.size() == 1 && bytes >= warehouse.options().large_row_count * kBytesPerRow;
  return is_one_large_file && job.copy.files.select.empty() ? Pace::Hasty : Pace::Careful;
}

bool calls_for_care(const Error& error, Pace pace, const Job& job) {
  // The careful load meets the same fault, and can tell where it is.
  if (pace == Pace::Hasty)
    return error.kind() == ErrorKind::Data || error.kind() == ErrorKind::Invalid;
  if (pace == Pace::Careful || error.kind() != ErrorKind::Unsupported) return false;
  job.notice(job.location.name() + " is read by this process, and not by the executors, because " +
             one_line(error));
  return true;
}

}  // namespace ingot::ingest
