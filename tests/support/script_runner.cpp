#include "support/script_runner.h"

#include <random>

#include "base/ranges.h"
#include "sql/token.h"

namespace ingot::testing {
namespace {

using storage::ExecutorChoice;

/// A statement or a directive, with the lines that follow it.
struct Step {
  int line = 0;
  std::string statement;
  Strings directive;
  Strings columns;
  std::optional<Strings> rows;
  Strings mentions;
  Strings errors;
  Strings diagnostics;
};

std::vector<Step> read_steps(const std::string& text) {
  std::vector<Step> steps;
  bool in_statement = false;
  bool in_body = false;
  int number = 0;
  for (const auto& line : split(text, '\n')) {
    ++number;
    const std::string rest(trim(std::string_view(line).substr(std::min<size_t>(3, line.size()))));
    if (line.starts_with("--@")) steps.push_back({.line = number, .directive = split(rest, ' ')});
    if (line.starts_with("--|")) steps.back().columns = split(rest, ' ');
    if (line.starts_with("--!")) steps.back().errors.push_back(rest);
    if (line.starts_with("--?")) steps.back().diagnostics.push_back(rest);
    if (line.starts_with("--~")) steps.back().mentions.push_back(rest);
    if (line.starts_with("-->"))
      steps.back().rows = concatenated(steps.back().rows.value_or(Strings()),
                                       rest == "(none)" ? Strings() : Strings{rest});
    if (line.starts_with("--") || line.empty()) continue;
    if (!in_statement) steps.push_back({number});
    steps.back().statement += line + "\n";
    if (line.find("$$") != std::string::npos && line.find("$$") == line.rfind("$$"))
      in_body = !in_body;
    in_statement = in_body || !line.ends_with(";");
  }
  return steps;
}

class ScriptRunner {
 public:
  ScriptRunner(std::string name, ScriptMode mode) : name_(std::move(name)), mode_(mode) { open(); }

  Strings failures;

  void run(const Step& step) {
    line_ = step.line;
    step.directive.empty() ? run_statement(step) : run_directive(step.directive);
  }

  // Whatever a script is about, its tables must equal their queries, without having needed a retry.
  void finish() {
    line_ = 0;
    session::Session session(*instance_);
    for (const auto& row : testing::run(session, "VERIFY ALL DYNAMIC TABLES")) {
      if (split(row, '|').at(2) == "false") fail("VERIFY fails: " + row);
    }
    for (const auto& reason : testing::run(session,
                                           "SELECT name, reason FROM sys.refresh_history WHERE "
                                           "reason LIKE 'the incremental refresh failed%'")) {
      if (!allows_retries_) fail(reason);
    }
  }

 private:
  void fail(const std::string& message) {
    failures.push_back(name_ + ":" + std::to_string(line_) + ": " + message);
  }

  void open() {
    sessions_.clear();
    instance_.reset();
    storage::WarehouseOptions options{.path = folder_.file("test.ingot"), .clock = clock_};
    options.executor = mode_ == ScriptMode::Sql ? ExecutorChoice::Sql : ExecutorChoice::Native;
    if (mode_ != ScriptMode::Native) options.large_row_count = 0;
    if (mode_ == ScriptMode::Mixed) {
      options.most_batch_values = 2000;
      options.index_memory_limit = 2000;
    }
    instance_ = std::make_unique<session::Instance>(options);
  }

  session::Session& session() {
    auto& session = sessions_[current_];
    const auto listener = [this](const sql::Diagnostic& diagnostic) {
      diagnostics_ += diagnostic.message + " [" + diagnostic.code + "]\n";
    };
    if (!session)
      session = std::make_unique<session::Session>(*instance_,
                                                   session::SessionOptions{.listener = listener});
    session->state().folder = folder_.file("");
    if (mode_ == ScriptMode::Mixed)
      session->connection().use_executor(random_() % 3 == 0 ? ExecutorChoice::Sql
                                                            : ExecutorChoice::Native);
    return *session;
  }

  void run_directive(const Strings& words) {
    const auto duration = words.size() == 3 ? parse_duration(words[1] + words[2]) : std::nullopt;
    if (words[0] == "advance" && duration) return clock_->advance(*duration);
    if (words[0] == "write")
      return static_cast<void>(folder_.land(
          words.at(1), replace_all(join({words.begin() + 2, words.end()}, " "), "\\n", "\n")));
    if (words[0] == "remove")
      return static_cast<void>(std::filesystem::remove(folder_.file(words.at(1))));
    if (words[0] == "reopen") return open();
    if (words[0] == "session") current_ = words.at(1);
    if (words[0] == "allow-retries") allows_retries_ = true;
    if (!is_one_of(words[0], "session allow-retries")) fail("unknown directive");
  }

  void require_in(const std::string& text, const Strings& parts, const std::string& what) {
    for (const auto& part : parts) {
      if (text.find(part) == std::string::npos)
        fail(join({"expected", what, "with '" + part + "', got:", text}, " "));
    }
  }

  void run_statement(const Step& step) {
    diagnostics_.clear();
    try {
      std::optional<session::Rows> rows =
          session().execute(replace_all(step.statement, "{folder}/", folder_.file("")));
      if (!step.errors.empty()) fail("expected an error");
      if (rows) check_rows(step, *rows);
      if (!rows && (step.rows || !step.mentions.empty())) fail("expected rows");
    } catch (const Error& error) {
      if (step.errors.empty()) fail(error.message());
      require_in(error.message() + "\n" + error.hint(), step.errors, "an error");
    }
    const bool wants_silence = step.diagnostics == Strings{"(none)"};
    if (wants_silence && !diagnostics_.empty()) fail("expected no remark, got: " + diagnostics_);
    if (!wants_silence) require_in(diagnostics_, step.diagnostics, "a remark");
  }

  void check_rows(const Step& step, session::Rows& result) {
    const Strings names = mapped(result.fields, [](const Field& field) { return field.name; });
    std::vector<duck::Row> rows = result.values.all_rows();
    for (auto& row : rows) {
      if (!step.columns.empty())
        row = mapped(step.columns, [&](const std::string& column) {
          return row.at(find_name(names, column).value_or(row.size()));
        });
    }
    const Strings actual = lines_of(rows);
    require_in(join(actual, "\n"), step.mentions, "rows");
    if (!step.rows) return;
    const size_t order = step.statement.rfind("ORDER BY");
    const bool is_ordered =
        order != std::string::npos && step.statement.find(')', order) == std::string::npos;
    if (is_ordered ? actual != *step.rows : sorted(actual) != sorted(*step.rows))
      fail("expected\n  " + join(*step.rows, "\n  ") + "\ngot\n  " + join(actual, "\n  "));
  }

  std::string name_;
  ScriptMode mode_;
  std::minstd_rand random_{static_cast<uint32_t>(name_.size())};
  TempFolder folder_;
  std::shared_ptr<FakeClock> clock_ = std::make_shared<FakeClock>();
  std::unique_ptr<session::Instance> instance_;
  std::map<std::string, std::unique_ptr<session::Session>> sessions_;
  std::string current_ = "1";
  std::string diagnostics_;
  bool allows_retries_ = false;
  int line_ = 0;
};

}  // namespace

Strings run_script(const std::filesystem::path& path, ScriptMode mode) {
  ScriptRunner runner(path.filename().string(), mode);
  for (const auto& step : read_steps(read_file(path))) runner.run(step);
  runner.finish();
  return runner.failures;
}

}  // namespace ingot::testing
