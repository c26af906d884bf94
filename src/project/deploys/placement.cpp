#include "project/deploys/placement.h"

#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "contract/model/sources.h"
#include "project/contracts.h"
#include "project/deploys/applied_contract.h"
#include "project/deploys/environments.h"

namespace ingot::project {
namespace {

namespace fs = std::filesystem;
using contract::Contract;
using contract::Strategy;

bool same_table(const Strings& a, const Strings& b) {
  return same_name(join(a, "."), join(b, "."));
}

bool keeps_rows(const Contract& contract) {
  return contract.is_keyed() || contract.strategy == Strategy::Append;
}

bool reads_table(const Contract& contract) { return contract::names_table(contract["source"]); }

std::vector<Strings> bronze_tables_of(const Contract& contract) {
  return mapped(filtered(concatenated(contract["links"].list(), {contract["source"]}),
                         std::not_fn(contract::names_table)),
                [&](const contract::Value& source) { return table_behind(contract, source); });
}

/// Includes the optional tables, so that positions match between a contract's old and new names.
std::vector<Strings> derived_tables_of(const Contract& contract) {
  return concatenated(contract::tables_of(contract), {contract::kept_table_of(contract),
                                                      contract::stored_keys_table_of(contract)});
}

/// Matches the contracts of one database with those that were applied to it earlier.
class Placer {
 public:
  Placer(const Steps& steps, const Variables& variables, const catalog::Catalog& catalog,
         std::string database)
      : steps_(steps),
        variables_(variables),
        catalog_(catalog),
        database_(std::move(database)),
        applied_(applied_contracts(catalog, database_)) {}

  Steps run() {
    for (const auto& step : steps_) is_own(step) ? place(step) : placed_.push_back(step);
    return placed_;
  }

 private:
  bool is_own(const Step& step) const {
    return step.is_contract() && same_name(step.contract->database, database_);
  }

  /// The applied contract that the step's `renamed_from` names; null if there is none any more.
  const AppliedContract* declared_former(const Step& step) const {
    const contract::Value& written = (*step.contract)["info"]["renamed_from"];
    Strings name = split(written.text(), '.');
    if (name.size() == 1) name.insert(name.begin(), step.contract->table()[0]);
    const auto has_name = [&](const Step& other) {
      return is_own(other) && same_table(other.contract->table(), name);
    };
    const auto found = std::ranges::find_if(
        applied_, [&](const AppliedContract& other) { return same_table(other.name, name); });
    if (found == applied_.end()) return nullptr;
    if (std::ranges::any_of(steps_, has_name) || contains(renamed_, &*found))
      throw Faults(
          {placed(written.error("another contract of the project continues " + join(name, "."),
                                "Give the old name to a new contract in a later run."),
                  step.place(written.offset))});
    return &*found;
  }

  void place(Step step) {
    Contract contract = *step.contract;
    const auto own = std::ranges::find_if(applied_, [&](const AppliedContract& other) {
      return same_table(other.name, contract.table());
    });
    const AppliedContract* former = nullptr;
    if (own == applied_.end() && contract["info"]["renamed_from"]) former = declared_former(step);
    if (own == applied_.end() && !former) former = renamed_contract(step);
    contract.has_qualified_bronze =
        needs_qualified_bronze(step, own == applied_.end() ? former : &*own);
    if (own != applied_.end()) step.refusal = refusal_of_source(step, contract, *own);
    if (former) {
      renamed_.push_back(former);
      Contract before = contract.named(former->name);
      before.has_qualified_bronze = former->has_qualified_bronze();
      for (const auto& tables : {derived_tables_of, bronze_tables_of}) {
        for (size_t i = 0; i < tables(contract).size(); ++i)
          step.renames[tables(contract)[i]] = tables(before)[i];
      }
    }
    step.contract = std::make_shared<const Contract>(std::move(contract));
    append(bronze_names_, bronze_tables_of(*step.contract));
    append(placed_, concatenated(pipes_of(step), {step}));
  }

