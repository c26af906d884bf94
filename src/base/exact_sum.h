#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// A sum of doubles that is never rounded, so that it depends on its terms and not on their order,
/// and a term can be taken out again. It is a binary fraction of as many digits as it needs.
class ExactSum {
 public:
  /// Throws unless `bytes` came from `serialized`.
  static ExactSum parse(std::string_view bytes);
  /// Equal sums have equal bytes.
  std::string serialized() const;

  /// These add `weight` copies of a value, or of its square.
  void add(double value, int64_t weight);
  void add_square(double value, int64_t weight);
  void add(const ExactSum& other);

  /// The nearest double.
  double rounded() const;
  /// The sum of the squared distances from the mean of `count` values, divided by `divisor`.
  static double variance(const ExactSum& values, const ExactSum& squares, int64_t count,
                         int64_t divisor);

 private:
  __extension__ using Wide = __int128;
  struct Digits;

  bool add_if_not_finite(double value, int64_t weight);
  /// Adds `value` times two to the power of `exponent`.
  void add_scaled(Wide value, int exponent);
  Digits digits() const;

  /// Digits to the base 2^32, the least first. Carries are deferred, so a limb may exceed the base
  /// or be negative.
  std::vector<int64_t> limbs_;
  /// The power of the base that the first limb stands for.
  int lowest_ = 0;
  uint32_t additions_ = 0;
  /// How many terms are +infinity, -infinity and NaN.
  std::array<int64_t, 3> not_finite_{};
};

}  // namespace ingot
