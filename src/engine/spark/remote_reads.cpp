#include "engine/spark/remote_reads.h"

#include "base/ranges.h"
#include "engine/stored_names.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/rewrite.h"

namespace ingot::engine::spark {
namespace {

using sql::ExprKind;
using sql::TableKind;
using Range = std::pair<int64_t, int64_t>;

constexpr Range kAnyValue{INT64_MIN, INT64_MAX};

/// Finds whether a query reads any rows that are on Spark.
class RemoteFinder final : public sql::Rewriter {
 public:
  explicit RemoteFinder(RowLocator& places) : places_(places) {}

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->kind == TableKind::Stored) query(node->query);
    is_found =
        is_found || (node->kind == TableKind::Named && !places_.location_of(node->name).is_null());
    return is_found || node->kind == TableKind::Values || node->kind == TableKind::Report
               ? node
               : Rewriter::table(node);
  }

  bool is_found = false;

 private:
  RowLocator& places_;
};

std::optional<int64_t> integer_constant(const sql::Expr& value) {
  if (value.kind != ExprKind::Cast) return sql::integer_value(value);
  if (!Type(value.text).is_integer()) return std::nullopt;
  const sql::Expr& inner = *value.args[0];
  return inner.kind == ExprKind::String ? parse_integer(inner.text) : sql::integer_value(inner);
}

/// The values of its first operand for which a condition may be true.
Range range_of(const sql::Expr& condition) {
  std::vector<int64_t> constants;
  for (const auto& operand : condition.args | std::views::drop(1)) {
    const std::optional<int64_t> constant = integer_constant(*operand);
    if (!constant || *constant == INT64_MIN || *constant == INT64_MAX) return kAnyValue;
    constants.push_back(*constant);
  }
  if (constants.empty()) return kAnyValue;
  const auto [least, greatest] = std::ranges::minmax(constants);
  if (condition.kind == ExprKind::In || condition.kind == ExprKind::Between)
    return {least, greatest};
  if (condition.kind != ExprKind::Infix || constants.size() != 1) return kAnyValue;
  const std::map<std::string, Range> ranges{{"=", {least, least}},
                                            {">", {least + 1, INT64_MAX}},
                                            {">=", {least, INT64_MAX}},
                                            {"<", {INT64_MIN, least - 1}},
                                            {"<=", {INT64_MIN, least}}};
  return ranges.contains(condition.text) ? ranges.at(condition.text) : kAnyValue;
}

Range intersection(Range one, Range other) {
  return {std::max(one.first, other.first), std::min(one.second, other.second)};
}

void restrict(std::map<plan::ColumnId, Range>& ranges, plan::ColumnId column, Range range) {
  if (range == kAnyValue) return;
  Range& known = ranges.try_emplace(column, kAnyValue).first->second;
  known = intersection(known, range);
}

}  // namespace

RemoteNeed RemoteReads::of(const plan::PlanPtr& node, const Ranges& ranges) {
  if (const auto found = known_.find({node, ranges}); found != known_.end()) return found->second;
  RemoteNeed need = RemoteNeed::Nothing;
  if (node->as<plan::Relation>()) {
    need = of_relation(*node, ranges);
  } else if (const auto* generate = node->as<plan::Generate>()) {
    if (generate->source &&
        names_remote_table(places_, sql::select({sql::star()}, generate->source)))
      need = RemoteNeed::Tables;
  } else {
    need = of_inputs(*node, ranges);
  }
  return known_[{node, ranges}] = need;
}

// Ranges pass only through operators that treat each row by itself.
RemoteNeed RemoteReads::of_inputs(const plan::Plan& node, Ranges ranges) {
  const bool has_conditions = node.as<plan::Filter>() || node.as<plan::InnerJoin>();
  for (const auto& whole : has_conditions ? plan::expressions(node) : sql::Exprs()) {
    for (const auto& condition : sql::conjuncts(whole)) {
      if (!condition->args.empty() && plan::is_column(condition->args[0]))
        restrict(ranges, condition->args[0]->id, range_of(*condition));
    }
  }
  const auto* project = node.as<plan::Project>();
  RemoteNeed need = RemoteNeed::Nothing;
  for (const auto& input : node.inputs) {
    Ranges passed;
    for (size_t i = 0; i < node.columns.size(); ++i) {
      const auto range = ranges.find(node.columns[i]);
      if (range == ranges.end()) continue;
      if (has_conditions && contains(input->columns, range->first)) passed.insert(*range);
      if (node.as<plan::Union>()) restrict(passed, input->columns[i], range->second);
      if (project && plan::is_column(project->values[i]))
        restrict(passed, project->values[i]->id, range->second);
    }
    need = std::max(need, of(input, passed));
  }
  return need;
}

RemoteNeed RemoteReads::of_relation(const plan::Plan& node, const Ranges& ranges) {
  const plan::Relation& relation = *node.as<plan::Relation>();
  const Json place = places_.location_of(relation.name);
  if (place.is_null()) return RemoteNeed::Nothing;
  const Json bounds = place.value("bounds", Json::object());
  bool is_change = place.contains("files");
  for (size_t i = 0; i < node.columns.size(); ++i) {
    const auto wanted = ranges.find(node.columns[i]);
    if (wanted == ranges.end()) continue;
    const std::string& name = relation.names[i];
    const Range stored = name == stored_name(stored::kAddress) ? Range(INT64_MIN, -1)
                                                               : bounds.value(name, kAnyValue);
    const auto [least, greatest] = intersection(stored, wanted->second);
    if (stored != kAnyValue && least > greatest) return RemoteNeed::Nothing;
    is_change = is_change || (name == stored_name(stored::kWrittenIn) && wanted->second.first > 0);
  }
  return is_change ? RemoteNeed::LargeChange : RemoteNeed::Tables;
}

bool names_remote_table(RowLocator& places, const sql::QueryPtr& query) {
  RemoteFinder finder(places);
  finder.query(query);
  return finder.is_found;
}

}  // namespace ingot::engine::spark
