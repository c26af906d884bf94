#include "base/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.h"

namespace ingot {
namespace {

__extension__ using Magnitude = unsigned __int128;

constexpr int kLimbBits = 32;
constexpr int64_t kLimbMask = 0xFFFFFFFF;

/// A finite double, as `mantissa` times two to the power of `exponent`.
struct Binary {
  int64_t mantissa;
  int exponent;
};

Binary binary_of(double value) {
  constexpr int kFractionBits = 52;
  constexpr int kBias = 1075;
  const auto bits = std::bit_cast<int64_t>(value);
  const int biased = static_cast<int>(bits >> kFractionBits & 0x7FF);
  const int64_t one = int64_t{1} << kFractionBits;
  const int64_t mantissa = (bits & (one - 1)) | (biased == 0 ? 0 : one);
  return {bits < 0 ? -mantissa : mantissa, std::max(biased, 1) - kBias};
}

/// The fixed part of a serialized sum. The counts of values that are not finite follow, if there
/// are any, and then the digits.
struct Header {
  int16_t lowest;
  uint8_t is_negative;
  uint8_t has_counts;
};

}  // namespace

/// A sum's sign and magnitude, with no zero at either end.
struct ExactSum::Digits {
  std::vector<uint32_t> limbs;
  int lowest = 0;
  bool is_negative = false;

  /// Rounds from the four leading limbs, with a sticky bit for any that follow.
  template <typename Float>
  Float rounded() const {
    const size_t rest = limbs.size() - std::min<size_t>(limbs.size(), 4);
    Magnitude leading = 0;
    for (size_t i = limbs.size(); i-- > rest;) leading = leading << kLimbBits | limbs[i];
    const Float magnitude = std::ldexp(static_cast<Float>(leading | (rest > 0 ? 1U : 0U)),
                                       (lowest + static_cast<int>(rest)) * kLimbBits);
    return is_negative ? -magnitude : magnitude;
  }

