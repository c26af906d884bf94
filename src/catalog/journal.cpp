#include "catalog/journal.h"

#include <cmath>

#include "base/ranges.h"
#include "catalog/encoding.h"
#include "duck/vectors/table.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::catalog {
namespace {

using sql::integer;
using sql::name;

constexpr const char* kLayout = R"(
  CREATE SCHEMA _ingot;
  CREATE SEQUENCE _ingot.row_ids;
  CREATE TABLE _ingot.format (version BIGINT);
  CREATE TABLE _ingot.journal (
    sequence BIGINT, time TIMESTAMP, section VARCHAR, id BIGINT, version BIGINT, body VARCHAR);
  CREATE TABLE _ingot.refresh_history (
    refresh_id BIGINT, table_id BIGINT, database_name VARCHAR, schema_name VARCHAR, name VARCHAR,
    state VARCHAR, refresh_action VARCHAR, reason VARCHAR, refresh_trigger VARCHAR,
    data_timestamp TIMESTAMP, start_time TIMESTAMP, duration_ms DOUBLE, rows_inserted BIGINT,
    rows_deleted BIGINT, error VARCHAR, executor VARCHAR))";

constexpr const char* kLaterTables = R"(
CREATE TABLE IF NOT EXISTS _ingot.loads (
  table_id BIGINT, load_id BIGINT, schema_name VARCHAR, table_name VARCHAR, pipe_name VARCHAR, file VARCHAR,
  state VARCHAR, rows_loaded BIGINT, rows_rejected BIGINT, error VARCHAR, note VARCHAR, load_time TIMESTAMP,
  file_size BIGINT, stamp VARCHAR, content_hash VARCHAR, attempt VARCHAR);
CREATE TABLE IF NOT EXISTS _ingot.load_errors (
  table_id BIGINT, load_id BIGINT, line BIGINT, reason VARCHAR, text VARCHAR);
CREATE TABLE IF NOT EXISTS _ingot.quality_history (
  refresh_id BIGINT, table_id BIGINT, schema_name VARCHAR, name VARCHAR, checked_at TIMESTAMP,
  stops BOOLEAN, message VARCHAR, rule VARCHAR, kind VARCHAR, category VARCHAR, severity VARCHAR,
  passed BOOLEAN, failed_rows BIGINT, value DOUBLE, rows_read BIGINT, rows_good BIGINT,
  rows_quarantined BIGINT, rows_filtered BIGINT, rows_deduplicated BIGINT, rows_added BIGINT);
CREATE TABLE IF NOT EXISTS _ingot.audit (file VARCHAR, entry VARCHAR, text VARCHAR, error VARCHAR);
CREATE TABLE IF NOT EXISTS _ingot.task_history (
  run_id BIGINT, task_id BIGINT, root_task_id BIGINT, database_name VARCHAR, schema_name VARCHAR,
  name VARCHAR, state VARCHAR, scheduled_from VARCHAR, attempt_number BIGINT,
  scheduled_time TIMESTAMP, start_time TIMESTAMP, end_time TIMESTAMP, error_code VARCHAR,
  error VARCHAR, return_value VARCHAR, query_text VARCHAR, condition_text VARCHAR))";

constexpr const char* kHasExecutor =
    "SELECT count(*) FROM pragma_table_info('_ingot.refresh_history') WHERE name = 'executor'";

Strings internal(const char* table) { return {kInternalSchema, table}; }

duck::Result run(duck::Connection& connection, const sql::Command& command) {
  return connection.run(sql::print(command).text());
}

// DuckDB casts each text to its column's type.
void insert(duck::Connection& connection, const char* table, const std::vector<duck::Row>& rows) {
  if (rows.empty()) return;
  duck::Table(connection, internal(table)).append(duck::RowBatch::of_texts(rows, rows[0].size()));
}

