#pragma once

#include "catalog/objects.h"

/// What changes about an object without DDL. These structs too are stored by member name.
namespace ingot::catalog {

/// One version of a table.
struct TableState {
  Version version = 0;
  /// Cumulative over all versions, so the difference of two states is the size of the change.
  int64_t inserted = 0;
  int64_t deleted = 0;
  Time time;
  std::string operation;

  int64_t rows() const { return inserted - deleted; }
};

/// How far a table's history has been purged.
struct Horizon {
  /// The oldest version that can still be read.
  Version version = 0;
  /// When purging last examined the table.
  Time checked;
  /// How many clones shared the table's rows at that time, and so had older rows kept for them.
  int64_t sharers = 0;
};

/// For each input table, the version that a dynamic table or stream has consumed.
using Frontier = std::map<ObjectId, TableState>;

/// The measured costs of a table's refreshes, for choosing between incremental and full.
struct Costs {
  /// Zero when not measured, or no longer trusted.
  double full_ms_per_input_row = 0;
  double incremental_ms_per_changed_row = 0;
  /// How many large refreshes in a row were incremental; negative if they were full.
  int streak = 0;
};

/// A fingerprint that matches no plan, so the next refresh computes everything.
inline constexpr const char* kNeedsRebuild = "none";
/// The fingerprint of a clone that has not been refreshed. Its Signature tells what it holds.
inline constexpr const char* kCloned = "cloned";

/// Raised by each release that corrects a query result. Stored rows from before it are then checked
/// once.
inline constexpr int kSemanticsVersion = 1;

/// The version of a table that was last published, and the marker that identifies that version and
/// its schema in the published copy.
struct Published {
  std::string mark;
  TableState state;
};

/// The name of a gate's CTE that counts the rows of one table by group. Its last column is the
/// count, and the others are text keys. The counts are maintained incrementally, in a Tally.
inline constexpr const char* kTally = "_ingot_tally";

/// The alias of each subquery of a gate that gives the value of a dataset rule.
inline constexpr const char* kMeasured = "_measured";

/// The counts that the kTally CTE gave at the last refresh.
struct Tally {
  /// The counted table's id and plan fingerprint. The counts are reused only while these match.
  std::string source;
  Version version = 0;
  std::map<Strings, int64_t> counts;
};

/// The state of a REFRESH USING table's stages, which compute its gate's measures
/// (refresh/compile/measures.h) over its own rows.
struct Measured {
  /// The fingerprint of their plan; empty if there are no stages.
  std::string plan;
  Version version = 0;
};

enum class TaskState { Succeeded, Failed, Skipped, Cancelled };

/// The latest run of a task graph, which its root keeps.
struct GraphRun {
  int64_t id = 0;
  /// SCHEDULE, TRIGGER or EXECUTE TASK.
  std::string cause;
  Time scheduled;
  int64_t attempt = 1;
  /// The run has not ended. After a crash it goes on with the tasks that have no outcome.
  bool is_open = false;
  std::map<ObjectId, TaskState> outcomes;
  std::map<ObjectId, std::string> return_values;
  /// The task that has started and has no outcome yet, and how often it has started.
  ObjectId running = 0;
  int64_t starts = 0;
  /// When the schedule or the trigger last fired, and the sum of the versions of the streams'
  /// tables then.
  Time last_fired;
  Version versions_seen = 0;
  /// How many scheduled runs in a row have failed since the root was resumed at `counted_since`.
  int64_t failures = 0;
  Time counted_since;
};

/// How far one pipe has read a live source into a table. It commits with the table's rows.
struct SourcePosition {
  /// The source's table or topic, by its name.
  std::string source;
  /// JSON, whose members depend on the kind of source.
  std::string cursor;
  /// The table is a replica, which only this pipe may write.
  bool is_exclusive = false;
};

/// What a pipe last saw of its live source.
struct SourceState {
  /// A moment up to which the tables have all of the source's changes.
  std::optional<Time> complete_until;
  /// What is still to be read: bytes of PostgreSQL's log, or Kafka's messages.
  std::optional<int64_t> backlog;
  /// The bytes of log that PostgreSQL keeps for the pipe.
  std::optional<int64_t> retained_bytes;
  /// Why the pipe cannot read its source, or some of it; empty if it can.
  std::string fault;
};

/// A replication slot that a pipe has made, or is about to. It outlives the pipe until it is
/// dropped, so it has the connection's settings too.
struct Slot {
  std::string name;
  std::map<std::string, std::string> connection;
  std::string folder;
  /// PostgreSQL's identifier of the cluster.
  std::string system;
  /// The tables have every transaction that committed before this place in the log. Zero until
  /// the first snapshot has committed.
  uint64_t position = 0;
};

/// The refresh state of a dynamic table, the position of a stream or a pipe, or the run of a task
/// graph.
struct Progress {
  Frontier frontier;
  /// Tables outside the frontier that the rows or their history came from. ERASE follows these too.
  std::set<ObjectId> former_inputs;
  /// Unset before the first refresh.
  std::optional<Time> data_timestamp;
  /// Identifies the plan that the stored rows and stages belong to.
  std::string fingerprint;
  /// The kSemanticsVersion under which the rows were computed, or were last found to be right.
  int semantics_version = 0;
  /// Why the table is always refreshed in full; empty if it can be incremental.
  std::string full_reason;
  /// For each output column that the plan only passes through, a description of its source column.
  std::map<std::string, std::string> carried;
  /// The row count of each stage.
  std::vector<int64_t> stage_rows;
  Costs costs;
  /// Why the last incremental refresh ran statements; empty if it ran none.
  std::string statements_reason;

  std::optional<Time> last_attempt;
  double last_duration_ms = 0;
  int scheduled_failures = 0;
  Suspension suspension = Suspension::None;
  std::optional<Time> suspended_on;
  /// A hash of the gate query that the rows last passed.
  std::string gate;
  /// For a materialized view, a hash of the objects that its names stood for. Empty if its result
  /// can change though no table does.
  std::string inputs;
  Tally tally;
  Measured measured;
  /// How far a Python task has read its source.
  std::string cursor;
  Published published;
  /// The last refresh that was saved. Ids must not repeat, as they stamp the rows of stages.
  int64_t refresh_id = 0;
  /// The id of the refresh that began the present run of scheduled refreshes that found no data;
  /// zero if there is no such run.
  int64_t resting_since = 0;
  /// Set only for the root of a task graph.
  std::optional<GraphRun> graph_run;
  /// ERASE has taken rows out of the changes up to this version, so a copy of an earlier one can no
  /// longer be brought up to date.
  Version erased_through = 0;
  /// For a table, by the id of each pipe that has filled it from a live source.
  std::map<ObjectId, SourcePosition> positions;
  /// Set only for a pipe with a live source.
  std::optional<SourceState> source;
  std::optional<Slot> slot;
  /// While a table that a project has made awaits its load: the table that it replaces, or else its
  /// own id. Otherwise zero.
  ObjectId reloads = 0;
  /// A column that a deploy has given another type, and that has no values until the next refresh.
  std::string emptied_column;
};

}  // namespace ingot::catalog
