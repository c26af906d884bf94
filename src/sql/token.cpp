#include "sql/token.h"

#include <cctype>

#include "base/limits.h"
#include "base/text.h"

namespace ingot::sql {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool starts_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalpha(byte) || c == '_' || byte >= 0x80;
}

std::string to_utf8(unsigned point) {
  const auto byte = [](unsigned bits) { return static_cast<char>(bits); };
  if (point < 0x80) return {byte(point)};
  if (point < 0x800) return {byte(0xC0 | point >> 6), byte(0x80 | (point & 0x3F))};
  const std::string last{byte(0x80 | (point >> 6 & 0x3F)), byte(0x80 | (point & 0x3F))};
  if (point < 0x10000) return byte(0xE0 | point >> 12) + last;
  return std::string{byte(0xF0 | point >> 18), byte(0x80 | (point >> 12 & 0x3F))} + last;
}

enum class Backslash { Literal, Escapes };

class Scanner {
 public:
  Scanner(std::string_view text, size_t position, Dialect dialect)
      : text_(text), at_(position), dialect_(dialect) {}

  Token next() {
    if (!skip_blanks()) return finish(TokenKind::Unfinished);
    if (at_ >= text_.size()) return finish(TokenKind::End);
    const char c = peek();
    const Backslash usual = is_warehouse(dialect_) ? Backslash::Escapes : Backslash::Literal;
    if (c == '\'' || (c == '"' && dialect_ == Dialect::Singdata)) {
      return quoted(TokenKind::String, usual);
    }
    if (c == '"' || c == '`') return quoted(TokenKind::QuotedName, Backslash::Literal);
    if (peek(1) == '\'' && (c == 'e' || c == 'E')) return prefixed_string(Backslash::Escapes);
    if (peek(1) == '\'' && (c == 'r' || c == 'R') && dialect_ == Dialect::Singdata) {
      return prefixed_string(Backslash::Literal);
    }
    if (sees("file://")) {  // PUT's path needs no quotes.
      at_ = std::min(text_.find_first_of(" \t\r\n;", at_), text_.size());
      return finish(TokenKind::String);
    }
    if (c == '$') return dollar();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (!starts_word(c)) return symbol();
    while (starts_word(peek()) || is_digit(peek()) || peek() == '$') ++at_;
    return finish(TokenKind::Word);
  }

 private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  bool sees(std::string_view prefix) const { return text_.substr(at_).starts_with(prefix); }

  Token finish(TokenKind kind) const {
    return {kind, std::string(text_.substr(begin_, at_ - begin_)), begin_, at_};
  }

  // Skips whitespace and comments. Returns false if a comment never ends.
  bool skip_blanks() {
    for (begin_ = at_; at_ < text_.size(); begin_ = at_) {
      if (std::isspace(static_cast<unsigned char>(peek()))) {
        ++at_;
      } else if (sees("\xEF\xBB\xBF")) {
        at_ += 3;
      } else if (sees("\xC2\xA0")) {  // The no-break space of SQL pasted from a web page.
        at_ += 2;
      } else if (sees("--") || (sees("//") && dialect_ == Dialect::Snowflake)) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (!sees("/*")) {
        break;
      } else if (!skip_block_comment()) {
        return false;
      }
    }
    return true;
  }

  bool skip_block_comment() {
    for (int depth = 0; at_ < text_.size();) {
      if (sees("/*") && (depth == 0 || dialect_ != Dialect::Snowflake)) {
        ++depth;
        at_ += 2;
      } else if (sees("*/")) {
        at_ += 2;
        if (--depth == 0) return true;
      } else {
        ++at_;
      }
    }
    return false;
  }

  Token prefixed_string(Backslash backslash) {
    ++at_;
    return quoted(TokenKind::String, backslash);
  }

  Token quoted(TokenKind kind, Backslash backslash) {
    const char quote = text_[at_++];
    std::string value;
    while (at_ < text_.size()) {
      const char c = text_[at_++];
      if (c == '\\' && backslash == Backslash::Escapes && at_ < text_.size()) {
        value += escape();
        continue;
      }
      if (c == quote && peek() != quote) return {kind, value, begin_, at_};
      if (c == quote) ++at_;
      value += c;
    }
    return finish(TokenKind::Unfinished);
  }

