#include "ingest/postgres/replica.h"

#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "ingest/postgres/copied_rows.h"
#include "ingest/sources/batch_writes.h"
#include "ingest/target.h"
#include "storage/tables.h"

namespace ingot::ingest {
namespace {

using catalog::Column;

std::string shape_hash(const catalog::Object& table) {
  return stable_hash(join(mapped(table.visible_columns(),
                                 [](const Column& column) {
                                   return fmt::format("{} {} {}", column.id, column.name,
                                                      column.type.name());
                                 }),
                          "\n"));
}

std::string copy_statement(const pg::Client& client, const pg::SourceTable& table) {
  const std::string columns =
      join(mapped(table.columns,
                  [&](const pg::SourceColumn& column) { return client.quoted_name(column.name); }),
           ", ");
  return table.is_partitioned
             ? fmt::format("COPY (SELECT {} FROM {}) TO STDOUT", columns, table.quoted(client))
             : fmt::format("COPY {} ({}) TO STDOUT", table.quoted(client), columns);
}

void make_equal(Transaction& transaction, const catalog::Object& table, const sql::QueryPtr& rows) {
  const std::vector<int> ids = storage::ids_of(table.visible_columns());
  storage::Writer writer(transaction, table.id, kReplicate);
  if (transaction.catalog().state(table.id).rows() > 0 ||
      !transaction.warehouse().capabilities().keeps_rows_in_file)
    return writer.mirror({stored_plan(transaction, rows, plan::new_columns(ids.size())), ids});
  storage::ColumnValues values;
  for (size_t i = 0; i < ids.size(); ++i) values[ids[i]] = sql::name(rows->items[i]->alias);
  writer.insert({.from = sql::subquery(rows)}, values);
}

}  // namespace

Replica::Layout Replica::Layout::read(const std::string& cursor) {
  if (cursor.empty()) return {};
  const auto json = nlohmann::json::parse(cursor);
  return {json["definition"], json["storage"], json["column_versions"], json["ids"],
          json["widenings"],  json["shape"],   json["version"]};
}

std::string Replica::Layout::text() const {
  return nlohmann::json{{"definition", definition},
                        {"storage", storage},
                        {"column_versions", column_versions},
                        {"ids", ids},
                        {"widenings", widenings},
                        {"shape", shape},
                        {"version", version}}
      .dump();
}

Replica::Replica(const SourceJob& job, const catalog::Catalog& catalog, pg::SourceTable source,
                 sql::Name name, std::string membership)
    : job_(job),
      source_(std::move(source)),
      name_(std::move(name)),
      membership_(std::move(membership)),
      table_(job.table(catalog, name_)) {
  const auto own = table_ ? job.position_in(catalog, table_->id) : std::nullopt;
  if (own && own->is_exclusive) layout_ = Layout::read(own->cursor);
  types_ = types_of(source_.columns, layout_.widenings);
  if (!table_) return;
  access::Rights(storage::CatalogPtr(storage::CatalogPtr(), &catalog), job.environment.actor)
      .require(*table_, "OWNERSHIP");
  const bool was_replica = (own && (own->is_exclusive || own->source == source_.text())) ||
                           SourceJob::position_left_in(catalog, table_->id, source_.text());
  if (!was_replica && catalog.state(table_->id).rows() > 0)
    throw invalid(
        fmt::format("{} has rows of its own, which a replica of {} would replace", name_.text(),
                    source_.text()),
        fmt::format("Empty or rename it, or write {} AS another name in TABLES.", source_.text()));
}

std::string Replica::definition_of(const pg::SourceTable& table) const {
  return fmt::format("{} {}", table.oid, stable_hash(table.definition + membership_));
}

std::vector<int> Replica::column_ids() const {
  return mapped(source_.columns,
                [&](const pg::SourceColumn& column) { return layout_.ids.at(column.number); });
}

std::string Replica::staleness(const catalog::Catalog& catalog, const pg::SourceTable& now) const {
  if (!table_ || !has_had_snapshot()) return "it is new";
  if (layout_.definition != definition_of(now) ||
      (layout_.storage != now.storage && layout_.column_versions != now.column_versions))
    return "its definition in PostgreSQL has changed";
  const catalog::TableState state = catalog.state(table_->id);
  const bool is_untouched = catalog.is_live(table_->id) &&
                            layout_.shape == shape_hash(catalog.get(table_->id)) &&
                            (state.version == layout_.version || state.operation == kReplicate ||
                             state.operation == "ERASE");
  return is_untouched ? "" : "something else has changed it";
}

Column Replica::wanted_column(size_t index) const {
  return {.name = source_.columns[index].name, .type = types_[index].type()};
}

// A column keeps its number through a rename. Numbers mean nothing in another table.
const Column* Replica::counterpart(const catalog::Object& table, size_t index) const {
  if (!layout_.definition.starts_with(std::to_string(source_.oid) + " "))
    return table.find_column(source_.columns[index].name);
  const auto id = layout_.ids.find(source_.columns[index].number);
  const auto known =
      std::ranges::find(table.columns, id == layout_.ids.end() ? 0 : id->second, &Column::id);
  if (known != table.columns.end()) return &*known;
  const Column* named = table.find_column(source_.columns[index].name);
  const auto is_taken = [&](const auto& entry) { return entry.second == named->id; };
  return named && std::ranges::none_of(layout_.ids, is_taken) ? named : nullptr;
}

void Replica::add_missing_columns(Transaction& transaction) {
  const Columns wanted =
      mapped(duck::first_indexes(types_.size()), [&](size_t i) { return wanted_column(i); });
  if (!table_) return static_cast<void>(create_table(transaction, name_, job_.environment, wanted));
  const Columns missing =
      filtered(wanted, [&](const Column& column) { return !table_->find_column(column.name); });
  if (missing.empty()) return;
  transaction.lock(table_->id);
  catalog::Object table = *table_;
  for (const Column& column : missing) storage::add_column(transaction, table, column);
  transaction.edit({table.id, table});
}

// A column whose old values might not fit its new type is stored anew.
Strings Replica::reshape(Transaction& transaction, catalog::Object& table) const {
  const catalog::Object before = table;
  Strings changes;
  std::map<std::string, std::string> new_names;
  table.columns.clear();
  for (size_t i = 0; i < types_.size(); ++i) {
    const Column wanted = wanted_column(i);
    const Column* old = counterpart(before, i);
    if (old) new_names[lower(old->name)] = wanted.name;
    if (!old)
      changes.push_back(fmt::format("gained the column {} {}", wanted.name, wanted.type.name()));
    if (old && old->name != wanted.name)
      changes.push_back(fmt::format("now calls {} {}", old->name, wanted.name));
    if (old && old->type != wanted.type)
      changes.push_back(fmt::format("now has {} as {}, not {}", wanted.name, wanted.type.name(),
                                    old->type.name()));
    if (!old || (old->type != wanted.type && !wanted.type.widens(old->type))) {
      storage::add_column(transaction, table, wanted);
      continue;
    }
    table.columns.push_back(
        {.id = old->id, .name = wanted.name, .type = wanted.type, .comment = old->comment});
    if (old->type != wanted.type) storage::retype_column(transaction, table, table.columns.back());
  }
  for (const Column& column : before.columns) {
    if (column.is_row_timestamp()) table.columns.push_back(column);
    if (!column.is_hidden() && !new_names.contains(lower(column.name)))
      changes.push_back("lost the column " + column.name);
  }
  table.rename_attached_columns(new_names);
  return changes;
}

void Replica::save_layout(Transaction& transaction, const catalog::Object& table) const {
  Layout layout{definition_of(source_),
                source_.storage,
                source_.column_versions,
                {},
                widenings_of(source_.columns, types_),
                shape_hash(table),
                transaction.catalog().state(table.id).version};
  for (size_t i = 0; i < types_.size(); ++i)
    layout.ids[source_.columns[i].number] = table.columns[i].id;
  job_.set_position(transaction, table.id, {source_.text(), layout.text(), true});
}

std::optional<Strings> Replica::copy(Transaction& transaction, pg::Client& client) {
  if (!table_) add_missing_columns(transaction);
  catalog::Object table = *job_.table(transaction.catalog(), name_);
  transaction.lock(table.id);
  Strings changes = reshape(transaction, table);
  std::vector<int>& key = table.edit<catalog::TableDetails>().primary_key;
  key.clear();
  for (size_t i = 0; i < types_.size(); ++i) {
    if (source_.columns[i].is_key) key.push_back(table.columns[i].id);
    if (types_[i].widenings() > 0 && !table_)
      changes.push_back(fmt::format("has {} as {}, so that all its values fit",
                                    table.columns[i].name, types_[i].type().name()));
  }
  if (!has_had_snapshot() && !source_.generated_columns.empty())
    changes.push_back("lacks " + join(source_.generated_columns, ", ") +
                      ", as PostgreSQL does not send generated columns");
  transaction.edit({table.id, table});
  if (!copy_rows(client, copy_statement(client, source_), types_,
                 [&](const sql::QueryPtr& rows) { make_equal(transaction, table, rows); }))
    return std::nullopt;
  save_layout(transaction, table);
  return changes;
}

void release_replica(Transaction& transaction, const SourceJob& job, ObjectId table) {
  const auto position = job.position_in(transaction.catalog(), table);
  if (position) job.set_position(transaction, table, {position->source});
}

}  // namespace ingot::ingest