void blank(duck::Connection& connection, const char* table, const std::string& column,
           const sql::ExprPtr& where) {
  connection.run(join({"UPDATE", join(internal(table), "."), "SET", column, "= '(erased)' WHERE",
                       sql::to_sql(where)},
                      " "));
}

sql::ExprPtr entries_of(ObjectId id, const char* section) {
  return sql::all_of(
      {sql::equal(name("id"), integer(id)), sql::equal(name("section"), sql::string(section))});
}

std::vector<duck::Row> read_entries(duck::Connection& connection, ObjectId id,
                                    const char* section) {
  sql::Query query = *sql::select({sql::call("epoch_us", {name("time")}), name("body")},
                                  sql::table(internal("journal")), entries_of(id, section));
  query.order = {{name("sequence")}};
  return run(connection, sql::share(query)).all_rows();
}

}  // namespace

void Journal::initialize(Time now) {
  connection_.run("BEGIN");
  connection_.run(kLayout);
  insert(connection_, "format", {{std::to_string(kFormatVersion)}});
  append(
      1, now,
      {{kDefaultDatabase, Object{kDefaultDatabase, Kind::Database, 0, "ingot", "", now}},
       {kDefaultSchema, Object{kDefaultSchema, Kind::Schema, kDefaultDatabase, kPublic, "", now}}});
  connection_.run("COMMIT");
}

Journal::Contents Journal::open(Time now) {
  const std::vector<Strings> relations = duck::relation_names(connection_);
  if (relations.empty()) {
    initialize(now);
  } else if (!contains(relations, internal("format"))) {
    throw invalid("it is a DuckDB database, but not an Ingot warehouse",
                  "Name a new file, and load the data into it.");
  }
  const int64_t format = connection_.run("SELECT max(version) FROM _ingot.format").count();
  if (format < kFirstFormatVersion || format > kFormatVersion) {
    throw invalid(fmt::format("it has format {}, and this Ingot reads formats up to {}", format,
                              kFormatVersion),
                  "Use the release that wrote it, or a later one.");
  }
  if (format == kFirstFormatVersion)
    connection_.run(fmt::format("UPDATE _ingot.format SET version = {}", kFormatVersion));
  connection_.run(kLaterTables);
  if (connection_.run(kHasExecutor).count() == 0)
    connection_.run("ALTER TABLE _ingot.refresh_history ADD COLUMN executor VARCHAR");

  Contents contents{format};
  for (const Object& object : built_in_objects()) contents.catalog.apply({object.id, object});
  for (const auto& row : connection_
                             .run("SELECT id, section, arg_max(body, sequence), max(sequence) FROM "
                                  "_ingot.journal GROUP BY ALL")
                             .all_rows()) {
    const ObjectId id = duck::as_integer(row[0]);
    contents.catalog.apply(decode(id, {row[1].value_or(""), row[2].value_or("")}));
    contents.last_id = std::max(contents.last_id, id);
    contents.last_sequence = std::max(contents.last_sequence, duck::as_integer(row[3]));
  }
  for (const auto& row :
       connection_.run("SELECT table_id, max(refresh_id) FROM _ingot.refresh_history GROUP BY ALL")
           .all_rows()) {
    contents.catalog.note_logged(duck::as_integer(row[0]), duck::as_integer(row[1]));
    contents.last_refresh_id = std::max(contents.last_refresh_id, duck::as_integer(row[1]));
  }
  for (const auto& [id, object] : contents.catalog.objects())
    contents.last_refresh_id =
        std::max(contents.last_refresh_id, contents.catalog.progress(id).refresh_id);
  return contents;
}

void Journal::append(int64_t sequence, Time time, const std::vector<Edit>& edits) {
  insert(connection_, "journal", mapped(edits, [&](const Edit& edit) {
           const Encoded entry = encode(edit);
           const auto* state = std::get_if<TableState>(&edit.value);
           return duck::Row{std::to_string(sequence),
                            format_time(time),
                            entry.section,
                            std::to_string(edit.id),
                            state ? duck::Cell(std::to_string(state->version)) : std::nullopt,
                            entry.body};
         }));
}

