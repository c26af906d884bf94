#include "sql/dialects/date_parts.h"
#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

ExprPtr format_time(Site& site) {
  if (site.type(0).is_number())
    throw site.refusal("with a format for numbers is not supported", "Use printf or format.");
  return formatted_time(site, site.arg(0), 1);
}

ExprPtr format_seconds(Site& site) {
  const ExprPtr time = expand("to_timestamp(trunc(#1))", {site.arg(0)});
  const bool has_format = site.arity() > 1 && !site.constant_text(1, "format").empty();
  return has_format ? formatted_time(site, time, 1)
                    : expand("strftime(#1, '%Y-%m-%d %H:%M:%S')", {time});
}

Type time_type_of(const std::string& function) {
  if (function.ends_with("date")) return Type("DATE");
  if (function.ends_with("time")) return Type("TIME");
  const bool is_zoned = function.ends_with("_tz") || function.ends_with("_ltz") ||
                        function.find("unix_timestamp") != std::string::npos;
  return Type(is_zoned ? "TIMESTAMPTZ" : "TIMESTAMP");
}

// Text that is not a time gives NULL. A number counts seconds, or the fractions of a second that
// the next argument gives as a scale.
ExprPtr read_time(Site& site) {
  const std::string function = lower(site.original().text);
  const Type target = time_type_of(function);
  const Type type = site.type(0);
  if (type.is_number()) {
    const ExprPtr scale = site.arity() > 1 ? site.arg(1) : integer(0);
    return cast(expand("to_timestamp(#1::DOUBLE / #2)", {site.arg(0), expand("10 ** #1", {scale})}),
                target);
  }
  if (!type.is_text() && !type.is_json()) return cast(site.arg(0), target);
  const ExprPtr text = as_text(site.arg(0), type);
  if (site.arity() > 1) return cast(parsed_time(site, text, 1), target);
  if (target.is_date()) return date_in(text, ExprKind::TryCast);
  const bool is_local = target.name() == "TIMESTAMP" && !function.ends_with("_ntz");
  return is_local ? local_time_in(text, ExprKind::TryCast) : try_cast(text, target);
}

ExprPtr count_seconds(Site& site) {
  return expand("floor(epoch(#1))::BIGINT", {site.arity() == 0 ? call("now") : read_time(site)});
}

// Singdata's dates end with the year 9999.
ExprPtr add_to_date(Site& site) {
  const auto is = [&](std::string_view names) { return is_call(site.original(), names); };
  const std::string_view sum = is("add_years")    ? "(#1 + to_years(#2::INTEGER))::DATE"
                               : is("add_months") ? "(#1 + to_months(#2::INTEGER))::DATE"
                               : is("date_sub sub_days subdate") ? "#1 - #2::INTEGER"
                                                                 : "#1 + #2::INTEGER";
  return expand("nullif(least(#1, DATE '10000-01-01'), DATE '10000-01-01')",
                {expand(sum, site.args())});
}

ExprPtr count_months(Site& site) {
  const ExprPtr months = expand(
      "date_diff('month', #2::DATE, #1::DATE) + CASE WHEN day(#1::DATE) = day(#2::DATE) OR "
      "(#1::DATE = last_day(#1::DATE) AND #2::DATE = last_day(#2::DATE)) THEN 0 ELSE "
      "(floor(epoch(#1::TIMESTAMP - date_trunc('month', #1::DATE))) - "
      "floor(epoch(#2::TIMESTAMP - date_trunc('month', #2::DATE)))) / 2678400 END",
      site.args());
  if (site.arity() == 2) return expand("round(#1, 8)", {months});
  return expand("CASE WHEN #2 THEN round(#1, 8) WHEN NOT #2 THEN #1 END", {months, site.arg(2)});
}

ExprPtr unit_of(const Site& site, size_t index) {
  return string(std::string(length_of_time(site, index).name));
}

ExprPtr add_units(Site& site) {
  const DatePart& part = length_of_time(site, 0);
  if (part.name == "nanosecond")
    site.warn("timestamps have microseconds, so adding less than a microsecond moves by one");
  const bool is_date = site.type(2).is_date();
  const ExprPtr moved = infix(site.arg(2), "+", expand(part.interval, {site.arg(1)}));
  return is_date ? cast(moved, Type("TIMESTAMPTZ")) : moved;
}

// Only whole units count.
ExprPtr count_units(Site& site) {
  const Exprs args{unit_of(site, 0), site.arg(1), site.arg(2)};
  return args[0]->text == "nanosecond" ? expand("date_diff('microsecond', #2, #3) * 1000", args)
                                       : call("date_sub", args);
}

ExprPtr truncate_time(Site& site) { return call("date_trunc", {unit_of(site, 0), site.arg(1)}); }

