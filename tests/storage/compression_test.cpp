#include "support/traced_warehouse.h"

namespace ingot::testing {
namespace {

using Compression = TracedWarehouse;

// Rows 5,000 to 9,000 are in no sample.
TEST_F(Compression, KeepsValuesThatAreUnlikeTheSample) {
  const std::string rows =
      "SELECT i, CASE i WHEN 5000 THEN 9223372036854775807 WHEN 5001 THEN -9223372036854775807 "
      "ELSE 1 + i % 9 END AS wide, "
      "CASE WHEN i BETWEEN 5000 AND 9000 THEN (i * 7919 % 10007)::INT END AS sparse, "
      "CASE WHEN i = 5000 THEN repeat('x', 100000) ELSE 'same' END AS long, "
      "CASE WHEN i BETWEEN 5000 AND 9000 THEN 'text ' || i % 3000 ELSE 'usual' END AS varied FROM "
      "range(130000) r(i)";
  sql("CREATE TABLE t AS " + rows + "; CHECKPOINT");
  open({});
  EXPECT_EQ(sql("SELECT count(*) FROM (FROM t INTERSECT " + rows + ")"), Strings{"130000"});
}

}  // namespace
}  // namespace ingot::testing
