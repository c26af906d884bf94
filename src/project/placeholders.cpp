#include "project/placeholders.h"

#include <functional>

#include "base/ranges.h"
#include "base/text.h"
#include "sql/rewrites/constants.h"
#include "sql/token.h"

namespace ingot::project {
namespace {

using sql::TokenKind;

bool is_word(std::string_view text) {
  return std::ranges::all_of(text,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

const std::string& value_named(const std::string& name, const Variables& variables, Offset offset) {
  const auto found = std::ranges::find_if(
      variables, [&](const auto& entry) { return same_name(entry.first, name); });
  if (found != variables.end()) return found->second;
  throw invalid(
      fmt::format("the variable ${{{}}} is not set", name),
      same_name(name, "env") ? "Set it with --env NAME." : "Set it with --var " + name + "=VALUE.",
      offset);
}

/// The name in the placeholder that begins at `at`; empty if none does.
std::string placeholder_at(const std::string& text, size_t at) {
  const size_t end = text.compare(at, 2, "${") == 0 ? text.find('}', at) : std::string::npos;
  const std::string name = end == std::string::npos ? "" : text.substr(at + 2, end - at - 2);
  return is_word(name) ? name : "";
}

std::string bare_value(const std::string& name, const Variables& variables, Offset offset) {
  const std::string& value = value_named(name, variables, offset);
  if (std::ranges::all_of(split(value, '.'), is_word)) return value;
  throw invalid(
      fmt::format("${{{}}} stands outside quotes, and '{}' is neither a name nor a number", name,
                  value),
      fmt::format("Write '${{{}}}' for text.", name), offset);
}

}  // namespace

std::string fill_text(const std::string& text, const Variables& variables, Offset offset) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 3, "$${") == 0) {
      result += text[++at];
    } else if (const std::string name = placeholder_at(text, at); !name.empty()) {
      result += value_named(name, variables, offset);
      at += name.size() + 2;
    } else {
      result += text[at];
    }
  }
  return result;
}

bool mentions_env(const std::string& text) {
  return std::ranges::any_of(Strings{"$env", "{env}"}, [&](const std::string& spelling) {
    return lower(text).find(spelling) != std::string::npos;
  });
}

std::string fill_statement(const std::string& statement, const Variables& variables,
                           sql::Dialect dialect) {
  std::string result;
  size_t copied = 0;
  for (sql::Token token = sql::next_token(statement, 0, dialect); token.kind != TokenKind::End;
       token = sql::next_token(statement, token.end, dialect)) {
    const auto offset = static_cast<Offset>(token.begin);
    const bool is_quoted = token.kind == TokenKind::String || token.kind == TokenKind::QuotedName;
    // The dollar sign is the last character of the token, even if that is a word.
    const std::string name = is_quoted ? "" : placeholder_at(statement, token.end - 1);
    if (!name.empty()) {
      result +=
          statement.substr(copied, token.end - 1 - copied) + bare_value(name, variables, offset);
      copied = token.end += name.size() + 2;
    } else if (is_quoted && token.text.find("${") != std::string::npos) {
      const std::string text = fill_text(token.text, variables, offset);
      result += statement.substr(copied, token.begin - copied) +
                (token.kind == TokenKind::String ? sql::string_literal(text)
                                                 : "`" + replace_all(text, "`", "``") + "`");
      copied = token.end;
    }
  }
  return result + statement.substr(copied);
}

}  // namespace ingot::project
