#include "storage/purge.h"

#include <gtest/gtest.h>

#include "session/sources/subscription.h"
#include "support/harness.h"

namespace ingot::testing {
namespace {

session::Rows required(std::optional<session::Rows> rows) {
  if (!rows) throw internal_error("there are no rows");
  return std::move(*rows);
}

class Purging : public ::testing::Test {
 protected:
  Purging() { run(writer_, "CREATE TABLE t (n INT) DATA_RETENTION_TIME_IN_DAYS = 0"); }

  std::shared_ptr<session::Subscription> subscribe() {
    return required(reader_.execute("SUBSCRIBE TO t AFTER VERSION 0")).subscription;
  }

  void change_and_purge_after(Duration wait) {
    run(writer_, "INSERT INTO t VALUES (7); DELETE FROM t");
    clock_->advance(wait);
    storage::purge_expired(writer_.connection());
  }

  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>();
  session::Instance instance_{{.path = ":memory:", .clock = clock_}};
  session::Session writer_{instance_};
  session::Session reader_{instance_, {.subscribes = true}};
};

TEST_F(Purging, ASubscriberHasAMinuteToReadWhateverTheRetention) {
  const auto subscription = subscribe();
  change_and_purge_after(std::chrono::seconds(58));
  EXPECT_EQ(lines_of(required(subscription->next({})).values.all_rows()),
            (Strings{"1|1|7", "2|-1|7"}));
  change_and_purge_after(std::chrono::seconds(61));
  EXPECT_THROW(subscription->next({}), Error);
}

TEST_F(Purging, ASubscriberThatHasGoneKeepsNothing) {
  subscribe();
  change_and_purge_after(std::chrono::seconds(1));
  EXPECT_THROW(subscribe(), Error);
}

TEST_F(Purging, TheRefreshHistoryKeepsSevenDaysAndEachTablesLastRefresh) {
  run(writer_,
      "CREATE DYNAMIC TABLE idle AS SELECT n FROM t; CREATE DYNAMIC TABLE busy AS SELECT n FROM t");
  for (int day = 1; day <= 10; ++day) {
    clock_->advance(std::chrono::days(1));
    for (int write = 0; write < 110; ++write) run(writer_, "INSERT INTO t VALUES (1)");
    run(writer_, "REFRESH DYNAMIC TABLE busy");
  }
  EXPECT_EQ(run(writer_, "SELECT name, count(*) FROM sys.refresh_history GROUP BY 1 ORDER BY 1"),
            (Strings{"busy|8", "idle|1"}));
}

}  // namespace
}  // namespace ingot::testing
