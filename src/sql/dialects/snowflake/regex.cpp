#include "base/ranges.h"
#include "sql/dialects/snowflake/handlers.h"

namespace ingot::sql::dialects::snowflake {
namespace {

ExprPtr argument_or(const Site& site, size_t index, int64_t otherwise) {
  return index < site.arity() ? site.arg(index) : integer(otherwise);
}

/// A position or an occurrence, which counts from 1.
ExprPtr counting_argument(const Site& site, size_t index) {
  ExprPtr number = argument_or(site, index, 1);
  if (integer_value(*number) > 0) return number;
  return expand(
      "CASE WHEN #1 < 1 THEN _fail(#2) ELSE #1 END",
      {number, string(upper(site.original().text) + " counts positions and occurrences from 1")});
}

std::string parameters_at(const Site& site, size_t index) {
  std::string parameters = index < site.arity() ? site.constant_text(index, "parameters") : "";
  if (parameters.find_first_not_of("cimes") != std::string::npos)
    throw site.refusal("takes only the parameters c, i, m, e and s");
  return parameters;
}

/// The parameters become the pattern's inline flags.
ExprPtr flagged(const ExprPtr& pattern, const std::string& parameters) {
  const size_t case_flag = parameters.find_last_of("ci");
  std::string flags = case_flag != std::string::npos && parameters[case_flag] == 'i' ? "i" : "";
  for (const char flag : {'m', 's'}) flags.append(contains(parameters, flag) ? 1 : 0, flag);
  return flags.empty() ? pattern : infix(string("(?" + flags + ")"), "||", pattern);
}

// In a search, an empty pattern matches nothing.
ExprPtr sought_pattern(const Site& site, const std::string& parameters) {
  const ExprPtr pattern = site.arg(1);
  const ExprPtr nothing = string("[^\\s\\S]");
  if (pattern->kind == ExprKind::String)
    return flagged(pattern->text.empty() ? nothing : pattern, parameters);
  return flagged(expand("CASE #1 WHEN '' THEN #2 ELSE #1 END", {pattern, nothing}), parameters);
}

ExprPtr text_from(const ExprPtr& text, const ExprPtr& position) {
  return integer_value(*position) == 1 ? text : call("substr", {text, position});
}

/// Where a capturing group's text begins and ends in its pattern.
struct Group {
  size_t begin = 0;
  size_t end = 0;
  /// Whether it takes part in every match, and once.
  bool is_plain = false;
};

std::vector<Group> groups_of(const std::string& pattern) {
  std::vector<Group> groups;
  std::vector<size_t> open;
  bool is_in_class = false, has_alternatives = false;
  for (size_t at = 0; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    if (pattern[at] == '[' || (pattern[at] == ']' && at > 0 && pattern[at - 1] != ':'))
      is_in_class = pattern[at] == '[';
    if (is_in_class) continue;
    has_alternatives |= pattern[at] == '|' && open.empty();
    if (pattern[at] == '(') open.push_back(at);
    if (pattern[at] != ')' || open.empty()) continue;
    const size_t begin = open.back();
    open.pop_back();
    const bool is_repeated = contains(std::string_view("*+?{"), pattern[at + 1]);
    if (pattern[begin + 1] != '?') groups.push_back({begin, at + 1, open.empty() && !is_repeated});
  }
  std::ranges::sort(groups, {}, &Group::begin);
  for (Group& group : groups) group.is_plain &= !has_alternatives;
  return groups;
}

/// One of a pattern's matches in a text.
struct Match {
  ExprPtr text, pattern, occurrence;

  /// The text before it, and as much of it as `head` matches. `head` and `tail` make up the
  /// pattern.
  ExprPtr text_up_to(const ExprPtr& head, const ExprPtr& tail) const {
    return expand(
        "regexp_extract(#1, '\\A((?:(?s:.*?)(?:' || #2 || ')){' || CAST(#3 - 1 AS VARCHAR) || "
        "'}(?s:.*?)(?:' || #4 || '))(?:' || #5 || ')', 1)",
        {text, pattern, occurrence, head, tail});
  }

