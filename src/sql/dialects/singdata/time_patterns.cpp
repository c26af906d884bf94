#include <algorithm>
#include <cctype>
#include <utility>

#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

/// A run of one pattern letter, or text that stands for itself.
struct Piece {
  std::string text;
  bool is_literal = false;
};

struct Element {
  std::string_view spellings;
  /// The equivalent for strftime, and without its dash for strptime.
  std::string_view format;
  /// For an element that strftime cannot write, a template over the time #1.
  std::string_view expression;
};

// clang-format off
constexpr Element kElements[] = {
    {"y yyy yyyy", "%Y"}, {"yy", "%y"}, {"M L", "%-m"}, {"MM LL", "%m"}, {"MMM", "%b"}, {"MMMM", "%B"},
    {"d", "%-d"}, {"dd", "%d"}, {"D", "%-j"}, {"DDD", "%j"}, {"E EE EEE", "%a"}, {"EEEE", "%A"},
    {"H", "%-H"}, {"HH", "%H"}, {"h", "%-I"}, {"hh", "%I"}, {"a", "%p"}, {"m", "%-M"}, {"mm", "%M"},
    {"s", "%-S"}, {"ss", "%S"}, {"SSS", "%g"}, {"SSSSSS", "%f"},
    {"S", "%f", "left(strftime(#1, '%f'), 1)"}, {"SS", "%f", "left(strftime(#1, '%f'), 2)"},
    {"SSSS", "%f", "left(strftime(#1, '%f'), 4)"}, {"SSSSS", "%f", "left(strftime(#1, '%f'), 5)"},
    {"SSSSSSS", "%n", "strftime(#1, '%f0')"}, {"SSSSSSSS", "%n", "strftime(#1, '%f00')"},
    {"SSSSSSSSS", "%n", "strftime(#1, '%f000')"},
    {"Q", "", "quarter(#1)::VARCHAR"}, {"QQ", "", "'0' || quarter(#1)"}, {"QQQ", "", "'Q' || quarter(#1)"},
    {"K", "", "(hour(#1) % 12)::VARCHAR"}, {"KK", "", "lpad((hour(#1) % 12)::VARCHAR, 2, '0')"},
    {"k", "", "((hour(#1) + 23) % 24 + 1)::VARCHAR"}, {"kk", "", "lpad(((hour(#1) + 23) % 24 + 1)::VARCHAR, 2, '0')"},
    {"Z ZZ ZZZ xx", "%z", "rpad(replace(strftime(#1::TIMESTAMPTZ, '%z'), ':', ''), 5, '0')"},
    {"xxx", "%z", "left(strftime(#1::TIMESTAMPTZ, '%z') || ':00', 6)"},
    {"X", "%z", "regexp_replace(replace(strftime(#1::TIMESTAMPTZ, '%z'), ':', ''), '^[+]00$', 'Z')"},
    {"XX", "%z", "replace(rpad(replace(strftime(#1::TIMESTAMPTZ, '%z'), ':', ''), 5, '0'), '+0000', 'Z')"},
    {"XXX", "%z", "replace(left(strftime(#1::TIMESTAMPTZ, '%z') || ':00', 6), '+00:00', 'Z')"},
};

constexpr Element kMysqlElements[] = {
    {"%Y", "%Y"}, {"%y", "%y"}, {"%c", "%-m"}, {"%m", "%m"}, {"%b", "%b"}, {"%M", "%B"}, {"%e", "%-d"}, {"%d", "%d"},
    {"%j", "%j"}, {"%a", "%a"}, {"%W", "%A"}, {"%w", "%w"}, {"%v", "%V"}, {"%x", "%G"}, {"%k", "%-H"}, {"%H", "%H"},
    {"%l", "%-I"}, {"%h %I", "%I"}, {"%p", "%p"}, {"%i", "%M"}, {"%s %S", "%S"}, {"%f", "%f"}, {"%T", "%H:%M:%S"},
    {"%r", "%I:%M:%S %p"}, {"%%", "%%"},
    {"%D", "", "day(#1) || CASE WHEN day(#1) IN (1, 21, 31) THEN 'st' WHEN day(#1) IN (2, 22) THEN 'nd' WHEN day(#1) IN (3, 23) THEN 'rd' ELSE 'th' END"},
};
// clang-format on

std::vector<Piece> pieces_of(std::string_view pattern) {
  std::vector<Piece> pieces;
  bool in_quotes = false;
  while (!pattern.empty()) {
    const char c = pattern[0];
    const bool is_letter = !in_quotes && (std::isalpha(static_cast<unsigned char>(c)) || c == '[');
    const bool is_quote = pattern.starts_with("''");
    const size_t size = is_letter ? std::min(pattern.find_first_not_of(c), pattern.size()) : 1;
    if (c == '\'' && !is_quote) {
      in_quotes = !in_quotes;
    } else {
      pieces.push_back({c == '%' ? "%%" : std::string(size, c), !is_letter});
    }
    pattern.remove_prefix(is_quote ? 2 : size);
  }
  return pieces;
}