  /// `own` is this contract's applied form, or null if it is new.
  bool needs_qualified_bronze(const Step& step, const AppliedContract* own) const {
    const bool is_renamed = own && !same_table(own->name, step.contract->table());
    if (own && !is_renamed && own->has_qualified_bronze()) return true;
    const std::vector<Strings> usual = bronze_tables_of(*step.contract);
    const auto uses_them = [&](const AppliedContract& other) {
      return std::ranges::any_of(usual, [&](const Strings& table) { return other.loads(table); });
    };
    const bool has_them = own && uses_them(*own);
    // Files that are deleted after their load can fill only one table.
    const bool may_share = has_them || contract::post_ingestion(*step.contract);
    const auto is_rival = [&](const AppliedContract& other) {
      return &other != own && !contains(renamed_, &other) && uses_them(other) &&
             !(may_share && other.has_source_of(step));
    };
    const auto is_taken = [&](const Strings& table) {
      const catalog::ObjectPtr pipe = step.find(catalog_, table, Kind::Pipe);
      return std::ranges::any_of(bronze_names_,
                                 [&](const Strings& other) { return same_table(other, table); }) ||
             (!may_share && pipe && is_in_environment(*pipe, variables_) == false);
    };
    return std::ranges::any_of(applied_, is_rival) || std::ranges::any_of(usual, is_taken);
  }

  std::optional<Error> refusal_of_source(const Step& step, const Contract& contract,
                                         const AppliedContract& own) const {
    const std::string name = join(contract.table(), ".");
    const std::string restart = " To start again and lose its rows, add --rebuild " + name + ".";
    const auto leaves_bronze = [&] {
      const catalog::ObjectPtr source = own.source();
      return source && own.loads_source() && catalog_.state(source->id).rows() > 0 &&
             !same_table(own.source_name(), table_behind(contract, contract["source"]));
    };
    if (contract.has_qualified_bronze && !own.has_qualified_bronze() && !reads_table(contract) &&
        leaves_bronze())
      return invalid(
          fmt::format(
              "{} shares {} with a contract that loads other files, and so has that one's rows too",
              name, join(own.source_name(), ".")),
          "It needs a Bronze table of its own." + restart);
    if (contract.strategy == Strategy::Append && !own.kept && leaves_bronze())
      return invalid(fmt::format("with another source, {} would lose the rows of {}", name,
                                 join(own.source_name(), ".")),
                     "Give the new contract another name." + restart);
    if (own.kept_rows() > 0 && step.uses_env && reads_table(contract) &&
        !step.name_variables.contains("env") &&
        begins_as_variant(join(own.source_name(), ".") + "/",
                          join(qualified_source(contract), ".") + "/", env()))
      return invalid(fmt::format("{} keeps the rows of {}, which is of another environment", name,
                                 join(own.source_name(), ".")),
                     "Put ${env} in its name, or give each environment its own --db." + restart);
    if (const Step* heir = new_reader_of_source(step, own))
      return invalid(
          fmt::format("{} has another source now, and {} has its old one, so it is not clear which "
                      "of them its history belongs to",
                      name, join(heir->contract->table(), ".")),
          "Rename one contract in a run, and give its name to another in a later run." + restart);
    return std::nullopt;
  }

  /// Another contract that now reads the source which `own` gives up in `step`; null if there is
  /// none.
  const Step* new_reader_of_source(const Step& step, const AppliedContract& own) const {
    if (!keeps_rows(*step.contract) || own.kept_rows() == 0 || own.has_source_of(step))
      return nullptr;
    const auto found = std::ranges::find_if(steps_, [&](const Step& other) {
      const auto reads_it_already = [&](const AppliedContract& applied) {
        return same_table(applied.name, other.contract->table()) && applied.has_source_of(other);
      };
      return is_own(other) && own.has_source_of(other) &&
             std::ranges::none_of(applied_, reads_it_already);
    });
    return found == steps_.end() ? nullptr : &*found;
  }

  static Strings qualified_source(const Contract& contract) {
    const Strings table = table_behind(contract, contract["source"]);
    return table.size() == 1 ? Strings{catalog::kPublic, table[0]} : table;
  }

  Variables env() const {
    return variables_.contains("env") ? Variables{{"env", variables_.at("env")}} : Variables();
  }

  /// Whether the step's contract could be `other` under a new name.
  bool is_candidate(const AppliedContract& other, const Step& step) const {
    const bool is_in_run = std::ranges::any_of(steps_, [&](const Step& any) {
      return is_own(any) && same_table(any.contract->table(), other.name);
    });
    const bool is_other_environment =
        !is_in_environment(*other.checked, variables_)
             .value_or(!begins_as_variant(join(other.name, ".") + "/",
                                          join(step.contract->table(), ".") + "/",
                                          step.name_variables));
    return other.table && !is_in_run && !is_other_environment && !contains(renamed_, &other) &&
           (other.kept || other.loads_source());
  }

