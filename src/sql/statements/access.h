#pragma once

#include "sql/cursor.h"
#include "sql/statements/object_kind.h"

// The statements about privileges, policies and logins.

namespace ingot::sql {

struct Grantee {
  /// Role or User; unset if the name may be either.
  std::optional<ObjectKind> kind;
  Name name;
};

/// GRANT or REVOKE. Granting a role is granting USAGE on it.
struct Grant {
  enum class Verb { Grant, Revoke } verb = Verb::Grant;
  /// In upper case, with underscores: SELECT, CREATE_TABLE, ALL, OWNERSHIP.
  Strings privileges;
  ObjectKind kind = ObjectKind::Table;
  /// For All and Future, `names` are schemas or databases.
  enum class Scope { Named, All, Future } scope = Scope::Named;
  ObjectKind container_kind = ObjectKind::Schema;
  std::vector<Name> names;
  std::vector<Grantee> grantees;
  /// WITH GRANT OPTION, or REVOKE GRANT OPTION FOR.
  bool has_option = false;
  /// In Postgres's spelling, TABLES are dynamic tables and views too.
  bool covers_all_relations = false;
  bool revokes_current_grants = false;
};

/// Puts a policy or a tag on an object or on one of its columns, or takes it off.
struct Attachment {
  ObjectKind kind = ObjectKind::Tag;
  /// Empty to take off whichever is there.
  Name name;
  /// Empty for the object itself.
  std::string column;
  /// The columns that a policy's parameters get.
  Strings arguments;
  std::string value;
  enum class Verb { Add, Replace, Remove } verb = Verb::Add;
};

struct Attach {
  ObjectKind kind = ObjectKind::Table;
  Name name;
  bool if_exists = false;
  std::vector<Attachment> changes;
};

struct UseRole {
  /// Empty for the user's default role.
  Name role;
  /// Set for USE SECONDARY ROLES, which leaves the current role as it is.
  std::optional<bool> uses_all_roles;
};

/// ALTER USER ... ADD or REMOVE PROGRAMMATIC ACCESS TOKEN.
struct ChangeToken {
  /// Empty for the current user.
  Name user;
  enum class Verb { Add, Remove } verb = Verb::Add;
  std::string name;
  Options options;
};

/// SHOW GRANTS in its forms, and the SHOW of users, roles, tokens, policies and tags.
/// The clauses of a SHOW that choose among its rows.
struct ListingFilter {
  std::optional<std::string> like;
  std::optional<std::string> starts_with;
  std::optional<std::string> after;
  Fragment where;
  std::optional<int64_t> limit;
};

struct ShowAccess {
  enum class What { Objects, GrantsOn, GrantsTo, GrantsOf, FutureIn, FutureTo, Tokens };
  What what = What::Objects;
  ObjectKind kind = ObjectKind::User;
  /// Empty for the current user, or for all objects of the kind.
  Name name;
  ListingFilter filter;
};

}  // namespace ingot::sql
