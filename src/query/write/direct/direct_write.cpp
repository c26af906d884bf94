#include "query/write/direct/direct_write.h"

#include <ranges>

#include "base/ranges.h"
#include "query/write/direct/assignments.h"
#include "query/write/direct/constants.h"
#include "query/write/direct/keyed_rows.h"
#include "query/write/write_query.h"
#include "sql/build.h"

namespace ingot::query {
namespace {

bool is_plain(Transaction& transaction, const catalog::Object& table, const sql::Write& write) {
  return table.kind == catalog::Kind::Table && write.ctes.empty() &&
         transaction.may_work_natively();
}

// The position among `columns` of each value in a row. Empty if a name is wrong or repeated.
std::vector<size_t> targets_of(const std::vector<catalog::Column>& columns,
                               const sql::Insert& insert) {
  const Strings names = mapped(columns, std::mem_fn(&catalog::Column::name));
  std::vector<size_t> targets;
  for (size_t i = 0; insert.columns.empty() && i < columns.size(); ++i) targets.push_back(i);
  for (const sql::Name& name : insert.columns) {
    const auto found = name.parts.size() == 1 ? find_name(names, name.parts[0]) : std::nullopt;
    if (!found || contains(targets, *found)) return {};
    targets.push_back(*found);
  }
  return targets;
}

// Returns the number of rows; zero unless every value is a constant that its column takes.
size_t read_values(sql::Cursor& in, const std::vector<size_t>& targets,
                   std::vector<ConstantColumn>& columns) {
  size_t rows = 0;
  for (; in.accept(rows == 0 ? "VALUES (" : ", ("); ++rows) {
    for (const size_t& target : targets) {
      if (!columns[target].read(in) || !in.accept(&target == &targets.back() ? ")" : ",")) return 0;
    }
  }
  return in.at_end() ? rows : 0;
}

bool read_default(const catalog::Column& column, sql::Dialect dialect, ConstantColumn& constants) {
  if (!column.sequence.empty()) return false;
  if (column.default_value.text.empty()) constants.add_null();
  return column.default_value.text.empty() || (column.default_value.dialect == dialect &&
                                               constants.read_whole({column.default_value.text}));
}

duck::Column next_numbers(Transaction& transaction, const catalog::Column& column, size_t rows) {
  const sql::TableRef range{
      .kind = sql::TableKind::Function,
      .function = sql::call("range", {sql::integer(static_cast<int64_t>(rows))})};
  const sql::QueryPtr numbers =
      sql::select({sql::cast(default_of(column), column.type)}, sql::share(range));
  return transaction.connection()
      .local()
      .read_batch(numbers, SIZE_MAX)
      .value_or(duck::RowBatch())
      .columns()
      .at(0);
}

std::optional<storage::RowCounts> edit_by_key(Transaction& transaction,
                                              const catalog::Object& table, const sql::Write& write,
                                              const Environment& environment) {
  const auto* update = std::get_if<sql::Update>(&write.action);
  const auto* remove = std::get_if<sql::Delete>(&write.action);
  if ((!update && !remove) || !(update ? update->from : remove->from).empty()) return std::nullopt;
  const auto rows = find_keyed_rows(transaction, table, write.target,
                                    update ? update->where : remove->where, environment);
  if (!rows || !rows->are_exact) return std::nullopt;
  const std::vector<int> columns =
      concatenated(storage::ids_of(table.written_columns()), {engine::stored::kIdentity});
  const storage::StoredRows old{rows->addresses, columns,
                                storage::TableReader::live(transaction, table.id)
                                    .read(mapped(columns, engine::stored_name), rows->addresses)};
  const std::optional<duck::RowBatch> updated =
      update ? with_assignments(transaction, table, write, environment, old.values)
             : duck::RowBatch();
  if (!updated) return std::nullopt;
  storage::Writer writer(transaction, table.id, update ? "UPDATE" : "DELETE");
  writer.replace(old, {*updated, columns});
  return writer.counts();
}

}  // namespace

std::optional<InsertedConstants> inserted_constants(Transaction& transaction,
                                                    const catalog::Object& table,
                                                    const sql::Write& write,
                                                    const Environment& environment) {
  const auto* insert = std::get_if<sql::Insert>(&write.action);
  if (!insert || !is_plain(transaction, table, write) || insert->overwrite || insert->by_name ||
      !insert->partition.empty() ||
      !sql::next_token(insert->query.text, 0, environment.dialect).is("VALUES"))
    return std::nullopt;
  const std::vector<catalog::Column> columns = table.visible_columns();
  const std::vector<size_t> targets = targets_of(columns, *insert);
  std::vector<ConstantColumn> constants = mapped(columns, [&](const catalog::Column& column) {
    return ConstantColumn(column.type, ConstantColumn::Use::Assigned, transaction, environment);
  });
  sql::Cursor in(insert->query, environment.dialect);
  const size_t rows = targets.empty() ? 0 : read_values(in, targets, constants);
  if (rows == 0) return std::nullopt;
  std::vector<duck::Column> values;
  std::vector<size_t> computed;
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_given = contains(targets, i);
    if (!is_given && !read_default(columns[i], environment.dialect, constants[i])) {
      if (!has_supported_types(table)) return std::nullopt;
      computed.push_back(i);
      values.push_back(duck::Column::nulls(columns[i].type, rows));
      continue;
    }
    const std::optional<duck::Column> column = constants[i].finish();
    if (!column) return std::nullopt;
    values.push_back(is_given ? *column : column->take(duck::Indexes(rows)));
  }
  return InsertedConstants{duck::RowBatch(std::move(values)), computed};
}

