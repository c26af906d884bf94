#pragma once

#include "ingest/load_mode.h"
#include "ingest/target.h"

namespace ingot::ingest {

/// How much of a load to carry out.
enum class Depth {
  Rows,
  /// Gives the table the columns that the files would, and loads nothing.
  Columns,
};

/// A fault in an unidentified file of a batch. The transaction must be rolled back.
class BadBatch : public Error {
 public:
  explicit BadBatch(const Error& cause) : Error(cause) {}
};

/// Loads files within one transaction, so that their rows and their load history commit together.
class Loader {
 public:
  Loader(Transaction& transaction, const Job& job);

  const LoadHistory& load_history() const { return load_history_; }

  void load(const std::vector<files::Listed>& batch, LoadMode load_mode, Depth depth);
  /// Removes a file's rows. `file` is its name in the load history.
  void retract(const std::string& file);
  /// Replaces the file's rows with its current content.
  void reload(const files::Listed& file);
  /// Adds `load` to the load history, and sets its id.
  void record(Load& load);
  /// Applies retractions and saves the load history. Returns the entries that users see.
  Loads finish();

 private:
  /// One staging of a batch. A batch is staged again when a failed file has affected its columns.
  struct Round {
    Staged staged;
    /// The files whose outcome this round decided.
    OpenFiles files;
  };

  std::deque<OpenFile> open_all(const std::vector<files::Listed>& batch, LoadMode load_mode);
  /// Whether to load the file. If not, sets `load.state` to the reason.
  bool is_wanted(Load& load, const std::map<std::string, std::string>& batch_contents) const;
  files::Format format() const;
  std::vector<Round> stage_acceptable(OpenFiles files);
  Staged stage_or_blame(const OpenFiles& files);
  void validate(Load& load) const;
  void require_unchanged(const OpenFiles& files) const;
  void write(const Round& round, Depth depth);
  void write_directly(OpenFile& file, Depth depth);
  void retract_replaced(const std::deque<OpenFile>& opened);
  void record_outcome(OpenFile& file);
  bool is_renamed(const Load& duplicate) const;
  void load_renamed();
  void keep_bad_rows(const Round& round);
  const std::string& attempt();
  /// The object that the load history is stored under: the table, or else the pipe.
  ObjectId history_owner() const;

  Transaction& transaction_;
  const Job& job_;
  Target target_;
  LoadHistory load_history_;
  Loads loads_;
  Strings reloading_;
  /// Files that were skipped as duplicates of rows that this load then replaced.
  std::vector<files::Listed> displaced_;
  /// The content hashes whose rows this load has replaced.
  Strings replaced_;
  Strings notices_;
  std::string attempt_;
  int64_t attempt_epoch_ = -1;
};

}  // namespace ingot::ingest
