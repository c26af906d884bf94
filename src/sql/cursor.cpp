#include "sql/cursor.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"

namespace ingot::sql {

Cursor::Cursor(Fragment fragment, Dialect dialect)
    : fragment_(std::move(fragment)),
      dialect_(dialect),
      tokens_(tokenize(fragment_.text, dialect)) {
  size_t depth = 0;
  size_t set_operations = 0;
  for (const auto& token : tokens_) {
    const char symbol = token.kind == TokenKind::Symbol ? token.text[0] : ' ';
    if (depth > 0 && (symbol == ')' || symbol == ']' || symbol == '}')) --depth;
    if ((symbol == '(' || symbol == '[' || symbol == '{') && ++depth > limits::kNesting)
      throw syntax_error(
          limits::exceeded("this statement", limits::kNesting, "level") + " of brackets",
          offset_of(token), "Give its inner parts names, as CTEs or tables.");
    if (token.is("UNION INTERSECT EXCEPT") && ++set_operations > limits::kSetOperations)
      throw syntax_error(
          limits::exceeded("this statement", limits::kSetOperations, "set operation"),
          offset_of(token), "Use VALUES, or several statements.");
    if (token.kind == TokenKind::Unfinished) {
      throw syntax_error("this quote or comment is never closed", offset_of(token),
                         !is_warehouse(dialect) || token.text.starts_with("/*")
                             ? ""
                             : "In this dialect a backslash escapes the next character.");
    }
    if (token.kind == TokenKind::Symbol && token.text[0] == '\0') {
      throw syntax_error("the text has a zero byte", offset_of(token), "Save the file as UTF-8.");
    }
  }
}

const Token& Cursor::peek(size_t ahead) const {
  return tokens_[std::min(index_ + ahead, tokens_.size() - 1)];
}

const Token& Cursor::previous() const { return index_ > 0 ? tokens_[index_ - 1] : tokens_.back(); }

const Token& Cursor::next() { return at_end() ? peek() : tokens_[index_++]; }

Offset Cursor::offset_of(const Token& token) const {
  if (fragment_.offset == kNoOffset) return kNoOffset;
  return fragment_.offset + static_cast<Offset>(token.begin);
}

std::string_view Cursor::raw(const Token& token) const {
  return std::string_view(fragment_.text).substr(token.begin, token.end - token.begin);
}

size_t Cursor::matched_length(std::string_view pattern) const {
  size_t length = 0;
  for (bool matched = false; !pattern.empty();) {
    const size_t end = std::min(pattern.find_first_of(" |"), pattern.size());
    matched = matched || peek(length).is(pattern.substr(0, end));
    if (end == pattern.size() || pattern[end] == ' ') {
      if (!std::exchange(matched, false)) return 0;
      ++length;
    }
    pattern.remove_prefix(std::min(end + 1, pattern.size()));
  }
  return length;
}

bool Cursor::sees(std::string_view pattern) const { return matched_length(pattern) > 0; }

bool Cursor::accept(std::string_view pattern) {
  const size_t length = matched_length(pattern);
  index_ += length;
  return length > 0;
}

void Cursor::expect(std::string_view pattern) {
  for (const auto& step : split(pattern, ' ')) {
    if (!accept(step)) throw expected(replace_all(step, "|", " or "));
  }
}

void Cursor::expect_end() const {
  if (!at_end()) throw expected("the end of the statement");
}

Error Cursor::expected(const std::string& what, std::string hint) const {
  const std::string found = at_end() ? "nothing more" : std::string(raw(peek()));
  return syntax_error(fmt::format("expected {}, found {}", what, found), offset(), std::move(hint));
}

std::string Cursor::identifier() {
  if (!peek().is_name() || peek().text.empty()) throw expected("a name");
  return next().text;
}

Name Cursor::name() {
  Name result{.offset = offset()};
  result.parts.push_back(identifier());
  while (accept(".")) result.parts.push_back(sees(".") ? "public" : identifier());
  return result;
}

std::vector<Name> Cursor::names() {
  std::vector<Name> result{name()};
  while (accept(",")) result.push_back(name());
  return result;
}

std::string Cursor::string() {
  if (peek().kind != TokenKind::String) throw expected("text in single quotes");
  return next().text;
}

Fragment Cursor::string_fragment() {
  const Token& token = peek();
  const std::string text = string();
  if (!raw(token).starts_with('$') || fragment_.offset == kNoOffset) return {text};
  return {text, offset_of(token) + static_cast<Offset>((raw(token).size() - text.size()) / 2)};
}

int64_t Cursor::integer() {
  const auto number = parse_integer(peek().text);
  if (!number) throw expected("a whole number");
  next();
  return *number;
}

std::string Cursor::value() {
  if (at_end() || peek().kind == TokenKind::Symbol) throw expected("a value");
  return next().text;
}

Strings Cursor::identifier_list() {
  Strings names;
  expect("(");
  do {
    names.push_back(identifier());
  } while (accept(","));
  expect(")");
  return names;
}

Fragment Cursor::until(std::initializer_list<std::string_view> stops) {
  const size_t start = index_;
  for (int depth = 0, cases = 0; !at_end(); next()) {
    const bool is_field = previous().is(". :");
    const auto stops_here = [this](std::string_view stop) { return sees(stop); };
    if (depth == 0 && cases == 0 && !is_field && std::ranges::any_of(stops, stops_here)) break;
    if (peek().is("( [ {")) ++depth;
    if (peek().is(") ] }") && --depth < 0) break;
    if (depth == 0 && !previous().is(".") && peek().is("CASE")) ++cases;
    if (depth == 0 && cases > 0 && !is_field && peek().is("END")) --cases;
  }
  return since(start);
}

Fragment Cursor::required(const std::string& what, std::initializer_list<std::string_view> stops) {
  Fragment fragment = until(stops);
  if (fragment.empty()) throw expected(what);
  return fragment;
}

Fragment Cursor::parenthesized() {
  expect("(");
  Fragment inside = until({});
  expect(")");
  return inside;
}

Fragment Cursor::since(size_t position) const {
  if (position == index_) return {"", offset()};
  const Token& first = tokens_[position];
  return {fragment_.text.substr(first.begin, previous().end - first.begin), offset_of(first)};
}

}  // namespace ingot::sql
