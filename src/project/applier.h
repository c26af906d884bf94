#pragma once

#include "ingest/runs.h"
#include "project/definitions.h"
#include "project/deploys/switching.h"
#include "project/step_session.h"
#include "project/summary.h"

namespace ingot::project {

/// The files whose quiet period has been awaited, by the index of their load's step.
using AwaitedFiles = std::map<size_t, ingest::FileNames>;

/// Brings the definitions in line with the project, in one transaction.
class Applier {
 public:
  /// `rebuilds` are the keys of objects that may lose their rows, and `seeded` those of tables
  /// whose seed statements count as done. `awaited` is shared by a run's attempts, so that
  /// files which keep arriving cannot make each of them wait for a quiet period.
  Applier(StepSession& session, const Steps& steps, std::set<std::string> rebuilds,
          std::set<std::string> seeded, AwaitedFiles& awaited);
  Applier(const Applier&) = delete;
  Applier& operator=(const Applier&) = delete;
  /// Rolls back unless it has committed.
  ~Applier();

  /// Applies the steps of these rounds, both included.
  void apply(int first_round, int last_round);
  /// What the steps that have been applied mean for the dynamic tables that they reach.
  Impacts impacts(refresh::CompiledCache& cache);
  /// Refreshes the tables that change, and then commits, so a failure keeps the old tables. See
  /// switch_tables.
  void commit(const std::string& retry_reason = "");

  storage::Transaction& transaction() { return *session_.session().transaction(); }
  const Summary& summary() const { return summary_; }
  /// The dynamic tables downstream of a table that awaits its load. `commit` does not refresh them.
  std::set<catalog::ObjectId> tables_awaiting_reload();
  /// The tables that a seed statement has written.
  std::set<catalog::ObjectId> seeded_tables();
  /// The latest round in which a step changed something; negative if none did.
  int last_changed_round() const;

 private:
  void apply(size_t index);
  bool awaits_hook(size_t index);
  /// Consumes the step's entry in `rebuilds_`, so that each name in --rebuild counts once.
  RowPolicy take_row_policy(const Step& step);
  void drop_former_overloads(const Step& step);
  void apply_definition(size_t index);
  void apply_contract(size_t index);
  void apply_once(size_t index);
  void prepare_sources(size_t index);
  void shape_table(size_t load);
  void shape_live_tables(const Step& pipe);
  void require_table(const Step& load);
  void drop_loaded_table(const Step& step, const sql::Name& written, const char* consequence);
  void note(size_t index, const std::string& action, const std::string& detail);
  std::set<size_t> affected_steps() const;
  void check_tables();
  void mark_reloads();

  StepSession& session_;
  const Steps& steps_;
  std::set<std::string> rebuilds_;
  std::set<std::string> seeded_;
  AwaitedFiles& awaited_;
  Summary summary_;
  std::set<size_t> changed_;
  std::set<size_t> untried_;
  /// The steps that `prepare_sources` has handled: loads that shaped their tables, and rebound
  /// tables.
  std::set<size_t> prepared_;
  /// Dynamic tables that had rows under another definition.
  std::vector<catalog::ObjectId> rebuilt_;
  int last_round_ = 0;
};

}  // namespace ingot::project
