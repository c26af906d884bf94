#include "server/http/studio_api.h"

#include "access/visibility.h"
#include "base/ranges.h"
#include "checks/checks.h"
#include "query/access.h"
#include "query/system_views.h"
#include "refresh/inspect/explain.h"
#include "sql/parse.h"
#include "sql/print.h"
#include "sql/script.h"

namespace ingot::server {
namespace {

using catalog::Kind;
using catalog::ObjectId;
using sql::name;

constexpr size_t kRowsSent = 1000;
constexpr int64_t kSampleRows = 100;
constexpr int64_t kRefreshesSent = 300;

Json result_json(session::Rows& result) {
  Json rows = Json::array();
  for (auto batch = result.values.next_rows(); !batch.empty() && rows.size() <= kRowsSent;
       batch = result.values.next_rows()) {
    for (size_t i = 0; i < batch.size() && rows.size() <= kRowsSent; ++i)
      rows.push_back(
          mapped(batch[i], [](const duck::Cell& cell) { return cell ? Json(*cell) : Json(); }));
  }
  const bool is_cut = rows.size() > kRowsSent;
  if (is_cut) rows.erase(kRowsSent);
  return {{"columns", mapped(result.fields,
                             [](const Field& field) {
                               return Json{{"name", field.name},
                                           {"type", field.type.name()},
                                           {"isNumber", field.type.is_number()}};
                             })},
          {"rows", rows},
          {"isCut", is_cut}};
}

std::string layer_of(const catalog::Catalog& catalog, const catalog::Object& table) {
  const Strings words = split(lower(catalog.schema_of(table.id).name), '_');
  for (const char* layer : {"gold", "silver", "bronze"}) {
    if (contains(words, layer)) return layer;
  }
  return table.kind == Kind::Table ? "bronze" : "";
}

std::string revision_of(const catalog::Catalog& catalog, const catalog::Object& table) {
  const catalog::ObjectPtr quarantine = catalog.child(table.parent, table.name + "_quarantine");
  return std::to_string(catalog.epoch()) + "." + std::to_string(catalog.state(table.id).version) +
         "." + std::to_string(quarantine ? catalog.state(quarantine->id).version : 0);
}

std::string text_of(const catalog::Object& object) {
  return object.dynamic().statement.empty() || !object.dynamic().contract.empty()
             ? object.definition.text
             : object.dynamic().statement;
}

sql::QueryPtr first_rows(sql::Query query) {
  query.limit = sql::integer(kSampleRows);
  return sql::share(std::move(query));
}

session::SessionOptions collecting(Strings& diagnostics, session::SessionOptions options) {
  options.listener = [&diagnostics](const sql::Diagnostic& diagnostic) {
    diagnostics.push_back(diagnostic.message +
                          (diagnostic.remedy.empty() ? "" : ". " + diagnostic.remedy));
  };
  return options;
}

}  // namespace

StudioApi::StudioApi(session::Instance& instance, const session::SessionOptions& login,
                     const Monitor& monitor)
    : instance_(instance),
      monitor_(monitor),
      rights_(instance.warehouse.catalog(), login.actor),
      catalog_(std::make_shared<const catalog::Catalog>(
          access::visible_part(rights_, rights_.catalog()))),
      session_(instance, collecting(diagnostics_, login)) {}

Json StudioApi::graph() const {
  const auto graph = instance_.refresher.graph(rights_.catalog());
  const std::vector<session::Problem> problems = monitor_.problems();
  const Time now = instance_.warehouse.now();
  const auto seconds = [](Duration duration) {
    return std::chrono::duration<double>(duration).count();
  };
  Json tables = Json::array();
  for (const auto& table :
       concatenated(catalog_->live(Kind::Table), catalog_->live(Kind::DynamicTable))) {
    const bool is_dynamic = table->kind == Kind::DynamicTable;
    const catalog::Progress progress = catalog_->progress(table->id);
    const auto problem = std::ranges::find_if(problems, [&](const session::Problem& found) {
      return found.object == table->id && found.kind != "suspended";
    });
    const bool is_suspended = is_dynamic && !query::suspension_of(*catalog_, table->id).empty();
    const auto quarantined = session::quarantined_beside(*catalog_, *table);
    const auto count = [](int64_t rows) { return rows < 0 ? Json() : Json(rows); };
    std::set<ObjectId> sources = is_dynamic ? graph->sources(table->id) : std::set<ObjectId>();
    std::erase_if(sources, [&](ObjectId id) { return !catalog_->is_live(id); });
    tables.push_back(
        {{"id", table->id},
         {"name", catalog_->display_name(table->id)},
         {"isDynamic", is_dynamic},
         {"isContract", !table->dynamic().contract.empty()},
         {"layer", layer_of(*catalog_, *table)},
         {"rows", count(catalog_->state(table->id).rows())},
         {"revision", revision_of(*catalog_, *table)},
         {"target", query::target_lag_of(*table)},
         {"targetSeconds", seconds(table->dynamic().schedule.period)},
         {"lagSeconds",
          progress.data_timestamp ? Json(seconds(now - *progress.data_timestamp)) : Json()},
         {"state", is_suspended                ? "suspended"
                   : problem == problems.end() ? "ok"
                                               : problem->kind},
         {"problem", problem == problems.end() || !rights_.acts_for(table->definition)
                         ? ""
                         : problem->message},
         {"quarantined", count(quarantined.value_or(-1))},
         {"sources", sources}});
  }
  return {{"warehouse", split(instance_.warehouse.options().path, '/').back()}, {"tables", tables}};
}

Json StudioApi::definitions() const {
  Json found = Json::array();
  for (const auto& [id, object] : catalog_->objects()) {
    if (!catalog_->is_live(id) || object->session != 0 || object->kind == Kind::Schema ||
        object->parent == 0)
      continue;
    const std::string columns = join(mapped(object->shown_columns(),
                                            [](const catalog::Column& column) {
                                              return column.name + " " + column.type.name();
                                            }),
                                     "\n");
    found.push_back({{"id", id},
                     {"name", catalog_->display_name(id)},
                     {"kind", to_string(object->kind)},
                     {"hasPage", object->has_rows()},
                     {"text", object->kind == Kind::Table ? columns : text_of(*object)}});
  }
  return found;
}

catalog::ObjectPtr StudioApi::table_numbered(ObjectId id) const {
  if (!catalog_->is_live(id) || !catalog_->get(id).has_rows())
    throw invalid("this table no longer exists");
  return catalog_->find(id);
}

sql::Name StudioApi::name_of(const catalog::Object& table) const {
  return {{catalog_->database_of(table.id).name, catalog_->schema_of(table.id).name, table.name}};
}

Json StudioApi::rows_of(const sql::QueryPtr& query) {
  try {
    std::optional<session::Rows> rows =
        session_.execute(session::parse(sql::print(query).text(), sql::Dialect::DuckDB));
    return rows ? result_json(*rows) : Json();
  } catch (const Error& error) {
    return {{"error", error.message()}};
  }
}

Json StudioApi::refreshes_of(storage::Transaction& transaction, ObjectId id) const {
  static const sql::QueryPtr recent = sql::parse_query({R"(
    SELECT json_object('end', epoch(start_time) + duration_ms / 1000, 'dataTime', epoch(data_timestamp), 'state', state, 'action', refresh_action,
                       'milliseconds', duration_ms, 'inserted', rows_inserted, 'deleted', rows_deleted, 'note', coalesce(error, reason, ''))::VARCHAR
    FROM _ingot.refresh_history ORDER BY refresh_id DESC)"},
                                                       sql::Dialect::DuckDB);
  sql::Query query = *recent;
  query.where = sql::equal(name("table_id"), sql::integer(id));
  query.limit = sql::integer(kRefreshesSent);
  return mapped(transaction.run(query::with_visible_history(sql::share(query), rights_)).all_rows(),
                [](const duck::Row& row) { return Json::parse(row[0].value_or("")); });
}

void StudioApi::add_plan(const catalog::Object& table, Json& page) {
  try {
    storage::Transaction transaction(session_.connection());
    page["warnings"] = mapped(
        checks::check_definition(transaction, instance_.refresher, table.id),
        [](const checks::Finding& finding) { return finding.message + ". " + finding.remedy; });
    page["stages"] = refresh::explain(transaction, table);
  } catch (const Error& error) {
    page["warnings"].push_back(error.message());
  }
}

Json StudioApi::table(ObjectId id) {
  const catalog::ObjectPtr table = table_numbered(id);
  Json page{{"definition", text_of(*table)},
            {"comment", table->comment},
            {"warnings", Json::array()},
            {"stages", Json::array()},
            {"versions", Json::array()},
            {"columns", mapped(table->shown_columns(),
                               [](const catalog::Column& column) {
                                 return Json{{"name", column.name},
                                             {"type", column.type.name()},
                                             {"comment", column.comment}};
                               })},
            {"sample",
             rows_of(first_rows(*sql::select({sql::star()}, sql::table(name_of(*table).parts))))}};
  if (table->kind == Kind::DynamicTable && rights_.is_admin()) add_plan(*table, page);
  storage::Transaction transaction(session_.connection());
  page["refreshes"] = refreshes_of(transaction, id);
  // CREATE OR REPLACE makes a new table, so earlier definitions are found by its name.
  for (const auto& [other, object] : catalog_->objects()) {
    if (object->kind != Kind::DynamicTable || object->parent != table->parent ||
        !same_name(object->name, table->name) || !rights_.owns(*object))
      continue;
    for (const auto& [time, revision] : transaction.journal().revisions(other)) {
      if (page["versions"].empty() || page["versions"].back()["text"] != text_of(revision))
        page["versions"].push_back(
            {{"time", format_time(time).substr(0, 19)}, {"text", text_of(revision)}});
    }
  }
  return page;
}

Json StudioApi::quarantine(ObjectId id, const std::string& reason) {
  const catalog::ObjectPtr table = table_numbered(id);
  sql::Name beside = name_of(*table);
  beside.parts.back() += "_quarantine";
  const sql::TablePtr rows = sql::table(beside.parts);
  // A malformed line's reason has its own details after the colon.
  sql::Query reasons = *sql::parse_query({R"(
    SELECT CASE WHEN starts_with(reason, 'Malformed line') THEN 'Malformed line' ELSE reason END AS reason, count(*) AS "rows" GROUP BY ALL ORDER BY 2 DESC, 1)"},
                                         sql::Dialect::DuckDB);
  reasons.from = sql::subquery(sql::select(
      {sql::aliased(sql::call("unnest", {name("_lakelogic_errors")}), "reason")}, rows));
  const sql::ExprPtr has_reason = sql::call(
      "contains", {sql::call("array_to_string", {name("_lakelogic_errors"), sql::string("\n")}),
                   sql::string(reason)});
  return {{"reasons", rows_of(sql::share(reasons))},
          {"rows", rows_of(first_rows(
                       *sql::select({sql::star()}, rows, reason.empty() ? nullptr : has_reason)))}};
}

void StudioApi::act(ObjectId id, const std::string& action) {
  const sql::Name table = name_of(*table_numbered(id));
  if (!is_one_of(action, "refresh suspend resume")) throw invalid("there is no such action");
  if (action == "refresh")
    return static_cast<void>(session_.execute({"", {sql::Refresh{.tables = {table}}}}));
  session_.execute({"",
                    {sql::Alter{Kind::DynamicTable,
                                table,
                                false,
                                {action == "suspend" ? sql::alter::Action(sql::alter::Suspend{})
                                                     : sql::alter::Resume{}}}}});
}

Json StudioApi::run(const std::string& text) {
  sql::Script script;
  script.append(text);
  script.close();
  Json results = Json::array();
  while (const auto statement = script.next(session_.state().dialect())) {
    const Stopwatch watch;
    Json& result = results.emplace_back(Json::object());
    try {
      if (std::optional<session::Rows> rows = session_.execute(statement->text))
        result = result_json(*rows);
    } catch (const Error& error) {
      result = {
          {"error", "Line " +
                        std::to_string(statement->line +
                                       std::ranges::count(
                                           session_.statement_text().substr(
                                               0, static_cast<size_t>(std::max(0, error.offset()))),
                                           '\n')) +
                        ": " + error.message()},
          {"hint", error.hint()}};
    }
    if (result.contains("error") && session_.in_transaction())
      diagnostics_.emplace_back("The transaction has been rolled back, with all that it had done.");
    result["remarks"] = std::exchange(diagnostics_, {});
    result["milliseconds"] = watch.milliseconds();
    if (result.contains("error")) return results;
  }
  if (session_.in_transaction())
    results.push_back({{"error", "The transaction was still open, and has been rolled back."},
                       {"hint", "End the script with COMMIT."}});
  return results;
}

}  // namespace ingot::server
