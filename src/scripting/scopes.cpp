#include "scripting/scopes.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "sql/rewrites/constants.h"

namespace ingot::scripting {
namespace {

using sql::TokenKind;

/// Copies a text, with replacements for runs of its tokens.
class Splicer {
 public:
  explicit Splicer(const std::string& text) : text_(text) {}

  void replace(const sql::Token& first, const sql::Token& last, const std::string& replacement) {
    // A constant must not run into a keyword before it, as in LIMIT:n.
    const bool touches =
        first.begin > 0 && std::isalnum(static_cast<unsigned char>(text_[first.begin - 1]));
    result_ += text_.substr(copied_, first.begin - copied_) + (touches ? " " : "") + replacement;
    copied_ = last.end;
  }
  std::string finish() const { return result_ + text_.substr(copied_); }

 private:
  const std::string& text_;
  std::string result_;
  size_t copied_ = 0;
};

// A colon also starts a path in a variant, as in v:key, and follows a key in {'key':value}.
bool may_follow_operand(const sql::Cursor& in) {
  const sql::Token& before = in.previous();
  if (before.kind == TokenKind::Symbol) return before.is(") ]");
  return before.kind != TokenKind::End &&
         !before.is("SELECT WHERE AND OR NOT WHEN THEN ELSE LIKE ILIKE BETWEEN IN ON BY LIMIT");
}

bool sees_colon_before(const sql::Cursor& in, TokenKind kind) {
  const bool is_wanted = kind == TokenKind::Word ? in.peek(1).is_name() : in.peek(1).kind == kind;
  return in.sees(":") && is_wanted && in.peek().end == in.peek(1).begin &&
         (!may_follow_operand(in) || in.previous().end != in.peek().begin);
}

// A word may also be a function, a member, a type, an argument's name or a unit of time.
bool may_be_variable(const sql::Cursor& in, const sql::Token& function) {
  const bool is_unit = in.previous().is("(") &&
                       function.is(
                           "DATEADD DATEDIFF DATE_TRUNC DATE_PART EXTRACT TIMEADD TIMEDIFF "
                           "TIMESTAMPADD TIMESTAMPDIFF") &&
                       in.peek().is(
                           "YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND YEARS MONTHS "
                           "WEEKS DAYS HOURS MINUTES SECONDS");
  const bool is_key =
      in.previous().is(":") && in.previous().end == in.peek().begin && !function.is("{");
  return !is_unit && !is_key && !in.previous().is(". :: AS") && !in.peek(1).is("( =>");
}

}  // namespace

std::string constant_of(const Value& value) {
  const bool is_plain = value.type.is_text() || value.type.is_number() || value.type.is_date() ||
                        value.type.is_json() || value.type.name() == "BOOLEAN";
  return !value.text && is_plain ? "CAST(NULL AS " + value.type.name() + ")"
                                 : sql::typed_literal(value.text, value.type);
}

std::shared_ptr<void> Scopes::open() {
  scopes_.emplace_back();
  return {nullptr, [this](void* /*nothing*/) { scopes_.pop_back(); }};
}

void Scopes::declare(const std::string& name, Entry entry) {
  scopes_.back().insert_or_assign(lower(name), std::move(entry));
}

void Scopes::declare_outermost(const std::string& name, Entry entry) {
  scopes_.front().insert_or_assign(lower(name), std::move(entry));
}

Entry* Scopes::find(const std::string& name) {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(lower(name)); found != scope->end()) return &found->second;
  }
  return nullptr;
}

Error Scopes::undeclared(const std::string& name, const char* title) const {
  Strings names;
  for (const auto& scope : scopes_)
    append(names, mapped(scope, [](const auto& entry) { return entry.first; }));
  if (find_name(names, name)) return invalid(fmt::format("{} is not a {}", name, title));
  const std::string nearest = did_you_mean(name, names);
  return invalid(fmt::format("the {} {} is not declared", title, name),
                 nearest.empty() ? "Declare it with DECLARE or LET." : nearest);
}

