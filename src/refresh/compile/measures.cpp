#include "refresh/compile/measures.h"

#include "plan/walk.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::refresh {
namespace {

class MeasureRewriter final : public sql::Rewriter {
 public:
  using Replacement = std::function<sql::QueryPtr(size_t, const sql::QueryPtr&)>;
  explicit MeasureRewriter(const Replacement& replacement) : replacement_(replacement) {}

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->alias != catalog::kMeasured || !node->query) return Rewriter::table(node);
    const sql::QueryPtr query = replacement_(count_++, node->query);
    if (!query) return node;
    sql::TableRef result = *sql::subquery(query, node->alias, {node->query->items.at(0)->alias});
    result.translated = true;
    return sql::share(std::move(result));
  }

 private:
  const Replacement& replacement_;
  size_t count_ = 0;
};

}  // namespace

sql::QueryPtr with_measures(const sql::QueryPtr& gate,
                            const MeasureRewriter::Replacement& replacement) {
  return MeasureRewriter(replacement).query(gate);
}

std::vector<sql::QueryPtr> prepared_measures(Transaction& transaction,
                                             const catalog::Object& table) {
  if (table.dynamic().gate.empty()) return {};
  const sql::QueryPtr gate = sql::parse_query({table.dynamic().gate}, table.definition.dialect);
  std::vector<sql::QueryPtr> measures;
  with_measures(gate, [&](size_t /*number*/, const sql::QueryPtr& measure) {
    sql::Query whole = *sql::select({sql::star()}, sql::subquery(measure));
    whole.ctes = gate->ctes;
    measures.push_back(query::prepare(transaction, sql::share(std::move(whole)),
                                      query::Environment::of(table.definition))
                           .query);
    return nullptr;
  });
  return measures;
}

bool follows_change(const plan::StagedPlan& measure, const std::set<ObjectId>& inputs) {
  const auto reads_other_input = [&](const plan::Plan& node) {
    const auto* scan = node.as<plan::Scan>();
    return node.as<plan::ClockScan>() || (scan && !inputs.contains(scan->table));
  };
  const auto merges = [&](const plan::Stage& stage) {
    return stage.strategy == plan::Strategy::MergeAggregates &&
           !plan::any_node(stage.body, reads_other_input);
  };
  return std::ranges::all_of(measure.stages, merges) &&
         !plan::any_node(measure.result, [](const plan::Plan& node) {
           return node.as<plan::Scan>() || node.as<plan::ClockScan>();
         });
}

}  // namespace ingot::refresh
