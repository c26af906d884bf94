#pragma once

#include <mutex>
#include <random>

#include "catalog/objects.h"

namespace ingot::storage {

/// The sessions that may have temporary objects. Those of any other session are purged.
/// Thread-safe.
class SessionKeys {
 public:
  using Key = std::shared_ptr<const catalog::SessionKey>;

  /// The key is in use for as long as a copy of the result lives.
  Key issue() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(issued_, [](const auto& entry) { return entry.second.expired(); });
    std::random_device random;
    Key key = std::make_shared<const catalog::SessionKey>(
        std::uniform_int_distribution<catalog::SessionKey>(1)(random));
    issued_[*key] = key;
    return key;
  }

  bool is_in_use(catalog::SessionKey key) {
    const std::scoped_lock lock(mutex_);
    return issued_.contains(key) && !issued_.at(key).expired();
  }

 private:
  std::mutex mutex_;
  std::map<catalog::SessionKey, std::weak_ptr<const catalog::SessionKey>> issued_;
};

}  // namespace ingot::storage
