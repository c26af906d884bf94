#include <fmt/format.h>

#include "access/editor.h"
#include "access/privileges.h"
#include "base/ranges.h"

// The members of Editor for GRANT and REVOKE.

namespace ingot::access {
namespace {

using GrantScope = sql::Grant::Scope;

std::vector<Kind> kinds_of(const sql::Grant& grant) {
  const bool takes_all = grant.kind == Kind::Table && grant.covers_all_relations;
  return takes_all ? std::vector{Kind::Table, Kind::DynamicTable, Kind::View}
                   : std::vector{grant.kind};
}

bool is_same_right(const catalog::Grant& a, const catalog::Grant& b) {
  return a.grantee == b.grantee && a.privilege == b.privilege && a.future == b.future;
}

// Revokes the grants that were made through a grant option that no longer exists.
void revoke_dependents(std::vector<catalog::Grant>& grants) {
  for (size_t known = 0; known != grants.size();) {
    known = grants.size();
    const std::vector<catalog::Grant> present = grants;
    std::erase_if(grants, [&](const catalog::Grant& grant) {
      return grant.grantor != 0 && std::ranges::none_of(present, [&](const catalog::Grant& source) {
               return source.grantee == grant.grantor && source.privilege == grant.privilege &&
                      source.is_grantable;
             });
    });
  }
}

}  // namespace

std::vector<ObjectId> Editor::grantees_of(const sql::Grant& grant) const {
  std::vector<ObjectId> ids;
  for (const auto& [kind, name] : grant.grantees) {
    const bool is_user = !catalog_.find(name, Kind::Role, 0) && catalog_.find(name, Kind::User, 0);
    if (const ObjectPtr found = look_up(name, kind.value_or(is_user ? Kind::User : Kind::Role), 0))
      ids.push_back(found->id);
  }
  return ids;
}

std::vector<ObjectPtr> Editor::contents_of(const Object& container, const sql::Grant& grant) const {
  const auto inside = [&](Kind kind) {
    return filtered(catalog_.live(kind), [&](const ObjectPtr& object) {
      const bool is_inside =
          object->parent == container.id ||
          (object->parent != 0 && catalog_.get(object->parent).parent == container.id);
      return is_inside && !object->is_internal_to_contract() && rights_.sees(*object);
    });
  };
  std::vector<ObjectPtr> found;
  for (const Kind kind : kinds_of(grant)) append(found, inside(kind));
  if (grant.kind == Kind::Table && !grant.covers_all_relations &&
      !inside(Kind::DynamicTable).empty())
    listener_({sql::Diagnostic::Level::Notice,
               "as in Snowflake, ALL TABLES leaves out dynamic tables; name ALL DYNAMIC TABLES for "
               "those"});
  return found;
}

Strings Editor::privileges_for(const sql::Grant& grant, Kind kind) const {
  Strings privileges;
  for (const auto& written : grant.privileges) {
    const Strings meant = written == "OWNERSHIP" ? Strings{written} : meanings_of(written, kind);
    if (meant.empty() && (grant.scope == GrantScope::Named || kind == grant.kind))
      warn(fmt::format("a {} has no privilege {}, so that is not enforced; it has {}",
                       to_string(kind), spelled(written), spelled(join(privileges_on(kind), ", "))),
           kNoOffset);
    append(privileges, meant);
  }
  return privileges;
}

// The role whose grant option the actor uses; zero if the actor needs none.
ObjectId Editor::grantor_of(const Object& object, const catalog::Grant& grant) const {
  if (rights_.has_on_account("MANAGE_GRANTS") || rights_.owns(object)) return 0;
  for (const catalog::Grant& held : object.access.grants) {
    if (held.is_grantable && !held.future && !grant.future && held.privilege == grant.privilege &&
        rights_.has_role(held.grantee))
      return held.grantee;
  }
  throw Error(ErrorKind::Denied, fmt::format("permission denied: granting or revoking {} on {} "
                                             "takes its ownership, a grant option or MANAGE GRANTS",
                                             spelled(grant.privilege), object.name));
}

void Editor::change(const Object& object, const sql::Grant& statement, catalog::Grant grant) {
  grant.grantor = grantor_of(object, grant);
  const bool grants = statement.verb == sql::Grant::Verb::Grant;
  if (object.kind == Kind::Role && grants && roles_of(catalog_, object.id).contains(grant.grantee))
    throw invalid(fmt::format("granting {} to {} would form a cycle of roles", object.name,
                              catalog_.get(grant.grantee).name));
  if (object.kind == Kind::Role && object.id < 0 && grant.grantee < 0 && !grants)
    throw invalid("the system roles keep their hierarchy");
  // A future grant covers what other roles will create, so owning the container is not enough.
  if (grant.future && !rights_.has_on_account("MANAGE_GRANTS"))
    rights_.require(catalog_.get(catalog::kAccount), "MANAGE_GRANTS");
  edit(object.id, [&](Object& edited) {
    std::vector<catalog::Grant>& all = edited.access.grants;
    const auto present = std::ranges::find_if(all, [&](const catalog::Grant& other) {
      return is_same_right(grant, other) &&
             (grants || grant.grantor == 0 || other.grantor == grant.grantor);
    });
    if (present == all.end()) {
      if (grants) all.push_back(grant);
    } else if (grants) {
      present->is_grantable = present->is_grantable || (grant.is_grantable && grant.grantor == 0);
      if (grant.grantor == 0) present->grantor = 0;
    } else if (statement.has_option) {
      present->is_grantable = false;
    } else {
      all.erase(present);
    }
    revoke_dependents(all);
  });
}

// A definition runs with its owner's rights, so it may go only to a role that the actor has.
void Editor::transfer(const Object& object, const sql::Grant& statement, ObjectId owner) {
  if (statement.verb == sql::Grant::Verb::Revoke)
    throw invalid("OWNERSHIP cannot be revoked", "Grant it to another role.");
  if (object.id < 0) throw invalid(object.name + " belongs to the system");
  if (!rights_.has_on_account("MANAGE_GRANTS")) {
    rights_.require(object, "OWNERSHIP");
    if (!rights_.has_role(owner))
      throw Error(ErrorKind::Denied,
                  "permission denied: ownership can go only to a role that you have, unless you "
                  "have MANAGE GRANTS");
  }
  edit(object.id, [&](Object& edited) {
    edited.access.owner = owner;
    edited.definition.role = owner == catalog::kOwnerUser && rights_.actor().is_owner() ? 0 : owner;
    if (statement.revokes_current_grants) edited.access.grants.clear();
  });
}

void Editor::apply(const sql::Grant& grant, const catalog::SearchPath& path) {
  const std::vector<ObjectId> grantees = grantees_of(grant);
  const auto apply_to = [&](const Object& object, Kind kind) {
    const auto future = grant.scope == GrantScope::Future ? std::optional(kind) : std::nullopt;
    for (const auto& privilege : privileges_for(grant, kind)) {
      for (const ObjectId grantee : grantees) {
        privilege == "OWNERSHIP" && !future
            ? transfer(object, grant, grantee)
            : change(object, grant, {grantee, privilege, future, grant.has_option, 0, project_});
      }
    }
  };
  for (const auto& name : grant.names) {
    const ObjectPtr named =
        look_up(name, grant.scope == GrantScope::Named ? grant.kind : grant.container_kind, path);
    if (!named) continue;
    if (grant.scope == GrantScope::Future) {
      for (const Kind kind : kinds_of(grant)) apply_to(*named, kind);
      continue;
    }
    for (const auto& object :
         grant.scope == GrantScope::All ? contents_of(*named, grant) : std::vector{named})
      apply_to(*object, object->kind);
  }
}

}  // namespace ingot::access
