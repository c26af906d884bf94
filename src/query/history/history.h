#pragma once

#include "query/prepare.h"
#include "storage/versions.h"

/// Reading a table's past.
namespace ingot::query {

/// The name in a string such as 'schema.table'.
sql::Name name_in_string(const sql::Expr& text);

/// A statement's id, made from the time of its commit. Statements inside a transaction have no such
/// time, and get a number.
std::string statement_id(std::optional<Time> committed);

/// The state that an `_at`, `_before` or `_end` clause means. Throws if that state has expired or
/// never existed.
catalog::TableState state_at(Transaction& transaction, const catalog::Object& table,
                             const sql::Expr& clause, const Environment& environment);
/// A table, with the state that its AT or BEFORE clause means, if it has one.
struct TablePoint {
  catalog::ObjectPtr table;
  std::optional<catalog::TableState> state;
};
TablePoint table_point(Transaction& transaction, const sql::Fragment& text,
                       const Environment& environment);

/// Like `table_point` for any relation, but returns the AT or BEFORE clause itself, or null.
std::pair<catalog::ObjectPtr, sql::ExprPtr> relation_point(Transaction& transaction,
                                                           const sql::Fragment& text,
                                                           const Environment& environment);

/// Throws if the changes after `from` have been purged.
void require_history(const catalog::Catalog& catalog, ObjectId table, catalog::Version from,
                     const std::string& remedy);

struct ChangeSpan {
  catalog::TableState from;
  catalog::TableState to;
};

enum class ChangeKind {
  /// What differs between the two ends.
  Net,
  /// Every inserted row, as it was inserted.
  AppendOnly,
};
enum class RowIds { Shown, Omitted };

/// Snowflake's CHANGES: the table's columns, METADATA$ACTION, METADATA$ISUPDATE and, if `ids` asks
/// for it, METADATA$ROW_ID.
sql::QueryPtr snowflake_changes(const catalog::Catalog& catalog, const catalog::Object& table,
                                const ChangeSpan& span, ChangeKind kind, RowIds ids);

/// The columns of `snowflake_changes`, for a consolidated change whose rows have `identity`.
sql::QueryPtr as_snowflake_changes(const plan::PlanPtr& change, sql::Exprs items,
                                   const plan::Columns& identity, ChangeKind kind, RowIds ids);

/// The rows that were inserted in the span, as they were inserted. `reading` must end with
/// stored::kIsUpdate.
plan::PlanPtr inserted_rows(const catalog::Catalog& catalog, const storage::Reading& reading,
                            const ChangeSpan& span);

/// The state of each of a stream's tables up to which the transaction reads it.
catalog::Frontier stream_end(Transaction& transaction, ObjectId stream);

/// Whether a change feed gives the net change over its span, the change of each version, or only
/// the inserted rows.
enum class Steps { Consolidated, Each, Inserts };
/// Singdata's table_changes: __change_type, __commit_version, __commit_timestamp and the table's
/// columns.
sql::QueryPtr singdata_changes(Transaction& transaction, const catalog::Object& table,
                               const ChangeSpan& span, Steps steps);

/// The table function behind SUBSCRIBE. Its arguments are a table's id and two versions, and a
/// first version of NULL asks for the rows of the second.
inline constexpr const char* kVersionedChanges = "_versioned_changes";

/// `_version`, `_diff` and the table's columns: the consolidated change of each version after
/// `from` up to `to`, with a row for each copy. Without `from`, the rows that the table had at
/// `to`.
sql::QueryPtr versioned_changes(const catalog::Catalog& catalog, const catalog::Object& table,
                                std::optional<catalog::Version> from, catalog::Version to);

/// The oldest version from which `versioned_changes` is complete.
catalog::Version oldest_to_follow(const catalog::Catalog& catalog, ObjectId table);
/// Throws if `from` is older than `oldest_to_follow`.
void require_followable(const catalog::Catalog& catalog, const catalog::Object& table,
                        catalog::Version from);

/// The latest version up to which the changes after `from` are few enough to be one batch.
catalog::TableState end_of_batch(Transaction& transaction, ObjectId table,
                                 const catalog::TableState& from);

}  // namespace ingot::query
