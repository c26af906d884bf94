#include "base/ranges.h"
#include "catalog/routines.h"
#include "checks/checks.h"
#include "session/access/access.h"
#include "session/ddl/creation.h"
#include "session/ddl/options.h"
#include "session/tasks/task_statements.h"
#include "sql/build.h"
#include "storage/tables.h"
#include "storage/versions.h"

namespace ingot::session {
namespace {

using catalog::Column;
namespace alter = sql::alter;

/// Applies one action to a copy of the object.
struct Alterer {
  Context& context;
  Object& object;
  Offset offset;

  void require_kind(Kind kind, const std::string& what) const {
    if (object.kind == kind) return;
    throw invalid(fmt::format("{} is a {}, and only a {} can {}", object.name,
                              to_string(object.kind), to_string(kind), what),
                  object.kind == Kind::DynamicTable ? "Change its query with CREATE OR ALTER." : "",
                  offset);
  }

  // SQL that a login adds to a definition must not run with more rights than that login has.
  void limit_definition_rights() const {
    if (!context.rights().acts_for(object.definition)) object.definition.role = object.access.owner;
  }

  int64_t count_rows(const sql::ExprPtr& where) const {
    return context.transaction
        .run(sql::select({sql::call("count_star")},
                         storage::live_source(context.catalog(), object.id), where))
        .count();
  }

  void operator()(const alter::SetOptions& set) const {
    if (object.kind == Kind::Tag) return apply_tag_options(context, object, set.options);
    if (object.kind == Kind::Connection &&
        std::ranges::count(set.options, "COMMENT", &sql::Option::key) < std::ssize(set.options))
      throw unsupported("a connection's settings are changed together",
                        "Use CREATE OR ALTER CONNECTION.", offset);
    if (object.parent == 0 && object.kind != Kind::Database && object.kind != Kind::Connection)
      return apply_principal_options(context, object, set.options);
    if (find_option(set.options, "FROZEN_WHERE") || find_option(set.options, "CONFIG"))
      limit_definition_rights();
    apply_options(context, object, set.options, Occasion::Alter);
    apply_partitioning(context, object, set.options);
    // Makes the project's next run put its own options back.
    if (!object.deployed.signature.empty() && !context.options.only_defines &&
        object.kind != Kind::Pipe)
      object.deployed.signature = "altered";
    if (const auto enabled = flag_option(set.options, "ROW_TIMESTAMP"))
      storage::set_row_timestamp(context.transaction, object, *enabled);
    const sql::Option* frozen = find_option(set.options, "FROZEN_WHERE");
    if (!frozen || !frozen->value) return;
    if (object.dynamic().mode == catalog::RefreshMode::Custom)
      throw invalid("REFRESH USING excludes FROZEN WHERE", {}, frozen->offset);
    if (!object.dynamic().task.empty() && object.dynamic().contract.empty())
      throw invalid("an external table always equals its source",
                    "For FROZEN WHERE, create a dynamic table over it.", frozen->offset);
    query::stored_condition(context.transaction, object, *frozen->value, context.environment());
  }

  void operator()(const alter::Rename& rename) const {
    if (object.id <= catalog::kDefaultSchema)
      throw invalid(object.name + " cannot be renamed", {}, offset);
    if (rename.to.parts.size() > 1)
      object.parent = context.catalog().parent_for(rename.to, object.kind, context.state.schema);
    ObjectPtr taken =
        context.catalog().child(object.parent, rename.to.parts.back(), object.kind, object.session);
    if (taken && sql::is_routine(object.kind))
      taken = context.catalog().find({{taken->name}, kNoOffset, catalog::signature_of(object)},
                                     object.kind, {object.parent, {}, object.session});
    if ((taken && taken->id != object.id && taken->session == object.session) ||
        (object.kind == Kind::Schema && catalog::is_reserved_schema(rename.to.parts.back()))) {
      throw invalid(rename.to.text() + " already exists", "Choose another name.", rename.to.offset)
          .with(Condition::DuplicateObject);
    }
    for (const auto& user : object.kind == Kind::Role ? context.catalog().live(Kind::User)
                                                      : std::vector<ObjectPtr>()) {
      if (!same_name(user->principal().default_role, object.name)) continue;
      Object following = *user;
      following.edit<catalog::PrincipalDetails>().default_role = rename.to.parts.back();
      context.transaction.lock(user->id);
      context.transaction.edit({user->id, following});
    }
    object.name = rename.to.parts.back();
    require_own_name(context, object);
  }

