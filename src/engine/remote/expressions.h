#pragma once

#include "engine/remote/dialect.h"
#include "engine/typed_expressions.h"

namespace ingot::engine::remote {

/// Prints expressions so that a warehouse gives DuckDB's value. What it prints needs no
/// parentheses.
class ExpressionPrinter final : public TypedExpressions {
 public:
  ExpressionPrinter(const Dialect& dialect, LocalConnection& connection, plan::ColumnTypes types)
      : TypedExpressions(connection, std::move(types)), dialect_(dialect) {}

  std::string print(const ExprPtr& value);
  /// Prints the value cast to `type`.
  std::string as(const ExprPtr& value, const Type& type);
  /// Prints a condition of a join, whose equalities must stay in a form that can be hashed.
  std::string join_condition(const ExprPtr& value);
  std::string ordering(const sql::Ordering& order);

 private:
  Error refused(const std::string& what) const override { return dialect_.refusal(what); }
  std::string sql(std::string_view pattern, const Strings& arguments = {}) const {
    return dialect_.sql(pattern, arguments);
  }
  Strings all_as(const Exprs& values, const Type& type);
  /// Raises `message` when it is evaluated, or gives NULL inside TRY().
  std::string failure(const std::string& message, const Type& type) const;

  // expressions.cpp
  std::string folded(const ExprPtr& value);
  std::string literal(const duck::Cell& text, const Type& type) const;
  std::string operation(const ExprPtr& value);
  std::string comparison(const std::string& op, const Exprs& sides);
  std::string arithmetic(const ExprPtr& value);
  std::string like(const ExprPtr& value);
  Type common_type(const Exprs& values);
  /// The value in a form that can be compared and sorted, which a list cannot.
  std::string comparable(const ExprPtr& value, const Type& type);

  // casts.cpp
  std::string cast(const std::string& value, const Type& from, const Type& to);
  /// NULL where the cast would fail.
  std::string try_cast(const std::string& value, const Type& from, const Type& to);
  std::string exact_from(const std::string& number, const Type& from, const Type& to);
  std::string from_text(const std::string& text, const Type& to);
  std::string to_text(const std::string& value, const Type& from);

  // Each of the members for calls gives empty text for a function that is not its own.
  // calls.cpp
  std::string call(const ExprPtr& value);
  std::string by_rule(const ExprPtr& value);
  std::string generic_call(const ExprPtr& value);
  std::string list_call(const ExprPtr& value);
  std::string json_call(const ExprPtr& value);
  /// The arguments of the macros `hash` and `row_text`.
  Strings members_of(const Exprs& values);

  // text_calls.cpp
  std::string text_call(const ExprPtr& value);
  std::string regex_call(const ExprPtr& value);
  std::string trimmed(const ExprPtr& value);
  std::string mask_call(const ExprPtr& value);

  // times.cpp
  std::string time_call(const ExprPtr& value);
  std::string time_part(const std::string& part, const std::string& time);
  std::string time_arithmetic(const ExprPtr& value);
  std::string moved(std::string time, const ExprPtr& interval, const ExprPtr& times);
  std::string formatted_time(const std::string& time, const std::string& format);
  std::string parsed_time(const std::string& text, const std::string& format);

  // aggregates.cpp
  std::string aggregate(const ExprPtr& value);
  std::string ordered_aggregate(const ExprPtr& value, const ExprPtr& argument);
  std::string window_function(const ExprPtr& value);
  std::string over(const sql::Expr& value);

  const Dialect& dialect_;
  bool is_trying_ = false;
};

}  // namespace ingot::engine::remote
