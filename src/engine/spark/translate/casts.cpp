#include "engine/spark/translate/expressions.h"
#include "engine/spark/types.h"

namespace ingot::engine::spark {
namespace {

// In the cast patterns of this file, #1 is the value, #2 the type, and #3 is CAST or TRY_CAST.
constexpr std::string_view kPlain = "#3(#1 AS #2)";

std::string matches(std::string_view pattern) {
  return "#1 RLIKE " + spark_string(R"(\A\s*(?:)" + std::string(pattern) + R"()\s*\z)");
}

/// A cast from text. Text that matches `usual` is converted by `reading`. Other text that matches
/// `doubtful` raises an error, as it may be a rare spelling that DuckDB accepts. All else is a
/// failed cast.
std::string from_text(std::string_view usual, const std::string& reading, std::string_view doubtful,
                      OnFailure on_failure) {
  const std::string failure =
      on_failure == OnFailure::Null
          ? "NULL"
          : "raise_error(concat('Could not convert string \"', #1, '\" to #2'))";
  return "CASE WHEN #1 IS NULL THEN NULL WHEN " + matches(usual) + " THEN " + reading + " WHEN " +
         matches(doubtful) + " THEN " + divergence_error("reading this as #2", "#1") + " ELSE " +
         failure + " END";
}

// The pattern of a cast from text; empty if there is none.
std::string reading_of(const Type& to, OnFailure on_failure, const std::string& time_zone) {
  const std::string digits = R"([-+]?(?:\d{1,20}\.?\d{0,18}|\.\d{1,18}))";
  const std::string_view odd_number =
      R"([-+]?(?:[\d.][\d._]*(?:[eE][-+]?\d*)?|0[xXbB][\da-fA-F_]+))";
  const std::string scale = std::to_string(to.digits().value_or(Digits()).scale);
  if (to.digits())
    return from_text(
        digits + R"(|[-+]?\d{1,38})",
        "CASE WHEN contains(#1, '.') THEN #3(round(CAST(trim(#1) AS DECIMAL(38, 18)), " + scale +
            ") AS #2) ELSE #3(CAST(trim(#1) AS DECIMAL(38, 0)) AS #2) END",
        odd_number, on_failure);
  if (to.is_float())
    return from_text(
        R"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?|(?i:inf|infinity))|(?i:nan))",
        "CAST(#1 AS #2)", std::string(odd_number) + "|[-+](?i:nan)", on_failure);
  if (to.name() == "BOOLEAN")
    return "CASE WHEN lower(#1) IN ('t', 'true', 'y', 'yes', '1') THEN true WHEN lower(#1) IN "
           "('f', 'false', 'n', 'no', '0') THEN false ELSE #3(concat('not a truth value: ', #1) AS "
           "BOOLEAN) END";
  const std::string time =
      R"(\d{4}-\d\d?-\d\d?(?:[ T](?:[01]\d|2[0-3]):\d\d(?::[0-5]\d(?:\.\d{1,6})?)?)";
  const std::string_view odd_time = R"(-?\d+([-/\\ ])\d+\1\d+.*|-?(?i:inf|infinity|epoch))";
  if (to.name() == "TIMESTAMP")
    return from_text(time + "|[ T]\\d\\d:\\d\\d:\\d\\d(?:\\.\\d{1,6})?Z)?", std::string(kPlain),
                     odd_time, on_failure);
  if (to.is_timestamp())
    return from_text(time + R"(|[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+]\d\d(?::\d\d)?))?)",
                     "if(#1 RLIKE ':.*[-+Z]', " + std::string(kPlain) + ", " +
                         later_instant(std::string(kPlain), time_zone) + ")",
                     odd_time, on_failure);
  return to.is_date() ? from_text(time + ")?", std::string(kPlain), odd_time, on_failure) : "";
}

// The pattern of a cast to text; empty if there is none.
std::string writing_of(const Type& from, const std::string& time_zone) {
  if (from.is_float()) return float_text("#1", from, FloatStyle::DuckDB);
  // Spark writes a sign before a year that is not one of four digits.
  std::string time = with_value("CAST(#1 AS STRING)", "s",
                                "if(s LIKE '-%' OR s LIKE '0000%', " +
                                    divergence_error("writing this time as text", "s") +
                                    ", trim(LEADING '+' FROM s))");
  if (from.name() == "TIMESTAMP WITH TIME ZONE")
    return time_zone == "UTC" ? time + " || '+00'" : "";
  if (from.is_date() || from.is_timestamp()) return time;
  if (const auto digits = from.digits())
    return digits->precision > digits->scale ? std::string(kPlain)
                                             : "replace(CAST(#1 AS STRING), '0.', '.')";
  return from.is_json() || from.name() == "BOOLEAN" ? std::string(kPlain) : "";
}

std::string out_of_range(OnFailure on_failure) {
  return on_failure == OnFailure::Null ? "NULL"
                                       : "raise_error(concat(#1, ' is out of range for #2'))";
}

// In a cast to an integer, DuckDB rounds a float half to even, and a decimal half away from zero.
std::string between_numbers(const Type& from, const Type& to, OnFailure on_failure) {
  if (to.name().starts_with('U') && from.name() != "BOOLEAN") return "";
  if (from.is_float() && to.is_integer()) return "#3(rint(#1) AS #2)";
  const std::string scale = std::to_string(to.digits().value_or(Digits()).scale);
  if (from.is_float() && to.is_decimal())
    return "CASE WHEN #1 IS NOT NULL THEN coalesce(#3(" +
           whole_as_decimal(nearest_whole("#1 * 1e" + scale)) + " * 1e-" + scale + "BD AS #2), " +
           out_of_range(on_failure) + ") END";
  if (from.name() == "DOUBLE" && to.is_float())
    return "if(abs(#1) < double('inf') AND abs(float(#1)) = double('inf'), " +
           out_of_range(on_failure) + ", float(#1))";
  return from.is_decimal() && to.is_integer() ? "#3(round(#1) AS #2)" : std::string(kPlain);
}

std::string pattern_for(const Type& from, const Type& to, OnFailure on_failure,
                        const std::string& time_zone) {
  const auto is_countable = [](const Type& type) {
    return type.is_number() || type.name() == "BOOLEAN";
  };
  const auto is_time = [](const Type& type) { return type.is_date() || type.is_timestamp(); };
  if (from == to) return "#1";
  if (from.is_null()) return "CAST(NULL AS #2)";
  if (to.is_text()) return writing_of(from, time_zone);
  if (from.is_text() && to.is_json()) return checked_json("#1", on_failure);
  if (from.is_text()) return reading_of(to, on_failure, time_zone);
  if (is_countable(from) && is_countable(to)) return between_numbers(from, to, on_failure);
  if (!is_time(from) || !is_time(to)) return "";
  return to.name() == "TIMESTAMP WITH TIME ZONE" ? later_instant(std::string(kPlain), time_zone)
                                                 : std::string(kPlain);
}

}  // namespace

std::string filled(std::string_view pattern, const Strings& arguments) {
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at)
    text += pattern[at] == '#' ? arguments.at(pattern[++at] - '1') : std::string(1, pattern[at]);
  return text;
}

std::string with_value(const std::string& value, const std::string& name, const std::string& body) {
  return "transform(array(" + value + "), " + name + " -> " + body + ")[0]";
}

std::string divergence_error(const std::string& what, const std::string& value) {
  return "raise_error(concat('Spark may differ from DuckDB in " + what + ": ', " + value + "))";
}

std::string converted(const std::string& value, const Type& from, const Type& to,
                      OnFailure on_failure, const std::string& time_zone) {
  if (const std::string nested = converted_nested(value, from, to, on_failure, time_zone);
      !nested.empty())
    return "(" + nested + ")";
  const std::string pattern = pattern_for(from, to, on_failure, time_zone);
  if (pattern.empty()) throw refusal(fmt::format("a cast from {} to {}", from.name(), to.name()));
  return "(" +
         filled(pattern,
                {value, spark_type(to), on_failure == OnFailure::Raise ? "CAST" : "TRY_CAST"}) +
         ")";
}

}  // namespace ingot::engine::spark
