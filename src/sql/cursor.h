#pragma once

#include <functional>

#include "base/text.h"
#include "sql/token.h"

namespace ingot::sql {

/// A possibly qualified name, as the user wrote it.
struct Name {
  Strings parts;
  Offset offset = kNoOffset;
  /// Where the name picks one overload of a routine: each parameter's `type_family`, as in
  /// "(NUMBER, VARCHAR)".
  std::string signature;

  std::string text() const { return join(parts, "."); }
};

/// Reads the tokens of a fragment from left to right.
///
/// A pattern is a sequence of keywords or symbols, separated by spaces; `|` separates alternatives
/// for one token: "ALTER|MODIFY COLUMN". `sees` tests for a pattern, `accept` consumes it if it is
/// there, and `expect` throws if it is not.
class Cursor {
 public:
  Cursor(Fragment fragment, Dialect dialect);

  Dialect dialect() const { return dialect_; }
  const Token& peek(size_t ahead = 0) const;
  const Token& previous() const;
  const Token& next();
  bool at_end() const { return peek().kind == TokenKind::End; }
  Offset offset() const { return offset_of(peek()); }
  Offset offset_of(const Token& token) const;
  std::string_view raw(const Token& token) const;
  size_t position() const { return index_; }
  void rewind(size_t position) { index_ = position; }

  bool sees(std::string_view pattern) const;
  bool accept(std::string_view pattern);
  void expect(std::string_view pattern);
  void expect_end() const;
  /// The syntax error "expected <what>, found <the next token>".
  Error expected(const std::string& what, std::string hint = {}) const;

  std::string identifier();
  Name name();
  /// Reads a comma-separated list of names: a, b.c
  std::vector<Name> names();
  std::string string();
  int64_t integer();
  /// Reads a word, a quoted name, a string or a number.
  std::string value();
  /// Reads a list in parentheses: (a, b, c)
  Strings identifier_list();

  /// Consumes up to the first `stop` pattern outside brackets and CASE, an unmatched bracket, or
  /// the end. The fragment may be empty.
  Fragment until(std::initializer_list<std::string_view> stops);
  /// Like `until`, but throws "expected <what>" if the fragment is empty.
  Fragment required(const std::string& what, std::initializer_list<std::string_view> stops = {});
  /// Consumes a pair of parentheses, and returns the text between them.
  Fragment parenthesized();
  /// Consumes a string, and returns its text. Only a string between dollar signs keeps its offset.
  Fragment string_fragment();
  /// The text from the token at `position` to the last one consumed.
  Fragment since(size_t position) const;

 private:
  size_t matched_length(std::string_view pattern) const;

  Fragment fragment_;
  Dialect dialect_;
  Tokens tokens_;
  size_t index_ = 0;
};

}  // namespace ingot::sql
