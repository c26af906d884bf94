#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <variant>

#include "base/clock.h"
#include "base/type.h"
#include "catalog/access.h"
#include "sql/statements/statement.h"

namespace ingot::catalog {

/// Counts the transactions that changed one table. A new table is at version 0.
using Version = int64_t;

inline constexpr const char* kRowTimestamp = "METADATA$ROW_LAST_COMMIT_TIME";
/// Hidden columns with the file and line that a row was loaded from.
inline constexpr const char* kFileName = "METADATA$FILENAME";
inline constexpr const char* kFileLine = "METADATA$FILE_LINE";
/// The hidden column with the table version that loaded the row. An update does not change it.
inline constexpr const char* kLoadVersion = "METADATA$LOAD_VERSION";
/// Pseudo-columns of every row: the version that wrote it, and an identity that survives updates.
inline constexpr const char* kRowVersion = "METADATA$ROW_VERSION";
inline constexpr const char* kRowNumber = "METADATA$ROW_NUMBER";

/// Identifies a session that has temporary objects. It is random, so that no later process has it.
using SessionKey = int64_t;

/// Where names are looked up.
struct SearchPath {
  // NOLINTNEXTLINE(google-explicit-constructor): most paths are one schema.
  SearchPath(ObjectId first, std::vector<ObjectId> later = {}, SessionKey key = 0)
      : schema(first), others(std::move(later)), session(key) {}

  /// The current schema, which also takes new objects.
  ObjectId schema;
  std::vector<ObjectId> others;
  /// This session's temporary objects are seen too, and hide others of their names.
  SessionKey session;

  /// Equal for equal paths, for the key of a cache.
  std::string text() const;
};

/// Raised by each release that changes which columns a query has. A stored definition keeps the
/// columns that it was made with. Version 1 has Snowflake's names for PIVOT's columns, and
/// FLATTEN's SEQ.
inline constexpr int kSqlVersion = 1;

/// The values that SESSION_CONFIGS() gives, by their names in lower case.
using Configs = std::map<std::string, std::string>;

/// SQL as the user wrote it, with everything that its meaning depends on.
struct Definition {
  std::string text;
  sql::Dialect dialect = sql::Dialect::Snowflake;
  std::string time_zone = "UTC";
  /// Names in `text` are resolved in `schema`, the object's own, and then in `session_schema`,
  /// which was current when it was defined.
  ObjectId schema = 0;
  ObjectId session_schema = 0;
  /// The base of relative paths in `text`; empty for the working directory.
  std::string folder;
  /// Set if a client of the server wrote the definition, which may then read no files.
  bool is_confined = false;
  /// The rest of the session's search path.
  std::vector<ObjectId> other_schemas;
  /// Set in a temporary view, which may read other temporary objects.
  SessionKey session = 0;
  int sql_version = 0;
  sql::WeekRules week;
  /// For a dynamic table that reads SESSION_CONFIGS(), the values of its last refresh.
  Configs configs;
  /// The role whose rights the definition runs with; zero for those of the warehouse's owner.
  ObjectId role = 0;

  SearchPath path() const;
};

/// A column of a relation, or a parameter of a function.
struct Column {
  /// Unique within the table, and unchanged by a rename.
  int id = 0;
  std::string name;
  Type type;
  bool not_null = false;
  /// The n of VARCHAR(n); zero for no limit.
  int64_t max_length = 0;
  /// Longer text is truncated to `max_length`, not refused.
  bool cuts_text = false;
  bool is_variant = false;
  Definition default_value;
  /// The sequence behind an AUTOINCREMENT column.
  std::string sequence;
  sql::Identity identity;
  std::string comment;
  /// Every row written up to this version has NULL here. Negative if that is not known.
  Version null_through = -1;

  /// Set if a load added the column with an inferred type, which a later load may widen.
  bool is_inferred = false;

  bool is_row_timestamp() const { return name == kRowTimestamp; }
  bool is_file_metadata() const {
    return name == kFileName || name == kFileLine || name == kLoadVersion;
  }
  bool is_hidden() const { return is_row_timestamp() || is_file_metadata(); }
};

enum class RefreshMode { Auto, Adaptive, Incremental, Full, Custom };
std::string to_string(RefreshMode mode);

/// When the scheduler refreshes a dynamic table.
enum class Timing {
  Manual,
  /// At most `period` behind the sources.
  Lag,
  /// Whenever a consumer is refreshed.
  Downstream,
  /// Every `period`.
  Interval,
};

struct Schedule {
  Timing timing = Timing::Manual;
  Duration period{};
  std::optional<Time> start;
  std::optional<bool> scheduler;

