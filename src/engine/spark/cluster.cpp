#include "engine/spark/cluster.h"

#include "catalog/journal.h"
#include "duck/diagnosis.h"
#include "engine/spark/spark_engine.h"
#include "engine/spark/table_registry.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::engine::spark {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderSetting = "spark.ingot.folder";
constexpr const char* kProgramSetting = "spark.ingot.program";

/// As WarehouseOptions::large_row_count, so that every table in Delta is probed with constants.
constexpr int64_t kUsualLocalRows = 200'000;

std::string& default_program() {
  static std::string path = "ingot";
  return path;
}

int64_t count_in(const Settings& settings, const std::string& key, int64_t otherwise) {
  const int64_t count =
      settings.contains(key) ? parse_integer(settings.at(key)).value_or(-1) : otherwise;
  if (count < 0) throw invalid(key + " takes a whole number, 0 or more");
  return count;
}

Scratch scratch_at(const fs::path& path) {
  std::error_code problem;
  fs::create_directories(path, problem);
  if (problem) throw invalid(fmt::format("cannot make {}: {}", path.string(), problem.message()));
  return {new fs::path(path), [](const fs::path* folder) {
            std::error_code gone;
            fs::remove_all(*folder, gone);
            delete folder;
          }};
}

/// The setting's folder, with a separator at its end; empty if it is not set.
std::string chosen_folder(const Settings& settings) {
  const std::string folder = settings.contains(kFolderSetting) ? settings.at(kFolderSetting) : "";
  if (!is_url(folder)) return folder.empty() ? "" : (fs::absolute(folder) / "").string();
  if (!folder.starts_with("s3://") && !folder.starts_with("s3a://"))
    throw unsupported(
        std::string(kFolderSetting) + " takes a path, or s3://bucket/prefix",
        "Use the storage's S3 interface, or mount it at the same path on every machine.");
  return "s3" + folder.substr(folder.find("://")) + (folder.ends_with('/') ? "" : "/");
}

void put(duck::Connection& connection, const char* table, const sql::ExprPtr& value) {
  const Strings name{catalog::kInternalSchema, table};
  connection.run(sql::print(sql::command::Delete{name, sql::boolean(true)}).text());
  connection.run(sql::print(sql::command::Insert{name, {}, sql::select({value})}).text());
}

}  // namespace

void Cluster::adopt(duck::Connection& connection, const Settings& settings) {
  const std::string folder = chosen_folder(settings);
  TableRegistry::create(connection);
  connection.run("CREATE TABLE _ingot.spark (folder VARCHAR)");
  put(connection, "spark", sql::text_or_null(folder.empty() ? "" : folder + unique_name("ingot")));
  put(connection, "format", sql::integer(catalog::kSparkFormatVersion));
}

void Cluster::migrate(duck::Connection& connection) {
  TableRegistry::migrate(connection);
  put(connection, "format", sql::integer(catalog::kSparkFormatVersion));
}

void Cluster::release(duck::Connection& connection) {
  TableRegistry::drop(connection);
  connection.run("DROP TABLE _ingot.spark");
  put(connection, "format", sql::integer(catalog::kFormatVersion));
}

void set_default_program(const std::string& path) { default_program() = path; }

// Executors that share no folder with this process cannot have its program at the same path.
Json Cluster::program() const {
  if (settings_.contains(kProgramSetting)) return {{"path", settings_.at(kProgramSetting)}};
  return {{"path", default_program()}, {"is_shipped", is_in_bucket()}};
}

Cluster::Cluster(duck::Database& database, duck::Connection& connection,
                 const std::string& warehouse, Settings settings, std::string live)
    : settings_(std::move(settings)),
      few_rows_(count_in(settings_, "spark.ingot.fewRows", kUsualLocalRows)),
      local_rows_(
          count_in(settings_, "spark.ingot.localRows", few_rows_ == 0 ? 0 : kUsualLocalRows)),
      few_bytes_(count_in(settings_, "spark.ingot.fewBytes", 1'000'000)),
      identities_(database.counter()) {
  const std::string chosen =
      connection.run("FROM _ingot.spark").all_rows().at(0).at(0).value_or("");
  if (settings_.contains(kFolderSetting) &&
      chosen.substr(0, chosen.rfind('/') + 1) != chosen_folder(settings_))
    throw invalid(std::string(kFolderSetting) + " cannot change once the warehouse is made",
                  "Leave it out.");
  const bool is_in_memory = warehouse == ":memory:";
  if (is_in_memory && is_url(chosen))
    throw unsupported("a warehouse in memory cannot keep its tables in a bucket",
                      "Name a file for it.");
  if (is_in_memory)
    own_folder_ = scratch_at(chosen.empty() ? fs::temp_directory_path() / unique_name("ingot")
                                            : fs::path(chosen));
  local_folder_ =
      own_folder_
          ? *own_folder_
          : fs::absolute(chosen.empty() || is_url(chosen) ? warehouse + kTablesSuffix : chosen);
  folder_ = is_url(chosen) ? chosen : local_folder_.string();
  connections_ =
      std::make_unique<Connections>(std::move(live), Json{{"task", "spark"},
                                                          {"settings", settings_},
                                                          {"folder", folder_},
                                                          {"log", local_folder_ / "spark.log"}});
  clear_scratch();
}

void Cluster::clear_scratch() const {
  std::error_code missing;
  fs::remove_all(local_folder_ / "scratch", missing);
}

std::string Cluster::shared_path(const fs::path& path) const {
  return folder_ + "/" + path.lexically_relative(local_folder_).string();
}

Scratch Cluster::new_scratch() const {
  return scratch_at(local_folder_ / "scratch" / unique_name("rows"));
}

std::unique_ptr<Engine> Cluster::connect(LocalConnection& local) {
  return std::make_unique<SparkEngine>(local, *this);
}

void Cluster::separate_copy(duck::Connection& connection, const std::string& database) const {
  connection.run("UPDATE " + sql::quote_name(database) + "._ingot.spark SET folder = NULL");
}

// Copying is safe because Delta never changes a file, and the copy undoes any Delta commits that
// its catalog does not know.
void Cluster::copy_rows_for(const std::string& warehouse, Activity& activity) {
  const fs::path target = fs::absolute(warehouse + kTablesSuffix);
  fs::create_directories(target);
  if (has_folder()) call({{"action", "copy_tables"}, {"target", target}}, activity);
}

Json Cluster::call(Json request, Activity& activity) {
  request["folder"] = folder_;
  try {
    return connections_->call(request, activity);
  } catch (const Error& error) {
    throw error.with(duck::condition_in(error.message()));
  }
}

}  // namespace ingot::engine::spark
