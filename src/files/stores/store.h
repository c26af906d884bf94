#pragma once

#include <functional>
#include <vector>

#include "base/clock.h"
#include "files/bytes.h"

namespace ingot::files {

/// A file as its store listed it.
struct Listed {
  /// Relative to the store's root, and always UTF-8.
  std::string name;
  int64_t size = 0;
  Time modified;
  /// Changes whenever the content may have changed.
  std::string stamp;
  /// Set for a member of a zip archive: the archive's name and size. Their stamps are the same.
  std::string archive;
  int64_t archive_size = 0;
  /// For an archive: the error that kept its members from being listed, and a note of the members
  /// that are left out.
  std::string fault;
  std::string note;

  /// The file in the store: this one, or its archive.
  Listed stored() const {
    return archive.empty() ? *this : Listed{archive, archive_size, modified, stamp};
  }
};

/// Where files are listed and read: a local folder, or a bucket.
class Store {
 public:
  virtual ~Store() = default;
  /// The files whose names start with `prefix`, sorted by name. If a local file has exactly that
  /// name, only that file.
  virtual std::vector<Listed> list(const std::string& prefix) = 0;
  /// The `files` that nothing is writing, and that have been unchanged for `quiet`. May wait that
  /// long.
  virtual std::vector<Listed> complete_files(std::vector<Listed> files, Duration quiet) = 0;
  virtual BytesPtr fetch(const Listed& file) = 0;
  /// Whether the content that `fetch` returned still belongs to the listed version of the file.
  virtual bool is_unchanged(const Listed& file) = 0;
  /// Empty if the file is not local.
  virtual std::string local_path(const Listed& file) const = 0;
  /// Deletes the file unless it has changed since it was listed. Returns whether it is gone.
  virtual bool remove(const Listed& file) = 0;
};

std::unique_ptr<Store> local_store(std::string folder);
/// A bucket of a provider other than Amazon needs an endpoint.
enum class Provider { Amazon, Other };

/// An empty `endpoint` is taken from the AWS settings. `is_cancelled` is polled during transfers.
std::unique_ptr<Store> s3_store(std::string bucket, const std::string& endpoint, Provider provider,
                                std::function<bool()> is_cancelled);

/// Copies a file of up to 5 GB to s3://bucket/key.
void upload(const std::string& file, const std::string& url);

/// Makes `store` accept the members of zip archives wherever it takes a listed file.
std::unique_ptr<Store> with_archives(std::unique_ptr<Store> store);

/// Identifies a store, so that any process can open it: a folder, or else a bucket.
struct Address {
  std::string folder;
  std::string bucket;
  std::string endpoint;
  Provider provider = Provider::Amazon;

  std::unique_ptr<Store> open(std::function<bool()> is_cancelled) const {
    return with_archives(folder.empty()
                             ? s3_store(bucket, endpoint, provider, std::move(is_cancelled))
                             : local_store(folder));
  }
};

}  // namespace ingot::files
