#include "base/ranges.h"
#include "exchange/task.h"
#include "query/dependencies.h"
#include "query/write/write.h"
#include "query/write/write_query.h"
#include "refresh/compile/evolution.h"
#include "refresh/nodes/cloning.h"
#include "refresh/nodes/results.h"
#include "session/access/access.h"
#include "session/ddl/creation.h"
#include "session/ddl/findings.h"
#include "session/ddl/incompatible_change.h"
#include "session/ddl/options.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "storage/clones.h"
#include "storage/tables.h"

namespace ingot::session {
namespace {

using catalog::Initialization;
using catalog::RefreshMode;

bool is_singdata_form(const Context& context, const sql::Create& create) {
  if (create.is_materialized_view || create.external) return false;
  return has_singdata_clauses(create) ||
         (context.dialect == sql::Dialect::Singdata && !find_option(create.options, "TARGET_LAG"));
}

/// Runs one CREATE DYNAMIC TABLE.
class DynamicTableCreator {
 public:
  DynamicTableCreator(Context& context, Creation& creation)
      : context_(context),
        transaction_(context.transaction),
        creation_(creation),
        statement_(creation.statement),
        table_(creation.object) {}

  void create() {
    read_statement();
    // Singdata's OR REPLACE keeps the rows until the next refresh, as Snowflake's OR ALTER does.
    const bool keeps_rows =
        creation_.existing && (statement_.if_exists == sql::IfExists::Alter ||
                               table_.dynamic().initialization == Initialization::Empty);
    if (keeps_rows) take_over(*creation_.existing);
    creation_.commit_name(context_);
    require_no_cycle(context_, statement_.name.offset);
    shape_table(keeps_rows);
    keeps_rows ? refill_emptied_column() : fill();
    if (!context_.options.is_rehearsal && !context_.options.only_defines)
      report_findings(context_, table_.id, statement_.name.offset);
  }

 private:
  void read_statement() {
    table_.definition = context_.definition(statement_.body.text, table_.parent);
    table_.edit_dynamic().statement = trim(context_.text);
    if (is_singdata_form(context_, statement_))
      table_.edit_dynamic().initialization = Initialization::Empty;
    apply_options(context_, table_, statement_.options, Occasion::Create);
    take_contract_parts();
    if (statement_.external) take_external_source(*statement_.external);
    if (statement_.is_materialized_view) make_materialized_view();
    const bool says_other_mode =
        table_.dynamic().mode != RefreshMode::Auto && table_.dynamic().mode != RefreshMode::Custom;
    if (statement_.body_is_dml ? says_other_mode : table_.dynamic().mode == RefreshMode::Custom) {
      throw invalid("REFRESH USING and REFRESH_MODE = CUSTOM_INCREMENTAL go together", {},
                    find_option(statement_.options, "REFRESH_MODE")->offset);
    }
    if (statement_.body_is_dml) {
      table_.edit_dynamic().mode = RefreshMode::Custom;
      query::parse_write(statement_.body, context_.dialect);
      if (statement_.columns.empty())
        throw invalid("REFRESH USING needs a list of columns with their types", {},
                      statement_.name.offset);
      if (const auto* frozen = find_option(statement_.options, "FROZEN_WHERE"))
        throw invalid("REFRESH USING excludes FROZEN WHERE", {}, frozen->offset);
    } else {
      sql::parse_query(statement_.body, context_.dialect);
    }
    // Bound before the name is taken, as a table is often backfilled from the one that it replaces.
    if (const auto* backfill = find_option(statement_.options, "BACKFILL_FROM")) {
      backfill_ = context_.prepare(sql::select(
          {sql::star()},
          sql::parse_table(backfill->value.value_or(sql::Fragment()), context_.dialect)));
    }
    for (const auto& definition : statement_.columns) {
      const bool is_typed = definition.type || statement_.body_is_dml;
      declared_.push_back(is_typed ? column_from(context_, table_.id, definition)
                                   : catalog::Column{.name = definition.name,
                                                     .not_null = definition.not_null,
                                                     .comment = definition.comment});
      table_.edit_dynamic().declared_columns.push_back({definition.name, declared_.back().type});
    }
  }

