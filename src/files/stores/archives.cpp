#include "files/stores/archives.h"

#include <map>
#include <mutex>
#include <set>

#include "base/limits.h"
#include "base/ranges.h"
#include "files/formats/format.h"
#include "files/zip_file.h"

namespace ingot::files {
namespace {

using Members = std::vector<ZipFile::Member>;

ZipFile archive_in(const Bytes& bytes) {
  if (const auto archive = ZipFile::open(bytes.view())) return *archive;
  throw bad_file("it is not a whole zip archive", "It may be cut short; copy it again.");
}

Members checked_members(const Bytes& bytes) {
  Members members = archive_in(bytes).members();
  if (members.size() > limits::kArchiveMembers)
    throw bad_file(limits::exceeded("it", limits::kArchiveMembers, "member"), "Unpack it first.");
  std::ranges::sort(members, {}, &ZipFile::Member::name);
  if (const auto twice = std::ranges::adjacent_find(members, {}, &ZipFile::Member::name);
      twice != members.end())
    throw bad_file(fmt::format("it holds {} twice", twice->name), "Pack it again.");
  size_t total = 0;
  for (const auto& member : members) {
    total += std::min<uint64_t>(member.size, uint64_t{1} << 60);
    if (limits::is_bomb(bytes.view().size(), total))
      throw bad_file("it unpacks to over 500 times its size", "If that is meant, unpack it first.");
  }
  return members;
}

/// Remembers archives' directories, since a pipe would otherwise download each one at every poll.
class DirectoryCache {
 public:
  Members get(const std::string& key, const std::function<Members()>& read) {
    {
      const std::scoped_lock lock(mutex_);
      if (const auto found = directories_.find(key); found != directories_.end())
        return found->second;
    }
    Members members = read();
    const std::scoped_lock lock(mutex_);
    if (size_ > kMostEntries)
      std::tie(directories_, size_) = std::pair(decltype(directories_)(), 0);
    size_ += members.size() + 1;
    return directories_[key] = std::move(members);
  }

 private:
  static constexpr size_t kMostEntries = 1'000'000;

  std::mutex mutex_;
  std::map<std::string, Members> directories_;
  size_t size_ = 0;
};

/// Wraps a store, so that a member of a zip archive can be fetched like any file.
class ArchiveStore final : public Store {
 public:
  explicit ArchiveStore(std::unique_ptr<Store> store) : store_(std::move(store)) {}

  std::vector<Listed> list(const std::string& prefix) override { return store_->list(prefix); }

  std::vector<Listed> complete_files(std::vector<Listed> files, Duration quiet) override {
    std::map<std::string, Listed> stored;
    for (const Listed& file : files) stored.emplace(file.stored().name, file.stored());
    std::set<std::string> complete;
    for (const Listed& file : store_->complete_files(
             mapped(stored, [](const auto& entry) { return entry.second; }), quiet))
      complete.insert(file.name);
    std::erase_if(files,
                  [&](const Listed& file) { return !complete.contains(file.stored().name); });
    return files;
  }

  BytesPtr fetch(const Listed& file) override {
    if (file.archive.empty()) return store_->fetch(file);
    if (!open_ || open_->key != file.archive + file.stamp) {
      const BytesPtr bytes = store_->fetch(file.stored());
      open_ = {file.archive + file.stamp, bytes, archive_in(*bytes)};
    }
    Spool content;
    open_->zip.read({member_name(file), static_cast<uint64_t>(file.size)},
                    [&](std::string_view block) { content.write(block); });
    return content.finish();
  }

  bool is_unchanged(const Listed& file) override { return store_->is_unchanged(file.stored()); }
  std::string local_path(const Listed& file) const override {
    return file.archive.empty() ? store_->local_path(file) : "";
  }
  bool remove(const Listed& file) override { return file.archive.empty() && store_->remove(file); }

 private:
  /// The archive that was read last, as its members are fetched in a row.
  struct OpenArchive {
    std::string key;
    BytesPtr bytes;
    ZipFile zip;
  };

  std::unique_ptr<Store> store_;
  std::optional<OpenArchive> open_;
};

}  // namespace

bool is_archive(const Listed& file) { return lower(file.name).ends_with(".zip"); }

std::vector<Listed> members_of(Store& store, const Address& address, const Listed& archive) {
  static DirectoryCache cache;
  const std::string key =
      join({address.folder, address.endpoint, address.bucket, archive.name, archive.stamp}, "\n");
  return mapped(cache.get(key, [&] { return checked_members(*store.fetch(archive)); }),
                [&](const ZipFile::Member& member) {
                  return Listed{fmt::format("{}{}{}", archive.name, kMemberMark, member.name),
                                static_cast<int64_t>(member.size),
                                archive.modified,
                                archive.stamp,
                                archive.name,
                                archive.size};
                });
}

std::string member_name(const Listed& member) {
  return member.name.substr(member.archive.size() + kMemberMark.size());
}

std::unique_ptr<Store> with_archives(std::unique_ptr<Store> store) {
  return std::make_unique<ArchiveStore>(std::move(store));
}

}  // namespace ingot::files
