#include "engine/spark/translate/expressions.h"
#include "engine/spark/types.h"
#include "sql/build.h"

namespace ingot::engine::spark {
namespace {

// Most of Spark's functions would first convert a TIMESTAMP_NTZ to an instant, which moves a time
// that a clock change skips. These expressions read the fields of the local time t directly.
constexpr std::string_view kMicrosOfDay =
    "((hour(t) * 60L + minute(t)) * 60000000 + bigint(extract(SECOND FROM t) * 1000000))";
constexpr std::string_view kMonthName =
    "elt(month(t), 'January', 'February', 'March', 'April', 'May', 'June', 'July', 'August', "
    "'September', 'October', 'November', 'December')";
constexpr std::string_view kDayName =
    "elt(dayofweek(t), 'Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', "
    "'Saturday')";

std::string time_field(std::string_view specifier) {
  static const std::map<char, std::pair<const char*, const char*>> numbers{
      {'y', {"abs(year(t)) % 100", "2"}},
      {'m', {"month(t)", "2"}},
      {'d', {"day(t)", "2"}},
      {'j', {"dayofyear(t)", "3"}},
      {'H', {"hour(t)", "2"}},
      {'I', {"(hour(t) + 11) % 12 + 1", "2"}},
      {'M', {"minute(t)", "2"}},
      {'S', {"second(t)", "2"}},
      {'g', {"int(extract(SECOND FROM t) % 1 * 1000)", "3"}},
      {'f', {"int(extract(SECOND FROM t) % 1 * 1000000)", "6"}}};
  if (const auto found = numbers.find(specifier.back()); found != numbers.end())
    return filled(specifier.size() == 2 ? "lpad(string(#1), #2, '0')" : "string(#1)",
                  {found->second.first, found->second.second});
  std::string name(specifier == "%b" || specifier == "%B" ? kMonthName : kDayName);
  if (specifier == "%Y")
    return "if(year(t) BETWEEN 0 AND 999, lpad(string(year(t)), 4, '0'), string(year(t)))";
  if (specifier == "%B" || specifier == "%A") return name;
  if (specifier == "%b" || specifier == "%a") return "left(" + name + ", 3)";
  if (specifier == "%p") return "if(hour(t) < 12, 'AM', 'PM')";
  if (specifier == "%%") return "'%'";
  throw refusal("the time format " + std::string(specifier));
}

std::string formatted(const std::string& local, std::string_view format) {
  Strings parts{"if(t IS NULL, NULL, '')"};
  while (!format.empty()) {
    const bool is_field = format[0] == '%';
    const std::string_view part = format.substr(0, !is_field                  ? format.find('%')
                                                   : format.starts_with("%-") ? 3
                                                                              : 2);
    parts.push_back(is_field ? time_field(part) : spark_string(part));
    format.remove_prefix(part.size());
  }
  return with_value(local, "t", "concat(" + join(parts, ", ") + ")");
}

std::string truncated(const std::string& local, const std::string& unit) {
  static const std::map<std::string, const char*> micros{{"hour", "3600000000"},
                                                         {"minute", "60000000"},
                                                         {"second", "1000000"},
                                                         {"millisecond", "1000"}};
  if (unit == "day") return "date(" + local + ")";
  if (!micros.contains(unit)) return filled("trunc(date(#1), '#2')", {local, unit});
  return with_value(local, "t",
                    filled("t - make_dt_interval(0, 0, 0, #1 % #2 * 0.000001)",
                           {std::string(kMicrosOfDay), micros.at(unit)}));
}

}  // namespace

// For a local time that a clock change repeats, Spark takes the first instant and DuckDB the
// second.
std::string later_instant(const std::string& instant, const std::string& time_zone) {
  if (time_zone == "UTC") return instant;
  const std::string next_day = "timestamp_micros(unix_micros(i) + 86400000000)";
  const std::string moved = filled("timestamp_micros(unix_micros(i) + 86400000000 + #1 - #2)",
                                   {local_micros("CAST(i AS TIMESTAMP_NTZ)"),
                                    local_micros("CAST(" + next_day + " AS TIMESTAMP_NTZ)")});
  return with_value(
      instant, "i",
      with_value(moved, "j", "if(CAST(j AS TIMESTAMP_NTZ) = CAST(i AS TIMESTAMP_NTZ), j, i)"));
}

std::string local_micros(const std::string& local) {
  return with_value(local, "t", "unix_date(date(t)) * 86400000000 + " + std::string(kMicrosOfDay));
}

std::string ExpressionPrinter::time_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  const auto is_time = [&](size_t index) {
    return index < args.size() &&
           (type_of(args[index]).is_date() || type_of(args[index]).is_timestamp());
  };
  const auto is_instant = [&](size_t index) {
    return type_of(args[index]).name() == "TIMESTAMP WITH TIME ZONE";
  };
  const auto local = [&](size_t index) { return as(args[index], Type("TIMESTAMP")); };
  const auto unit = [&] { return lower(constant_text(args.at(0)).value_or("")); };
  if (sql::is_call(*value, "date_part datepart") &&
      is_one_of(
          unit(),
          "year quarter month day dow dayofweek isodow doy dayofyear week hour minute second"))
    return print(sql::call(unit(), {args.at(1)}));
  if (sql::is_call(*value, "date_trunc datetrunc") && is_time(1) &&
      is_one_of(unit(), "year quarter month week day hour minute second millisecond") &&
      (!is_instant(1) || connection_.time_zone() == "UTC"))
    return truncated(local(1), unit());
  if (sql::is_call(*value, "date_diff datediff") && unit() == "day")
    return filled("datediff(#2, #1)", {as(args.at(1), Type("DATE")), as(args.at(2), Type("DATE"))});
  if (sql::is_call(*value, "date_diff datediff date_sub") && is_time(1) && is_time(2) &&
      (connection_.time_zone() == "UTC" || (!is_instant(1) && !is_instant(2))))
    return time_difference(value, unit());
  if (sql::is_call(*value, "epoch_us") && is_time(0))
    return is_instant(0) ? "unix_micros(" + print(args[0]) + ")" : local_micros(local(0));
  if (sql::is_call(*value, "epoch") && is_time(0))
    return print(sql::call("epoch_us", args)) + " / 1e6";
  if (!sql::is_call(*value, "strftime") || !is_time(0)) return "";
  const duck::Cell format = constant_text(args.at(1));
  return format ? formatted(local(0), *format) : "NULL";
}

