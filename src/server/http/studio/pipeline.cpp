#include <filesystem>
#include "access/secrets.h"
#include "base/ranges.h"
#include "catalog/tasks.h"
#include "ingest/sources/source.h"
#include "lineage/columns.h"
#include "query/system_views.h"
#include "server/http/studio_api.h"

namespace ingot::server::studio {
namespace {

using catalog::Kind;
using catalog::Object;

/// What each task reads and writes. Finding that binds its statements, so it is kept for an epoch.
struct TaskEdges {
  std::mutex mutex;
  int64_t epoch = 0;
  std::map<ObjectId, lineage::ColumnEdges> of_task;
};

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Json count_or_null(int64_t rows) { return rows < 0 ? Json() : Json(rows); }

/// Builds the JSON of the pipeline graph, from the objects that the login may see.
class GraphWriter {
 public:
  explicit GraphWriter(StudioRequest& request)
      : request_(request),
        catalog_(request.catalog),
        graph_(request.instance.refresher.graph(request.rights.catalog())) {
    for (auto& problem : request.monitor.problems()) {
      if (catalog_.is_live(problem.object)) problems_.emplace(problem.object, std::move(problem));
    }
  }

  Json write() {
    Json others = Json::array();
    for (const auto& pipe : catalog_.live(Kind::Pipe)) others.push_back(pipe_of(*pipe));
    for (const auto& task : catalog_.live(Kind::Task)) others.push_back(task_of(*task));
    const auto tables =
        mapped(concatenated(catalog_.live(Kind::Table), catalog_.live(Kind::DynamicTable)),
               [&](const catalog::ObjectPtr& table) { return table_of(*table); });
    return {{"warehouse", split(request_.instance.warehouse.options().path, '/').back()},
            {"warehouseKey",
             stable_hash(std::filesystem::absolute(request_.instance.warehouse.options().path)
                             .lexically_normal()
                             .string())},
            {"user", request_.rights.user_name()},
            {"role", request_.rights.role_name()},
            {"epoch", request_.rights.catalog().epoch()},
            {"tables", tables},
            {"others", others},
            {"running", running()}};
  }

 private:
  std::set<ObjectId> seen(std::set<ObjectId> ids) const {
    std::erase_if(ids, [&](ObjectId id) { return !catalog_.is_live(id); });
    return ids;
  }

  // A problem's message may quote a row, so not every login gets it. A table's suspension comes
  // from the catalog and not the monitor, so that it shows as soon as a user suspends it.
  Json node_of(const Object& object, const char* kind) const {
    Json problems = Json::array();
    const bool may_know = object.kind == Kind::Table ? request_.rights.owns(object)
                                                     : request_.rights.acts_for(object.definition);
    for (auto [at, end] = problems_.equal_range(object.id); at != end; ++at) {
      if (at->second.kind != "suspended" || object.kind == Kind::Task)
        problems.push_back(
            {{"kind", at->second.kind}, {"message", may_know ? at->second.message : ""}});
    }
    const bool is_suspended = suspended_.contains(object.id);
    if (is_suspended)
      problems.push_back({{"kind", "suspended"}, {"message", suspended_.at(object.id)}});
    return {{"id", object.id},
            {"name", catalog_.display_name(object.id)},
            {"kind", kind},
            {"comment", object.comment},
            {"problems", problems},
            {"state", is_suspended       ? "suspended"
                      : problems.empty() ? "ok"
                                         : problems[0]["kind"].get<std::string>()},
            {"problem", problems.empty() ? "" : problems[0]["message"].get<std::string>()}};
  }

