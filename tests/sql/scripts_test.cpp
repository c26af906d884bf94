#include <gtest/gtest.h>

#include "support/script_runner.h"

namespace ingot::testing {
namespace {

namespace fs = std::filesystem;

// INGOT_SCRIPTS names other scripts, such as those of an earlier release.
fs::path script_folder() {
  const char* other = std::getenv("INGOT_SCRIPTS");
  return other ? fs::path(other) : fs::path(INGOT_ROOT) / "tests" / "sql";
}

Strings scripts() {
  Strings names;
  for (const auto& entry : fs::recursive_directory_iterator(script_folder())) {
    if (entry.path().extension() == ".sql")
      names.push_back(fs::relative(entry.path(), script_folder()).replace_extension().string());
  }
  return sorted(names);
}

class Script : public ::testing::TestWithParam<std::string> {
 protected:
  static void expect_to_pass(ScriptMode mode) {
    const Strings failures = run_script(script_folder() / (GetParam() + ".sql"), mode);
    EXPECT_TRUE(failures.empty()) << join(failures, "\n");
  }
};

TEST_P(Script, Natively) { expect_to_pass(ScriptMode::Native); }
TEST_P(Script, BySql) { expect_to_pass(ScriptMode::Sql); }
TEST_P(Script, OnBothExecutors) { expect_to_pass(ScriptMode::Mixed); }

INSTANTIATE_TEST_SUITE_P(Sql, Script, ::testing::ValuesIn(scripts()),
                         [](const auto& script) { return replace_all(script.param, "/", "_"); });

TEST(ScriptRunner, ReportsEveryKindOfUnmetExpectation) {
  const TempFolder folder;
  const std::string script =
      "SELECT 1;\n--> 2\nSELECT 1;\n--! oops\nSELECT nope;\nSELECT 1;\n--? hello\nSELECT 1;\n--~ "
      "2\nSELECT 1;\n--> (none)\n";
  EXPECT_EQ(run_script(folder.write("bad.sql", script), ScriptMode::Native).size(), 6U);
}

}  // namespace
}  // namespace ingot::testing
