#pragma once

#include "ingest/files/location.h"

namespace ingot::ingest {

/// Writes rows as one file, in a format that a COPY with the same options reads back.
class FileWriter {
 public:
  /// Throws for a type or a compression that cannot be written.
  FileWriter(const Options& options, Form form);

  /// Such as ".csv.gz".
  std::string extension() const;
  /// `rows` is a prepared query with these `fields`. No reader sees the file before it is whole.
  /// Returns the number of rows; without any, no file is written.
  int64_t write(Transaction& transaction, const sql::QueryPtr& rows, const Fields& fields,
                const std::string& path) const;

 private:
  sql::ExprPtr csv_field(const sql::ExprPtr& value, const Type& type) const;
  sql::QueryPtr lines(Transaction& transaction, const sql::QueryPtr& rows,
                      const Fields& fields) const;

  files::Format format_;
  std::string extension_;
  bool is_compressed_;
};

}  // namespace ingot::ingest
