#include "access/protection.h"
#include "access/visibility.h"
#include "base/ranges.h"
#include "lineage/trace/quarantined.h"
#include "plan/to_query.h"
#include "session/statements.h"
#include "sql/build.h"

namespace ingot::session {
namespace {

using lineage::Traced;

/// Runs one TRACE.
class TraceRun {
 public:
  TraceRun(Context& context, const sql::Trace& statement)
      : context_(context),
        statement_(statement),
        catalog_(context.catalog()),
        graph_(context.instance.refresher.graph(catalog_)),
        table_(readable(statement.table)) {
    request_.table = table_->id;
    if (!statement.where.empty())
      request_.condition = query::stored_condition(context.transaction, *table_, statement.where,
                                                   context.environment());
    collect_upstream(table_->id);
    request_.may_read = [this](ObjectId id) { return may_read(id); };
    request_.may_enter = [this](ObjectId id) {
      return may_read(id) && (!source_ || leads_to_source(id));
    };
  }

  sql::QueryPtr rows_of(const sql::Name& name) {
    source_ = readable(name);
    if (!upstream_.contains(source_->id))
      throw invalid(fmt::format("{} is not computed from {}", statement_.table.text(), name.text()),
                    "TRACE without TO lists the tables upstream.", name.offset);
    require_open_way();
    if (is_contracts_quarantine(*source_))
      return shown(
          trace_to_quarantine(context_.transaction, cache(), *graph_, request_, source_->id));
    auto found = lineage::trace(context_.transaction, cache(), *graph_, request_);
    for (const auto& [id, traced] : found) {
      if (traced.obstacle.empty() || id == source_->id) continue;
      const std::string message = stop_at(id, traced);
      if (!catalog_.get(id).dynamic().has_frozen_rows())
        throw unsupported(message, "Trace to that table instead.", name.offset);
      context_.warn({message});
    }
    return shown(found[source_->id]);
  }

  query::RowsBuilder counts() {
    auto found = lineage::trace(context_.transaction, cache(), *graph_, request_);
    std::set<ObjectId> unreached;
    query::RowsBuilder rows("schema_name name rows:BIGINT database_name detail");
    for (const ObjectId id : in_order()) {
      const Object& table = catalog_.get(id);
      const Traced& traced = found[id];
      const bool stops = !traced.obstacle.empty() && !table.dynamic().has_frozen_rows();
      if (!is_contracts_quarantine(table) && (stops || !may_read(id) || unreached.contains(id)))
        unreached.insert(sources_of(id).begin(), sources_of(id).end());
      if (!may_read(id)) continue;
      if (id == table_->id || table.is_internal_to_contract()) {
        if (!traced.obstacle.empty()) context_.warn({stop_at(id, traced)});
        continue;
      }
      const Count count = unreached.contains(id) ? Count{sql::null(), "the trace stops before it"}
                          : is_contracts_quarantine(table)
                              ? count_quarantined(id)
                              : Count{count_of(traced), traced.obstacle};
      const sql::Exprs path = query::path_of(catalog_, table);
      rows.add({path[1], path[2], count.rows, path[0], sql::text_or_null(count.detail)});
    }
    return rows;
  }

 private:
  struct Count {
    sql::ExprPtr rows;
    std::string detail;
  };

  static sql::ExprPtr count_of(const Traced& traced) {
    return sql::integer(traced.rows ? storage::row_count(traced.rows) : 0);
  }

  std::string stop_at(ObjectId id, const Traced& traced) const {
    return fmt::format("the trace stops at {}: {}", catalog_.display_name(id), traced.obstacle);
  }

  refresh::CompiledCache& cache() const { return context_.instance.refresher.cache(); }

  // A trace reveals values of every table on its path, so each must be readable without policies.
  bool may_read(ObjectId id) const {
    const access::Rights rights = context_.rights();
    return !rights.is_bound_by_policies() ||
           access::reads_whole(rights, catalog_.get(catalog_.reported_as(id)));
  }

  ObjectPtr readable(const sql::Name& name) const {
    ObjectPtr table = catalog_.get(name, Kind::Table, context_.state.path());
    if (!table->has_rows())
      throw invalid(
          fmt::format("{} is a {}, and holds no rows", name.text(), to_string(table->kind)),
          "Trace a table that it reads; sys.lineage lists them.", name.offset);
    if (!may_read(table->id))
      throw Error(ErrorKind::Denied,
                  fmt::format("permission denied: {} has policies, which TRACE would get around",
                              name.text()),
                  "The warehouse's owner can do it.");
    return table;
  }

