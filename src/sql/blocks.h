#pragma once

#include "sql/token.h"

namespace ingot::sql {

/// Whether BEGIN starts a transaction when `next` follows it, and not a block.
bool begins_transaction(const Token& next);

/// Finds the end of one statement, token by token, skipping the semicolons inside procedural
/// blocks: BEGIN ... END, DECLARE, IF, CASE and loops, alone or as the body of a task or routine.
/// It also knows forms that Ingot refuses, so that no statement inside one runs by itself.
class Blocks {
 public:
  /// Consumes the next token, and returns whether it ends the statement.
  bool ends_with(const Token& token);
  /// Whether the statement ended before `token`, which shows that a DECLARE had no block.
  bool ends_before(const Token& token) const;

 private:
  enum class Place {
    Start,       ///< At the start of a statement, outermost or inner.
    FirstWord,   ///< After a word that a colon would make a label.
    AfterBegin,  ///< After the BEGIN of a block or a transaction.
    Verb,        ///< After CREATE or the like, up to the kind of object.
    Header,      ///< In a task or routine, before its body.
    Condition,   ///< Up to THEN, DO or LOOP.
    Plain,       ///< Up to the semicolon.
  };

  Place after(const Token& token);
  Place at_start(const Token& token);
  Place in_header(const Token& token);
  Place in_condition(const Token& token);

  Place place_ = Place::Start;
  Token previous_;
  int open_blocks_ = 0;
  /// The depth of parentheses and CASE expressions, within a header or a condition.
  int open_brackets_ = 0;
  /// Between an outermost DECLARE and its BEGIN.
  bool is_declaring_ = false;
  /// After the BEGIN that ends a header.
  bool awaits_body_ = false;
};

}  // namespace ingot::sql
