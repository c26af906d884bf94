#pragma once

#include "query/prepare.h"
#include "query/scoped_rewriter.h"

namespace ingot::query {

inline constexpr const char* kBoundary = "dynamic_table_refresh_boundary";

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
  sql::TableRef with_pivot_values(sql::TableRef node);
  catalog::TableState state_to_read(ObjectId table);
  void note_columns(const catalog::Object& table);

  // resolve_calls.cpp
  sql::ExprPtr call(const sql::ExprPtr& node);
  sql::ExprPtr sequence_call(const sql::ExprPtr& node);
  sql::ExprPtr setting(const sql::ExprPtr& node);
  sql::ExprPtr user_function(const catalog::Object& function, const sql::ExprPtr& node);

  // resolve_history.cpp
  sql::TableRef versioned(const sql::Expr& call);
  sql::TableRef changes_in_refresh(const catalog::Object& table, const sql::Expr& call);
  sql::TableRef table_changes(const sql::Expr& call);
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
};

/// A subquery that is already in DuckDB's meaning, so that translation leaves it alone.
sql::TableRef translated_table(sql::QueryPtr query, std::string alias);

}  // namespace ingot::query
