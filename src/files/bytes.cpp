#include "files/bytes.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/scratch_folder.h"
#include "files/formats/format.h"

namespace ingot::files {
namespace {

constexpr size_t kMostInMemory = size_t{16} << 20;

Error system_failure(const std::string& action) {
  return invalid(fmt::format("cannot {}: {}", action, std::strerror(errno)));
}

}  // namespace

Bytes::Bytes(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) throw system_failure("read the file");
  const auto size = static_cast<size_t>(status.st_size);
  if (size > kMostInMemory) {
    view_ = mapping_.emplace(descriptor, size).view();
    return;
  }
  owned_.resize(size);
  for (size_t done = 0; done < size;) {
    const ssize_t length =
        pread(descriptor, owned_.data() + done, size - done, static_cast<off_t>(done));
    if (length == 0) throw invalid("the file shrank while it was read");
    if (length < 0 && errno != EINTR) throw system_failure("read the file");
    done += static_cast<size_t>(std::max<ssize_t>(length, 0));
  }
  view_ = owned_;
}

void Bytes::release(std::string_view part) const {
  if (!mapping_) return;
  const size_t into_page =
      static_cast<size_t>(part.data() - view_.data()) % static_cast<size_t>(getpagesize());
  madvise(const_cast<char*>(part.data() - into_page), part.size() + into_page, MADV_DONTNEED);
}

BytesPtr read_bytes(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw system_failure("open the file");
  return std::make_shared<const Bytes>(fileno(file.get()));
}

void Spool::write(std::string_view bytes) {
  pending_ += bytes;
  size_ += bytes.size();
  if (pending_.size() > kMostInMemory) spill();
}

void Spool::spill() {
  if (!file_) {
    std::string path = std::filesystem::temp_directory_path() / "ingot-XXXXXX";
    file_.reset(fdopen(mkstemp(path.data()), "w+b"));
    unlink(path.c_str());
  }
  if (!file_ || std::fwrite(pending_.data(), 1, pending_.size(), file_.get()) != pending_.size() ||
      std::fflush(file_.get()) != 0)
    throw system_failure("write a temporary file in $TMPDIR");
  pending_.clear();
}

BytesPtr Spool::finish() {
  if (!file_) return std::make_shared<const Bytes>(std::move(pending_));
  spill();
  return std::make_shared<const Bytes>(fileno(file_.get()));
}

void write_whole(const std::string& path, std::string_view bytes) {
  const std::filesystem::path target = std::filesystem::absolute(path);
  const std::filesystem::path partial =
      target.parent_path() / ("." + target.filename().string() + ".part");
  std::error_code problem;
  std::filesystem::create_directories(target.parent_path(), problem);
  std::ofstream out(partial, std::ios::binary);
  out << bytes;
  out.close();
  if (out && std::rename(partial.c_str(), target.c_str()) == 0) return;
  const int failure = errno;
  std::filesystem::remove(partial, problem);
  throw write_failure(path, failure);
}

void write_durably(const std::string& path, std::string_view bytes) {
  write_whole(path, bytes);
  flush_to_disk(path);
  flush_to_disk(std::filesystem::absolute(path).parent_path());
}

}  // namespace ingot::files
