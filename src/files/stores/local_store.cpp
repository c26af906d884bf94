#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/folder_walk.h"
#include "base/ranges.h"
#include "files/formats/format.h"
#include "files/stores/names.h"
#include "files/stores/store.h"

namespace ingot::files {
namespace {

namespace fs = std::filesystem;

// Linux refuses a read lease on a file that any process has open for writing. Only the file's owner
// may ask for one; other users rely on the quiet period.
bool is_open_for_writing(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  // A writer that opens the file during the lease triggers a signal. SIGURG is ignored by default.
  fcntl(descriptor, F_SETSIG, SIGURG);
  const bool is_refused = fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  close(descriptor);
  return is_refused;
}

class LocalStore final : public Store {
 public:
  explicit LocalStore(std::string folder) : folder_(std::move(folder)) {}

  std::vector<Listed> list(const std::string& prefix) override {
    const std::string start = prefix.substr(0, prefix.rfind('/') + 1);
    std::vector<Listed> found;
    if (const auto file = stat_file(prefix)) return {*file};
    FolderWalk folders(path_of(start));
    if (fs::exists(path_of(start))) walk(folders, start, prefix, found);
    std::ranges::sort(found, {}, &Listed::name);
    return found;
  }

  std::vector<Listed> complete_files(std::vector<Listed> files, Duration quiet) override {
    Time newest;
    for (const auto& file : files) newest = std::max(newest, file.modified);
    std::this_thread::sleep_for(std::min(quiet, newest + quiet - SystemClock().now()));
    return filtered(std::move(files), [&](const Listed& file) {
      return !is_open_for_writing(local_path(file)) && is_unchanged(file);
    });
  }

  BytesPtr fetch(const Listed& file) override { return read_bytes(local_path(file)); }

  bool is_unchanged(const Listed& file) override {
    return stat_file(file.name).value_or(Listed()).stamp == file.stamp;
  }

  std::string local_path(const Listed& file) const override { return path_of(file.name); }

  bool remove(const Listed& file) override {
    std::error_code problem;
    if (is_unchanged(file)) fs::remove(local_path(file), problem);
    if (problem)
      throw invalid(
          fmt::format("cannot delete {}: {}", name_as_text(local_path(file)), problem.message()));
    return !stat_file(file.name);
  }

 private:
  fs::path path_of(const std::string& name) const { return folder_ / name_as_bytes(name); }

  std::optional<Listed> stat_file(const std::string& name) const {
    struct stat status{};
    if (stat(path_of(name).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    // The stamp uses ctime because, unlike mtime, it cannot be set back.
    const Time changed =
        from_micros(status.st_ctim.tv_sec * 1'000'000 + status.st_ctim.tv_nsec / 1000);
    return Listed{name, status.st_size,
                  from_micros(status.st_mtim.tv_sec * 1'000'000 + status.st_mtim.tv_nsec / 1000),
                  std::to_string(status.st_size) + " " + std::to_string(to_micros(changed))};
  }

  void walk(FolderWalk& folders, const std::string& inside, const std::string& prefix,
            std::vector<Listed>& found) const {
    std::error_code problem;
    for (const auto& entry : fs::directory_iterator(path_of(inside), problem)) {
      const std::string name = inside + name_as_text(entry.path().filename().string());
      if (!name.starts_with(prefix)) continue;
      if (const auto file = stat_file(name)) {
        found.push_back(*file);
      } else if (entry.is_directory() && folders.enters(entry)) {
        walk(folders, name + "/", prefix, found);
      }
    }
    if (problem)
      throw invalid(fmt::format("cannot list {}: {}", name_as_text(path_of(inside).string()),
                                problem.message()));
  }

  fs::path folder_;
};

}  // namespace

std::unique_ptr<Store> local_store(std::string folder) {
  return std::make_unique<LocalStore>(std::move(folder));
}

}  // namespace ingot::files
