#pragma once

#include <type_traits>
#include <utility>

namespace ingot {

/// Sets a variable, and restores its old value at the end of the scope.
template <typename T>
class Restorer {
 public:
  Restorer(T& variable, std::type_identity_t<T> meanwhile)
      : variable_(variable), saved_(std::exchange(variable, std::move(meanwhile))) {}
  Restorer(const Restorer&) = delete;
  Restorer& operator=(const Restorer&) = delete;
  ~Restorer() { variable_ = std::move(saved_); }

 private:
  T& variable_;
  T saved_;
};

}  // namespace ingot
