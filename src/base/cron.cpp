#include "base/cron.h"

#include <fmt/format.h>

#include "base/error.h"

namespace ingot {
namespace {

using std::chrono::days;
using std::chrono::minutes;

struct CronField {
  const char* title;
  int64_t least;
  int64_t greatest;
  /// The names of the values from `least` on.
  std::string_view names;
};

constexpr CronField kMinute{"minute", 0, 59};
constexpr CronField kHour{"hour", 0, 23};
constexpr CronField kDay{"day of the month", 1, 31};
constexpr CronField kMonth{"month", 1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"};
constexpr CronField kWeekday{"day of the week", 0, 7, "SUN MON TUE WED THU FRI SAT"};

Error bad_field(const std::string& text, const CronField& field) {
  return invalid(fmt::format("'{}' is not a {} in a cron expression", text, field.title),
                 fmt::format("Write *, a number from {} to {}, a range such as 1-5, or a step "
                             "such as */2.",
                             field.least, field.greatest));
}

int64_t cron_value(const std::string& text, const CronField& field) {
  const auto named = text.empty() ? std::nullopt : find_name(split(field.names, ' '), text);
  const auto value = named ? field.least + static_cast<int64_t>(*named) : parse_integer(text);
  if (!value || *value < field.least || *value > field.greatest) throw bad_field(text, field);
  return *value;
}

std::bitset<60> cron_values(const std::string& text, const CronField& field) {
  std::bitset<60> values;
  for (const auto& item : split(text, ',')) {
    const Strings parts = split(item, '/');
    if (parts.empty() || parts.size() > 2 || parts[0].empty()) throw bad_field(item, field);
    const Strings ends = split(parts[0], '-');
    const auto step = parts.size() == 2 ? parse_integer(parts[1]) : 1;
    const bool is_all = parts[0] == "*";
    const int64_t first = is_all ? field.least : cron_value(ends[0], field);
    const int64_t last = ends.size() == 2             ? cron_value(ends[1], field)
                         : is_all || parts.size() > 1 ? field.greatest
                                                      : first;
    if (!step || *step < 1 || *step > 60 || ends.size() > 2 || last < first)
      throw bad_field(item, field);
    for (int64_t value = first; value <= last; value += *step) values.set(value);
  }
  return values;
}

// Finds the minute at which the zone's offset changes. It must differ at `early` and `late`.
Time transition_between(Time early, Time late, const Cron::ZoneOffset& offset_at) {
  const Duration offset = offset_at(early);
  while (late - early > minutes(1)) {
    const Time middle = early + std::chrono::ceil<minutes>((late - early) / 2);
    (offset_at(middle) == offset ? early : late) = middle;
  }
  return late;
}

}  // namespace

Cron::Cron(const Strings& fields)
    : minutes_(cron_values(fields.at(0), kMinute)),
      hours_(cron_values(fields.at(1), kHour)),
      months_(cron_values(fields.at(3), kMonth)),
      takes_either_day_(!fields.at(2).starts_with('*') && !fields.at(4).starts_with('*')) {
  read_days(fields[2]);
  read_weekdays(fields[4]);
  if (!next_local(Time())) throw invalid("no date matches this cron expression");
}

void Cron::read_days(const std::string& field) {
  for (const auto& item : split(field, ',')) {
    if (same_name(item, "L")) {
      has_last_day_ = true;
    } else {
      days_ |= cron_values(item, kDay);
    }
  }
}

void Cron::read_weekdays(const std::string& field) {
  for (const auto& item : split(upper(field), ',')) {
    if (item.size() > 1 && item.ends_with('L')) {
      last_weekdays_.set(cron_value(item.substr(0, item.size() - 1), kWeekday) % 7);
    } else {
      weekdays_ |= cron_values(item == "L" ? "SAT" : item, kWeekday);
    }
  }
  if (weekdays_[7]) weekdays_.set(0);
}

bool Cron::matches(std::chrono::sys_days day) const {
  const std::chrono::year_month_day date(day);
  const auto is_in_next_month = [&](days later) {
    return std::chrono::year_month_day(day + later).month() != date.month();
  };
  const unsigned weekday = std::chrono::weekday(day).c_encoding();
  const bool by_date =
      days_[static_cast<unsigned>(date.day())] || (has_last_day_ && is_in_next_month(days(1)));
  const bool by_weekday =
      weekdays_[weekday] || (last_weekdays_[weekday] && is_in_next_month(days(7)));
  return months_[static_cast<unsigned>(date.month())] &&
         (takes_either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<Time> Cron::next_local(Time from) const {
  // Every date falls on every weekday within this time, even 29 February.
  constexpr days kCycle(41 * 366);
  for (auto day = std::chrono::floor<days>(from); day < from + kCycle; day += days(1)) {
    if (!matches(day)) continue;
    for (int minute = 0; minute < 24 * 60; ++minute) {
      if (hours_[minute / 60] && minutes_[minute % 60] && day + minutes(minute) >= from)
        return day + minutes(minute);
    }
  }
  return std::nullopt;
}

Time Cron::next(Time after, const ZoneOffset& offset_at) const {
  // No zone changes its offset and back again within this time.
  constexpr days kSteady(7);
  Time from = std::chrono::floor<minutes>(after) + minutes(1);
  while (true) {
    const Duration offset = offset_at(from);
    const auto local = next_local(from + offset);
    if (!local) return Time::max();
    const Time horizon = std::min<Time>(*local - offset, from + kSteady);
    const bool is_steady = offset_at(horizon) == offset;
    if (is_steady && horizon == *local - offset) return horizon;
    from = is_steady ? horizon : transition_between(from, horizon, offset_at);
  }
}

}  // namespace ingot