  ExprPtr choose(const ExprPtr& if_found, const ExprPtr& otherwise) const {
    return expand(
        "CASE WHEN len(regexp_extract_all(#1, #2)) < #3 THEN #5 "
        "WHEN list_contains(regexp_extract_all(#1, #2)[:#3 - 1], '') "
        "THEN _fail('occurrences cannot be counted past an empty match') ELSE #4 END",
        {text, pattern, occurrence, if_found, otherwise});
  }
};

// The replacement is made in the rest of the text, which must begin with the same match.
ExprPtr with_match_replaced(const Match& match, const ExprPtr& replacement) {
  const ExprPtr before = match.text_up_to(string(""), match.pattern);
  const ExprPtr rest = expand("substr(#1, length(#2) + 1)", {match.text, before});
  return match.choose(
      expand(
          "CASE WHEN regexp_extract(#2, '\\A(?:' || #3 || ')') <> regexp_extract_all(#5, #3)[#6] "
          "THEN _fail('a later match cannot be replaced if it depends on the text before it') "
          "ELSE #1 || regexp_replace(#2, #3, #4) END",
          {before, rest, match.pattern, replacement, match.text, match.occurrence}),
      expand("CASE WHEN #2 IS NOT NULL THEN #1 END", {match.text, replacement}));
}

// RE2 takes a backslash only before a digit or another backslash.
ExprPtr replacement_for_re2(const ExprPtr& written) {
  if (written->kind != ExprKind::String) return written;
  const std::string& text = written->text;
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape =
        text[at] == '\\' && (text[at + 1] == '\\' || (text[at + 1] >= '0' && text[at + 1] <= '9'));
    result += is_escape ? text.substr(at++, 2) : std::string(text[at] == '\\' ? 2 : 1, text[at]);
  }
  return string(result);
}

}  // namespace

ExprPtr regexp_like(Site& site) {
  return call("regexp_full_match", {site.arg(0), flagged(site.arg(1), parameters_at(site, 2))});
}

ExprPtr regexp_replace(Site& site) {
  // Text as the fourth argument is DuckDB's form, which no Snowflake call can be mistaken for.
  if (site.arity() == 4 && site.original().args[3]->kind == ExprKind::String &&
      !parse_integer(site.original().args[3]->text))
    return site.node();
  const auto occurrence = integer_value(*argument_or(site, 4, 0));
  if (occurrence.value_or(-1) < 0) throw site.refusal("needs a constant occurrence of 0 or more");
  const ExprPtr position = counting_argument(site, 3);
  const Match match{text_from(site.arg(0), position), sought_pattern(site, parameters_at(site, 5)),
                    argument_or(site, 4, 0)};
  const ExprPtr replacement = site.arity() > 2 ? replacement_for_re2(site.arg(2)) : string("");
  const ExprPtr replaced = occurrence > 1
                               ? with_match_replaced(match, replacement)
                               : call("regexp_replace", {match.text, match.pattern, replacement,
                                                         string(occurrence == 0 ? "g" : "c")});
  return integer_value(*position) == 1
             ? replaced
             : expand("left(#1, #2 - 1) || #3", {site.arg(0), position, replaced});
}

ExprPtr regexp_matches(Site& site) {
  const bool counts = is_call(site.original(), "regexp_count");
  const std::string parameters = parameters_at(site, counts ? 3 : 4);
  const bool wants_first_group = !counts && site.arity() < 6 && contains(parameters, 'e') &&
                                 !groups_of(site.constant_text(1, "pattern")).empty();
  const ExprPtr matches =
      call("regexp_extract_all",
           {text_from(site.arg(0), counting_argument(site, 2)), sought_pattern(site, parameters),
            cast(argument_or(site, 5, wants_first_group ? 1 : 0), Type("INTEGER"))});
  if (counts) return call("len", {matches});
  const ExprPtr occurrence = counting_argument(site, 3);
  if (is_call(site.original(), "regexp_substr")) return call("list_extract", {matches, occurrence});
  return call("list_slice", {matches, occurrence, integer(-1)});
}

// The position comes from the length of the text before it.
ExprPtr regexp_instr(Site& site) {
  const std::string parameters = parameters_at(site, 5);
  const auto side = integer_value(*argument_or(site, 4, 0));
  const auto number = integer_value(*argument_or(site, 6, contains(parameters, 'e') ? 1 : 0));
  if ((side != 0 && side != 1) || number.value_or(-1) < 0)
    throw site.refusal("needs the constant option 0 or 1, and a constant group");
  const ExprPtr position = counting_argument(site, 2);
  const Match match{text_from(site.arg(0), position), sought_pattern(site, parameters),
                    counting_argument(site, 3)};
  ExprPtr before = side == 0 ? match.text_up_to(string(""), match.pattern)
                             : match.text_up_to(match.pattern, string(""));
  const std::string written = number == 0 ? "" : site.constant_text(1, "pattern");
  if (const auto groups = groups_of(written); number > std::ssize(groups)) {
    if (site.arity() > 6) return integer(0);
  } else if (number > 0) {
    const Group& group = groups[number.value_or(1) - 1];
    if (!group.is_plain)
      throw site.refusal("cannot place a group that is nested, repeated or in an alternative");
    const size_t cut = side == 0 ? group.begin : group.end;
    before = match.text_up_to(flagged(string(written.substr(0, cut)), parameters),
                              flagged(string(written.substr(cut)), parameters));
  }
  return match.choose(expand("length(#1) + #2", {before, position}), integer(0));
}

}  // namespace ingot::sql::dialects::snowflake
