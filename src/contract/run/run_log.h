#pragma once

#include <nlohmann/json.hpp>

#include "contract/model/contract.h"
#include "storage/connection.h"

namespace ingot::contract {

/// The path of the contract's target, as written; empty if there is none.
std::string written_target(const Contract& contract);

/// The log of a contract's runs, stored where its metadata says: in a folder, a file or a DuckDB
/// table.
class RunLog {
 public:
  RunLog(const Contract& contract, storage::Connection& connection);

  bool is_kept() const { return !folder_.empty() || !file_.empty() || !table_.empty(); }
  /// The stamp of each file that an earlier run has processed.
  std::map<std::string, std::string> processed_files() const;
  void add(const nlohmann::ordered_json& report) const;

  /// Adds an entry after which every file is new again.
  void forget_files() const;

 private:
  Strings reports() const;

  storage::Connection& connection_;
  std::string name_;
  /// A file that one environment has read is still new to another with a target of its own.
  std::string environment_;
  std::string target_;
  std::string folder_;
  std::string file_;
  std::string table_;
};

}  // namespace ingot::contract