  // Why each table is suspended, by itself or by a table that it reads.
  std::map<ObjectId, std::string> suspensions() const {
    constexpr const char* kReasons[] = {"", "suspended by a user",
                                        "suspended after repeated failures",
                                        "suspended, as it is a clone"};
    const catalog::Catalog& whole = request_.rights.catalog();
    std::map<ObjectId, std::string> found;
    std::map<ObjectId, ObjectId> origins;
    for (const ObjectId id : graph_->order()) {
      const auto own = static_cast<size_t>(whole.progress(id).suspension);
      if (own != 0) origins[id] = id;
      for (const ObjectId source : graph_->upstream(id)) {
        if (origins.contains(source)) origins.emplace(id, origins.at(source));
      }
      if (!origins.contains(id)) continue;
      const ObjectId origin = whole.reported_as(origins.at(id));
      found[id] = origin == id
                      ? kReasons[static_cast<size_t>(whole.progress(origins.at(id)).suspension)]
                      : "suspended upstream, at " + catalog_.display_name(origin);
    }
    return found;
  }

  std::string layer_of(const Object& table) const {
    const Strings words = split(lower(catalog_.schema_of(table.id).name), '_');
    for (const char* layer : {"gold", "silver", "bronze"}) {
      if (contains(words, layer)) return layer;
    }
    return table.kind == Kind::Table ? "bronze" : "";
  }

  // Changed rows that the table, or a step of its contract, has yet to take.
  int64_t pending_rows(ObjectId table) const {
    const catalog::Catalog& whole = request_.rights.catalog();
    int64_t rows = 0;
    for (const auto& [id, read] : whole.progress(table).frontier) {
      if (!whole.is_live(id)) continue;
      const catalog::TableState now = whole.state(id);
      if (whole.get(id).is_internal_to_contract()) rows += pending_rows(id);
      if (catalog_.is_live(id) && catalog_.state(id).rows() >= 0)
        rows += std::max(now.inserted - read.inserted, now.deleted - read.deleted);
    }
    return rows;
  }

  Json table_of(const Object& table) const {
    const bool is_dynamic = table.kind == Kind::DynamicTable;
    const std::string& contract = table.dynamic().contract;
    const catalog::ObjectPtr quarantine = catalog_.child(table.parent, table.name + "_quarantine");
    const std::optional<Time> refreshed = catalog_.progress(table.id).data_timestamp;
    const bool is_step = !contract.empty() && !same_name(contract, table.name) &&
                         (table.is_internal_to_contract() || table.dynamic().task.empty());
    Json node = node_of(table, is_step ? (table.is_internal_to_contract() ? "step" : "quarantine")
                               : same_name(contract, table.name) ? "contract"
                               : is_dynamic                      ? "dynamic table"
                                                                 : "table");
    node.update(
        {{"isDynamic", is_dynamic},
         {"isContract", !contract.empty()},
         {"layer", layer_of(table)},
         {"rows", count_or_null(catalog_.state(table.id).rows())},
         {"revision", fmt::format("{}.{}.{}", request_.rights.catalog().epoch(),
                                  catalog_.state(table.id).version,
                                  quarantine ? catalog_.state(quarantine->id).version : 0)},
         {"lastRefresh", catalog_.last_logged(table.id)},
         {"target", query::target_lag_of(table)},
         {"targetSeconds", seconds_in(table.dynamic().schedule.period)},
         {"lagSeconds",
          refreshed ? Json(seconds_in(request_.instance.warehouse.now() - *refreshed)) : Json()},
         {"pending", is_dynamic ? pending_rows(table.id) : 0},
         {"quarantined", count_or_null(session::quarantined_beside(catalog_, table).value_or(-1))},
         {"sources", seen(is_dynamic ? graph_->sources(table.id) : std::set<ObjectId>())},
         {"reads",
          seen(is_dynamic ? session::reported_sources(request_.rights.catalog(), *graph_, table.id)
                          : std::set<ObjectId>())}});
    return node;
  }

  static std::string source_of(const sql::Statement& body) {
    if (const auto* copy = std::get_if<sql::CopyInto>(&body.action)) {
      const sql::FileSource& files = copy->files.source;
      return files.volume.parts.empty() ? files.path : "@" + files.volume.text() + "/" + files.path;
    }
    const auto* live = std::get_if<sql::LiveSource>(&body.action);
    if (!live) return "";
    return live->kind == sql::LiveSource::Kind::Topic ? "Kafka: " + live->option("TOPIC")
                                                      : "PostgreSQL " + live->connection.text();
  }

