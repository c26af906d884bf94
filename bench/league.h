#pragma once

#include "bench.h"

namespace ingot::bench {

/// The generated games of bench/league/ on both sides of a pair, and the nine dynamic tables over
/// them, which stay empty until the first refresh.
class League {
 public:
  explicit League(int scale);

  void add_day();
  TimedRefresh refresh() { return time_refresh(pair, "REFRESH ALL DYNAMIC TABLES"); }
  /// The same definitions as plain tables, in one transaction.
  double rebuild() { return time_plain(pair, rebuild_); }
  /// The same, with columns like those that stamp each of Ingot's rows.
  double stamped_rebuild() { return time_plain(pair, stamped_rebuild_); }
  int games() const { return games_; }

  Pair pair{std::nullopt};

 private:
  void add_games(const std::string& verb, const std::string& between, int count);

  std::string rebuild_;
  std::string stamped_rebuild_;
  int games_ = 0;
};

}  // namespace ingot::bench
