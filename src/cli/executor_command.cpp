#include <iostream>

#include "cli/commands.h"
#include "ingest/errands.h"

namespace ingot::cli {

// Spark runs one for each core, beside its own memory.
int executor_command() {
  engine::Warehouse warehouse({.threads = 1, .memory_limit = "1GB"});
  engine::Activity activity;
  engine::Connection connection(warehouse, activity);
  connection.run(sql::command::Set{"temp_directory", warehouse.volume_folder()});
  for (std::string line; std::getline(std::cin, line);) {
    const auto errand = worker::Json::parse(line, nullptr, false);
    if (!errand.is_object())
      throw invalid("this command is for Spark's executors", "See docs/scaling-out.md.");
    std::cout << ingest::answer_errand(errand, connection)
                     .dump(-1, ' ', true, worker::Json::error_handler_t::replace)
              << '\n';
  }
  return kDone;
}

}  // namespace ingot::cli