  Json pipe_of(const Object& pipe) const {
    const sql::Statement body =
        sql::parse_statement({pipe.definition.text}, pipe.definition.dialect);
    std::set<ObjectId> writes;
    for (const auto& table : pipe.pipe().live_source ? ingest::tables_filled_by(catalog_, pipe.id)
                                                     : std::vector<catalog::ObjectPtr>())
      writes.insert(table->id);
    const auto* copy = std::get_if<sql::CopyInto>(&body.action);
    if (const auto table =
            copy ? catalog_.find(copy->table, Kind::Table, pipe.definition.path()) : nullptr)
      writes.insert(table->id);
    Json node = node_of(pipe, "pipe");
    node.update({{"source", source_of(body)},
                 {"isPaused", pipe.pipe().is_paused},
                 {"reads", Json::array()},
                 {"writes", seen(writes)}});
    return node;
  }

  lineage::ColumnEdges edges_of(ObjectId task) {
    auto& known = request_.instance.warehouse.shared<TaskEdges>();
    const catalog::Catalog& whole = request_.rights.catalog();
    const std::scoped_lock lock(known.mutex);
    if (std::exchange(known.epoch, whole.epoch()) != whole.epoch()) known.of_task.clear();
    const auto [edges, is_new] = known.of_task.try_emplace(task);
    if (is_new) try {
        storage::Transaction transaction(request_.session.connection());
        edges->second = lineage::edges_made_by(transaction, whole.get(task));
      } catch (const Error& error) {
        // A task that does not bind has no edges, and its runs report why.
        if (error.kind() == ErrorKind::Cancelled) throw;
      }
    return edges->second;
  }

  Json task_of(const Object& task) {
    const std::vector<ObjectId> predecessors =
        catalog::predecessors_of(request_.rights.catalog(), task);
    std::set<ObjectId> reads(predecessors.begin(), predecessors.end());
    std::set<ObjectId> writes;
    for (const lineage::ColumnEdge& edge : edges_of(task.id)) {
      writes.insert(edge.table);
      if (edge.source.object != edge.table) reads.insert(edge.source.object);
    }
    Json node = node_of(task, "task");
    node.update({{"schedule", task.task().schedule},
                 {"isPaused", !task.task().is_started()},
                 {"reads", seen(reads)},
                 {"writes", seen(writes)}});
    return node;
  }

  Json running() const {
    constexpr const char* kKinds[] = {"statement", "refresh", "load", "task"};
    const access::Rights& rights = request_.rights;
    Json all = Json::array();
    for (const auto& [id, work, milliseconds, status, is_cancelled] :
         request_.instance.warehouse.activities().running()) {
      const catalog::ObjectPtr object = rights.catalog().find(work.object);
      if (!rights.is_admin() &&
          (object ? !rights.has(*object, "MONITOR OPERATE") : work.user != rights.actor().user))
        continue;
      all.push_back({{"id", id},
                     {"kind", kKinds[static_cast<int>(work.kind)]},
                     {"object", object ? rights.catalog().reported_as(object->id) : 0},
                     {"text", object ? ""
                                     : access::without_secrets(work.text.substr(0, 1000),
                                                               sql::Dialect::Snowflake)},
                     {"milliseconds", milliseconds},
                     {"isCancelling", is_cancelled}});
    }
    return all;
  }

  StudioRequest& request_;
  const catalog::Catalog& catalog_;
  std::shared_ptr<const refresh::Graph> graph_;
  std::multimap<ObjectId, session::Problem> problems_;
  std::map<ObjectId, std::string> suspended_ = suspensions();
};

}  // namespace

Json graph(StudioRequest& request) { return GraphWriter(request).write(); }

}  // namespace ingot::server::studio
