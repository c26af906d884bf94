#pragma once

#include "ingest/job.h"
#include "ingest/selection.h"

namespace ingot::ingest {

/// Rows in a scratch table, with the columns of a file feed.
struct StagedRows {
  sql::TablePtr rows;
  /// The table's column for each value. The others take their defaults.
  Strings columns;

  /// Also of the columns that tell where a row came from. Null if the rows do not fill it.
  sql::ExprPtr value_of(const std::string& column, const Options& options) const;
};

/// What a batch of files would do to a table. Nothing is written yet.
struct Staged {
  /// All the visible columns that the table would have.
  Columns columns;
  std::vector<StagedRows> parts;
};

/// Sets each file's counts, and its error if it has one. `table` is null if it does not exist.
Staged stage(Transaction& transaction, const Job& job, const catalog::Object* table,
             const OpenFiles& files);

/// Whether loading the files might change the table's columns, which only staging them then tells.
bool may_reshape(Transaction& transaction, const Job& job, const catalog::Object* table,
                 const OpenFiles& files);

/// For one large file and no SELECT. The rows are read, through `reader`, as they are written.
Staged stage_in_haste(Transaction& transaction, const Job& job, const catalog::Object* table,
                      OpenFile& file, Reader& reader);

/// The columns that the statement fills.
Columns targets_of(const Job& job, const catalog::Object* table, const Columns& all);

}  // namespace ingot::ingest