// A default is computed as in UPDATE ... SET column = DEFAULT, whose translation is cached.
// Sequence values are drawn last, when the statement can no longer fall back to BoundWrite.
std::optional<storage::BatchRows> with_defaults(Transaction& transaction,
                                                const catalog::Object& table,
                                                const InsertedConstants& constants,
                                                const Environment& environment) {
  const std::vector<catalog::Column> columns = table.visible_columns();
  const size_t rows = constants.values.rows();
  std::vector<duck::Column> values = constants.values.columns();
  sql::Update update;
  for (const size_t i : constants.computed) {
    if (columns[i].sequence.empty())
      update.assignments.push_back({{{columns[i].name}}, {"DEFAULT"}});
  }
  if (!update.assignments.empty()) {
    for (const auto& hidden : table.written_columns() | std::views::drop(columns.size()))
      values.push_back(duck::Column::nulls(hidden.type, rows));
    const sql::Target target{.table = {{transaction.catalog().get(table.parent).name, table.name}}};
    const auto updated = with_assignments(transaction, table, {.target = target, .action = update},
                                          environment, duck::RowBatch(values));
    if (!updated) return std::nullopt;
    values = updated->with_columns(0, columns.size()).columns();
  }
  for (const size_t i : constants.computed) {
    if (!columns[i].sequence.empty()) values[i] = next_numbers(transaction, columns[i], rows);
  }
  return storage::BatchRows{duck::RowBatch(std::move(values)), storage::ids_of(columns)};
}

std::optional<storage::RowCounts> write_directly(Transaction& transaction,
                                                 const catalog::Object& table,
                                                 const sql::Write& write,
                                                 const Environment& environment) try {
  if (const auto constants = inserted_constants(transaction, table, write, environment)) {
    const auto rows = with_defaults(transaction, table, *constants, environment);
    if (!rows) return std::nullopt;
    storage::Writer writer(transaction, table.id, "INSERT");
    writer.replace({}, *rows);
    return writer.counts();
  }
  if (!is_plain(transaction, table, write) || !has_supported_types(table)) return std::nullopt;
  return edit_by_key(transaction, table, write, environment);
} catch (const Error& error) {
  if (error.condition() != Condition::NeedsStatements) throw;
  return std::nullopt;
}

}  // namespace ingot::query