  void operator()(const alter::Swap& swap) const {
    Object other = *context.lock(swap.with, object.kind);
    if (other.kind != object.kind || other.id == object.id || other.session != object.session ||
        std::min(other.id, object.id) <= catalog::kDefaultSchema) {
      throw invalid(fmt::format("{} cannot be swapped with {}", object.name, swap.with.text()),
                    fmt::format("Name another {}.", to_string(object.kind)), swap.with.offset);
    }
    std::swap(object.name, other.name);
    std::swap(object.parent, other.parent);
    context.transaction.edit({other.id, other});
  }

  void set_suspension(catalog::Suspension suspension) const {
    if (object.kind == Kind::Task) return set_task_suspension(context, object, suspension);
    require_kind(Kind::DynamicTable, "be suspended or resumed");
    catalog::Progress progress = context.catalog().progress(object.id);
    progress.suspension = suspension;
    progress.scheduled_failures = 0;
    if (suspension != catalog::Suspension::None) progress.suspended_on = context.transaction.time();
    context.transaction.edit({object.id, progress});
  }

  void operator()(const alter::Suspend& /*action*/) const {
    set_suspension(catalog::Suspension::ByUser);
  }
  void operator()(const alter::Resume& /*action*/) const {
    set_suspension(catalog::Suspension::None);
    if (object.kind != Kind::DynamicTable) return;
    resume_steps_of_contract();
    const auto graph = context.instance.refresher.graph(context.catalog());
    for (const ObjectId source : graph->with_ancestors({object.id})) {
      if (context.catalog().progress(source).suspension == catalog::Suspension::None) continue;
      const Object& suspended = context.catalog().get(context.catalog().reported_as(source));
      return context.notice(fmt::format("{} still waits for {}, which is suspended", object.name,
                                        context.rights().sees(suspended)
                                            ? context.catalog().display_name(suspended.id)
                                            : "a table upstream"),
                            offset);
    }
  }

  void resume_steps_of_contract() const {
    for (const auto& step : context.catalog().live(Kind::DynamicTable)) {
      catalog::Progress progress = context.catalog().progress(step->id);
      if (step->parent != object.parent || !same_name(step->dynamic().contract, object.name) ||
          progress.suspension == catalog::Suspension::None)
        continue;
      std::tie(progress.suspension, progress.scheduled_failures) =
          std::pair(catalog::Suspension::None, 0);
      context.transaction.lock(step->id);
      context.transaction.edit({step->id, progress});
    }
  }
  void operator()(const alter::Restart& restart) const {
    restart_sequence(context, object, restart.value);
  }
  void operator()(const alter::ChangePredecessors& change) const {
    change_predecessors(context, object, change);
  }
  void operator()(const alter::SetBody& set) const {
    limit_definition_rights();
    (sql::is_policy(object.kind) ? set_policy_body : set_task_body)(context, object, set.body);
  }
  void operator()(const alter::SetCondition& set) const {
    limit_definition_rights();
    set_task_condition(context, object, set.condition);
  }

  std::vector<catalog::VirtualColumn>& virtual_columns() const {
    return object.edit<catalog::TableDetails>().virtual_columns;
  }

  bool has_virtual(const std::string& name) const {
    return find_name(
               mapped(object.table().virtual_columns, std::mem_fn(&catalog::VirtualColumn::name)),
               name)
        .has_value();
  }

  void operator()(const sql::PrimaryKey& key) const {
    if (object.has_rows()) return set_primary_key(object, key, offset);
    context.notice(fmt::format("a primary key has no effect on a {}", to_string(object.kind)),
                   offset);
  }

  void operator()(const alter::AddColumn& add) const {
    require_kind(Kind::Table, "gain a column");
    if (add.if_not_exists && (object.find_column(add.column.name) || has_virtual(add.column.name)))
      return;
    if (!add.column.expression.empty())
      return add_virtual_column(context, object, add.column, object.visible_columns().back().id);
    add_user_column(context, object, column_from(context, object.id, add.column),
                    add.column.offset);
  }

