#include "ingest/files/disposal.h"

#include <filesystem>

#include "base/ranges.h"
#include "base/scratch_folder.h"
#include "files/stores/names.h"

namespace ingot::ingest {
namespace {

// An earlier file of the same name stays, so orders.csv is followed by orders.2.csv. One with the
// same content is from a run that was stopped before it deleted the original.
std::filesystem::path place_in_archive(const std::string& folder, const std::string& name,
                                       const files::Bytes& content) {
  if (contains(split(name, '/'), "..") || name.starts_with('/'))
    throw invalid(fmt::format("{} would lie outside {}", name, folder));
  const std::string first = folder + files::name_as_bytes(name);
  const size_t dot = std::min(first.find('.', first.rfind('/') + 2), first.size());
  std::string path = first;
  for (int number = 2;
       std::filesystem::exists(path) && files::read_bytes(path)->view() != content.view(); ++number)
    path = fmt::format("{}.{}{}", first.substr(0, dot), number, first.substr(dot));
  return path;
}

}  // namespace

std::vector<StoredFile> loaded_files(const std::vector<files::Listed>& listed,
                                     const std::function<bool(const files::Listed&)>& is_loaded) {
  std::vector<StoredFile> stored;
  for (const auto& file : listed) {
    if (stored.empty() || stored.back().file.name != file.archive)
      stored.push_back({file.stored()});
    stored.back().parts.push_back(file);
  }
  std::erase_if(
      stored, [&](const StoredFile& file) { return !std::ranges::all_of(file.parts, is_loaded); });
  return stored;
}

bool dispose_of(const Location& location, const files::Listed& file) {
  if (!location.archive_folder().empty()) {
    if (std::error_code missing; std::filesystem::equivalent(
            location.archive_folder() + file.name, location.store().local_path(file), missing))
      throw invalid(file.name + " would be archived onto itself",
                    "Name another folder for the archive.");
    const files::BytesPtr content = location.store().fetch(file);
    if (!location.store().is_unchanged(file)) return false;
    const std::filesystem::path copy =
        place_in_archive(location.archive_folder(), file.name, *content);
    files::write_durably(copy, content->view());
  }
  return location.store().remove(file);
}

}  // namespace ingot::ingest
