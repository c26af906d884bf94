#include "exec/native/probe.h"

#include "base/ranges.h"
#include "delta/semi_join_reduction.h"
#include "duck/vectors/expressions.h"
#include "exec/native/inputs.h"
#include "exec/native/pairs.h"
#include "exec/native/pipeline.h"
#include "plan/walk.h"

namespace ingot::exec::native {
namespace {

/// An equality whose two sides are hashed as values of `type`.
struct HashedMatch {
  delta::Match match;
  Type type;
};

// An exact number equals the column's value just if it equals it in the column's own type. So keys
// of all such types share the column's plain index.
HashedMatch in_type_of_column(const Program& program, HashedMatch hashed) {
  delta::Match& match = hashed.match;
  if (!plan::is_column(match.value) || match.null_matches_null) return hashed;
  const Type& own = program.types().at(match.value->id);
  const std::optional<Digits> digits = own.digits();
  const std::optional<Digits> compared = hashed.type.digits();
  if (own == hashed.type || !digits || !compared || digits->scale != compared->scale) return hashed;
  match.key = sql::try_cast(sql::cast(match.key, hashed.type), own);
  return {match, own};
}

std::vector<HashedMatch> take_matches(Run& run, const Plan& input, const Columns& layout,
                                      Exprs& conditions) {
  std::vector<HashedMatch> hashed;
  std::erase_if(conditions, [&](const ExprPtr& condition) {
    const delta::Matches matches = delta::equalities({condition}, input.columns, layout);
    const Type type = matches.empty()
                          ? Type()
                          : comparison_type(run, condition, concatenated(layout, input.columns));
    if (type.is_known()) hashed.push_back(in_type_of_column(run.program, {matches[0], type}));
    return type.is_known();
  });
  // However a join lists its equalities, it uses the same index.
  const Strings names = stored_names(run, input);
  std::ranges::stable_sort(hashed, {}, [&](const HashedMatch& one) {
    const ColumnId first = *plan::columns_in({one.match.value}).begin();
    return names.empty() ? "" : names[engine::positions_in(input.columns, {first})[0]];
  });
  return hashed;
}

storage::IndexKey index_key(Run& run, const Plan& input, const std::vector<HashedMatch>& hashed) {
  const Strings names = stored_names(run, input);
  if (names.empty()) return {};
  const auto name_of = [&](ColumnId column) {
    return names[engine::positions_in(input.columns, {column})[0]];
  };
  const auto is_plain = [&](const HashedMatch& one) {
    return plan::is_column(one.match.value) &&
           run.program.types().at(one.match.value->id) == one.type;
  };
  if (std::ranges::all_of(hashed, is_plain))
    return {mapped(hashed, [&](const HashedMatch& one) { return name_of(one.match.value->id); })};
  // The index has rows that the plan filters out first, on which an expression may fail.
  const Exprs values = mapped(hashed, [](const HashedMatch& one) {
    return sql::call("try", {sql::cast(one.match.value, one.type)});
  });
  const plan::ColumnSet read = plan::columns_in(values);
  const Columns columns =
      filtered(input.columns, [&](ColumnId column) { return read.contains(column); });
  return {mapped(columns, name_of), engine::Projection(values, columns, run.program.types())};
}

/// A hash join whose build side is the distinct keys of its rows.
struct Probe {
  PlanPtr input;
  storage::IndexKey index;
  engine::Projection keys;
  engine::Projection values;
  std::vector<bool> null_matches_null;
  /// Tests the conditions that read only the input.
  Step filter;

  bool can_match(const RowBatch& row_keys, uint32_t row) const {
    for (size_t i = 0; i < row_keys.width(); ++i) {
      if (!null_matches_null[i] && row_keys.column(i).is_null(row)) return false;
    }
    return true;
  }

  RowBatch operator()(const RowBatch& rows, const Scope& scope) const {
    const RowBatch row_keys = keys(scope.connection(), rows);
    const duck::Groups groups(row_keys, duck::Equality::Sql);
    Indexes wanted;
    std::vector<bool> is_wanted;
    for (const uint32_t row : groups.first_rows()) {
      is_wanted.push_back(can_match(row_keys, row));
      if (is_wanted.back()) wanted.push_back(row);
    }
    if (wanted.empty()) return {};
    const RowBatch found =
        filter(find_in_input(scope, *input, index, row_keys.with_rows(wanted)), scope);
    if (found.rows() == 0) return {};
    Indexes found_groups = groups.find(values(scope.connection(), found));
    for (uint32_t& group : found_groups) {
      if (group != duck::kNoRow && !is_wanted[group]) group = duck::kNoRow;
    }
    const Pairs pairs = pairs_by_group(scope.run, groups.of_rows(), found_groups, groups.size(),
                                       rows.width() + found.width());
    return rows.with_rows(pairs.left).beside(found.with_rows(pairs.right));
  }
};

}  // namespace

Type comparison_type(Run& run, const ExprPtr& comparison, const Columns& layout) {
  const plan::ColumnTypes& types = run.program.types();
  const Exprs& sides = comparison->args;
  if (plan::is_column(sides[0]) && plan::is_column(sides[1])) {
    const Type& type = types.at(sides[0]->id);
    if (type == types.at(sides[1]->id) && !type.is_null() && !type.is_nested()) return type;
  }
  return duck::comparison_type(run.connection().raw(),
                               engine::BatchQuery({comparison}, layout, types).text);
}

Type type_of(Run& run, const ExprPtr& value, const Columns& layout) {
  if (plan::is_column(value)) return run.program.types().at(value->id);
  return duck::item_type(run.connection().raw(),
                         engine::BatchQuery({value}, layout, run.program.types()).text);
}

Step probe_step(Run& run, const PlanPtr& input, const Columns& layout, Exprs& conditions) {
  const auto is_own = [&](const ExprPtr& condition) {
    return plan::reads_only(condition, input->columns);
  };
  const Exprs own = filtered(conditions, is_own);
  std::erase_if(conditions, is_own);
  const std::vector<HashedMatch> hashed = take_matches(run, *input, layout, conditions);
  const auto side = [&](ExprPtr delta::Match::* member, const Columns& columns) {
    return engine::Projection(
        mapped(hashed, [&](const HashedMatch& one) { return one.match.*member; }), columns,
        run.program.types(), mapped(hashed, std::mem_fn(&HashedMatch::type)));
  };
  return Probe{input,
               index_key(run, *input, hashed),
               side(&delta::Match::key, layout),
               side(&delta::Match::value, input->columns),
               mapped(hashed, [](const HashedMatch& one) { return one.match.null_matches_null; }),
               filter_step(run.program, input->columns, own)};
}

}  // namespace ingot::exec::native
