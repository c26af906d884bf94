#pragma once

#include "ingest/reader.h"

namespace ingot::ingest {

/// Queries that take each file's rows by themselves, and run where the files were opened. If that
/// is on the executors, the tables here stay empty, and serve to type the queries.
class FileWork {
 public:
  FileWork(Transaction& transaction, const Options& options, std::vector<MatchedFile> files,
           Columns columns);

  /// As Reader::careful_rows.
  sql::QueryPtr rows();
  /// Stores a query's rows for the next query of this work.
  plan::Relation keep(const sql::QueryPtr& query);
  /// Stores a query's rows for any query.
  plan::Relation finish(const sql::QueryPtr& query);

 private:
  bool is_elsewhere() const { return !files_.empty() && files_[0].file->elsewhere; }

  Transaction& transaction_;
  const Options& options_;
  std::vector<MatchedFile> files_;
  Columns columns_;
  Reader reader_;
  /// What an executor does: the table that it reads a file into, and its statements after that.
  std::string first_table_;
  Strings statements_;
};

}  // namespace ingot::ingest
