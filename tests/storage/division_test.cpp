#include "support/harness.h"

#include <gtest/gtest.h>

namespace ingot::testing {
namespace {

TEST(Division, OfWideNumbersAgreesWithPlainDuckDB) {
  const std::string query =
      "WITH n(x) AS (SELECT sign * digits::HUGEINT "
      "FROM unnest(['0', '1', '5', '449', '450', '9223372036854775808', '18446744073709551617', "
      "'99999999999999999999999999999999999950', NULL]) d(digits), unnest([1, -1]) s(sign)) "
      "SELECT a.x // b.x, a.x // (abs(b.x) + 2), a.x // 7::HUGEINT, "
      "round(a.x::DECIMAL(38, 0) * .001, 1), round(a.x::DECIMAL(38, 0) * .001, 2), "
      "round(a.x::DECIMAL(38, 0) * .001, -1), round(a.x::DECIMAL(38, 0) * .001, 5), "
      "(a.x::DECIMAL(38, 0) * .001)::DECIMAL(38, 1), TRY_CAST(a.x::DECIMAL(38, 0) * .001 AS "
      "DECIMAL(35, 0)) FROM n a, n b";
  duck::Database database;
  duck::Connection plain(database);
  session::Instance instance({.path = ":memory:"});
  session::Session session(instance, {sql::Dialect::DuckDB});
  EXPECT_EQ(sorted(run(session, query)), plain_rows(plain, query));
}

}  // namespace
}  // namespace ingot::testing