  bool is_disabled() const { return scheduler == false; }
};

/// When a new dynamic table is first filled, and so what reading it gives until then.
enum class Initialization { OnCreate, OnSchedule, Empty };

/// The settings that only a dynamic table has.
struct DynamicOptions {
  RefreshMode mode = RefreshMode::Auto;
  Schedule schedule;
  Initialization initialization = Initialization::OnCreate;
  std::string warehouse;
  std::string frozen_where;
  /// The column list of the CREATE statement. An unknown type is taken from the query.
  Fields declared_columns;
  /// The whole CREATE statement, as the user wrote it.
  std::string statement;
  /// For a contract's tables: the contract's name, and its gate. That is a query which runs before
  /// each commit, and gives rows for sys.quality_history.
  std::string contract;
  std::string gate;
  /// A JSON request to the Python worker, whose result is the table's rows.
  std::string task;
  /// How long one refresh may take; zero for no limit.
  Duration timeout{};
  /// A materialized view is never read stale.
  bool is_materialized_view = false;
  /// The names that the query looks up in SESSION_CONFIGS().
  Strings parameters;
  /// For a table with `parameters`, the partition that was last refreshed: each key's value, by
  /// column id. The stages belong to it, and a refresh leaves the rows of other partitions alone.
  std::map<int, std::string> partition;

  /// Whether a refresh leaves some rows alone, so that the query cannot compute them again.
  bool has_frozen_rows() const { return !frozen_where.empty() || !partition.empty(); }
};

/// A column that is computed whenever it is read.
struct VirtualColumn {
  std::string name;
  Type type;
  Definition expression;
  std::string comment;
  /// The id of the stored column that it follows; zero if it comes first.
  int follows = 0;
};

/// Where a copy of a table is kept up to date.
struct Publication {
  /// An absolute path, or kafka://connection/topic; empty if the table is not published.
  std::string path;
  /// parquet, delta or iceberg; json for a topic.
  std::string format;

  bool is_topic() const { return path.starts_with("kafka://"); }
};

/// What a table or a dynamic table has beyond any object.
struct TableDetails {
  int last_column_id = 0;
  std::vector<int> primary_key;
  bool rely_on_key = false;
  std::string cluster_by;
  bool is_clone = false;
  ObjectId cloned_from = 0;
  /// A standby holds the rows and stages of another definition of the dynamic table that has its
  /// name. It counts as dropped, and no statement sees it.
  bool is_standby = false;
  Publication publication;
  DynamicOptions dynamic;
  std::vector<VirtualColumn> virtual_columns;

  static bool belongs_to(Kind kind) { return kind == Kind::Table || kind == Kind::DynamicTable; }
};

struct ViewDetails {
  /// The names in the view's column list, if it has one. They have no types.
  Fields declared_columns;

  static bool belongs_to(Kind kind) { return kind == Kind::View; }
};

struct StreamDetails {
  /// The table or view whose changes the stream shows.
  ObjectId source = 0;
  bool append_only = false;
  /// It has Singdata's columns, such as __change_type.
  bool is_table_stream = false;

  static bool belongs_to(Kind kind) { return kind == Kind::Stream; }
};

struct PipeDetails {
  /// Unset for a pipe that loads files.
  std::optional<sql::LiveSource::Kind> live_source;
  bool is_paused = false;
  /// How long the source may send no rows before that is reported; zero for no limit.
  Duration max_silence{};
  /// How far a live source may be ahead, and how much log PostgreSQL may keep for the pipe, before
  /// that is a problem.
  std::optional<Duration> max_lag;
  int64_t max_retained_bytes = int64_t{1} << 30;
  /// How often a server runs the query of a pipe that has one.
  Duration interval = std::chrono::minutes(1);
  /// Where a pipe begins to read a topic: earliest, latest, or milliseconds since 1970. Empty for
  /// the default.
  std::string first_offsets;

  static bool belongs_to(Kind kind) { return kind == Kind::Pipe; }
};

/// A function or a procedure.
struct RoutineDetails {
  /// Unknown for a table, and for a procedure that declares no result.
  Type returns;
  bool returns_table = false;
  Fields result_columns;
  /// The parameters' and the result's types as they were written. Earlier releases stored neither.
  Strings parameter_types;
  std::string returns_text;
  /// See sql::Name::signature. Earlier releases stored none.
  std::string signature;
  /// Set for a Python function: the name of the function to call.
  std::string handler;
  bool is_immutable = false;
  bool is_strict = false;
  bool runs_as_caller = false;

  static bool belongs_to(Kind kind) { return sql::is_routine(kind); }
};

/// Why a dynamic table's scheduled refreshes, or a task's runs, are suspended.
enum class Suspension { None, ByUser, AfterErrors, AsClone };

struct TaskDetails {
  /// An interval, or USING CRON and an expression; empty if there is none.
  std::string schedule;
  std::string condition;
  std::vector<ObjectId> predecessors;
  /// The root of the graph after which this task runs, whatever the outcome.
  ObjectId finalizes = 0;
  Suspension suspension = Suspension::ByUser;
  /// When the task was last resumed or given a schedule. Intervals count from here.
  Time resumed;
  std::string warehouse;
  std::string config;
  /// Zero for no limit.
  Duration timeout = std::chrono::hours(1);
  int64_t retries = 0;
  /// Zero for never.
  int64_t failures_before_suspension = 10;
  Duration trigger_interval = std::chrono::seconds(1);

