#pragma once

namespace ingot::duck {

/// `_quotient(a, b, shift, rounds, fails)` takes the digits of two decimals of more than 18 digits,
/// without their points, and gives a * 10^shift / b as a HUGEINT. It rounds half away from zero, or
/// else cuts. A zero divisor is an error, or else gives NULL. The last three are constants.
inline constexpr const char* kQuotient = "_quotient";

}  // namespace ingot::duck
