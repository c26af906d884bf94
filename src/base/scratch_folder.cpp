#include "base/scratch_folder.h"

#include <cstdlib>
#include <cstring>
#include <random>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

namespace ingot {

ScratchFolder::ScratchFolder() {
  std::error_code missing;
  std::string pattern = std::filesystem::temp_directory_path(missing) / "ingot-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw invalid(std::string("cannot make a temporary folder: ") + std::strerror(errno),
                  "Set TMPDIR to a folder that can be written.");
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code gone;
  std::filesystem::remove_all(path_, gone);
}

void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int failure = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  // Other failures only say that the file system cannot flush this kind of file.
  if (failure == EIO || failure == ENOSPC || failure == EDQUOT) throw write_failure(path, failure);
}

std::string unique_name(const std::string& stem) {
  std::random_device random;
  return stem + "-" + std::to_string(std::uniform_int_distribution<int64_t>()(random));
}

}  // namespace ingot
