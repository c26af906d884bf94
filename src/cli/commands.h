#pragma once

#include "cli/runner.h"
#include "contract/run/one_shot.h"
#include "engine/remote/dialect.h"
#include "project/run.h"
#include "server/settings.h"

/// The command line. Each command's function returns the process's exit code.
namespace ingot::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;
/// A contract's quality gate has stopped the run.
inline constexpr int kStopped = 3;

struct Settings {
  storage::WarehouseOptions warehouse;
  session::SessionOptions session;
  RunOptions run;
};

/// A file, or the text of one -c.
struct Input {
  enum class Kind { File, Command } kind;
  std::string value;
};

int sql_command(const Settings& settings, const std::vector<Input>& inputs);

int backup_command(const Settings& settings, const std::string& file);

int move_command(const Settings& settings, engine::EngineKind engine);

/// Throws if there is no such file, which opening would create.
void require_warehouse(const std::string& path);

enum class Strictness { Lenient, Strict };
/// Strict fails for an unhealthy table.
int status_command(const Settings& settings, Strictness strictness);
/// Strict fails for a warning.
int check_command(const Settings& settings, const Strings& paths, Strictness strictness);

enum class Effect { Plan, Apply };

int run_command(const Settings& settings, const Strings& paths,
                const project::RunOverrides& overrides, Effect effect);
int test_command(const Settings& settings, const Strings& paths);
int init_command(const std::string& folder);

struct ContractRun {
  std::string file;
  std::string stage;
  contract::Request request;
  /// The cloud warehouse to run in. Only there can the effect be a plan.
  std::optional<engine::remote::Kind> remote;
  Effect effect = Effect::Apply;
};

int contract_command(const Settings& settings, const ContractRun& run);

int serve_command(const Settings& settings, const Strings& paths, server::Settings serving);

/// Reads files for Spark: takes a JSON task on each line of standard input, and writes a line of
/// JSON in answer.
int executor_command();

/// `status_command` and `run_command` on a warehouse that is already open, as in a server.
int show_status(session::Instance& instance, const Settings& settings, Strictness strictness,
                const Console& console);
int run_project(session::Instance& instance, const Settings& settings,
                const std::vector<project::Source>& sources, const project::RunOverrides& overrides,
                Effect effect, const Console& console);

}  // namespace ingot::cli