// With a number of digits, TRUNC is DuckDB's.
ExprPtr truncate_date(Site& site) {
  if (site.arg(1)->kind != ExprKind::String || !find_date_part(*site.arg(1))) return nullptr;
  return expand("date_trunc(#1, #2)::DATE", {unit_of(site, 1), convert_argument(site, 0, 'w')});
}

ExprPtr extract_part(Site& site) {
  static const std::map<std::string_view, std::string_view> special{
      {"epoch_second", "floor(epoch(#2))::BIGINT"},
      {"epoch_millisecond", "epoch_ms(#2)"},
      {"epoch_microsecond", "epoch_us(#2)"},
      {"epoch_nanosecond", "epoch_ns(#2)"},
      {"nanosecond", "microsecond(#2) % 1000000 * 1000"},
      {"dayofweek", "date_part(#1, #2) + 1"}};
  const DatePart* part = find_date_part(*site.original().args[0]);
  if (!part) return nullptr;
  return expand(special.contains(part->name) ? special.at(part->name) : "date_part(#1, #2)",
                {string(std::string(part->name)), site.arg(1)});
}

// DuckDB makes a timestamp of a date and an interval, and adds only 32-bit integers to a date.
ExprPtr keep_date(Site& site) {
  if (is_whole_days(*site.original().args[1]))
    return site.type(0).is_date() ? cast(site.node(), Type("DATE")) : nullptr;
  for (const size_t date : {0U, 1U}) {
    if (site.type(date).is_date() && site.type(1 - date).digits())
      site.replace(1 - date, cast(site.arg(1 - date), Type("INTEGER")));
  }
  return nullptr;
}

// Text in arithmetic with an interval is read as a timestamp.
ExprPtr read_text_beside_interval(Site& site) {
  const bool is_text = site.type(0).is_text();
  if (is_text && site.type(1).name() == "INTERVAL") site.replace(0, convert_argument(site, 0, 'w'));
  return nullptr;
}

// Whole days move a date, or text, to a date.
ExprPtr add_interval(Site& site) {
  if (site.type(1).name() != "INTERVAL") return nullptr;
  const bool is_date = !site.type(0).is_timestamp() && is_whole_days(*site.original().args[1]);
  const ExprPtr moved = infix(convert_argument(site, 0, 'w'),
                              is_call(site.original(), "subdate") ? "-" : "+", site.arg(1));
  return is_date ? cast(moved, Type("DATE")) : moved;
}

// DAYS_DIFF and its like name the unit, and take the end first.
ExprPtr count_named_units(Site& site) {
  const std::string unit = replace_all(lower(site.original().text), "s_diff", "");
  return call("date_sub", {string(unit), site.arg(1), site.arg(0)});
}

// DuckDB reads an offset in full only after GMT.
ExprPtr zone_argument(const Site& site, size_t index) {
  ExprPtr zone = site.arg(index);
  if (zone->kind == ExprKind::String && zone->text.find_first_of("+-") == std::string::npos)
    return zone;
  return expand(R"(regexp_replace(#1, '^(?:UTC?)?([-+])', 'GMT\1'))", {zone});
}

// As in Spark, the instant itself moves by the zone's offset.
ExprPtr shift_by_zone(Site& site) {
  return expand(is_call(site.original(), "from_utc_timestamp")
                    ? "timezone('UTC', timezone(#2, #1::TIMESTAMPTZ))"
                    : "timezone(#2, timezone('UTC', #1::TIMESTAMPTZ))",
                {site.arg(0), zone_argument(site, 1)});
}

// A number counts seconds since 1970.
ExprPtr convert_zone(Site& site) {
  const size_t last = site.arity() - 1;
  const bool is_number = site.type(last).is_number();
  const ExprPtr time =
      is_number ? call("to_timestamp", {site.arg(last)}) : convert_argument(site, last, 'w');
  return expand(
      last == 1 ? "timezone(#2, #3::TIMESTAMPTZ)" : "timezone(#2, timezone(#1, #3::TIMESTAMP))",
      {zone_argument(site, 0), zone_argument(site, last - 1), time});
}

ExprPtr date_as_number(Site& site) {
  const bool is_text = site.type(0).is_text();
  const ExprPtr date =
      is_text ? date_in(site.arg(0), ExprKind::TryCast) : convert_argument(site, 0, 'd');
  return expand("(year(#1) * 10000 + month(#1) * 100 + day(#1))::INTEGER", {date});
}

ExprPtr count_fractions(Site& site) {
  const bool is_milli = is_call(site.original(), "to_unix_timestamp_ms");
  return expand(is_milli ? "epoch_ms(date_trunc('millisecond', #1))" : "epoch_us(#1)",
                {read_time(site)});
}

