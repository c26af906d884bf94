#pragma once

#include "support/harness.h"

/// Each figure is a ratio within one run: Ingot's refresh beside plain DuckDB, both on files.
namespace ingot::bench {

/// A warehouse and a plain DuckDB database that hold the same source tables.
class Pair {
 public:
  explicit Pair(std::optional<sql::Dialect> dialect);

  testing::TempFolder folder;
  session::Instance instance;
  session::Session ingot;
  duck::Database database;
  duck::Connection plain;

  /// Runs `statement` on both sides, with `?` standing for the rows of `query` in plain DuckDB.
  void on_both(const std::string& statement, const std::string& query = "");
  void checkpoint();
  /// Throws unless every dynamic table equals its query.
  void verify();
};

struct TimedRefresh {
  double milliseconds = 0;
  /// How many tables took each action.
  std::map<std::string, int> actions;
};
TimedRefresh time_refresh(Pair& pair, const std::string& statement);
double time_plain(Pair& pair, const std::string& statement);
/// Select items that cost plain DuckDB what Ingot's three stamps do. `number` differs between rows.
inline std::string stamps_from(const std::string& number) {
  return number + "::BIGINT AS _identity, false AS _is_update, 1::BIGINT AS _written_in";
}
double median(std::vector<double> values);

inline const char* verdict(bool is_met) { return is_met ? "" : " (misses its target)"; }
void print_header(const std::string& title, const char* peer = "Plain DuckDB",
                  const char* ours = "Ingot");
/// Returns whether `target`, if there is one, is met.
bool print_result(const std::string& name, double plain_ms, double ingot_ms, double target = 0);

/// Each takes an argument that may be empty, and returns whether its targets are met.
bool nhl(const std::string& scale);
bool operators(const std::string& only);
bool large_groups(const std::string& only);
bool orders(const std::string& argument);
bool tpch(const std::string& scale_factor);
bool strategy(const std::string& argument);
bool idle(const std::string& argument);
bool endurance(const std::string& refreshes);
bool sizes(const std::string& argument);
bool load(const std::string& wanted);
bool contracts(const std::string& argument);

}  // namespace ingot::bench
