#include "project/deploys/applied_contract.h"

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "contract/model/live_sources.h"
#include "contract/model/sources.h"
#include "exchange/task.h"
#include "sql/parse.h"

namespace ingot::project {
namespace {

namespace fs = std::filesystem;

std::string whole_path(const std::string& folder, const std::string& path) {
  if (is_url(path)) return path.ends_with('/') ? path : path + "/";
  std::error_code unreadable;
  return fs::weakly_canonical(fs::absolute(in_folder(folder, path)), unreadable) / "";
}

bool has_stem(const std::string& table, const std::string& stem) {
  return lower(table).starts_with(lower(stem) + "_") && lower(table).ends_with("_raw");
}

}  // namespace

catalog::ObjectPtr AppliedContract::find(const Strings& object, Kind kind) const {
  const catalog::ObjectPtr home =
      catalog.child(catalog.database_of(checked->id).id, catalog::kPublic, Kind::Schema);
  return object.empty() || !home ? nullptr : catalog.find({object}, kind, home->id);
}

bool AppliedContract::has_columns(const std::vector<contract::ModelField>& fields) const {
  return std::ranges::all_of(fields, [&](const contract::ModelField& field) {
    return table->find_column(field.name) != nullptr;
  });
}

bool AppliedContract::has_most_of(const std::vector<contract::ModelField>& fields) const {
  const auto is_present = [&](const contract::ModelField& field) { return has_columns({field}); };
  return 2 * std::ranges::count_if(fields, is_present) > std::ssize(fields);
}

Strings AppliedContract::source_name() const {
  const sql::QueryPtr query = sql::parse_query({checked->definition.text}, sql::Dialect::DuckDB);
  const auto first = std::ranges::find_if(
      query->ctes, [](const sql::Cte& cte) { return cte.name.starts_with("_step_"); });
  return first == query->ctes.end() || !first->query->from ? Strings() : first->query->from->name;
}

catalog::ObjectPtr AppliedContract::source() const { return find(source_name(), Kind::Table); }

bool AppliedContract::loads(const Strings& bronze) const {
  if (bronze.size() != 2 || !same_name(bronze[0], "bronze") ||
      !(has_stem(bronze[1], name[1]) || has_stem(bronze[1], join(name, "_"))))
    return false;
  const catalog::ObjectPtr rows = find(bronze, Kind::Table);
  return rows && (!rows->dynamic().task.empty() || find(bronze, Kind::Pipe)) &&
         query::dependencies_of(catalog, *checked).tables.contains(rows->id);
}

bool AppliedContract::has_qualified_bronze() const {
  const auto is_own = [&](const catalog::ObjectPtr& rows) {
    return has_stem(rows->name, join(name, "_")) && loads({"bronze", rows->name});
  };
  return std::ranges::any_of(catalog.live(Kind::Table), is_own) ||
         std::ranges::any_of(catalog.live(Kind::DynamicTable), is_own);
}

bool AppliedContract::has_source_of(const Step& step) const {
  const contract::Contract& other = *step.contract;
  const catalog::ObjectPtr own = source();
  if (!own) return false;
  if (contract::names_table(other["source"]))
    return own == find(table_behind(other, other["source"]), Kind::Table);
  if (!loads_source()) return false;
  const std::string path = contract::path_of(other, other["source"]["path"].text(), step.folder);
  if (!own->dynamic().task.empty())
    return whole_path("", exchange::Json::parse(own->dynamic().task).value("path", "")) ==
           whole_path(step.folder, path);
  const catalog::Definition& pipe = find(source_name(), Kind::Pipe)->definition;
  const sql::Statement body = sql::parse_statement({pipe.text}, pipe.dialect);
  if (const auto* live = std::get_if<sql::LiveSource>(&body.action))
    return contract::reads_same_source(other, *live);
  const std::string loaded = std::get<sql::CopyInto>(body.action).files.source.path;
  // The project may have been moved.
  return whole_path(fs::exists(pipe.folder) ? pipe.folder : step.folder, loaded) ==
         whole_path(step.folder, path);
}

std::vector<AppliedContract> applied_contracts(const catalog::Catalog& catalog,
                                               const std::string& database) {
  std::vector<AppliedContract> found;
  for (const auto& object : catalog.live(Kind::DynamicTable)) {
    const std::string& table = object->dynamic().contract;
    if (table.empty() || !same_name(object->name, "_" + table + "_checked") ||
        !same_name(catalog.database_of(object->id).name, database))
      continue;
    found.push_back({catalog,
                     {catalog.schema_of(object->id).name, table},
                     object,
                     catalog.child(object->parent, table),
                     catalog.child(object->parent, "_" + table + "_kept")});
  }
  return found;
}

}  // namespace ingot::project
