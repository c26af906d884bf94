#include "delta/rules.h"

#include "support/plans.h"

namespace ingot::delta {
namespace {

using sql::JoinKind;

/// Stands for each input by a relation called t (before), t' (after) or dt (the change), and runs
/// nothing, so a rule's whole result is one plan.
class SymbolicContext final : public ExecutionContext {
 public:
  std::map<char, Signs> changed;

  PlanPtr rows_at(const plan::Plan& input, Moment moment) override {
    const bool is_new = moment == Moment::New && changed.contains(letter_of(input));
    return relation(std::string{letter_of(input)} + (is_new ? "'" : ""), input.columns);
  }
  Change change_of(const plan::Plan& input) override {
    if (!changed.contains(letter_of(input))) return {};
    return {relation({'d', letter_of(input)}, with_weight(input.columns)),
            changed.at(letter_of(input))};
  }
  PlanPtr store(const PlanPtr& rows) override { return rows; }
  PlanPtr store_consolidated(const Change& change) override { return change.rows; }
  plan::ColumnSet columns_with_nulls(const PlanPtr& /*rows*/, const Columns& /*columns*/) override {
    return {};
  }
  ExprPtr runtime_filter(const PlanPtr& /*keys*/, const Matches& /*matches*/) override {
    return nullptr;
  }
  int64_t large_row_count() const override { return 1000; }
  PlanPtr addressed_rows(size_t /*stage*/, ColumnId /*address*/) override {
    throw internal_error("a rule read a stage by itself");
  }
  void update_stage(size_t /*stage*/, const PlanPtr& /*leaving*/, ColumnId /*address*/,
                    const PlanPtr& /*arriving*/) override {
    throw internal_error("a rule wrote a stage by itself");
  }

  static PlanPtr relation(const std::string& name, const Columns& columns, int64_t rows = 1) {
    return plan::make(plan::Relation{{name}, Strings(columns.size()), rows}, {}, columns);
  }

 private:
  static char letter_of(const plan::Plan& input) {
    return static_cast<char>(input.as<plan::Scan>()->table);
  }
};

class Rules : public testing::Plans {
 protected:
  /// The change in `root` when each of `tables` has inserts and deletes.
  std::string change_in(const PlanPtr& root, const std::string& tables) {
    context_.changed.clear();
    for (const char table : tables) context_.changed[table] = Signs::Mixed;
    return text(Deriver(context_, types_).change(root).rows);
  }

  /// What leaves the one stage of `root` and what arrives, when t changes.
  std::string update_by(decltype(&recompute_all_rule) rule, const PlanPtr& root, Signs signs) {
    const plan::StagedPlan staged = plan::cut_into_stages(root, types_);
    const plan::Stage& stage = staged.stages.at(0);
    context_.changed = {{'t', signs}};
    Deriver deriver(context_, staged.types);
    const StageUpdate update = rule(
        deriver, stage,
        SymbolicContext::relation("stored", concatenated(stage.body->columns, ids("address"))));
    const std::string leaving = text(update.leaving);
    return "\nleaving:" + leaving + "\narriving:" + text(update.arriving);
  }

