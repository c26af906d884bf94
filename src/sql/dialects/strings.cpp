#include <cctype>

#include "base/ranges.h"
#include "sql/dialects/handlers.h"
#include "sql/rewrite.h"
#include "sql/token_pass.h"

namespace ingot::sql::dialects {
namespace {

ExprPtr as_text(const ExprPtr& value) {
  return value->kind == ExprKind::String ? value : cast(value, Type("VARCHAR"));
}

int64_t constant_number(const Site& site, size_t index, int64_t otherwise) {
  if (index >= site.arity()) return otherwise;
  const auto number = integer_value(*site.original().args[index]);
  if (!number)
    throw site.refusal("needs a constant number as argument " + std::to_string(index + 1));
  return *number;
}

std::string parameters(const Site& site, size_t index) {
  return index < site.arity() ? site.constant_text(index, "parameters") : "";
}

// Snowflake's parameters as the inline flags of the pattern.
ExprPtr pattern_with(const Site& site, const std::string& parameters) {
  if (parameters.find_first_not_of("cimes") != std::string::npos) {
    throw site.refusal("takes only the parameters c, i, m, e and s");
  }
  const size_t case_flag = parameters.find_last_of("ci");
  std::string flags = case_flag != std::string::npos && parameters[case_flag] == 'i' ? "i" : "";
  for (const char flag : {'m', 's'}) flags.append(contains(parameters, flag) ? 1 : 0, flag);
  return flags.empty() ? site.arg(1) : infix(string("(?" + flags + ")"), "||", site.arg(1));
}

ExprPtr from_position(const ExprPtr& text, int64_t position) {
  return position == 1 ? text : call("substr", {text, integer(position)});
}

// Singdata writes a group as $1, and takes what follows a backslash literally.
ExprPtr singdata_replacement(const ExprPtr& written) {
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

bool has_group(const std::string& pattern) {
  for (size_t at = 0; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    if (pattern[at] == '(' && pattern[at + 1] != '?') return true;
  }
  return false;
}

}  // namespace

ExprPtr concatenate(Site& site) {
  if (site.arity() == 0) return nullptr;
  if (site.dialect() == Dialect::Singdata && site.type(0).is_list()) return nullptr;
  if (site.arity() == 1) return as_text(site.arg(0));
  return share(Expr{ExprKind::Infix, "||", mapped(site.args(), as_text)});
}

ExprPtr replace_matches(Site& site) {
  if (site.arity() < 2) return nullptr;
  const ExprPtr text = as_text(site.arg(0));
  ExprPtr replacement = site.arity() > 2 ? site.arg(2) : string("");
  // Text as the fourth argument is DuckDB's form, which collides with nothing.
  if (site.arity() == 4 && site.original().args[3]->kind == ExprKind::String) return nullptr;
  if (site.dialect() == Dialect::Singdata) replacement = singdata_replacement(replacement);
  const int64_t position = constant_number(site, 3, 1);
  const int64_t occurrence = constant_number(site, 4, 0);
  if (occurrence > 1) throw site.refusal("can replace every match or the first, not a later one");
  const ExprPtr replaced = call(
      "regexp_replace", {from_position(text, position), pattern_with(site, parameters(site, 5)),
                         replacement, string(occurrence == 0 ? "g" : "c")});
  return position == 1 ? replaced
                       : infix(call("left", {text, integer(position - 1)}), "||", replaced);
}

ExprPtr extract_match(Site& site) {
  if (site.arity() < 2) return nullptr;
  const bool counts = is_call(site.original(), "regexp_count");
  const std::string flags = parameters(site, counts ? 3 : 4);
  const bool wants_group = contains(flags, 'e') && has_group(site.constant_text(1, "pattern"));
  const ExprPtr matches =
      call("regexp_extract_all",
           {from_position(as_text(site.arg(0)), constant_number(site, 2, 1)),
            pattern_with(site, flags), integer(constant_number(site, 5, wants_group ? 1 : 0))});
  if (counts) return call("len", {matches});
  const int64_t occurrence = constant_number(site, 3, 1);
  if (is_call(site.original(), "regexp_substr"))
    return call("list_extract", {matches, integer(occurrence)});
  return call("list_slice", {matches, integer(occurrence), integer(-1)});
}

ExprPtr match_pattern(Site& site) {
  if (site.arity() < 2) return nullptr;
  const auto is_marker = [](const Expr& node) { return is_call(node, marker::kAnywhere); };
  const bool is_operator = is_call(site.original(), "regexp_full_match");
  if (is_operator && !mentions(site.original().args[1], is_marker)) return nullptr;
  return call(site.dialect() == Dialect::Snowflake ? "regexp_full_match" : "regexp_matches",
              {as_text(site.arg(0)), pattern_with(site, parameters(site, 2))});
}

ExprPtr like_any(Site& site) {
  const ExprPtr patterns = site.arg(1);
  if (!is_call(*patterns, marker::kAnyOf) && !is_call(*patterns, marker::kAllOf)) return nullptr;
  const Exprs tests = mapped(patterns->args, [&](const ExprPtr& pattern) {
    return aliased(with_args(site.node(), {site.arg(0), pattern}), "");
  });
  return is_call(*patterns, marker::kAnyOf) ? any_of(tests) : all_of(tests);
}

ExprPtr hash_sha2(Site& site) {
  if (site.arity() == 0) return nullptr;
  if (constant_number(site, 1, 256) != 256) throw site.refusal("is supported with 256 bits only");
  const ExprPtr digest = call("sha256", {as_text(site.arg(0))});
  return is_call(site.original(), "sha2_binary") ? call("unhex", {digest}) : digest;
}

// With nothing to join, LISTAGG gives an empty string.
ExprPtr list_aggregate(Site& site) {
  if (site.arity() == 0) return nullptr;
  const ExprPtr separator = site.arity() > 1 ? site.arg(1) : string("");
  return call("coalesce", {site.renamed("string_agg", {site.arg(0), separator}), string("")});
}

}  // namespace ingot::sql::dialects