  void make_materialized_view() {
    if (statement_.body_is_dml || !table_.dynamic().frozen_where.empty())
      throw invalid("a materialized view always equals its query",
                    "For REFRESH USING or FROZEN WHERE, create a dynamic table.",
                    statement_.name.offset);
    table_.edit_dynamic().is_materialized_view = true;
    table_.edit_dynamic().initialization = Initialization::OnCreate;
  }

  void take_contract_parts() {
    const auto& [name, gate, task] = statement_.contract;
    if (!task.empty() && context_.options.is_confined) throw access::denied("start hooks");
    catalog::DynamicOptions& options = table_.edit_dynamic();
    std::tie(options.contract, options.gate, options.task) = std::tie(name, gate, task);
  }

  void take_external_source(const sql::ExternalSource& source) {
    if (context_.options.is_confined)
      throw access::denied("read the server's files or buckets", statement_.name.offset);
    if (!table_.dynamic().frozen_where.empty() || find_option(statement_.options, "BACKFILL_FROM"))
      throw invalid("an external table always equals its source",
                    "For FROZEN WHERE, create a dynamic table over it.", statement_.name.offset);
    table_.edit_dynamic().task =
        exchange::reading_task(source.format,
                               exchange::open_table_place(context_.state.folder, source.location))
            .dump();
  }

  void take_over(const Object& existing) {
    if ((existing.dynamic().mode == RefreshMode::Custom) != statement_.body_is_dml) {
      throw invalid("a table cannot change between AS and REFRESH USING and keep its rows",
                    "Drop it first.", statement_.name.offset);
    }
    if (const auto* backfill = find_option(statement_.options, "BACKFILL_FROM"))
      context_.notice("BACKFILL FROM applies only when the table is new", backfill->offset);
    table_.id = existing.id;
    table_.created = existing.created;
    table_.columns = existing.columns;
    auto& details = table_.edit<catalog::TableDetails>();
    details.last_column_id = existing.table().last_column_id;
    details.cloned_from = existing.table().cloned_from;
    if (statement_.if_exists == sql::IfExists::Alter)
      table_.edit_dynamic().initialization = existing.dynamic().initialization;
  }

  Fields compile_query() {
    const refresh::Compiled compiled =
        refresh::compile(transaction_, table_, statement_.body.offset);
    if (table_.dynamic().mode == RefreshMode::Incremental && !compiled.incremental) {
      throw invalid(fmt::format("{} cannot be refreshed incrementally: {}", statement_.name.text(),
                                compiled.full_reason),
                    "Use REFRESH_MODE = AUTO or FULL.",
                    find_option(statement_.options, "REFRESH_MODE")->offset);
    }
    context_.warn(compiled.warnings);
    table_.edit_dynamic().parameters = compiled.parameters;
    if (!compiled.parameters.empty() &&
        (statement_.is_materialized_view || !table_.dynamic().frozen_where.empty()))
      throw invalid("SESSION_CONFIGS excludes FROZEN WHERE and MATERIALIZED VIEW", {},
                    statement_.name.offset);
    catalog::Progress progress = context_.catalog().progress(table_.id);
    progress.full_reason = compiled.full_reason;
    transaction_.edit({table_.id, progress});
    return statement_.external ? external_fields()
                               : refresh::wanted_columns(table_, compiled.fields);
  }

  Fields external_fields() const {
    exchange::Json task = exchange::Json::parse(table_.dynamic().task);
    task["has_no_rows"] = true;
    return mapped(context_.connection.describe(exchange::run_task(transaction_, task).rows),
                  [](const Field& field) { return Field{field.name, field.type.storable()}; });
  }

