#include "ingest/target.h"

#include "access/privileges.h"
#include "base/ranges.h"
#include "ingest/inference_notices.h"
#include "query/write/write_query.h"
#include "storage/tables.h"
#include "storage/writer.h"

namespace ingot::ingest {

using catalog::Kind;

namespace {

sql::ExprPtr stored(int column) { return sql::name(engine::stored_name(column)); }

ObjectId schema_for(Transaction& transaction, const sql::Name& name,
                    const query::Environment& environment) {
  const catalog::Catalog& catalog = transaction.catalog();
  const ObjectId current =
      environment.second_schema != 0 ? environment.second_schema : environment.schema;
  const bool can_be_made =
      name.parts.size() > 1 && !catalog::is_reserved_schema(name.parts[name.parts.size() - 2]);
  if (!can_be_made || catalog.find_parent(name, Kind::Table, current))
    return catalog.parent_for(name, Kind::Table, current);
  const sql::Name schema{{name.parts.begin(), name.parts.end() - 1}, name.offset};
  const catalog::Object& database = catalog.get(catalog.parent_for(schema, Kind::Schema, current));
  const ObjectId id = transaction.warehouse().new_object_id();
  transaction.edit({id, catalog::Object{.id = id,
                                        .kind = Kind::Schema,
                                        .parent = database.id,
                                        .name = schema.parts.back(),
                                        .created = transaction.time(),
                                        .retention = database.retention,
                                        .extension = database.extension}});
  return id;
}

}  // namespace

catalog::Object create_table(Transaction& transaction, const sql::Name& name,
                             const query::Environment& environment, const Columns& columns) {
  const catalog::Object& schema =
      transaction.catalog().get(schema_for(transaction, name, environment));
  catalog::Object table{.id = transaction.warehouse().new_object_id(),
                        .parent = schema.id,
                        .name = name.parts.back(),
                        .created = transaction.time(),
                        .columns = columns,
                        .retention = schema.retention,
                        .extension = schema.extension};
  if (!environment.actor.is_owner())
    table.access.owner = access::Rights(transaction, environment.actor).creator();
  access::apply_future_grants(transaction.catalog(), table);
  storage::create_storage(transaction, table);
  transaction.edit({table.id, table});
  return table;
}

Target::Target(Transaction& transaction, const Job& job) : transaction_(transaction), job_(job) {
  const catalog::ObjectPtr seen = job.table(*transaction.peek());
  transaction.lock(seen ? seen->id : storage::kNames);
  // Another load may have created the table meanwhile, and it must be locked before the snapshot.
  if (const catalog::ObjectPtr created = job.table(*transaction.peek())) {
    if (!seen) transaction.unlock_names();
    transaction.lock(created->id);
  }
  if (const catalog::ObjectPtr table = job.table(transaction.catalog())) {
    transaction.lock(table->id);
    table_ = *table;
  }
  first_identity_ = transaction.engine().next_identity();
}

void Target::create(const Columns& columns) {
  transaction_.lock(storage::kNames);
  table_ = create_table(transaction_, job_.copy.table, job_.environment, columns);
  adopt_columns(transaction_, *table_, {});
}

Strings Target::shape(const Columns& columns) {
  if (!table_ && !columns.empty()) create(columns);
  if (!table_) return {};
  return mapped(adopt_columns(transaction_, *table_,
                              filtered(columns,
                                       [&](const catalog::Column& column) {
                                         return column.id != 0 || !table_->find_column(column.name);
                                       })),
                [&](const std::string& change) {
                  return transaction_.catalog().display_name(table_->id) + " " + change;
                });
}

Strings Target::review_inference(const OpenFiles& files) {
  if (!table_) return {};
  const auto earlier = table_->settings;
  Strings notices =
      inference_notices(job_.copy.table.text(), files, job_.options(), job_.copy.files, *table_);
  if (table_->settings != earlier) transaction_.edit({table_->id, *table_});
  return notices;
}

storage::ColumnValues Target::values_of(const StagedRows& part) {
  storage::ColumnValues values;
  if (!table_) return values;
  query::Environment environment = job_.environment;
  environment.now = transaction_.time();
  for (const auto& column : table_->written_columns()) {
    if (column.name == catalog::kLoadVersion) {
      values[column.id] = sql::integer(transaction_.version_for(table_->id));
    } else if (const sql::ExprPtr value = part.value_of(column.name, job_.options())) {
      values[column.id] = value;
    } else {
      values[column.id] =
          query::prepare(transaction_,
                         sql::select({query::as_value_of(column, query::default_of(column))}),
                         environment)
              .query->items.at(0);
    }
  }
  return values;
}

int64_t Target::insert(const StagedRows& part, const sql::ExprPtr& condition) {
  if (!table_) return 0;
  storage::Writer writer(transaction_, table_->id, "COPY");
  writer.insert({.from = part.rows, .where = condition}, values_of(part));
  return writer.counts().inserted;
}

// Among equal rows, the nth old one pairs with the nth new one.
sql::QueryPtr Target::surplus_after_mending(const catalog::Object& table) const {
  const sql::ExprPtr file = stored(table.find_column(catalog::kFileName)->id);
  const sql::ExprPtr is_old =
      sql::infix(stored(engine::stored::kIdentity), "<", sql::integer(first_identity_));
  const sql::Exprs values =
      concatenated({file}, mapped(table.visible_columns(),
                                  [](const catalog::Column& column) { return stored(column.id); }));
  const auto copies = [&](const sql::ExprPtr& kind) {
    return sql::over(sql::with_filter(sql::call("count_star"), kind), {values});
  };
  const sql::ExprPtr rank = sql::over(
      sql::call("row_number"),
      {concatenated(values, {is_old}), {{stored(table.find_column(catalog::kFileLine)->id)}}});
  sql::Query query =
      *sql::select({stored(engine::stored::kAddress)}, sql::table(engine::live_table(table.id)),
                   sql::in_list(file, mapped(retracted_, sql::string)));
  query.qualify = sql::case_when({is_old, sql::infix(rank, ">", copies(sql::negation(is_old))),
                                  sql::infix(rank, "<=", copies(is_old))});
  return sql::share(std::move(query));
}

void Target::finish() {
  if (!table_) return;
  const catalog::Column* file = table_->find_column(catalog::kFileName);
  if (!job_.copy.overwrite && (retracted_.empty() || !file)) return;
  storage::Writer writer(transaction_, table_->id, "COPY");
  if (!job_.copy.overwrite && job_.on_change == OnChange::Mend)
    return writer.remove(surplus_after_mending(*table_));
  sql::Exprs conditions{
      sql::infix(stored(engine::stored::kIdentity), "<", sql::integer(first_identity_))};
  if (!job_.copy.overwrite)
    conditions.push_back(sql::in_list(stored(file->id), mapped(retracted_, sql::string)));
  writer.remove(sql::select({stored(engine::stored::kAddress)},
                            sql::table(engine::live_table(table_->id)), sql::all_of(conditions)));
}

}  // namespace ingot::ingest
