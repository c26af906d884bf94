#include "access/audit_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "base/ranges.h"

namespace ingot::access {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

std::string as_json(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

// Most texts need no escapes, and this runs for every statement.
std::string as_string(const std::string& text) {
  const bool is_plain = std::ranges::all_of(
      text, [](char c) { return c >= ' ' && c < 127 && c != '"' && c != '\\'; });
  return is_plain && text.size() <= limits::kLoggedBytes
             ? '"' + text + '"'
             : as_json(text.substr(0, limits::kLoggedBytes));
}

std::string name_for(const std::string& history, Time day) {
  return history + "-" + format_time(day).substr(0, 10) + ".jsonl";
}

Duration retention_of(storage::Warehouse& warehouse) {
  return warehouse.catalog()->get(catalog::kAccount).retention;
}

}  // namespace

AuditLog& AuditLog::of(storage::Warehouse& warehouse) {
  auto& log = warehouse.shared<AuditLog>();
  std::call_once(log.is_set_up_, [&] {
    const fs::path volumes = warehouse.volume_folder();
    log.warehouse_ = &warehouse;
    log.folder_ = warehouse.options().path == ":memory:"
                      ? volumes / "history"
                      : fs::path(volumes).replace_extension(".history");
  });
  return log;
}

bool AuditLog::append(const QueryEntry& entry) {
  return write(
      kQueries, entry.start,
      fmt::format(
          R"({{"session":{},"number":{},"id":{},"user":{},"user_name":{},"role":{},"database":{},"schema":{},"text":{},"start":{},"end":{},"code":{},"error":{}}})"
          "\n",
          entry.session, entry.number, as_string(entry.query_id), entry.user,
          as_string(entry.user_name), as_string(entry.role_name), as_string(entry.database),
          as_string(entry.schema), as_string(entry.text), to_micros(entry.start),
          to_micros(entry.end), as_string(entry.error_code), as_string(entry.error)));
}

bool AuditLog::append(const LoginEntry& entry) {
  constexpr size_t kLongestName = 200;
  return write(kLogins, entry.time,
               as_json({{"time", to_micros(entry.time)},
                        {"user", entry.user},
                        {"user_name", entry.user_name.substr(0, kLongestName)},
                        {"address", entry.address},
                        {"client", entry.client},
                        {"factor", entry.factor},
                        {"error", entry.error}}) +
                   "\n");
}

bool AuditLog::write(const char* history, Time time, const std::string& line) {
  if (retention_of(*warehouse_) == Duration::zero()) return true;
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::scoped_lock lock(mutex_);
  OpenFile& open = open_[history];
  std::string start;
  if (!open.file || open.day != day) {
    std::error_code ignored;
    if (fs::create_directories(folder_, ignored))
      fs::permissions(folder_, fs::perms::owner_all, ignored);
    kept_files(history);
    FILE* file = std::fopen((folder_ / name_for(history, day)).c_str(), "ae");
    if (!file) return false;
    open = {std::shared_ptr<FILE>(file, std::fclose), day};
    // An earlier process may have left half a line.
    start = "\n";
  }
  const std::string& bytes = start.empty() ? line : start += line;
  const bool is_written =
      ::write(fileno(open.file.get()), bytes.data(), bytes.size()) == std::ssize(bytes);
  if (!is_written) open.file.reset();
  return is_written;
}

Strings AuditLog::kept_files(const std::string& history) const {
  const std::string oldest = name_for(history, SystemClock().now() - retention_of(*warehouse_));
  Strings files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(history)) continue;
    name < oldest ? static_cast<void>(fs::remove(entry.path(), ignored))
                  : files.push_back(entry.path());
  }
  return files;
}

Strings AuditLog::files_of(const std::string& history) {
  const std::scoped_lock lock(mutex_);
  return kept_files(history);
}

void AuditLog::hand_over(const std::function<bool(const Strings&)>& take) {
  const std::scoped_lock lock(mutex_);
  if (!take(concatenated(kept_files(kQueries), kept_files(kLogins)))) return;
  open_.clear();
  fs::remove_all(folder_);
}

void AuditLog::redact(const Strings& words) {
  const auto has_word = [&](const std::string& text) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return text.find(word) != std::string::npos ||
             text.find(replace_all(word, "'", "''")) != std::string::npos;
    });
  };
  const std::scoped_lock lock(mutex_);
  open_.erase(kQueries);
  for (const auto& path : kept_files(kQueries)) {
    const fs::path copy = folder_ / "rewritten";
    std::ifstream in(path);
    std::ofstream out(copy);
    for (std::string line; std::getline(in, line);) {
      json entry = json::parse(line, nullptr, false);
      if (!entry.is_object()) continue;
      for (const char* key : {"text", "error"}) {
        if (has_word(entry.value(key, ""))) entry[key] = "(erased)";
      }
      out << as_json(entry) << '\n';
    }
    if (out.close(); !out) throw write_failure(path, errno);
    fs::rename(copy, path);
  }
}

}  // namespace ingot::access
