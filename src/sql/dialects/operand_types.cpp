#include "sql/dialects/operand_types.h"

#include <utility>

#include "sql/build.h"
#include "sql/print.h"
#include "sql/rewrite.h"

namespace ingot::sql::dialects {
namespace {

ExprPtr unqualified(const ExprPtr& node) {
  return node->kind == ExprKind::Name ? name(lower(node->path.back())) : nullptr;
}

}  // namespace

int OperandTypes::id_of(const Query* scope, const ExprPtr& operand, const std::string& replacer) {
  const auto [text, is_new] = texts_.try_emplace(operand);
  if (is_new) {
    const ExprPtr bare = aliased(operand, "");
    text->second =
        to_sql(identity_ == Identity::IgnoreQualifiers ? substitute(bare, unqualified) : bare);
    if (identity_ == Identity::ByPlace && bare->kind == ExprKind::Name)
      text->second += "@" + std::to_string(texts_.size());
  }
  return ids_.try_emplace({scope, replacer, text->second}, static_cast<int>(ids_.size()))
      .first->second;
}

bool OperandTypes::is_due(int depth) {
  constexpr int kLevelsPerBand = 4;
  bands_ = std::max(bands_, depth / kLevelsPerBand + 1);
  return depth / kLevelsPerBand == band_;
}

bool OperandTypes::learn(const duck::ProbedTypes& probed) {
  constexpr int kMostPassesPerBand = 200;
  if (++passes_ > kMostPassesPerBand * bands_)
    throw internal_error("the types in this query do not settle");
  if (has_news(probed)) {
    quiet_bands_ = 0;
    return true;
  }
  band_ = (band_ + 1) % bands_;
  if (++quiet_bands_ < bands_) return true;
  quiet_bands_ = 0;
  return probed.error && !std::exchange(coerces_, true);
}

bool OperandTypes::has_news(const duck::ProbedTypes& probed) {
  std::map<int, Type> seen;
  bool changed = false;
  for (const auto& [id, types] : probed.reports) {
    if (seen.try_emplace(id, types.at(0)).first->second != types.at(0)) {
      tell_apart();
      return true;
    }
    changed = std::exchange(types_[id], types.at(0)) != types.at(0) || changed;
  }
  return changed;
}

void OperandTypes::tell_apart() {
  if (identity_ == Identity::ByPlace) {
    throw unsupported(
        "one expression stands for values of several types here, and this dialect's result "
        "depends on the type",
        "Write it once for each column, or use the duckdb dialect.");
  }
  identity_ = identity_ == Identity::Exact ? Identity::ByPlace : Identity::Exact;
  ids_.clear();
  texts_.clear();
  types_.clear();
}

}  // namespace ingot::sql::dialects
