#include <filesystem>

#include "engine/spark/cluster.h"
#include "engine/warehouse_file.h"
#include "session/statements.h"

namespace ingot::session {

namespace {

// Whether `path` is one of the files that come and go with the warehouse, or in such a folder.
bool is_beside(const std::string& warehouse, const std::string& path) {
  const auto whole = [](const std::string& name) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name)).string();
  };
  const Strings suffixes{".wal",  ".wal.checkpoint", ".wal.recovery", ".tmp",
                         ".lock", ".sock",           ".volumes",      engine::spark::kTablesSuffix};
  return std::ranges::any_of(suffixes, [&](const std::string& suffix) {
    return (whole(path) + "/").starts_with(whole(warehouse) + suffix + "/");
  });
}

}  // namespace

void run(Context& context, const sql::Backup& backup) try {
  namespace fs = std::filesystem;
  context.refuse_in_transaction("BACKUP");
  engine::Warehouse& warehouse = context.instance.warehouse;
  engine::spark::Cluster* cluster = warehouse.cluster();
  if (cluster && !cluster->has_usual_folder())
    throw unsupported("its tables are in spark.ingot.folder, which a copy would share",
                      "Stop Ingot, and save the warehouse's file and its folder of tables.");
  const std::string target = in_folder(context.state.folder, backup.path);
  const std::string volumes = target + ".volumes";
  if (target.empty()) throw invalid("the backup has no name", "Name a new file.");
  if (is_beside(warehouse.options().path, target))
    throw invalid("the warehouse itself uses that name", "Name another file.");
  for (const auto& path : {target, volumes, target + engine::spark::kTablesSuffix}) {
    if (fs::exists(path)) throw invalid(path + " exists already", "Name a new file.");
  }
  if (context.options.is_rehearsal) return;

  // An open transaction keeps ERASE from replacing the file meanwhile, and CHECKPOINT from deleting
  // tables.
  context.catalog();
  engine::Connection side(warehouse, context.connection.activity());
  engine::copy_file(side.raw(), target);
  if (cluster) cluster->copy_tables_for(target);
  if (fs::exists(warehouse.options().path))
    fs::permissions(target, fs::status(warehouse.options().path).permissions());
  if (fs::exists(warehouse.volume_folder()))
    fs::copy(warehouse.volume_folder(), volumes, fs::copy_options::recursive);
} catch (const Error& error) {
  throw error.within("cannot back up to " + backup.path).at(kNoOffset);
} catch (const std::filesystem::filesystem_error& fault) {
  throw invalid("cannot back up to " + backup.path + ": " + fault.code().message(),
                "Check the path, its permissions and the free space.");
}

}  // namespace ingot::session
