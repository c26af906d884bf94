#include <CLI/CLI.hpp>
#include <clocale>
#include <iostream>

#include <csignal>
#include <future>
#include "base/ranges.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/messages.h"
#include "duck/database.h"
#include "engine/spark/cluster.h"

namespace ingot::cli {
namespace {

/// The flags that every command takes.
struct SharedFlags {
  std::string database = "warehouse.ingot";
  std::string engine_name;
  Strings spark_settings;
  std::string dialect;
  std::string environment;
  std::string format = "table";
  std::string memory_limit;
  Strings variables;
  int threads = 0;
  int wait = 10;
  bool keep_going = false;
  bool timing = false;
  bool trace = false;

  void add_to(CLI::App& command) {
    const auto is_assignment = [](const std::string& text) -> std::string {
      return text.find('=') == std::string::npos || text[0] == '=' ? "write NAME=VALUE" : "";
    };
    command.add_option("--db", database, "The warehouse file, or :memory:")
        ->envname("INGOT_DB")
        ->type_name("FILE")
        ->capture_default_str();
    command
        .add_option("-e,--engine", engine_name,
                    "What runs the rows; the warehouse's own by default")
        ->check(CLI::IsMember({"duckdb", "spark", "polars", "pandas"}));
    command.add_option("--spark-conf", spark_settings, "One of Spark's settings")
        ->type_name("K=V")
        ->allow_extra_args(false)
        ->check(is_assignment);
    command.add_option("--dialect", dialect, "How SQL is read; snowflake by default")
        ->check(CLI::IsMember({"snowflake", "singdata", "duckdb"}, CLI::ignore_case));
    command.add_option("--env", environment, "The value of $env")->type_name("NAME");
    command.add_option("--var", variables, "The value of $K")
        ->type_name("K=V")
        ->allow_extra_args(false)
        ->check(is_assignment);
    command.add_option("--threads", threads, "One for each core by default")
        ->check(CLI::Range(1, 4096).description(""))
        ->type_name("N");
    command.add_option("--memory-limit", memory_limit, "Such as 4GB")->type_name("SIZE");
    command.add_option("--wait", wait, "How long to wait for another command on the warehouse")
        ->check(CLI::Range(0, 1'000'000).description(""))
        ->type_name("SECONDS")
        ->capture_default_str();
    command.add_option("--format", format, "How results are printed")
        ->check(CLI::IsMember({"table", "csv", "json"}));
  }

  Settings settings() const {
    if (database.empty()) throw invalid("--db is empty", "Name a file, or :memory:.");
    Settings result{.warehouse = {database, threads, memory_limit},
                    .run = {format == "csv"    ? Format::Csv
                            : format == "json" ? Format::Json
                                               : Format::Table,
                            keep_going, timing}};
    if (trace) {
      result.warehouse.trace = [](const std::string& text, double milliseconds) {
        std::cerr << "-- " + std::to_string(milliseconds) + " ms\n" + text + ";\n";
      };
    }
    result.warehouse.patience = std::chrono::seconds(wait);
    result.warehouse.waiting = [](const std::string& holder) {
      std::cerr << format_message("Notice", "waiting for " + holder + ", which has the warehouse",
                                  "");
    };
    result.warehouse.engine = engine::engine_named(engine_name);
    for (const auto& setting : spark_settings)
      result.warehouse.spark_settings[setting.substr(0, setting.find('='))] =
          setting.substr(setting.find('=') + 1);
    if (!dialect.empty()) result.session.dialect = sql::dialect_named(dialect);
    if (format == "json") result.session.nested_style = session::NestedStyle::Json;
    if (!environment.empty()) result.session.variables["env"] = environment;
    for (const auto& variable : variables)
      result.session.variables[variable.substr(0, variable.find('='))] =
          variable.substr(variable.find('=') + 1);
    return result;
  }
};

/// Those of `lakelogic run`.
struct ContractFlags {
  std::string file;
  std::string stage;
  contract::Request request;

  CLI::Option* add_to(CLI::App& command) {
    CLI::Option* contract =
        command.add_option("-c,--contract", file, "Run one contract on files, with no warehouse")
            ->type_name("FILE");
    const auto beside = [&](CLI::Option* option) {
      return option->needs(contract)->group("With --contract");
    };
    beside(command.add_option("-s,--source", request.source,
                              "A file, folder or glob, in place of the contract's own"));
    beside(command.add_option("--stage", stage, "An overlay of its stages"));
    beside(command.add_option("--output-good", request.good_path, "A file for the good rows"));
    beside(command.add_option("--output-bad", request.bad_path, "A file for the quarantined rows"));
    beside(
        command.add_option("--output-format", request.output_format, "By their names if not given"))
        ->check(CLI::IsMember({"csv", "parquet"}));
    beside(command.add_flag("--materialize,!--no-materialize", request.materializes,
                            "Write the contract's target and quarantine"));
    beside(command.add_option("--materialize-target", request.target_path,
                              "In place of the contract's own"));
    beside(command.add_flag_function(
        "--spreadsheet-safe,!--no-spreadsheet-safe",
        [this](int64_t votes) { request.is_spreadsheet_safe = votes > 0; },
        "Keep CSV text from running as a formula; the default for quarantine files"));
    beside(
        command.add_flag("-v,--verbose", request.lists_all_rules, "List the rules that hold too"));
    return contract;
  }
};

struct ServeFlags {
  server::Settings settings;
  std::string reader;
  Strings reader_schemas;

