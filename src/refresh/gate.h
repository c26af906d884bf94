#pragma once

#include "refresh/node.h"

namespace ingot::refresh {

/// A quality rule has stopped a refresh. What the gate found outlasts the rollback.
class Stopped : public Error {
 public:
  Stopped(const std::string& message, std::vector<duck::Row> quality)
      : Error(ErrorKind::Gate, message,
              "The table is as it was. Mend the rows or the rule, and run again."),
        quality(std::move(quality)) {}

  std::vector<duck::Row> quality;
};

/// Runs the table's gate on its new rows, and returns what it found. Throws Stopped.
std::vector<duck::Row> pass_gate(Run& run, const catalog::Object& table,
                                 catalog::Progress& progress);

}  // namespace ingot::refresh