  // Whether its folder still defines the contract; a run may name only some of the files. Unset if
  // a file that cannot be parsed might define it.
  std::optional<bool> is_still_written(const AppliedContract& other) const {
    std::optional<bool> answer = false;
    for (const Source& source : sources_under(other.folder())) {
      if (!contract::looks_like_contract(source.text)) continue;
      try {
        if (same_table(contract_in(source, variables_).table(), other.name)) return true;
      } catch (const Error&) {
        answer.reset();
      }
    }
    return answer;
  }

  /// The applied contract that the step renames, or null. Sets the step's `refusal` if a rename is
  /// possible but not certain.
  const AppliedContract* renamed_contract(Step& step) const {
    const Contract& contract = *step.contract;
    std::vector<const AppliedContract*> likely;
    std::vector<const AppliedContract*> possible;
    for (const auto& other : applied_) {
      if (!is_candidate(other, step)) continue;
      const bool has_source = other.has_source_of(step);
      const bool is_alike =
          other.kept_rows() > 0 && keeps_rows(contract) && other.has_most_of(contract.fields);
      if (!has_source && !is_alike) continue;
      const std::optional<bool> is_written = is_still_written(other);
      if (is_written == true) {
        // It may be an earlier checkout of this project.
        if (has_source && fs::path(other.folder()) / "" != whole_folder(step))
          possible.push_back(&other);
      } else {
        (is_written.has_value() && has_source && can_continue(other, step) ? likely : possible)
            .push_back(&other);
      }
    }
    for (const auto& is_preferred : {std::function([&](const AppliedContract* other) {
                                       return same_name(other->name[1], contract.table()[1]);
                                     }),
                                     std::function([&](const AppliedContract* other) {
                                       return other->has_columns(contract.fields) &&
                                              (other->kept != nullptr) ==
                                                  keeps_observations(contract);
                                     })}) {
      if (std::ranges::any_of(likely, is_preferred)) likely = filtered(likely, is_preferred);
    }
    if (likely.size() == 1) return likely[0];
    for (const AppliedContract* other : concatenated(likely, possible)) {
      if (keeps_rows(contract) && (other->kept_rows() > 0 || other->loads_source()))
        step.refusal = possible_rename_error(*other, contract);
    }
    return nullptr;
  }

  // A name that gains a variable stands for several tables, and only one could have the history.
  static bool can_continue(const AppliedContract& other, const Step& step) {
    const Contract& contract = *step.contract;
    const bool has_keys = std::ranges::all_of(contract.primary_key, [&](const std::string& key) {
      return other.table->find_column(key) != nullptr;
    });
    return (!other.kept || (keeps_observations(contract) && has_keys)) &&
           variables_in(other.name, step.name_variables) == step.name_variables;
  }

  static fs::path whole_folder(const Step& step) {
    return fs::absolute(step.folder.empty() ? "." : step.folder).lexically_normal() / "";
  }

  static Error possible_rename_error(const AppliedContract& other, const Contract& contract) {
    const std::string name = join(contract.table(), ".");
    return invalid(
        fmt::format("{} may be {} under a new name, and would lack its history", name,
                    join(other.name, ".")),
        fmt::format(
            "To keep the history, write info.renamed_from: {}. For a new table, add --rebuild {}.",
            join(other.name, "."), name));
  }

  const Steps& steps_;
  const Variables& variables_;
  const catalog::Catalog& catalog_;
  std::string database_;
  std::vector<AppliedContract> applied_;
  std::vector<const AppliedContract*> renamed_;
  std::vector<Strings> bronze_names_;
  Steps placed_;
};

}  // namespace

Steps with_contracts_placed(const Steps& steps, const Variables& variables,
                            const catalog::Catalog& catalog) {
  std::set<std::string> databases;
  for (const Step& step : filtered(steps, std::mem_fn(&Step::is_contract)))
    databases.insert(lower(step.contract->database));
  Steps placed = steps;
  for (const auto& database : databases)
    placed = Placer(placed, variables, catalog, database).run();
  return placed;
}

}  // namespace ingot::project
