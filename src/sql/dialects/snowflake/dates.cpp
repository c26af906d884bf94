#include "sql/dialects/date_parts.h"
#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"
#include "sql/types/type_names.h"

namespace ingot::sql::dialects::snowflake {
namespace {

ExprPtr name_of(const DatePart& part) { return string(std::string(part.name)); }

ExprPtr keeping_date(const ExprPtr& result, const Type& given) {
  return given.is_date() ? cast(result, given) : result;
}

const DatePart& unit_for(const Site& site, size_t index, const Type& type) {
  const DatePart& part = length_of_time(site, index);
  if (part.is_whole_days && type.name() == "TIME")
    throw site.refusal("of a TIME takes hours or a smaller unit");
  return part;
}

ExprPtr seconds_from(const Site& site, size_t hour) {
  const Exprs args = site.args();
  const ExprPtr nanoseconds = site.arity() > hour + 3 ? args[hour + 3] : integer(0);
  return expand(
      "to_microseconds((#1::BIGINT * 3600 + #2::BIGINT * 60 + #3) * 1000000 + #4 // 1000)",
      {args[hour], args[hour + 1], args[hour + 2], nanoseconds});
}

}  // namespace

ExprPtr add_to_time(Site& site) {
  const Operand time = operand(site, 2);
  const DatePart& part = unit_for(site, 0, time.type);
  if (part.name == "nanosecond")
    site.warn("timestamps have microseconds, so adding less than a microsecond moves by one");
  const ExprPtr moved = infix(time.value, "+", expand(part.interval, {site.arg(1)}));
  return part.is_whole_days ? keeping_date(moved, time.type) : moved;
}

ExprPtr time_difference(Site& site) {
  const DatePart& part = length_of_time(site, 0);
  const Exprs args{name_of(part), site.arg(1), site.arg(2)};
  if (part.name == "nanosecond") return expand("date_diff('microsecond', #2, #3) * 1000", args);
  if (part.name != "week") return call("date_diff", args);
  return expand("date_diff('day', date_trunc(#1, #2)::DATE, date_trunc(#1, #3)::DATE) // 7", args);
}

ExprPtr truncate_to_unit(Site& site) {
  const size_t unit = is_call(site.original(), "date_trunc") ? 0 : 1;
  const Operand time = operand(site, 1 - unit);
  const DatePart& part = unit_for(site, unit, time.type);
  if (part.name == "nanosecond") return time.value;
  if (time.type.name() == "TIME")
    return expand("date_trunc(#1, DATE '1970-01-01' + #2)::TIME", {name_of(part), time.value});
  return keeping_date(call("date_trunc", {name_of(part), time.value}), time.type);
}

// TRUNC with a unit is DATE_TRUNC with its arguments the other way round.
ExprPtr truncate_if_time(Site& site) {
  const Expr& unit = *site.original().args[1];
  const Type type = site.type(0);
  const bool is_unit =
      unit.kind == ExprKind::String || is_day_or_timestamp(type) || !type.is_known();
  const ExprPtr time = is_unit && find_date_part(unit) ? argument_of_kind(site, 0, 'm') : nullptr;
  if (!time) return nullptr;
  site.replace(0, time);
  return truncate_to_unit(site);
}

// A part that Snowflake does not have is left to DuckDB.
ExprPtr extract_part(Site& site) {
  const DatePart* part = find_date_part(*site.original().args[0]);
  if (!part) return site.node();
  const Exprs args{name_of(*part), site.arg(1)};
  if (part->name == "epoch_second") return expand("floor(epoch(#2))::BIGINT", args);
  if (part->name == "epoch_millisecond")
    return expand("epoch_ms(date_trunc('millisecond', #2))", args);
  if (part->name == "epoch_microsecond") return expand("epoch_us(#2)", args);
  if (part->name == "epoch_nanosecond") return expand("epoch_ns(#2)", args);
  if (part->name == "nanosecond") return expand("microsecond(#2) % 1000000 * 1000", args);
  return call("date_part", args);
}

ExprPtr last_day_of_unit(Site& site) {
  const DatePart& part = length_of_time(site, 1);
  if (!is_one_of(part.name, "year quarter month week"))
    throw site.refusal("takes year, quarter, month or week");
  return expand("(date_trunc(#1, #2) + #3)::DATE - 1",
                {name_of(part), site.arg(0), expand(part.interval, {integer(1)})});
}

// Slices count from the start of 1970, and those of weeks from the Monday before it.
ExprPtr time_slice(Site& site) {
  const Operand time = operand(site, 0);
  const DatePart& part = length_of_time(site, 2);
  const ExprPtr length = expand(part.interval, {site.arg(1)});
  const ExprPtr start =
      expand("time_bucket(#1, #2::TIMESTAMP, #3::TIMESTAMP)",
             {length, time.value, string(part.name == "week" ? "1969-12-29" : "1970-01-01")});
  const std::string side = site.arity() > 3 ? site.constant_text(3, "side") : "START";
  if (!is_one_of(side, "START END")) throw site.refusal("takes 'START' or 'END'");
  return keeping_date(same_name(side, "END") ? infix(start, "+", length) : start, time.type);
}

// The last day of a month stays the last day.
ExprPtr add_months(Site& site) {
  const Operand time = operand(site, 0);
  const ExprPtr target =
      expand("(#1::DATE + to_months(#2::INTEGER))::DATE", {time.value, site.arg(1)});
  ExprPtr day = expand("CASE WHEN #1::DATE = last_day(#1::DATE) THEN last_day(#2) ELSE #2 END",
                       {time.value, target});
  if (time.type.is_date()) return day;
  const ExprPtr local = expand("#1 + #2::TIMESTAMP::TIME", {day, time.value});
  return is_instant(time.type) ? cast(local, time.type) : local;
}

ExprPtr adjacent_weekday(Site& site) {
  const ExprPtr weekday = expand(
      "CASE WHEN #1 IS NOT NULL THEN coalesce(list_position(['mo', 'tu', 'we', 'th', 'fr', 'sa', "
      "'su'], "
      "lower(ltrim(#1))[:2]), _fail('''' || #1 || ''' is not a day of the week')) END",
      {site.arg(1)});
  return expand(is_call(site.original(), "next_day")
                    ? "#1::DATE + (7 - (isodow(#1::DATE) + 7 - #2) % 7)::INTEGER"
                    : "#1::DATE - (1 + (isodow(#1::DATE) + 6 - #2) % 7)::INTEGER",
                {site.arg(0), weekday});
}

ExprPtr time_from_parts(Site& site) { return expand("TIME '00:00' + #1", {seconds_from(site, 0)}); }

ExprPtr timestamp_from_parts(Site& site) {
  const ExprPtr local =
      expand("make_date(#1, 1, 1) + to_months(#2::INTEGER - 1) + to_days(#3::INTEGER - 1) + #4",
             {site.arg(0), site.arg(1), site.arg(2), seconds_from(site, 3)});
  return lower(site.original().text).find("ltz") == std::string::npos ? local
                                                                      : cast(local, Type(kInstant));
}

ExprPtr zoned_timestamp_from_parts(Site& site) {
  site.warn(kOffsetIsLost);
  const ExprPtr local = timestamp_from_parts(site);
  return site.arity() == 8 ? call("timezone", {site.arg(7), local}) : cast(local, Type(kInstant));
}

ExprPtr timestamp_of_date_and_time(Site& site) {
  return expand("#1::DATE + #2", {site.arg(0), converted(operand(site, 1), Type("TIME"))});
}

ExprPtr convert_to_zone(Site& site) {
  site.warn(
      "CONVERT_TIMEZONE with two arguments gives the clock's reading in that zone, without an "
      "offset; do not compare it with an instant");
  return call("timezone", {site.arg(0), converted(operand(site, 1), Type(kInstant))});
}

}  // namespace ingot::sql::dialects::snowflake
