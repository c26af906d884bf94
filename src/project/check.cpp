#include "project/check.h"

#include "base/ranges.h"
#include "project/access.h"
#include "project/contracts.h"
#include "project/ordering.h"
#include "project/reading.h"
#include "sql/script.h"

namespace ingot::project {
namespace {

using checks::Finding;

class ProjectChecker {
 public:
  ProjectChecker(const storage::WarehouseOptions& warehouse, session::SessionOptions options)
      : options_(options),
        instance_(warehouse),
        session_(instance_, listening(std::move(options))) {}

  /// Runs the sources in dependency order if `ingot run` would accept them, and otherwise as
  /// scripts.
  void run(const std::vector<Source>& sources) {
    std::optional<Steps> steps;
    const bool has_contracts = std::ranges::any_of(sources, &Source::is_yaml);
    try {
      const Steps written = read_steps(sources, options_, *instance_.warehouse.catalog());
      if (has_contracts && !refusals(written).empty()) throw Faults(refusals(written));
      if (refusals(written).empty())
        steps =
            concatenated(in_dependency_order(written), filtered(written, [](const Step& step) {
                           return step.role == Role::Idle && !step.as<sql::TransactionControl>();
                         }));
    } catch (const Faults& faults) {
      // Scripts are still run, to find their other errors. With a contract or a cycle, the sources
      // cannot be scripts.
      if (has_contracts || faults.condition() == Condition::CyclicDefinition)
        return append(findings_, faults.findings);
    }
    // Steps whose columns are unknown until a hook runs or a first file arrives.
    std::set<size_t> unknown;
    for (size_t i = 0; steps && i < steps->size(); ++i) {
      const Step& step = (*steps)[i];
      if (has_hook(step))
        findings_.push_back(
            {{"hook",
              "a check runs no hook, so this contract's columns and what reads it are not checked"},
             step.place()});
      const bool is_unknown = has_hook(step) || std::ranges::any_of(step.needs, [&](size_t other) {
                                return unknown.contains(other);
                              });
      if (!is_unknown && step.role != Role::Access) run(step);
      if (is_unknown || (step.contract && awaits_files(step))) unknown.insert(i);
    }
    for (const Step& step : steps.value_or(Steps())) {
      if (step.role == Role::Access) run(step);
    }
    for (const auto& source : steps ? std::vector<Source>() : sources) run(source);
  }

  std::vector<PlacedFinding> finish() {
    engine::Activity activity;
    storage::Connection connection(instance_.warehouse, activity);
    storage::Transaction transaction(connection);
    for (const auto& table : transaction.catalog().live(Kind::DynamicTable)) {
      checks::Findings found =
          checks::check_definition(transaction, instance_.refresher, table->id);
      append(found, checks::check_exposure(transaction, *table, table->definition));
      try {
        append(found, checks::check_fan_outs(transaction, instance_.refresher, table->id));
      } catch (const Error& error) {
        found.push_back(
            placed(error.within(table->name + " can no longer be refreshed"), {}).finding);
      }
      for (auto& finding : found) findings_.push_back({std::move(finding), places_.at(table->id)});
    }
    return findings_;
  }

 private:
  void run(const Step& step) {
    locate_ = [&](Offset offset) { return step.place(offset); };
    attempt([&] {
      step.enter(session_, *instance_.warehouse.catalog());
      if (step.is_contract()) return check_contract(step);
      session_.execute(step.parsed);
      if (awaits_files(step))
        findings_.push_back(
            {{"warning",
              "the columns of " + step.copy().value_or(sql::CopyInto()).table.text() +
                  " are not known, as it has no file yet",
              "Put a first file there, or declare the table with CREATE TABLE."},
             step.place()});
    });
  }

  bool awaits_files(const Step& step) {
    const auto copy = step.is_implied ? std::nullopt : step.copy();
    return copy &&
           !instance_.warehouse.catalog()->find(copy->table, Kind::Table, session_.state().schema);
  }

  void check_contract(const Step& step) {
    session_.execute("BEGIN");
    const std::shared_ptr<void> end(nullptr, [&](void* /*nothing*/) { session_.abandon(); });
    define_contract(session_, step, RowPolicy::KeepRows);
    apply_contract_masks(*session_.transaction(), step);
    session_.execute("COMMIT");
  }

  void run(const Source& source) {
    sql::Script script;
    script.append(source.text);
    script.close();
    while (const auto statement = script.next(session_.state().dialect())) {
      std::optional<std::string> text;
      locate_ = [&](Offset offset) {
        return Place::in(source.name, text ? session_.statement_text() : statement->text,
                         statement->line, offset);
      };
      attempt([&] {
        session_.execute(text.emplace(
            fill_statement(statement->text, options_.variables, session_.state().dialect())));
      });
    }
  }

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      findings_.push_back(placed(error, locate_(error.offset())));
    }
    for (const auto& table : instance_.warehouse.catalog()->live(Kind::DynamicTable))
      places_.try_emplace(table->id, locate_(kNoOffset));
  }

  session::SessionOptions listening(session::SessionOptions options) {
    options.is_rehearsal = true;
    options.listener = [this](const sql::Diagnostic& diagnostic) {
      if (diagnostic.level == sql::Diagnostic::Level::Warning)
        findings_.push_back(
            {{"warning", diagnostic.message, diagnostic.remedy}, locate_(diagnostic.offset)});
    };
    return options;
  }

  session::SessionOptions options_;
  session::Instance instance_;
  session::Session session_;
  std::function<Place(Offset)> locate_;
  std::map<catalog::ObjectId, Place> places_;
  std::vector<PlacedFinding> findings_;
};

}  // namespace

std::vector<PlacedFinding> check_project(const std::vector<Source>& sources,
                                         const storage::WarehouseOptions& warehouse,
                                         session::SessionOptions options) {
  storage::WarehouseOptions scratch = warehouse;
  scratch.path = ":memory:";
  scratch.is_scratch = true;
  ProjectChecker checker(scratch, std::move(options));
  checker.run(sources);
  return checker.finish();
}

}  // namespace ingot::project
