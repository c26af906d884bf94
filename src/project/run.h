#pragma once

#include "project/applier.h"

namespace ingot::project {

/// Reads a project, and returns its steps in dependency order. Throws Faults.
Steps runnable_steps(const std::vector<Source>& sources, const session::SessionOptions& options,
                     const catalog::Catalog& catalog, const Reporter& reporter);

struct RunOverrides {
  /// The tables named in --rebuild.
  Strings rebuilds;
  /// The tables named in --seeded, whose seed statements count as done.
  Strings seeded;
  /// A dry run also computes the changed tables, and compares their rows.
  bool compares_rows = false;
};

/// Applies a project, loads its new files and refreshes.
class ProjectRun {
 public:
  /// Throws if a table that `overrides` names is not in the project.
  ProjectRun(StepSession& session, const Steps& steps, const RunOverrides& overrides = {});

  /// What `run` would do. Changes nothing.
  Summary plan();
  /// Throws, with nothing changed, if the definitions cannot be applied. Later faults are in the
  /// summary.
  Summary run();

  /// If set, only the steps of this source load files, and the caller does the last refresh.
  std::string fixture_source;

 private:
  void rehearse(const std::string& retry_reason);
  void compare_rows(Applier& applier, Impacts impacts, const std::string& retry_reason);
  /// Returns the tables that would be loaded.
  std::set<catalog::ObjectId> plan_loads(storage::Transaction& transaction);
  void plan_refreshes(const catalog::Catalog& catalog, const Impacts& impacts,
                      std::set<catalog::ObjectId> changing);
  session::SessionOptions rehearsal_options() const;
  void build_aside(int first_round, int last_round);
  void apply(int first_round, int last_round);
  void load(int last_round);
  /// These three return whether the step's tables have all the rows that they await.
  bool try_load(const Step& step);
  bool load(const Step& step);
  bool catch_up(const Step& step, const sql::LiveSource& source);
  /// Runs the tasks that are due, and returns whether any has succeeded.
  bool run_tasks();
  void refresh(int last_round);
  std::vector<catalog::ObjectId> tables_to_refresh(const catalog::Catalog& catalog, Time now,
                                                   int last_round);
  std::vector<catalog::ObjectPtr> left_behind(const catalog::Catalog& catalog) const;
  bool is_of_another_database(const catalog::Catalog& catalog, const catalog::Object& object) const;
  void report_leftovers(const catalog::Catalog& catalog);

  StepSession& session_;
  session::Instance& instance_;
  const Steps& steps_;
  bool compares_rows_;
  storage::CatalogPtr before_ = instance_.warehouse.catalog();
  std::set<std::string> rebuilds_;
  std::set<std::string> seeded_;
  AwaitedFiles awaited_;
  int last_round_ = 0;
  Summary summary_;
  /// The late files that still need a warning, by the name of their contract's file.
  std::map<std::string, Strings> late_files_;
};

}  // namespace ingot::project
