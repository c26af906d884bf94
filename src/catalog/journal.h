#pragma once

#include "catalog/catalog.h"
#include "catalog/refresh_record.h"
#include "catalog/tasks.h"
#include "duck/database.h"

namespace ingot::catalog {

/// The version of the file format. Raised whenever an older Ingot could misread a file.
inline constexpr int kFormatVersion = 4;
/// The embedded format from before clones shared rows. Opening it only raises its number.
inline constexpr int kFirstFormatVersion = 1;
/// The format version of a warehouse whose large tables are in Delta, on Spark.
inline constexpr int64_t kSparkFormatVersion = 3;
/// The Spark format that kept every row in Delta. It is migrated when it is opened.
inline constexpr int64_t kFirstSparkFormatVersion = 2;
inline constexpr const char* kInternalSchema = "_ingot";

/// The columns that a gate's query returns. A row whose `stops` is true fails the refresh with its
/// `message`.
inline constexpr const char* kQualityColumns =
    "stops message rule kind category severity passed failed_rows value rows_read rows_good "
    "rows_quarantined rows_filtered rows_deduplicated rows_added";

/// The prefix of a refresh's reason when it was retried in full. The error's message follows.
inline constexpr const char* kAfterFailure = "the incremental refresh failed: ";

/// The catalog on disk: a log of edits, in which the last entry for each section and id counts.
/// Entries are added or deleted, never updated, in the transaction whose work they describe.
class Journal {
 public:
  struct Contents {
    int64_t format = 0;
    Catalog catalog;
    int64_t last_sequence = 0;
    ObjectId last_id = 0;
    int64_t last_refresh_id = 0;
  };

  explicit Journal(duck::Connection& connection) : connection_(connection) {}

  /// Loads the catalog. Initializes an empty file, and throws for one that is not a warehouse of a
  /// known format.
  Contents open(Time now);
  void append(int64_t sequence, Time time, const std::vector<Edit>& edits);
  void append(const std::vector<RefreshRecord>& records);
  void append(const Catalog& catalog, const TaskRecord& record);

  /// The number of this snapshot's latest commit, if that is after `sequence`; otherwise zero.
  int64_t last_sequence_after(int64_t sequence);
  /// The table's versions that have not been purged, oldest first.
  std::vector<TableState> versions(ObjectId table);
  /// The progress that was committed with a version of a dynamic table; unset if it is gone.
  std::optional<Progress> progress_at(ObjectId table, Version version);
  /// Each stored revision of an object, with the time at which it took effect.
  std::vector<std::pair<Time, Object>> revisions(ObjectId id);
  void forget_versions_before(ObjectId table, Version version);
  void forget(ObjectId id);
  /// Gives a clone the load records of its source, and the latest findings of its contract.
  void copy_logs(const Catalog& catalog, ObjectId source, ObjectId clone);
  /// Makes the table's load records show the name that it has now.
  void rename_in_logs(const Catalog& catalog, ObjectId table);
  /// Blanks every logged message and rejected line that contains one of `words`. Returns the files
  /// that those lines came from.
  std::set<std::string> redact(const Strings& words);
  /// Blanks the errors of a table's refreshes, which may quote any value.
  void redact_errors_of(ObjectId table);
  /// Deletes superseded progress, horizon and storage entries, and the history of refreshes that
  /// started before `oldest_refresh`.
  void compact(Time oldest_refresh);

 private:
  void initialize(Time now);

  duck::Connection& connection_;
};

}  // namespace ingot::catalog
