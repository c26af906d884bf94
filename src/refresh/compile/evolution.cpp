#include "refresh/compile/evolution.h"

#include "base/ranges.h"
#include "refresh/compile/reuse.h"
#include "sql/build.h"
#include "storage/tables.h"
#include "storage/versions.h"

namespace ingot::refresh {
namespace {

constexpr std::string_view kKey = " key";

std::string describe(const Carried& column, const Field& field) {
  return column.name() + " " + field.type.name() + std::string(column.is_key ? kKey : "");
}

// A new column needs no rebuild if it is NULL in every source row that the table already reflects.
bool was_all_null(const catalog::Catalog& catalog, const Carried& column,
                  const catalog::Frontier& frontier) {
  return std::ranges::all_of(column.origins, [&](const Origin& origin) {
    const auto& columns = catalog.get(origin.table).columns;
    return origin.column > 0 &&
           std::ranges::find(columns, origin.column, &catalog::Column::id)->null_through >=
               frontier.at(origin.table).version;
  });
}

}  // namespace

Fields wanted_columns(const catalog::Object& table, const Fields& query_fields) {
  Fields wanted = table.dynamic().declared_columns;
  if (wanted.empty()) return query_fields;
  if (wanted.size() != query_fields.size()) {
    throw invalid(fmt::format("{} lists {}, and its query returns {}", table.name,
                              counted(std::ssize(wanted), "column"), query_fields.size()),
                  "Make the column list and the query agree.");
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!wanted[i].type.is_known()) wanted[i].type = query_fields[i].type;
  }
  return wanted;
}

bool adopt_columns(Transaction& transaction, catalog::Object& table, const Fields& wanted) {
  if (table.visible_fields() == wanted) return false;
  const catalog::Object before = table;
  table.columns.clear();
  for (const auto& field : wanted) {
    const catalog::Column* existing = before.find_column(field.name);
    if (!existing || existing->type != field.type || table.find_column(field.name)) {
      storage::add_column(transaction, table, {.name = field.name, .type = field.type});
    } else {
      table.columns.emplace_back(*existing).name = field.name;
    }
  }
  if (const auto* stamp = before.find_column(catalog::kRowTimestamp))
    table.columns.push_back(*stamp);
  return true;
}

std::map<std::string, std::string> carried_sources(const Compiled& compiled) {
  std::map<std::string, std::string> sources;
  if (!compiled.incremental) return sources;
  const IncrementalPlan& plan = *compiled.incremental;
  for (size_t i = 0; i < plan.positions.size(); ++i) {
    const Field& field = compiled.fields[plan.positions[i]];
    const auto origin = plan.carried.find(plan.whole->columns[i]);
    if (origin != plan.carried.end()) sources[field.name] = describe(origin->second, field);
  }
  return sources;
}

bool is_from_earlier_release(const catalog::Progress& progress) {
  return progress.data_timestamp && progress.semantics_version < catalog::kSemanticsVersion;
}

std::string reason_to_reinitialize(const catalog::Catalog& catalog, const catalog::Object& table,
                                   const Compiled& compiled, const catalog::Progress& progress) {
  for (const ObjectId input : compiled.inputs) {
    if (!progress.frontier.contains(input))
      return "its source " + catalog.display_name(input) + " is new or has been replaced";
    if (compiled.incremental &&
        progress.frontier.at(input).version < catalog.horizon(input).version) {
      return "the changes of " + catalog.display_name(input) +
             " since its last refresh have expired";
    }
  }
  if (progress.fingerprint == catalog::kNeedsRebuild)
    return "its columns have changed, or it was restored, cloned or made in a transaction that "
           "wrote its sources";
  if (is_from_earlier_release(progress)) return "";
  if (progress.fingerprint == catalog::kCloned && compiled.incremental &&
      has_rows_of(catalog, table, *compiled.incremental))
    return "";
  if (compiled.fingerprint != progress.fingerprint)
    return "its definition, or a column, view or function that it uses, has changed";
  if (!compiled.incremental) return "";
  const auto carried = carried_sources(compiled);
  for (const auto& [name, description] : progress.carried) {
    if (description.ends_with(kKey) && !carried.contains(name))
      return "it has lost the column " + name + ", which told its rows apart";
  }
  const IncrementalPlan& plan = *compiled.incremental;
  for (size_t i = 0; i < plan.positions.size(); ++i) {
    const Field& field = compiled.fields[plan.positions[i]];
    const auto origin = plan.carried.find(plan.whole->columns[i]);
    if (origin == plan.carried.end()) continue;
    const auto known = progress.carried.find(field.name);
    const bool fits = known == progress.carried.end()
                          ? was_all_null(catalog, origin->second, progress.frontier)
                          : known->second == describe(origin->second, field);
    if (!fits) return "its column " + field.name + " has a new source or type";
  }
  return "";
}

void extend_stages(Transaction& transaction, ObjectId table, const IncrementalPlan& plan) {
  for (size_t index = 0; index < plan.staged.stages.size(); ++index) {
    const Strings name = engine::stage_table(table, index);
    const Strings present =
        mapped(transaction.connection().describe(sql::select({sql::star()}, sql::table(name))),
               [](const Field& field) { return field.name; });
    const plan::Columns& columns = plan.staged.stages[index].body->columns;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (contains(present, plan.stage_columns[index][i])) continue;
      transaction.run(sql::command::AddColumn{
          name, {plan.stage_columns[index][i], plan.staged.types.at(columns[i])}});
    }
  }
}

}  // namespace ingot::refresh
