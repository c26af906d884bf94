#pragma once

#include <map>
#include <optional>
#include <vector>

#include "catalog/progress.h"

/// Where a table's rows are, and what its stages hold. These structs too are stored by member name.
namespace ingot::catalog {

/// The rows of a clone that has not been written, and so has no physical tables.
struct SharedRows {
  /// The table whose physical tables have the rows, and its version that the clone shows.
  ObjectId table = 0;
  Version version = 0;
  /// The clone shows them all as written by its own version 1, and has none of their history.
  bool is_renumbered = false;

  bool operator==(const SharedRows&) const = default;
};

/// The point at which a clone left its source. Up to `state`, and for the columns up to
/// `last_column_id`, the clone's history is that of `table`.
struct Fork {
  ObjectId table = 0;
  TableState state;
  int last_column_id = 0;
};

/// What a dynamic table's stages and rows hold at its frontier, as the hashes of plan/signature.h.
struct Signature {
  struct Input {
    ObjectId table = 0;
    /// What stands for the table in the hashes: its id, or in a clone that of the table's source.
    ObjectId label = 0;
    /// The ids of the columns that are read, by their names in lower case.
    std::map<std::string, int> columns;
    /// The ids of the columns by which refreshes look rows up.
    std::vector<int> probed;

    bool operator==(const Input&) const = default;
  };
  struct Stage {
    std::string rows;
    /// Each column's stored name, by its hash.
    std::map<std::string, std::string> columns;
    /// Set if only the rows up to a rank are kept: the hash of that rank, and its bound.
    std::string rank;
    int64_t highest_rank = 0;

    bool operator==(const Stage&) const = default;
  };

  std::vector<Input> inputs;
  std::vector<Stage> stages;
  /// Empty if the table has rows that its plan does not give.
  std::string rows;
  /// Each column's hash, by its id.
  std::map<int, std::string> columns;

  bool operator==(const Signature&) const = default;
};

/// A table's physical state beyond its rows: what it shares, descends from and has computed.
struct Storage {
  std::optional<SharedRows> shared;
  /// The tables whose history this one continues, the earliest first.
  std::vector<Fork> forks;
  /// The dynamic tables that this one descends from, whose stages it may start from.
  std::vector<ObjectId> originals;
  std::optional<Signature> signature;
  /// For each column whose stored values a change of type has rewritten, a number that identifies
  /// the last such change.
  std::map<int, int64_t> retypings;

  int64_t retyping_of(int column) const {
    return retypings.contains(column) ? retypings.at(column) : 0;
  }
  /// For a standby: true if a deploy built it aside, and false if it is a retired earlier build.
  bool is_built_aside() const { return forks.empty(); }
};

}  // namespace ingot::catalog
