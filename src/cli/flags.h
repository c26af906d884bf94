#pragma once

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"
#include "cli/messages.h"

/// Groups of flags, and the settings that they stand for.
namespace ingot::cli {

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
  std::string run_database;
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
        ->check(CLI::IsMember({"duckdb", "spark", "polars", "pandas", "snowflake", "bigquery"}));
    command.add_option("--spark-conf", spark_settings, "One of Spark's settings")
        ->type_name("K=V")
        ->allow_extra_args(false)
        ->check(is_assignment);
    command.add_option("--dialect", dialect, "How SQL is read; snowflake by default")
        ->check(CLI::IsMember({"snowflake", "singdata", "duckdb", "postgres"}, CLI::ignore_case));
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

  /// The cloud warehouse that is named as the engine, if one is.
  std::optional<engine::remote::Kind> remote_engine() const {
    return engine::remote::kind_named(engine_name.empty() ? contract_variable("ENGINE")
                                                          : engine_name);
  }

  /// The settings for a run in a cloud warehouse, whose queries are typed by the embedded engine.
  Settings settings_beside_remote() const {
    SharedFlags local = *this;
    local.engine_name = "duckdb";
    return local.settings();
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
    result.warehouse.timeout = std::chrono::seconds(wait);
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
    if (!same_name(run_database, "ingot")) result.session.database = run_database;
    if (!environment.empty()) result.session.variables["env"] = environment;
    for (const auto& variable : variables)
      result.session.variables[variable.substr(0, variable.find('='))] =
          variable.substr(variable.find('=') + 1);
    return result;
  }
};

/// The flags of `ingot run --contract`, which are those of `lakelogic run`.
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
    beside(
        command.add_option("-s,--source", request.source,
                           "A file, folder, glob or cloud table, in place of the contract's own"));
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

  // Passwords come from the environment, as every user of the machine can read a process's flags.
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

}  // namespace ingot::cli
