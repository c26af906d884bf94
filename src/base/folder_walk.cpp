#include "base/folder_walk.h"

#include <algorithm>

namespace ingot {
namespace {

bool overlap(const std::filesystem::path& one, const std::filesystem::path& other) {
  const auto [rest, other_rest] = std::ranges::mismatch(one, other);
  return rest == one.end() || other_rest == other.end();
}

}  // namespace

FolderWalk::FolderWalk(const std::filesystem::path& root) {
  std::error_code missing;
  trees_.push_back(std::filesystem::canonical(root, missing));
}

bool FolderWalk::enters(const std::filesystem::directory_entry& folder) {
  if (!folder.is_symlink()) return true;
  std::error_code missing;
  std::filesystem::path target = std::filesystem::canonical(folder, missing);
  if (std::ranges::any_of(trees_, [&](const auto& tree) { return overlap(tree, target); }))
    return false;
  trees_.push_back(std::move(target));
  return true;
}

}  // namespace ingot
