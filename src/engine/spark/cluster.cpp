#include "engine/spark/cluster.h"

#include <random>

#include "catalog/journal.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::engine::spark {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderSetting = "spark.ingot.folder";
constexpr const char* kProgramSetting = "spark.ingot.program";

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
  if (problem) throw invalid("cannot make " + path.string() + ": " + problem.message());
  return {new fs::path(path), [](const fs::path* folder) {
            std::error_code gone;
            fs::remove_all(*folder, gone);
            delete folder;
          }};
}

}  // namespace

std::string unique_name(const std::string& stem) {
  std::random_device random;
  return stem + "-" + std::to_string(std::uniform_int_distribution<int64_t>()(random));
}

void Cluster::adopt(duck::Connection& connection, const Settings& settings) {
  const std::string folder = settings.contains(kFolderSetting) ? settings.at(kFolderSetting) : "";
  if (folder.find("://") != std::string::npos)
    throw unsupported(std::string(kFolderSetting) + " must be a path",
                      "Mount the storage at the same path on every machine.");
  connection.run(
      "BEGIN; CREATE TABLE _ingot.spark_tables (name VARCHAR, folder VARCHAR, version BIGINT, "
      "next_identity BIGINT);"
      "CREATE TABLE _ingot.spark (folder VARCHAR); DELETE FROM _ingot.format");
  const auto put = [&](const char* table, const sql::ExprPtr& value) {
    connection.run(sql::print(sql::command::Insert{
                                  {catalog::kInternalSchema, table}, {}, sql::select({value})})
                       .text());
  };
  put("spark",
      sql::text_or_null(folder.empty() ? "" : fs::absolute(folder) / unique_name("ingot")));
  put("format", sql::integer(catalog::kSparkFormatVersion));
  connection.run("COMMIT");
}

void set_default_program(const std::string& path) { default_program() = path; }

std::string Cluster::program() const {
  return settings_.contains(kProgramSetting) ? settings_.at(kProgramSetting) : default_program();
}

Cluster::Cluster(duck::Connection& connection, const std::string& warehouse, Settings settings,
                 std::string live)
    : settings_(std::move(settings)),
      live_(std::move(live)),
      few_rows_(count_in(settings_, "spark.ingot.fewRows", 1000)),
      few_bytes_(count_in(settings_, "spark.ingot.fewBytes", 1'000'000)),
      next_identity_(connection.run("SELECT max(next_identity) FROM _ingot.spark_tables").count()) {
  const duck::Cell chosen = connection.run("FROM _ingot.spark").all_rows().at(0).at(0);
  if (settings_.contains(kFolderSetting) &&
      fs::path(chosen.value_or("")).parent_path() !=
          (fs::absolute(settings_.at(kFolderSetting)) / "x").parent_path())
    throw invalid(std::string(kFolderSetting) + " cannot change once the warehouse is made",
                  "Leave it out.");
  has_usual_folder_ = !chosen;
  if (warehouse == ":memory:")
    own_folder_ = scratch_at(chosen.value_or(fs::temp_directory_path() / unique_name("ingot")));
  folder_ = own_folder_ ? *own_folder_ : fs::absolute(chosen.value_or(warehouse + kTablesSuffix));
  std::error_code missing;
  fs::remove_all(folder_ / "scratch", missing);
}

Scratch Cluster::new_scratch() const {
  return scratch_at(folder_ / "scratch" / unique_name("rows"));
}

// Delta changes no file, and the copy undoes the commits that its catalog does not know.
void Cluster::copy_tables_for(const std::string& warehouse) {
  const std::scoped_lock turn(turn_);
  const fs::path target = warehouse + kTablesSuffix;
  fs::create_directories(target);
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder_, missing)) {
    if (fs::is_directory(entry.path() / "_delta_log"))
      fs::copy(entry, target / entry.path().filename(), fs::copy_options::recursive);
  }
}

Json Cluster::call(Json request, Activity& activity) {
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(50))) activity.throw_if_cancelled();
  if (!worker_ || !worker_->is_usable())
    worker_ = live_.empty() ? std::make_unique<worker::Worker>()
                            : std::make_unique<worker::Worker>(live_);
  request.update({{"task", "spark"},
                  {"settings", settings_},
                  {"folder", folder_},
                  {"next_identity", next_identity_.load()}});
  Json answer = worker_->call(request, [&] { activity.throw_if_cancelled(); });
  next_identity_ = answer.value("next_identity", next_identity_.load());
  return answer;
}

}  // namespace ingot::engine::spark
