#include <fmt/format.h>

#include "access/passwords.h"
#include "base/ranges.h"
#include "session/access/access.h"
#include "session/ddl/options.h"

namespace ingot::session {
namespace {

using catalog::PrincipalDetails;

constexpr std::string_view kProfile =
    "DISPLAY_NAME FIRST_NAME MIDDLE_NAME LAST_NAME EMAIL TYPE DEFAULT_WAREHOUSE INHERIT "
    "NOSUPERUSER NOCREATEDB NOCREATEROLE NOREPLICATION NOBYPASSRLS";

std::string value_of(const sql::Option& option) {
  return option.value.value_or(sql::Fragment()).text;
}

int64_t days_in(const sql::Option& option, int64_t least, int64_t usual) {
  constexpr int64_t kYear = 365;
  const auto days = option.value ? parse_integer(value_of(option)) : usual;
  if (!days || *days < least || *days > kYear)
    throw invalid(fmt::format("{} takes a number from {} to {}", option.key, least, kYear), {},
                  option.offset);
  return *days;
}

void set_password(PrincipalDetails& user, const sql::Option& option) {
  if (user.salt.empty() || user.tokens.empty()) user.salt = access::new_salt();
  user.password.reset();
  if (!value_of(option).empty()) user.password = access::verifier_of(value_of(option), user.salt);
}

bool apply_user_option(PrincipalDetails& user, const sql::Option& option) {
  const std::string value = value_of(option);
  if (option.key == "PASSWORD") {
    set_password(user, option);
  } else if (is_one_of(option.key, "DISABLED NOLOGIN LOGIN")) {
    user.is_disabled =
        option.key != "LOGIN" && option.value && flag_option({option}, option.key) == true;
  } else if (option.key == "LOGIN_NAME") {
    user.login_name = value;
  } else if (option.key == "DEFAULT_ROLE") {
    user.default_role = value;
  } else if (option.key == "DEFAULT_NAMESPACE") {
    user.default_namespace = value;
  } else if (option.key == "DEFAULT_SECONDARY_ROLES") {
    user.uses_all_roles = same_name(value, "ALL");
  } else if (option.key == "DIALECT") {
    user.dialect = option.value ? std::optional(sql::dialect_named(value)) : std::nullopt;
  } else {
    return false;
  }
  return true;
}

void set_expiry(Context& context, Object& user, const sql::Option& option) {
  user.settings.erase(access::kExpiry);
  if (is_one_of(value_of(option), "infinity 0") || !option.value) return;
  const Time end = option.key == "VALID_UNTIL"
                       ? query::evaluate_time(context.transaction, sql::string(value_of(option)),
                                              context.environment())
                       : context.transaction.time() + std::chrono::days(days_in(option, 1, 1));
  user.settings[access::kExpiry] = {std::to_string(to_micros(end))};
}

void require_free_login_name(Context& context, const Object& user) {
  const auto login_of = [](const Object& of) {
    return of.principal().login_name.empty() ? of.name : of.principal().login_name;
  };
  for (const auto& other : context.catalog().live(Kind::User)) {
    if (other->id != user.id && !same_name(other->name, user.name) &&
        (same_name(login_of(*other), login_of(user)) || same_name(other->name, login_of(user))))
      throw invalid("another user logs in as " + login_of(user), "Choose another LOGIN_NAME.");
  }
}

ObjectPtr locked_user(Context& context, const sql::Name& name) {
  return context.lock(name.parts.empty() ? sql::Name{{context.rights().user_name()}} : name,
                      Kind::User);
}

catalog::Token token_from(Context& context, const Object& user, const sql::ChangeToken& change) {
  constexpr int64_t kUsualDays = 15;
  catalog::Token token{.name = change.name, .created = context.transaction.time()};
  token.expires = token.created + std::chrono::days(kUsualDays);
  for (const sql::Option& option : change.options) {
    if (option.key == "DAYS_TO_EXPIRY") {
      token.expires = token.created + std::chrono::days(days_in(option, 1, kUsualDays));
    } else if (option.key == "EXPIRES_IN") {
      const auto span = parse_duration(value_of(option));
      if (!span || *span > std::chrono::days(365))
        throw invalid("EXPIRES_IN takes a time such as '10 minutes', of at most 365 days", {},
                      option.offset);
      token.expires = token.created + *span;
    } else if (option.key == "ROLE_RESTRICTION") {
      const ObjectPtr role = context.catalog().child(0, value_of(option), Kind::Role);
      if (user.id == catalog::kOwnerUser)
        throw invalid("the owner's rights cannot be restricted", "Make the token for another user.",
                      option.offset);
      if (!role || !access::roles_of(context.catalog(), user.id).contains(role->id))
        throw invalid(fmt::format("{} does not have the role {}", user.name, value_of(option)),
                      "Grant it first.", option.offset);
      token.role = role->id;
    } else if (option.key == "COMMENT") {
      token.comment = value_of(option);
    } else if (option.key != "MINS_TO_BYPASS_NETWORK_POLICY_REQUIREMENT") {
      throw invalid("a token has no option " + option.key,
                    "It has DAYS_TO_EXPIRY, EXPIRES_IN, ROLE_RESTRICTION and COMMENT.",
                    option.offset);
    }
  }
  return token;
}

}  // namespace

void apply_principal_options(Context& context, Object& object, const sql::Options& options) {
  constexpr int64_t kUsualRetention = 30;
  for (const sql::Option& option : options) {
    if (object.kind == Kind::Account) {
      if (option.key != "HISTORY_RETENTION_TIME_IN_DAYS")
        throw invalid("the account has no option " + option.key,
                      "It has HISTORY_RETENTION_TIME_IN_DAYS.", option.offset);
      object.retention = std::chrono::days(days_in(option, 0, kUsualRetention));
    } else if (option.key == "COMMENT") {
      object.comment = value_of(option);
    } else if (is_one_of(option.key, "VALID_UNTIL DAYS_TO_EXPIRY")) {
      set_expiry(context, object, option);
    } else if (is_one_of(option.key, kProfile)) {
      object.settings[option.key] = {value_of(option)};
    } else if (object.kind == Kind::Role && is_one_of(option.key, "PASSWORD LOGIN")) {
      throw invalid(object.name + " is a role, which cannot log in",
                    "CREATE USER, and grant it the role.", option.offset);
    } else if (object.kind == Kind::Role
                   ? option.key != "NOLOGIN"
                   : !apply_user_option(object.edit<PrincipalDetails>(), option)) {
      if (!option.key.starts_with("IN_") && !same_name(value_of(option), "FALSE"))
        context.say({sql::Diagnostic::Level::Warning,
                     option.key + " is not supported, and has no effect", option.offset});
    }
  }
  if (object.kind == Kind::User) require_free_login_name(context, object);
}

void create_principal(Context& context, Creation& creation) {
  Object& principal = creation.object;
  const sql::Create& statement = creation.statement;
  if (statement.lifetime != sql::Lifetime::Permanent)
    throw invalid("a role or a user cannot be temporary");
  principal.retention = Duration::zero();
  if (creation.existing && statement.if_exists == sql::IfExists::Alter) {
    principal.id = creation.existing->id;
    const PrincipalDetails& before = creation.existing->principal();
    principal.details = PrincipalDetails{before.salt, before.password, before.tokens};
  }
  apply_principal_options(context, principal, statement.options);
  creation.commit_name(context);
  for (const sql::Option& option : statement.options) {
    if (option.key.starts_with("IN_"))
      run(context,
          sql::Grant{.privileges = {"USAGE"},
                     .kind = Kind::Role,
                     .names = mapped(split(value_of(option), ','),
                                     [](const std::string& role) { return sql::Name{{role}}; }),
                     .grantees = {{principal.kind, statement.name}}});
  }
}

Kind kind_meant(Context& context, const sql::Name& name, Kind written) {
  if (written != Kind::Role) return written;
  const storage::CatalogPtr latest = context.transaction.peek();
  return !latest->find(name, Kind::Role, 0) && latest->find(name, Kind::User, 0) ? Kind::User
                                                                                 : written;
}

void run(Context& context, const sql::UseRole& use) {
  access::Actor& actor = context.state.actor;
  if (actor.caller != 0 || context.state.task)
    throw invalid("a task, or a procedure that has its owner's rights, cannot change its role");
  if (use.uses_all_roles) return static_cast<void>(actor.uses_all_roles = *use.uses_all_roles);
  const access::Rights rights = context.rights();
  const ObjectPtr role =
      use.role.parts.empty() ? nullptr : rights.catalog().find(use.role, Kind::Role, 0);
  if (use.role.parts.empty() || (!role && actor.is_owner())) {
    if (!use.role.parts.empty())
      context.notice("role " + use.role.text() + " does not exist, so USE ROLE has no effect",
                     use.role.offset);
    actor.role = context.options.actor.role;
    return;
  }
  if (!role || !rights.may_use(role->id))
    throw Error(ErrorKind::Denied,
                fmt::format("permission denied: role {} does not exist, or is not granted to {}",
                            use.role.text(), rights.user_name()),
                "SHOW GRANTS lists your roles.", use.role.offset);
  actor.role = role->id;
  if (actor.is_owner() && role->id != catalog::kAccountAdmin)
    context.notice("a role has no effect on the owner's privileges, but policies now see " +
                   role->name);
}

std::optional<Rows> run(Context& context, const sql::ChangeToken& change) {
  constexpr size_t kMostTokens = 15;
  Object user = *locked_user(context, change.user);
  auto& details = user.edit<PrincipalDetails>();
  const auto is_named = [&](const catalog::Token& token) {
    return same_name(token.name, change.name);
  };
  if (change.verb == sql::ChangeToken::Verb::Remove) {
    if (std::erase_if(details.tokens, is_named) == 0)
      throw invalid(fmt::format("{} has no token {}", user.name, change.name));
    context.transaction.edit({user.id, user});
    return std::nullopt;
  }
  std::erase_if(details.tokens, [&](const catalog::Token& token) {
    return token.expires <= context.transaction.time();
  });
  if (std::ranges::any_of(details.tokens, is_named) || details.tokens.size() == kMostTokens)
    throw invalid(fmt::format("{} already has a token {}, or {} of them", user.name, change.name,
                              kMostTokens),
                  "REMOVE one first.");
  if (details.salt.empty()) details.salt = access::new_salt();
  const std::string secret = access::new_token(user.id);
  details.tokens.emplace_back(token_from(context, user, change)).verifier =
      access::verifier_of(secret, details.salt);
  context.transaction.edit({user.id, user});
  query::RowsBuilder rows("token_name token_secret");
  rows.add({sql::string(change.name), sql::string(secret)});
  return context.rows_of(rows);
}

}  // namespace ingot::session
