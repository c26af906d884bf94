#include "server/logins.h"

#include <thread>

#include "access/passwords.h"
#include "base/digest.h"
#include "base/ranges.h"

namespace ingot::server {
namespace {

using catalog::Kind;

constexpr const char* kReaderRole = "READER_SCHEMAS";

catalog::Object declared(storage::Transaction& transaction, Kind kind, const std::string& name,
                         const Strings& schemas) {
  const catalog::ObjectPtr present = transaction.catalog().child(0, name, kind);
  if (present && present->principal().reader_schemas.empty())
    throw invalid(
        fmt::format("--reader-schemas needs the name of the {} {}", to_string(kind), name),
        "Rename that, or choose another with --reader.");
  catalog::Object object = present ? *present
                                   : catalog::Object{.id = transaction.warehouse().new_object_id(),
                                                     .kind = kind,
                                                     .name = name,
                                                     .created = transaction.time(),
                                                     .retention = {}};
  object.edit<catalog::PrincipalDetails>().reader_schemas = schemas;
  return object;
}

bool has_expired(const catalog::Object& user, Time now) {
  const auto expiry = user.settings.find(access::kExpiry);
  return expiry != user.settings.end() &&
         from_micros(parse_integer(expiry->second.at(0)).value_or(0)) <= now;
}

void declare_reader(storage::Warehouse& warehouse, const Login* reader) {
  const auto is_declared = [](const catalog::ObjectPtr& object) {
    return !object->principal().reader_schemas.empty();
  };
  const auto earlier = filtered(
      concatenated(warehouse.catalog()->live(Kind::User), warehouse.catalog()->live(Kind::Role)),
      is_declared);
  if (!reader && earlier.empty()) return;
  engine::Activity activity;
  storage::Connection connection(warehouse, activity);
  storage::Transaction transaction(connection);
  transaction.lock(storage::kNames);
  for (const auto& object : earlier) {
    if (reader && (object->kind == Kind::Role || object->name == reader->name)) continue;
    catalog::Object dropped = *object;
    dropped.dropped = transaction.time();
    transaction.edit({dropped.id, dropped});
  }
  if (reader && reader->schemas) {
    catalog::Object user = declared(transaction, Kind::User, reader->name, *reader->schemas);
    catalog::Object role = declared(transaction, Kind::Role, kReaderRole, *reader->schemas);
    user.edit<catalog::PrincipalDetails>().dialect = sql::Dialect::Postgres;
    if (const catalog::Grant member{user.id, "USAGE"}; !contains(role.access.grants, member))
      role.access.grants.push_back(member);
    transaction.edit({user.id, user});
    transaction.edit({role.id, role});
  }
  transaction.commit();
}

}  // namespace

Logins::Logins(session::Instance& instance, const Settings& settings)
    : instance_(instance), settings_(settings), secret_(access::random_bytes(32)) {
  declare_reader(instance.warehouse, settings.logins.size() > 1 ? &settings.logins[1] : nullptr);
}

Logins::Candidate Logins::find(const std::string& name) const {
  const storage::CatalogPtr catalog = instance_.warehouse.catalog();
  Candidate candidate{name, catalog->child(0, name, Kind::User), true,
                      to_base64(hmac(secret_, lower(name)).substr(0, 16))};
  for (const auto& user : catalog->live(Kind::User)) {
    if (!candidate.user && !name.empty() && same_name(user->principal().login_name, name))
      candidate.user = user;
  }
  if (!candidate.user) return candidate;
  const catalog::PrincipalDetails& details = candidate.user->principal();
  if (!details.salt.empty()) candidate.salt = details.salt;
  const auto declared = std::ranges::find(settings_.logins, candidate.user->name, &Login::name);
  if (declared != settings_.logins.end() && !declared->password.empty()) {
    candidate.verifiers.push_back(access::verifier_of(declared->password, candidate.salt));
  } else if (details.password) {
    candidate.verifiers.push_back(*details.password);
  } else {
    const bool has_owner_password = !settings_.logins[0].password.empty() ||
                                    catalog->get(catalog::kOwnerUser).principal().password;
    candidate.needs_password = declared == settings_.logins.end() || has_owner_password;
  }
  append(candidate.verifiers, mapped(details.tokens, std::mem_fn(&catalog::Token::verifier)));
  return candidate;
}

session::SessionOptions Logins::session_for(const access::Actor& actor,
                                            const catalog::Object& user) const {
  return {
      .dialect = user.principal().dialect ? user.principal().dialect : settings_.session.dialect,
      .variables =
          actor.is_owner() ? settings_.session.variables : decltype(settings_.session.variables)(),
      .nested_style = session::NestedStyle::Json,
      .is_confined = true,
      .actor = actor,
      .streams = true};
}

// A correct password is delayed too, or a guesser could take any delay for a refusal and not wait.
void Logins::slow_down(const std::string& name, bool has_failed) {
  constexpr int kFreeFailures = 2;
  constexpr int kMostDoublings = 5;
  constexpr size_t kMostNames = 10'000;
  const Time now = SystemClock().now();
  std::unique_lock lock(mutex_);
  std::erase_if(failures_, [&](const auto& entry) {
    return now - entry.second.last > std::chrono::minutes(15);
  });
  const std::string key = failures_.size() < kMostNames || failures_.contains(sha256(lower(name)))
                              ? sha256(lower(name))
                              : "";
  const int earlier = failures_.contains(key) ? failures_.at(key).count : 0;
  has_failed ? static_cast<void>(failures_[key] = {earlier + 1, now})
             : static_cast<void>(failures_.erase(key));
  lock.unlock();
  if (earlier > kFreeFailures)
    std::this_thread::sleep_for(std::chrono::milliseconds(100) *
                                (1 << std::min(earlier - kFreeFailures, kMostDoublings)));
}

// Each HTTP request logs in anew, so repeated successes are logged only every ten minutes.
bool Logins::should_log(const access::LoginEntry& entry) {
  if (!entry.error.empty() || entry.client != "HTTP") return true;
  const std::scoped_lock lock(mutex_);
  std::erase_if(logged_, [&](const auto& logged) {
    return entry.time - logged.second > std::chrono::minutes(10);
  });
  return logged_.emplace(entry.user_name + " " + entry.address + " " + entry.factor, entry.time)
      .second;
}

std::optional<session::SessionOptions> Logins::admit(const Candidate& candidate,
                                                     const catalog::Verifier* proven,
                                                     const Client& client) {
  const catalog::ObjectPtr& user = candidate.user;
  const catalog::Token* token = nullptr;
  for (size_t i = 0; user && proven && i < user->principal().tokens.size(); ++i) {
    if (user->principal().tokens[i].verifier.stored_key == proven->stored_key)
      token = &user->principal().tokens[i];
  }
  const char* refusal =
      !user                                                                   ? "UNKNOWN_USER"
      : candidate.needs_password && !proven                                   ? "INCORRECT_PASSWORD"
      : user->principal().is_disabled && user->id != catalog::kOwnerUser      ? "USER_DISABLED"
      : has_expired(*user, instance_.warehouse.options().clock->now())        ? "USER_EXPIRED"
      : token && token->expires <= instance_.warehouse.options().clock->now() ? "TOKEN_EXPIRED"
                                                                              : "";
  const access::LoginEntry entry{SystemClock().now(),
                                 user ? user->id : 0,
                                 user ? user->name : candidate.name,
                                 client.address,
                                 client.kind,
                                 token                      ? "TOKEN"
                                 : candidate.needs_password ? "PASSWORD"
                                                            : "NONE",
                                 refusal};
  if (should_log(entry) && !access::AuditLog::of(instance_.warehouse).append(entry))
    settings_.log("warning the login history cannot be written");
  slow_down(entry.user_name, !entry.error.empty());
  const storage::CatalogPtr catalog = instance_.warehouse.catalog();
  if (!entry.error.empty() || !catalog->is_live(user->id)) return std::nullopt;
  return session_for(access::first_actor(*catalog, user->id, token), *user);
}

std::optional<session::SessionOptions> Logins::admit(const std::string& authorization,
                                                     const Client& client) {
  const Candidate owner = find(kOwner);
  const bool is_bearer = authorization.starts_with("Bearer ");
  const std::string basic =
      authorization.starts_with("Basic ") ? from_base64(authorization.substr(6)).value_or("") : "";
  const std::string password =
      is_bearer ? authorization.substr(7) : basic.substr(basic.find(':') + 1);
  const catalog::ObjectPtr holder =
      is_bearer ? instance_.warehouse.catalog()->find(access::user_of_token(password).value_or(0))
                : nullptr;
  const Candidate candidate = find(holder ? holder->name : basic.substr(0, basic.find(':')));
  // If the owner has no password, a client that names no known user logs in as the owner.
  if (!is_bearer && !candidate.user && !owner.needs_password) return admit(owner, nullptr, client);
  if (authorization.empty()) return std::nullopt;
  const catalog::Verifier given = access::verifier_of(password, candidate.salt);
  const auto proven =
      std::ranges::find_if(candidate.verifiers, [&](const catalog::Verifier& verifier) {
        return access::same_secret(verifier.stored_key, given.stored_key);
      });
  return admit(candidate, proven == candidate.verifiers.end() ? nullptr : &*proven, client);
}

}  // namespace ingot::server