// date_diff counts the boundaries between two times, and date_sub the whole units.
std::string ExpressionPrinter::time_difference(const ExprPtr& value, const std::string& unit) {
  static const std::map<std::string, const char*> months{
      {"year", "12"}, {"quarter", "3"}, {"month", "1"}};
  static const std::map<std::string, const char*> micros{
      {"day", "86400000000"}, {"hour", "3600000000"},  {"minute", "60000000"},
      {"second", "1000000"},  {"millisecond", "1000"}, {"microsecond", "1"}};
  const bool counts_whole = sql::is_call(*value, "date_sub");
  const auto local = [&](size_t index) { return as(value->args[index], Type("TIMESTAMP")); };
  if (months.contains(unit) && !counts_whole)
    return filled(
        "floor((year(#2) * 12 + month(#2) - 1) / #3) - floor((year(#1) * 12 + month(#1) - 1) / #3)",
        {local(1), local(2), months.at(unit)});
  if (!micros.contains(unit)) return "";
  return filled(
      counts_whole ? "(#2 - #1) DIV #3" : "(#2 - pmod(#2, #3) - #1 + pmod(#1, #3)) DIV #3",
      {local_micros(local(1)), local_micros(local(2)), micros.at(unit)});
}

// A local time plus to_days(n) or the like. Empty for any other sum.
std::string ExpressionPrinter::moved_by_count(const ExprPtr& value) {
  static const std::map<std::string, const char*> months{
      {"to_years", "12"}, {"to_quarters", "3"}, {"to_months", "1"}};
  static const std::map<std::string, const char*> seconds{{"to_weeks", "604800"},
                                                          {"to_days", "86400"},
                                                          {"to_hours", "3600"},
                                                          {"to_minutes", "60"},
                                                          {"to_microseconds", "0.000001"}};
  const sql::Expr& interval = *value->args[1];
  const std::string unit = interval.kind == sql::ExprKind::Call ? lower(interval.text) : "";
  if (type_of(value).name() != "TIMESTAMP" || (!months.contains(unit) && !seconds.contains(unit)))
    return "";
  const std::string time = as(value->args[0], Type("TIMESTAMP"));
  const std::string count = as(interval.args.at(0), Type("BIGINT"));
  return months.contains(unit) ? filled("#1 #2 make_ym_interval(0, int(#3 * #4))",
                                        {time, value->text, count, months.at(unit)})
                               : filled("#1 #2 make_dt_interval(0, 0, 0, #3 * #4)",
                                        {time, value->text, count, seconds.at(unit)});
}

