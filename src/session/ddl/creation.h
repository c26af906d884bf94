#pragma once

#include "query/history/history.h"
#include "session/statements.h"

/// Shared by the statements that make and change objects.
namespace ingot::session {

/// A CREATE whose name has been checked.
struct Creation {
  const sql::Create& statement;
  /// The new object, with its id, its name, and what it inherits from its schema. Options are not
  /// yet applied.
  Object object;
  /// The object that has the name now, if any. It is locked.
  ObjectPtr existing;

  /// Drops `existing`, and puts `object` in the catalog.
  void commit_name(Context& context) const;
  /// Runs `fill`, which may take long, without the lock on all names. Then throws
  /// refresh::overtaken if the table can no longer be created as it was.
  void fill_beside_other_ddl(Context& context, const std::function<void()>& fill) const;
};

void create_table(Context& context, Creation& creation);
void create_dynamic_table(Context& context, Creation& creation);
/// Creates a volume or a file format.
void create_file_object(Context& context, Creation& creation);
void create_routine(Context& context, Creation& creation);
void create_stream(Context& context, Creation& creation);
void create_connection(Context& context, Creation& creation);
void create_pipe(Context& context, Creation& creation);
void create_sequence(Context& context, Creation& creation);
void restart_sequence(Context& context, Object& sequence, std::optional<int64_t> value);
/// Makes the column an identity column, with a sequence of its own.
void set_identity(Context& context, ObjectId table, catalog::Column& column,
                  const sql::Identity& identity);
/// Refreshes the dynamic tables that the new one reads. Must run before the transaction takes its
/// snapshot.
void refresh_sources_of(Context& context, const sql::Create& create);

/// Creates a schema or a database with a clone of everything in the statement's source.
void clone_container(Context& context, Creation& creation);
/// Creates a sequence that continues from the next value of `counter`, and returns its name.
std::string copy_counter(Context& context, ObjectId owner, const std::string& counter);
/// Copies the shape, and for CLONE the rows, of the statement's source. Returns the source.
query::TablePoint copy_table(Context& context, Creation& creation);
catalog::Column column_from(Context& context, ObjectId table,
                            const sql::ColumnDefinition& definition);
/// Adds a column that is computed when it is read. It follows the stored column `follows`.
void add_virtual_column(Context& context, Object& table, const sql::ColumnDefinition& definition,
                        int follows);
/// Throws if a virtual column of the table can no longer be computed.
void require_virtual_columns(Context& context, const Object& table, Offset offset);
/// Adds a column, in which existing rows get its default.
void add_user_column(Context& context, Object& table, catalog::Column column, Offset offset);
void set_default(Context& context, catalog::Column& column, const sql::Fragment& value);
void set_type(Context& context, catalog::Column& column, const sql::WrittenType& type,
              Offset offset);
void set_primary_key(Object& table, const sql::PrimaryKey& key, Offset offset);
/// Columns with only a name and a type. A repeated name is reported later.
std::vector<catalog::Column> columns_from(const Fields& fields);
void mark_dropped(Context& context, const Object& object);
/// Throws if the definitions in the catalog now form a cycle.
void require_no_cycle(Context& context, Offset offset);

/// The session's folder as an absolute path, so that a pipe or a volume finds its files whatever
/// the working directory is later.
std::string absolute_folder(const State& state);

}  // namespace ingot::session
