#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ingot {

using Duration = std::chrono::microseconds;
using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Time now() const = 0;
};

class SystemClock final : public Clock {
 public:
  Time now() const override;
};

class Stopwatch {
 public:
  double milliseconds() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

inline int64_t to_micros(Time time) { return time.time_since_epoch().count(); }
inline Time from_micros(int64_t micros) { return Time(Duration(micros)); }

/// "2026-01-31 12:00:00.000000", in UTC.
std::string format_time(Time time);
/// The largest whole unit: "90 seconds", "2 hours".
std::string format_duration(Duration duration);
/// Reads "5 minutes", "1 day" or "30seconds".
std::optional<Duration> parse_duration(std::string_view text);

}  // namespace ingot
