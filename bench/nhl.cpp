#include <cstdlib>

#include "bench.h"
#include "sql/script.h"

namespace ingot::bench {
namespace {

constexpr int kGamesPerScale = 26'300;
constexpr int kGamesPerDay = 10;
constexpr int kDays = 7;
constexpr int kRebuilds = 3;

std::filesystem::path nhl_folder() {
  const char* given = std::getenv("INGOT_NHL");
  return given ? given : INGOT_ROOT "/../shared/nhl";
}

void add_games(Pair& pair, const std::string& verb, const std::string& between, int from, int to) {
  for (const char* table : {"game", "game_skater_stats", "game_goalie_stats"}) {
    pair.on_both(join({verb, std::string("nhl_game_data.") + table, between, "?"}, " "),
                 std::string("FROM gen_") + table + "(" + std::to_string(from) + ", " +
                     std::to_string(to) + ")");
  }
}

// The same definitions as plain tables, in one transaction.
std::string plain_rebuild(const std::string& pipeline) {
  sql::Script script;
  script.append(pipeline);
  script.close();
  std::string rebuild =
      "BEGIN; CREATE SCHEMA IF NOT EXISTS silver; CREATE SCHEMA IF NOT EXISTS gold;";
  while (const auto statement = script.next(sql::Dialect::Singdata)) {
    const auto create = std::get<sql::Create>(
        sql::parse_statement({statement->text}, sql::Dialect::Singdata).action);
    if (!create.body.empty())
      rebuild += "CREATE OR REPLACE TABLE " + create.name.text() + " AS " + create.body.text + ";";
  }
  return rebuild + "COMMIT";
}

}  // namespace

bool nhl(int scale) {
  const int games = scale * kGamesPerScale;
  const std::string pipeline = testing::read_file(nhl_folder() / "pipeline.sql");
  Pair pair(std::nullopt);
  pair.plain.run(testing::read_file(nhl_folder() / "generate.sql"));
  pair.on_both("CREATE SCHEMA nhl_game_data");
  pair.on_both("CREATE TABLE nhl_game_data.team_info AS ?", "FROM gen_team_info()");
  pair.on_both("CREATE TABLE nhl_game_data.player_info AS ?",
               "FROM gen_player_info(" + std::to_string(games) + ")");
  add_games(pair, "CREATE TABLE", "AS", 0, games);
  testing::run(pair.ingot, pipeline);
  const double first = time_refresh(pair, "REFRESH ALL DYNAMIC TABLES").milliseconds;
  pair.checkpoint();

  std::vector<double> refreshes;
  for (int day = 0; day < kDays; ++day) {
    add_games(pair, "INSERT INTO", "", games + day * kGamesPerDay,
              games + (day + 1) * kGamesPerDay);
    TimedRefresh timed = time_refresh(pair, "REFRESH ALL DYNAMIC TABLES");
    if (timed.actions["INCREMENTAL"] != 7 || timed.actions["NO_DATA"] != 2)
      throw invalid("a day's games did not refresh seven tables incrementally");
    refreshes.push_back(timed.milliseconds);
  }
  std::vector<double> rebuilds(kRebuilds);
  for (double& rebuild : rebuilds) rebuild = time_plain(pair, plain_rebuild(pipeline));
  pair.verify();
  print_header("NHL, scale " + std::to_string(scale));
  print_result("First refresh", median(rebuilds), first);
  return print_result("One day's games", median(rebuilds), median(refreshes), scale >= 10 ? 30 : 6);
}

}  // namespace ingot::bench