  void operator()(const alter::DropColumn& drop) const {
    require_kind(Kind::Table, "lose a column");
    const auto is_named = [&](const auto& column) {
      return same_name(column.name, drop.column.parts.back());
    };
    if (std::erase_if(virtual_columns(), is_named) > 0) return;
    if (drop.if_exists && !object.find_column(drop.column.parts.back())) return;
    const int id = object.column(drop.column).id;
    detach_column(context, object, drop.column.parts.back());
    if (object.visible_columns().size() == 1)
      throw invalid("a table needs at least one column", "Drop the table.", drop.column.offset);
    const std::vector<int> ids = concatenated({0}, storage::ids_of(object.visible_columns()));
    for (auto& column : virtual_columns()) {
      if (column.follows == id) column.follows = *std::prev(std::ranges::find(ids, id));
    }
    std::erase_if(object.columns, [&](const Column& column) { return column.id == id; });
    if (contains(object.table().primary_key, id)) set_primary_key(object, {}, offset);
  }

  void operator()(const alter::ChangeColumn& change) const {
    Column& column = object.columns[&object.column(change.column) - object.columns.data()];
    if (change.comment) column.comment = *change.comment;
    if (change.name) rename(column, *change.name);
    if (!change.type && !change.not_null && !change.default_value && !change.identity) return;
    require_kind(Kind::Table, "change a column");
    const sql::ExprPtr value = sql::name(engine::stored_name(column.id));
    if (change.default_value) {
      set_default(context, column, *change.default_value);
      column.sequence.clear();
    }
    if (change.identity) set_identity(context, object.id, column, *change.identity);
    if (change.not_null == true && count_rows(sql::is_null(value)) > 0)
      throw invalid(column.name + " holds NULLs", "Update or delete those rows first.",
                    change.column.offset);
    column.not_null = change.not_null.value_or(column.not_null);
    if (!change.type) return;
    const Type before = column.type;
    set_type(context, column, *change.type, change.column.offset);
    if (column.type != before) storage::retype_column(context.transaction, object, column);
    if (column.max_length > 0 && count_rows(sql::infix(sql::call("length", {value}), ">",
                                                       sql::integer(column.max_length))) > 0) {
      throw invalid(column.name + " holds longer strings than that", {}, change.column.offset);
    }
  }

  void rename(Column& column, const std::string& name) const {
    if (!object.has_rows()) require_kind(Kind::Table, "rename a column");
    if (const Column* taken = object.find_column(name); taken && taken != &column)
      throw invalid(fmt::format("{} already has a column {}", object.name, name), {}, offset);
    object.rename_attached_columns({{lower(column.name), name}});
    column.name = name;
    if (object.kind != Kind::DynamicTable) return;
    Fields& declared = object.edit_dynamic().declared_columns;
    const std::vector<Column> columns = object.visible_columns();
    declared.resize(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) declared[i].name = columns[i].name;
  }
};

}  // namespace

void run(Context& context, const sql::Alter& alter) {
  sql::Alter resolved = alter;
  if (resolved.name.parts.empty()) resolved.name.parts = {context.rights().user_name()};
  resolved.kind = kind_meant(context, resolved.name, resolved.kind);
  const auto is_suspend = [](const alter::Action& action) {
    return std::holds_alternative<alter::Suspend>(action);
  };
  // Suspending and resuming change no name, so they need not wait for other DDL.
  const bool only_schedules =
      std::ranges::all_of(resolved.actions, [&](const alter::Action& action) {
        return is_suspend(action) || std::holds_alternative<alter::Resume>(action);
      });
  const std::string preempting = std::ranges::any_of(resolved.actions, is_suspend) ? "SUSPEND" : "";
  only_schedules ? context.lock_object(resolved.name, resolved.kind, preempting)
                 : context.lock_for_ddl(resolved.name, resolved.kind, preempting);
  if (!context.lock_if_exists(resolved.name, resolved.kind) &&
      (resolved.if_exists ||
       skip_with_warning(context, resolved.kind, resolved.name, "does not exist")))
    return;
  Object object = *context.lock(resolved.name, resolved.kind);
  for (const auto& action : resolved.actions)
    std::visit(Alterer{context, object, resolved.name.offset}, action);
  // A dynamic table's suspension is in its progress, and a task's in the object.
  if (only_schedules && object.kind != Kind::Task) return;
  require_virtual_columns(context, object, resolved.name.offset);
  context.transaction.edit({object.id, object});
  for (const auto& action : resolved.actions) {
    if (std::holds_alternative<alter::Rename>(action) && object.kind == Kind::Table)
      context.transaction.journal().rename_in_logs(context.catalog(), object.id);
    if (const auto* added = std::get_if<alter::AddColumn>(&action))
      attach(context, object.id, added->column.attachments);
  }
  require_no_cycle(context, resolved.name.offset);
}

}  // namespace ingot::session