  SymbolicContext context_;
  PlanPtr t_ = scan('t', "a b");
  PlanPtr u_ = scan('u', "c d");
};

TEST_F(Rules, NoChangeGivesNoPlan) {
  EXPECT_EQ(change_in(plan::inner_join({t_, u_}, {expr("a = c")}), ""), "nothing");
}

TEST_F(Rules, AMapIsAppliedToTheChange) {
  const PlanPtr in = plan::project(plan::filter(t_, {expr("a > 1")}), {{id("x"), expr("a + b")}});
  EXPECT_EQ(change_in(in, "t"), R"(
Project x := a + b, weight
  Filter a > 1
    dt a, b, weight)");
}

TEST_F(Rules, AUnionTakesTheBranchesThatChanged) {
  const PlanPtr in = plan::make(plan::Union{}, {t_, u_, scan('v', "e f")}, ids("x y"));
  EXPECT_EQ(change_in(in, "tv"), R"(
Union
  Project x := a, y := b, weight
    dt a, b, weight
  Project x := e, y := f, weight
    dv e, f, weight)");
}

TEST_F(Rules, AnInnerJoinHasATermForEachChangedInput) {
  const PlanPtr in = plan::inner_join({t_, u_}, {expr("a = c")});
  EXPECT_EQ(change_in(in, "u"), R"(
InnerJoin a = c
  t a, b
  du c, d, weight)");
  EXPECT_EQ(change_in(in, "tu"), R"(
Union
  Project a, b, c, d, weight
    InnerJoin a = c
      dt a, b, weight
      u' c, d
  InnerJoin a = c
    t a, b
    du c, d, weight)");
}

TEST_F(Rules, ALeftJoinFollowsItsLeftInput) {
  const PlanPtr in = plan::side_join(JoinKind::Left, t_, u_, {expr("a = c")});
  EXPECT_EQ(change_in(in, "t"), R"(
Project a, b, c, d, weight
  LeftJoin a = c
    dt a, b, weight
    u c, d)");
}

TEST_F(Rules, ALeftJoinAddsNewMatchesAndMendsThePaddedRows) {
  const PlanPtr in = plan::side_join(JoinKind::Left, t_, u_, {expr("a = c")});
  EXPECT_EQ(change_in(in, "u"), R"(
Union
  InnerJoin a = c
    SemiJoin a = c
      t a, b
      du c, d, weight
    du c, d, weight
  Project a, b, c, d, weight := CAST(1 AS BIGINT)
    Project a, b, c := CAST(NULL AS INTEGER), d := CAST(NULL AS INTEGER)
      AntiJoin a = c
        SemiJoin a = c
          t a, b
          du c, d, weight
        u' c, d
  Project a, b, c, d, weight := CAST((-1) AS BIGINT)
    Project a, b, c := CAST(NULL AS INTEGER), d := CAST(NULL AS INTEGER)
      AntiJoin a = c
        SemiJoin a = c
          t a, b
          du c, d, weight
        u c, d)");
}

TEST_F(Rules, AnAntiJoinRevisitsTheRowsThatTheRightChangeMatches) {
  const PlanPtr in = plan::side_join(JoinKind::Anti, t_, u_, {expr("a = c")});
  EXPECT_EQ(change_in(in, "u"), R"(
Union
  Project a, b, weight := CAST(1 AS BIGINT)
    AntiJoin a = c
      SemiJoin a = c
        t a, b
        du c, d, weight
      u' c, d
  Project a, b, weight := CAST((-1) AS BIGINT)
    AntiJoin a = c
      SemiJoin a = c
        t a, b
        du c, d, weight
      u c, d)");
}

TEST_F(Rules, ASubqueryIsEvaluatedForTheRowsThatItsChangeConcerns) {
  const PlanPtr in = plan::make(plan::Dependent{plan::subplan(sql::ExprKind::Exists, 1)},
                                {t_, plan::filter(u_, {expr("c = a")})}, ids("found"));
  EXPECT_EQ(change_in(in, "t"), R"(
Dependent found := input1
  dt a, b, weight
  Filter c = a
    u c, d)");
  EXPECT_EQ(change_in(in, "u"), R"(
Union
  Project a, b, found, weight := CAST(1 AS BIGINT)
    Filter NOT (found IS NOT DISTINCT FROM $1)
      Dependent $1 := input1
        Dependent found := input1
          SemiJoin c = a
            t a, b
            du c, d, weight
          Filter c = a
            u' c, d
        Filter c = a
          u c, d
  Project a, b, found := $1, weight := CAST((-1) AS BIGINT)
    Filter NOT (found IS NOT DISTINCT FROM $1)
      Dependent $1 := input1
        Dependent found := input1
          SemiJoin c = a
            t a, b
            du c, d, weight
          Filter c = a
            u' c, d
        Filter c = a
          u c, d)");
}

TEST_F(Rules, CountsAreMergedWithoutReadingTheInput) {
  const PlanPtr in = plan::aggregate(t_, ids("a"), {{id("n"), expr("count(*)")}});
  EXPECT_EQ(update_by(merge_aggregates_rule, in, Signs::Mixed), R"(
leaving:
Project a := $1, $2 := $3, address := $4
  Filter $4 IS NOT NULL
    Project a, $1, $3, $4, $2 := CASE WHEN (CAST((coalesce($3, CAST(0 AS INTEGER)) + coalesce(CAST($5 AS INTEGER), CAST(0 AS INTEGER))) AS INTEGER) < 0) THEN _fail('a group has lost more rows than it had') ELSE CAST((coalesce($3, CAST(0 AS INTEGER)) + coalesce(CAST($5 AS INTEGER), CAST(0 AS INTEGER))) AS INTEGER) END
      LeftJoin a IS NOT DISTINCT FROM $1
        Aggregate a, $5 := sum(weight)
          dt a, b, weight
        Project $1 := a, $3 := $2, $4 := address
          stored a, $2, address
arriving:
Project a, $2
  Filter $2 <> 0
    Project a, $1, $3, $4, $2 := CASE WHEN (CAST((coalesce($3, CAST(0 AS INTEGER)) + coalesce(CAST($5 AS INTEGER), CAST(0 AS INTEGER))) AS INTEGER) < 0) THEN _fail('a group has lost more rows than it had') ELSE CAST((coalesce($3, CAST(0 AS INTEGER)) + coalesce(CAST($5 AS INTEGER), CAST(0 AS INTEGER))) AS INTEGER) END
      LeftJoin a IS NOT DISTINCT FROM $1
        Aggregate a, $5 := sum(weight)
          dt a, b, weight
        Project $1 := a, $3 := $2, $4 := address
          stored a, $2, address)");
}

TEST_F(Rules, NewRowsAreRankedAgainstTheStoredWinners) {
  const PlanPtr in = plan::filter(window(t_, "a", "n", "rank() OVER (PARTITION BY a ORDER BY b)"),
                                  {expr("n = 1")});
  EXPECT_EQ(update_by(keep_winners_rule, in, Signs::InsertsOnly), R"(
leaving:
SemiJoin a IS NOT DISTINCT FROM $1
  stored a, b, n, address
  Project $1 := a
    dt a, b, weight
arriving:
Filter n <= 1
  Window n := rank() OVER (PARTITION BY a ORDER BY b)
    Union
      Project a, b
        SemiJoin a IS NOT DISTINCT FROM $1
          stored a, b, n, address
          Project $1 := a
            dt a, b, weight
      Project a, b
        dt a, b, weight)");
}

TEST_F(Rules, TouchedGroupsAreComputedAgain) {
  const PlanPtr in = plan::aggregate(t_, ids("a"), {{id("m"), expr("mode(b)")}});
  EXPECT_EQ(update_by(recompute_keys_rule, in, Signs::Mixed), R"(
leaving:
SemiJoin a IS NOT DISTINCT FROM $1
  stored a, m, address
  Project $1 := a
    dt a, b, weight
arriving:
Aggregate a, m := mode(b)
  SemiJoin a IS NOT DISTINCT FROM $2
    t' a, b
    Project $2 := a
      dt a, b, weight)");
}

TEST_F(Rules, ARecursionIsComputedAgainWhole) {
  const PlanPtr step =
      plan::filter(plan::make(plan::WorkTable{id("work")}, {}, ids("x y")), {expr("x < y")});
  const PlanPtr in = plan::make(plan::Recursion{id("work")}, {t_, step}, ids("x y"));
  EXPECT_EQ(update_by(recompute_all_rule, in, Signs::Mixed), R"(
leaving:
stored x, y, address
arriving:
Recursion x, y
  t' a, b
  Filter x < y
    WorkTable x, y)");
}

TEST_F(Rules, ALargeInputIsReducedToTheKeysAtItsScan) {
  const PlanPtr large =
      plan::filter(SymbolicContext::relation("large", ids("a b"), 1'000'000), {expr("b > 1")});
  const PlanPtr keys = SymbolicContext::relation("keys", ids("c"));
  EXPECT_EQ(text(SemiJoinReducer(context_).reduced(large, keys, {{expr("a"), expr("c")}})),
            R"(
SemiJoin a = $1
  Filter b > 1
    large a, b
  Project $1 := c
    keys c)");
}

}  // namespace
}  // namespace ingot::delta
