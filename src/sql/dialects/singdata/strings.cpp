#include <algorithm>
#include <cctype>

#include "base/ranges.h"
#include "sql/dialects/handlers.h"
#include "sql/dialects/singdata/rules.h"
#include "sql/token_pass.h"

namespace ingot::sql::dialects::singdata {
namespace {

// Bytes are joined as bytes, and arrays as arrays.
ExprPtr concatenate_values(Site& site) {
  bool is_text = false;
  for (size_t i = 0; i < site.arity(); ++i) {
    const Type type = site.type(i);
    is_text = is_text || !(is_binary(type) || type.is_list() || type.is_null());
  }
  Exprs parts = site.args();
  for (size_t i = 0; is_text && i < parts.size(); ++i) parts[i] = text_argument(site, i);
  if (parts.size() < 2) return parts.empty() ? string("") : parts[0];
  return share(Expr{ExprKind::Infix, "||", parts});
}

// The elements of an array count as arguments.
ExprPtr join_with_separator(Site& site) {
  Exprs parts;
  for (size_t i = 0; i < site.arity(); ++i) {
    const Type type = site.type(i);
    parts.push_back(type.is_list() && i > 0
                        ? expand("list_aggr(#2, 'string_agg', #1)",
                                 {parts[0], map_elements(site.arg(i), type, as_text)})
                        : as_text(site.arg(i), type));
  }
  return call("concat_ws", parts);
}

ExprPtr like_one(const std::string& op, const ExprPtr& text, const ExprPtr& pattern) {
  if (pattern->kind == ExprKind::String && !contains(pattern->text, '\\'))
    return infix(text, op, pattern);
  const ExprPtr matches =
      call(op.ends_with('*') ? "ilike_escape" : "like_escape", {text, pattern, string("\\")});
  return op.starts_with('!') ? negation(matches) : matches;
}

ExprPtr like(Site& site) {
  const std::string& op = site.original().text;
  const ExprPtr text = text_argument(site, 0);
  const ExprPtr patterns = site.arg(1);
  const bool is_any = is_call(*patterns, marker::kAnyOf);
  if (!is_any && !is_call(*patterns, marker::kAllOf))
    return like_one(op, text, text_argument(site, 1));
  const Exprs tests =
      mapped(patterns->args, [&](const ExprPtr& pattern) { return like_one(op, text, pattern); });
  return is_any ? any_of(tests) : all_of(tests);
}

// SIMILAR TO, which must match the whole text, has no marker.
ExprPtr match_anywhere(Site& site) {
  const auto is_marker = [](const Expr& node) { return is_call(node, marker::kAnywhere); };
  if (!mentions(site.original().args[1], is_marker)) return nullptr;
  return call("regexp_matches", {text_argument(site, 0), site.arg(1)});
}

// In Singdata's replacement text, a group is $1, and a backslash escapes the next character.
ExprPtr replacement_for_duckdb(const ExprPtr& written) {
  if (written->kind != ExprKind::String)
    return expand(R"(regexp_replace(#1, '\$(\d)', '\\\1', 'g'))", {written});
  std::string result;
  for (size_t at = 0; at < written->text.size(); ++at) {
    const char c = written->text[at];
    const char after = written->text[at + 1];
    if (c == '\\' && after != '\0') {
      result.append(after == '\\' ? 2 : 1, written->text[++at]);
    } else {
      result += c == '$' && std::isdigit(static_cast<unsigned char>(after)) ? '\\' : c;
    }
  }
  return string(result);
}

ExprPtr replace_all_matches(Site& site) {
  // Text as the fourth argument is DuckDB's form.
  if (site.arity() == 4 && site.original().args[3]->kind == ExprKind::String) return nullptr;
  Exprs args = site.args();
  if (args.size() == 2) args.push_back(string(""));
  args[2] = replacement_for_duckdb(args[2]);
  if (args.size() == 3) return expand("regexp_replace(#1, #2, #3, 'g')", args);
  args[3] = expand("CASE WHEN #1 < 1 THEN 1 ELSE #1::BIGINT END", {args[3]});
  return expand("left(#1, #4 - 1) || regexp_replace(substr(#1, #4), #2, #3, 'g')", args);
}

bool lacks_group(const Expr& pattern) {
  const std::string& text = pattern.text;
  for (size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '(' && (text[at + 1] != '?' || text.compare(at, 3, "(?P") == 0)) return false;
  }
  return pattern.kind == ExprKind::String;
}

// The first group, or the whole match of a pattern that has none.
ExprPtr extract_first_group(Site& site) {
  return site.renamed(site.original().text,
                      {site.arg(0), site.arg(1), integer(lacks_group(*site.arg(1)) ? 0 : 1)});
}

ExprPtr split_at_matches(Site& site) {
  return null_if_any_is({site.arg(1)}, call("string_split_regex", site.args()));
}

// A constant with braces and no % is DuckDB's form.
ExprPtr print_formatted(Site& site) {
  const std::string format = site.arg(0)->kind == ExprKind::String ? site.arg(0)->text : "";
  if (is_call(site.original(), "format") &&
      (format.find("{}") != std::string::npos || format.find("{:") != std::string::npos ||
       (contains(format, '{') && !contains(format, '%'))))
    return nullptr;
  size_t next = 1;
  for (size_t at = format.find('%'); at < format.size() && next < site.arity();
       at = format.find('%', at + 1)) {
    at = std::min(format.find_first_not_of("0123456789.,+-# ", at + 1), format.size());
    if (format[at] == 's')
      site.replace(next, call("coalesce", {text_argument(site, next), string("null")}));
    if (format[at] != '%') ++next;
  }
  return call("printf", site.args());
}

ExprPtr digest_sha2(Site& site) {
  const bool names_size = is_call(site.original(), "sha224 sha384 sha512");
  const ExprPtr bits = site.arity() > 1
                           ? site.arg(1)
                           : integer(names_size ? std::stoi(site.original().text.substr(3)) : 256);
  const bool is_bytes = is_binary(site.type(0));
  const ExprPtr message = is_bytes ? site.arg(0) : text_argument(site, 0);
  const bool is_usual = integer_value(*bits) == 0 || integer_value(*bits) == 256;
  const ExprPtr digest = is_usual
                             ? call("sha256", {message})
                             : expand("lower(hex(_sha2(#1, CASE #2 WHEN 0 THEN 256 ELSE #2 END)))",
                                      {is_bytes ? message : call("encode", {message}), bits});
  return is_call(site.original(), "sha2_binary") ? call("unhex", {digest}) : digest;
}

// Binary values go through the rule for text, with one character for each byte.
ExprPtr on_bytes(Site& site) {
  if (!is_binary(site.type(0))) return nullptr;
  if (is_call(site.original(), "md5 sha1 sha256 hex base64")) return site.node();
  if (!is_call(site.original(), "substr substring")) return call("octet_length", site.args());
  site.replace(0, expand("_latin1_text(#1)::VARCHAR", {site.arg(0)}));
  return call("_latin1_bytes", {singdata_rules().translate(site, "substr")});
}

ExprPtr checksum(Site& site) {
  const bool is_bytes = is_binary(site.type(0));
  return call("_crc32", {is_bytes ? site.arg(0) : call("encode", {text_argument(site, 0)})});
}

// Margins that meet leave no inner part.
ExprPtr mask_text(Site& site) {
  const Exprs args{site.arg(0), site.arg(1), site.arg(2),
                   site.arity() == 4 ? site.arg(3) : string("X"),
                   expand("greatest(length(#1) - #2 - #3, 0)", site.args())};
  const ExprPtr masked = expand(is_call(site.original(), "mask_inner")
                                    ? "left(#1, #2) || repeat(#4, #5) || substr(#1, #2 + #5 + 1)"
                                    : "repeat(#4, length(left(#1, #2))) || substr(#1, #2 + 1, #5) "
                                      "|| repeat(#4, length(substr(#1, #2 + #5 + 1)))",
                                args);
  return expand(
      "CASE WHEN #1 < 0 OR #2 < 0 THEN error('the margins of a mask cannot be negative') WHEN #2 "
      ">= 0 THEN #3 END",
      {args[1], args[2], masked});
}

// clang-format off
constexpr Rule kStringRules[] = {
    typed("md5 sha1 sha256 hex base64 length len char_length character_length octet_length lengthb", "*", on_bytes),
    typed("substr substring", "**|*", on_bytes),
    when(&Type::is_integer, "hex", 1, "hex(#1)"),
    native("ascii char_length character_length hex len length md5 sha1 sha256", "t"),
    native("contains instr position strpos", "tt"),
    native("replace translate", "ttt"),
    typed("sha2 sha2_hex sha2_binary", "*|*", digest_sha2),
    typed("sha224 sha384 sha512", "*", digest_sha2),
    typed("crc32", "*", checksum),
    typed("conv", "t**", "_convert_base(#1, #2::BIGINT, #3::BIGINT)"),
    handled("hash", kAnyArity, hash_values),
    typed("octet_length lengthb", "t", "strlen(#1)"),
    typed("base64", "t", "base64(encode(#1))"),
    typed("unbase64", "t", "from_base64(#1)"),
    typed("unhex", "t", "CASE WHEN NOT regexp_matches(#1, '[^0-9a-fA-F]') THEN unhex(#1) END"),
    {"uuid", 0, "uuid()::VARCHAR"},
    {"chr char", 1, "CASE WHEN #1 BETWEEN 0 AND 1114111 AND #1 NOT BETWEEN 55296 AND 57343 THEN chr(#1::INTEGER) "
                    "WHEN #1 IS NOT NULL THEN '' END"},
    {"space", 1, "repeat(' ', #1)"},

    handled("concat ||", kAnyArity, concatenate_values),
    typed("concat_ws", "**+", join_with_separator),
    typed("format format_string", "*+", print_formatted),
    typed("upper ucase", "t", "_upper(#1)"),
    typed("lower lcase", "t", "_lower(#1)"),
    typed("initcap", "t", R"(array_to_string(list_transform(regexp_extract_all(#1, '[\pL\pN'']+|[^\pL\pN'']+'), lambda _w: upper(_w[1]) || lower(_w[2:])), ''))"),
    // DuckDB would keep a letter and its accents together.
    typed("reverse", "t", "_reverse(#1)"),
    // DuckDB would also remove no-break spaces.
    typed("trim btrim", "t", "_trim(#1)"),
    typed("ltrim", "t", "_ltrim(#1)"),
    typed("rtrim", "t", "_rtrim(#1)"),
    typed("btrim", "tt", "trim(#1, #2)"),
    native("trim ltrim rtrim", "tt"),
    typed("replace", "tt", "replace(#1, #2, '')"),
    typed("repeat", "t*", "repeat(#1, #2::BIGINT)"),
    typed("lpad", "t*", "lpad(#1, #2::INTEGER, ' ')"),
    typed("rpad", "t*", "rpad(#1, #2::INTEGER, ' ')"),
    typed("lpad", "t*t", "lpad(#1, #2::INTEGER, CASE #3 WHEN '' THEN ' ' ELSE #3 END)"),
    typed("rpad", "t*t", "rpad(#1, #2::INTEGER, CASE #3 WHEN '' THEN ' ' ELSE #3 END)"),
    typed("url_encode", "t", "replace(replace(replace(url_encode(#1), '%20', '+'), '%2A', '*'), '~', '%7E')"),
    typed("url_decode", "t", "url_decode(replace(#1, '+', ' '))"),
    typed("parse_url", "tt", "_url_part(#1, #2)"),
    typed("parse_url", "ttt", "CASE WHEN #2 = 'QUERY' THEN _url_parameter(#1, #3) END"),
    typed("mask_inner mask_outer", "t**|t", mask_text),
    typed("is_ascii", "t", "strlen(#1) = length(#1)"),
    // DuckDB's text is always valid.
    when(&Type::is_text, "is_utf8", 1, "CASE WHEN #1 IS NOT NULL THEN true END"),
    {"is_utf8", 1, "CASE WHEN #1 IS NOT NULL THEN try(decode(#1)) IS NOT NULL END"},

    typed("left", "t*", "left(#1, greatest(#2, 0 * #2)::BIGINT)"),
    typed("right", "t*", "right(#1, greatest(#2, 0 * #2)::BIGINT)"),
    typed("substr substring", "t*", "substr(#1, #2::BIGINT)"),
    typed("substr substring", "t**", "substr(#1, CASE #2 WHEN 0 THEN 1 ELSE #2::BIGINT END, greatest(#3, 0 * #3)::BIGINT)"),
    typed("substring_index", "tt*", "CASE WHEN #3 = 0 OR #2 = '' THEN left(#1, 0) WHEN #3 > 0 THEN array_to_string(string_split(#1, #2)[:#3], #2) "
                                    "WHEN #3 < 0 THEN array_to_string(list_reverse(list_reverse(string_split(#1, #2))[:-#3]), #2) END"),
    typed("split_part", "tt*", "CASE WHEN #3 = 0 THEN error('SPLIT_PART counts parts from 1, or from -1 at the end') "
                               "WHEN #2 = '' AND #3 <> 0 THEN left(#1, 0) ELSE split_part(#1, #2, #3::BIGINT) END"),
    typed("startswith", "tt", "starts_with(#1, #2)"),
    typed("endswith", "tt", "ends_with(#1, #2)"),
    typed("locate _position", "tt", "strpos(#2, #1)"),
    typed("locate _position charindex", "tt*", "CASE WHEN #3 < 1 THEN 0 * strpos(#2, #1) WHEN strpos(substr(#2, #3), #1) = 0 THEN 0 "
                                               "ELSE strpos(substr(#2, #3), #1) + #3 - 1 END"),

    handled("~~ !~~ ~~* !~~*", 2, like),
    {"_anywhere", 0, "''"},
    handled("regexp_full_match", 2, match_anywhere),
    typed("rlike regexp_like", "tt", "regexp_matches(#1, #2)"),
    typed("rlike regexp_like", "ttt", "regexp_matches(#1, #2, #3)"),
    typed("regexp_replace", "tt|t*", replace_all_matches),
    typed("regexp_extract regexp_extract_all", "tt", extract_first_group),
    native("regexp_extract regexp_extract_all", "tt*"),
    typed("split regexp_split_to_array split_by_regexp", "tt", split_at_matches),
    typed("split_by_string", "tt", "CASE WHEN #2 IS NOT NULL THEN string_split(#1, #2) END"),
    typed("find_in_set", "tt", "CASE WHEN #1 IS NOT NULL AND #2 IS NOT NULL THEN coalesce(list_position(list_transform(string_split(#2, ','), "
                               "lambda _p: nullif(_p, '')), #1), 0) END"),
    typed("regexp_count", "tt", "len(regexp_extract_all(#1, #2))::INTEGER"),
    typed("regexp_instr", "tt", "(regexp_matches(#1, #2)::INTEGER + length(regexp_extract(#1, '^((?s:.*?))(?:' || #2 || ')', 1)))::INTEGER"),
};
// clang-format on

}  // namespace

std::span<const Rule> string_rules() { return kStringRules; }

}  // namespace ingot::sql::dialects::singdata
