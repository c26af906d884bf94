#include "access/secrets.h"

#include <algorithm>

#include "sql/token.h"

namespace ingot::access {
namespace {

bool mentions_secret(std::string_view text) {
  constexpr std::string_view kWords[] = {"password",   "passphrase", "secret",
                                         "credential", "token",      "_key"};
  const std::string small = lower(text);
  const bool has_url_with_user = small.find('@', small.find("://")) != std::string::npos;
  return has_url_with_user || std::ranges::any_of(kWords, [&](std::string_view word) {
           return small.find(word) != std::string::npos;
         });
}

}  // namespace

// A variable may become a password in a later statement, so SET keeps no strings.
std::string without_secrets(const std::string& text, sql::Dialect dialect) try {
  const sql::Token first = sql::next_token(text, 0, dialect);
  if (first.is("ERASE")) return text.substr(0, lower(text).find("where")) + "WHERE (erased)";
  const bool may_set = first.is("SET");
  if (!may_set && !mentions_secret(text)) return text;
  const sql::Tokens tokens = sql::tokenize(text, dialect);
  // A query that has a column such as customer_key keeps its other strings.
  const bool is_plain = tokens[0].is("SELECT WITH INSERT UPDATE DELETE MERGE");
  std::string result;
  size_t copied = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const sql::Token& token = tokens[i];
    const size_t keyword = i - std::min<size_t>(i, i > 0 && tokens[i - 1].is("=") ? 2 : 1);
    const bool is_string = token.kind == sql::TokenKind::String;
    const bool is_announced =
        keyword < i && !token.is("= ,") && token.kind != sql::TokenKind::End &&
        tokens[keyword].is("PASSWORD SECRET TOKEN") && (is_string || !is_plain);
    const bool is_blanked =
        is_announced || (is_string && (!is_plain || mentions_secret(token.text)));
    const std::string gap = text.substr(copied, token.begin - copied);
    result += mentions_secret(gap) ? " " : gap;
    result += is_blanked ? "'***'" : text.substr(token.begin, token.end - token.begin);
    copied = token.end;
  }
  return result;
} catch (const Error&) {
  return text.substr(0, text.find_first_of("'\"$")) + "...";
}

}  // namespace ingot::access
