#include "server/http/sign_ins.h"

#include "access/passwords.h"
#include "base/digest.h"

namespace ingot::server {
namespace {

constexpr auto kLongestIdle = std::chrono::hours(12);
constexpr size_t kMostSignIns = 10'000;

}  // namespace

std::string SignIns::password_key_of(const access::Actor& actor) const {
  const catalog::ObjectPtr user = warehouse_.catalog()->find(actor.user);
  return user ? user->principal().password.value_or(catalog::Verifier()).stored_key : "";
}

std::string SignIns::add(const session::SessionOptions& login) {
  std::string key = to_hex(access::random_bytes(32));
  const Time now = SystemClock().now();
  const std::scoped_lock lock(mutex_);
  if (all_.size() >= kMostSignIns)
    all_.erase(std::ranges::min_element(all_, {},
                                        [](const auto& entry) { return entry.second.last_used; }));
  all_[sha256(key)] = {login, password_key_of(login.actor), now};
  return key;
}

std::optional<session::SessionOptions> SignIns::find(const std::string& key) try {
  const Time now = SystemClock().now();
  const std::scoped_lock lock(mutex_);
  const auto found = all_.find(sha256(key));
  if (found == all_.end() || now - found->second.last_used > kLongestIdle ||
      found->second.password_key != password_key_of(found->second.login.actor))
    return std::nullopt;
  access::Rights(warehouse_.catalog(), found->second.login.actor)
      .require_valid_login(warehouse_.now());
  found->second.last_used = now;
  return found->second.login;
} catch (const Error&) {
  return std::nullopt;
}

void SignIns::remove(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  all_.erase(sha256(key));
}

}  // namespace ingot::server
