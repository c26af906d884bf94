#include "exec/native/expand.h"

#include "base/ranges.h"
#include "duck/vectors/expressions.h"
#include "exec/native/statement.h"
#include "plan/walk.h"

namespace ingot::exec::native {
namespace {

// The lists that the calls unnest. Unset unless each simply unnests one list.
std::optional<engine::Projection> lists_of(Run& run, const Exprs& calls, const Columns& elements,
                                           const Columns& layout) {
  Exprs lists;
  for (const ExprPtr& call : calls) {
    if (!sql::is_call(*call, "unnest unlist") || call->args.size() != 1) return std::nullopt;
    const engine::BatchQuery query(call->args, layout, run.program.types());
    if (!duck::item_type(run.connection().raw(), query.text).name().ends_with("[]"))
      return std::nullopt;
    lists.push_back(call->args[0]);
  }
  return engine::Projection(lists, layout, run.program.types(),
                            mapped(run.program.stored_types(elements),
                                   [](const Type& type) { return Type(type.name() + "[]"); }));
}

// The lists are unnested side by side, and the shorter ones padded with NULL.
Step unnest_step(const engine::Projection& lists) {
  return [lists](const RowBatch& rows, const Scope& scope) {
    const RowBatch values = lists(scope.connection(), rows);
    const auto places = mapped(values.columns(), std::mem_fn(&duck::Column::lists));
    std::vector<size_t> lengths(rows.rows());
    size_t total = 0;
    for (size_t row = 0; row < rows.rows(); total += lengths[row++]) {
      for (const auto& column : places) lengths[row] = std::max(lengths[row], column[row].length);
    }
    scope.run.require_room(total, rows.width() + values.width());
    Indexes sources;
    for (uint32_t row = 0; row < rows.rows(); ++row)
      sources.insert(sources.end(), lengths[row], row);
    RowBatch result = rows.with_rows(sources);
    for (size_t i = 0; i < places.size(); ++i) {
      Indexes elements;
      for (size_t row = 0; row < rows.rows(); ++row) {
        const auto [start, length] = places[i][row];
        for (size_t n = 0; n < lengths[row]; ++n)
          elements.push_back(n < length ? start + n : duck::kNoRow);
      }
      result = result.beside(values.column(i).elements().take(elements));
    }
    return result;
  };
}

// Some table functions have a scalar counterpart, which gives their rows as a list.
ExprPtr as_unnest(const sql::TableRef& source) {
  if (!source.function || source.with_ordinality) return nullptr;
  if (!sql::is_call(*source.function, "range generate_series")) return source.function;
  // With a step of zero the scalar function gives no rows, where the table function fails.
  const Exprs& args = source.function->args;
  if (args.size() == 3 && !plan::is_constant(args[2])) return nullptr;
  return sql::call("unnest", {source.function});
}

}  // namespace

Step expand_step(Run& run, const Plan& node, const Columns& layout) {
  const plan::Expand& expand = *node.as<plan::Expand>();
  const Columns own = plan::own_columns(node);
  if (const auto lists = lists_of(run, expand.values, own, layout)) return unnest_step(*lists);
  return statement_step(
      layout, [expand, own](const PlanPtr& rows) { return plan::make(expand, {rows}, own); },
      "it unnests something other than one list");
}

Step generate_step(Run& run, const PlanPtr& node, const Columns& layout) {
  const sql::TableRef& source = *node->as<plan::Generate>()->source;
  if (const ExprPtr call = node->columns.size() == 1 ? as_unnest(source) : nullptr) {
    if (const auto lists = lists_of(run, {call}, node->columns, layout)) return unnest_step(*lists);
  }
  const auto lateral = [node](const PlanPtr& rows) {
    return plan::make(plan::SideJoin{sql::JoinKind::Inner, plan::Pairing::Lateral}, {rows, node});
  };
  return statement_step(layout, lateral,
                        fmt::format("it joins each row with {}",
                                    source.function ? source.function->text + "()" : "VALUES"));
}

}  // namespace ingot::exec::native
