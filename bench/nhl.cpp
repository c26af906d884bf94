#include "league.h"

namespace ingot::bench {
namespace {

constexpr int kRounds = 7;

struct Change {
  std::string name;
  /// With ? for the round. Empty for a day's games.
  std::string statement;
  double target;
  std::vector<double> times;
};

std::vector<Change> changes_for(int scale, int games) {
  if (scale < 10) return {{"One day's games", "", 60}};
  // A prime scatters the games. hash() would pick different ones in the two dialects.
  const std::string some_game = "(100 * ? + i) * 104729 % " + std::to_string(games);
  return {{"One day's games", "", 500},
          {"100 old skater rows corrected",
           "UPDATE league.skater_lines SET goals = goals + 1 WHERE (game_id, player_id) IN ("
           "SELECT (game_id, min(player_id)) FROM league.skater_lines WHERE game_id IN (SELECT " +
               some_game + " FROM range(100) t(i)) GROUP BY game_id)",
           200},
          {"One player renamed",
           "UPDATE league.players SET surname = 'Renamed' WHERE player_id = 5000 + 2600 * ?", 200},
          {"One game deleted",
           "DELETE FROM league.games WHERE game_id = 1000 + 35000 * ?;"
           "DELETE FROM league.skater_lines WHERE game_id = 1000 + 35000 * ?;"
           "DELETE FROM league.goalie_lines WHERE game_id = 1000 + 35000 * ?",
           200}};
}

double time_change(League& league, const Change& change, int round) {
  if (change.statement.empty()) league.add_day();
  for (const auto& statement : change.statement.empty() ? Strings() : split(change.statement, ';'))
    league.pair.on_both(replace_all(statement, "?", std::to_string(round)));
  const TimedRefresh timed = league.refresh();
  if (!timed.actions.contains("INCREMENTAL") || timed.actions.contains("FULL"))
    throw invalid(change.name + " did not refresh incrementally");
  return timed.milliseconds;
}

// Both sides turn every value into text.
bool read_gold(Pair& pair) {
  const std::string query =
      "SELECT CAST(player AS VARCHAR), CAST(points AS VARCHAR) FROM gold.top_scorers "
      "WHERE season = 2010 ORDER BY place, player_id";
  std::vector<double> plain;
  std::vector<double> ours;
  for (int round = 0; round < 101; ++round) {
    const Stopwatch first;
    const Strings expected = testing::lines_of(pair.plain.run(query).all_rows());
    plain.push_back(first.milliseconds());
    const Stopwatch second;
    const Strings found = testing::run(pair.ingot, query);
    ours.push_back(second.milliseconds());
    if (found != expected || found.empty()) throw invalid("Gold differs from plain DuckDB's");
  }
  return print_result("A SELECT on Gold", median(plain), median(ours),
                      median(plain) / (1.1 * median(plain) + 1));
}

/// Returns the time of a day's games.
double at_scale(int scale, bool& all_met) {
  League league(scale);
  const double first = league.refresh().milliseconds;
  league.pair.checkpoint();
  std::vector<Change> changes = changes_for(scale, league.games());
  // The two sides alternate, so that a slow spell of the machine falls on both.
  std::vector<double> rebuilds;
  std::vector<double> stamped;
  for (int round = 0; round < kRounds; ++round) {
    for (int day = 0; day < 2; ++day)
      changes[0].times.push_back(time_change(league, changes[0], round));
    for (auto& change : changes) change.times.push_back(time_change(league, change, round));
    if (round % 3 == 0) stamped.push_back(league.stamped_rebuild());
    rebuilds.push_back(league.rebuild());
  }
  league.pair.verify();

  print_header("NHL, scale " + std::to_string(scale));
  all_met = print_result("First refresh", median(rebuilds), first, 1 / 1.1) && all_met;
  print_result("The same, if DuckDB stores the stamps too", median(stamped), first);
  for (const auto& change : changes)
    all_met =
        print_result(change.name, median(rebuilds), median(change.times), change.target) && all_met;
  all_met = read_gold(league.pair) && all_met;
  return median(changes[0].times);
}

}  // namespace

bool nhl(const std::string& scale) {
  bool all_met = true;
  const double first = at_scale(scale.empty() ? 1 : std::stoi(scale), all_met);
  if (!scale.empty()) return all_met;
  const double growth = at_scale(10, all_met) / first;
  std::printf("\nA day at scale 10 takes %.2f times as long as at scale 1%s.\n", growth,
              verdict(growth <= 1.3));
  return all_met && growth <= 1.3;
}

}  // namespace ingot::bench
