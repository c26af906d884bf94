#pragma once

#include <optional>

#include "sql/cursor.h"
#include "sql/token_pass.h"

namespace ingot::sql {

/// The pass's state for one level of brackets.
struct Level {
  char bracket = '(';
  /// The word before the bracket.
  std::string owner;
  /// The bracket is a parenthesis after a word.
  bool is_call = false;
  /// Text to write just before the closing bracket.
  std::string suffix;
  bool in_lambda_head = false;
  bool in_pivot_statement = false;
  bool in_select_list = false;
  bool in_interval = false;
  bool after_set_operator = false;
  /// Set while `suffix` closes one side of a set operation.
  bool in_limited_side = false;
  bool has_select = false;
  bool has_where = false;
  /// Between CROSS, NATURAL or POSITIONAL and its JOIN.
  bool join_needs_no_condition = false;
  /// The position at which a JOIN without a condition gets one.
  std::optional<size_t> bare_join_end;
};

inline std::string sized(const char* type, int64_t size) {
  return type + ("(" + std::to_string(size) + ")");
}

/// Copies tokens to the output, rewriting dialect syntax on the way. Each rewriting method handles
/// one construct, and returns whether it consumed the next tokens. Implemented across the files of
/// this folder.
class TokenPass {
 public:
  TokenPass(const Fragment& fragment, Dialect dialect, MappedText& out)
      : in_(fragment, dialect), out_(out) {}

  void run();

 private:
  bool is(Dialect dialect) const { return in_.dialect() == dialect; }
  Level& level() { return levels_.back(); }
  void copy(const Fragment& fragment) { append_parsable(fragment, in_.dialect(), out_); }

  // pass.cpp
  void step();
  void plain_token();
  bool replace(std::string_view pattern, std::string_view text);
  bool follows_operand() const;
  bool has_comma_in_call();
  bool named_argument();
  bool clock_keyword();

  // tables.cpp
  bool sees_version_clause() const;
  bool versioned_table();
  void version_clause();
  void changes_option(const Fragment& inside);
  Fragment point_in_time();
  bool table_wrapper();
  bool bare_values();
  bool directory();
  bool sample();
  bool pivot_values();
  bool pivot_statement();
  bool unpivoted_columns();

  // joins.cpp
  std::optional<size_t> end_of_bare_join();
  void close_bare_join();
  bool join_condition();
  bool hierarchy();

  // warehouses.cpp
  bool cast_type();
  bool star_argument();
  bool bare_alias();
  bool reserved_name();
  bool operator_spelling();
  bool warehouse_syntax();
  bool trailing_call_clause();

  // snowflake.cpp
  bool sees_set_operator(size_t ahead) const;
  bool set_operator_follows() const;
  void bracket_limited_side();
  bool instant_constant();
  bool snowflake_syntax();
  bool snowflake_spelling();
  bool variant_path();
  bool collation();
  bool object_constant();
  bool typed_lambda();

  // singdata.cpp
  bool constant_spelling();
  bool singdata_spelling();
  bool odd_hex_digits();
  bool bitwise_operator();
  bool complement();
  bool lateral_view();

  Cursor in_;
  MappedText& out_;
  std::vector<Level> levels_{1};
};

}  // namespace ingot::sql
