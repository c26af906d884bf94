#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "sql/cursor.h"
#include "sql/statements/access.h"
#include "sql/types/type_names.h"

/// The user's statements. Queries and expressions inside them stay text until they are used.
namespace ingot::sql {

struct Query;

struct Identity {
  int64_t start = 1;
  int64_t step = 1;
};

struct SequenceOptions {
  std::optional<int64_t> start;
  int64_t step = 1;
  std::optional<int64_t> least;
  std::optional<int64_t> greatest;
  bool cycles = false;
};

struct ColumnDefinition {
  std::string name;
  Offset offset = kNoOffset;
  std::optional<WrittenType> type;
  bool not_null = false;
  Fragment default_value;
  std::optional<Identity> identity;
  std::string comment;
  /// The type as it was written.
  std::string type_text;
  /// Set for a virtual column.
  Fragment expression;
  std::vector<Attachment> attachments;
  /// The name that the column had before, for a project.
  std::string renamed_from;
};

struct PrimaryKey {
  Strings columns;
  bool rely = false;
};

struct Select {
  Fragment query;
  /// Set to bind the query for its columns, without running it.
  bool wants_columns_only = false;
};

struct Explain {
  Fragment query;
  bool analyze = false;
};

struct Assignment {
  Name column;
  Fragment value;
};

struct Target {
  Name table;
  std::string alias;
};

struct Insert {
  bool overwrite = false;
  bool says_into = true;
  bool by_name = false;
  /// The PARTITION clause. A dynamic partition column has no value.
  std::vector<Assignment> partition;
  std::vector<Name> columns;
  /// Empty for DEFAULT VALUES.
  Fragment query;
  /// Takes the place of `query` in an INSERT that Ingot has built.
  std::shared_ptr<const Query> rows;
};

struct Update {
  std::vector<Assignment> assignments;
  Fragment from;
  Fragment where;
};

/// DELETE or TRUNCATE.
struct Delete {
  Fragment from;
  Fragment where;
  bool truncates = false;
  /// Where `where` comes from PARTITION clauses: the columns that they name.
  std::vector<Name> partition_columns;
};

struct MergeClause {
  enum class When { Matched, NotMatched, NotMatchedBySource };
  enum class Then { Update, Delete, Insert, Nothing };

  When when = When::Matched;
  Fragment condition;
  Then then = Then::Nothing;
  /// Empty if `by_name`, when every column takes the source's column of its name.
  std::vector<Assignment> assignments;
  bool by_name = false;
  Offset offset = kNoOffset;
};

struct Merge {
  Fragment source;
  Fragment condition;
  Strings using_columns;
  std::vector<MergeClause> clauses;
};

struct Write {
  /// A leading WITH clause.
  Fragment ctes;
  Target target;
  std::variant<Insert, Update, Delete, Merge> action;
  bool if_exists = false;
  /// The select list of a RETURNING clause.
  Fragment returning;
  /// As in Select.
  bool wants_columns_only = false;
};

/// INSERT ALL or INSERT FIRST.
struct MultiInsert {
  struct Into {
    Name table;
    std::vector<Name> columns;
    /// Empty for all the query's columns.
    std::vector<Fragment> values;
  };
  struct Branch {
    /// Empty for ELSE, and for the one branch of a statement without conditions.
    Fragment condition;
    std::vector<Into> targets;
  };
  bool overwrite = false;
  bool stops_at_first = false;
  std::vector<Branch> branches;
  Fragment query;
};

/// An option about files. `key` is in upper case.
struct FileOption {
  std::string key;
  Strings values;
  Offset offset = kNoOffset;
};
using FileOptions = std::vector<FileOption>;

struct FileSource {
  /// Ingot's 'folder/', Snowflake's @stage/folder, or Singdata's VOLUME v. Each has its own
  /// defaults.
  enum class Form { Path, Stage, Volume } form = Form::Path;
  enum class Area { Named, User, Table } area = Area::Named;
  Name volume;
  std::string path;
  std::vector<ColumnDefinition> columns;
  Offset offset = kNoOffset;
};

/// The table name that stands for the files in a SELECT over files.
inline constexpr const char* kFiles = "_f";

struct FileQuery {
  FileSource source;
  /// A SELECT from kFiles; empty to take the files as they are.
  Fragment select;
  FileOptions options;
};

struct CopyInto {
  Name table;
  std::vector<Name> columns;
  FileQuery files;
  bool overwrite = false;
};

/// The body of a pipe that reads from PostgreSQL or Kafka.
struct LiveSource {
  enum class Kind { Tables, Query, Topic } kind = Kind::Tables;
  /// A table to replicate. The name * stands for every table of the schema.
  struct Table {
    std::string schema;
    std::string name;
    /// The replica's name, if it is another.
    std::string alias;
    Offset offset = kNoOffset;
  };

