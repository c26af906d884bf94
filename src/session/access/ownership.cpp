#include <fmt/format.h>

#include "access/editor.h"
#include "access/privileges.h"
#include "access/visibility.h"
#include "base/ranges.h"
#include "session/access/access.h"
#include "sql/dialects/rule.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

using EditorWork = std::function<void(access::Editor&)>;

access::Editor editor_over(Context& context, const access::Rights& rights,
                           const catalog::Catalog& catalog) {
  return {rights, catalog, [&context](const sql::Diagnostic& said) { context.say(said); },
          context.options.project};
}

void edit_access(Context& context, const EditorWork& work) {
  const catalog::Catalog& catalog = context.catalog();
  const access::Rights rights = context.rights();
  access::Editor editor = editor_over(context, rights, catalog);
  work(editor);
  editor.save(context.transaction);
}

// A dry run finds the objects to lock, so that the statement can wait for their writers.
void lock_and_edit_access(Context& context, const EditorWork& work) {
  const storage::CatalogPtr latest = context.transaction.peek();
  const access::Rights rights = context.rights();
  access::Editor trial(rights, *latest, [](const sql::Diagnostic& /*said*/) {});
  work(trial);
  for (const Object& object : trial.changed()) context.transaction.lock(object.id);
  context.lock_names();
  edit_access(context, work);
}

}  // namespace

void run(Context& context, const sql::Grant& grant) {
  lock_and_edit_access(context,
                       [&](access::Editor& editor) { editor.apply(grant, context.state.path()); });
}

void run(Context& context, const sql::Attach& attach) {
  lock_and_edit_access(context,
                       [&](access::Editor& editor) { editor.apply(attach, context.state.path()); });
}

void attach(Context& context, ObjectId target, const std::vector<sql::Attachment>& changes) {
  if (!changes.empty())
    edit_access(context, [&](access::Editor& editor) {
      editor.attach(target, changes, context.state.path());
    });
}

void prepare_access(Context& context, Creation& creation) {
  catalog::Access& access = creation.object.access;
  access.owner = context.rights().creator();
  access.is_secure = creation.statement.is_secure;
  if (creation.existing && creation.statement.copies_grants) {
    access.grants = creation.existing->access.grants;
    if (creation.existing->access.attachments.size() > creation.statement.all_attachments().size())
      context.warn({creation.object.name +
                    " keeps its grants, but not its policies and tags; attach them again"});
  } else {
    access::apply_future_grants(context.catalog(), creation.object);
  }
}

void complete_access(Context& context, const Creation& creation, ObjectId id) {
  Object object = context.catalog().get(id);
  if (creation.existing && creation.existing->id == id &&
      object.access != creation.existing->access) {
    object.access = creation.existing->access;
    object.access.is_secure = creation.statement.is_secure;
    context.transaction.edit({id, object});
  }
  attach(context, id, creation.statement.all_attachments());
}

void prepare_drop(Context& context, const Object& object) {
  if (object.id < 0)
    throw invalid(object.name + " belongs to the system, and cannot be dropped or replaced");
  if (sql::is_principal(object.kind)) {
    if (object.id == context.rights().creator() && !context.state.actor.is_owner())
      throw invalid("a session cannot drop its own " + to_string(object.kind),
                    "USE another role first.");
    if (object.id == context.state.actor.role) context.state.actor.role = 0;
    edit_access(context, [&](access::Editor& editor) {
      if (const int64_t count = editor.inherit_from(object.id))
        context.notice(fmt::format("{} of {} now belong to {}", counted(count, "object"),
                                   object.name, context.rights().role_name()));
    });
  }
  if (!sql::is_policy(object.kind) && object.access.attachments.empty()) return;
  for (const auto& [id, holder] : context.catalog().objects()) {
    if (context.catalog().is_live(id) &&
        std::ranges::count(holder->access.attachments, object.id, &catalog::Attachment::object) > 0)
      throw invalid(fmt::format("the {} {} is in use", to_string(object.kind), object.name),
                    "Take it off first; sys.policy_references lists where it is.");
  }
}

bool skip_with_warning(Context& context, Kind kind, const sql::Name& name, const char* fault) {
  if (!context.state.actor.is_owner() ||
      (!sql::is_principal(kind) && !sql::is_policy(kind) && kind != Kind::Tag &&
       (kind != Kind::Connection || context.transaction.peek()->find(name, kind, 0))))
    return false;
  context.say({sql::Diagnostic::Level::Warning,
               fmt::format("{} {} {}, so this statement has no effect", to_string(kind),
                           name.text(), fault),
               name.offset});
  return true;
}

void require_own_name(Context& context, const Object& function) {
  if (function.kind != Kind::Function || function.session != 0 || context.rights().is_admin())
    return;
  const std::string name = lower(function.name);
  sql::Query known =
      *sql::parse_query({"SELECT count(*) FROM duckdb_functions()"}, sql::Dialect::DuckDB);
  known.where = sql::equal(sql::name("function_name"), sql::string(name));
  if (name.starts_with('_') || contains(name, '$') || name.starts_with("current_") ||
      sql::dialects::snowflake_rules().reserved_names().contains(name) ||
      sql::dialects::snowflake_rules().has_rules_for(name) ||
      sql::dialects::singdata_rules().reserved_names().contains(name) ||
      context.connection.local().run(sql::share(known)).count() > 0)
    context.rights().require_admin("give a function the built-in name " + function.name);
}

std::vector<refresh::Refreshed> visible_successes(Context& context,
                                                  std::vector<refresh::Refreshed> results) {
  const storage::CatalogPtr latest = context.instance.warehouse.catalog();
  const access::Rights rights(latest, context.state.actor);
  if (rights.is_admin()) {
    refresh::require_success(*latest, results);
    return results;
  }
  for (auto& [record, error] : results) {
    const ObjectPtr table = latest->find(record.table);
    if (table && rights.acts_for(table->definition)) continue;
    record.reason.clear();
    if (error)
      error = Error(error->kind(), "only its owner gets the cause").with(error->condition());
  }
  const catalog::Catalog visible = access::visible_part(rights, *latest);
  refresh::require_success(visible, results);
  return filtered(results, [&](const refresh::Refreshed& result) {
    return visible.is_live(result.record.table);
  });
}

}  // namespace ingot::session
