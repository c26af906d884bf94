#include "project/source.h"

#include <cstring>
#include <fstream>
#include <sstream>

#include "base/folder_walk.h"
#include "base/ranges.h"
#include "contract/model/contract.h"

namespace ingot::project {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTests = "tests";
constexpr const char* kSettings = "ingot.yaml";

std::set<fs::path> files_under(const fs::path& folder, std::string_view extensions) {
  std::set<fs::path> found;
  FolderWalk walk(folder);
  for (auto entry = fs::recursive_directory_iterator(
           folder, fs::directory_options::follow_directory_symlink);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || (entry.depth() == 0 && name == kTests) ||
        (entry->is_directory() && !walk.enters(*entry))) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() &&
               is_one_of(entry->path().extension().string(), extensions)) {
      found.insert(entry->path());
    }
  }
  return found;
}

fs::path folder_of(const std::string& path) {
  return fs::is_directory(path) ? fs::path(path) : fs::path(path).parent_path();
}

Source source_in(const fs::path& folder, const fs::path& file) {
  Source source = read_source(file);
  source.folder = folder.string();
  return source;
}

}  // namespace

bool Source::is_settings() const {
  return fs::path(name).filename() == kSettings && !contract::looks_like_contract(text);
}

Source read_source(const fs::path& file) {
  std::error_code unreadable;
  if (fs::is_directory(file, unreadable))
    throw invalid(file.string() + " is a folder", "Name the files in it.");
  const std::ifstream in(file, std::ios::binary);
  if (!in)
    throw invalid(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)),
                  "Check the path and its permissions.");
  std::ostringstream text;
  text << in.rdbuf();
  Source source{file.string(), text.str()};
  if (contains(source.text, '\0'))
    throw invalid(source.name + " is not UTF-8 text: it has zero bytes", "Save it as UTF-8.");
  if (source.text.starts_with("\xEF\xBB\xBF")) source.text.erase(0, 3);
  return source;
}

std::vector<Source> read_sources(const Strings& paths) {
  std::vector<Source> sources;
  for (const auto& path : paths) {
    const std::set<fs::path> found =
        fs::is_directory(path) ? files_under(path, ".sql .yaml .yml") : std::set<fs::path>{path};
    if (found.empty())
      throw invalid(path + " holds no .sql or .yaml files", "Start a project with ingot init.");
    for (const auto& file : found) sources.push_back(source_in(folder_of(path), file));
    const fs::path settings = folder_of(path) / kSettings;
    if (found.contains(settings) || !fs::is_regular_file(settings)) continue;
    if (Source beside = source_in(folder_of(path), settings); beside.is_settings())
      sources.push_back(std::move(beside));
  }
  return sources;
}

std::vector<Source> sources_under(const std::string& folder) {
  return fs::is_directory(folder)
             ? mapped(files_under(folder, ".yaml .yml"),
                      [&](const fs::path& file) { return source_in(folder, file); })
             : std::vector<Source>();
}

std::vector<Source> read_tests(const Strings& paths) {
  std::vector<Source> tests;
  std::set<fs::path> seen;
  for (const auto& path : paths) {
    const fs::path folder = folder_of(path) / kTests;
    if (!fs::is_directory(folder) || !seen.insert(fs::canonical(folder)).second) continue;
    for (const auto& file : files_under(folder, ".sql"))
      tests.push_back(source_in(folder_of(path), file));
  }
  return tests;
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

PlacedFinding placed(const Error& error, Place place) {
  return {{"error", error.message(), error.hint(), checks::Finding::Severity::Error},
          std::move(place)};
}

}  // namespace ingot::project
