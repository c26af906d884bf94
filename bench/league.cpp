#include "league.h"

#include "sql/script.h"

namespace ingot::bench {
namespace {

constexpr int kGamesPerScale = 26'300;
constexpr int kGamesPerDay = 10;

std::string plain_rebuild(const std::string& pipeline, const std::string& columns) {
  sql::Script script;
  script.append(pipeline);
  script.close();
  std::string rebuild =
      "BEGIN; CREATE SCHEMA IF NOT EXISTS silver; CREATE SCHEMA IF NOT EXISTS gold;";
  while (const auto statement = script.next(sql::Dialect::Singdata)) {
    const auto create = std::get<sql::Create>(
        sql::parse_statement({statement->text}, sql::Dialect::Singdata).action);
    if (!create.body.empty())
      rebuild += "CREATE OR REPLACE TABLE " + create.name.text() + " AS SELECT " + columns +
                 " FROM (" + create.body.text + ");";
  }
  return rebuild + "COMMIT";
}

}  // namespace

League::League(int scale) {
  const std::string pipeline = testing::read_file(INGOT_ROOT "/bench/league/pipeline.sql");
  rebuild_ = plain_rebuild(pipeline, "*");
  stamped_rebuild_ = plain_rebuild(pipeline, fmt::format("*, {}", stamps_from("#1")));
  pair.plain.run(testing::read_file(INGOT_ROOT "/bench/league/generate.sql"));
  pair.on_both("CREATE SCHEMA league");
  pair.on_both("CREATE TABLE league.teams AS ?", "FROM generate_teams()");
  pair.on_both("CREATE TABLE league.players AS ?",
               "FROM generate_players(" + std::to_string(scale * kGamesPerScale) + ")");
  add_games("CREATE TABLE", "AS", scale * kGamesPerScale);
  testing::run(pair.ingot, pipeline);
}

void League::add_day() { add_games("INSERT INTO", "", kGamesPerDay); }

void League::add_games(const std::string& verb, const std::string& between, int count) {
  for (const std::string table : {"games", "skater_lines", "goalie_lines"}) {
    pair.on_both(join({verb, "league." + table, between, "?"}, " "),
                 "FROM generate_" + table + "(" + std::to_string(games_) + ", " +
                     std::to_string(games_ + count) + ")");
  }
  games_ += count;
}

}  // namespace ingot::bench
