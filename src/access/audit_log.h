#pragma once

#include <filesystem>
#include <mutex>

#include "storage/warehouse.h"

namespace ingot::access {

struct QueryEntry {
  /// A later entry with the same session and number takes this one's place.
  int64_t session = 0;
  int64_t number = 0;
  std::string query_id;
  /// Zero for a statement of a task, or of a procedure that has its owner's rights.
  catalog::ObjectId user = 0;
  std::string user_name;
  std::string role_name;
  std::string database;
  std::string schema;
  std::string text;
  Time start;
  Time end;
  std::string error_code;
  std::string error;
};

struct LoginEntry {
  Time time;
  catalog::ObjectId user = 0;
  std::string user_name;
  std::string address;
  /// POSTGRES or HTTP.
  std::string client;
  /// PASSWORD, TOKEN or NONE.
  std::string factor;
  /// Empty for a success.
  std::string error;
};

/// The histories of statements and logins: a file of JSON lines for each day, in a folder beside
/// the warehouse. An entry costs one write and no commit, so a query stays read-only, and the entry
/// outlasts a rollback or a kill.
class AuditLog {
 public:
  static constexpr const char* kQueries = "queries";
  static constexpr const char* kLogins = "logins";

  static AuditLog& of(storage::Warehouse& warehouse);

  /// An entry that cannot be written, as on a full disk, is dropped. Returns whether it was
  /// written.
  bool append(const QueryEntry& entry);
  bool append(const LoginEntry& entry);
  /// The files of one history that are within the retention. Deletes the others.
  Strings files_of(const std::string& history);
  /// Calls `take` with all the files, and deletes them if it returns true. No entry is added
  /// meanwhile.
  void hand_over(const std::function<bool(const Strings&)>& take);
  /// Blanks the text and the error of each statement that has one of `words`.
  void redact(const Strings& words);

  /// When this process first used the log.
  const Time opened = SystemClock().now();

 private:
  struct OpenFile {
    std::shared_ptr<FILE> file;
    std::chrono::sys_days day;
  };

  bool write(const char* history, Time time, const std::string& line);
  Strings kept_files(const std::string& history) const;

  storage::Warehouse* warehouse_ = nullptr;
  std::filesystem::path folder_;
  std::once_flag is_set_up_;
  std::mutex mutex_;
  std::map<std::string, OpenFile> open_;
};

}  // namespace ingot::access