  void shape_table(bool keeps_rows) {
    const Fields fields =
        statement_.body_is_dml ? table_.dynamic().declared_columns : compile_query();
    if (keeps_rows) {
      adopt(fields);
    } else {
      table_.columns = columns_from(fields);
      storage::create_storage(transaction_, table_);
    }
    for (auto column : declared_) {
      catalog::Column& stored =
          table_.columns[table_.find_column(column.name) - table_.columns.data()];
      std::tie(column.id, column.type, column.null_through) =
          std::tie(stored.id, stored.type, stored.null_through);
      stored = std::move(column);
    }
    set_primary_key(table_, statement_.primary_key, statement_.name.offset);
    if (const auto enabled = flag_option(statement_.options, "ROW_TIMESTAMP"))
      storage::set_row_timestamp(transaction_, table_, *enabled);
    transaction_.edit({table_.id, table_});
    if (const auto* frozen = find_option(statement_.options, "FROZEN_WHERE")) {
      query::stored_condition(transaction_, table_, frozen->value.value_or(sql::Fragment()),
                              context_.environment());
    }
    if (statement_.body_is_dml) bind_custom_body();
  }

  void adopt(const Fields& fields) {
    for (const auto& field : statement_.body_is_dml ? fields : Fields()) {
      const catalog::Column* present = table_.find_column(field.name);
      if (!present || present->type == field.type) continue;
      // A contract's observations may widen their types to follow its files.
      if (table_.dynamic().contract.empty() || !field.type.widens(present->type))
        throw IncompatibleChange("cannot change the type of " + field.name,
                                 "Use CREATE OR REPLACE.", statement_.name.offset);
      table_.columns[present - table_.columns.data()].type = field.type;
      storage::retype_column(transaction_, table_, *present);
    }
    const bool has_widened = !statement_.body_is_dml && change_types(fields);
    if (!refresh::adopt_columns(transaction_, table_, fields) && !has_widened) return;
    catalog::Progress progress = context_.catalog().progress(table_.id);
    progress.fingerprint = catalog::kNeedsRebuild;
    transaction_.edit({table_.id, progress});
  }

  // Widens the columns whose values fit their new types, and returns whether there were any. Any
  // other change of type replaces the column with an empty one. A contract's run refreshes its
  // tables itself.
  bool change_types(const Fields& fields) {
    if (context_.catalog().state(table_.id).rows() == 0 || !table_.dynamic().contract.empty())
      return false;
    bool has_widened = false;
    for (const auto& field : fields) {
      const catalog::Column* present = table_.find_column(field.name);
      if (!present || present->type == field.type) continue;
      if (field.type.widens(present->type)) {
        table_.columns[present - table_.columns.data()].type = field.type;
        storage::retype_column(transaction_, table_, *present);
        has_widened = true;
      } else if (!table_.dynamic().has_frozen_rows()) {
        emptied_column_ = field.name;
      } else {
        throw IncompatibleChange(
            fmt::format("cannot change the type of {} in the frozen rows", field.name),
            "Keep its type, or use CREATE OR REPLACE with BACKFILL FROM.", statement_.name.offset);
      }
    }
    return has_widened;
  }

  void refill_emptied_column() {
    if (emptied_column_.empty() || context_.options.only_defines || context_.options.is_rehearsal)
      return;
    refresh_now();
    context_.notice(fmt::format("{} is refreshed, as the values of {} do not fit its new type",
                                statement_.name.text(), emptied_column_),
                    statement_.name.offset);
  }

  std::set<ObjectId> bind_custom_body() {
    query::Environment environment = query::Environment::of(table_.definition);
    environment.self = table_.id;
    const sql::Write write = query::parse_write(statement_.body, context_.dialect);
    const query::BoundWrite bound(transaction_, table_.id, write, environment);
    if (!bound.prepared().streams.empty())
      throw invalid("a dynamic table cannot read a stream", "Read the stream's table with CHANGES.",
                    statement_.body.offset);
    context_.connection.describe(bound.prepared().query);
    context_.connection.engine().require_supported(bound.prepared().query);
    return bound.prepared().changed_tables;
  }

