#include "exec/native/side_join.h"

#include "base/ranges.h"
#include "exec/native/probe.h"
#include "exec/native/subquery.h"
#include "plan/walk.h"

namespace ingot::exec::native {
namespace {

/// Keeps, of each argument's matches in an ASOF join, the nearest.
class Nearest {
 public:
  Nearest(Run& run, const Plan& node, const Columns& layout) {
    const Columns& right = node.inputs[1]->columns;
    const Exprs orderings = filtered(plan::expressions(node), [](const ExprPtr& condition) {
      return is_one_of(condition->text, "< <= > >=");
    });
    const Type type = orderings.size() == 1
                          ? comparison_type(run, orderings[0], concatenated(layout, right))
                          : Type();
    if (!type.is_known()) throw needs_statements("its ASOF JOIN has an unusual condition");
    const Exprs& sides = orderings[0]->args;
    const bool is_right_first = plan::is_column(sides[0]) && contains(right, sides[0]->id);
    key_ = engine::Projection({sides[is_right_first ? 0 : 1]}, right, run.program.types(), {type});
    order_.descending = is_right_first == orderings[0]->text.starts_with('<');
  }

  void operator()(Subquery::Results& results, const Scope& scope) const {
    if (results.owners.empty()) return;
    const duck::SortKeys keys(key_(scope.connection(), results.rows), {order_});
    Indexes best(results.argument_count, duck::kNoRow);
    for (uint32_t row = 0; row < results.owners.size(); ++row) {
      uint32_t& nearest = best[results.owners[row]];
      if (nearest == duck::kNoRow || keys.compare(row, nearest) < 0) nearest = row;
    }
    std::erase(best, duck::kNoRow);
    results.rows = results.rows.with_rows(best);
    results.owners = composed(results.owners, best);
  }

 private:
  engine::Projection key_;
  duck::SortOrder order_;
};

Pairs with_unmatched(const Pairs& matched, size_t left_rows) {
  Pairs all;
  size_t next = 0;
  for (uint32_t row = 0; row < left_rows; ++row) {
    do {
      const bool is_matched = next < matched.left.size() && matched.left[next] == row;
      all.left.push_back(row);
      all.right.push_back(is_matched ? matched.right[next++] : duck::kNoRow);
    } while (next < matched.left.size() && matched.left[next] == row);
  }
  return all;
}

}  // namespace

bool is_plain_left_join(const Plan& node) {
  const auto* join = node.as<plan::SideJoin>();
  return join && join->kind == sql::JoinKind::Left && join->pairing == plan::Pairing::Plain;
}

Step side_join_step(Run& run, const Plan& node, const Columns& layout) {
  const plan::SideJoin& join = *node.as<plan::SideJoin>();
  const sql::JoinKind kind = join.kind;
  const Subquery right(run, layout, node.inputs[1], join.conditions);
  if (kind == sql::JoinKind::Semi || kind == sql::JoinKind::Anti) {
    return [right, kind](const RowBatch& rows, const Scope& scope) {
      const std::vector<bool> is_matched = right.exists(rows, scope);
      return rows.with_rows(filtered(duck::first_indexes(rows.rows()), [&](uint32_t row) {
        return is_matched[row] == (kind == sql::JoinKind::Semi);
      }));
    };
  }
  std::optional<Nearest> nearest;
  if (join.pairing == plan::Pairing::AsOf) nearest.emplace(run, node, layout);
  return [right, kind, nearest](const RowBatch& rows, const Scope& scope) {
    Subquery::Results results = right.evaluate(rows, scope);
    if (nearest) (*nearest)(results, scope);
    Pairs pairs = results.pairs(scope.run, rows.width());
    if (kind == sql::JoinKind::Left) pairs = with_unmatched(pairs, rows.rows());
    return rows.with_rows(pairs.left).beside(results.rows.with_rows(pairs.right));
  };
}

}  // namespace ingot::exec::native