  /// The schema of the replicas, or else the table to fill.
  Name target;
  std::vector<Name> columns;
  /// Empty if `settings` are written in its place.
  Name connection;
  FileOptions settings;
  /// Empty for all the database's tables.
  std::vector<Table> tables;
  FileOptions options;
  /// For Singdata's READ_KAFKA: the SELECT, with kFiles in place of that call.
  Fragment select;

  /// The option's value; empty if it is not given.
  std::string option(std::string_view key) const;
  /// The tables that it fills, as far as its text names them.
  std::vector<Name> named_targets() const;
};

struct Subscribe {
  Name table;
  /// If set, the stream has only the changes after this version, and no first rows.
  std::optional<int64_t> after;
  /// If set, the stream ends with this version.
  std::optional<int64_t> until;
  bool has_snapshot = true;
  /// A row whose _diff is 0 marks each version up to which the stream is complete.
  bool marks_progress = false;
};

/// COPY INTO a stage or a volume.
struct Unload {
  FileQuery target;
  Fragment query;
  Fragment partition_by;
};

struct ListFiles {
  FileQuery files;
};

struct RemoveFiles {
  FileQuery files;
};

struct PutFiles {
  std::string path;
  FileQuery target;
  /// Set for GET, which copies from the stage to the local folder.
  bool is_reversed = false;
};

struct RunPipe {
  /// Unset for all pipes.
  std::optional<Name> pipe;
  enum class Task { Load, Retract, Reload } task = Task::Load;
  Strings files;
  std::string prefix;
};

enum class TransactionControl { Begin, Commit, Rollback };

struct Savepoint {
  enum class Verb { Set, Release, RollBack } verb = Verb::Set;
  /// In lower case.
  std::string name;
};

/// How long an object lasts. Only its own session sees a temporary one.
enum class Lifetime { Permanent, Session, Transaction };

enum class IfExists { Fail, Replace, Alter, Skip };

/// What a contract adds to the dynamic tables that it makes. No SQL can write this.
struct ContractParts {
  std::string name;
  /// A query whose rows go to sys.quality_history, and which can stop a commit.
  std::string gate;
  /// JSON for the Python worker, whose result is the table's rows.
  std::string task;
};

/// What an EXTERNAL TABLE, which is a kind of dynamic table, reads.
struct ExternalSource {
  /// delta or iceberg.
  std::string format;
  std::string location;
};

/// What a function or a procedure declares besides its parameters.
struct Routine {
  enum class Language { Sql, Python } language = Language::Sql;
  /// The type after RETURNS, as it was written; empty for a table.
  std::string returns_text;
  bool returns_table = false;
  std::vector<ColumnDefinition> result_columns;
  bool is_immutable = false;
  /// A NULL argument gives NULL.
  bool is_strict = false;
  bool runs_as_caller = false;
  std::string handler;
};

struct Create {
  ObjectKind kind = ObjectKind::Table;
  IfExists if_exists = IfExists::Fail;
  Name name;
  /// A relation's columns, or a function's parameters.
  std::vector<ColumnDefinition> columns;
  PrimaryKey primary_key;
  Options options;
  /// The query, the REFRESH USING statement, a routine's or a task's body, or a pipe's COPY.
  Fragment body;
  bool body_is_dml = false;
  /// What CLONE, LIKE or a stream's ON names, with any AT clause.
  Fragment source;
  enum class Copy { Nothing, Columns, Rows } copy = Copy::Nothing;
  /// The `source` of a schema's or a database's CLONE.
  Name cloned_container;
  /// The name that the object had before, for a project.
  Name renamed_from;
  std::optional<WrittenType> returns;
  /// The options of a volume, a file format or a connection.
  FileOptions file_options;
  ContractParts contract;
  std::optional<ExternalSource> external;
  Lifetime lifetime = Lifetime::Permanent;
  /// The dynamic table was written as a MATERIALIZED VIEW.
  bool is_materialized_view = false;
  bool says_no_data = false;
  SequenceOptions sequence;
  Routine routine;
  /// A task's AFTER and WHEN.
  std::vector<Name> predecessors;
  Fragment condition;
  /// The stream was written as Singdata's TABLE STREAM.
  bool is_table_stream = false;
  /// The query of USING TEMPLATE, which describes the table's columns.
  Fragment column_template;
  /// The policies and tags of the object itself. Those of its columns are in `columns`.
  std::vector<Attachment> attachments;
  bool copies_grants = false;
  bool is_secure = false;

