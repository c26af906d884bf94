#include "session/project.h"

#include <cstring>
#include <fstream>
#include <sstream>

#include "base/ranges.h"
#include "sql/script.h"

namespace ingot::session {
namespace {

namespace fs = std::filesystem;

class ProjectChecker {
 public:
  ProjectChecker(const engine::WarehouseOptions& warehouse, SessionOptions options)
      : instance_(warehouse), session_(instance_, listening(std::move(options))) {}

  void run(const Source& source) {
    sql::Script script;
    script.append(source.text);
    script.close();
    while (const auto statement = script.next(session_.state().dialect())) {
      locate_ = [&](Offset offset) {
        return Place::in(source.name, session_.statement_text(), statement->line, offset);
      };
      try {
        session_.execute(statement->text);
      } catch (const Error& error) {
        findings_.push_back({{"error", error.message(), error.hint(), Finding::Severity::Error},
                             locate_(error.offset())});
      }
      for (const auto& table : instance_.warehouse.catalog()->live(Kind::DynamicTable))
        places_.try_emplace(table->id, locate_(kNoOffset));
    }
  }

  std::vector<PlacedFinding> finish() {
    engine::Activity activity;
    engine::Connection connection(instance_.warehouse, activity);
    engine::Transaction transaction(connection);
    for (const auto& table : transaction.catalog().live(Kind::DynamicTable)) {
      Findings found = check_definition(transaction, instance_.refresher, table->id);
      try {
        append(found, check_fan_outs(transaction, instance_.refresher, table->id));
      } catch (const Error& error) {
        found.push_back({"error", table->name + " can no longer be refreshed: " + error.message(),
                         error.hint(), Finding::Severity::Error});
      }
      for (auto& finding : found) findings_.push_back({std::move(finding), places_.at(table->id)});
    }
    return findings_;
  }

 private:
  SessionOptions listening(SessionOptions options) {
    options.is_rehearsal = true;
    options.listener = [this](const sql::Remark& remark) {
      if (remark.level == sql::Remark::Level::Warning)
        findings_.push_back({{"warning", remark.message, remark.remedy}, locate_(remark.offset)});
    };
    return options;
  }

  Instance instance_;
  Session session_;
  std::function<Place(Offset)> locate_;
  std::map<ObjectId, Place> places_;
  std::vector<PlacedFinding> findings_;
};

}  // namespace

Source read_source(const fs::path& file) {
  std::error_code unreadable;
  if (fs::is_directory(file, unreadable))
    throw invalid(file.string() + " is a folder", "Name the files in it.");
  const std::ifstream in(file, std::ios::binary);
  if (!in)
    throw invalid("cannot read " + file.string() + ": " + std::strerror(errno),
                  "Check the path and its permissions.");
  std::ostringstream text;
  text << in.rdbuf();
  Source source{file.string(), text.str()};
  if (contains(source.text, '\0'))
    throw invalid(source.name + " is not UTF-8 text: it has zero bytes", "Save it as UTF-8.");
  if (source.text.starts_with("\xEF\xBB\xBF")) source.text.erase(0, 3);
  return source;
}

std::vector<Source> read_sources(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  for (const auto& path : paths) {
    std::set<fs::path> found;
    if (!fs::is_directory(path)) found.insert(path);
    for (const auto& entry : found.empty() ? fs::recursive_directory_iterator(path)
                                           : fs::recursive_directory_iterator()) {
      if (entry.is_regular_file() && same_name(entry.path().extension().string(), ".sql"))
        found.insert(entry.path());
    }
    if (found.empty()) throw invalid(path + " holds no .sql files");
    files.insert(files.end(), found.begin(), found.end());
  }
  return mapped(files, read_source);
}

Place Place::in(const std::string& source, const std::string& statement, int first_line,
                Offset offset) {
  const size_t at = std::min(
      offset == kNoOffset ? statement.find_first_not_of(" \t") : static_cast<size_t>(offset),
      statement.size());
  const std::string_view before = std::string_view(statement).substr(0, at);
  const size_t start = before.rfind('\n') + 1;
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  return {source, first_line + static_cast<int>(std::ranges::count(before, '\n')),
          1 + static_cast<int>(std::ranges::count_if(before.substr(start), starts_character)),
          statement.substr(start, statement.find_first_of("\r\n", start) - start)};
}

std::vector<PlacedFinding> check_project(const std::vector<Source>& sources,
                                         const engine::WarehouseOptions& warehouse,
                                         SessionOptions options) {
  engine::WarehouseOptions scratch = warehouse;
  scratch.path = ":memory:";
  ProjectChecker checker(scratch, std::move(options));
  for (const auto& source : sources) checker.run(source);
  return checker.finish();
}

}  // namespace ingot::session
