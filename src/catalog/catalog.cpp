#include "catalog/catalog.h"

#include "base/ranges.h"
#include "catalog/routines.h"

#include <atomic>

namespace ingot::catalog {
namespace {

Condition undefined(Kind kind) {
  switch (kind) {
    case Kind::Schema: return Condition::UndefinedSchema;
    case Kind::Table:
    case Kind::DynamicTable:
    case Kind::Sequence:
    case Kind::View: return Condition::UndefinedTable;
    case Kind::Procedure: return Condition::UndefinedFunction;
    default: return Condition::Other;
  }
}

int64_t new_epoch() {
  static std::atomic<int64_t> last = 0;
  return ++last;
}

bool is_container(Kind kind) { return kind == Kind::Database || kind == Kind::Schema; }

bool is_relation(Kind kind) {
  return kind == Kind::Table || kind == Kind::DynamicTable || kind == Kind::View ||
         kind == Kind::Stream;
}

bool shares_names(Kind a, Kind b) { return a == b || (is_relation(a) && is_relation(b)); }

sql::Name qualifier(const sql::Name& name) {
  return {{name.parts.begin(), name.parts.end() - 1}, name.offset};
}

}  // namespace

bool is_reserved_schema(std::string_view name) {
  return is_one_of(name, "sys information_schema pg_catalog _ingot");
}

void Catalog::apply(const Edit& edit) {
  if (const auto* state = std::get_if<TableState>(&edit.value)) {
    states_[edit.id] = *state;
  } else if (const auto* horizon = std::get_if<Horizon>(&edit.value)) {
    horizons_[edit.id] = *horizon;
  } else if (const auto* progress = std::get_if<Progress>(&edit.value)) {
    progress_[edit.id] = std::make_shared<const Progress>(*progress);
  } else if (const auto* place = std::get_if<Storage>(&edit.value)) {
    if (place->shared != storage(edit.id).shared) epoch_ = new_epoch();
    storage_[edit.id] = std::make_shared<const Storage>(*place);
  } else if (const auto* object = std::get_if<Object>(&edit.value)) {
    forget_name(edit.id);
    objects_[edit.id] = std::make_shared<const Object>(*object);
    if (!object->dropped) by_name_[{object->parent, lower(object->name)}].insert(edit.id);
    epoch_ = new_epoch();
    if (!object->has_rows()) non_table_epoch_ = epoch_;
  } else {
    forget_name(edit.id);
    last_logged_.erase(edit.id);
    objects_.erase(edit.id);
    states_.erase(edit.id);
    horizons_.erase(edit.id);
    progress_.erase(edit.id);
    storage_.erase(edit.id);
  }
}

ObjectPtr Catalog::find(ObjectId id) const {
  return objects_.contains(id) ? objects_.at(id) : nullptr;
}
TableState Catalog::state(ObjectId id) const { return states_.value_or(id); }
Horizon Catalog::horizon(ObjectId id) const { return horizons_.value_or(id); }
Progress Catalog::progress(ObjectId id) const {
  const auto* found = progress_.find(id);
  return found ? **found : Progress();
}

bool Catalog::awaits_reload(ObjectId id) const {
  const auto* found = progress_.find(id);
  return found && (*found)->reloads != 0;
}

void Catalog::require_filled(ObjectId id) const {
  const auto* found = progress_.find(id);
  if (!found || (*found)->emptied_column.empty()) return;
  const std::string name = display_name(id);
  throw invalid(
      fmt::format("{} has not been refreshed since its column {} got another type", name,
                  (*found)->emptied_column),
      fmt::format("Run REFRESH DYNAMIC TABLE {}, or the project if it has a load to end.", name));
}

const Storage& Catalog::storage(ObjectId id) const {
  static const Storage plain;
  const auto* found = storage_.find(id);
  return found ? **found : plain;
}

// A clone is made after its source, and so has a larger id.
std::vector<ObjectId> Catalog::sharers_of(ObjectId table) const {
  std::vector<ObjectId> sharers;
  storage_.visit_from(table, [&](ObjectId id, const std::shared_ptr<const Storage>& place) {
    if (place->shared && place->shared->table == table) sharers.push_back(id);
    return true;
  });
  return sharers;
}

ObjectId Catalog::root_of(ObjectId table) const {
  const std::vector<Fork>& forks = storage(table).forks;
  return forks.empty() ? table : forks.front().table;
}

void Catalog::forget_name(ObjectId id) {
  const ObjectPtr object = find(id);
  if (!object) return;
  const std::pair key(object->parent, lower(object->name));
  by_name_[key].erase(id);
  if (by_name_[key].empty()) by_name_.erase(key);
}

void Catalog::note_logged(ObjectId table, int64_t refresh_id) {
  if (refresh_id > last_logged(table)) last_logged_[table] = refresh_id;
}

bool Catalog::is_at_rest(ObjectId table) const {
  const auto* found = progress_.find(table);
  return found && (*found)->resting_since != 0 && (*found)->resting_since == last_logged(table);
}

bool Catalog::is_live(ObjectId id) const {
  const ObjectPtr object = find(id);
  return object && !object->dropped && (object->parent == 0 || is_live(object->parent));
}

std::vector<ObjectPtr> Catalog::live(Kind kind) const {
  std::vector<ObjectPtr> found;
  for (const auto& [id, object] : objects_) {
    if (object->kind == kind && object->session == 0 && is_live(id)) found.push_back(object);
  }
  return found;
}

std::vector<ObjectPtr> Catalog::relations_in(ObjectId database) const {
  std::vector<ObjectPtr> found;
  for (const Kind kind : {Kind::Table, Kind::DynamicTable, Kind::View}) {
    for (const auto& object : live(kind)) {
      if (schema_of(object->id).parent == database) found.push_back(object);
    }
  }
  return found;
}

ObjectPtr Catalog::replicating_pipe(ObjectId table) const {
  const auto* found = progress_.find(table);
  if (!found) return nullptr;
  for (const auto& [pipe, position] : (*found)->positions) {
    if (position.is_exclusive && is_live(pipe) &&
        get(pipe).pipe().live_source == sql::LiveSource::Kind::Tables)
      return find(pipe);
  }
  return nullptr;
}

ObjectPtr Catalog::child(ObjectId parent, std::string_view name, Kind like,
                         SessionKey session) const {
  // DuckDB calls the default schema main.
  if (like == Kind::Schema && same_name(name, "main")) name = kPublic;
  ObjectPtr permanent;
  for (const ObjectId id : by_name_.value_or({parent, lower(name)})) {
    if (!shares_names(get(id).kind, like)) continue;
    if (get(id).session == session) return find(id);
    if (get(id).session == 0) permanent = find(id);
  }
  return permanent;
}

ObjectPtr Catalog::find_parent(const sql::Name& name, Kind kind, ObjectId current_schema) const {
  if (name.parts.size() > 1)
    return find(qualifier(name), kind == Kind::Schema ? Kind::Database : Kind::Schema,
                current_schema);
  ObjectPtr parent = find(current_schema);
  if (parent && kind == Kind::Schema) parent = find(parent->parent);
  if (parent && is_live(parent->id)) return parent;
  // If the current schema has been replaced, use the new schema of the same name.
  const ObjectPtr database = parent && parent->kind == Kind::Schema ? find(parent->parent) : parent;
  const ObjectPtr current = database ? child(0, database->name, Kind::Database) : nullptr;
  return current && kind != Kind::Schema ? child(current->id, parent->name, Kind::Schema) : current;
}

std::vector<ObjectPtr> Catalog::overloads_of(const Object& routine) const {
  std::vector<ObjectPtr> found;
  for (const ObjectId id : by_name_.value_or({routine.parent, lower(routine.name)})) {
    if (get(id).kind == routine.kind && get(id).session == routine.session)
      found.push_back(find(id));
  }
  return found;
}

ObjectPtr Catalog::find_overload(const sql::Name& name, Kind kind, const SearchPath& path) const {
  const ObjectPtr any = find({name.parts}, kind, path);
  for (const auto& overload : any ? overloads_of(*any) : std::vector<ObjectPtr>()) {
    if (has_signature(*overload, name.signature)) return overload;
  }
  return nullptr;
}

ObjectPtr Catalog::find(const sql::Name& name, Kind like, const SearchPath& path) const {
  if (!name.signature.empty()) return find_overload(name, like, path);
  if (sql::is_top_level(like))
    return name.parts.size() == 1 ? child(0, name.parts[0], like) : nullptr;
  if (name.parts.size() == 2 && same_name(name.parts[0], "pg_temp")) {
    const ObjectPtr found = find({{name.parts[1]}}, like, path);
    if (found && found->session != 0) return found;
  }
  if (path.session != 0 && name.parts.size() == 1) {
    for (const auto& [id, object] : objects_) {
      if (object->is_in_pg_temp && object->session == path.session &&
          shares_names(object->kind, like) && same_name(object->name, name.parts[0]) && is_live(id))
        return object;
    }
  }
  const auto seen_from = [&](ObjectId schema) -> ObjectPtr {
    const ObjectPtr parent = find_parent(name, like, schema);
    if (!parent) return nullptr;
    const ObjectPtr seen = child(parent->id, name.parts.back(), like, path.session);
    return seen && seen->is_in_pg_temp ? child(parent->id, name.parts.back(), like) : seen;
  };
  ObjectPtr found = seen_from(path.schema);
  for (const ObjectId schema : path.others) {
    if (found && (path.session == 0 || found->session != 0)) break;
    ObjectPtr later = seen_from(schema);
    if (!found || (later && later->session != 0)) found = std::move(later);
  }
  return found;
}

ObjectId Catalog::parent_for(const sql::Name& name, Kind kind, ObjectId current_schema) const {
  if (sql::is_top_level(kind) && name.parts.size() == 1) return 0;
  if (sql::is_top_level(kind))
    throw invalid(fmt::format("the name {} has too many parts", name.text()), {}, name.offset);
  if (const ObjectPtr parent = find_parent(name, kind, current_schema)) return parent->id;
  if (name.parts.size() == 1)
    throw invalid("the current schema has been dropped", "Choose another with USE.", name.offset);
  return get(qualifier(name), kind == Kind::Schema ? Kind::Database : Kind::Schema, current_schema)
      ->id;
}

ObjectPtr Catalog::get(const sql::Name& name, Kind kind, const SearchPath& path) const {
  if (kind == Kind::Schema && is_reserved_schema(name.parts.back())) {
    throw invalid(fmt::format("the schema {} belongs to Ingot, and cannot be changed", name.text()),
                  {}, name.offset);
  }
  ObjectPtr found = find(name, kind, path);
  const ObjectPtr namesake = sql::is_routine(kind) ? find({name.parts}, kind, path) : nullptr;
  if (namesake && (!found || (name.signature.empty() && overloads_of(*found).size() > 1)))
    throw invalid(found ? name.text() + " is overloaded"
                        : fmt::format("no {} has those parameters", name.text()),
                  "Write " + join(mapped(overloads_of(*namesake), with_signature), " or ") + ".",
                  name.offset)
        .with(Condition::UndefinedFunction);
  if (found && (found->kind == kind || kind == Kind::Table)) return found;
  if (found)
    throw invalid(
        fmt::format("{} is a {}, not a {}", name.text(), to_string(found->kind), to_string(kind)),
        {}, name.offset);
  parent_for(name, kind, path.schema);
  Strings candidates;
  for (const auto& [id, object] : objects_) {
    if (shares_names(object->kind, kind) && object->session == 0 && is_live(id))
      candidates.push_back(display_name(id));
  }
  std::string hint = did_you_mean(name.text(), candidates);
  if (hint.empty()) hint = did_you_mean(name.parts.back(), candidates);
  if (hint.empty() && is_container(kind))
    hint = "Make it with CREATE " + upper(to_string(kind)) + " " + name.text() + ".";
  throw invalid(fmt::format("{} {} does not exist", to_string(kind), name.text()), hint,
                name.offset)
      .with(undefined(kind));
}

std::string Catalog::display_name(ObjectId id) const {
  const Object& object = get(id);
  const bool stands_alone =
      object.parent == 0 || object.parent == kDefaultDatabase || object.parent == kDefaultSchema;
  return stands_alone ? object.name : display_name(object.parent) + "." + object.name;
}

ObjectId Catalog::reported_as(ObjectId id) const {
  const Object& object = get(id);
  const ObjectPtr contract =
      object.is_internal_to_contract() ? child(object.parent, object.dynamic().contract) : nullptr;
  return contract ? contract->id : id;
}

}  // namespace ingot::catalog
