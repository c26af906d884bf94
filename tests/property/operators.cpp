#include "property/operators.h"

#include <map>

namespace ingot::testing::property {
namespace {

// clang-format off
constexpr std::string_view kOperators[] = {
    "SELECT k, v, s FROM <0> x WHERE $FILTER",
    "SELECT {k;coalesce(k, $K);$K} AS k, ($VALUE)::$VT AS v, {s;upper(s);coalesce(s, 'n');'c'} AS s FROM <0> x",
    "SELECT k, (w + 1)::$VT AS v, s FROM (SELECT k, v * 2 AS u, u - 1 AS w, s FROM <0> x)",
    "SELECT * EXCLUDE (z) REPLACE ((v + 1)::$VT AS v) RENAME (t AS s) FROM (SELECT k, v, s AS t, 1 AS z FROM <0> x)",
    "SELECT k, v, s FROM <0> x {UNION ALL;UNION;INTERSECT;INTERSECT ALL;EXCEPT;EXCEPT ALL} SELECT k, v, s FROM <1> y",
    "SELECT k, 1::$VT AS v, s FROM (SELECT k, s FROM <0> x {INTERSECT;INTERSECT ALL;EXCEPT;EXCEPT ALL} SELECT k, s FROM <1> y)",
    "SELECT k, v, s FROM <0> x UNION ALL {SELECT $K, $V, NULL;VALUES ($K, $V, 'a'), (NULL, NULL, NULL);BY NAME SELECT s, k FROM <0> y}",
    "WITH c AS (SELECT k, v, s FROM <0> x) SELECT * FROM c {UNION ALL;EXCEPT ALL;UNION} SELECT * FROM c x WHERE $FILTER",
    "SELECT DISTINCT k, {v;1::$VT} AS v, {s;'c'} AS s FROM <0> x",
    "SELECT DISTINCT ON ({k;s;k, s}) k, v, s FROM <0> x ORDER BY $ORDER",
    "SELECT k, ($AGG)::$VT AS v, $TEXTAGG AS s FROM <0> x GROUP BY {k;1;ALL} $HAVING",
    "SELECT k, ($AGG + $AGG)::$VT AS v, s FROM <0> x GROUP BY k, s $HAVING",
    "SELECT {min;max}(k) AS k, ($AGG)::$VT AS v, g AS s FROM (SELECT *, coalesce(s, 'n') AS g FROM <0> x) x GROUP BY g",
    "SELECT {min(k);max(k);$K} AS k, ($AGG)::$VT AS v, $TEXTAGG AS s FROM <0> x $HAVING",
    "SELECT k, ($AGG + grouping(k, s))::$VT AS v, s FROM <0> x GROUP BY {ROLLUP (k, s);CUBE (k, s);GROUPING SETS ((k), (s), ())}",
    "SELECT k, ($WINDOW)::$VT AS v, s FROM <0> x",
    "SELECT k, (coalesce($WINDOW, 0) + coalesce($PEERS, 0))::$VT AS v, s FROM <0> x",
    "SELECT k, v, s FROM <0> x QUALIFY {row_number() OVER ($PARTITION ORDER BY $ORDER);rank() OVER ($PARTITION ORDER BY v DESC);dense_rank() OVER ($PARTITION ORDER BY v)} {= 1;= 1;<= 2;= 2;> 1} {;;AND v > 0}",
    "SELECT k, r::$VT AS v, s FROM (SELECT k, s, rank() OVER (PARTITION BY k ORDER BY sum(v) DESC) AS r FROM <0> x GROUP BY k, s) WHERE r <= 2",
    "SELECT k, v, s FROM <0> x ORDER BY $ORDER {LIMIT 1;LIMIT 3;LIMIT 2 OFFSET 1;OFFSET 2;LIMIT 0}",
    "SELECT x.k, x.v, x.s FROM <0> x {SEMI;ANTI} JOIN <1> y ON $ON",
    "SELECT k, v, s FROM <0> x WHERE $TEST {;;;OR x.v = 1;AND $TEST}",
    "SELECT k, (CASE WHEN $TEST THEN 1 WHEN NOT ($TEST) THEN 2 END)::$VT AS v, s FROM <0> x",
    "SELECT k, ($SCALAR)::$VT AS v, s FROM <0> x",
    "SELECT k, sum(v)::$VT AS v, min(s) AS s FROM <0> x GROUP BY k HAVING sum(v) {>;<=} (SELECT {max(y.v);count(*)} FROM <1> y {;WHERE y.k = x.k})",
    "SELECT k, v, s FROM <0> x WHERE {;NOT} EXISTS (SELECT 1 FROM <1> y WHERE y.k = x.k AND {;NOT} EXISTS (SELECT 1 FROM <2> z WHERE z.s = {x;y}.s))",
    "SELECT x.k, y.v, x.s FROM <0> x ASOF {;LEFT} JOIN (SELECT DISTINCT k, v FROM <1> y WHERE v IS NOT NULL) y ON x.k = y.k AND x.v {>=;>;<=} y.v WHERE x.v IS NOT NULL",
    "SELECT x.k, y.v::$VT AS v, x.s FROM <0> x, LATERAL (SELECT {sum(y.v);count(*);max(y.v)} AS v FROM <1> y WHERE $ON) y",
    "SELECT x.k, y.v, y.s FROM <0> x {;LEFT} JOIN LATERAL (SELECT * FROM <1> y WHERE y.k = x.k ORDER BY y.v, y.s LIMIT 1) y ON true",
    "SELECT k, (coalesce(a, 0) + coalesce(b, 5))::$VT AS v, 'p' AS s FROM (SELECT k, v, s FROM <0> x) PIVOT ({sum;max;count}(v) FOR s IN ('a', 'b'))",
    "SELECT k, w::$VT AS v, n AS s FROM (SELECT k, v AS p, v + 1 AS q FROM <0> x) UNPIVOT {;INCLUDE NULLS} (w FOR n IN (p, q))",
    "WITH RECURSIVE r(k, v, s, n) AS (SELECT k, v, s, 0 FROM <0> x UNION SELECT y.k, y.v, y.s, n + 1 FROM r JOIN <1> y ON r.s = y.s WHERE n < 2) SELECT DISTINCT k, v, s FROM r",
    "WITH RECURSIVE r(k, v, s) AS (SELECT k, v, s FROM <0> x WHERE $FILTER UNION SELECT y.k, y.v, y.s FROM r JOIN <1> y ON r.v + 1 = y.v) SELECT k, v, s FROM r",
};

constexpr std::string_view kJoins[] = {
    "SELECT $JOINED FROM <0> x $JOIN <1> y ON $ON {;;WHERE $FILTER;WHERE y.k IS NULL}",
    "SELECT $JOINED FROM <0> x $JOIN <1> y ON x.k = y.k",
    "SELECT $JOINED FROM <0> x $JOIN <0> y ON $ON",
    "SELECT $JOINED FROM <0> x {;LEFT} JOIN <1> y ON x.k = y.k AND y.s IN (SELECT s FROM <2> z)",
    "SELECT $JOINED FROM <0> x, <1> y {;WHERE $ON}",
    "SELECT k, {x.v;y.v} AS v, {x.s;y.s} AS s FROM <0> x $JOIN <1> y USING (k)",
    "SELECT k, v, s FROM (SELECT k, v FROM <0> x) x NATURAL $JOIN (SELECT k, s FROM <1> y) y",
    "SELECT {x.k;z.k} AS k, {y.v;x.v} AS v, z.s FROM <0> x $JOIN <1> y ON x.k = y.k $JOIN <2> z ON {y.k = z.k;y.s = z.s;x.v = z.v}",
    "WITH c AS (SELECT k, sum(v)::$VT AS v, max(s) AS s FROM <0> x GROUP BY k) SELECT $JOINED FROM c x $JOIN c y ON $ON",
    "SELECT x.k, u::$VT AS v, x.s FROM <0> x, unnest([x.v, 1]) t(u)",
    "SELECT k, unnest({[v, v];CASE WHEN v > 0 THEN [v] END}) AS v, s FROM <0> x",
};
// clang-format on

}  // namespace

std::span<const std::string_view> operators() { return kOperators; }
std::span<const std::string_view> joins() { return kJoins; }

std::string_view fragment(std::string_view name) {
  // clang-format off
  static const std::map<std::string_view, std::string_view> fragments{
      {"FILTER", "{x.v > 0;x.k <> $K;x.k >= $K;x.s = 'a' OR x.v < 1;x.k IS NOT NULL;x.v IS NULL OR x.s IN ('a', 'b');x.v BETWEEN 0 AND 2}"},
      {"VALUE", "{v;v + 1;abs(v);coalesce(v, 0);CASE WHEN s = 'a' THEN v END}"},
      {"ORDER", "{v, k, s;v DESC, s, k;s NULLS FIRST, k DESC, v}"},
      {"PARTITION", "{PARTITION BY k;PARTITION BY k;PARTITION BY s;PARTITION BY k, s;PARTITION BY v > 0;}"},
      {"AGG", "{sum(x.v);sum(x.v);count(*);count(x.v);min(x.v);max(x.v);floor(avg(x.v) * 4 + 0.001);count(DISTINCT x.v);sum(DISTINCT x.v);"
              "sum(x.v) FILTER (WHERE x.s = 'a');count(*) FILTER (WHERE x.v > 0);quantile_disc(x.v, 0.5);count_if(x.v > 0);bool_or(x.v > 1)::INT;"
              "first(x.v ORDER BY x.s, x.v);floor(var_pop(x.v) FILTER (WHERE x.v < 100) * 4 + 0.001)}"},
      {"TEXTAGG", "{'c';'c';min(x.s);max(x.s);left(string_agg(x.s, '' ORDER BY x.s), 3)}"},
      {"HAVING", "{;;;HAVING count(*) > 1;HAVING sum(x.v) > 0}"},
      {"WINDOW", "{{row_number();ntile(2);lag(v);lead(v, 2, 0);first_value(v);lag(v IGNORE NULLS)} OVER ($PARTITION ORDER BY $ORDER);"
                 "{sum(v);min(v);count(*);last_value(v);nth_value(v, 2)} OVER ($PARTITION ORDER BY $ORDER ROWS BETWEEN {1;UNBOUNDED} PRECEDING AND {CURRENT ROW;1 FOLLOWING});$PEERS}"},
      {"PEERS", "{{rank();dense_rank()} OVER ($PARTITION ORDER BY v);{sum(v);max(v);count(DISTINCT v)} OVER ($PARTITION {;ORDER BY v;"
                "ORDER BY v RANGE BETWEEN 1 PRECEDING AND CURRENT ROW;ORDER BY s GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE GROUP})}"},
      {"JOIN", "{;;LEFT;LEFT;RIGHT;FULL} JOIN"},
      {"ON", "{x.k = y.k;x.k = y.k;x.k = y.k AND x.s = y.s;x.k IS NOT DISTINCT FROM y.k;x.k = y.k AND x.v < y.v;x.v < y.v;x.k < y.k;x.k = y.k OR x.s = y.s;"
             "x.k = y.k AND y.v > 0;x.s = y.s AND x.v > 0;x.v + 1 = y.v}"},
      {"JOINED", "{x.k;y.k;coalesce(x.k, y.k)} AS k, ({x.v;y.v;x.v + y.v;coalesce(y.v, 0)})::$VT AS v, {x.s;y.s} AS s"},
      {"TEST", "{{;NOT} EXISTS (SELECT 1 FROM <1> y {WHERE $ON;WHERE $ON;});x.k {;NOT} IN (SELECT y.k FROM <1> y {;;WHERE y.s = x.s});"
               "x.v {=;<>;<;>=} {ANY;ALL} (SELECT y.v FROM <1> y {;WHERE y.k = x.k});x.v {>;=} $SCALAR}"},
      {"SCALAR", "{(SELECT {sum(y.v);count(*);max(y.v);quantile_disc(y.v, 0.5)} FROM <1> y {WHERE $ON;WHERE $ON;});(SELECT y.v FROM <1> y {;WHERE y.k = x.k} ORDER BY y.v LIMIT 1)}"},
  };
  // clang-format on
  return fragments.at(name);
}

}  // namespace ingot::testing::property
