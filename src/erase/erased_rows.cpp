#include "erase/erased_rows.h"

#include <utility>

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/rewrite.h"
#include "storage/writer.h"

namespace ingot::erase {
namespace {

using sql::ExprPtr;
namespace stored = engine::stored;

ExprPtr stamp(int column) { return sql::name(engine::stored_name(column)); }
ExprPtr as_text(const ExprPtr& value) { return sql::cast(value, Type("VARCHAR")); }

// NULL if the table has no such column.
ExprPtr stored_value(const catalog::Object& table, const std::string& name) {
  const catalog::Column* column = table.find_column(name);
  return column ? stamp(column->id) : sql::null();
}

// A row from a file is identified by its file, load and line, and any other row by its number
// alone.
sql::Exprs place_from(const ExprPtr& file, const ExprPtr& arrival, const ExprPtr& line) {
  return {file, sql::case_when({sql::is_not_null(file), arrival, sql::null()}), line};
}

sql::QueryPtr set_operation(sql::QueryKind kind, sql::QueryPtr left, sql::QueryPtr right) {
  return sql::share(sql::Query{.kind = kind,
                               .left = std::move(left),
                               .right = std::move(right),
                               .duplicates = sql::Duplicates::Remove});
}

// The distinct values of a table's live and removed rows.
sql::QueryPtr all_versions(catalog::ObjectId table, const sql::Exprs& values,
                           const ExprPtr& where) {
  return set_operation(sql::QueryKind::Union,
                       sql::select(values, sql::table(engine::live_table(table)), where),
                       sql::select(values, sql::table(engine::removed_table(table)), where));
}

int64_t remove_among(storage::Transaction& transaction, catalog::ObjectId table,
                     const sql::Exprs& values, const std::vector<duck::Row>& rows,
                     const ExprPtr& among) {
  const duck::RegisteredBatch open(duck::RowBatch::of_texts(rows, values.size()));
  Strings names;
  sql::Exprs conditions;
  for (const auto& value : values) {
    names.push_back("_erased" + std::to_string(names.size()));
    conditions.push_back(sql::same(as_text(value), sql::name(names.back())));
  }
  const ExprPtr is_erased = sql::share(
      sql::Expr{.kind = sql::ExprKind::Exists,
                .query = sql::select({sql::integer(1)}, sql::row_batch(open.id(), "_erased", names),
                                     sql::all_of(conditions))});
  return remove_where(transaction, table, among ? sql::all_of({is_erased, among}) : is_erased);
}

}  // namespace

int64_t remove_where(storage::Transaction& transaction, catalog::ObjectId table,
                     const ExprPtr& condition) {
  storage::Writer writer(transaction, table, "ERASE");
  writer.remove(
      sql::select({stamp(stored::kAddress)}, sql::table(engine::live_table(table)), condition));
  return writer.counts().deleted;
}

ErasedRows::ErasedRows(storage::Transaction& transaction, catalog::ObjectPtr table,
                       ExprPtr condition)
    : table_(std::move(table)), condition_(std::move(condition)) {
  sql::Exprs values;
  for (const auto& column : table_->columns) {
    const auto is_it = [&](const sql::Expr& node) {
      return node.kind == sql::ExprKind::Name && node.path == stamp(column.id)->path;
    };
    if (!sql::mentions(condition_, is_it)) continue;
    columns_.push_back(column.name);
    values.push_back(stamp(column.id));
  }
  values_ = distinct(transaction, values.empty() ? sql::Exprs{sql::null()} : values);
  for (const auto& column : table_->visible_columns()) {
    if (!column.type.is_text()) continue;
    const auto texts = own_texts(transaction, column.id);
    own_texts_.insert(own_texts_.end(), texts.begin(), texts.end());
  }
  places_ = distinct(transaction, place(transaction.catalog()));
  for (const auto& row : places_) {
    if (row[0]) files_.insert(row[0].value_or(""));
  }
}

// The file, load and line of a row, computed as a contract computes them.
sql::Exprs ErasedRows::place(const catalog::Catalog& catalog) const {
  const ExprPtr arrival =
      sql::infix(sql::cast(sql::integer(catalog.root_of(table_->id) << 32), Type("BIGINT")), "+",
                 stored_value(*table_, catalog::kLoadVersion));
  return place_from(
      stored_value(*table_, catalog::kFileName), arrival,
      sql::call("coalesce", {stored_value(*table_, catalog::kFileLine), stamp(stored::kIdentity)}));
}

std::vector<duck::Row> ErasedRows::distinct(storage::Transaction& transaction,
                                            const sql::Exprs& values) const {
  return transaction.run(all_versions(table_->id, mapped(values, as_text), condition_)).all_rows();
}

// The values of a column in any version of the rows, less those that remaining rows share. A very
// short one would match most statements by chance.
std::vector<duck::Row> ErasedRows::own_texts(storage::Transaction& transaction, int column) const {
  constexpr int kShortest = 4;
  const auto live = sql::table(engine::live_table(table_->id));
  const ExprPtr identity = stamp(stored::kIdentity);
  const ExprPtr is_wanted = sql::all_of(
      {sql::in_query(identity, all_versions(table_->id, {identity}, condition_)),
       sql::infix(sql::call("length", {stamp(column)}), ">=", sql::integer(kShortest))});
  const ExprPtr remains = sql::negation(sql::same(condition_, sql::boolean(true)));
  return transaction
      .run(set_operation(sql::QueryKind::Except,
                         all_versions(table_->id, {stamp(column)}, is_wanted),
                         sql::select({stamp(column)}, live, remains)))
      .all_rows();
}

Strings ErasedRows::words() const {
  std::set<std::string> words;
  sql::mentions(condition_, [&](const sql::Expr& node) {
    if (node.kind == sql::ExprKind::String || sql::integer_value(node)) words.insert(node.text);
    return false;
  });
  for (const auto& row : concatenated(values_, own_texts_)) {
    for (const auto& cell : row) words.insert(cell.value_or(""));
  }
  words.erase("");
  return {words.begin(), words.end()};
}

int64_t ErasedRows::remove_by_values(storage::Transaction& transaction,
                                     const catalog::Object& other, const ExprPtr& among) const {
  return remove_among(
      transaction, other.id,
      mapped(columns_, [&](const std::string& name) { return stored_value(other, name); }), values_,
      among);
}

int64_t ErasedRows::remove_observations(storage::Transaction& transaction,
                                        const catalog::Object& kept) const {
  return remove_among(
      transaction, kept.id,
      place_from(stored_value(kept, "_ingot_file"), stored_value(kept, "_ingot_arrival"),
                 stored_value(kept, "_ingot_line")),
      places_, nullptr);
}

int64_t ErasedRows::remove_from_history(storage::Transaction& transaction,
                                        catalog::Version last) const {
  const auto is_in = [](const Strings& table, const ExprPtr& where) {
    const ExprPtr identity = stamp(stored::kIdentity);
    return sql::in_query(identity, sql::select({identity}, sql::table(table), where));
  };
  const Strings history = engine::removed_table(table_->id);
  const ExprPtr is_gone = sql::all_of(
      {is_in(history, condition_), sql::negation(is_in(engine::live_table(table_->id), nullptr))});
  const ExprPtr is_old = sql::infix(stamp(stored::kRemovedIn), "<=", sql::integer(last));
  return transaction
      .run(sql::command::Delete{history, sql::all_of({is_old, sql::any_of({condition_, is_gone})})})
      .count();
}

}  // namespace ingot::erase
