#include <filesystem>

#include "engine/backends.h"
#include "session/statements.h"
#include "storage/file/warehouse_file.h"

namespace ingot::session {

namespace {

// Whether `path` is one of the warehouse's auxiliary files, or in one of its auxiliary folders.
bool is_auxiliary_path(const std::string& warehouse, const std::string& path) {
  const auto whole = [](const std::string& name) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name)).string();
  };
  const Strings suffixes{".wal",     ".wal.checkpoint", ".wal.recovery",
                         ".tmp",     ".lock",           ".sock",
                         ".running", ".volumes",        engine::kTablesSuffix};
  return std::ranges::any_of(suffixes, [&](const std::string& suffix) {
    return (whole(path) + "/").starts_with(whole(warehouse) + suffix + "/");
  });
}

}  // namespace

void run(Context& context, const sql::Backup& backup) try {
  namespace fs = std::filesystem;
  context.refuse_in_transaction("BACKUP");
  storage::Warehouse& warehouse = context.instance.warehouse;
  const std::string target = in_folder(context.state.folder, backup.path);
  const std::string volumes = target + ".volumes";
  if (target.empty()) throw invalid("the backup has no name", "Name a new file.");
  if (is_auxiliary_path(warehouse.options().path, target))
    throw invalid("the warehouse itself uses that name", "Name another file.");
  for (const auto& path : {target, volumes, target + engine::kTablesSuffix}) {
    if (fs::exists(path)) throw invalid(path + " exists already", "Name a new file.");
  }
  if (context.options.is_rehearsal) return;

  // An open transaction keeps ERASE from replacing the file meanwhile, and CHECKPOINT from deleting
  // tables.
  context.catalog();
  storage::Connection side(warehouse, context.connection.activity());
  storage::copy_file(side.local().raw(), target, warehouse.backend());
  try {
    warehouse.backend().copy_rows_for(target, context.connection.activity());
  } catch (const Error&) {
    for (const auto& path : {target, target + engine::kTablesSuffix}) fs::remove_all(path);
    throw;
  }
  if (fs::exists(warehouse.options().path))
    fs::permissions(target, fs::status(warehouse.options().path).permissions());
  if (fs::exists(warehouse.volume_folder()))
    fs::copy(warehouse.volume_folder(), volumes, fs::copy_options::recursive);
} catch (const Error& error) {
  throw error.within("cannot back up to " + backup.path).at(kNoOffset);
} catch (const std::filesystem::filesystem_error& fault) {
  throw invalid(fmt::format("cannot back up to {}: {}", backup.path, fault.code().message()),
                "Check the path, its permissions and the free space.");
}

}  // namespace ingot::session
