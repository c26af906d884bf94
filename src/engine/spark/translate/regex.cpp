#include <regex>

#include "base/ranges.h"
#include "engine/spark/translate/expressions.h"
#include "engine/spark/types.h"
#include "sql/build.h"

namespace ingot::engine::spark {
namespace {

Error untranslatable_regex(std::string_view part) {
  return refusal("a regular expression with " + std::string(part));
}

std::string escape_of(char letter, bool in_class) {
  if (letter == 's') return in_class ? R"(\t\n\f\r )" : R"([\t\n\f\r ])";
  if (letter == 'S' && !in_class) return R"([^\t\n\f\r ])";
  if (letter == 'b' && !in_class) return R"((?:(?<=\w)(?!\w)|(?<!\w)(?=\w)))";
  const bool is_shared = std::string_view("dDwWtnrfAz").find(letter) != std::string_view::npos ||
                         std::ispunct(static_cast<unsigned char>(letter)) != 0 || letter == ' ';
  if (!is_shared) throw untranslatable_regex(std::string{'\\', letter});
  return {'\\', letter};
}

/// Consumes the character class at the start of `rest`, and returns it in Java's syntax.
std::string class_in(std::string_view& rest) {
  const size_t opening = rest.starts_with("[^") ? 2 : 1;
  std::string java(rest.substr(0, opening));
  rest.remove_prefix(opening);
  for (bool is_first = true; !rest.empty() && (is_first || rest[0] != ']'); is_first = false) {
    if (rest.starts_with("[:")) throw untranslatable_regex("a POSIX class");
    const bool is_escape = rest[0] == '\\' && rest.size() > 1;
    java +=
        is_escape
            ? escape_of(rest[1], true)
            : std::string(rest[0] == '[' || rest[0] == ']' || rest[0] == '&' ? "\\" : "") + rest[0];
    // After \s a dash is a literal, and must not form a range with the last character that \s
    // expands to.
    if (rest.starts_with("\\s-")) java += '\\';
    rest.remove_prefix(is_escape ? 2 : 1);
  }
  rest.remove_prefix(std::min<size_t>(1, rest.size()));
  return java + "]";
}

// Whether `rest` starts with a repeat count such as {2,5}. RE2 takes any other brace as a literal.
bool starts_count(std::string_view rest) {
  static const std::regex count(R"(\{(0|[1-9]\d*)(,(0|[1-9]\d*)?)?\})");
  return std::regex_search(rest.begin(), rest.end(), count, std::regex_constants::match_continuous);
}

struct JavaPattern {
  std::string text;
  int groups = 0;
};

// Translates an RE2 pattern to Java's syntax. With (?d), only \n ends a line for the dot. Java's $
// would also match before a final \n, so it becomes \z.
JavaPattern java_pattern(std::string_view pattern) {
  JavaPattern java{"(?d)"};
  while (!pattern.empty()) {
    if (pattern[0] == '[') {
      java.text += class_in(pattern);
      continue;
    }
    if (pattern.starts_with("(?") && !pattern.starts_with("(?:"))
      throw untranslatable_regex(pattern.substr(0, 3));
    if (pattern[0] == '(' && !pattern.starts_with("(?")) ++java.groups;
    const bool is_escape = pattern[0] == '\\' && pattern.size() > 1;
    java.text += is_escape                                     ? escape_of(pattern[1], false)
                 : pattern[0] == '$'                           ? "\\z"
                 : pattern[0] == '{' && !starts_count(pattern) ? "\\{"
                                                               : std::string(1, pattern[0]);
    pattern.remove_prefix(is_escape ? 2 : 1);
  }
  return java;
}

// `shift` is how many groups were put before the pattern's own. The last of them stands for group
// 0.
std::string java_replacement(std::string_view replacement, int groups, int shift) {
  std::string java;
  for (size_t at = 0; at < replacement.size(); ++at) {
    const bool is_group = replacement[at] == '\\' && at + 1 < replacement.size() &&
                          std::isdigit(static_cast<unsigned char>(replacement[at + 1])) != 0;
    if (replacement[at] == '\\' && !is_group && replacement.substr(++at, 1) != "\\")
      throw untranslatable_regex("a lone \\ in its replacement");
    if (is_group && replacement[at + 1] - '0' > groups)
      throw untranslatable_regex("fewer groups than its replacement names");
    // An escaped digit cannot be taken for part of a group's number.
    java += is_group ? "$" + std::to_string(replacement[++at] - '0' + shift)
                     : std::string(static_cast<unsigned char>(replacement[at]) < 0x80 ? "\\" : "") +
                           replacement[at];
  }
  return java;
}

// Raises an error for text with one of four letters that Java and RE2 case-fold differently.
std::string without_odd_cases(const std::string& text) {
  return with_value(text, "o",
                    R"(if(o RLIKE '[\u0130\u0131\u017f\u212a]', )" +
                        divergence_error("ignoring the case of", "o") + ", o)");
}

}  // namespace

std::string ExpressionPrinter::regex_call(const ExprPtr& value) {
  if (!sql::is_call(*value, "regexp_matches regexp_full_match regexp_replace regexp_extract"))
    return "";
  const Exprs& args = value->args;
  const size_t first_option = sql::is_call(*value, "regexp_replace regexp_extract") ? 3 : 2;
  const duck::Cell written = constant_text(args.at(1));
  const duck::Cell third = first_option == 3 && args.size() > 2 ? constant_text(args[2]) : "0";
  const std::string options =
      args.size() > first_option
          ? replace_all(constant_text(args[first_option]).value_or(""), "c", "")
          : "";
  if (!written || !third) return "NULL";
  if (options.find_first_not_of("gi") != std::string::npos)
    throw refusal(fmt::format("{} with the options '{}'", value->text, options));
  const auto [plain, groups] = java_pattern(*written);
  const std::string pattern = (contains(options, 'i') ? "(?iu)" : "") + plain;
  const std::string text =
      contains(options, 'i') ? without_odd_cases(print(args[0])) : print(args[0]);
  if (sql::is_call(*value, "regexp_matches")) return text + " RLIKE " + spark_string(pattern);
  if (sql::is_call(*value, "regexp_full_match"))
    return text + " RLIKE " + spark_string("\\A(?:" + pattern + ")\\z");
  if (sql::is_call(*value, "regexp_extract")) {
    const auto group = parse_integer(*third);
    if (!group) return "";
    return filled(*group > groups ? "left(#1, 0)" : "regexp_extract(#1, #2, #3)",
                  {text, spark_string(pattern), *third});
  }
  if (!contains(options, 'g'))
    return filled("regexp_replace(#1, #2, #3)",
                  {text, spark_string("\\A((?s:.*?))(" + pattern + ")"),
                   spark_string("$1" + java_replacement(*third, groups, 2))});
  // Java also replaces an empty match that touches the match before it.
  const ExprPtr unanchored = sql::string(replace_all(*written, "\\b", "(?:)"));
  if (written != "\\b" &&
      constant_text(sql::call("regexp_matches", {sql::string(""), unanchored})) == "true")
    throw refusal("replacing all matches of a pattern that matches empty text");
  return filled("regexp_replace(#1, #2, #3)",
                {text, spark_string(pattern), spark_string(java_replacement(*third, groups, 0))});
}

}  // namespace ingot::engine::spark
