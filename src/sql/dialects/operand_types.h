#pragma once

#include <map>
#include <tuple>

#include "sql/types/typer.h"

namespace ingot::sql::dialects {

/// The types of operands, learnt by repeating passes until none changes. Several are needed because
/// translating an expression changes the type that the expressions around it see.
class OperandTypes {
 public:
  /// The probe id of an operand. `role` tells apart several values that stand for one expression.
  int id_of(const Query* scope, const ExprPtr& written, const std::string& role = {});
  Type type_of(int id) const { return types_.contains(id) ? types_.at(id) : Type(); }

  /// Records the types that a pass reported. Returns whether another pass is needed.
  bool learn(const duck::ProbedTypes& probed);

  /// Whether a pass has failed to bind.
  bool has_failed() const { return has_failed_; }

  /// Whether the query calls list_reduce. DuckDB binds its lambda again once it knows the
  /// accumulator's type, so an operand's last report counts.
  bool has_reduction = false;

 private:
  /// How two operands in one SELECT are told apart; the next level is used when one id reports two
  /// types. DuckDB matches `t.a / 2` in the select list with `a / 2` in GROUP BY only if their
  /// probes are equal too, so qualifiers are ignored at first. The last level identifies a name by
  /// its position, as it may be a column in one place and an alias in another.
  enum class Identity { IgnoreQualifiers, Exact, ByPlace };

  /// A number that equal expressions share.
  int shape_of(const ExprPtr& written);
  bool update_types(const duck::ProbedTypes& probed);
  void tell_apart();

  Identity identity_ = Identity::IgnoreQualifiers;
  std::map<std::tuple<const Query*, int, std::string>, int> ids_;
  std::map<std::string, int> shapes_;
  std::map<ExprPtr, int> known_shapes_;
  std::map<int, Type> types_;
  /// The operands that were bound twice. They keep their last type, or the passes would oscillate.
  std::map<int, Type> accumulators_;
  bool has_failed_ = false;
  int passes_ = 0;
};

/// The type of an expression that needs no probe, such as a constant or a cast; otherwise unknown.
Type obvious_type(const Expr& value);
/// Wraps `value` so that it reports its type under `id` when DuckDB binds it.
ExprPtr with_probe(const ExprPtr& value, int id);

}  // namespace ingot::sql::dialects