std::string ExpressionPrinter::time_arithmetic(const ExprPtr& value) {
  const Exprs& args = value->args;
  const Type left = type_of(args[0]);
  const Type right = type_of(args[1]);
  const Type type = type_of(value);
  if (left.is_null() || right.is_null()) return "CAST(NULL AS " + spark_type(type) + ")";
  if (value->text == "+" && (left.is_integer() || left.name() == "INTERVAL") && left != right)
    return time_arithmetic(sql::infix(args[1], "+", args[0]));
  if (left.is_date() && right.is_date())
    return filled("CAST(datediff(#1, #2) AS BIGINT)", {print(args[0]), print(args[1])});
  if (left.is_date() && right.is_integer())
    return filled("date_add(#1, " + value->text + " #2)",
                  {print(args[0]), as(args[1], Type("INTEGER"))});
  if (std::string sum = is_foldable(args[1]) ? "" : moved_by_count(value); !sum.empty()) return sum;
  if (!type.is_timestamp() || !is_foldable(args[1]))
    throw refusal(left.name() + " " + value->text + " " + right.name());
  if (!constant_text(args[1])) return "CAST(NULL AS " + spark_type(type) + ")";
  return moved(as(args[0], type), type,
               sql::infix(sql::cast(sql::aliased(args[1], ""), Type("INTERVAL")), "*",
                          sql::integer(value->text == "-" ? -1 : 1)));
}

// Adds a constant interval. Months and days go by the calendar, and the rest is elapsed time. For
// an instant, DuckDB adds the elapsed time first if any part is negative.
std::string ExpressionPrinter::moved(std::string time, const Type& type, const ExprPtr& interval) {
  const auto part = [&](const char* unit) {
    return duck::as_integer(constant_text(sql::call("date_part", {sql::string(unit), interval})));
  };
  const int64_t months = 12 * part("year") + part("month");
  const int64_t days = part("day");
  const int64_t micros = (part("hour") * 60 + part("minute")) * 60'000'000 + part("microsecond");
  const bool is_instant = type.name() == "TIMESTAMP WITH TIME ZONE";
  const bool starts_with_micros = is_instant && (months < 0 || days < 0 || micros < 0);
  const auto add_micros = [&] {
    if (micros == 0) return;
    time = filled(is_instant ? "timestamp_micros(unix_micros(#1) + #2L)"
                             : "(#1 + INTERVAL '#2 microseconds')",
                  {time, std::to_string(micros)});
  };
  if (starts_with_micros) add_micros();
  if (months != 0) {
    time = filled("timestampadd(MONTH, #1, #2)", {std::to_string(months), time});
    if (is_instant) time = later_instant(time, connection_.time_zone());
  }
  if (days != 0) time = filled("timestampadd(DAY, #1, #2)", {std::to_string(days), time});
  if (!starts_with_micros) add_micros();
  return time;
}

}  // namespace ingot::engine::spark