bool Scopes::has_value(const sql::Token& name) {
  const Entry* entry = name.is_name() ? find(name.text) : nullptr;
  return std::get_if<Variable>(entry) || std::get_if<Record>(entry);
}

std::string Scopes::take_constant(sql::Cursor& in) {
  const Offset offset = in.offset();
  const std::string name = in.identifier();
  const auto* record = std::get_if<Record>(find(name));
  if (!record && !has_value(in.previous())) throw undeclared(name, "variable").at(offset);
  if (!record) return constant_of(get<Variable>(name, "variable").value);
  in.expect(".");
  const Strings columns = mapped(record->rows->fields, std::mem_fn(&Field::name));
  const std::string column = in.identifier();
  const auto index = find_name(columns, column);
  if (!index)
    throw invalid(fmt::format("the row {} has no column {}", name, column),
                  "It has " + join(columns, ", ") + ".", offset);
  return constant_of(
      {record->rows->fields[*index].type, record->rows->rows[record->index][*index]});
}

std::string Scopes::bind(const sql::Fragment& text, sql::Dialect dialect, Colons colons) {
  struct Bracket {
    /// The function before a parenthesis, or else the bracket itself.
    sql::Token owner;
    Colons colons;
    /// In ORDER BY or GROUP BY, where a bare number would be a column's position.
    bool lists_keys = false;
  };
  sql::Cursor in(text, dialect);
  Splicer result(text.text);
  std::vector<Bracket> open{{{}, in.sees("SELECT|WITH") ? Colons::Required : colons}};
  while (!in.at_end()) {
    const sql::Token& first = in.peek();
    const bool has_colon = sees_colon_before(in, TokenKind::Word) &&
                           (!may_follow_operand(in) || has_value(in.peek(1)));
    const bool is_bare = open.back().colons == Colons::Optional && has_value(first) &&
                         may_be_variable(in, open.back().owner);
    if (has_colon || is_bare) {
      const bool starts_key = open.back().lists_keys && in.previous().is("BY ,");
      in.accept(":");
      const std::string constant = take_constant(in);
      result.replace(first, in.previous(),
                     starts_key && parse_integer(constant) ? "(" + constant + " + 0)" : constant);
      continue;
    }
    if (first.is("BY SELECT LIMIT"))
      open.back().lists_keys = first.is("BY") && in.previous().is("ORDER GROUP");
    if (first.is("( [ {"))
      open.push_back({first.is("(") ? in.previous() : first,
                      in.peek(1).is("SELECT WITH") ? Colons::Required : open.back().colons});
    if (first.is(") ] }") && open.size() > 1) open.pop_back();
    in.next();
  }
  return result.finish();
}

std::string Scopes::bind_statement(const sql::Fragment& text, sql::Dialect dialect) {
  return bind(text, dialect, Colons::Required);
}

std::string Scopes::bind_expression(const sql::Fragment& text, sql::Dialect dialect) {
  return bind(text, dialect, Colons::Optional);
}

std::string with_binds(const std::string& statement, const std::vector<Value>& values,
                       sql::Dialect dialect) {
  if (values.empty()) return statement;
  sql::Cursor in({statement}, dialect);
  Splicer result(statement);
  for (int64_t marks = 0; !in.at_end();) {
    const bool is_numbered = sees_colon_before(in, TokenKind::Number);
    const sql::Token& first = in.next();
    if (!is_numbered && !first.is("?")) continue;
    const int64_t number = is_numbered ? in.integer() : ++marks;
    if (number < 1 || number > std::ssize(values))
      throw invalid(fmt::format("USING gives {}, and the statement asks for number {}",
                                counted(std::ssize(values), "value"), number));
    result.replace(first, in.previous(), constant_of(values[number - 1]));
  }
  return result.finish();
}

}  // namespace ingot::scripting