std::vector<Piece> mysql_pieces_of(std::string_view pattern) {
  std::vector<Piece> pieces;
  for (size_t at = 0; at < pattern.size(); at += pieces.back().text.size())
    pieces.push_back(
        {std::string(pattern.substr(at, pattern[at] == '%' ? 2 : 1)), pattern[at] != '%'});
  return pieces;
}

Error unknown_element(const Site& site, const Piece& piece) {
  return site.refusal(
      fmt::format("does not know the format element '{}'", piece.text),
      piece.text.starts_with('%') ? "" : "Put letters that stand for themselves in single quotes.");
}

const Element& element_for(const Site& site, const Piece& piece) {
  using Elements = std::span<const Element>;
  for (const auto& element :
       piece.text.starts_with('%') ? Elements(kMysqlElements) : Elements(kElements)) {
    const Strings spellings = split(element.spellings, ' ');
    if (std::ranges::find(spellings, piece.text) != spellings.end()) return element;
  }
  throw unknown_element(site, piece);
}

ExprPtr formatted_pieces(const Site& site, const ExprPtr& time, const std::vector<Piece>& pieces) {
  Exprs parts;
  std::string format;
  const auto flush = [&] {
    if (!format.empty())
      parts.push_back(call("strftime", {time, string(std::exchange(format, ""))}));
  };
  for (const auto& piece : pieces) {
    const Element element = piece.is_literal ? Element{"", piece.text} : element_for(site, piece);
    if (element.expression.empty()) {
      format += element.format;
    } else {
      flush();
      parts.push_back(expand(element.expression, {time}));
    }
  }
  flush();
  if (parts.empty()) return null_if_any_is({time}, string(""));
  return parts.size() == 1 ? parts[0] : share(Expr{ExprKind::Infix, "||", parts});
}

}  // namespace

ExprPtr formatted_time(const Site& site, const ExprPtr& time, size_t pattern) {
  return formatted_pieces(site, time, pieces_of(site.constant_text(pattern, "format")));
}

ExprPtr format_as_mysql(Site& site) {
  return formatted_pieces(site, site.arg(0), mysql_pieces_of(site.constant_text(1, "format")));
}

// A format without a time of day gives a date. MySQL reads an hour of twelve without %p as AM.
ExprPtr parse_as_mysql(Site& site) {
  std::string format;
  for (const auto& piece : mysql_pieces_of(site.constant_text(1, "format"))) {
    if (is_one_of(piece.text, "%v %x") || piece.text == "%D" || piece.text == "%y" ||
        piece.text == "%w")
      throw unknown_element(site, piece);
    format += piece.is_literal ? piece.text : replace_all(element_for(site, piece).format, "-", "");
  }
  const auto uses = [&](const char* element) { return format.find(element) != std::string::npos; };
  if (!uses("%Y") || !(uses("%j") || (uses("%d") && (uses("%m") || uses("%b") || uses("%B")))))
    throw site.refusal("needs a format with a year, a month and a day");
  const bool is_morning = uses("%I") && !uses("%p");
  const bool has_time = uses("%H") || uses("%I") || uses("%M") || uses("%S") || uses("%f");
  const ExprPtr time =
      expand("CASE WHEN regexp_matches(#1, '[0-9]{4}') THEN try_strptime(#1, #2) END",
             {is_morning ? infix(site.arg(0), "||", string(" AM")) : site.arg(0),
              string(is_morning ? format + " %p" : format)});
  return cast(time, Type(has_time ? "TIMESTAMP" : "DATE"));
}

// Unlike strptime, Java starts from 1970, puts a short year after 2000, wants a long one in full,
// reads Z as an offset, and knows no words such as 'infinity'.
ExprPtr parsed_time(const Site& site, const ExprPtr& text, size_t pattern) {
  std::string format;
  for (const auto& piece : pieces_of(site.constant_text(pattern, "format"))) {
    const std::string element =
        piece.is_literal ? piece.text : replace_all(element_for(site, piece).format, "-", "");
    if (element.empty()) throw unknown_element(site, piece);
    format += element == "%g" ? "%f" : element;
  }
  const auto uses = [&](const char* element) { return format.find(element) != std::string::npos; };
  ExprPtr input = uses("%z") ? expand("regexp_replace(#1, 'Z$', '+00')", {text}) : text;
  if (!uses("%Y") && !uses("%y")) {
    input = infix(string("1970 "), "||", input);
    format = "%Y " + format;
  }
  const ExprPtr time =
      expand(uses("%z") ? "try_strptime(#1, #2)" : "try_strptime(#1, #2)::TIMESTAMP",
             {input, string(format)});
  if (uses("%y"))
    return expand(
        "CASE WHEN regexp_matches(#1, '[0-9]') THEN #2 + to_years(CASE WHEN year(#2) < 2000 THEN "
        "100 ELSE 0 END) END",
        {text, time});
  return expand("CASE WHEN regexp_matches(#1, '[0-9]{4}') THEN #2 END", {input, time});
}

}  // namespace ingot::sql::dialects::singdata