  void fill() {
    const sql::Option* backfill = find_option(statement_.options, "BACKFILL_FROM");
    const sql::Option* start = find_option(statement_.options, "START_AT");
    if (start && !(backfill && statement_.body_is_dml))
      throw invalid("START AT needs BACKFILL FROM and REFRESH USING", {}, start->offset);
    if (backfill) copy_rows(*backfill);
    if (backfill && statement_.body_is_dml) return follow_changes_from(start);
    if (table_.dynamic().initialization == Initialization::OnCreate &&
        !context_.options.only_defines && !statement_.says_no_data)
      context_.lease ? creation_.fill_beside_other_ddl(context_, [&] { refresh_now(); })
                     : refresh_now();
    if (statement_.is_materialized_view)
      context_.state.rows_affected = context_.catalog().state(table_.id).rows();
  }

  void copy_rows(const sql::Option& backfill) {
    if (!statement_.body_is_dml && table_.dynamic().frozen_where.empty()) {
      throw invalid("BACKFILL FROM copies the frozen rows, and this table has no FROZEN WHERE", {},
                    backfill.offset);
    }
    sql::QueryPtr rows = backfill_.query;
    const std::vector<catalog::Column> columns = table_.visible_columns();
    if (context_.connection.describe(rows).size() != columns.size())
      throw invalid("BACKFILL FROM needs a table with the same number of columns", {},
                    backfill.offset);
    sql::Exprs typed = mapped(columns, [](const catalog::Column& column) {
      return sql::aliased(sql::cast(sql::name(engine::stored_name(column.id)), column.type),
                          engine::stored_name(column.id));
    });
    rows = sql::select(typed, sql::subquery(rows, "_backfill",
                                            mapped(storage::ids_of(columns), engine::stored_name)));
    rows = sql::select({sql::star()}, sql::subquery(rows),
                       refresh::frozen_condition(transaction_, table_, transaction_.time()));
    storage::Writer(transaction_, table_.id, "BACKFILL").insert(query::as_rows(rows, columns));
    catalog::Progress progress = context_.catalog().progress(table_.id);
    progress.former_inputs = backfill_.tables;
    transaction_.edit({table_.id, progress});
  }

  void follow_changes_from(const sql::Option* start) {
    catalog::Progress progress{.former_inputs = backfill_.tables,
                               .data_timestamp = transaction_.time(),
                               .last_attempt = transaction_.time()};
    for (const ObjectId source : bind_custom_body()) {
      progress.frontier[source] = transaction_.committed_state(source);
      if (!start) continue;
      const sql::ExprPtr point = sql::parse_expr(
          {"_at(" + start->value.value_or(sql::Fragment()).text + ")"}, context_.dialect);
      progress.frontier[source] = query::state_at(transaction_, context_.catalog().get(source),
                                                  *point, context_.environment());
    }
    transaction_.edit({table_.id, progress});
  }

  void refresh_now() {
    using Registry = engine::ActivityRegistry;
    storage::Warehouse& warehouse = context_.instance.warehouse;
    refresh::Run run{transaction_, context_.instance.refresher.cache(), context_.lease.get(),
                     warehouse.new_refresh_id()};
    // Other statements know the table by the id of the one that it replaces.
    std::optional<Registry::Registration> listed;
    if (creation_.existing || table_.dynamic().timeout > Duration::zero())
      listed.emplace(
          warehouse.activities(), context_.connection.activity(),
          Registry::Work{Registry::Kind::Refresh,
                         creation_.existing ? creation_.existing->id : table_.id, context_.state.id,
                         table_.definition.text, table_.dynamic().timeout});
    context_.connection.activity().report("Filling " + statement_.name.text(), 0, 1);
    run.can_retry = false;
    try {
      refresh::refresh_one(run, table_.id, refresh::Trigger::Creation);
    } catch (const Error& error) {
      throw error.within(fmt::format("refresh of {} failed", statement_.name.text()))
          .at(statement_.name.offset);
    }
    // If the table has read a version that this transaction wrote, later writes would join that
    // version unseen, so the next refresh must rebuild.
    catalog::Progress progress = context_.catalog().progress(table_.id);
    const auto is_open = [&](const auto& input) {
      return storage::is_uncommitted(transaction_, input.first, input.second.version);
    };
    if (std::ranges::none_of(progress.frontier, is_open)) return;
    if (statement_.body_is_dml)
      throw invalid(fmt::format("this transaction has written a table whose CHANGES {} reads",
                                statement_.name.text()),
                    "COMMIT first.", statement_.name.offset);
    refresh::require_rebuild(transaction_, table_.id);
  }

