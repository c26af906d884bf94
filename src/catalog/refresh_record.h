#pragma once

#include "catalog/progress.h"
#include "duck/result.h"

namespace ingot::catalog {

enum class RefreshState { Succeeded, Failed, UpstreamFailed, Cancelled, Skipped };
/// How a refresh that succeeded brought its table up to date.
enum class RefreshAction { Full, Incremental, NoData, Reinitialize, CustomIncremental };
enum class RefreshTrigger { Manual, Scheduled, Creation };
/// Which executor did a refresh. Mixed is the native one, with a statement for some operator.
enum class RefreshExecutor { Native, Sql, Mixed };

/// The names that sys.refresh_history stores and shows.
std::string to_string(RefreshState state);
std::string to_string(RefreshAction action);
std::string to_string(RefreshTrigger trigger);
std::string to_string(RefreshExecutor executor);
RefreshState refresh_state_named(std::string_view name);

/// One row of sys.refresh_history.
struct RefreshRecord {
  int64_t refresh_id = 0;
  ObjectId table = 0;
  std::string database_name;
  std::string schema_name;
  std::string name;
  RefreshState state = RefreshState::Failed;
  /// Set only for a refresh that succeeded.
  std::optional<RefreshAction> action;
  std::string reason;
  RefreshTrigger trigger = RefreshTrigger::Manual;
  Time data_timestamp;
  Time start_time;
  double duration_ms = 0;
  int64_t rows_inserted = 0;
  int64_t rows_deleted = 0;
  std::string error;
  /// Unset if nothing ran.
  std::optional<RefreshExecutor> executor;
  /// What the table's quality gate found, in the columns of kQualityColumns.
  std::vector<duck::Row> quality;
  std::string contract;
  /// Not logged: the table's last entry, which also found no data, stands for this refresh too.
  bool is_repeat = false;

  bool succeeded() const { return state == RefreshState::Succeeded; }
  /// The action's name, or the state's if there was no action.
  std::string outcome() const { return action ? to_string(*action) : to_string(state); }
  /// In the columns of sys.refresh_history.
  duck::Row shown() const;
};

}  // namespace ingot::catalog
