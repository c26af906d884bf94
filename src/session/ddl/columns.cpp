#include "base/ranges.h"
#include "query/write/write.h"
#include "query/write/write_query.h"
#include "session/ddl/creation.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/rewrite.h"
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

// Throws unless the expression follows from the row alone, as a refresh relies on that.
Type computed_type(Context& context, const std::vector<Column>& columns,
                   const catalog::Definition& expression, Offset offset) {
  const sql::ExprPtr value = sql::parse_expr({expression.text, offset}, expression.dialect);
  const Fields fields =
      mapped(columns, [](const Column& column) { return Field{column.name, column.type}; });
  sql::TableRef row = *sql::subquery(sql::constant_rows(fields, {}));
  row.translated = true;
  query::Environment environment = query::Environment::of(expression);
  environment.is_given_json = true;
  const query::Prepared prepared =
      query::prepare(context.transaction, sql::select({value}, sql::share(row)), environment);
  if (!prepared.untracked.empty() || !prepared.tables.empty() ||
      sql::mentions(prepared.query, [](const sql::Expr& node) {
        return sql::is_clock(node) || sql::is_aggregate(node) || sql::is_window(node) ||
               sql::is_unnest(node);
      }))
    throw invalid("a virtual column may read only its own row, and no clock",
                  "Use a DEFAULT, or a view.", offset);
  return context.connection.describe(prepared.query).at(0).type;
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

void add_virtual_column(Context& context, Object& table, const sql::ColumnDefinition& definition,
                        int follows) {
  if (find_name(mapped(table.shown_columns(), std::mem_fn(&Column::name)), definition.name))
    throw invalid(fmt::format("{} already has a column {}", table.name, definition.name), {},
                  definition.offset);
  if (definition.not_null || definition.identity || !definition.default_value.empty())
    throw invalid("a virtual column takes only a type and a comment", {}, definition.offset);
  Column typed{.type = computed_type(context, table.shown_columns(),
                                     context.definition(definition.expression.text, table.parent),
                                     definition.expression.offset)};
  if (definition.type) set_type(context, typed, *definition.type, definition.offset);
  table.edit<catalog::TableDetails>().virtual_columns.push_back(
      {definition.name, typed.type.storable(),
       context.definition(definition.expression.text, table.parent), definition.comment, follows});
}

void require_virtual_columns(Context& context, const Object& table, Offset offset) {
  std::vector<Column> readable = table.visible_columns();
  for (const auto& column : table.table().virtual_columns) {
    try {
      if (table.find_column(column.name)) throw invalid("a stored column has its name");
      computed_type(context, readable, column.expression, kNoOffset);
    } catch (const Error& error) {
      throw invalid(
          fmt::format("the virtual column {} would break: {}", column.name, error.message()),
          "Drop it first.", offset);
    }
    readable.push_back({.name = column.name, .type = column.type});
  }
}

std::vector<Column> columns_from(const Fields& fields) {
  return mapped(fields, [](const Field& field) {
    return Column{.name = field.name, .type = field.type.storable()};
  });
}

}  // namespace ingot::session
