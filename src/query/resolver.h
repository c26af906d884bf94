#pragma once

#include "access/protection.h"
#include "catalog/routines.h"
#include "query/prepare.h"
#include "query/scoped_rewriter.h"

namespace ingot::query {

/// The table functions and the scalar ones that SessionFunctions answers.
inline constexpr const char* kSessionTables = "result_scan directory infer_schema validate";
inline constexpr const char* kSessionValues =
    "get_ddl getvariable system$pipe_status system$set_return_value "
    "system$get_predecessor_return_value system$current_user_task_name "
    "system$get_task_graph_config system$task_runtime_info";

inline constexpr const char* kBoundary = "dynamic_table_refresh_boundary";

/// The calls of overloaded functions in one query. Which overload each means depends on types, so
/// the query is resolved with probes until the choices stay the same.
struct OverloadChoices {
  struct Choice {
    int probe_id = 0;
    std::vector<catalog::ObjectPtr> callable;
    catalog::Arguments arguments;
    Offset offset = kNoOffset;
    /// Null until the types are known.
    catalog::ObjectPtr chosen;
    size_t passes = 0;
  };
  /// By the call's text, and the functions that enclose it.
  std::map<std::string, Choice> calls;
  bool are_final = false;
};

/// Replaces the names of tables, views, streams and functions by what they stand for.
class Resolver final : public ScopedRewriter {
 public:
  /// `expanding` lists the views and functions that enclose this query, to detect cycles.
  Resolver(Transaction& transaction, Environment environment, Prepared& prepared,
           std::vector<ObjectId> expanding)
      : transaction_(transaction),
        environment_(std::move(environment)),
        prepared_(prepared),
        expanding_(std::move(expanding)) {}

  sql::QueryPtr resolve_and_translate(const sql::QueryPtr& parsed);

  sql::ExprPtr expr(const sql::ExprPtr& node) override;
  sql::TablePtr table(const sql::TablePtr& node) override;
  sql::QueryPtr query(const sql::QueryPtr& node) override;
  sql::Cte cte(sql::Cte node) override;

 private:
  const catalog::Catalog& catalog() { return transaction_.catalog(); }
  sql::QueryPtr translated(const sql::QueryPtr& resolved);
  /// A resolver for the definition of a view or function that is used at `use`.
  Resolver inside(const catalog::Object& object, Offset use);
  /// Records the first reason why the result can change though no table does.
  void untracked(const std::string& reason);
  sql::ExprPtr without_schema(const sql::ExprPtr& node) const;

  // resolve_tables.cpp
  sql::TableRef named(const sql::Name& name);
  sql::TableRef function(const sql::TableRef& node);
  sql::TableRef stored(const catalog::Object& table, catalog::Version version);
  sql::TableRef view(const catalog::Object& view, Offset use);
  sql::TableRef recomputed(const catalog::Object& object, Offset use);
  sql::TableRef with_virtual_columns(const catalog::Object& table, sql::TableRef rows);
  catalog::TableState state_to_read(ObjectId table);
  void note_columns(const catalog::Object& table);

  // resolve_access.cpp
  const access::Rights& rights();
  const access::Rights& reader();
  /// Looks up an object on which the query needs one of the privileges.
  catalog::ObjectPtr usable(const sql::Name& name, catalog::Kind kind, std::string_view privileges);
  /// A table's rows as its reader gets them: under its policies, and with its virtual columns.
  sql::TableRef as_read(const catalog::Object& table, sql::TableRef rows);
  sql::TableRef with_policies(const catalog::Object& relation, sql::TableRef rows);
  sql::QueryPtr with_policy(const access::AppliedPolicy& applied, const catalog::Object& relation,
                            const std::function<sql::QueryPtr(const sql::ExprPtr&)>& query_with);
  /// Resolves the body of a view or a table function, whose owner may see more than the actor.
  sql::QueryPtr with_owners_rights(const catalog::Object& object,
                                   const std::function<sql::QueryPtr()>& resolve);
  /// Null unless the call is about the reader, or about tags.
  sql::ExprPtr access_function(const sql::Expr& call);
  sql::ExprPtr tag_value(const sql::Expr& call);

