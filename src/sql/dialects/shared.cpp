#include "sql/dialects/handlers.h"

namespace ingot::sql::dialects {
namespace {

ExprPtr hash_as_bigint(Site& site) {
  site.warn(
      "HASH gives different numbers than in the warehouse; use MD5 or SHA2 for values that must "
      "agree");
  return expand("(#1 >> 1)::BIGINT", {site.node()});
}

// clang-format off
constexpr Rule kCoercionRules[] = {
    handled("~~ !~~ ~~* !~~* upper lower trim ltrim rtrim length len char_length replace split split_part contains "
            "startswith endswith initcap reverse translate md5 sha1 charindex instr position", kAnyArity, coerce_to_text),
    handled("+ - * / % mod sum avg abs round floor ceil sqrt power pow div0", kAnyArity, coerce_to_numbers),
    handled("= <> < > <= >= (in) (between) coalesce nvl greatest least iff nullif", kAnyArity, coerce_text_beside_numbers),
    handled("median quantile_cont percentile", kAnyArity, interpolate),
};

constexpr Rule kSharedRules[] = {
    handled(kCast, 1, convert),
    handled(kSubscript, kAnyArity, subscript),

    handled("count", kAnyArity, count_together),
    handled("~~ ~~*", 2, like_any),
    handled("trunc", 2, truncate_time),

    // Numbers
    handled("/", 2, divide),
    handled("*", 2, multiply),
    handled("avg", 1, average),
    handled("hash", kAnyArity, hash_as_bigint),
    when(&Type::is_float, "round", 2, "round(#1, #2::INTEGER)"),

    // Conditions
    {"nvl", 2, "coalesce(#1, #2)"},
    {"nvl2", 3, "CASE WHEN #1 IS NOT NULL THEN #2 ELSE #3 END"},
    handled("decode", kAnyArity, decode),

    // Strings
    handled("concat", kAnyArity, concatenate),
    handled("regexp_replace", kAnyArity, replace_matches),
    handled("rlike regexp_like regexp_full_match", kAnyArity, match_pattern),
    handled("sha2 sha2_hex sha2_binary", kAnyArity, hash_sha2),
    {"substr substring", 2, "substr(#1::VARCHAR, #2::BIGINT)"},
    {"substr substring", 3, "substr(#1::VARCHAR, CASE #2 WHEN 0 THEN 1 ELSE #2::BIGINT END, greatest(#3, 0 * #3)::BIGINT)"},
    {"lpad", 2, "lpad(#1::VARCHAR, #2::INTEGER, ' ')"},
    {"rpad", 2, "rpad(#1::VARCHAR, #2::INTEGER, ' ')"},
    {"lpad", 3, "lpad(#1::VARCHAR, #2::INTEGER, #3::VARCHAR)"},
    {"rpad", 3, "rpad(#1::VARCHAR, #2::INTEGER, #3::VARCHAR)"},
    {"left", 2, "left(#1::VARCHAR, greatest(#2, 0 * #2)::BIGINT)"},
    {"right", 2, "right(#1::VARCHAR, greatest(#2, 0 * #2)::BIGINT)"},
    {"repeat", 2, "repeat(#1, #2::BIGINT)"},
    {"_position", 2, "strpos(#2::VARCHAR, #1::VARCHAR)"},
    {"_position charindex locate", 3, "CASE strpos(substr(#2, #3), #1) WHEN 0 THEN 0 ELSE strpos(substr(#2, #3), #1) + #3 - 1 END"},
    {"space", 1, "repeat(' ', #1)"},
    {"initcap", 1, R"(array_to_string(list_transform(regexp_extract_all(#1, '[\pL\pN'']+|[^\pL\pN'']+'), lambda _w: upper(_w[1]) || lower(_w[2:])), ''))"},
    {"parse_json", 1, "json(#1)"},

    // Dates
    handled("+ -", 2, keep_date),
    handled("dateadd timeadd timestampadd", 3, date_add),
    handled("datediff timediff timestampdiff", 3, date_difference),
    handled("date_trunc", 2, date_truncate),
    handled("date_part", 2, date_part),
    handled("year quarter month week weekofyear day dayofmonth dayofweek dayofyear hour minute "
            "second last_day", 1, read_text_as_time),
    handled("to_char to_varchar", 2, format_value),
    handled("to_date try_to_date to_time try_to_time to_timestamp try_to_timestamp to_timestamp_ntz "
            "try_to_timestamp_ntz to_timestamp_ltz try_to_timestamp_ltz to_timestamp_tz "
            "try_to_timestamp_tz", kAnyArity, parse_time),
    {"dayname", 1, "strftime(#1::TIMESTAMP, '%a')"},
    {"monthname", 1, "strftime(#1::TIMESTAMP, '%b')"},
    {"next_day", 2, "#1::DATE + (7 - (isodow(#1::DATE) + 7 - list_position(['mo', 'tu', 'we', 'th', 'fr', 'sa', 'su'], lower(trim(#2))[:2])) % 7)::INTEGER"},
    {"months_between", 2,
     "round(date_diff('month', #2::DATE, #1::DATE) + CASE WHEN day(#1::DATE) = day(#2::DATE) OR (#1::DATE = last_day(#1::DATE) AND #2::DATE = last_day(#2::DATE)) THEN 0 "
     "ELSE (epoch(#1::TIMESTAMP - date_trunc('month', #1::DATE)) - epoch(#2::TIMESTAMP - date_trunc('month', #2::DATE))) / 2678400 END, 6)"},
};
// clang-format on

}  // namespace

std::span<const Rule> shared_rules() { return kSharedRules; }
std::span<const Rule> coercion_rules() { return kCoercionRules; }

}  // namespace ingot::sql::dialects
