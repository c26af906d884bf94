#pragma once

#include <filesystem>

#include "contract/run/widening.h"
#include "exchange/task.h"

namespace ingot::contract {

/// Writes a run's outputs together: each file or folder is written under a temporary name, and
/// `publish` renames them all. The destructor removes what was not published.
class AtomicWrite {
 public:
  AtomicWrite() = default;
  AtomicWrite(const AtomicWrite&) = delete;
  AtomicWrite& operator=(const AtomicWrite&) = delete;
  ~AtomicWrite();

  /// Locks the folders of `paths` against other runs, until this object is destroyed.
  void lock(const std::vector<std::filesystem::path>& paths);
  /// The temporary path to write, which `publish` will rename to `path`.
  std::filesystem::path temporary_for(const std::filesystem::path& path);
  /// Registers the commit of a target that has its own transactions, such as a Delta table.
  void add(std::function<void()> commit) { commits_.push_back(std::move(commit)); }
  void add_auxiliary(std::function<void()> commit) {
    auxiliary_commits_.push_back(std::move(commit));
  }
  /// Runs the auxiliary commits, renames the temporary files, and then runs the commits. If the
  /// first commit fails, the old files are restored.
  void publish();

 private:
  std::vector<std::function<void()>> auxiliary_commits_;
  std::vector<std::function<void()>> commits_;
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> temporaries_;
  std::map<std::filesystem::path, std::unique_ptr<FILE, int (*)(FILE*)>> locks_;
};

enum class FileFormat { Csv, Parquet, Delta, Iceberg };

/// An output of a run: one file, a folder of `column=value` folders, or a Delta or Iceberg table.
struct FileTarget {
  std::filesystem::path path;
  FileFormat format = FileFormat::Parquet;
  Strings partition_by;
  bool is_spreadsheet_safe = false;
  /// A Delta or Iceberg table that commits before the run's outputs.
  bool is_auxiliary = false;

  enum class Keep { Nothing, OtherPartitions, Everything };

  /// The target's current rows, which are null if it does not exist. Columns from CSV are text.
  exchange::TaskResult read(storage::Transaction& transaction) const;
  /// Empty if the target does not exist.
  Fields columns(storage::Transaction& transaction) const;
  QueryPtr existing_rows(storage::Transaction& transaction) const { return read(transaction).rows; }
  /// `keep` says which existing rows stay. If `rows` were derived from a `read`, pass its cursor as
  /// `follows`; a commit by another writer since then is a conflict.
  void write(storage::Transaction& transaction, AtomicWrite& atomic_write, const QueryPtr& rows,
             Keep keep, const std::string* follows = nullptr) const;
  /// Makes `rows` all the rows, in place of those of a `read`. A Delta or Iceberg table rewrites
  /// only the files in which a key's rows differ.
  void replace(storage::Transaction& transaction, AtomicWrite& atomic_write, const QueryPtr& rows,
               const exchange::TaskResult& existing, const Strings& key) const;
};

/// A file for a run's own rows. An empty `format` goes by its name.
FileTarget output_file(const std::filesystem::path& path, const std::string& format,
                       bool is_spreadsheet_safe);

}  // namespace ingot::contract
