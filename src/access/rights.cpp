#include "access/rights.h"

#include <fmt/format.h>

#include "access/privileges.h"
#include "base/ranges.h"

namespace ingot::access {
namespace {

constexpr std::string_view kAnyPrivilege = "*";

storage::CatalogPtr latest_with_edits(storage::Transaction& transaction, const Actor& actor) {
  storage::CatalogPtr latest = transaction.warehouse().catalog();
  if (!transaction.has_snapshot()) return latest;
  if (!actor.is_owner() && latest->epoch() != transaction.snapshot().epoch())
    return std::make_shared<const catalog::Catalog>(transaction.rebased());
  return {storage::CatalogPtr(), &transaction.catalog()};
}

}  // namespace

std::string Actor::text() const {
  return fmt::format("{} {} {} {} {}", user, role, uses_all_roles, token, caller);
}

Actor first_actor(const catalog::Catalog& catalog, ObjectId user, const catalog::Token* token) {
  const catalog::PrincipalDetails& details = catalog.get(user).principal();
  Actor actor{user, 0, details.uses_all_roles, token ? token->verifier.stored_key : ""};
  if (token && token->role != 0) {
    actor.role = token->role;
  } else if (!details.default_role.empty() && user != catalog::kOwnerUser) {
    const ObjectPtr role = catalog.child(0, details.default_role, Kind::Role);
    actor.role = role ? role->id : catalog::kPublicRole;
  }
  return actor;
}

std::set<ObjectId> roles_of(const catalog::Catalog& catalog, ObjectId principal) {
  if (!catalog.is_live(principal)) return {};
  std::set<ObjectId> found{principal};
  const std::vector<ObjectPtr> roles = catalog.live(Kind::Role);
  const auto is_held = [&](const catalog::Grant& grant) { return found.contains(grant.grantee); };
  for (size_t known = 0; known != found.size();) {
    known = found.size();
    for (const ObjectPtr& role : roles) {
      if (std::ranges::any_of(role->access.grants, is_held)) found.insert(role->id);
    }
  }
  return found;
}

Error denied(const std::string& action, Offset offset) {
  return {ErrorKind::Denied, "this login may not " + action,
          "On the server's machine, ingot sql and ingot run have every right.", offset};
}

Rights::Rights(storage::Transaction& transaction, const Actor& actor)
    : Rights(latest_with_edits(transaction, actor), actor) {}

Rights::Rights(storage::CatalogPtr catalog, Actor actor)
    : catalog_(std::move(catalog)), actor_(std::move(actor)) {
  if (actor_.is_owner() && actor_.role == 0) return;
  active_ = roles_of(*catalog_, catalog::kPublicRole);
  if (actor_.user == 0 || may_use(actor_.role)) active_.merge(roles_of(*catalog_, actor_.role));
  const catalog::Token* used = token();
  if (actor_.user == 0 || (used && used->role != 0)) return;
  active_.insert(actor_.user);
  if (actor_.role == 0 || actor_.uses_all_roles) active_.merge(roles_of(*catalog_, actor_.user));
}

const catalog::Token* Rights::token() const {
  if (actor_.token.empty() || !catalog_->is_live(actor_.user)) return nullptr;
  const auto& tokens = catalog_->get(actor_.user).principal().tokens;
  const auto found = std::ranges::find(
      tokens, actor_.token, [](const catalog::Token& token) { return token.verifier.stored_key; });
  return found == tokens.end() ? nullptr : &*found;
}

const Object& Rights::current(const Object& object) const {
  const ObjectPtr latest = catalog_->find(object.id);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers hold the object.
  return latest ? *latest : object;
}

bool Rights::is_bound_by_policies() const {
  return !actor_.is_owner() || (actor_.role != 0 && actor_.role != catalog::kAccountAdmin);
}

bool Rights::only_queries() const {
  const ObjectPtr user = catalog_->find(actor_.user);
  return user && !user->principal().reader_schemas.empty();
}

Strings Rights::role_names() const {
  std::set<ObjectId> roles =
      is_bound_by_policies() ? active_ : roles_of(*catalog_, catalog::kOwnerUser);
  roles.insert(catalog::kPublicRole);
  Strings names;
  for (const ObjectId id : roles) {
    if (catalog_->find(id) && catalog_->get(id).kind == Kind::Role)
      names.push_back(lower(catalog_->get(id).name));
  }
  return names;
}

bool Rights::may_use(ObjectId role) const {
  if (actor_.is_owner() || roles_of(*catalog_, catalog::kPublicRole).contains(role)) return true;
  const catalog::Token* used = token();
  return roles_of(*catalog_, actor_.user).contains(role) &&
         (!used || used->role == 0 || roles_of(*catalog_, used->role).contains(role));
}

ObjectId Rights::creator() const {
  if (actor_.user == 0 || has_role(actor_.role)) return actor_.role;
  return actor_.is_owner() ? catalog::kAccountAdmin : actor_.user;
}

std::string Rights::user_name() const {
  const ObjectPtr user = catalog_->find(actor_.caller != 0 ? actor_.caller
                                        : actor_.user != 0 ? actor_.user
                                                           : actor_.role);
  return user && user->kind == Kind::User ? user->name : "SYSTEM";
}

std::string Rights::role_name() const {
  const ObjectPtr role = catalog_->find(creator());
  return role && role->kind == Kind::Role ? role->name : "PUBLIC";
}

// As in Postgres, everyone may use the default database and its public schema.
bool Rights::may_enter(ObjectId container) const {
  if (container == 0 || container == catalog::kDefaultDatabase ||
      container == catalog::kDefaultSchema)
    return true;
  const ObjectPtr object = catalog_->find(container);
  return object && has(*object, "USAGE");
}

bool Rights::reads_as_reader(const Object& object) const {
  const bool is_readable =
      (object.has_rows() && !object.is_internal_to_contract()) || object.kind == Kind::View;
  if (!is_readable && object.kind != Kind::Schema && object.kind != Kind::Database) return false;
  return std::ranges::any_of(active_, [&](ObjectId id) {
    const ObjectPtr role = catalog_->find(id);
    return role &&
           std::ranges::any_of(role->principal().reader_schemas, [&](const std::string& schema) {
             return object.kind == Kind::Database
                        ? same_name(split(schema, '.')[0], object.name)
                        : catalog_->find(object.id) &&
                              same_name(schema, catalog_->display_name(is_readable ? object.parent
                                                                                   : object.id));
           });
  });
}

bool Rights::is_granted(const Object& object, std::string_view privileges) const {
  const bool takes_any = privileges == kAnyPrivilege;
  const bool is_container = object.kind == Kind::Schema || object.kind == Kind::Database;
  const bool is_default =
      object.id == catalog::kDefaultDatabase || object.id == catalog::kDefaultSchema;
  if ((takes_any || is_one_of(is_container ? "USAGE" : "SELECT", privileges)) &&
      (is_default || reads_as_reader(object)))
    return true;
  return std::ranges::any_of(object.access.grants, [&](const catalog::Grant& grant) {
    return !grant.future && has_role(grant.grantee) &&
           (takes_any || is_one_of(grant.privilege, privileges));
  });
}

bool Rights::owns(const Object& object) const {
  return is_admin() ||
         (has_role(current(object).access.owner) && may_enter(current(object).parent));
}

bool Rights::has(const Object& object, std::string_view privileges) const {
  if (is_admin()) return true;
  const Object& latest = current(object);
  // Owning a role is not being a member of it.
  const bool is_owned =
      has_role(latest.access.owner) && (latest.kind != Kind::Role || privileges != "USAGE");
  return (is_owned || is_granted(latest, privileges)) && may_enter(latest.parent);
}

bool Rights::has_on_account(std::string_view privileges) const {
  return is_admin() || is_granted(catalog_->get(catalog::kAccount), privileges);
}

bool Rights::sees(const Object& object) const {
  if (is_admin() || object.kind == Kind::Account || object.id == actor_.user) return true;
  if (object.dropped) return owns(object);
  if (object.kind == Kind::Role && may_use(object.id)) return true;
  const bool is_protectable = object.has_rows() || object.kind == Kind::View ||
                              object.kind == Kind::Tag || sql::is_policy(object.kind);
  return has(object, kAnyPrivilege) || has_on_account("MANAGE_GRANTS") ||
         (is_protectable &&
          has_on_account("APPLY_MASKING_POLICY APPLY_ROW_ACCESS_POLICY APPLY_TAG"));
}

bool Rights::acts_for(const catalog::Definition& definition) const {
  return is_admin() || (definition.role != 0 && has_role(definition.role));
}

void Rights::require(const Object& object, std::string_view privileges, Offset offset) const {
  if (has(object, privileges)) return;
  const Object& latest = current(object);
  if (!may_enter(latest.parent) && catalog_->find(latest.parent))
    require(catalog_->get(latest.parent), "USAGE", offset);
  const ObjectPtr who = catalog_->find(creator());
  const std::string grantee = who ? to_string(who->kind) + " " + who->name : "a dropped role";
  const std::string privilege = spelled(split(privileges, ' ')[0]);
  const std::string target =
      latest.kind == Kind::Account
          ? "ACCOUNT"
          : upper(latest.kind == Kind::Volume ? "stage" : to_string(latest.kind)) + " " +
                (catalog_->find(latest.id) ? catalog_->display_name(latest.id) : latest.name);
  throw Error(ErrorKind::Denied,
              fmt::format("permission denied: {} lacks {} on {}", grantee, privilege, target),
              who ? fmt::format("Its owner can run GRANT {} ON {} TO {} {}.", privilege, target,
                                upper(to_string(who->kind)), who->name)
                  : "",
              offset);
}

void Rights::require_admin(const std::string& action) const {
  if (!is_admin())
    throw Error(ErrorKind::Denied, "permission denied: only ACCOUNTADMIN may " + action);
}

void Rights::require_valid_login(Time now) const {
  if (actor_.user == 0 || (actor_.is_owner() && actor_.token.empty())) return;
  if (!catalog_->is_live(actor_.user) || catalog_->get(actor_.user).principal().is_disabled)
    throw Error(ErrorKind::Denied, "permission denied: this user has been dropped or disabled");
  if (!actor_.token.empty() && (!token() || token()->expires <= now))
    throw Error(ErrorKind::Denied,
                "permission denied: this login's token has expired or been removed",
                "Log in with another.");
}

ObjectPtr Rights::find(const catalog::Catalog& names, const sql::Name& name, Kind kind,
                       const catalog::SearchPath& path) const {
  ObjectPtr found = names.find(name, kind, path);
  if (!found || is_admin()) return found;
  const auto is_seen = [&](const ObjectPtr& object) { return sees(*object); };
  const bool is_any_overload = sql::is_routine(kind) && name.signature.empty();
  return std::ranges::any_of(is_any_overload ? names.overloads_of(*found) : std::vector{found},
                             is_seen)
             ? found
             : nullptr;
}

// The error suggests no name, and is the same whether or not the object exists.
ObjectPtr Rights::get(const catalog::Catalog& names, const sql::Name& name, Kind kind,
                      const catalog::SearchPath& path) const {
  if (is_admin() || find(names, name, kind, path)) return names.get(name, kind, path);
  throw invalid(
      fmt::format("{} {} does not exist, or is not authorized", to_string(kind), name.text()),
      "SHOW GRANTS lists your roles.", name.offset)
      .with(kind == Kind::Schema    ? Condition::UndefinedSchema
            : sql::is_routine(kind) ? Condition::UndefinedFunction
                                    : Condition::UndefinedTable);
}

}  // namespace ingot::access
