#pragma once

#include <filesystem>
#include <vector>

namespace ingot {

/// Decides which subfolders a recursive listing enters, so that it follows links to folders and
/// still lists each file once.
class FolderWalk {
 public:
  explicit FolderWalk(const std::filesystem::path& root);

  bool enters(const std::filesystem::directory_entry& folder);

 private:
  /// The root and the targets of the links that were followed.
  std::vector<std::filesystem::path> trees_;
};

}  // namespace ingot