  std::vector<Attachment> all_attachments() const;
};

struct Drop {
  ObjectKind kind;
  Name name;
  bool if_exists = false;
  /// Unset when neither CASCADE nor RESTRICT is written.
  std::optional<bool> cascade;
  /// The names after the first.
  std::vector<Name> others;
};

struct Undrop {
  ObjectKind kind;
  Name name;
};

namespace alter {
struct SetOptions {
  Options options;
};
struct Rename {
  Name to;
};
struct Swap {
  Name with;
};
struct Suspend {};
struct Resume {};
struct Restart {
  std::optional<int64_t> value;
};
struct ChangePredecessors {
  enum class Verb { Add, Remove } verb = Verb::Add;
  std::vector<Name> tasks;
};

struct SetBody {
  Fragment body;
};

/// Sets a task's WHEN, or removes it if `condition` is empty.
struct SetCondition {
  Fragment condition;
};

struct AddColumn {
  ColumnDefinition column;
  bool if_not_exists = false;
};
struct DropColumn {
  Name column;
  bool if_exists = false;
};
/// Changes the properties that are set, and leaves the others.
struct ChangeColumn {
  Name column;
  std::optional<std::string> name;
  std::optional<WrittenType> type;
  std::optional<bool> not_null;
  std::optional<Fragment> default_value;
  std::optional<std::string> comment;
  std::optional<Identity> identity;
};
using Action =
    std::variant<SetOptions, Rename, Swap, Suspend, Resume, AddColumn, DropColumn, ChangeColumn,
                 PrimaryKey, Restart, ChangePredecessors, SetBody, SetCondition>;
}  // namespace alter

struct Alter {
  ObjectKind kind;
  Name name;
  bool if_exists = false;
  std::vector<alter::Action> actions;
};

struct Refresh {
  enum class Which { Named, All, Due } which = Which::Named;
  std::vector<Name> tables;
  bool if_exists = false;
  std::vector<Assignment> partition;
};

struct RefreshView {
  Name view;
};

struct ExplainRefresh {
  Name table;
};

/// Verifies one dynamic table, or all of them if none is named.
struct Verify {
  std::optional<Name> table;
};

struct Restore {
  Name table;
  /// The table's name with an AT clause.
  Fragment source;
};

struct Show {
  /// In lower case: "tables", "dynamic table refresh history", "columns".
  std::string what;
  std::optional<ObjectKind> container_kind;
  std::optional<Name> container;
  ListingFilter filter;
};

struct Describe {
  Name name;
  bool history = false;
  ObjectKind kind = ObjectKind::Table;
};

struct Setting {
  Name name;
  /// "default" for UNSET.
  std::string value;
};

struct SetSettings {
  std::vector<Setting> settings;

  /// The first setting that has one of the space-separated `names`; null if none has.
  const Setting* find(std::string_view names) const;
};

/// Unsets the variables if there are no values.
struct SetVariables {
  Strings names;
  Fragment values;
};

struct Use {
  /// Database or Schema; unset if the name may be either.
  std::optional<ObjectKind> kind;
  Name name;
};

struct CopyTo {
  Fragment query;
  std::string path;
  std::vector<std::pair<std::string, Strings>> options;
};

/// A block of Snowflake Scripting, a CALL or an EXECUTE IMMEDIATE, which `scripting` parses.
struct Scripted {
  Fragment text;
};

struct ExecuteTask {
  Name task;
  /// Runs again what failed in the graph's last run.
  bool retries_last = false;
};

struct Checkpoint {};

struct Erase {
  Name table;
  Fragment where;
};

struct Trace {
  Name table;
  /// Empty for all its rows.
  Fragment where;
  /// The upstream table whose rows are wanted; unset for a count in each.
  std::optional<Name> source;
};

struct Backup {
  std::string path;
};

/// A statement that is accepted and ignored, usually with a diagnostic.
struct NoEffect {};

/// A notice or warning, which does not fail the statement.
struct Diagnostic {
  enum class Level { Notice, Warning } level = Level::Notice;
  std::string message;
  Offset offset = kNoOffset;
  /// A stable code, and what to do about the finding. Both are set for the findings of checks.
  std::string code;
  std::string remedy;
  /// Set where a listener acts on the cause.
  enum class Topic { Other, FileNotLoaded } topic = Topic::Other;
};

struct Statement {
  std::variant<NoEffect, Select, Explain, Write, TransactionControl, Create, Drop, Undrop, Alter,
               Refresh, ExplainRefresh, Verify, Restore, Show, Describe, SetSettings, SetVariables,
               Use, CopyTo, Checkpoint, CopyInto, FileQuery, ListFiles, PutFiles, RunPipe, Erase,
               Backup, Savepoint, RefreshView, MultiInsert, Unload, RemoveFiles, Scripted,
               ExecuteTask, Grant, Attach, UseRole, ChangeToken, ShowAccess, LiveSource, Subscribe,
               Trace>
      action;
  std::vector<Diagnostic> diagnostics;
};

/// Whether SAVEPOINT, RELEASE or ROLLBACK TO comes next.
bool sees_savepoint(const Cursor& in);

/// Whether a statement that `Scripted` stands for comes next.
bool sees_scripted(const Cursor& in);

/// Parses one statement. Throws for a syntax error, or a feature that is not supported.
Statement parse_statement(const Fragment& text, Dialect dialect);

}  // namespace ingot::sql
