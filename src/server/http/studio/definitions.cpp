#include "base/ranges.h"
#include "server/http/studio_api.h"
#include "sql/build.h"
#include "sql/print.h"
#include "sql/rewrites/constants.h"

namespace ingot::server::studio {
namespace {

using catalog::Kind;
using catalog::Object;

bool is_contract(const Object& object) { return same_name(object.dynamic().contract, object.name); }

bool may_read_history(const StudioRequest& request, const Object& object) {
  return request.rights.owns(object);
}

std::string text_of(const StudioRequest& request, const Object& object) {
  if (is_contract(object) && !may_read_history(request, object))
    return "# Only its owner sees a contract's text.";
  if (is_contract(object) && !object.deployed.deployed_text.empty())
    return object.deployed.deployed_text;
  // The SQL that a contract compiles to is not what its user wrote.
  if (object.kind == Kind::Table || (!object.dynamic().contract.empty() && !is_contract(object)))
    return join(mapped(object.shown_columns(),
                       [](const catalog::Column& column) {
                         return column.name + " " + column.type.name();
                       }),
                "\n");
  return object.dynamic().statement.empty() || !object.dynamic().contract.empty()
             ? object.definition.text
             : object.dynamic().statement;
}

}  // namespace

Json definitions(StudioRequest& request, bool with_earlier) {
  Json found = Json::array();
  for (const auto& [id, object] : request.catalog.objects()) {
    if (!request.catalog.is_live(id) || object->session != 0 || object->kind == Kind::Schema ||
        object->parent == 0 || object->is_internal_to_contract())
      continue;
    found.push_back(
        {{"id", id},
         {"name", request.catalog.display_name(id)},
         {"path", request.name_of(*object)},
         {"kind", is_contract(*object) ? "contract" : to_string(object->kind)},
         {"hasPage", object->has_rows()},
         {"columns", mapped(object->shown_columns(), std::mem_fn(&catalog::Column::name))},
         {"text", text_of(request, *object)},
         {"versions", with_earlier ? versions_of_definition(request, *object) : Json::array()}});
  }
  return found;
}

// CREATE OR REPLACE makes a new object, so earlier definitions are found by its name.
Json versions_of_definition(StudioRequest& request, const Object& object) {
  storage::Transaction transaction(request.session.connection());
  Json versions = Json::array();
  for (const auto& [id, other] : request.catalog.objects()) {
    if (other->parent != object.parent || other->kind != object.kind ||
        !same_name(other->name, object.name) || other->table().is_standby || other->session != 0 ||
        !may_read_history(request, *other))
      continue;
    for (const auto& [time, revision] : transaction.journal().revisions(id)) {
      const std::string text = text_of(request, revision);
      if (versions.empty() || versions.back()["text"] != text)
        versions.push_back({{"time", format_time(time).substr(0, 19)}, {"text", text}});
    }
  }
  return versions;
}

std::string current_definition(StudioRequest& request, const Object& object) try {
  if (!object.dynamic().contract.empty()) return text_of(request, object);
  const std::string name = join(mapped(request.name_of(object), sql::quote_name), ".");
  const sql::ExprPtr text =
      sql::call("get_ddl", {sql::string(to_string(object.kind)), sql::string(name)});
  return request.rows_of(sql::select({text})).rows.at(0).at(0).value_or("");
} catch (const Error& error) {
  return "-- " + error.message();
}

}  // namespace ingot::server::studio