// Arguments that are left out are zero.
ExprPtr make_interval(Site& site) {
  Exprs args = site.args();
  args.resize(4, integer(0));
  return expand(is_call(site.original(), "make_ym_interval")
                    ? "to_months(#1::INTEGER * 12 + #2::INTEGER)"
                    : "to_days(#1::INTEGER) + to_hours(#2::BIGINT) + to_minutes(#3::BIGINT) + "
                      "to_microseconds((#4::DECIMAL(24, 6) * 1000000)::BIGINT)",
                args);
}

// clang-format off
constexpr Rule kDateRules[] = {
    handled("+ -", 2, read_text_beside_interval),
    handled("+ -", 2, keep_date),
    native("year quarter month week weekofyear day dayofmonth dayofyear hour minute second last_day", "w"),
    typed("dayofweek", "w", "dayofweek(#1) + 1"),
    typed("dayofweek_iso", "w", "isodow(#1)"),
    typed("weekday", "w", "isodow(#1) - 1"),
    typed("yearofweek", "w", "isoyear(#1)"),
    typed("toyyyymmdd", "*", date_as_number),
    typed("dayname", "w", "strftime(#1, '%a')"),
    typed("monthname", "w", "strftime(#1, '%b')"),
    typed("date_part", "*w", extract_part),
    typed("date_trunc", "*w", truncate_time),
    handled("trunc", 2, truncate_date),
    // Other lengths would depend on an origin, which the manual does not give.
    typed("to_start_of_interval", "w*", "CASE WHEN 86400000000 % epoch_us(#2) <> 0 AND year(#2) * 12 + month(#2) NOT IN (1, 2, 3, 4, 6, 12) "
                                        "THEN error('TO_START_OF_INTERVAL needs an interval that divides a day or a year') ELSE time_bucket(#2, #1::TIMESTAMP) END"),
    // These are Iceberg's partition transforms, which read an instant in UTC.
    typed("years", "w", "year(make_timestamp(epoch_us(#1))) - 1970"),
    typed("months", "w", "date_diff('month', DATE '1970-01-01', make_timestamp(epoch_us(#1))::DATE)"),
    typed("days", "w", "date_diff('day', DATE '1970-01-01', make_timestamp(epoch_us(#1))::DATE)"),
    typed("hours", "w", "epoch_us(date_trunc('hour', make_timestamp(epoch_us(#1)))) // 3600000000"),

    handled("adddate subdate", 2, add_interval),
    typed("date_add date_sub add_days adddate sub_days subdate add_months add_years", "d*", add_to_date),
    typed("dateadd timeadd timestampadd", "**w", add_units),
    typed("datediff", "dd", "date_diff('day', #2, #1)"),
    typed("datediff timediff timestampdiff", "*ww", count_units),
    typed("years_diff months_diff weeks_diff days_diff hours_diff minutes_diff seconds_diff milliseconds_diff", "ww", count_named_units),
    typed("months_between", "ww|*", count_months),
    typed("next_day", "dt", "#1 + (7 - (isodow(#1) + 6 - (list_position(['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU', 'MON', 'TUE', 'WED', 'THU', "
                            "'FRI', 'SAT', 'SUN', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY', 'SUNDAY'], upper(#2)) - 1) % 7) % 7)::INTEGER"),

    typed("date_format to_char to_varchar", "w*", format_time),
    typed("from_unixtime", "n|*", format_seconds),
    typed("unix_timestamp to_unix_timestamp", "|**", count_seconds),
    typed("to_date try_to_date to_time try_to_time to_timestamp try_to_timestamp to_timestamp_ntz try_to_timestamp_ntz "
          "to_timestamp_ltz try_to_timestamp_ltz to_timestamp_tz try_to_timestamp_tz", "*|*", read_time),
    typed("date_format_mysql", "w*", format_as_mysql),
    typed("str_to_date_mysql", "t*", parse_as_mysql),
    typed("date_format_pg", "wt", "_pg_format_moment(#1::TIMESTAMP::VARCHAR, #2)"),
    typed("to_unix_timestamp_ms to_unix_timestamp_us", "*", count_fractions),
    typed("timestamp_seconds", "n", "make_timestamptz((#1::DECIMAL(24, 6) * 1000000)::BIGINT)"),
    typed("timestamp_millis", "n", "make_timestamptz(#1::BIGINT * 1000)"),
    typed("timestamp_micros", "n", "make_timestamptz(#1::BIGINT)"),

    typed("from_utc_timestamp to_utc_timestamp", "wt", shift_by_zone),
    typed("convert_timezone", "t*", convert_zone),
    typed("convert_timezone", "tt*", convert_zone),
    typed("make_ym_interval", "|nn", make_interval),
    typed("make_dt_interval", "|nnnn", make_interval),
};
// clang-format on

}  // namespace

std::span<const Rule> date_rules() { return kDateRules; }

}  // namespace ingot::sql::dialects::singdata
