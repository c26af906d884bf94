#pragma once

#include "base/shared_map.h"
#include "ingest/files/location.h"

namespace ingot::ingest {

enum class LoadState {
  Loaded,
  PartiallyLoaded,
  Failed,
  Duplicate,
  Changed,
  Retracted,
  /// This state and the later ones are hidden from users. Touched: only the file's stamp changed.
  /// Purged: the file was deleted after its load.
  Touched,
  Purged,
  /// Gone: a stuck file no longer exists. Truncated and Overwritten: TRUNCATE or COPY OVERWRITE
  /// emptied the table.
  Gone,
  Truncated,
  Overwritten,
  /// A duplicate whose original is no longer there.
  Renamed,
};

std::string to_string(LoadState state);

/// One entry of the load history: what happened to one file.
struct Load {
  std::string file;
  LoadState state = LoadState::Loaded;
  int64_t rows_loaded = 0;
  int64_t rows_rejected = 0;
  std::string error;
  std::string note;
  int64_t size = 0;
  /// The file's Listed::stamp. Empty after a transient failure, so that the file is retried.
  std::string stamp;
  std::string hash;
  /// Job::attempt at the time of the load.
  std::string attempt;
  std::string pipe;
  int64_t id = 0;
  /// The time of its transaction. Empty until the entry is read back.
  std::string time;
  /// The good and bad rows together. It is not stored.
  int64_t rows_read = 0;

  bool has_rows() const {
    return state == LoadState::Loaded || state == LoadState::PartiallyLoaded;
  }
  /// The file, the line if there is one, and the error.
  std::string fault() const { return file + (error.starts_with("line ") ? ", " : ": ") + error; }
  /// Whether the file is stuck: the user must act before its rows can be loaded.
  bool is_stuck() const { return state == LoadState::Failed || state == LoadState::Changed; }
};

using Loads = std::vector<Load>;

/// Every load into one table. Entries commit with the rows that they describe.
class LoadHistory {
 public:
  struct File {
    Load last;
    /// The hash of each version of the file whose rows are in the table.
    Strings hashes;
    /// If the file is a duplicate because its original was renamed: the old name.
    std::string renamed_from;
  };

  /// Reads only the entries that the warehouse's cached history of the table lacks.
  LoadHistory(Transaction& transaction, ObjectId table);

  /// Visits the files in the order of their names.
  void for_each_file(const std::function<void(const std::string&, const File&)>& visit) const;
  /// Whether a file whose name sorts after that of `load` was loaded before it.
  bool is_late(const Load& load) const;
  /// Whether the file's rows came with the last commit that loaded any file.
  bool is_of_latest_load(const File& file) const { return file.last.time == latest_load_time_; }
  /// Null for a file that is new.
  const File* find(const std::string& name) const;
  /// The file whose rows have this content, if any.
  std::string loaded_as(const std::string& hash) const;
  /// The file whose name is `name`, or ends with it. Throws unless there is exactly one.
  const File& named(const std::string& name) const;

  /// Whether `file` was renamed, and a new file under its old name has since replaced its rows.
  bool has_lost_rows(const File& file) const;
  bool has_files_in(const std::string& folder) const;

  /// The last entries of the stuck files of pipes.
  Loads stuck() const;

  /// Returns the entry's id.
  int64_t add(Load load);
  /// Writes the entries that were added since the last save.
  void save(Transaction& transaction, ObjectId table);

 private:
  struct Cache;

  LoadHistory() = default;
  /// Reads the entries after `last_id_`. Returns false if the transaction's snapshot is older than
  /// this history.
  bool catch_up(Transaction& transaction, ObjectId table);
  void note(const Load& load);
  void forget_rows(File& file);

  SharedMap<std::string, File> files_;
  SharedMap<std::string, std::string> contents_;
  /// The files that are or once were stuck.
  SharedMap<std::string, bool> ever_stuck_;
  Loads unsaved_;
  int64_t last_id_ = 0;
  std::string latest_load_time_;
};

}  // namespace ingot::ingest