  Context& context_;
  storage::Transaction& transaction_;
  Creation& creation_;
  const sql::Create& statement_;
  Object& table_;
  std::vector<catalog::Column> declared_;
  query::Prepared backfill_;
  /// A column that has lost its values to a change of type.
  std::string emptied_column_;
};

void clone(Context& context, Creation& creation) {
  const query::TablePoint source = copy_table(context, creation);
  if (source.table->kind != Kind::DynamicTable)
    throw invalid(source.table->name + " is not a dynamic table", "Use CREATE TABLE ... CLONE.",
                  creation.statement.source.offset);
  if (source.state && source.table->dynamic().mode == RefreshMode::Custom) {
    throw unsupported("a REFRESH USING table cannot be cloned at an earlier time",
                      "Use BACKFILL FROM with START AT.", creation.statement.source.offset);
  }
  refresh::continue_in_clone(context.transaction, source.table->id, creation.object.id, {});
  if (source.state || creation.statement.copy == sql::Create::Copy::Columns)
    refresh::require_rebuild(context.transaction, creation.object.id);
  require_no_cycle(context, creation.statement.name.offset);
}

// The dynamic tables that the new one reads, and those to refresh for it.
storage::Lease::Tables sources_of(Context& context, const sql::Create& create,
                                  const catalog::Catalog& catalog, const refresh::Graph& graph) {
  const ObjectPtr existing = catalog.find(create.name, create.kind, context.state.schema);
  if (existing && create.if_exists != sql::IfExists::Replace) return {};
  create.body_is_dml ? static_cast<void>(query::parse_write(create.body, context.dialect))
                     : static_cast<void>(sql::parse_query(create.body, context.dialect));
  Object table{
      .kind = Kind::DynamicTable,
      .definition = context.definition(
          create.body.text, catalog.parent_for(create.name, create.kind, context.state.schema))};
  if (create.body_is_dml) table.edit_dynamic().mode = RefreshMode::Custom;
  storage::Lease::Tables tables;
  for (const ObjectId id : query::dependencies_of(catalog, table).tables) {
    if (catalog.get(id).kind != Kind::DynamicTable) continue;
    tables.read.insert(id);
    if (!catalog.get(id).dynamic().schedule.is_disabled()) tables.written.push_back(id);
  }
  tables.written = graph.with_ancestors(tables.written);
  // If the new table reads the one that it replaces, the statement is about to fail with a cycle.
  return existing && contains(tables.written, existing->id) ? storage::Lease::Tables() : tables;
}

}  // namespace

void create_dynamic_table(Context& context, Creation& creation) {
  if (creation.statement.copy != sql::Create::Copy::Nothing) return clone(context, creation);
  DynamicTableCreator(context, creation).create();
}

void refresh_sources_of(Context& context, const sql::Create& create) {
  const sql::Option* initialize = find_option(create.options, "INITIALIZE");
  const sql::Option* scheduler = find_option(create.options, "SCHEDULER");
  const auto says = [](const sql::Option* option, const char* value) {
    return option && option->value && same_name(option->value->text, value);
  };
  if (context.in_explicit_transaction || create.body.empty() || is_singdata_form(context, create) ||
      says(initialize, "ON_SCHEDULE"))
    return;
  refresh::Refresher& refresher = context.instance.refresher;
  const refresh::LeasedTables sources =
      refresher.lease(context.instance.warehouse,
                      [&](const catalog::Catalog& catalog, const refresh::Graph& graph) {
                        storage::Lease::Tables tables = sources_of(context, create, catalog, graph);
                        if (says(scheduler, "DISABLE")) tables.written.clear();
                        return tables;
                      });
  context.lease = sources.lease;
  visible_successes(context,
                    refresher.refresh(context.connection, sources, refresh::Trigger::Creation));
  sources.lease->await_all(context.connection.activity());
  context.connection.use_time_zone(context.state.time_zone);
}

}  // namespace ingot::session
