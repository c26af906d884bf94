#include <ranges>

#include "base/ranges.h"
#include "session/access/access.h"
#include "session/ddl/creation.h"

namespace ingot::session {
namespace {

void require_empty(Context& context, const Object& container, const sql::Name& name) {
  for (const auto& [id, object] : context.catalog().objects()) {
    const bool is_inside = object->parent == container.id ||
                           (object->parent != 0 && context.catalog().is_live(id) &&
                            context.catalog().get(object->parent).parent == container.id);
    if (!is_inside || object->dropped || object->session != 0 ||
        (object->kind == Kind::Schema && object->name == catalog::kPublic))
      continue;
    throw invalid(fmt::format("{} still holds {}", name.text(), context.catalog().display_name(id)),
                  "Add CASCADE to drop everything in it.", name.offset);
  }
}

void warn_about_consumers(Context& context, const Object& object, Offset offset) {
  const auto graph = context.instance.refresher.graph(context.catalog());
  const auto consumers = filtered(
      graph->order(), [&](ObjectId table) { return graph->sources(table).contains(object.id); });
  if (consumers.empty() || !context.rights().is_admin()) return;
  const Strings names =
      mapped(consumers, [&](ObjectId id) { return context.catalog().display_name(id); });
  context.say({sql::Diagnostic::Level::Warning,
               object.name + " is read by " + join(names, ", ") + ", whose refreshes will fail",
               offset});
}

void drop_one(Context& context, const sql::Drop& drop, const sql::Name& name) {
  const Kind kind = kind_meant(context, name, drop.kind);
  if (!context.lock_if_exists(name, kind) &&
      (drop.if_exists || skip_with_warning(context, kind, name, "does not exist")))
    return;
  const ObjectPtr object = context.lock(name, kind);
  if (drop.kind == Kind::Table && !object->has_rows()) {
    throw invalid(fmt::format("{} is a {}", name.text(), to_string(object->kind)),
                  fmt::format("Use DROP {}.", upper(to_string(object->kind))), name.offset);
  }
  // Snowflake drops a schema with all that it holds, unless told otherwise.
  if (!drop.cascade.value_or(is_warehouse(context.dialect))) require_empty(context, *object, name);
  if (object->has_rows()) warn_about_consumers(context, *object, name.offset);
  mark_dropped(context, *object);
  if (context.catalog().is_live(context.state.schema)) return;
  const ObjectPtr fallback =
      context.catalog().find({{catalog::kPublic}}, Kind::Schema, context.state.schema);
  context.state.schema = fallback ? fallback->id : catalog::kDefaultSchema;
}

}  // namespace

void mark_dropped(Context& context, const Object& object) {
  if (object.id == catalog::kDefaultDatabase || object.id == catalog::kDefaultSchema) {
    throw invalid(fmt::format("the default {} {} cannot be dropped or replaced",
                              to_string(object.kind), object.name),
                  "Drop the objects in it.");
  }
  prepare_drop(context, object);
  const catalog::Catalog& catalog = context.catalog();
  const auto is_inside = [&](ObjectId table) {
    return catalog.find(table) &&
           (catalog.schema_of(table).id == object.id || catalog.database_of(table).id == object.id);
  };
  if (!context.options.is_rehearsal)
    storage::cancel_refreshes(context.instance.warehouse, is_inside, "DROP");
  Object dropped = object;
  dropped.dropped = context.transaction.time();
  context.transaction.edit({object.id, dropped});
}

void run(Context& context, const sql::Drop& drop) {
  std::vector<sql::Name> names = concatenated({drop.name}, drop.others);
  const storage::CatalogPtr latest = context.transaction.peek();
  // Locks are taken by rising id.
  std::ranges::stable_sort(names, {}, [&](const sql::Name& name) {
    const ObjectPtr found = latest->find(name, drop.kind, context.state.path());
    return found ? found->id : 0;
  });
  for (const auto& name : names) context.lock_object(name, drop.kind, "DROP");
  context.lock_for_ddl(names.back(), drop.kind, "DROP");
  for (const auto& name : names) drop_one(context, drop, name);
}

void run(Context& context, const sql::Undrop& undrop) {
  context.transaction.lock(storage::kNames);
  const catalog::Catalog& catalog = context.catalog();
  const ObjectId parent = catalog.parent_for(undrop.name, undrop.kind, context.state.schema);
  if (catalog.find(undrop.name, undrop.kind, context.state.schema)) {
    throw invalid(undrop.name.text() + " already exists",
                  "Rename it, and then UNDROP the earlier one.", undrop.name.offset)
        .with(Condition::DuplicateObject);
  }
  ObjectPtr latest;
  for (const auto& [id, object] : catalog.objects()) {
    const bool is_kind =
        object->kind == undrop.kind || (undrop.kind == Kind::Table && object->has_rows());
    const std::optional<Time> dropped = object->dropped;
    const bool is_retained = dropped && *dropped + object->retention > context.transaction.time();
    if (!is_kind || !is_retained || object->session != 0 || object->table().is_standby ||
        object->parent != parent || !same_name(object->name, undrop.name.parts.back()))
      continue;
    if (!latest || object->dropped >= latest->dropped) latest = object;
  }
  if (!latest) {
    throw invalid(fmt::format("no {} called {} was dropped within its retention",
                              to_string(undrop.kind), undrop.name.text()),
                  "SHOW TABLES HISTORY lists what can be undropped.", undrop.name.offset);
  }
  Object restored = *latest;
  restored.dropped.reset();
  context.transaction.edit({restored.id, restored});
  require_no_cycle(context, undrop.name.offset);
}

}  // namespace ingot::session