  void add_to(ExactSum& sum, int64_t factor, int shift = 0) const {
    for (size_t i = 0; i < limbs.size(); ++i) {
      sum.add_scaled(Wide{limbs[i]} * (is_negative ? -factor : factor),
                     (lowest + shift + static_cast<int>(i)) * kLimbBits);
    }
  }
};

ExactSum::Digits ExactSum::digits() const {
  Digits result;
  for (const int sign : {1, -1}) {
    result = {{}, lowest_, sign < 0};
    result.limbs.reserve(limbs_.size() + 1);
    int64_t carry = 0;
    for (const int64_t limb : limbs_) {
      carry += sign * limb;
      result.limbs.push_back(static_cast<uint32_t>(carry & kLimbMask));
      carry >>= kLimbBits;
    }
    result.limbs.push_back(static_cast<uint32_t>(carry));
    if (carry >= 0) break;
  }
  while (!result.limbs.empty() && result.limbs.back() == 0) result.limbs.pop_back();
  if (result.limbs.empty()) return {};
  const auto first = std::ranges::find_if(result.limbs, [](uint32_t limb) { return limb != 0; });
  result.lowest += static_cast<int>(first - result.limbs.begin());
  result.limbs.erase(result.limbs.begin(), first);
  return result;
}

void ExactSum::add_scaled(Wide value, int exponent) {
  constexpr uint32_t kMostAdditions = 1U << 28;
  constexpr int kLimbsPerTerm = 5;
  if (value == 0) return;
  if (++additions_ > kMostAdditions) {
    const Digits carried = digits();
    limbs_.clear();
    additions_ = 0;
    carried.add_to(*this, 1);
  }
  const int first = exponent >> 5;
  if (limbs_.empty()) lowest_ = first;
  if (first < lowest_) limbs_.insert(limbs_.begin(), std::exchange(lowest_, first) - first, 0);
  const auto start = static_cast<size_t>(first - lowest_);
  if (limbs_.size() < start + kLimbsPerTerm) limbs_.resize(start + kLimbsPerTerm);
  // In two's complement, only the last part has a sign.
  const int shift = exponent & (kLimbBits - 1);
  limbs_[start] += static_cast<int64_t>(static_cast<uint64_t>(value) << shift & kLimbMask);
  value >>= kLimbBits - shift;
  for (size_t i = 1; i < kLimbsPerTerm - 1; ++i, value >>= kLimbBits)
    limbs_[start + i] += static_cast<int64_t>(value & kLimbMask);
  limbs_[start + kLimbsPerTerm - 1] += static_cast<int64_t>(value);
}

bool ExactSum::add_if_not_finite(double value, int64_t weight) {
  if (std::isfinite(value)) return false;
  not_finite_[std::isnan(value) ? 2 : value < 0 ? 1 : 0] += weight;
  return true;
}

void ExactSum::add(double value, int64_t weight) {
  if (add_if_not_finite(value, weight)) return;
  const auto [mantissa, exponent] = binary_of(value);
  add_scaled(Wide{mantissa} * weight, exponent);
}

void ExactSum::add_square(double value, int64_t weight) {
  if (add_if_not_finite(value, weight)) return;
  const auto [mantissa, exponent] = binary_of(value);
  const Wide square = Wide{mantissa} * mantissa;
  constexpr int kHalf = 53;
  add_scaled((square & ((Wide{1} << kHalf) - 1)) * weight, 2 * exponent);
  add_scaled((square >> kHalf) * weight, 2 * exponent + kHalf);
}

void ExactSum::add(const ExactSum& other) {
  for (size_t i = 0; i < other.limbs_.size(); ++i)
    add_scaled(other.limbs_[i], (other.lowest_ + static_cast<int>(i)) * kLimbBits);
  for (size_t i = 0; i < not_finite_.size(); ++i) not_finite_[i] += other.not_finite_[i];
}

double ExactSum::rounded() const {
  const auto [high, low, nans] = not_finite_;
  if (nans != 0 || (high != 0 && low != 0)) return std::numeric_limits<double>::quiet_NaN();
  if (high != 0 || low != 0) return (high != 0 ? 1 : -1) * std::numeric_limits<double>::infinity();
  return digits().rounded<double>();
}

// sum((x - mean)^2) = (n sum(x^2) - sum(x)^2) / n
double ExactSum::variance(const ExactSum& values, const ExactSum& squares, int64_t count,
                          int64_t divisor) {
  if (count == 1) return 0;
  if (values.not_finite_ != decltype(not_finite_){})
    return std::numeric_limits<double>::quiet_NaN();
  ExactSum spread;
  squares.digits().add_to(spread, count);
  Digits total = values.digits();
  total.is_negative = true;
  for (size_t i = 0; i < total.limbs.size(); ++i)
    total.add_to(spread, total.limbs[i], total.lowest + static_cast<int>(i));
  return static_cast<double>(spread.digits().rounded<long double>() /
                             (static_cast<long double>(count) * static_cast<long double>(divisor)));
}

std::string ExactSum::serialized() const {
  const Digits own = digits();
  const bool has_counts = not_finite_ != decltype(not_finite_){};
  const Header header{static_cast<int16_t>(own.lowest), own.is_negative, has_counts};
  std::string bytes;
  const auto write = [&](const void* data, size_t size) {
    if (size > 0) bytes.append(static_cast<const char*>(data), size);
  };
  write(&header, sizeof(header));
  write(not_finite_.data(), has_counts ? sizeof(not_finite_) : 0);
  write(own.limbs.data(), own.limbs.size() * sizeof(uint32_t));
  return bytes;
}

ExactSum ExactSum::parse(std::string_view bytes) {
  const auto read = [&](auto& value) {
    if (bytes.size() < sizeof(value)) throw invalid("this is not the state of an exact sum");
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
    bytes.remove_prefix(sizeof(value));
  };
  Header header{};
  read(header);
  ExactSum sum;
  if (header.has_counts != 0) read(sum.not_finite_);
  sum.lowest_ = header.lowest;
  for (uint32_t limb = 0; !bytes.empty();) {
    read(limb);
    sum.limbs_.push_back(header.is_negative != 0 ? -int64_t{limb} : int64_t{limb});
  }
  return sum;
}

}  // namespace ingot