  const std::set<ObjectId>& sources_of(ObjectId id) const {
    static const std::set<ObjectId> none;
    return catalog_.get(id).kind == Kind::DynamicTable && catalog_.get(id).session == 0
               ? graph_->sources(id)
               : none;
  }

  void collect_upstream(ObjectId id) {
    if (!upstream_.insert(id).second) return;
    for (const ObjectId source : sources_of(id)) collect_upstream(source);
  }

  bool leads_to_source(ObjectId id) {
    if (id == source_->id) return true;
    if (!leads_.contains(id)) {
      const bool leads = std::ranges::any_of(
          sources_of(id), [&](ObjectId source) { return leads_to_source(source); });
      leads_[id] = leads;
    }
    return leads_.at(id);
  }

  void require_open_way() {
    for (const ObjectId other : upstream_) {
      if (leads_to_source(other) && !may_read(other))
        throw Error(
            ErrorKind::Denied,
            "permission denied: TRACE needs all the rows and values of each table on its way",
            "The warehouse's owner can do it.");
    }
  }

  // Whether `table` is the quarantine of a contract upstream. One that is merely read as data is
  // traced like any other table.
  bool is_contracts_quarantine(const Object& table) const {
    const ObjectPtr contract = lineage::contract_of_quarantine(catalog_, table);
    return contract && table.id != table_->id && upstream_.contains(contract->id);
  }

  // Each table before those that it reads.
  std::vector<ObjectId> in_order() const {
    std::vector<ObjectId> order(graph_->order().rbegin(), graph_->order().rend());
    std::erase_if(order, [&](ObjectId id) { return !upstream_.contains(id); });
    return concatenated(order, filtered(std::vector(upstream_.begin(), upstream_.end()),
                                        [&](ObjectId id) { return !contains(order, id); }));
  }

  // A rejected row may well make a query fail, which must not end the statement's transaction.
  Count count_quarantined(ObjectId quarantine) const try {
    if (catalog_.state(quarantine).rows() == 0) return {sql::integer(0)};
    engine::Activity activity;
    const auto adoption = context_.connection.activity().adopt(activity);
    storage::Connection connection(context_.instance.warehouse, activity);
    connection.use_time_zone(context_.state.time_zone);
    storage::Transaction transaction(connection);
    if (transaction.catalog().epoch() != catalog_.epoch())
      throw unsupported("a definition has changed meanwhile");
    const Traced traced = trace_to_quarantine(transaction, cache(), *graph_, request_, quarantine);
    return {count_of(traced), "rejected rows that would have contributed"};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Internal) throw;
    return {sql::null(), "what its rows would have given is not known: " + error.message()};
  }

  // The rows go through the resolver, which applies the masks that hold even for the owner.
  sql::QueryPtr shown(const Traced& traced) const {
    context_.connection.use_time_zone(context_.state.time_zone);
    sql::Exprs items;
    sql::Ordering order;
    for (const auto& column : source_->written_columns()) {
      if (column.name == catalog::kLoadVersion) continue;
      const size_t position = source_->find_column(column.name) - source_->columns.data();
      items.push_back(sql::aliased(
          sql::cast(traced.rows ? sql::column(traced.rows->columns[position]) : sql::null(),
                    column.type),
          column.name));
      if (column.is_file_metadata()) order.push_back({sql::name(column.name)});
    }
    sql::Query rows = *sql::select(
        mapped(items, [](const sql::ExprPtr& item) { return sql::name(item->alias); }),
        sql::share(sql::TableRef{
            .kind = sql::TableKind::Stored,
            .query = traced.rows ? sql::select(items, sql::subquery(plan::to_query(traced.rows)))
                                 : sql::select(items, nullptr, sql::boolean(false)),
            .alias = source_->name,
            .table = source_->id}));
    rows.order = order;
    return context_.prepare(sql::share(std::move(rows))).query;
  }

  Context& context_;
  const sql::Trace& statement_;
  const catalog::Catalog& catalog_;
  std::shared_ptr<const refresh::Graph> graph_;
  ObjectPtr table_;
  /// The table after TO; null if there is none.
  ObjectPtr source_;
  lineage::TraceRequest request_;
  /// The table, and all that it is computed from.
  std::set<ObjectId> upstream_;
  std::map<ObjectId, bool> leads_;
};

}  // namespace

Rows run(Context& context, const sql::Trace& trace) {
  TraceRun run(context, trace);
  return trace.source ? context.rows_of(run.rows_of(*trace.source)) : context.rows_of(run.counts());
}

}  // namespace ingot::session
