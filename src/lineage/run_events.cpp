#include "lineage/run_events.h"

#include <random>

#include "access/rights.h"
#include "base/ranges.h"
#include "catalog/journal.h"
#include "query/dependencies.h"

namespace ingot::lineage {
namespace {

using catalog::ObjectId;
using Json = nlohmann::json;

constexpr const char* kProducer = "urn:ingot";

Json facet(const char* version, const std::string& name, Json members) {
  members["_producer"] = kProducer;
  members["_schemaURL"] =
      fmt::format("https://openlineage.io/spec/facets/{}/{}.json#/$defs/{}", version, name, name);
  return members;
}

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-a{:03x}-{:04x}{:08x}", random(), random() & 0xFFFFU,
                     random() & 0xFFFU, random() & 0xFFFU, random() & 0xFFFFU, random());
}

std::string iso_time(Time time) { return replace_all(format_time(time), " ", "T") + "+00:00"; }

std::string full_name(const catalog::Catalog& catalog, ObjectId id) {
  return join({catalog.database_of(id).name, catalog.schema_of(id).name, catalog.get(id).name},
              ".");
}

Json dataset(const catalog::Catalog& catalog, ObjectId id, const std::string& space) {
  const auto fields = mapped(catalog.get(id).visible_columns(), [](const catalog::Column& column) {
    return Json{{"name", column.name}, {"type", column.type.name()}};
  });
  return {{"namespace", space},
          {"name", full_name(catalog, id)},
          {"facets", {{"schema", facet("1-1-1", "SchemaDatasetFacet", {{"fields", fields}})}}}};
}

// A contract's own tables, its quarantine among them, are steps of one job.
void collect_inputs(const catalog::Catalog& catalog, const catalog::Object& table,
                    std::set<ObjectId>& inputs) {
  for (const ObjectId id : query::dependencies_of(catalog, table).tables) {
    const catalog::Object& source = catalog.get(id);
    const bool is_step = !table.dynamic().contract.empty() && source.parent == table.parent &&
                         source.dynamic().contract == table.dynamic().contract;
    is_step ? collect_inputs(catalog, source, inputs) : static_cast<void>(inputs.insert(id));
  }
}

Json column_lineage(const catalog::Catalog& catalog, const ColumnEdges& edges,
                    const std::string& space) {
  Json fields = Json::object();
  for (const ColumnEdge& edge : edges) {
    if (catalog.find(edge.source.object))
      fields[edge.column]["inputFields"].push_back(
          {{"namespace", space},
           {"name", full_name(catalog, edge.source.object)},
           {"field", edge.source.name}});
  }
  return facet("1-2-0", "ColumnLineageDatasetFacet", {{"fields", fields}});
}

Json assertions(const std::vector<duck::Row>& quality) {
  const Strings columns = split(catalog::kQualityColumns, ' ');
  const auto rules = mapped(quality, [&](const duck::Row& row) {
    const auto cell = [&](const char* name) {
      return row.at(find_name(columns, name).value_or(0)).value_or("");
    };
    return Json{{"assertion", cell("rule").empty() ? cell("kind") : cell("rule")},
                {"success", cell("passed") == "true"}};
  });
  return facet("1-0-1", "DataQualityAssertionsDatasetFacet", {{"assertions", rules}});
}

}  // namespace

catalog::ObjectPtr reported_table(const catalog::Catalog& catalog,
                                  const catalog::RefreshRecord& record) {
  catalog::ObjectPtr table = catalog.is_live(record.table) ? catalog.find(record.table) : nullptr;
  if (!table || (record.action == catalog::RefreshAction::NoData && record.quality.empty()) ||
      record.state == catalog::RefreshState::UpstreamFailed ||
      record.state == catalog::RefreshState::Skipped)
    return nullptr;
  if (!table->is_internal_to_contract()) return table;
  return record.succeeded() && record.quality.empty()
             ? nullptr
             : catalog.child(table->parent, table->dynamic().contract);
}

// An error's text may quote a row, so it is not sent.
std::vector<Json> run_events(const catalog::Catalog& catalog, const catalog::RefreshRecord& record,
                             const ColumnEdges& edges, const std::string& space) {
  const catalog::ObjectPtr table = reported_table(catalog, record);
  std::set<ObjectId> inputs;
  collect_inputs(catalog, *table, inputs);
  Json start{{"eventType", "START"},
             {"eventTime", iso_time(record.start_time)},
             {"producer", kProducer},
             {"schemaURL", "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"},
             {"run", {{"runId", new_run_id()}}},
             {"job", {{"namespace", space}, {"name", full_name(catalog, table->id)}}},
             {"inputs", mapped(inputs, [&](ObjectId id) { return dataset(catalog, id, space); })},
             {"outputs", Json::array({dataset(catalog, table->id, space)})}};
  Json end = start;
  end["eventType"] = record.succeeded()                                 ? "COMPLETE"
                     : record.state == catalog::RefreshState::Cancelled ? "ABORT"
                                                                        : "FAIL";
  end["eventTime"] = iso_time(record.start_time +
                              std::chrono::microseconds(std::llround(record.duration_ms * 1000)));
  Json& output = end["outputs"][0];
  output["facets"]["columnLineage"] = column_lineage(catalog, edges, space);
  if (record.succeeded() && table->id == record.table)
    output["outputFacets"]["outputStatistics"] =
        facet("1-0-2", "OutputStatisticsOutputDatasetFacet", {{"rowCount", record.rows_inserted}});
  // The standard has assertions only for inputs, so the table that was checked is one too.
  if (!record.quality.empty()) {
    Json checked = dataset(catalog, table->id, space);
    checked["inputFacets"]["dataQualityAssertions"] = assertions(record.quality);
    end["inputs"].push_back(checked);
  }
  return {start, end};
}

}  // namespace ingot::lineage
