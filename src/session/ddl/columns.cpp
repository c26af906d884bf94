#include "base/ranges.h"
#include "query/write/write.h"
#include "query/write/write_query.h"
#include "session/ddl/creation.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "storage/tables.h"

namespace ingot::session {
namespace {

using catalog::Column;

Type described(Context& context, const sql::ExprPtr& value, Offset offset) {
  try {
    return context.transaction.connection().describe(sql::select({value})).at(0).type;
  } catch (const Error& error) {
    throw error.at(offset);
  }
}

}  // namespace

Column column_from(Context& context, ObjectId table, const sql::ColumnDefinition& definition) {
  if (!definition.type)
    throw syntax_error(fmt::format("the column {} needs a type", definition.name),
                       definition.offset);
  Column column{
      .name = definition.name, .not_null = definition.not_null, .comment = definition.comment};
  set_type(context, column, *definition.type, definition.offset);
  set_default(context, column, definition.default_value);
  if (definition.identity) set_identity(context, table, column, *definition.identity);
  return column;
}

void set_type(Context& context, Column& column, const sql::WrittenType& type, Offset offset) {
  column.type = described(context, sql::cast(sql::null(), Type(type.sql)), offset);
  column.max_length = type.max_length.value_or(0);
  column.is_variant = type.is_variant;
  column.cuts_text = type.cuts_text;
  if (type.has_offset) context.warn(Strings{sql::kOffsetIsLost});
}

void set_default(Context& context, Column& column, const sql::Fragment& value) {
  column.default_value = context.definition(value.text, context.state.schema);
  if (!value.empty())
    context.connection.describe(
        context.prepare(sql::select({sql::parse_expr(value, context.dialect)})).query);
}

void set_primary_key(Object& table, const sql::PrimaryKey& key, Offset offset) {
  table.edit<catalog::TableDetails>().primary_key = mapped(
      key.columns, [&](const std::string& name) { return table.column({{name}, offset}).id; });
  table.edit<catalog::TableDetails>().rely_on_key = key.rely;
}

void add_user_column(Context& context, Object& table, Column column, Offset offset) {
  const duck::Cell initial = column.default_value.text.empty()
                                 ? std::nullopt
                                 : query::evaluate(context.transaction, query::default_of(column),
                                                   column.type, context.environment());
  const bool has_rows = context.catalog().state(table.id).rows() > 0;
  if (has_rows && (!column.sequence.empty() || (column.not_null && !initial))) {
    throw invalid(fmt::format("the rows of {} would have no value for {}", table.name, column.name),
                  "Give the column a DEFAULT, or allow NULL.", offset);
  }
  storage::add_column(context.transaction, table, std::move(column),
                      initial ? sql::string(*initial) : nullptr);
}

std::vector<Column> columns_from(const Fields& fields) {
  return mapped(fields, [](const Field& field) {
    return Column{.name = field.name, .type = field.type.storable()};
  });
}

}  // namespace ingot::session
