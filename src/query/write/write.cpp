#include "query/write/write.h"

#include "base/ranges.h"
#include "query/postgres/parameters.h"
#include "query/postgres/rounding.h"
#include "query/resolver.h"
#include "query/write/direct/indexed_edits.h"
#include "query/write/direct/keyed_rows.h"
#include "query/write/write_query.h"
#include "sql/build.h"
#include "sql/dialects/translate.h"
#include "sql/parse.h"
#include "storage/versions.h"

namespace ingot::query {
namespace {

using catalog::Column;
using sql::ExprPtr;
using sql::name;

std::string operation_of(const sql::Write& write) {
  if (const auto* insert = std::get_if<sql::Insert>(&write.action))
    return insert->overwrite ? "INSERT OVERWRITE" : "INSERT";
  if (std::holds_alternative<sql::Update>(write.action)) return "UPDATE";
  return std::holds_alternative<sql::Delete>(write.action) ? "DELETE" : "MERGE";
}

std::vector<Column> columns_named(const catalog::Object& table,
                                  const std::vector<sql::Name>& names) {
  std::vector<Column> columns;
  for (const auto& wanted : names) {
    const Column& column = table.column(wanted);
    if (contains(storage::ids_of(columns), column.id))
      throw invalid(column.name + " is given two values", {}, wanted.offset);
    columns.push_back(column);
  }
  return names.empty() ? table.visible_columns() : columns;
}

// The columns that the statement's rows fill, which excludes those that its PARTITION clause gives
// a value.
std::vector<Column> filled_columns(const catalog::Object& table, const sql::Insert& insert) {
  std::vector<sql::Name> names = insert.columns;
  std::vector<sql::Name> fixed;
  for (const auto& [column, value] : insert.partition) {
    const bool is_listed = std::ranges::any_of(names, [&wanted = column](const sql::Name& listed) {
      return same_name(listed.text(), wanted.text());
    });
    if (!value.empty()) fixed.push_back(column);
    if (!names.empty() && (!value.empty() || !is_listed)) names.push_back(column);
  }
  const std::vector<int> left_out =
      fixed.empty() ? std::vector<int>() : storage::ids_of(columns_named(table, fixed));
  return filtered(columns_named(table, names),
                  [&](const Column& column) { return !contains(left_out, column.id); });
}

// The table as the statement sees it: a value in the PARTITION clause is its column's default.
catalog::Object with_partition_values(catalog::Object table, const sql::Insert& insert,
                                      sql::Dialect dialect) {
  for (const auto& [name, value] : insert.partition) {
    if (value.empty()) continue;
    Column& column = table.columns[&table.column(name) - table.columns.data()];
    column.default_value = {value.text, dialect};
    column.sequence.clear();
  }
  return table;
}

// `rows` under the stored names of `columns`, with text cut as the table will cut it.
sql::QueryPtr as_stored_rows(const sql::QueryPtr& rows, const std::vector<Column>& columns) {
  const sql::Exprs values = mapped(columns, [](const Column& column) {
    const std::string stored = engine::stored_name(column.id);
    const bool cuts = column.cuts_text && column.max_length > 0;
    return sql::aliased(cuts ? sql::cut_text(name(stored), column.max_length) : name(stored),
                        stored);
  });
  return sql::select(
      values, sql::subquery(rows, "_rows", mapped(storage::ids_of(columns), engine::stored_name)));
}

bool has_action(const sql::Write& write, sql::MergeClause::Then action) {
  const auto* merge = std::get_if<sql::Merge>(&write.action);
  return merge && std::ranges::count(merge->clauses, action, &sql::MergeClause::then) > 0;
}

bool has_every_action(const sql::Write& write) {
  using Then = sql::MergeClause::Then;
  return has_action(write, Then::Insert) && has_action(write, Then::Update) &&
         has_action(write, Then::Delete);
}

void require_width(size_t given, size_t wanted, const catalog::Object& table, Offset offset) {
  if (given == wanted) return;
  throw invalid(fmt::format("this INSERT fills {} of {} with {}",
                            counted(static_cast<int64_t>(wanted), "column"), table.name,
                            counted(static_cast<int64_t>(given), "value")),
                "List the columns to fill after the table's name.", offset);
}

}  // namespace

storage::Rows as_rows(const sql::QueryPtr& query, const std::vector<Column>& columns) {
  return {plan::make(plan::Generate{sql::subquery(query)}, {}, plan::new_columns(columns.size())),
          storage::ids_of(columns)};
}

sql::QueryPtr as_columns_of(Transaction& transaction, const catalog::Object& table,
                            const std::vector<Column>& targets, const sql::QueryPtr& rows,
                            const Fields& fields, const Environment& environment) {
  sql::TableRef source = translated_table(rows, "_source");
  source.column_aliases = mapped(storage::ids_of(targets), engine::stored_name);
  const sql::Exprs values = mapped(table.visible_columns(), [&](const Column& column) {
    const auto given = find_name(source.column_aliases, engine::stored_name(column.id));
    if (!given) return as_value_of(column, default_of(column));
    const ExprPtr value = name(source.column_aliases[*given]);
    if (fields[*given].type.is_json() && !column.type.is_json())
      return as_value_of(column, sql::cast(value, Type("JSON")));
    return fields[*given].type == column.type ? value : as_value_of(column, value);
  });
  return prepare(transaction, sql::select(values, sql::share(std::move(source))), environment)
      .query;
}

BoundWrite::BoundWrite(Transaction& transaction, ObjectId table, const sql::Write& write,
                       Environment environment)
    : transaction_(transaction),
      table_(transaction.catalog().find(table)),
      write_(write),
      environment_(std::move(environment)) {
  if (const auto* insert = std::get_if<sql::Insert>(&write.action)) {
    bind_insert(*insert);
  } else {
    if (table != environment_.self)
      protection_ = access::protection_of({transaction, environment_.reader}, *table_);
    bind_edits();
    if (environment_.is_postgres)
      append(prepared_.warnings, rounding_warnings(*table_, write, environment_.dialect));
  }
}

void BoundWrite::bind_edits() {
  const sql::TablePtr rows =
      storage::live_source(transaction_.catalog(), table_->id, edit::kTarget);
  prepared_ =
      prepare(transaction_,
              edit_query(*table_, rows, write_, environment_.dialect, protection_.masked_columns()),
              environment_);
}

// Each value of a VALUES list is cast straight to its column's type, so the rows need no common
// type.
sql::QueryPtr BoundWrite::source_of(const sql::Insert& insert,
                                    const std::vector<Column>& targets) const {
  if (insert.rows) return insert.rows;
  if (insert.query.empty()) return sql::select(mapped(targets, default_of));
  sql::Query query = *sql::parse_query(insert.query, environment_.dialect);
  query.ctes = concatenated(leading_ctes(write_, environment_.dialect), query.ctes);
  const bool is_values = query.from && query.from->kind == sql::TableKind::Values &&
                         query.items.size() == 1 && query.items[0]->kind == sql::ExprKind::Star;
  if (is_values && !insert.by_name) {
    sql::TableRef values = *query.from;
    for (auto& row : values.rows) {
      require_width(row.size(), targets.size(), *table_, row[0]->offset);
      for (size_t i = 0; i < row.size(); ++i) row[i] = as_value_of(targets[i], row[i]);
    }
    query.from = sql::share(std::move(values));
  }
  for (size_t i = 0; query.items.size() == targets.size() && i < targets.size(); ++i) {
    if (sql::is_call(*query.items[i], kParameter))
      query.items[i] = as_value_of(targets[i], query.items[i]);
  }
  return sql::share(std::move(query));
}

void BoundWrite::bind_insert(const sql::Insert& insert) {
  const Partitioning& partitioning = partitioning_.emplace(*table_, insert, environment_.dialect);
  std::vector<Column> targets = filled_columns(*table_, insert);
  if (!insert.by_name && !insert.rows && write_.ctes.empty())
    constants_ = ConstantRows::read(insert.query, environment_.dialect,
                                    mapped(targets, std::mem_fn(&Column::type)));
  prepared_ = constants_ ? Prepared{constants_->query()}
                         : prepare(transaction_, source_of(insert, targets), environment_);
  const Fields fields = transaction_.connection().describe(prepared_.query);
  if (insert.by_name)
    targets = columns_named(*table_, mapped(fields, [&](const Field& field) {
      return sql::Name{{field.name}, insert.query.offset};
    }));
  require_width(fields.size(), targets.size(), *table_, insert.query.offset);
  if (environment_.is_postgres)
    append(prepared_.warnings, rounding_warnings(targets, fields, insert, environment_.dialect));

  prepared_.query =
      as_columns_of(transaction_, with_partition_values(*table_, insert, environment_.dialect),
                    targets, prepared_.query, fields, environment_);
  append(prepared_.warnings, partitioning.warnings());
}

storage::RowCounts BoundWrite::run(const ExprPtr& allowed) {
  const bool had_addresses = !transaction_.catalog().storage(table_->id).shared;
  storage::Writer writer(transaction_, table_->id, operation_of(write_));
  const auto* insert = std::get_if<sql::Insert>(&write_.action);
  if (!insert && !had_addresses) bind_edits();
  const auto* remove = std::get_if<sql::Delete>(&write_.action);
  if (insert) {
    run_insert(*insert, writer);
  } else if (remove && remove->where.empty() && remove->from.empty() && write_.returning.empty() &&
             (remove->truncates || protection_.filters.empty())) {
    writer.remove(nullptr);
  } else {
    run_edits(writer);
  }
  if (allowed) require_only(allowed, transaction_.version_for(table_->id));
  consume_streams(transaction_, prepared_);
  return writer.counts();
}

// An update is stored as a removal and an insert, so the counts imply the number of updates, except
// in a MERGE that may insert, update and delete.
int64_t BoundWrite::updated_among(const storage::RowCounts& counts) const {
  if (has_every_action(write_)) return updated_;
  const bool updates = std::holds_alternative<sql::Update>(write_.action) ||
                       has_action(write_, sql::MergeClause::Then::Update);
  return updates ? std::min(counts.inserted, counts.deleted) : 0;
}

sql::QueryPtr BoundWrite::returning() const {
  const sql::Exprs items = mapped(table_->visible_columns(), [&](const Column& column) {
    const ExprPtr value = affected_ ? name(engine::stored_name(column.id)) : sql::null();
    return sql::aliased(sql::cast(value, column.type), column.name);
  });
  sql::Query query =
      *sql::parse_query(sql::prefixed("SELECT ", write_.returning), environment_.dialect);
  if (query.from || query.left)
    throw syntax_error("RETURNING takes only a list of values", write_.returning.offset);
  query.from = sql::share(sql::TableRef{
      .kind = sql::TableKind::Stored,
      .query = sql::select(items, affected_, affected_ ? nullptr : sql::boolean(false)),
      .alias = alias_of(write_.target),
      .table = table_->id});
  return sql::share(std::move(query));
}

void BoundWrite::run_insert(const sql::Insert& insert, storage::Writer& writer) {
  if (!write_.returning.empty()) {
    affected_ = sql::table(
        transaction_.store(as_stored_rows(prepared_.query, table_->visible_columns())).name);
    prepared_.query = sql::select({sql::star()}, affected_);
  }
  if (partitioning_ && partitioning_->replaces_partitions())
    return replace_partitions(*partitioning_, insert, writer);
  const storage::Rows rows = as_rows(prepared_.query, table_->visible_columns());
  insert.overwrite ? writer.mirror(rows) : writer.insert(rows);
  if (insert.overwrite) overwritten_ = transaction_.catalog().state(table_->id).rows();
}

// A static partition is replaced even if no row is written to it. Only the difference is stored.
void BoundWrite::replace_partitions(const Partitioning& partitioning, const sql::Insert& insert,
                                    storage::Writer& writer) {
  const std::vector<Column> columns = table_->visible_columns();
  const plan::Relation written = transaction_.store(as_stored_rows(prepared_.query, columns));
  overwritten_ = written.rows;
  sql::TablePtr partitions = sql::table(written.name, "_new");
  if (partitioning.is_static()) {
    const catalog::Object shaped = with_partition_values(*table_, insert, environment_.dialect);
    const auto fixed = mapped(insert.partition, [&](const sql::Assignment& given) {
      return shaped.column(given.column);
    });
    const sql::QueryPtr values = sql::select(mapped(
        fixed, [](const Column& column) { return as_value_of(column, default_of(column)); }));
    partitions = sql::subquery(
        as_stored_rows(prepare(transaction_, values, environment_).query, fixed), "_new");
  }
  const sql::TablePtr live = sql::table(engine::live_table(table_->id), "_old");
  const ExprPtr same = partitioning.same_partition("_old", "_new");
  if (const ExprPtr near = partitioning.same_but_for_buckets("_old", "_new")) {
    const sql::TablePtr doubtful =
        sql::joined(sql::JoinKind::Anti, sql::joined(sql::JoinKind::Semi, live, partitions, near),
                    partitions, same);
    if (transaction_.run(sql::select({sql::call("count_star")}, doubtful)).count() > 0)
      throw unsupported(
          fmt::format(
              "which rows of {} share a BUCKET with the new ones depends on Singdata's own hash",
              table_->name),
          "DELETE the rows to replace, and INSERT the new ones.", write_.target.table.offset);
  }
  const sql::Exprs values =
      mapped(columns, [](const Column& column) { return name(engine::stored_name(column.id)); });
  const storage::Rows added = as_rows(sql::select(values, sql::table(written.name)), columns);
  const plan::PlanPtr removed =
      plan::make(plan::Generate{sql::subquery(sql::select(
                     values, sql::joined(sql::JoinKind::Semi, live, partitions, same)))},
                 {}, added.plan->columns);
  const delta::Change change =
      delta::sum({delta::added(added.plan), delta::removed(removed)}, added.plan->columns);
  writer.apply({change.rows, added.stored_columns}, delta::Signs::Mixed);
}

void BoundWrite::run_edits(storage::Writer& writer) {
  // Each value that is fetched by its address costs as much as a few hundred that are scanned.
  constexpr int64_t kMostDirectEdits = 2000;
  std::optional<IndexedEdits> indexed;
  if (transaction_.may_work_natively() && has_supported_types(*table_) &&
      table_->table().virtual_columns.empty() && protection_.is_empty())
    indexed.emplace(transaction_, *table_, write_, environment_, prepared_.query);
  const plan::Relation stored = transaction_.store(indexed ? indexed->query() : prepared_.query);
  if (stored.rows == 0) return;
  const sql::TablePtr edits = sql::table(stored.name);
  if (has_every_action(write_))
    updated_ = transaction_
                   .run(sql::select(
                       {sql::call("count_star")}, edits,
                       sql::all_of({name(edit::kWrites), sql::is_not_null(name(edit::kAddress))})))
                   .count();
  if (!write_.returning.empty()) affected_ = edits;
  if (affected_ && std::holds_alternative<sql::Delete>(write_.action)) {
    const ExprPtr is_deleted = sql::in_query(name(engine::stored_name(engine::stored::kAddress)),
                                             sql::select({name(edit::kAddress)}, edits));
    const sql::Exprs values = mapped(table_->visible_columns(), [](const Column& column) {
      return name(engine::stored_name(column.id));
    });
    affected_ = sql::table(
        transaction_
            .store(sql::select(values, sql::table(engine::live_table(table_->id)), is_deleted))
            .name);
  }
  if (indexed && stored.rows <= kMostDirectEdits) {
    const auto rows = transaction_.connection().local().read_batch(
        sql::select({sql::star()}, edits), kMostDirectEdits);
    if (rows && apply_edits(transaction_, *table_, *rows, writer)) return;
  }
  if (std::holds_alternative<sql::Merge>(write_.action)) require_one_outcome_for_each_row(edits);
  writer.remove(sql::select({name(edit::kAddress)}, edits, sql::is_not_null(name(edit::kAddress))));
  if (std::holds_alternative<sql::Delete>(write_.action)) return;
  storage::ColumnValues values;
  for (const auto& column : table_->written_columns())
    values[column.id] = name(engine::stored_name(column.id));
  writer.insert({.from = edits, .where = name(edit::kWrites)}, values, name(edit::kIdentity));
}

void BoundWrite::require_one_outcome_for_each_row(const sql::TablePtr& edits) {
  const sql::Exprs values = mapped(table_->visible_columns(), [](const Column& column) {
    return name(engine::stored_name(column.id));
  });
  const ExprPtr example =
      sql::with_filter(sql::call("min", {sql::cast(sql::call("row", values), Type("VARCHAR"))}),
                       name(edit::kWrites));
  sql::Query repeated = *sql::select({example}, edits, sql::is_not_null(name(edit::kAddress)));
  repeated.group_by = {name(edit::kAddress)};
  repeated.having = sql::infix(sql::call("count_star"), ">", sql::integer(1));
  // Only Singdata's dialect refuses a row that is deleted twice.
  if (environment_.dialect != sql::Dialect::Singdata)
    repeated.having = sql::all_of({repeated.having, sql::call("bool_or", {name(edit::kWrites)})});
  repeated.limit = sql::integer(1);
  if (const auto rows = transaction_.run(sql::share(repeated)).all_rows(); !rows.empty()) {
    throw Error(
        ErrorKind::Data,
        fmt::format("duplicate row in MERGE: more than one source row matches the same row of {}{}",
                    table_->name,
                    rows[0][0] && protection_.is_empty()
                        ? ", which would become " + rows[0][0].value_or("")
                        : ""),
        "Keep one source row for each key, for example with QUALIFY ROW_NUMBER() OVER (...) = 1.",
        write_.target.table.offset);
  }
}

void BoundWrite::require_only(const ExprPtr& allowed, catalog::Version version) {
  for (const auto& [table, stamp] :
       {std::pair(engine::live_table(table_->id), engine::stored::kWrittenIn),
        std::pair(engine::removed_table(table_->id), engine::stored::kRemovedIn)}) {
    const ExprPtr outside =
        sql::all_of({sql::equal(name(engine::stored_name(stamp)), sql::integer(version)),
                     sql::negation(sql::same(allowed, sql::boolean(true)))});
    if (transaction_.run(sql::select({sql::call("count_star")}, sql::table(table), outside))
            .count() == 0)
      continue;
    throw invalid(
        fmt::format("this statement changes rows of the dynamic table {} that are not frozen",
                    table_->name),
        fmt::format("Limit it to rows where {}.", table_->dynamic().frozen_where),
        write_.target.table.offset);
  }
}

}  // namespace ingot::query
