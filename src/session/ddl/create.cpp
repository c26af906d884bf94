#include <utility>

#include "base/ranges.h"
#include "query/history/history.h"
#include "session/access/access.h"
#include "session/ddl/creation.h"
#include "session/ddl/findings.h"
#include "session/ddl/options.h"
#include "session/ddl/temporary.h"
#include "session/tasks/task_statements.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "storage/plain_views.h"

namespace ingot::session {
namespace {

using sql::IfExists;

// As in Snowflake, a new database becomes the current one, and so does a new schema in it. In the
// default database a new schema does not, as Singdata's and DuckDB's scripts expect.
void enter(Context& context, const Object& container) {
  if (context.dialect != sql::Dialect::Snowflake) return;
  const ObjectPtr schema =
      container.kind == Kind::Database
          ? context.catalog().child(container.id, catalog::kPublic, Kind::Schema)
          : context.catalog().find(container.id);
  if (schema && schema->parent != catalog::kDefaultDatabase) context.state.use_schema(schema->id);
}

void create_container(Context& context, Creation& creation) {
  Object& container = creation.object;
  const bool alters = creation.existing && creation.statement.if_exists == IfExists::Alter;
  if (alters) container.id = std::exchange(creation.existing, nullptr)->id;
  const bool clones = creation.statement.copy == sql::Create::Copy::Rows;
  if (clones && alters)
    throw invalid("CREATE OR ALTER cannot clone", "Use CREATE OR REPLACE.",
                  creation.statement.name.offset);
  if (clones) {
    clone_container(context, creation);
  } else {
    apply_options(context, container, creation.statement.options, Occasion::Create);
    creation.commit_name(context);
  }
  if (container.kind == Kind::Database && !alters && !clones) {
    const ObjectId id = context.instance.warehouse.new_object_id();
    context.transaction.edit({id, Object{.id = id,
                                         .kind = Kind::Schema,
                                         .parent = container.id,
                                         .name = catalog::kPublic,
                                         .created = container.created,
                                         .retention = container.retention,
                                         .extension = container.extension,
                                         .access = {container.access.owner}}});
  }
  enter(context, container);
}

void create_view(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  Object& view = creation.object;
  apply_options(context, view, statement.options, Occasion::Create);
  view.definition = context.definition(statement.body.text, view.parent);
  view.definition.session = view.session;
  query::Environment environment = query::Environment::of(view.definition);
  const query::Prepared prepared = query::prepare(
      context.transaction, sql::parse_query(statement.body, context.dialect), environment);
  context.warn(prepared.warnings);
  view.columns = columns_from(context.connection.describe(prepared.query));
  if (statement.columns.size() > view.columns.size())
    throw invalid("this lists more columns than the query returns", {},
                  statement.columns.back().offset);
  for (size_t i = 0; i < statement.columns.size(); ++i) {
    view.columns[i].name = statement.columns[i].name;
    view.columns[i].comment = statement.columns[i].comment;
    view.edit<catalog::ViewDetails>().declared_columns.push_back({statement.columns[i].name});
  }
  creation.commit_name(context);
  // Reading the view by its name detects a replacement that reads itself.
  if (creation.existing)
    query::prepare(context.transaction,
                   sql::select({sql::star()}, sql::table(statement.name.parts)),
                   {.dialect = context.dialect,
                    .schema = context.state.schema,
                    .actor = context.state.actor,
                    .session_key = view.session});
}

// A temporary object and a lasting one may have the same name.
ObjectPtr holder_of_name(Context& context, const catalog::Catalog& catalog,
                         const sql::Create& create) {
  const catalog::SessionKey session = session_of(context, create);
  ObjectPtr found = catalog.find(create.name, create.kind, {context.state.schema, {}, session});
  return found && found->session == session ? found : nullptr;
}

ObjectPtr replaceable(Context& context, const sql::Create& create) {
  ObjectPtr existing = holder_of_name(context, context.catalog(), create);
  if (!existing) return nullptr;
  if (existing->id < 0 && create.if_exists != IfExists::Skip && create.if_exists != IfExists::Fail)
    prepare_drop(context, *existing);
  if (existing->kind != create.kind || create.if_exists == IfExists::Fail) {
    throw invalid(
        fmt::format("{} {} already exists", to_string(existing->kind), create.name.text()),
        existing->kind == create.kind ? "Use CREATE OR REPLACE, or IF NOT EXISTS."
                                      : "Drop it first, or choose another name.",
        create.name.offset)
        .with(existing->kind == Kind::Schema ? Condition::DuplicateSchema
                                             : Condition::DuplicateObject);
  }
  if (create.if_exists != IfExists::Skip) context.transaction.lock(existing->id);
  return existing;
}

void require_schema(Context& context, const sql::Create& create) {
  const bool needs_one = create.name.parts.size() == 1 && create.kind != Kind::Schema &&
                         !sql::is_top_level(create.kind) &&
                         create.lifetime == sql::Lifetime::Permanent;
  if (needs_one && !context.state.follow_search_path(*context.transaction.peek()))
    throw invalid("no schema of the search_path exists",
                  "Create one, or write the schema in the name.", create.name.offset)
        .with(Condition::UndefinedSchema);
}

void lock_for(Context& context, const sql::Create& create) {
  if (create.if_exists == IfExists::Replace || create.if_exists == IfExists::Alter)
    context.lock_for_ddl(
        [&](const catalog::Catalog& catalog) { return holder_of_name(context, catalog, create); },
        create.kind,
        create.if_exists == IfExists::Replace ? "CREATE OR REPLACE" : "CREATE OR ALTER");
  // The history that a stream begins from must not be purged before the commit.
  create.kind == Kind::Stream || create.kind == Kind::Pipe
      ? context.transaction.lock(storage::kNames)
      : context.lock_names();
  if (context.in_explicit_transaction || create.body.empty() ||
      !catalog::TableDetails::belongs_to(create.kind))
    return;
  const storage::CatalogPtr latest = context.transaction.peek();
  if (const ObjectPtr schema = latest->find_parent(create.name, create.kind, context.state.schema))
    storage::create_plain_schema(context.connection, *latest, schema->id);
}

}  // namespace

void Creation::fill_beside_other_ddl(Context& context, const std::function<void()>& fill) const {
  if (context.in_explicit_transaction) return fill();
  storage::Transaction& transaction = context.transaction;
  storage::Warehouse& warehouse = context.instance.warehouse;
  const int64_t erasures = warehouse.erasures;
  transaction.unlock_names();
  fill();
  transaction.relock_names();
  if (warehouse.erasures != erasures)
    throw refresh::overtaken("rows that it read may have been erased");
  const storage::CatalogPtr latest = warehouse.catalog();
  if (latest->epoch() == transaction.snapshot().epoch()) return;
  const auto is_unchanged = [&](ObjectId id) {
    return latest->find(id) == transaction.snapshot().find(id);
  };
  if (latest->child(object.parent, object.name) != existing || !is_unchanged(object.parent) ||
      !is_unchanged(context.catalog().get(object.parent).parent))
    throw refresh::overtaken("another transaction has taken its name, or changed its schema");
  context.instance.refresher.graph(transaction.rebased());
}

void Creation::commit_name(Context& context) const {
  if (existing && existing->id != object.id) mark_dropped(context, *existing);
  if (existing && !existing->table().publication.path.empty() &&
      object.table().publication.path.empty())
    context.say({sql::Diagnostic::Level::Warning,
                 fmt::format("{} is no longer published to {}", object.name,
                             existing->table().publication.path),
                 statement.name.offset, "", "To go on, give it PUBLISH_TO again."});
  context.transaction.edit({object.id, object});
}

void require_no_cycle(Context& context, Offset offset) {
  try {
    context.instance.refresher.graph(context.catalog());
    catalog::require_valid_task_graphs(context.catalog());
  } catch (const Error& error) {
    throw error.at(offset);
  }
}

void run(Context& context, const sql::Create& create) {
  if (create.kind == Kind::Schema && catalog::is_reserved_schema(create.name.parts.back())) {
    throw invalid(fmt::format("the schema name {} belongs to Ingot", create.name.parts.back()),
                  "Choose another.", create.name.offset);
  }
  const auto is_renamed = [](const auto& column) { return !column.renamed_from.empty(); };
  if (context.options.project.empty() &&
      (!create.renamed_from.parts.empty() || std::ranges::any_of(create.columns, is_renamed)))
    context.say({sql::Diagnostic::Level::Warning, "RENAMED_FROM has an effect only in a project",
                 create.name.offset, "", "Use ingot run, or ALTER ... RENAME."});
  require_fitting_lifetime(context, create);
  require_schema(context, create);
  for (const auto& column : create.kind == Kind::Table && create.body.empty()
                                ? std::vector<sql::ColumnDefinition>()
                                : create.columns) {
    if (!column.expression.empty())
      throw invalid("only a table without a query can have a virtual column",
                    "Compute the column in the query.", column.offset);
  }
  if (create.kind == Kind::DynamicTable) refresh_sources_of(context, create);
  lock_for(context, create);
  if (create.if_exists == IfExists::Fail && holder_of_name(context, context.catalog(), create) &&
      skip_with_warning(context, create.kind, create.name, "already exists"))
    return;
  const ObjectPtr existing = replaceable(context, create);
  if (existing && create.if_exists == IfExists::Skip) {
    if (create.kind == Kind::Database || create.kind == Kind::Schema) enter(context, *existing);
    return;
  }
  const ObjectId parent =
      context.catalog().parent_for(create.name, create.kind, context.state.schema);
  Creation creation{create,
                    {context.instance.warehouse.new_object_id(), create.kind, parent,
                     create.name.parts.back(), "", context.transaction.time()},
                    existing};
  if (parent != 0) {
    creation.object.retention = context.catalog().get(parent).retention;
    creation.object.extension = context.catalog().get(parent).extension;
  }
  creation.object.session = session_of(context, create);
  if (creation.object.session != 0) {
    creation.object.retention = Duration::zero();
    creation.object.is_in_pg_temp =
        context.dialect == sql::Dialect::Postgres && create.name.parts.size() == 1;
  }
  prepare_access(context, creation);
  require_own_name(context, creation.object);
  const Creation planned = creation;
  switch (create.kind) {
    case Kind::Role:
    case Kind::User: create_principal(context, creation); break;
    case Kind::MaskingPolicy:
    case Kind::RowAccessPolicy: create_policy(context, creation); break;
    case Kind::Tag: create_tag(context, creation); break;
    case Kind::Account:
    case Kind::Database:
    case Kind::Schema: create_container(context, creation); break;
    case Kind::Table: create_table(context, creation); break;
    case Kind::DynamicTable: create_dynamic_table(context, creation); break;
    case Kind::View: create_view(context, creation); break;
    case Kind::Stream: create_stream(context, creation); break;
    case Kind::Volume:
    case Kind::FileFormat: create_file_object(context, creation); break;
    case Kind::Connection: create_connection(context, creation); break;
    case Kind::Pipe: create_pipe(context, creation); break;
    case Kind::Function:
    case Kind::Procedure: create_routine(context, creation); break;
    case Kind::Task: create_task(context, creation); break;
    case Kind::Sequence: create_sequence(context, creation); break;
  }
  const ObjectId id =
      context.catalog().is_live(planned.object.id) || !existing ? planned.object.id : existing->id;
  complete_access(context, planned, id);
  if (catalog::TableDetails::belongs_to(create.kind) && !create.body.empty() && !create.body_is_dml)
    report_exposures(context, context.catalog().get(id), create.body);
  if (create.lifetime == sql::Lifetime::Transaction) {
    Object dropped = context.catalog().get(creation.object.id);
    dropped.dropped = context.transaction.time();
    context.transaction.edit_at_commit({dropped.id, dropped});
  }
  if (create.kind == Kind::View || create.kind == Kind::Function)
    require_no_cycle(context, create.name.offset);
}

}  // namespace ingot::session