  static constexpr std::string_view kHex = "0123456789abcdefABCDEF";

  bool sees_digits(size_t count, std::string_view alphabet) const {
    const std::string_view digits = text_.substr(at_, count);
    return digits.size() == count && digits.find_first_not_of(alphabet) == std::string_view::npos;
  }

  unsigned take_digits(size_t digits, int base) {
    at_ += digits;
    return std::stoul(std::string(text_.substr(at_ - digits, digits)), nullptr, base);
  }

  std::string code_point(size_t digits, int base) { return to_utf8(take_digits(digits, base)); }

  // A character beyond U+FFFF is written as two UTF-16 units.
  std::string utf16_character() {
    const unsigned first = take_digits(4, 16);
    if (first >> 10 != 0xD800 >> 10 || !text_.substr(at_).starts_with("\\u")) return to_utf8(first);
    at_ += 2;
    const unsigned second = sees_digits(4, kHex) ? take_digits(4, 16) : 0;
    return second >> 10 == 0xDC00 >> 10
               ? to_utf8(0x10000 + ((first & 0x3FF) << 10) + (second & 0x3FF))
               : to_utf8(first);
  }

  std::string escape() {
    if (sees_digits(3, "01234567")) return code_point(3, 8);
    switch (const char c = text_[at_++]) {
      case 'n': return "\n";
      case 't': return "\t";
      case 'r': return "\r";
      case 'b': return "\b";
      case 'f': return "\f";
      case '0': return {'\0'};
      case 'x': return sees_digits(2, kHex) ? code_point(2, 16) : "x";
      case 'u': return sees_digits(4, kHex) ? utf16_character() : "u";
      case '_':
      case '%': return dialect_ == Dialect::Singdata ? std::string{'\\', c} : std::string{c};
      default: return {c};
    }
  }

  Token dollar() {
    for (++at_; starts_word(peek()) || is_digit(peek());) ++at_;
    if (peek() != '$') return finish(at_ - begin_ > 1 ? TokenKind::Variable : TokenKind::Symbol);
    const std::string_view tag = text_.substr(begin_, ++at_ - begin_);
    const size_t body = at_;
    const size_t close = text_.find(tag, body);
    at_ = close == std::string_view::npos ? text_.size() : close + tag.size();
    if (close == std::string_view::npos) return finish(TokenKind::Unfinished);
    return {TokenKind::String, std::string(text_.substr(body, close - body)), begin_, at_};
  }

  Token number() {
    while (is_digit(peek()) || peek() == '.' || (peek() == '_' && is_digit(peek(1)))) ++at_;
    const size_t sign = peek(1) == '-' || peek(1) == '+' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      for (at_ += 1 + sign; is_digit(peek());) ++at_;
    }
    return finish(TokenKind::Number);
  }

  // Other operators stay as single characters: they reach DuckDB side by side, as written.
  Token symbol() {
    at_ += sees("::") || sees("=>") || sees(":=") ? 2 : 1;
    return finish(TokenKind::Symbol);
  }

  std::string_view text_;
  size_t at_;
  size_t begin_ = 0;
  Dialect dialect_;
};

}  // namespace

bool Token::is(std::string_view alternatives) const {
  return (kind == TokenKind::Word || kind == TokenKind::Symbol) && is_one_of(text, alternatives);
}

Token next_token(std::string_view text, size_t position, Dialect dialect) {
  return Scanner(text, position, dialect).next();
}

Tokens tokenize(std::string_view text, Dialect dialect) {
  Scanner scanner(text, 0, dialect);
  Tokens tokens;
  constexpr const char* kRemedy = "Split it, or load the rows from a file.";
  if (text.size() > limits::kStatementBytes)
    throw unsupported(limits::exceeded("this statement", limits::kStatementBytes, "byte"), kRemedy);
  do {
    if (tokens.size() > limits::kStatementTokens)
      throw unsupported(limits::exceeded("this statement", limits::kStatementTokens, "token"),
                        kRemedy);
    tokens.push_back(scanner.next());
  } while (tokens.back().kind != TokenKind::End);
  return tokens;
}

}  // namespace ingot::sql
