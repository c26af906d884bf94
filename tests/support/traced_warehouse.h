#pragma once

#include <gtest/gtest.h>

#include "base/ranges.h"
#include "support/harness.h"

namespace ingot::testing {

/// A warehouse in a file, whose statements to DuckDB are recorded.
class TracedWarehouse : public ::testing::Test {
 protected:
  TracedWarehouse() { open({}); }

  void open(storage::WarehouseOptions options) {
    session_.reset();
    instance_.reset();
    options.path = folder_.file("w.ingot");
    options.executor = storage::ExecutorChoice::Auto;
    options.trace = [this](const std::string& text, double /*milliseconds*/) {
      const std::scoped_lock lock(mutex_);
      statements_.push_back(text);
    };
    instance_ = std::make_unique<session::Instance>(options);
    session_ = std::make_unique<session::Session>(*instance_,
                                                  session::SessionOptions{sql::Dialect::DuckDB});
  }

  Strings sql(const std::string& script) { return run(*session_, script); }

  std::string error_of(const std::string& script) {
    try {
      sql(script);
    } catch (const Error& error) {
      return error.message();
    }
    return "no error";
  }

  /// What the script sends to DuckDB, apart from BEGIN and COMMIT.
  Strings statements_of(const std::string& script) {
    statements_.clear();
    sql(script);
    return filtered(statements_,
                    [](const std::string& text) { return text != "BEGIN" && text != "COMMIT"; });
  }

  /// Refreshes the table, checks it against its query, and returns its action and executor.
  std::string refresh(const std::string& table) {
    const Strings cells = split(sql("REFRESH DYNAMIC TABLE " + table).back(), '|');
    EXPECT_EQ(split(sql("VERIFY DYNAMIC TABLE " + table).at(0), '|').at(2), "true") << table;
    return cells.at(4) + " " + cells.back();
  }

  TempFolder folder_;
  std::mutex mutex_;
  Strings statements_;
  std::unique_ptr<session::Instance> instance_;
  std::unique_ptr<session::Session> session_;
};

}  // namespace ingot::testing
