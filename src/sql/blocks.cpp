#include "sql/blocks.h"

#include <utility>

namespace ingot::sql {
namespace {

constexpr std::string_view kRoutines = "TASK PROCEDURE PROC FUNCTION TRIGGER ALERT EVENT RULE";
constexpr std::string_view kPlainObjects =
    "TABLE VIEW SCHEMA DATABASE STREAM PIPE STAGE VOLUME AS (";
/// No variable can have one of these names.
constexpr std::string_view kPlainVerbs =
    "SELECT WITH INSERT UPDATE DELETE CREATE ALTER DROP SET FETCH MOVE CLOSE GRANT COMMIT ROLLBACK "
    "DECLARE";

}  // namespace

bool begins_transaction(const Token& next) {
  return next.kind == TokenKind::End ||
         next.is("; TRANSACTION TRAN WORK NAME ISOLATION READ DEFERRABLE NOT");
}

bool Blocks::ends_before(const Token& token) const {
  return is_declaring_ && open_blocks_ == 0 && previous_.is(";") && token.is(kPlainVerbs);
}

bool Blocks::ends_with(const Token& token) {
  place_ = after(token);
  previous_ = token;
  return token.is(";") && place_ == Place::Start && open_blocks_ == 0 && !is_declaring_;
}

Blocks::Place Blocks::after(const Token& token) {
  if (place_ == Place::AfterBegin) {
    // A body may start with a variable that is called NAME or WORK.
    const bool is_body = std::exchange(awaits_body_, false) || is_declaring_;
    const bool is_transaction =
        begins_transaction(token) && !(is_body && token.is("NAME WORK READ"));
    is_declaring_ = false;
    place_ = is_transaction || token.is(", FROM") ? Place::Plain : Place::Start;
    if (place_ == Place::Start) ++open_blocks_;
    if (token.is("ATOMIC")) return place_;
  }
  if (token.is(";") && (place_ != Place::Header || open_brackets_ == 0)) {
    open_brackets_ = 0;
    return Place::Start;
  }
  switch (place_) {
    case Place::Start: return at_start(token);
    case Place::FirstWord: return token.is(":") ? Place::Start : Place::Plain;
    case Place::Verb:
      return token.is(kRoutines) ? Place::Header : token.is(kPlainObjects) ? Place::Plain : place_;
    case Place::Header: return in_header(token);
    case Place::Condition: return in_condition(token);
    // Snowflake's WITH p AS PROCEDURE.
    default: return token.is("PROCEDURE") && previous_.is("AS") ? Place::Header : Place::Plain;
  }
}

Blocks::Place Blocks::at_start(const Token& token) {
  const bool is_label = token.is("< >") || previous_.is("<");
  if (is_label || token.is("ELSE EXCEPTION DO")) return Place::Start;
  if (token.is("BEGIN")) return Place::AfterBegin;
  if (token.is("DECLARE")) {
    is_declaring_ = open_blocks_ == 0;
    return Place::Start;
  }
  if (token.is("IF CASE FOR FOREACH WHILE LOOP REPEAT") && !is_declaring_) {
    ++open_blocks_;
    return token.is("LOOP REPEAT") ? Place::Start : Place::Condition;
  }
  if (open_blocks_ > 0 && token.is("WHEN ELSEIF ELSIF")) return Place::Condition;
  if (open_blocks_ > 0 && token.is("END UNTIL")) {
    --open_blocks_;
    return Place::Plain;
  }
  if (token.is("EXECUTE")) return Place::Header;
  return token.is("CREATE ALTER") ? Place::Verb : Place::FirstWord;
}

Blocks::Place Blocks::in_header(const Token& token) {
  if (token.is("(")) ++open_brackets_;
  if (token.is(")") && open_brackets_ > 0) --open_brackets_;
  if (open_brackets_ > 0 || previous_.is(". =") || previous_.is(kRoutines)) return Place::Header;
  // An EXECUTE AS clause may come before the body's own AS.
  const bool is_body = token.is("BEGIN DECLARE") ||
                       (previous_.is("AS THEN ACTION DO IMMEDIATE") &&
                        (token.is("IF CASE FOR WHILE LOOP REPEAT MERGE") || token.is(kPlainVerbs)));
  awaits_body_ = token.is("BEGIN");
  return is_body ? at_start(token) : Place::Header;
}

Blocks::Place Blocks::in_condition(const Token& token) {
  if (token.is("( CASE")) ++open_brackets_;
  if (token.is(") END") && open_brackets_ > 0) --open_brackets_;
  return open_brackets_ == 0 && token.is("THEN DO LOOP") ? Place::Start : Place::Condition;
}

}  // namespace ingot::sql
