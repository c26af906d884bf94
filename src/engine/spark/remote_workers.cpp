#include <fstream>

#include "base/ranges.h"
#include "engine/spark/spark_engine.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::engine::spark {
namespace {

// The number of Spark tasks. Each starts a process, so each should have enough to read.
int64_t tasks_for(const RemoteTasks& tasks) {
  constexpr int64_t kBytesPerTask = int64_t{64} << 20;
  constexpr int64_t kFewestTasks = 4;
  return std::min<int64_t>(std::ssize(tasks.list),
                           std::max(kFewestTasks, tasks.bytes / kBytesPerTask));
}

Error executors_unavailable(const std::string& cause) {
  return unsupported(fmt::format("the executors cannot run Ingot ({})", cause),
                     "Install it on each, and give its path in spark.ingot.program.");
}

}  // namespace

std::vector<Json> SparkEngine::run(RemoteTasks tasks) {
  const Scratch folder = cluster_.new_scratch();
  std::ofstream lines(*folder / "tasks");
  for (size_t i = 0; i < tasks.list.size(); ++i) {
    tasks.list[i].update({{"id", i}, {"time_zone", connection_.time_zone()}});
    lines << tasks.list[i].dump(-1, ' ', true, Json::error_handler_t::replace) << '\n';
  }
  lines.close();
  if (!lines) throw write_failure(*folder / "tasks", errno);

  const Json reply = cluster_.call({{"action", "run_executor_tasks"},
                                    {"files", *folder},
                                    {"program", cluster_.program()},
                                    {"tasks", tasks_for(tasks)}},
                                   connection_.activity());
  if (reply.contains("failure")) throw executors_unavailable(reply["failure"]);
  std::vector<Json> answers(tasks.list.size());
  for (const auto& answer : reply["answers"]) answers.at(answer["id"]) = answer;
  if (std::ranges::any_of(answers, &Json::is_null))
    throw executors_unavailable("an answer is missing");
  return answers;
}

sql::QueryPtr SparkEngine::as_in_files(const std::string& scratch) {
  return for_files(sql::select({sql::star()}, sql::table({"temp", scratch})),
                   with_plain_names(fields_of({"temp", scratch})));
}

void SparkEngine::fill(const std::string& scratch, RemoteTasks tasks) {
  const Scratch folder = cluster_.new_scratch();
  const std::string query = sql::print(as_in_files(scratch)).text();
  for (size_t i = 0; i < tasks.list.size(); ++i)
    tasks.list[i].update(
        {{"query", query},
         {"output", cluster_.shared_path(*folder / ("part-" + std::to_string(i) + ".parquet"))}});
  for (const auto& answer : run(std::move(tasks))) {
    if (answer.contains("fault")) throw worker::error_in(answer["fault"]);
  }
  intermediates_[scratch] = {folder, false};
}

void SparkEngine::distribute(const std::string& scratch) {
  if (const auto known = intermediates_.find(scratch); known != intermediates_.end()) {
    known->second.has_local_copy = false;
    return;
  }
  ship(as_in_files(scratch));
  intermediates_[scratch] = {shipped_.back(), false};
}

void SparkEngine::write_folder(const sql::QueryPtr& rows, const std::filesystem::path& folder) {
  const Strings names = mapped(connection_.describe(rows), std::mem_fn(&Field::name));
  send("store", lowered(rows, plain_names(names.size())),
       {{"files", folder}, {"names", names}, {"most_read", INT64_MAX}});
}

}  // namespace ingot::engine::spark
