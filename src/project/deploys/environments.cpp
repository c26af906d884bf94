#include "project/deploys/environments.h"

#include <regex>

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "project/definitions.h"

namespace ingot::project {
namespace {

/// Begins the entry of Deployment::seeds that has a line for each variable.
constexpr std::string_view kVariablesEntry = "variables";

bool is_variables_entry(const std::string& seed) { return seed.starts_with(kVariablesEntry); }

Strings as_lines(const Variables& variables) {
  return mapped(variables,
                [](const auto& entry) { return lower(entry.first + "=" + entry.second); });
}

/// A regular expression for a name that may have wildcards. \1 stands for any value of a variable.
std::regex name_pattern(const std::string& text) {
  static const std::regex special(R"([^\w/*?\x01])");
  std::string pattern = std::regex_replace(text, special, "\\$&");
  for (const auto& [from, to] : {std::pair("?", "."), {"*", ".*"}, {"\1", "[^/]*"}})
    pattern = replace_all(pattern, from, to);
  return std::regex(pattern);
}

bool begins_with_pattern(const std::string& name, const std::string& pattern) {
  return std::regex_search(lower(name), name_pattern(lower(pattern)),
                           std::regex_constants::match_continuous);
}

/// Begins the entry of a pipe's Deployment::seeds with the environment and the path of its last
/// run.
constexpr std::string_view kLastRunEntry = "last run";

bool is_last_run_entry(const std::string& seed) { return seed.starts_with(kLastRunEntry); }

void replace_entry(storage::Transaction& transaction, catalog::Object object,
                   bool (*is_entry)(const std::string&), const std::string& entry) {
  if (contains(object.deployed.seeds, entry)) return;
  std::erase_if(object.deployed.seeds, is_entry);
  object.deployed.seeds.push_back(entry);
  transaction.lock(object.id);
  transaction.edit({object.id, object});
}

// A path that changed together with env belongs to another environment, whichever variable builds
// it.
bool has_moved_with_env(const catalog::ObjectPtr& pipe, const std::string& env,
                        const std::string& path) {
  return pipe && std::ranges::any_of(pipe->deployed.seeds, [&](const std::string& seed) {
           const Strings lines = split(seed, '\n');
           return is_last_run_entry(seed) && lines.size() == 3 && lines[1] != env &&
                  lines[2] != path;
         });
}

catalog::ObjectPtr pipe_of(const Step& load, const catalog::Catalog& catalog) {
  return load.kind == Kind::Pipe ? subject_of(load, catalog) : nullptr;
}

// Whole words only: "products" does not hold the value prod, nor "data" the value a.
bool ends_word_in(const std::string& name, const std::string& value) {
  const auto is_break = [&](size_t at) {
    return at >= name.size() || std::isalnum(static_cast<unsigned char>(name[at])) == 0;
  };
  for (size_t at = name.find(value); at != std::string::npos; at = name.find(value, at + 1)) {
    if (is_break(at + value.size()) && (value.size() > 1 || at == 0 || is_break(at - 1)))
      return true;
  }
  return false;
}

}  // namespace

Variables variables_in(const Strings& name, const Variables& variables) {
  Variables found = variables;
  std::erase_if(found, [&](const auto& entry) {
    return entry.second.empty() || !ends_word_in(lower(join(name, ".")), lower(entry.second));
  });
  return found;
}

bool begins_as_variant(const std::string& other, const std::string& text,
                       const Variables& variables) {
  std::string variant = lower(text);
  for (const auto& [variable, value] : variables)
    variant = value.empty() ? variant : replace_all(variant, lower(value), "\1");
  return !begins_with_pattern(other, text) && begins_with_pattern(other, variant);
}

void note_environment(storage::Transaction& transaction, const Step& step,
                      const Variables& variables) {
  if (variables.empty()) return;
  const Variables own =
      step.contract ? step.name_variables : variables_in(step.subject.parts, variables);
  const std::string entry = join(concatenated({std::string(kVariablesEntry)}, as_lines(own)), "\n");
  for (const auto& object : objects_of(step, transaction.catalog()))
    replace_entry(transaction, *object, is_variables_entry, entry);
}

void note_last_run(StepSession& session, const Step& load) {
  storage::Transaction& transaction = *session.session().transaction();
  const catalog::ObjectPtr pipe = pipe_of(load, transaction.catalog());
  if (!pipe || !session.variables().contains("env")) return;
  const std::string path = session.job_of(load, transaction.catalog()).location.name();
  replace_entry(transaction, *pipe, is_last_run_entry,
                join({std::string(kLastRunEntry), session.variables().at("env"), path}, "\n"));
}

std::optional<bool> is_in_environment(const catalog::Object& object, const Variables& variables) {
  const auto entry = std::ranges::find_if(object.deployed.seeds, is_variables_entry);
  if (entry == object.deployed.seeds.end()) return std::nullopt;
  return std::ranges::all_of(split(*entry, '\n'), [&](const std::string& line) {
    return line == kVariablesEntry || contains(as_lines(variables), line);
  });
}

void require_own_files(StepSession& session, const Step& load) {
  if (!session.variables().contains("env")) return;
  const Variables env{{"env", session.variables().at("env")}};
  storage::Transaction& transaction = *session.session().transaction();
  const ingest::Job job = session.job_of(load, transaction.catalog());
  const catalog::ObjectPtr table = job.table(transaction.catalog());
  if (!table) return;
  const std::string name = transaction.catalog().display_name(table->id);
  const std::string path = job.location.name();
  const bool has_moved =
      has_moved_with_env(pipe_of(load, transaction.catalog()), env.at("env"), path);
  const bool is_named_for_env =
      (load.contract ? load.name_variables : variables_in({name}, env)).contains("env");
  if (!has_moved && (!load.uses_env || is_named_for_env)) return;
  const ingest::LoadHistory load_history = job.load_history(transaction);
  load_history.for_each_file([&](const std::string& file,
                                 const ingest::LoadHistory::File& history) {
    const bool is_foreign =
        has_moved ? !begins_with_pattern(file, path) : begins_as_variant(file, path, env);
    if (history.hashes.empty() || !is_foreign) return;
    const std::string own = load.contract ? join(load.contract->table(), ".") : name;
    throw invalid(
        fmt::format("{} holds {}, which is not of the environment {}", name, file, env.at("env")),
        fmt::format("Put ${{env}} in the name of {}, or give each environment its own --db. To "
                    "start again with this environment's files alone, add --rebuild {}{}.",
                    own, name, load.contract ? " --rebuild " + own : ""));
  });
}

}  // namespace ingot::project
