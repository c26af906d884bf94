#include <CLI/CLI.hpp>
#include <clocale>
#include <csignal>
#include <future>
#include <iostream>

#include "base/ranges.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/flags.h"
#include "cli/messages.h"
#include "engine/backends.h"
#include "sql/parse.h"

namespace ingot::cli {
namespace {

std::vector<Input> in_order_given(const CLI::App& command, const CLI::Option* files,
                                  const CLI::Option* texts) {
  std::vector<Input> inputs;
  std::map<const CLI::Option*, size_t> taken;
  for (const CLI::Option* option : command.parse_order()) {
    if (option == files || option == texts)
      inputs.push_back({option == files ? Input::Kind::File : Input::Kind::Command,
                        option->results().at(taken[option]++)});
  }
  return inputs;
}

int print_completion(const CLI::App& app, const std::string& shell) {
  std::map<std::string, Strings> flags;
  for (const CLI::App* command : app.get_subcommands({})) {
    for (const CLI::Option* option : command->get_options())
      append(flags[command->get_name()], option->get_lnames());
  }
  std::cout << completion_script(shell, flags);
  return kDone;
}

int run(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "executor") return executor_command();
  std::error_code unknown;
  engine::set_default_program(std::filesystem::read_symlink("/proc/self/exe", unknown));
  CLI::App app("Ingot keeps Bronze, Silver and Gold tables fresh, computing only what changed.",
               "ingot");
  app.set_version_flag("--version", "ingot " INGOT_VERSION);
  app.require_subcommand(1);
  SharedFlags flags;
  Strings paths;
  bool strict = false;

  CLI::App* sql = app.add_subcommand("sql", "Run statements from files, -c, a pipe or a shell");
  const auto* files = sql->add_option("FILE", "Scripts, run in the order given with -c")
                          ->expected(0, -1)
                          ->allow_extra_args()
                          ->take_all();
  const auto* texts = sql->add_option("-c,--command", "Statements")->type_name("SQL")->take_all();
  sql->add_flag("--keep-going", flags.keep_going, "Go on after an error, and exit 1 at the end");
  sql->add_flag("--timing", flags.timing, "Show each statement's time");
  sql->add_flag("--trace", flags.trace, "Show the SQL that is sent to DuckDB");
  CLI::App* status =
      app.add_subcommand("status", "Show each table's rows, freshness and last refresh");
  status->add_flag("--check", strict, "Exit 1 if any table is unhealthy");
  CLI::App* check =
      app.add_subcommand("check", "Report errors and anti-patterns in a project, changing nothing");
  check->add_option("PATH", paths, "Scripts, or folders of them")->required();
  check->add_flag("--strict", strict, "Exit 1 for warnings too");
  project::RunOverrides overrides;
  bool is_dry = false;
  CLI::App* apply = app.add_subcommand("run", "Apply a project, load its new files and refresh");
  CLI::Option* project_paths = apply->add_option("PATH", paths, "Folders, or files");
  ContractFlags contract;
  contract.add_to(*apply)->excludes(project_paths);
  apply->add_flag("--dry-run", is_dry, "Show the plan or the script, and change nothing");
  apply->add_flag("--diff", overrides.compares_rows,
                  "A dry run that also shows how the rows would differ");
  apply
      ->add_option("--database", flags.run_database,
                   "Run the project on this database, such as a clone")
      ->type_name("NAME");
  apply->add_option("--seeded", overrides.seeded, "Take this table's edited seeds as done")
      ->type_name("NAME")
      ->allow_extra_args(false);
  apply->add_option("--rebuild", overrides.rebuilds, "Make this table again, losing its rows")
      ->type_name("NAME")
      ->allow_extra_args(false);
  apply->add_flag("--trace", flags.trace, "Show the SQL that is sent to DuckDB");

  CLI::App* test = app.add_subcommand("test", "Run a project's own tests in a scratch warehouse");
  test->add_option("PATH", paths, "Folders, or files")->required();

  CLI::App* init = app.add_subcommand("init", "Write a small working project");
  init->add_option("DIR", paths, "Its folder")->required()->expected(1);
  CLI::App* serve =
      app.add_subcommand("serve", "Keep tables fresh, for Postgres clients and the Studio");
  serve->add_option("PATH", paths, "A project to apply first");
  ServeFlags serving;
  serving.add_to(*serve);
  CLI::App* backup = app.add_subcommand("backup", "Write a consistent copy of the warehouse");
  backup->add_option("FILE", paths, "A new file")->required()->expected(1);
  CLI::App* move =
      app.add_subcommand("move", "Move the warehouse to another engine, with its history");
  move->add_option("ENGINE", paths)
      ->required()
      ->expected(1)
      ->check(CLI::IsMember({"duckdb", "spark"}));

  std::string shell;
  CLI::App* completion =
      app.add_subcommand("completion", "Print a script that completes commands and flags");
  completion->add_option("SHELL", shell)->required()->check(CLI::IsMember({"bash", "zsh", "fish"}));
  for (CLI::App* command : {sql, status, check, apply, test, serve, backup, move})
    flags.add_to(*command);

  try {
    app.parse(argc, argv);
    if (apply->parsed() && paths.empty() && contract.file.empty())
      throw CLI::RequiredError("PATH or --contract");
    if ((overrides.compares_rows || !flags.run_database.empty()) && paths.empty())
      throw CLI::RequiresError(overrides.compares_rows ? "--diff" : "--database", "PATH");
    if (is_dry && paths.empty() && !flags.remote_engine())
      throw CLI::RequiresError("--dry-run", "PATH, or --engine snowflake or bigquery");
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    const bool is_unknown = argc > 1 && app.get_subcommands().empty();
    std::cerr << format_message(
        "Error", is_unknown ? std::string(argv[1]) + " is not a command" : error.what(),
        "The commands are init, run, test, check, sql, status, serve, backup, move and completion; "
        "add "
        "--help for their flags.");
    return kWrongUsage;
  }
  if (completion->parsed()) return print_completion(app, shell);
  // DuckDB's parser takes as long to start as the warehouse does to open, so the two overlap.
  [[maybe_unused]] const auto parser = std::async(std::launch::async, sql::warm_up_parser);
  const Strictness strictness = strict ? Strictness::Strict : Strictness::Lenient;
  if (sql->parsed()) return sql_command(flags.settings(), in_order_given(*sql, files, texts));
  const Effect effect = is_dry || overrides.compares_rows ? Effect::Plan : Effect::Apply;
  if (!contract.file.empty()) {
    const auto remote = flags.remote_engine();
    return contract_command(remote ? flags.settings_beside_remote() : flags.settings(),
                            {contract.file, contract.stage, contract.request, remote, effect});
  }
  if (apply->parsed()) return run_command(flags.settings(), paths, overrides, effect);
  if (serve->parsed()) return serve_command(flags.settings(), paths, serving.with_logins());
  if (test->parsed()) return test_command(flags.settings(), paths);
  if (backup->parsed()) return backup_command(flags.settings(), paths.at(0));
  if (move->parsed())
    return move_command(flags.settings(), paths.at(0) == "spark" ? engine::EngineKind::Spark
                                                                 : engine::EngineKind::Embedded);
  if (init->parsed()) return init_command(paths.at(0));
  return status->parsed() ? status_command(flags.settings(), strictness)
                          : check_command(flags.settings(), paths, strictness);
}

}  // namespace
}  // namespace ingot::cli

int main(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // A write past the limit on file size then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  return ingot::cli::reporting_errors(std::cerr, [&] { return ingot::cli::run(argc, argv); });
}
