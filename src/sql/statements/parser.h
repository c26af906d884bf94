#pragma once

#include "sql/statements/statement.h"

namespace ingot::sql {

inline constexpr const char* kCredentials =
    "Ingot reads AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL, or the files in "
    "~/.aws.";

/// A recursive-descent parser of one statement, implemented across the files of this folder.
class StatementParser {
 public:
  using Action = decltype(Statement::action);

  StatementParser(const Fragment& text, Dialect dialect) : in_(text, dialect) {}
  Statement parse();

 private:
  // parser.cpp
  Action action();
  Savepoint savepoint();
  std::optional<ObjectKind> object_kind();
  ObjectKind required_object_kind();
  void diagnostic(Diagnostic::Level level, std::string message);
  Fragment rest();
  /// Like `rest`, for a body that may have semicolons of its own.
  Fragment whole_rest();

  // foreign.cpp
  std::optional<Action> foreign_statement();
  std::optional<Action> foreign_listing();
  std::optional<Action> index_statement();
  void refuse_foreign_statement() const;

  // writes.cpp
  Write write(Fragment ctes);
  Delete removed_partitions();
  Target target(std::string_view next_keywords);
  Insert insert_body(Insert insert);
  std::vector<Assignment> partition_spec();
  MultiInsert multi_insert();
  std::vector<MultiInsert::Into> insert_targets();
  std::vector<Assignment> assignments();
  Merge merge_body();
  MergeClause merge_clause();
  void merge_insert(MergeClause& clause);
  Erase erase();

  // create.cpp
  Create create();
  Lifetime lifetime();
  void on_commit(Create& create);
  void defining_query(Create& create);
  void table_body(Create& create);
  void external_table_body(Create& create);
  void stream_body(Create& create);
  void column_list(Create& create);
  void partition_columns(Create& create);
  bool table_constraint(PrimaryKey& key);
  bool constraint_traits();
  ColumnDefinition column_definition(PrimaryKey& key);
  bool column_trait(ColumnDefinition& column, PrimaryKey& key);

  // routines.cpp
  void routine_body(Create& create);
  void routine_parameters(Create& create);
  bool routine_result(Create& create);
  bool routine_trait(Create& create);
  void routine_language(Create& create);
  /// The name of an object of `kind`, with the types in parentheses that pick a routine's overload.
  Name object_name(ObjectKind kind);

  // tasks.cpp
  void task_body(Create& create);
  Fragment task_statement();
  bool task_action(Alter& alter);
  ExecuteTask execute_task();

  // grants.cpp
  Action grant_if_known();
  Grant grant();
  Grant grant_start();
  void granted_objects(Grant& grant);
  void grant_ending(Grant& grant);
  Grantee grantee();
  Grant default_privileges();
  Grant new_owner(ObjectKind kind, Name name);
  std::optional<ShowAccess> show_access();

  // principals.cpp
  std::optional<Action> access_statement();
  Name principal_name();
  Options principal_options();
  void principal_body(Create& create);
  Action alter_principal(Alter alter);

  // policies.cpp
  void policy_body(Create& create);
  bool policy_action(Alter& alter);
  Option allowed_values(std::string key);
  bool governance_option();
  Attachment policy_attachment(Attachment::Verb verb);
  void tag_attachments(Attachment::Verb verb, std::vector<Attachment>& into);
  bool attachment_change(std::vector<Attachment>& into);
  std::optional<Attach> attach(const Alter& alter);

  // sequences.cpp
  int64_t signed_integer();
  Identity identity();
  Identity generated_identity();
  bool serial_type(ColumnDefinition& column);
  SequenceOptions sequence_options();
  bool sequence_owner();

  // options.cpp
  Options options();
  bool option(Options& options);
  void properties(Options& options);
  void refresh_clause(Options& options);
  Options unset_options();

  // alter.cpp
  Action alter();
  void alter_action(Alter& alter);
  bool column_action(Alter& alter);
  alter::ChangeColumn change_column();
  Action comment_on();
  Drop drop();

  // commands.cpp
  Action refresh();
  Action explain();
  Action describe();
  Action show();
  void show_clauses(Show& result);
  Action set();
  SetSettings session_settings();
  Action use();
  Restore restore();
  CopyTo copy();
  Trace trace();

  // files.cpp
  bool file_option(FileOptions& options);
  bool singdata_file_option(FileOptions& options);
  FileOptions file_options();
  Strings value_list();
  void stage_reference(FileSource& source);
  FileSource file_source();
  bool sees_volume() const;
  FileQuery select_over_files();
  Action copy_into();
  Unload unload();
  Action select();
  PutFiles put();
  PutFiles get();
  void pipe_body(Create& create);
  RunPipe pipe_action(Name pipe);

  // live_sources.cpp
  bool sees_connection_statement() const;
  FileOptions connection_settings();
  void source_connection(LiveSource& source);
  LiveSource replicate();
  LiveSource::Table replicated_table();
  std::optional<LiveSource> copy_from_live_source(const CopyInto& copy);
  LiveSource select_over_topic();
  void read_kafka_arguments(LiveSource& source);
  Subscribe subscribe();

  Cursor in_;
  std::vector<Diagnostic> diagnostics_;
  /// What `governance_option` has read, until a column or the statement takes it.
  std::vector<Attachment> attachments_;
  bool copies_grants_ = false;
};

}  // namespace ingot::sql
