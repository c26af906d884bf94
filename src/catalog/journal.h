#pragma once

#include "catalog/catalog.h"
#include "duck/database.h"

namespace ingot::catalog {

/// Raised whenever an older Ingot could misread a file.
inline constexpr int kFormatVersion = 1;
/// The same, with the rows in Delta tables.
inline constexpr int64_t kSparkFormatVersion = 2;
inline constexpr const char* kInternalSchema = "_ingot";

/// What a gate's query returns. A row whose `stops` is true fails the refresh with its `message`.
inline constexpr const char* kQualityColumns =
    "stops message rule kind category severity passed failed_rows value rows_read rows_good "
    "rows_quarantined rows_filtered rows_deduplicated rows_added";

/// Starts the reason of a refresh that was tried again in full. The error follows.
inline constexpr const char* kAfterFailure = "the incremental refresh failed: ";

/// One row of sys.refresh_history.
struct RefreshRecord {
  int64_t refresh_id = 0;
  ObjectId table = 0;
  std::string database_name;
  std::string schema_name;
  std::string name;
  std::string state;
  std::string action;
  std::string reason;
  std::string trigger;
  Time data_timestamp;
  Time start_time;
  double duration_ms = 0;
  int64_t rows_inserted = 0;
  int64_t rows_deleted = 0;
  std::string error;
  /// What its gate found, in the columns of kQualityColumns.
  std::vector<duck::Row> quality;
  std::string contract;

  /// In the columns of sys.refresh_history.
  duck::Row shown() const;
};

/// The catalog on disk: a log of edits in which the last entry for each thing counts. Rows are
/// only ever added or deleted, in the transaction whose work they describe.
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

  /// Sets up an empty file, and refuses one that is not a warehouse of this format.
  Contents open(Time now);
  void append(int64_t sequence, Time time, const std::vector<Edit>& edits);
  void append(const std::vector<RefreshRecord>& records);

  /// Oldest first, from the horizon on.
  std::vector<TableState> versions(ObjectId table);
  /// Each stored form of an object, with the time from which it held.
  std::vector<std::pair<Time, Object>> revisions(ObjectId id);
  void forget_versions_before(ObjectId table, Version version);
  void forget(ObjectId id);
  /// Blanks every logged message and bad line that has one of the words. Returns the files of those
  /// lines.
  std::set<std::string> redact(const Strings& words);
  /// Blanks the errors of a table's refreshes, which may quote any value.
  void redact_errors_of(ObjectId table);
  /// Drops superseded progress, and the refreshes that started before `oldest_refresh`.
  void compact(Time oldest_refresh);

 private:
  void initialize(Time now);

  duck::Connection& connection_;
};

}  // namespace ingot::catalog
