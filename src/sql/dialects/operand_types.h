#pragma once

#include <map>
#include <tuple>

#include "sql/typer.h"

namespace ingot::sql::dialects {

/// The types of operands, learnt over several passes: a translation changes the type that the
/// expressions around it see.
class OperandTypes {
 public:
  /// `replacer` names the rule that has put something else in the operand's place, if one has.
  int id_of(const Query* scope, const ExprPtr& operand, const std::string& replacer);
  Type type_of(int id) const { return types_.contains(id) ? types_.at(id) : Type(); }

  /// Whether this pass probes an operand that has `depth` levels of such operands inside it. A
  /// probe repeats its operand, so each pass takes only a band of levels.
  bool is_due(int depth);
  /// Returns whether another pass is needed.
  bool learn(const duck::ProbedTypes& probed);

  bool coerces() const { return coerces_; }

 private:
  /// How two operands in one SELECT are told apart. DuckDB matches `t.a / 2` in the select list
  /// with `a / 2` in GROUP BY only if their probes are equal too, so qualifiers count only when
  /// they must. At last a name counts by its place, as it may be a column here and an alias there.
  enum class Identity { IgnoreQualifiers, Exact, ByPlace };

  bool has_news(const duck::ProbedTypes& probed);
  void tell_apart();

  Identity identity_ = Identity::IgnoreQualifiers;
  std::map<std::tuple<const Query*, std::string, std::string>, int> ids_;
  std::map<ExprPtr, std::string> texts_;
  std::map<int, Type> types_;
  bool coerces_ = false;
  int passes_ = 0;
  int band_ = 0;
  int bands_ = 1;
  /// Bands in a row that have brought nothing new.
  int quiet_bands_ = 0;
};

}  // namespace ingot::sql::dialects
