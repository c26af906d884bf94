#pragma once

#include "exec/sql/sql_executor.h"
#include "storage/differences.h"

namespace ingot::exec {

/// Stored stages, and perhaps rows, that another plan has computed and this one can start from.
struct Donor {
  /// What the donor read in place of one of the plan's inputs.
  struct Input {
    catalog::ObjectId table = 0;
    catalog::TableState state;
    /// The donor's column for each of the input's that it has.
    std::map<int, int> columns;
  };
  /// The donor's stage that has the rows of one of the plan's.
  struct Stage {
    size_t index = 0;
    /// The stored name there of each column.
    Strings columns;
    /// The stored stage has more ranks than the plan's.
    bool needs_filter = false;
  };

  /// The table itself, the one that it was cloned from, or a standby.
  catalog::ObjectId table = 0;
  Time time;
  std::map<catalog::ObjectId, Input> inputs;
  /// By the number of the plan's stage.
  std::map<size_t, Stage> stages;
  /// Set if the donor's rows are the plan's result: its column for each of the result's.
  std::optional<std::vector<int>> result_columns;

  /// What the donor read in place of a scan; unset unless it had all those columns.
  std::optional<storage::TableAt> counterpart(const plan::Scan& scan) const;
};

/// Builds a plan's stages from a donor's. It copies those that the donor has, computes the others
/// from what the donor read, and then propagates the difference between that and the job's inputs.
class ReusingExecutor final : public SqlExecutor {
 public:
  ReusingExecutor(storage::Transaction& transaction, Job job, Donor donor)
      : SqlExecutor(transaction, std::move(job)), donor_(std::move(donor)) {}

  /// Works out how the inputs differ from the donor's, and returns by how many rows.
  int64_t compare_inputs();
  /// Replaces the table's stages, and writes its rows.
  void run(const Target& target);

  plan::PlanPtr rows_at(const plan::Plan& input, delta::Moment moment) override;
  delta::Change change_of(const plan::Plan& input) override;

 private:
  bool stays_in_place(size_t stage) const;
  plan::PlanPtr donated_rows(size_t stage) const;
  void take_stages();
  /// Returns false, having written nothing, if the rows are too many.
  bool mirror_in_memory(storage::Writer& writer, const storage::Rows& rows);

  Donor donor_;
  /// The consolidated difference of each set of a table's columns that is scanned.
  std::map<std::pair<catalog::ObjectId, std::vector<int>>, plan::PlanPtr> differences_;
};

}  // namespace ingot::exec
