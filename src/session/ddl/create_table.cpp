#include "access/protection.h"
#include "base/ranges.h"
#include "query/history/history.h"
#include "query/write/partitions.h"
#include "query/write/write.h"
#include "query/write/write_query.h"
#include "session/ddl/creation.h"
#include "session/ddl/incompatible_change.h"
#include "session/ddl/options.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "storage/clones.h"
#include "storage/tables.h"

namespace ingot::session {
namespace {

using catalog::Column;

// The stored columns must have their ids by now.
void add_virtual_columns(Context& context, Object& table, const sql::Create& statement) {
  int follows = 0;
  for (const auto& column : statement.columns) {
    if (column.expression.empty()) {
      follows = table.find_column(column.name)->id;
    } else {
      add_virtual_column(context, table, column, follows);
    }
  }
}

// The template is an array of objects, as ARRAY_AGG(OBJECT_CONSTRUCT(*)) makes of INFER_SCHEMA.
std::vector<sql::ColumnDefinition> templated_columns(Context& context, const sql::Fragment& text) {
  sql::Query members = *sql::parse_query({R"(
    SELECT c->>'COLUMN_NAME', c->>'TYPE', c->>'NULLABLE'
    FROM (SELECT unnest(all_columns) AS c, generate_subscripts(all_columns, 1) AS place
          FROM (SELECT to_json(#1)::JSON[] AS all_columns FROM _template))
    ORDER BY (c->>'ORDER_ID')::BIGINT, place)"},
                                         sql::Dialect::DuckDB);
  members.ctes.push_back({.name = "_template",
                          .query = context.prepare(sql::parse_query(text, context.dialect)).query});
  const auto rows = context.transaction.run(sql::share(members)).all_rows();
  if (rows.empty() ||
      std::ranges::any_of(rows, [](const duck::Row& row) { return !row[0] || !row[1]; }))
    throw invalid("this template gives no COLUMN_NAME and TYPE",
                  "Select ARRAY_AGG(OBJECT_CONSTRUCT(*)) from INFER_SCHEMA.", text.offset);
  return mapped(rows, [&](const duck::Row& row) {
    sql::Cursor type({row[1].value_or("")}, context.dialect);
    return sql::ColumnDefinition{row[0].value_or(""), text.offset, sql::read_type(type),
                                 row[2] == "false"};
  });
}

void complete_table(Context& context, Creation& creation) {
  add_virtual_columns(context, creation.object, creation.statement);
  apply_partitioning(context, creation.object, creation.statement.options);
  if (const auto enabled = flag_option(creation.statement.options, "ROW_TIMESTAMP"))
    storage::set_row_timestamp(context.transaction, creation.object, *enabled);
  if (!creation.statement.primary_key.columns.empty())
    set_primary_key(creation.object, creation.statement.primary_key,
                    creation.statement.name.offset);
  creation.commit_name(context);
}

void make_storage(Context& context, Creation& creation) {
  storage::create_storage(context.transaction, creation.object);
  complete_table(context, creation);
}

// Whether a clone can share its source's stored rows. A temporary table is too short-lived.
bool can_share(Context& context, const Creation& creation, const Object& source,
               const catalog::TableState& state) {
  return state.rows() > 0 && source.session == 0 && creation.object.session == 0 &&
         !storage::is_uncommitted(context.transaction, source.id, state.version);
}

void create_as_select(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  Object& table = creation.object;
  // The query is bound first: it may read the table that it replaces.
  const query::Prepared prepared =
      context.prepare(sql::parse_query(statement.body, context.dialect));
  const Fields fields =
      context.connection.describe(sql::select({sql::star()}, sql::subquery(prepared.query)));
  if (!statement.columns.empty() && statement.columns.size() != fields.size()) {
    throw invalid(fmt::format("this lists {}, and the query returns {}",
                              counted(std::ssize(statement.columns), "column"), fields.size()),
                  {}, statement.columns[0].offset);
  }
  table.columns = columns_from(fields);
  for (size_t i = 0; i < statement.columns.size(); ++i) {
    sql::ColumnDefinition definition = statement.columns[i];
    if (!definition.type) definition.type = sql::WrittenType{table.columns[i].type.name()};
    table.columns[i] = column_from(context, table.id, definition);
  }
  make_storage(context, creation);
  const std::vector<Column> columns = table.visible_columns();
  const sql::QueryPtr rows = query::as_columns_of(context.transaction, table, columns,
                                                  prepared.query, fields, context.environment());
  context.state.rows_affected = 0;
  if (statement.says_no_data) return;
  creation.fill_beside_other_ddl(context, [&] {
    storage::Writer(context.transaction, table.id, "CREATE").insert(query::as_rows(rows, columns));
  });
  context.state.rows_affected = context.catalog().state(table.id).rows();
  query::consume_streams(context.transaction, prepared);
}

// CREATE OR ALTER: the table keeps its rows, and takes the statement's columns and options.
void alter_to_match(Context& context, Creation& creation) {
  Object table = *creation.existing;
  const Object& wanted = creation.object;
  std::erase_if(table.columns, [&](const Column& column) {
    return !column.is_hidden() && !column.is_inferred && !wanted.find_column(column.name);
  });
  for (Column column : wanted.columns) {
    const Column* present = table.find_column(column.name);
    if (present && (present->type != column.type || (column.not_null && !present->not_null))) {
      throw IncompatibleChange("cannot change the type or add NOT NULL to " + column.name,
                               "Use ALTER TABLE ... ALTER COLUMN.", creation.statement.name.offset);
    }
    if (present && column.max_length > 0 &&
        (present->max_length == 0 || column.max_length < present->max_length))
      throw IncompatibleChange("cannot shorten " + column.name, "Use ALTER TABLE ... ALTER COLUMN.",
                               creation.statement.name.offset);
    if (present && !column.sequence.empty() && present->sequence.empty())
      throw IncompatibleChange("cannot add AUTOINCREMENT to " + column.name, "Add a new column.",
                               creation.statement.name.offset);
    if (!present) {
      add_user_column(context, table, std::move(column), creation.statement.name.offset);
      continue;
    }
    column.id = present->id;
    column.sequence = column.sequence.empty() ? "" : present->sequence;
    table.columns[present - table.columns.data()] = std::move(column);
  }
  table.edit<catalog::TableDetails>().virtual_columns.clear();
  add_virtual_columns(context, table, creation.statement);
  table.comment = wanted.comment;
  if (find_option(creation.statement.options, "PUBLISH_TO"))
    table.edit<catalog::TableDetails>().publication = wanted.table().publication;
  table.edit<catalog::TableDetails>().cluster_by = wanted.table().cluster_by;
  query::forget_partition_keys(table);
  apply_partitioning(context, table, creation.statement.options);
  table.retention = wanted.retention;
  table.extension = wanted.extension;
  set_primary_key(table, creation.statement.primary_key, creation.statement.name.offset);
  if (const auto enabled = flag_option(creation.statement.options, "ROW_TIMESTAMP"))
    storage::set_row_timestamp(context.transaction, table, *enabled);
  context.transaction.edit({table.id, table});
}

}  // namespace

void create_table(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  const bool alters = creation.existing && statement.if_exists == sql::IfExists::Alter;
  if (alters && (statement.copy != sql::Create::Copy::Nothing || !statement.body.empty())) {
    throw invalid("CREATE OR ALTER TABLE takes a list of columns", "Use CREATE OR REPLACE.",
                  statement.name.offset);
  }
  if (statement.copy != sql::Create::Copy::Nothing)
    return static_cast<void>(copy_table(context, creation));
  apply_options(context, creation.object, statement.options, Occasion::Create);
  if (!statement.body.empty()) return create_as_select(context, creation);
  for (const auto& column : statement.column_template.empty()
                                ? statement.columns
                                : templated_columns(context, statement.column_template)) {
    if (column.expression.empty())
      creation.object.columns.push_back(column_from(context, creation.object.id, column));
  }
  if (creation.object.columns.empty())
    throw invalid("a table needs a column that is not virtual", {}, statement.name.offset);
  alters ? alter_to_match(context, creation) : make_storage(context, creation);
}

query::TablePoint copy_table(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  const query::TablePoint source =
      query::table_point(context.transaction, statement.source, context.environment());
  Object& table = creation.object;
  if (source.table->dynamic().is_materialized_view && table.kind != Kind::DynamicTable &&
      statement.copy == sql::Create::Copy::Rows)
    throw unsupported("a materialized view cannot be cloned as a table",
                      "Use CREATE TABLE ... AS SELECT.", statement.name.offset);
  if (statement.copy == sql::Create::Copy::Rows) context.catalog().require_filled(source.table->id);
  Object copy = *source.table;
  if (table.kind != Kind::DynamicTable)
    std::tie(copy.definition, copy.edit_dynamic()) = std::pair(table.definition, table.dynamic());
  std::tie(copy.id, copy.kind, copy.parent, copy.name, copy.created) =
      std::tie(table.id, table.kind, table.parent, table.name, table.created);
  copy.edit<catalog::TableDetails>().is_clone = statement.copy == sql::Create::Copy::Rows;
  copy.edit<catalog::TableDetails>().cloned_from = copy.table().is_clone ? source.table->id : 0;
  copy.deployed = {};
  // A copy is protected as its source is, also by the tags that the source inherits.
  const access::Rights rights = context.rights();
  copy.access = table.access;
  copy.access.contract_masks = rights.current(*source.table).access.contract_masks;
  copy.access.attachments = rights.current(*source.table).access.attachments;
  for (const auto& tag : access::tags_of(rights.catalog(), *source.table, "")) {
    if (!contains(copy.access.attachments, tag)) copy.access.attachments.push_back(tag);
  }
  for (auto& attachment : copy.access.attachments) attachment.project.clear();
  if (table.kind == Kind::DynamicTable && !rights.acts_for(copy.definition))
    rights.require_admin(
        "clone a dynamic table that runs with other rights; CREATE TABLE ... CLONE copies its "
        "rows");
  copy.is_in_pg_temp = table.is_in_pg_temp;
  if (copy.session != table.session)
    std::tie(copy.session, copy.retention) = std::tie(table.session, table.retention);
  copy.edit<catalog::TableDetails>().publication.path.clear();
  if (!copy.dynamic().task.empty() && context.options.is_confined)
    throw access::denied("start hooks");
  table = std::move(copy);
  apply_options(context, table, statement.options, Occasion::Create);
  const catalog::TableState state =
      source.state.value_or(context.catalog().state(source.table->id));
  const bool shares = table.table().is_clone && can_share(context, creation, *source.table, state);
  if (!shares) storage::create_storage(context.transaction, table);
  if (shares) {
    for (auto& column : table.columns) column.null_through = -1;
    creation.commit_name(context);
    creation.existing = nullptr;
    storage::share_rows(context.transaction, table.id, source.table->id, state);
  }
  complete_table(context, creation);
  if (shares || !table.table().is_clone) return source;
  const storage::Reading reading(source.table->id,
                                 storage::ids_of(source.table->written_columns()));
  storage::Writer(context.transaction, table.id, "CLONE")
      .insert(
          {storage::rows_at(context.catalog(), reading, state.version), reading.stored_columns});
  return source;
}

}  // namespace ingot::session
