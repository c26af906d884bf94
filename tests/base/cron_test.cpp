#include "base/cron.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace ingot {
namespace {

using namespace std::chrono;

Time at(year_month_day day, int hour = 0, int minute = 0) {
  return sys_days(day) + hours(hour) + minutes(minute);
}

Time next(const std::string& fields, Time after) {
  // New York's offsets in 2026.
  const auto offset = [](Time time) -> Duration {
    return time >= at(2026y / 3 / 8, 7) && time < at(2026y / 11 / 1, 6) ? -4h : -5h;
  };
  return Cron(split(fields, ' ')).next(after, offset);
}

TEST(Cron, FindsTheNextMatchingMinute) {
  EXPECT_EQ(next("*/20 9-10 * * *", at(2026y / 1 / 1, 14)), at(2026y / 1 / 1, 14, 20));
  EXPECT_EQ(next("0 0 L FEB *", at(2026y / 1 / 1)), at(2026y / 2 / 28, 5));
  EXPECT_EQ(next("0 0 * * 5L", at(2026y / 1 / 1)), at(2026y / 1 / 30, 5));
  EXPECT_EQ(next("0 0 29 2 *", at(2026y / 1 / 1)), at(2028y / 2 / 29, 5));
  EXPECT_EQ(next("0 0 20 * SUN", at(2026y / 1 / 1)), at(2026y / 1 / 4, 5));
}

TEST(Cron, SkipsAndRepeatsHoursAsTheZoneDoes) {
  EXPECT_EQ(next("30 2 * * *", at(2026y / 3 / 7, 12)), at(2026y / 3 / 9, 6, 30));
  EXPECT_EQ(next("30 1 * * *", at(2026y / 11 / 1)), at(2026y / 11 / 1, 5, 30));
  EXPECT_EQ(next("30 1 * * *", at(2026y / 11 / 1, 5, 30)), at(2026y / 11 / 1, 6, 30));
}

TEST(Cron, RefusesWhatCanNeverMatch) {
  for (const char* fields : {"60 * * * *", "0 0 30 2 *", "*/0 * * * *", "0 0 * * FUN"})
    EXPECT_THROW(Cron(split(fields, ' ')), Error) << fields;
}

}  // namespace
}  // namespace ingot