void Journal::append(const std::vector<RefreshRecord>& records) {
  std::vector<duck::Row> refreshes;
  std::vector<duck::Row> findings;
  for (const auto& record : records) {
    duck::Row& refresh = refreshes.emplace_back(record.shown());
    refresh.insert(refresh.begin() + 1, {std::to_string(record.table), record.database_name});
    const duck::Row head{refresh[0], refresh[1], record.schema_name, record.contract,
                         format_time(record.data_timestamp)};
    for (const auto& row : record.quality) findings.push_back(concatenated(head, row));
  }
  insert(connection_, "quality_history", findings);
  insert(connection_, "refresh_history", refreshes);
}

void Journal::append(const Catalog& catalog, const TaskRecord& record) {
  insert(connection_, "task_history", {record.stored(catalog)});
}

int64_t Journal::last_sequence_after(int64_t sequence) {
  return run(connection_,
             sql::select({sql::call("max", {name("sequence")})}, sql::table(internal("journal")),
                         sql::infix(name("sequence"), ">", integer(sequence))))
      .count();
}

std::vector<TableState> Journal::versions(ObjectId table) {
  return mapped(read_entries(connection_, table, kStateSection), [&](const duck::Row& row) {
    return std::get<TableState>(decode(table, {kStateSection, row[1].value_or("")}).value);
  });
}

std::optional<Progress> Journal::progress_at(ObjectId table, Version version) {
  const sql::QueryPtr commit =
      sql::select({name("sequence")}, sql::table(internal("journal")),
                  sql::all_of({entries_of(table, kStateSection),
                               sql::equal(name("version"), integer(version))}));
  const auto rows =
      run(connection_, sql::select({name("body")}, sql::table(internal("journal")),
                                   sql::all_of({entries_of(table, "progress"),
                                                sql::in_query(name("sequence"), commit)})))
          .all_rows();
  if (rows.empty()) return std::nullopt;
  return std::get<Progress>(decode(table, {"progress", rows[0][0].value_or("")}).value);
}

std::vector<std::pair<Time, Object>> Journal::revisions(ObjectId id) {
  return mapped(read_entries(connection_, id, "object"), [&](const duck::Row& row) {
    return std::pair(from_micros(duck::as_integer(row[0])),
                     std::get<Object>(decode(id, {"object", row[1].value_or("")}).value));
  });
}

void Journal::forget_versions_before(ObjectId table, Version version) {
  run(connection_,
      sql::command::Delete{internal("journal"),
                           sql::all_of({entries_of(table, kStateSection),
                                        sql::infix(name("version"), "<", integer(version))})});
}

void Journal::forget(ObjectId id) {
  run(connection_, sql::command::Delete{internal("journal"), sql::equal(name("id"), integer(id))});
  for (const char* table : {"loads", "load_errors", "quality_history"})
    run(connection_,
        sql::command::Delete{internal(table), sql::equal(name("table_id"), integer(id))});
}

void Journal::copy_logs(const Catalog& catalog, ObjectId source, ObjectId clone) {
  const sql::ExprPtr id = sql::aliased(integer(clone), "table_id");
  const sql::ExprPtr schema =
      sql::aliased(sql::string(catalog.schema_of(clone).name), "schema_name");
  const auto rows_of = [&](const char* log, const sql::Exprs& replaced) {
    return *sql::select({sql::with_args(sql::star(), replaced)}, sql::table(internal(log)),
                        sql::equal(name("table_id"), integer(source)));
  };
  const auto copy = [&](const char* log, sql::Query rows) {
    run(connection_, sql::command::Insert{internal(log), {}, sql::share(std::move(rows))});
  };
  if (catalog.get(clone).kind == Kind::Table) {
    copy("loads", rows_of("loads", {id, schema}));
    copy("load_errors", rows_of("load_errors", {id}));
  } else if (!catalog.get(clone).dynamic().gate.empty()) {
    sql::Query latest = rows_of("quality_history", {id, schema});
    latest.qualify =
        sql::equal(name("refresh_id"), sql::over(sql::call("max", {name("refresh_id")}), {}));
    copy("quality_history", latest);
  }
}