  bool is_started() const { return suspension == Suspension::None; }
  static bool belongs_to(Kind kind) { return kind == Kind::Task; }
};

/// The renames that projects have declared for an object, so that an earlier project can undo them.
struct Renames {
  /// The Deployment::signature that the object last had under each former name, by that name's key.
  std::map<std::string, std::string> former_names;
  /// The former name of each renamed column, by its present name in lower case.
  std::map<std::string, std::string> former_columns;
};

/// What a project last applied to an object, so that the next run can tell what has changed.
struct Deployment {
  /// Hashes of the object's statement, and of the part of it that decides the rows.
  std::string signature;
  std::string body_signature;
  /// The statement itself, for showing how a later one differs. Empty if it may hold a secret.
  std::string deployed_text;
  /// A hash of each statement that runs only once, such as an INSERT.
  Strings seeds;
  Renames renames;
};

/// Anything with a name in the catalog. What only some kinds have is in `details`.
/// The structs of this file are stored by member name, so those names are part of the file format.
struct Object {
  ObjectId id = 0;
  Kind kind = Kind::Table;
  /// The containing schema or database; 0 for a database.
  ObjectId parent = 0;
  std::string name;
  std::string comment;
  Time created;
  /// When the object was dropped. It stays in the catalog until its retention has passed.
  std::optional<Time> dropped;

  /// The session that a temporary object belongs to; zero for any other object.
  SessionKey session = 0;
  /// As in Postgres, this temporary object is found by its bare name whatever the current schema
  /// is, and never by a schema's name.
  bool is_in_pg_temp = false;

  /// A relation's columns, or a function's parameters. A sequence has one column, for its counter.
  std::vector<Column> columns;
  bool transient = false;
  Duration retention = std::chrono::days(1);
  /// How much longer history is kept for a consumer that lags.
  Duration extension = std::chrono::days(14);
  Definition definition;
  /// For a volume, a file format or a connection, its options. For a table, its partition keys and
  /// how loaded files have spelt each column's values.
  std::map<std::string, Strings> settings;
  Deployment deployed;
  std::variant<std::monostate, TableDetails, ViewDetails, StreamDetails, PipeDetails,
               RoutineDetails, TaskDetails, PrincipalDetails>
      details;
  Access access;

  /// These give the defaults for an object of another kind: a view has no key, for example.
  const TableDetails& table() const { return details_or_defaults<TableDetails>(); }
  const DynamicOptions& dynamic() const { return table().dynamic; }
  const ViewDetails& view() const { return details_or_defaults<ViewDetails>(); }
  const StreamDetails& stream() const { return details_or_defaults<StreamDetails>(); }
  const PipeDetails& pipe() const { return details_or_defaults<PipeDetails>(); }
  const RoutineDetails& routine() const { return details_or_defaults<RoutineDetails>(); }
  const PrincipalDetails& principal() const { return details_or_defaults<PrincipalDetails>(); }
  const TaskDetails& task() const { return details_or_defaults<TaskDetails>(); }

  /// The details to change. Throws if they are not those of the object's kind.
  template <typename Details>
  Details& edit() {
    if (!Details::belongs_to(kind))
      throw internal_error(fmt::format("the {} {} has no such setting", to_string(kind), name));
    auto* present = std::get_if<Details>(&details);
    return present ? *present : details.emplace<Details>();
  }
  DynamicOptions& edit_dynamic() { return edit<TableDetails>().dynamic; }

  template <typename Details>
  const Details& details_or_defaults() const {
    static const Details defaults;
    const auto* present = std::get_if<Details>(&details);
    return present ? *present : defaults;
  }

  /// Whether this is a placeholder, in a login's view of the catalog, for an object that the login
  /// may not see.
  bool is_hidden() const { return dropped == Time(); }
  /// Whether a statement has dropped or replaced it, which is not so for a standby.
  bool was_dropped() const { return dropped && !table().is_standby; }
  /// Whether this is a step of a contract, which users know only by the contract's name.
  bool is_internal_to_contract() const {
    return !dynamic().contract.empty() && name.starts_with('_');
  }
  bool has_rows() const { return TableDetails::belongs_to(kind); }
  /// The columns that `*` expands to.
  std::vector<Column> visible_columns() const;
  /// The visible columns, then the hidden ones that say which file a row came from.
  std::vector<Column> written_columns() const;
  /// The columns that a reader sees: the visible ones, with the virtual ones in their places. The
  /// latter have no id.
  std::vector<Column> shown_columns() const;
  Fields visible_fields() const;
  const Column* find_column(std::string_view column) const;
  /// Finds a visible column. Throws, suggesting the nearest name, if there is none.
  const Column& column(const sql::Name& column) const;
  /// For a connection, whose settings each have one value.
  std::map<std::string, std::string> connection_settings() const;
  /// Makes policies and tags follow renamed columns. The old names are in lower case.
  void rename_attached_columns(const std::map<std::string, std::string>& new_names);
};
using ObjectPtr = std::shared_ptr<const Object>;

/// The account, its owner and the system roles, as a new warehouse has them.
std::vector<Object> built_in_objects();

}  // namespace ingot::catalog
