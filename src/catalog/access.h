#pragma once

#include <optional>

#include "base/clock.h"
#include "base/text.h"
#include "sql/statements/object_kind.h"

// What the catalog stores about who may do what. Like the structs of objects.h, these are stored by
// member name.

namespace ingot::catalog {

/// Identifies an object for its lifetime, and is never reused.
using ObjectId = int64_t;
using Kind = sql::ObjectKind;

/// The ids of the built-in account, user and roles. They are journaled only once they are changed.
inline constexpr ObjectId kAccount = -1;
inline constexpr ObjectId kOwnerUser = -2;
inline constexpr ObjectId kAccountAdmin = -3;
inline constexpr ObjectId kSecurityAdmin = -4;
inline constexpr ObjectId kUserAdmin = -5;
inline constexpr ObjectId kSysAdmin = -6;
inline constexpr ObjectId kPublicRole = -7;

struct Grant {
  /// A role or a user.
  ObjectId grantee = 0;
  /// In upper case, with underscores.
  std::string privilege;
  /// For a future grant, the kind of the objects that get it.
  std::optional<Kind> future;
  bool is_grantable = false;
  /// Set if a grant option allowed this grant: the role or user that had it.
  ObjectId grantor = 0;
  /// Set if a project declares the grant, and so takes it back when it no longer does.
  std::string project;

  bool operator==(const Grant&) const = default;
};

/// A policy or a tag on an object, or on one of its columns. On a tag, it is a policy that the tag
/// carries.
struct Attachment {
  Kind kind = Kind::Tag;
  ObjectId object = 0;
  std::string column;
  Strings arguments;
  std::string value;
  /// As in Grant.
  std::string project;

  bool operator==(const Attachment&) const = default;
};

/// The masking policy that a contract's field becomes.
struct ContractMask {
  /// Empty for every column that is not among `clear_columns`.
  std::string column;
  Strings clear_columns;
  /// In DuckDB's dialect, over the column; empty for NULL.
  std::string expression;
  /// The names of the roles that see the value.
  Strings groups;
  /// Whether the mask applies to the warehouse's owner too, as it does if the field says `masking`.
  bool binds_owner = false;

  bool operator==(const ContractMask&) const = default;
};

struct Access {
  /// A role, or a user who had no current role.
  ObjectId owner = kAccountAdmin;
  std::vector<Grant> grants;
  std::vector<Attachment> attachments;
  std::vector<ContractMask> contract_masks;
  /// Only its owner sees the object's definition.
  bool is_secure = false;

  bool operator==(const Access&) const = default;
};

/// The keys that SCRAM-SHA-256 checks a password with, in base64. The password is not kept.
struct Verifier {
  std::string stored_key;
  std::string server_key;
};

struct Token {
  std::string name;
  Verifier verifier;
  Time created;
  Time expires;
  /// Zero if the token has all of its user's roles.
  ObjectId role = 0;
  std::string comment;
};

/// A user or a role.
struct PrincipalDetails {
  /// Shared by the password and the tokens, as SCRAM sends it before the client shows which it has.
  std::string salt;
  std::optional<Verifier> password;
  std::vector<Token> tokens;
  bool is_disabled = false;
  std::string login_name;
  std::string default_role;
  std::string default_namespace;
  bool uses_all_roles = false;
  std::optional<sql::Dialect> dialect;
  /// Set for the role and the user of --reader-schemas: the schemas that the role reads.
  Strings reader_schemas;

  static bool belongs_to(Kind kind) { return sql::is_principal(kind); }
};

}  // namespace ingot::catalog
