#pragma once

#include <bitset>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/text.h"

namespace ingot {

/// The five fields of a cron expression: minute, hour, day of month, month and day of week.
class Cron {
 public:
  /// How far a time zone's clocks are ahead of UTC at an instant.
  using ZoneOffset = std::function<Duration(Time)>;

  /// Throws for a bad field, and for a date that no year has.
  explicit Cron(const Strings& fields);

  /// The first matching instant after `after`. A local time that the zone skips never matches, and
  /// one that it repeats matches twice.
  Time next(Time after, const ZoneOffset& offset_at) const;

 private:
  using Values = std::bitset<60>;

  void read_days(const std::string& field);
  void read_weekdays(const std::string& field);
  bool matches(std::chrono::sys_days day) const;
  /// The first matching local time at or after `from`.
  std::optional<Time> next_local(Time from) const;

  Values minutes_, hours_, days_, months_, weekdays_;
  /// Set by `L` as the day of the month, and by a weekday such as `5L` for the last Friday.
  bool has_last_day_ = false;
  Values last_weekdays_;
  /// If both kinds of day are restricted, either may match.
  bool takes_either_day_ = false;
};

}  // namespace ingot