void Journal::rename_in_logs(const Catalog& catalog, ObjectId table) {
  connection_.run(
      fmt::format("UPDATE _ingot.loads SET schema_name = {}, table_name = {} WHERE table_id = {}",
                  sql::to_sql(sql::string(catalog.schema_of(table).name)),
                  sql::to_sql(sql::string(catalog.get(table).name)), table));
}

std::set<std::string> Journal::redact(const Strings& words) {
  // In a logged statement, a word's quotes are doubled.
  const Strings spellings = concatenated(
      words, mapped(words, [](const std::string& word) { return replace_all(word, "'", "''"); }));
  const duck::RegisteredBatch open(duck::RowBatch::of_texts(
      mapped(spellings, [](const std::string& word) { return duck::Row{word}; }), 1));
  const auto has_word = [&](const std::string& column) {
    return sql::share(
        sql::Expr{.kind = sql::ExprKind::Exists,
                  .query = sql::select({integer(1)}, sql::row_batch(open.id(), "_words", {"_word"}),
                                       sql::call("contains", {name(column), name("_word")}))});
  };
  const sql::QueryPtr loads = sql::select({name("table_id"), name("load_id")},
                                          sql::table(internal("load_errors")), has_word("text"));
  std::set<std::string> files;
  for (const auto& row :
       run(connection_, sql::select({name("file")}, sql::table(internal("loads")),
                                    sql::in_query(sql::call("row", loads->items), loads)))
           .all_rows())
    files.insert(row[0].value_or(""));
  for (const auto& [table, texts] : {std::pair("load_errors", "reason text"),
                                     {"loads", "error note"},
                                     {"refresh_history", "reason error"},
                                     {"task_history", "error return_value"},
                                     {"audit", "text error"},
                                     {"quality_history", "message"}}) {
    for (const auto& column : split(texts, ' '))
      blank(connection_, table, column, has_word(column));
  }
  return files;
}

void Journal::redact_errors_of(ObjectId table) {
  const sql::ExprPtr is_own = sql::equal(name("table_id"), integer(table));
  blank(connection_, "refresh_history", "error",
        sql::all_of({is_own, sql::is_not_null(name("error"))}));
  blank(connection_, "refresh_history", "reason",
        sql::all_of(
            {is_own, sql::call("starts_with", {name("reason"), sql::string(kAfterFailure)})}));
}

void Journal::compact(Time oldest_refresh) {
  connection_.run(R"(
    DELETE FROM _ingot.journal WHERE rowid IN (
      SELECT rowid FROM _ingot.journal WHERE section IN ('progress', 'horizon', 'storage')
      QUALIFY sequence < max(sequence) OVER (PARTITION BY section, id)))");
  run(connection_,
      sql::command::Delete{internal("task_history"),
                           sql::infix(name("end_time"), "<", sql::timestamp(oldest_refresh))});
  // Each table's last refresh stays, so that refresh ids keep rising.
  for (const auto& [table, time] :
       {std::pair("refresh_history", "start_time"), std::pair("quality_history", "checked_at")}) {
    sql::Query latest =
        *sql::select({sql::call("max", {name("refresh_id")})}, sql::table(internal(table)));
    latest.group_by = {name("table_id")};
    run(connection_,
        sql::command::Delete{
            internal(table),
            sql::all_of({sql::infix(name(time), "<", sql::timestamp(oldest_refresh)),
                         sql::negation(sql::in_query(name("refresh_id"), sql::share(latest)))})});
  }
}

}  // namespace ingot::catalog
