#include "base/ranges.h"
#include "plan/to_query.h"
#include "query/access.h"
#include "query/history/audit_views.h"
#include "query/history/history.h"
#include "query/history/task_views.h"
#include "query/materialized_views.h"
#include "query/resolver.h"
#include "query/system_views.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/token_pass.h"
#include "storage/versions.h"

namespace ingot::query {
namespace {

using catalog::Kind;
using sql::ExprKind;
using sql::TableKind;
using sql::TableRef;

constexpr const char* kIsFrozen = "METADATA$IS_FROZEN";

bool looks_like_file(const Strings& name) {
  const std::string& last = name.back();
  const std::string extension = last.substr(last.rfind('.') + 1);
  return name.size() == 1 && contains(last, '.') &&
         (contains(last, '/') || is_one_of(extension, "csv tsv parquet json jsonl ndjson gz zst"));
}

// Whether a system view changes only with the catalog's epoch, apart from pg_class.reltuples.
bool follows_from_objects(const sql::Name& name) {
  const std::string view = lower(name.parts.back());
  return view.starts_with("pg_") && !view.starts_with("pg_stat") && view != "pg_settings";
}

sql::ExprPtr with_paths_in(const std::string& folder, const sql::ExprPtr& call) {
  sql::Exprs args = call->args;
  if (folder.empty() || args.empty()) return call;
  const auto placed = [&](const sql::ExprPtr& path) {
    return path->kind == ExprKind::String ? sql::string(in_folder(folder, path->text)) : path;
  };
  args[0] = sql::is_call(*args[0], "list_value")
                ? sql::with_args(args[0], mapped(args[0]->args, placed))
                : placed(args[0]);
  return sql::with_args(call, args);
}

}  // namespace

TableRef Resolver::named(const sql::Name& name) {
  if (environment_.self != 0 && same_name(name.text(), "SELF")) {
    TableRef self =
        stored(catalog().get(environment_.self), catalog().state(environment_.self).version);
    self.alias = "self";
    return self;
  }
  if (const sql::QueryPtr system = system_view(transaction_, name, environment_)) {
    if (!environment_.is_postgres || !follows_from_objects(name))
      untracked("it reads " + name.text());
    return translated_table(with_visible_history(system, rights()), name.parts.back());
  }
  if (same_name(name.text(), "DUAL") && !catalog().find(name, Kind::Table, path_))
    return translated_table(sql::constant_rows({{"column1", Type("VARCHAR")}}, {{sql::null()}}),
                            "dual");
  if (looks_like_file(name.parts) && !catalog().find(name, Kind::Table, path_)) {
    if (environment_.is_confined) throw access::denied("read files", name.offset);
    untracked("it reads the file " + name.text());
    return *sql::table({in_folder(environment_.folder, name.parts[0])});
  }
  const catalog::ObjectPtr object = usable(name, Kind::Table, "SELECT");
  if (object->id == environment_.self)
    throw invalid(name.text() + " must be called SELF in its own REFRESH USING", {}, name.offset);
  if (object->kind == Kind::View) return view(*object, name.offset);
  if (object->kind == Kind::Stream) return stream(*object, name.offset);
  if (object->dynamic().is_materialized_view && environment_.now) {
    prepared_.is_momentary = true;
    if (!environment_.pins.contains(object->id) && !is_current(transaction_, *object))
      return recomputed(*object, name.offset);
  }
  const bool awaits_schedule =
      object->kind == Kind::DynamicTable &&
      object->dynamic().initialization == catalog::Initialization::OnSchedule;
  if (environment_.now && awaits_schedule && !catalog().progress(object->id).data_timestamp) {
    throw invalid(fmt::format("dynamic table {} is not initialized", name.text()),
                  fmt::format("Run REFRESH DYNAMIC TABLE {}.", name.text()), name.offset);
  }
  if (environment_.now) catalog().require_filled(object->id);
  prepared_.tables.insert(object->id);
  return stored(*object, state_to_read(object->id).version);
}

catalog::TableState Resolver::state_to_read(ObjectId table) {
  return environment_.pins.contains(table) ? environment_.pins.at(table) : catalog().state(table);
}

void Resolver::note_columns(const catalog::Object& table) {
  const auto holds_json = [](const catalog::Column& column) {
    return column.type.name().find("JSON") != std::string::npos;
  };
  reads_json_ = reads_json_ || std::ranges::any_of(table.columns, holds_json);
}

TableRef Resolver::stored(const catalog::Object& table, catalog::Version version) {
  note_columns(table);
  std::vector<catalog::Column> columns = table.visible_columns();
  const std::vector<catalog::Column> stamps{{engine::stored::kWrittenIn, catalog::kRowVersion},
                                            {engine::stored::kIdentity, catalog::kRowNumber}};
  for (const auto& column : concatenated(table.columns, stamps)) {
    if ((column.id > 0 && !column.is_hidden()) || !find_name(wanted_metadata_, column.name))
      continue;
    columns.push_back(column);
    hidden_from_star_.push_back({table.name, column.name});
  }
  const storage::Reading reading(table.id, storage::ids_of(columns));
  sql::Query rows = *plan::to_query(storage::rows_at(catalog(), reading, version));
  if (rows.kind != sql::QueryKind::Select)
    rows = *sql::select(plan::references(reading.columns), sql::subquery(sql::share(rows)));
  sql::Exprs values = rows.items;
  for (size_t i = 0; i < columns.size(); ++i)
    rows.items[i] = sql::aliased(values[i], columns[i].name);
  TableRef result{.kind = TableKind::Stored,
                  .query = sql::share(rows),
                  .alias = table.name,
                  .table = table.id,
                  .stored_columns = reading.stored_columns};
  if (table.kind != Kind::DynamicTable || !find_name(wanted_metadata_, kIsFrozen))
    return as_read(table, result);

  prepared_.is_momentary = true;
  hidden_from_star_.push_back({table.name, kIsFrozen});
  const sql::ExprPtr frozen = sql::parse_expr(
      {table.dynamic().frozen_where.empty() ? "false" : table.dynamic().frozen_where},
      table.definition.dialect);
  const sql::QueryPtr marked =
      sql::select({sql::star(), sql::aliased(sql::same(frozen, sql::boolean(true)), kIsFrozen)},
                  sql::share(result));
  return translated_table(inside(table, kNoOffset).resolve_and_translate(marked), table.name);
}

TableRef Resolver::view(const catalog::Object& view, Offset use) {
  Resolver inner = inside(view, use);
  try {
    sql::QueryPtr rows = with_owners_rights(view, [&] {
      return inner.resolve_and_translate(
          sql::parse_query({view.definition.text}, view.definition.dialect));
    });
    reads_json_ = reads_json_ || inner.reads_json_;
    const Strings names =
        mapped(view.view().declared_columns, [](const Field& field) { return field.name; });
    if (!names.empty()) rows = sql::select({sql::star()}, sql::subquery(rows, "_view", names));
    return view.has_rows() ? translated_table(rows, view.name)
                           : with_policies(view, translated_table(rows, view.name));
  } catch (const Error& error) {
    if (view.access.is_secure && !rights().owns(view))
      throw invalid("the secure view " + view.name + " cannot be read", "Its owner gets the cause.",
                    use);
    throw error.within("in view " + catalog().display_name(view.id)).at(use);
  }
}

// A materialized view's query, with the names and the types of its stored columns.
TableRef Resolver::recomputed(const catalog::Object& object, Offset use) {
  const Fields fields = object.visible_fields();
  TableRef rows = view(object, use);
  if (transaction_.connection().describe(rows.query).size() != fields.size())
    throw invalid(fmt::format("the columns of {} have changed with its sources", object.name),
                  fmt::format("Run REFRESH MATERIALIZED VIEW {}.", object.name), use);
  rows.column_aliases = mapped(fields, std::mem_fn(&Field::name));
  const sql::Exprs items = mapped(fields, [](const Field& field) {
    return sql::aliased(sql::cast(sql::name(field.name), field.type), field.name);
  });
  return with_policies(
      object, translated_table(sql::select(items, sql::share(std::move(rows))), object.name));
}

TableRef Resolver::function(const TableRef& node) {
  const sql::Expr& call = *node.function;
  if (const catalog::ObjectPtr function = find_function(call)) {
    const auto overloads = catalog().overloads_of(*function);
    if (std::ranges::any_of(overloads,
                            [](const auto& any) { return any->routine().returns_table; }))
      return table_function(*function, node.function);
  }
  if (rights().find(catalog(), {concatenated(call.path, {call.text})}, Kind::Procedure, path_))
    throw unsupported("a procedure cannot be read in FROM",
                      "CALL it, and read its rows with RESULT_SCAN.", node.offset);
  if (sql::is_call(call, "complete_task_graphs current_task_graphs serverless_task_history"))
    throw unsupported(upper(call.text) + " is not supported", "Use TASK_HISTORY.", node.offset);
  if (sql::is_call(call, kVersionedChanges) && environment_.is_subscription)
    return subscribed(call);
  if (environment_.is_confined)
    require_harmless_table(call, rights(), environment_.feed, node.offset);
  if (sql::is_call(call, kSessionTables)) {
    untracked("it reads " + call.text + "()");
    reads_json_ = true;
    return translated_table(session_for(call).rows_of(call), call.text);
  }
  if (sql::is_call(call, sql::marker::kVersioned)) return versioned(call);
  if (sql::is_call(call, "table_changes")) return table_changes(call);
  if (sql::is_call(call, kBoundary) && call.args.size() == 1 &&
      call.args[0]->kind == ExprKind::Name) {
    return named({call.args[0]->path, call.args[0]->offset});
  }
  for (const auto rows_of : {task_function, audit_function}) {
    const sql::QueryPtr rows = rows_of(transaction_, call, environment_);
    if (!rows) continue;
    untracked("it reads " + call.text + "()");
    reads_json_ = true;
    return translated_table(with_visible_history(rows, rights()), call.text);
  }
  if (sql::is_call(call, "checkpoint force_checkpoint"))
    throw invalid("a query cannot checkpoint", "Use the CHECKPOINT statement.", node.offset);
  TableRef result = *Rewriter::table(sql::share(node));
  if (lower(call.text).starts_with("read_") || sql::is_call(call, "glob parquet_scan sniff_csv"))
    result.function = with_paths_in(environment_.folder, result.function);
  if (!sql::is_call(call,
                    "range generate_series unnest flatten json_each json_tree explode "
                    "split_to_table strtok_split_to_table generator"))
    untracked("it reads " + call.text + "(), whose changes are not tracked");
  reads_json_ = reads_json_ || call.text.find("json") != std::string::npos;
  if (sql::QueryPtr history = history_function(transaction_, call, environment_))
    return translated_table(with_visible_history(history, rights()), call.text);
  return result;
}

// Each column gets a SELECT of its own, as it has its own dialect and may read an earlier one.
TableRef Resolver::with_virtual_columns(const catalog::Object& table, TableRef rows) {
  if (table.table().virtual_columns.empty()) return rows;
  const std::string alias = std::exchange(rows.alias, table.name);
  rows.translated = true;
  for (const auto& column : table.table().virtual_columns) {
    const catalog::Definition& definition = column.expression;
    Environment environment = Environment::of(definition);
    environment.is_given_json = reads_json_;
    environment.reader = environment_.reader;
    prepared_.expansions.push_back(definition.text);
    const sql::ExprPtr value =
        sql::cast(sql::parse_expr({definition.text}, definition.dialect), column.type);
    rows = translated_table(
        Resolver(transaction_, environment, prepared_, expanding_)
            .resolve_and_translate(
                sql::select({sql::star(), sql::aliased(value, column.name)}, sql::share(rows))),
        table.name);
    reads_json_ = reads_json_ || column.type.is_json();
  }
  sql::Exprs items;
  sql::StarOptions others;
  for (const auto& column : table.shown_columns()) {
    items.push_back(sql::name(column.name));
    others.exclude.push_back({column.name});
  }
  items.push_back(sql::share(
      sql::Expr{.kind = ExprKind::Star, .star = std::make_shared<const sql::StarOptions>(others)}));
  return translated_table(sql::select(items, sql::share(std::move(rows))), alias);
}

}  // namespace ingot::query
