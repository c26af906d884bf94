#pragma once

#include <set>

#include "storage/transaction.h"

/// Who may do what. Every decision comes from `Rights`: statement_rules.h asks it for a statement's
/// own objects, and query::Resolver for the names in a query.
namespace ingot::access {

using catalog::Kind;
using catalog::Object;
using catalog::ObjectId;
using catalog::ObjectPtr;

/// On whose behalf something runs.
struct Actor {
  /// Zero for a stored definition, which has only its role.
  ObjectId user = catalog::kOwnerUser;
  /// The current role. Without one, all of the user's roles count.
  ObjectId role = 0;
  bool uses_all_roles = false;
  /// The stored key of the token that the user logged in with, if any.
  std::string token;
  /// In a procedure that has its owner's rights: the user who called it.
  ObjectId caller = 0;

  /// The warehouse's owner is never refused a privilege.
  bool is_owner() const { return user == catalog::kOwnerUser; }
  /// Equal for equal actors, for the key of a cache.
  std::string text() const;
  static Actor of(const catalog::Definition& definition) {
    return definition.role == 0 ? Actor() : Actor{0, definition.role};
  }
};

/// What an actor may do, by one state of the catalog.
class Rights {
 public:
  Rights(storage::CatalogPtr catalog, Actor actor);
  /// Goes by the latest commit and the transaction's own edits, so that a revoke reaches a
  /// transaction that is already open. Valid while the transaction is.
  Rights(storage::Transaction& transaction, const Actor& actor);

  const Actor& actor() const { return actor_; }
  const catalog::Catalog& catalog() const { return *catalog_; }
  /// The object as this catalog has it, which may be later than the caller's.
  const Object& current(const Object& object) const;

  /// Whether the actor is the owner or has ACCOUNTADMIN, and so has every privilege.
  bool is_admin() const { return actor_.is_owner() || has_role(catalog::kAccountAdmin); }
  /// Policies hold for all but the owner, and for the owner too after USE ROLE.
  bool is_bound_by_policies() const;
  /// Whether this is the login of --reader-schemas, which may only query.
  bool only_queries() const;
  /// Whether the role or user is active: directly, or through other roles.
  bool has_role(ObjectId role) const { return active_.contains(role); }
  /// The names of the active roles, in lower case.
  Strings role_names() const;
  /// Whether the actor may make this the current role.
  bool may_use(ObjectId role) const;
  /// Who owns what the actor creates.
  ObjectId creator() const;
  std::string user_name() const;
  std::string role_name() const;

  /// Always true for an administrator.
  bool owns(const Object& object) const;
  /// Whether the actor has one of the space-separated privileges, or owns the object. The schema
  /// and the database must be usable too.
  bool has(const Object& object, std::string_view privileges) const;
  bool has_on_account(std::string_view privileges) const;
  /// Whether the actor has any privilege on the object. If not, it seems not to exist.
  bool sees(const Object& object) const;
  /// Whether the actor has all the rights that the definition runs with, and so may read its
  /// errors.
  bool acts_for(const catalog::Definition& definition) const;

  /// Throws Denied unless `has` holds. The error names the first of the privileges.
  void require(const Object& object, std::string_view privileges, Offset offset = kNoOffset) const;
  void require_admin(const std::string& action) const;
  /// Throws once the user has been dropped or disabled, or the login's token has ended.
  void require_valid_login(Time now) const;
  /// Like Catalog::find and Catalog::get in `names`, but for objects that the actor sees.
  ObjectPtr find(const catalog::Catalog& names, const sql::Name& name, Kind kind,
                 const catalog::SearchPath& path) const;
  ObjectPtr get(const catalog::Catalog& names, const sql::Name& name, Kind kind,
                const catalog::SearchPath& path) const;

 private:
  const catalog::Token* token() const;
  bool may_enter(ObjectId container) const;
  bool is_granted(const Object& object, std::string_view privileges) const;
  bool reads_as_reader(const Object& object) const;

  storage::CatalogPtr catalog_;
  Actor actor_;
  std::set<ObjectId> active_;
};

/// A user who has just logged in, with a token if `token` is not null.
Actor first_actor(const catalog::Catalog& catalog, ObjectId user, const catalog::Token* token);

/// The principal itself, and every role that is granted to it, directly or not.
std::set<ObjectId> roles_of(const catalog::Catalog& catalog, ObjectId principal);

/// The error for what no client of the server may do.
Error denied(const std::string& action, Offset offset = kNoOffset);

}  // namespace ingot::access