  // resolve_calls.cpp
  sql::ExprPtr call(const sql::ExprPtr& node);
  sql::ExprPtr sequence_call(const sql::ExprPtr& node);
  sql::ExprPtr setting(const sql::ExprPtr& node);
  sql::ExprPtr session_config(const sql::ExprPtr& node);
  /// Throws where there is no session.
  SessionFunctions& session_for(const sql::Expr& call);

  // resolve_functions.cpp
  /// The overload that a call means, and a probe of its arguments if that is still in doubt.
  struct Callee {
    catalog::ObjectPtr function;
    sql::ExprPtr probe;
  };
  catalog::ObjectPtr find_function(const sql::Expr& call);
  Callee callee_of(const catalog::Object& namesake, const sql::ExprPtr& written,
                   const sql::Exprs& arguments);
  /// Resolves the query as often as it takes to choose its overloads.
  sql::QueryPtr with_overloads_chosen(const sql::QueryPtr& parsed);
  bool choose_overloads(const sql::QueryPtr& probing);
  sql::ExprPtr user_function(const catalog::Object& namesake, const sql::ExprPtr& written);
  sql::ExprPtr inlined(const catalog::Object& function, const sql::Exprs& arguments, Offset use);
  sql::TableRef table_function(const catalog::Object& namesake, const sql::ExprPtr& written);
  Resolver inside_function(const catalog::Object& function, Offset use);

  // resolve_columns.cpp, for what depends on the columns of a FROM clause
  Fields columns_of(const sql::ExprPtr& star, const sql::TablePtr& resolved);
  sql::ExprPtr with_star_arguments(const sql::ExprPtr& call);
  sql::TableRef pivot(sql::TableRef node);
  std::vector<sql::PivotEntry> pivot_values(const sql::TablePtr& rows, const sql::PivotAxis& axis,
                                            const std::string& clause);
  void name_as_snowflake_does(sql::PivotAxis& axis, const sql::TablePtr& rows);
  sql::TablePtr joined(const sql::TablePtr& node);
  bool reads_seq_of(const sql::TableRef& function, const sql::TablePtr& left);
  sql::TablePtr with_row_numbers(const sql::TablePtr& rows, sql::Exprs& numbers);

  // resolve_history.cpp
  sql::TableRef versioned(const sql::Expr& call);
  sql::TableRef changes_in_refresh(const catalog::Object& table, const sql::Expr& call);
  sql::TableRef table_changes(const sql::Expr& call);
  sql::TableRef subscribed(const sql::Expr& call);
  sql::TableRef changes_of_view(const catalog::Object& view, const sql::Expr& call);
  sql::TableRef stream(const catalog::Object& stream, Offset use);
  catalog::ObjectPtr table_with_history(const sql::Name& name);

  Transaction& transaction_;
  Environment environment_;
  catalog::SearchPath path_ = environment_.path();
  Prepared& prepared_;
  std::vector<ObjectId> expanding_;
  bool reads_json_ = environment_.is_given_json;
  /// The METADATA$ columns that the query names.
  Strings wanted_metadata_;
  /// The METADATA$ columns of the current FROM clause, as table and column, which * must leave out.
  std::vector<Strings> hidden_from_star_;
  /// Tables in scope that were written with their schema.
  Strings qualified_tables_;
  /// The whole query as it was written, and the SELECT that is being resolved.
  sql::QueryPtr whole_;
  const sql::Query* scope_ = nullptr;
  /// Shared with the resolvers of the functions that the query calls.
  std::shared_ptr<OverloadChoices> overloads_ = std::make_shared<OverloadChoices>();
  int row_numbers_ = 0;
  std::optional<access::Rights> rights_;
  std::optional<access::Rights> reader_;
  /// In a policy's body: the relation that it protects, and for a mask the column.
  const catalog::Object* protected_ = nullptr;
  std::string protected_column_;
};

/// Puts `values` in place of the parameters of a function or a policy.
sql::ExprPtr with_parameters(const catalog::Object& routine, const sql::Exprs& values,
                             const sql::ExprPtr& body);

/// Whether the table function can have a SEQ column, and the call that gives it one.
bool has_seq(const sql::Expr& function);
sql::ExprPtr with_seq(const sql::ExprPtr& function, const sql::Exprs& row_numbers);

/// A subquery that is already in DuckDB's meaning, so that translation leaves it alone.
sql::TableRef translated_table(sql::QueryPtr query, std::string alias);

}  // namespace ingot::query
