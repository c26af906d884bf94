#include "cli/commands.h"

#include <unistd.h>

#include <iostream>

#include "base/ranges.h"
#include "cli/forwarding.h"
#include "cli/messages.h"
#include "project/check.h"
#include "query/system_views.h"
#include "session/admin/status.h"
#include "sql/build.h"
#include "sql/rewrites/constants.h"

namespace ingot::cli {
namespace {

using Severity = checks::Finding::Severity;

void write_findings(const Settings& settings, const std::vector<project::PlacedFinding>& findings) {
  query::RowsBuilder rows("severity code file line:BIGINT column:BIGINT message remedy");
  for (const auto& [finding, place] : findings) {
    rows.add({sql::string(finding.severity == Severity::Error ? "error" : "warning"),
              sql::string(finding.code), sql::string(place.source), sql::integer(place.line),
              sql::integer(place.column), sql::string(finding.message),
              query::text_or_null(finding.remedy)});
  }
  write_report(std::cout, rows, settings.run.format);
}

}  // namespace

int sql_command(const Settings& settings, const std::vector<Input>& inputs) {
  // A misspelt file name is found before any statement runs.
  const auto sources = mapped(inputs, [](const Input& input) {
    return input.kind == Input::Kind::File ? project::read_source(input.value)
                                           : project::Source{"<command>", input.value};
  });
  const bool is_shell = inputs.empty() && isatty(STDIN_FILENO) != 0;
  std::optional<session::Instance> instance;
  std::unique_ptr<Interpreter> interpreter = Forwarder::to_server(settings);
  if (!interpreter)
    interpreter = std::make_unique<Runner>(instance.emplace(settings.warehouse), settings.session,
                                           settings.run, Console::own());
  catch_interrupts();
  if (is_shell) run_shell(*interpreter, settings.warehouse.path);
  const bool is_whole = is_shell || !inputs.empty() || run_standard_input(*interpreter);
  for (const auto& source : sources) {
    if (!interpreter->feed(source.text, source.name, Interpreter::Piece::Last).wants_more) break;
  }
  return (interpreter->finish() && is_whole) || is_shell ? kDone : kFailed;
}

void require_warehouse(const std::string& path) {
  if (path != ":memory:" && !std::filesystem::exists(path))
    throw invalid("there is no warehouse at " + path, "Name one with --db or INGOT_DB.");
}

int backup_command(const Settings& settings, const std::string& file) {
  require_warehouse(settings.warehouse.path);
  return sql_command(settings, {{Input::Kind::Command, "BACKUP TO " + sql::string_literal(file)}});
}

int status_command(const Settings& settings, Strictness strictness) {
  require_warehouse(settings.warehouse.path);
  if (const auto server = Forwarder::to_server(settings)) return server->status(strictness);
  session::Instance instance(settings.warehouse);
  return show_status(instance, settings, strictness, Console::own());
}

int show_status(session::Instance& instance, const Settings& settings, Strictness strictness,
                const Console& console) {
  session::Session session(instance, settings.session);
  session::Status status = session::status_of(instance, session);
  settings.run.format == Format::Table
      ? write_table(console.out, status.tables, "")
      : write_rows(console.out, status.tables, settings.run.format);
  console.out.flush();
  for (const auto& finding : status.findings) console.err << format_finding(finding);
  for (const auto& problem : status.problems)
    console.err << format_message(strictness == Strictness::Strict ? "Error" : "Warning", problem,
                                  "");
  return strictness == Strictness::Strict && !status.problems.empty() ? kFailed : kDone;
}

int check_command(const Settings& settings, const Strings& paths, Strictness strictness) {
  const auto findings =
      project::check_project(project::read_sources(paths), settings.warehouse, settings.session);
  const auto errors = std::ranges::count_if(
      findings, [](const auto& placed) { return placed.finding.severity == Severity::Error; });
  for (const auto& [finding, place] : findings) std::cerr << format_finding(finding, place);
  if (settings.run.format == Format::Table) {
    std::cout << counted(errors, "error") << ", "
              << counted(std::ssize(findings) - errors, "warning") << '\n';
  } else {
    write_findings(settings, findings);
  }
  return errors > 0 || (strictness == Strictness::Strict && !findings.empty()) ? kFailed : kDone;
}

}  // namespace ingot::cli
