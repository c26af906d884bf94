#include "contract/run/run_log.h"

#include <filesystem>
#include <set>

#include "base/ranges.h"
#include "files/bytes.h"
#include "storage/file/file_lock.h"

namespace ingot::contract {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLogDatabase = "_run_log";

}  // namespace

std::string written_target(const Contract& contract) {
  const Value& own = contract["materialization"]["target_path path"];
  return (own ? own : contract["server"]["path"]).scalar;
}

RunLog::RunLog(const Contract& contract, storage::Connection& connection)
    : connection_(connection),
      name_(join(contract.table(), ".")),
      environment_(contract.environment),
      target_(written_target(contract)),
      folder_(contract["metadata"]["run_log_dir"].text()),
      file_(contract["metadata"]["run_log_path"].text()),
      table_(contract["metadata"]["run_log_table"].text()) {
  if (table_.empty()) return;
  contract["metadata"]["run_log_backend"].choice("duckdb");
  const fs::path database =
      fs::absolute(contract["metadata"]["run_log_database"].text("logs/lakelogic_run_logs.duckdb"));
  fs::create_directories(database.parent_path());
  connection.run(sql::command::Attach{database, kLogDatabase});
  const auto is_named = [](const char* column, const std::string& value) {
    return sql::equal(sql::name(column), sql::string(value));
  };
  if (connection
          .run(sql::select({sql::call("count_star")}, sql::table({"duckdb_tables"}),
                           sql::all_of({is_named("database_name", kLogDatabase),
                                        is_named("table_name", table_)})))
          .count() == 0)
    connection.run(sql::command::CreateTable{{kLogDatabase, table_},
                                             {{"run_id", Type("VARCHAR")},
                                              {"timestamp", Type("VARCHAR")},
                                              {"contract", Type("VARCHAR")},
                                              {"report_json", Type("VARCHAR")}}});
}

Strings RunLog::reports() const {
  if (!table_.empty())
    return mapped(
        connection_.run(sql::select({sql::name("report_json")}, sql::table({kLogDatabase, table_})))
            .all_rows(),
        [](const duck::Row& row) { return row[0].value_or(""); });
  if (!file_.empty())
    return fs::exists(file_) ? split(files::read_bytes(file_)->view(), '\n') : Strings();
  std::set<fs::path> paths;
  for (const auto& entry :
       fs::is_directory(folder_) ? fs::directory_iterator(folder_) : fs::directory_iterator()) {
    if (entry.is_regular_file() && entry.path().extension() == ".json") paths.insert(entry.path());
  }
  return mapped(paths,
                [](const fs::path& path) { return std::string(files::read_bytes(path)->view()); });
}

std::map<std::string, std::string> RunLog::processed_files() const {
  std::map<std::string, std::string> stamps;
  for (const auto& text : reports()) {
    const auto report = nlohmann::json::parse(text, nullptr, false);
    if (!report.is_object() || report.value("table", "") != name_) continue;
    if (report.value("environment", environment_) != environment_ &&
        report.value("target", "") != target_)
      continue;
    if (report.value("status", "") == "reset") stamps.clear();
    if (report.value("status", "") != "succeeded" || !report.contains("files")) continue;
    for (const auto& [file, stamp] : report["files"].items())
      stamps[file] = stamp.is_string() ? stamp.get<std::string>() : "";
  }
  return stamps;
}

void RunLog::forget_files() const {
  add({{"table", name_},
       {"environment", environment_},
       {"target", target_},
       {"status", "reset"},
       {"timestamp", format_time(connection_.warehouse().now())}});
}

void RunLog::add(const nlohmann::ordered_json& report) const {
  const std::string text = report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  const std::string time = report.value("timestamp", "");
  if (!folder_.empty())
    files::write_durably(
        folder_ + "/run_" + replace_all(replace_all(time, " ", "T"), ":", "") + ".json",
        text + "\n");
  if (!file_.empty()) {
    fs::create_directories(fs::absolute(file_).parent_path());
    // Contracts that run side by side may share the file.
    const storage::FileLock lock(file_, std::chrono::minutes(1), nullptr);
    files::write_durably(
        file_,
        (fs::exists(file_) ? std::string(files::read_bytes(file_)->view()) : "") + text + "\n");
  }
  if (!table_.empty())
    connection_.run(sql::command::Insert{
        {kLogDatabase, table_},
        {"run_id", "timestamp", "contract", "report_json"},
        sql::select({sql::string(report.value("run_id", "")), sql::string(time), sql::string(name_),
                     sql::string(text)})});
}

}  // namespace ingot::contract
