#include "ingest/load_mode.h"

#include "ingest/files/open_file.h"

namespace ingot::ingest {

LoadMode fastest_load_mode(const std::vector<files::Listed>& batch, const Job& job,
                           storage::Warehouse& warehouse) {
  constexpr int64_t kBytesPerRow = 80;
  int64_t bytes = 0;
  for (const auto& file : batch) bytes += file.size;
  if (const auto most_bytes = warehouse.capabilities().most_local_bytes)
    return bytes > *most_bytes ? LoadMode::Distributed : LoadMode::Staged;
  const bool is_one_large_file =
      batch.size() == 1 && bytes >= warehouse.options().large_row_count * kBytesPerRow;
  return is_one_large_file && job.copy.files.select.empty() ? LoadMode::Direct : LoadMode::Staged;
}

bool needs_staged_retry(const Error& error, LoadMode load_mode, const Job& job) {
  // A staged load meets the same fault, and can report its line.
  if (load_mode == LoadMode::Direct)
    return error.kind() == ErrorKind::Data || error.kind() == ErrorKind::Invalid;
  if (load_mode == LoadMode::Staged || error.kind() != ErrorKind::Unsupported) return false;
  job.notice(fmt::format("{} is read by this process, and not by the executors, because {}",
                         job.location.name(), one_line(error)));
  return true;
}

AnyOrder::AnyOrder(storage::Connection& connection) : connection_(connection) {
  connection.local().raw().run("SET SESSION preserve_insertion_order = false");
}

AnyOrder::~AnyOrder() {
  for (bool is_done = false; !is_done;) {
    try {
      connection_.local().raw().run("RESET SESSION preserve_insertion_order");
      is_done = true;
    } catch (const Error& error) {
      is_done = error.kind() != ErrorKind::Cancelled;
    }
  }
}

}  // namespace ingot::ingest
