#include "plan/passes.h"

#include "engine/local_connection.h"
#include "support/plans.h"

namespace ingot::plan {
namespace {

using sql::JoinKind;

class Passes : public testing::Plans {
 protected:
  PlanPtr t_ = scan('t', "a b");
  PlanPtr u_ = scan('u', "c d");
};

TEST_F(Passes, FiltersSinkToTheirSideOfAJoin) {
  const PlanPtr in =
      filter(inner_join({t_, u_}, {}), {expr("a = c"), expr("b > 1"), expr("d < 2")});
  EXPECT_EQ(text(push_filters(in)), R"(
InnerJoin a = c
  Filter b > 1
    t a, b
  Filter d < 2
    u c, d)");
}

TEST_F(Passes, AFilterOnTheRightOfALeftJoinStaysAboveIt) {
  const PlanPtr joined = side_join(JoinKind::Left, t_, u_, {expr("a = c")});
  EXPECT_EQ(text(push_filters(filter(joined, {expr("b > 1"), expr("d IS NULL")}))), R"(
Filter d IS NULL
  LeftJoin a = c
    Filter b > 1
      t a, b
    u c, d)");
}

TEST_F(Passes, FiltersStopAtAnAggregate) {
  const PlanPtr sums = aggregate(t_, ids("a"), {{id("s"), expr("sum(b)")}});
  EXPECT_EQ(text(push_filters(filter(sums, {expr("s > 1")}))), R"(
Filter s > 1
  Aggregate a, s := sum(b)
    t a, b)");
}

TEST_F(Passes, UnusedColumnsAndCallsAreDropped) {
  const PlanPtr sums = aggregate(inner_join({t_, u_}, {expr("a = c")}), ids("a"),
                                 {{id("s"), expr("sum(b)")}, {id("m"), expr("max(d)")}});
  EXPECT_EQ(text(prune_columns(keep(sums, ids("s")))), R"(
Project s
  Aggregate a, s := sum(b)
    Project a, b
      InnerJoin a = c
        t a, b
        u c)");
}

TEST_F(Passes, AColumnOfTheClockAloneIsAStamp) {
  PlanPtr root = extend(t_, {{id("loaded"), expr("now()")}});
  EXPECT_TRUE(outputs_clock(root));
  const Assignments stamps = take_clock_columns(root);
  ASSERT_EQ(stamps.size(), 1U);
  EXPECT_EQ(stamps[0].first, id("loaded"));
  EXPECT_FALSE(outputs_clock(prune_columns(root)));
  EXPECT_EQ(text(prune_columns(root)), R"(
t a, b)");
}

TEST_F(Passes, TheClockBecomesAnInput) {
  EXPECT_EQ(text(make_clock_an_input(filter(t_, {expr("a < now()")}))), R"(
Project a, b
  Filter $1
    Dependent $1 := a < input1
      t a, b
      Project $2 := $3
        ClockScan $3)");
}

TEST_F(Passes, TiesAreBrokenByTheOtherColumns) {
  const PlanPtr in =
      window(scan('t', "a b c"), "a", "n", "row_number() OVER (PARTITION BY a ORDER BY b)");
  EXPECT_TRUE(has_ties(in));
  EXPECT_EQ(text(break_ties(in, types_)), R"(
Window n := row_number() OVER (PARTITION BY a ORDER BY b, c)
  t a, b, c)");
}

TEST_F(Passes, UnionBranchesAreCastToOneType) {
  const PlanPtr in = make(Union{}, {t_, u_}, ids("x y"));
  types_[id("x")] = types_[id("c")] = Type("BIGINT");
  EXPECT_EQ(text(align_unions(in, types_)), R"(
Union
  Project $1 := CAST(a AS BIGINT), b
    t a, b
  u c, d)");
}

class TypedPasses : public Passes {
 protected:
  duck::Database database_;
  engine::Activity activity_;
  engine::LocalConnection typer_{database_, {}, activity_};
};

TEST_F(TypedPasses, DuckDBTellsEachColumnsType) {
  const PlanPtr row = project(make(Generate{}, {}), {{id("a"), expr("1")}, {id("b"), expr("'x'")}});
  const ColumnTypes types =
      column_types(aggregate(row, ids("b"), {{id("s"), expr("sum(a)")}}), typer_);
  EXPECT_EQ(types.at(id("a")).name(), "INTEGER");
  EXPECT_EQ(types.at(id("b")).name(), "VARCHAR");
  EXPECT_EQ(types.at(id("s")).name(), "HUGEINT");
}

TEST_F(TypedPasses, AnAsOfJoinKeepsOneOfEqualRightRows) {
  const PlanPtr in = make(SideJoin{JoinKind::Left, Pairing::AsOf, {expr("a >= c")}}, {t_, u_});
  EXPECT_EQ(text(drop_asof_ties(in, types_, typer_)), R"(
AsOfJoin a >= c
  t a, b
  Project c, d
    Filter $1 = 1
      Window $1 := row_number() OVER (PARTITION BY c)
        u c, d)");
}

TEST_F(Passes, AnAverageIsStagedAsASumAndACount) {
  types_[id("mean")] = Type("DOUBLE");
  const PlanPtr in = aggregate(t_, ids("a"), {{id("mean"), expr("avg(b)")}});
  EXPECT_EQ(text(cut_into_stages(in, types_)), R"(
MergeAggregates by (a)
  Aggregate a, $1 := count_star(), $2 := count(b), $3 := sum(b)
    t a, b
Project a, mean := CAST(CASE WHEN ($2 > 0) THEN $3 ELSE NULL END AS HUGEINT) / $2
  stage 0 a, $1, $2, $3)");
}

TEST_F(Passes, AModeIsStagedByItsGroups) {
  const PlanPtr in = aggregate(t_, ids("a"), {{id("m"), expr("mode(b)")}});
  EXPECT_EQ(text(cut_into_stages(in, types_)), R"(
RecomputeKeys by (a)
  Aggregate a, m := mode(b)
    t a, b
stage 0 a, m)");
}

TEST_F(Passes, AFilteredRankIsStagedAsItsWinners) {
  const PlanPtr in =
      filter(window(t_, "a", "n", "rank() OVER (PARTITION BY a ORDER BY b)"), {expr("n = 2")});
  EXPECT_EQ(text(cut_into_stages(in, types_)), R"(
KeepWinners by (a)
  Filter n <= 2
    Window n := rank() OVER (PARTITION BY a ORDER BY b)
      t a, b
Filter n = 2
  stage 0 a, b, n)");
}

}  // namespace
}  // namespace ingot::plan
