#pragma once

#include "ingest/open_file.h"
#include "ingest/pace.h"

namespace ingot::ingest {

/// Opens the files of one batch, in their order: here, or on the executors.
class Opener {
 public:
  Opener(Transaction& transaction, const Job& job, std::vector<files::Listed> batch, Pace pace,
         files::Format format);

  /// Comes before the other two, for each file. What it throws is no fault of a file.
  void turn_to(size_t index, const Strings& expected);
  /// See the functions of the same names.
  OpenFile fetch() const;
  void open(OpenFile& file);

 private:
  Opening opening_of(const files::Listed& file) const;
  void survey(size_t count);

  Transaction& transaction_;
  const Job& job_;
  std::vector<files::Listed> batch_;
  Pace pace_;
  files::Format format_;
  engine::Connection side_;
  size_t index_ = 0;
  Strings expected_;
  /// What the executors have found with `expected_`, by index.
  std::map<size_t, worker::Json> surveys_;
};

}  // namespace ingot::ingest
