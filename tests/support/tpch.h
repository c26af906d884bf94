#pragma once

#include "support/harness.h"

namespace ingot::testing {

/// TPC-H data from tpchgen-cli, and statements that both Ingot and plain DuckDB can run on it.
class Tpch {
 public:
  /// Each change touches one order in `one_in`: half are added, and half removed.
  Tpch(const std::string& scale_factor, int one_in);

  Strings load() const;
  /// For rounds 0 to 2.
  Strings change(int round) const;

  /// The 22 queries, by name.
  static std::map<std::string, std::string> queries();
  static std::string definition(const std::string& name, const std::string& query);

 private:
  std::string rows_of(const std::string& table) const;

  TempFolder folder_;
  int one_in_;
};

}  // namespace ingot::testing