  void add_to(CLI::App& command) {
    command
        .add_option("--host", settings.host,
                    "The address to listen on; any but loopback needs INGOT_PASSWORD")
        ->capture_default_str();
    command.add_option("--port", settings.port, "For Postgres clients")
        ->check(CLI::Range(0, 65535).description(""))
        ->capture_default_str();
    command.add_option("--http-port", settings.http_port, "For the Studio and the metrics")
        ->check(CLI::Range(0, 65535).description(""))
        ->capture_default_str();
    CLI::Option* schemas = command
                               .add_option("--reader-schemas", reader_schemas,
                                           "Adds a login that only reads, and only these")
                               ->delimiter(',')
                               ->allow_extra_args(false)
                               ->type_name("A,B");
    command.add_option("--reader", reader, "That login's name; reader by default")
        ->needs(schemas)
        ->type_name("NAME");
    CLI::Option* certificate =
        command.add_option("--tls-cert", settings.certificate, "A PEM file, for both ports")
            ->check(CLI::ExistingFile.description(""));
    command.add_option("--tls-key", settings.key, "Its key, if that is in another file")
        ->needs(certificate);
    command
        .add_option("--allow-host", settings.host_names,
                    "A name under which browsers reach the server")
        ->allow_extra_args(false)
        ->type_name("NAME");
    command.add_option("--webhook", settings.webhook, "Gets each new problem as JSON")
        ->envname("INGOT_WEBHOOK")
        ->type_name("URL");
  }

  // Passwords are not flags, which every user of the machine can read.
  server::Settings with_logins() const {
    const auto variable = [](const char* name) {
      return std::string(std::getenv(name) ? std::getenv(name) : "");
    };
    if (reader == server::kOwner) throw invalid("the reader cannot have the owner's name");
    if (!settings.webhook.empty() && !settings.webhook.starts_with("http://") &&
        !settings.webhook.starts_with("https://"))
      throw invalid("the webhook must be an http:// or https:// address");
    server::Settings result = settings;
    result.logins[0].password = variable("INGOT_PASSWORD");
    if (!reader_schemas.empty())
      result.logins.push_back(
          {reader.empty() ? "reader" : reader, variable("INGOT_READER_PASSWORD"), reader_schemas});
    return result;
  }
};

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
  engine::spark::set_default_program(std::filesystem::read_symlink("/proc/self/exe", unknown));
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
  project::Consents consents;
  bool is_dry = false;
  CLI::App* apply = app.add_subcommand("run", "Apply a project, load its new files and refresh");
  CLI::Option* project_paths = apply->add_option("PATH", paths, "Folders, or files");
  ContractFlags contract;
  contract.add_to(*apply)->excludes(project_paths);
  apply->add_flag("--dry-run", is_dry, "Show the plan, and change nothing")->needs(project_paths);
  apply->add_option("--seeded", consents.seeded, "Take this table's edited seeds as done")
      ->type_name("NAME")
      ->allow_extra_args(false);
  apply->add_option("--rebuild", consents.rebuilds, "Make this table again, losing its rows")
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

  std::string shell;
  CLI::App* completion =
      app.add_subcommand("completion", "Print a script that completes commands and flags");
  completion->add_option("SHELL", shell)->required()->check(CLI::IsMember({"bash", "zsh", "fish"}));
  for (CLI::App* command : {sql, status, check, apply, test, serve, backup}) flags.add_to(*command);

  try {
    app.parse(argc, argv);
    if (apply->parsed() && paths.empty() && contract.file.empty())
      throw CLI::RequiredError("PATH or --contract");
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    const bool is_unknown = argc > 1 && app.get_subcommands().empty();
    std::cerr << format_message(
        "Error", is_unknown ? std::string(argv[1]) + " is not a command" : error.what(),
        "The commands are init, run, test, check, sql, status, serve, backup and completion; add "
        "--help for their flags.");
    return kWrongUsage;
  }
  if (completion->parsed()) return print_completion(app, shell);
  // DuckDB's parser takes as long to start as the warehouse does to open.
  const auto parser = std::async(std::launch::async, duck::serialize_query, "SELECT 1");
  const Strictness strictness = strict ? Strictness::Strict : Strictness::Lenient;
  if (sql->parsed()) return sql_command(flags.settings(), in_order_given(*sql, files, texts));
  if (!contract.file.empty())
    return contract_command(flags.settings(), contract.file, contract.stage, contract.request);
  if (apply->parsed())
    return run_command(flags.settings(), paths, consents, is_dry ? Effect::Plan : Effect::Apply);
  if (serve->parsed()) return serve_command(flags.settings(), paths, serving.with_logins());
  if (test->parsed()) return test_command(flags.settings(), paths);
  if (backup->parsed()) return backup_command(flags.settings(), paths.at(0));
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
  // Without this, mimalloc aborts when memory runs out.
  std::set_new_handler([] { throw std::bad_alloc(); });
  return ingot::cli::reporting_errors(std::cerr, [&] { return ingot::cli::run(argc, argv); });
}
