#include "query/access.h"

#include <utility>

#include "base/ranges.h"
#include "query/dependencies.h"
#include "sql/build.h"

namespace ingot::query {
namespace {

using catalog::Kind;

bool is_internal_to_contract(const catalog::Object& object) {
  return !object.dynamic().contract.empty() && object.name.starts_with('_');
}

bool is_visible(const catalog::Catalog& catalog, ObjectId schema, const Environment& environment) {
  return !environment.visible_schemas ||
         find_name(*environment.visible_schemas, catalog.display_name(schema)).has_value();
}

// Each takes the place of any lasting object of its name, and keeps its key in its definition.
void list_temporary_objects(const catalog::Catalog& catalog, catalog::SessionKey session,
                            catalog::Catalog& part) {
  for (const auto& [id, object] : catalog.objects()) {
    if (object->session != session || object->dropped) continue;
    if (const auto hidden = catalog.child(object->parent, object->name, object->kind))
      part.apply({hidden->id, catalog::Erased{}});
    catalog::Object listed = *object;
    listed.definition.session = std::exchange(listed.session, 0);
    part.apply({id, listed});
  }
}

}  // namespace

Error denied(const std::string& action, Offset offset) {
  return {ErrorKind::Denied, "this login may not " + action,
          "On the server's machine, ingot sql and ingot run have every right.", offset};
}

void require_harmless_table(const sql::Expr& call, const Environment& environment, Offset offset) {
  const bool makes_rows =
      sql::is_call(call,
                   "range generate_series unnest flatten json_each json_tree "
                   "explode split_to_table strtok_split_to_table generator repeat");
  const bool reads_warehouse = sql::is_call(
      call,
      "_versioned _feed table_changes dynamic_table_refresh_boundary dynamic_table_refresh_history "
      "dynamic_table_graph_history load_history copy_history task_history task_dependents "
      "result_scan directory infer_schema validate");
  if (!makes_rows && (!reads_warehouse || environment.visible_schemas))
    throw denied("use " + (call.text.starts_with('_') ? "time travel" : call.text + "()"), offset);
}

void require_harmless_call(const sql::Expr& call, const Environment& environment) {
  const bool reaches_out = sql::is_call(call,
                                        "getenv json_serialize_plan write_log pg_get_viewdef "
                                        "get_block_size in_search_path _python _volatile_python");
  const bool is_for_owner =
      sql::is_call(call,
                   "nextval setval currval current_setting system$stream_has_data _mask_by_hash "
                   "_mask_by_encryption "
                   "system$cancel_query pg_cancel_backend _cancel_activity _cancel_session");
  if (reaches_out || (is_for_owner && environment.visible_schemas))
    throw denied(fmt::format("use {}()", call.text), call.offset);
}

void require_own_rows(const sql::Cte& cte) {
  const auto is_itself = [&](const Reference& reference) {
    return reference.like == Kind::Table && same_name(join(reference.name, "."), cte.name);
  };
  if (cte.recursive && cte.query->left &&
      std::ranges::any_of(references_in(cte.query->left), is_itself))
    throw invalid(fmt::format("the first part of the recursive query {} reads {} itself", cte.name,
                              cte.name));
}

void require_visible(const catalog::Catalog& catalog, const sql::Name& name,
                     const Environment& environment) {
  if (!environment.visible_schemas) return;
  const catalog::ObjectPtr object = catalog.find(name, Kind::Table, environment.path());
  if (!object || !is_visible(catalog, object->parent, environment) ||
      object->kind == Kind::Stream || is_internal_to_contract(*object))
    throw invalid(
        fmt::format("table {} does not exist", name.text()),
        fmt::format("This login reads the schemas {}.", join(*environment.visible_schemas, ", ")),
        name.offset)
        .with(Condition::UndefinedTable);
}

catalog::Catalog visible_part(const catalog::Catalog& catalog, const Environment& environment) {
  catalog::Catalog part = catalog;
  if (environment.session_key != 0) list_temporary_objects(catalog, environment.session_key, part);
  for (const auto& [id, object] :
       environment.visible_schemas ? catalog.objects() : std::map<ObjectId, catalog::ObjectPtr>()) {
    if (object->kind == Kind::Database || !catalog.is_live(id)) continue;
    catalog::Object hidden = *object;
    hidden.dropped = Time();
    if (is_internal_to_contract(*object) ||
        !is_visible(catalog, object->kind == Kind::Schema ? id : object->parent, environment))
      part.apply({id, hidden});
  }
  return part;
}

}  // namespace ingot::query
