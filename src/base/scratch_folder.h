#pragma once

#include <filesystem>
#include <string>

namespace ingot {

/// A new temporary folder that only this user can read. The destructor removes it with its
/// contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string file(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Calls fsync on a file, or on a folder to make its entries durable. Throws if the disk is faulty
/// or full.
void flush_to_disk(const std::filesystem::path& path);

/// `stem` with a random suffix.
std::string unique_name(const std::string& stem);

}  // namespace ingot
