#include "sql/dialects/singdata/precedence.h"

#include <algorithm>
#include <span>

#include "sql/build.h"
#include "sql/rewrite.h"

namespace ingot::sql::dialects::singdata {
namespace {

// The marker between the operands of `(left | marker) | right`; null for any other node.
const Expr* marker_in(const Expr& node) {
  if (!is_infix(node, "|") || node.args.size() != 2 || !is_infix(*node.args[0], "|"))
    return nullptr;
  const Expr& marker = *node.args[0]->args.back();
  return is_call(marker, kBitwise) ? &marker : nullptr;
}

// Splits at the last of the loosest operators. There is one more operand than operators.
ExprPtr grouped(std::span<const ExprPtr> operands, std::string_view operators) {
  for (const char op : {'|', '^', '&'}) {
    const size_t at = operators.rfind(op);
    if (at != std::string_view::npos)
      return infix(grouped(operands.first(at + 1), operators.substr(0, at)), {op},
                   grouped(operands.subspan(at + 1), operators.substr(at + 1)));
  }
  return operands[0];
}

class BitwiseGrouper final : public Rewriter {
 public:
  ExprPtr expr(const ExprPtr& node) override {
    if (is_call(*node, kBitwise))
      throw unsupported("a bitwise operator stands beside another of the same rank",
                        "Add parentheses.", node->offset);
    const Expr* last = marker_in(*node);
    if (!last) return Rewriter::expr(node);
    Exprs operands;
    std::string operators;
    ExprPtr rest = node;
    for (const Expr* marker = last; marker && marker->args.at(1)->text == last->args.at(1)->text;
         marker = marker_in(*rest)) {
      operands.push_back(expr(rest->args[1]));
      operators.insert(0, marker->args[0]->text);
      rest = rest->args[0]->args[0];
    }
    operands.push_back(expr(rest));
    std::ranges::reverse(operands);
    return grouped(operands, operators);
  }
};

}  // namespace

QueryPtr regroup_bitwise(const QueryPtr& query) { return BitwiseGrouper().query(query); }

}  // namespace ingot::sql::dialects::singdata
