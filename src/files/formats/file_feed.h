#pragma once

#include <variant>

#include "duck/feed.h"
#include "files/formats/table.h"

namespace ingot::files {

/// The feed's metadata columns. One column for each wanted column follows them.
inline constexpr const char* kFile = "_file";
inline constexpr const char* kLine = "_line";
/// The row's error message; empty if the row is well formed.
inline constexpr const char* kProblem = "_problem";
inline constexpr const char* kText = "_text";
/// The feed's name for the wanted column at `index`.
inline std::string value_name(size_t index) { return "_value" + std::to_string(index); }

/// As an Origin: the whole row, as one JSON value.
struct WholeRow {};
/// Where a wanted column's values come from: nowhere (NULL), a column of the file, a constant, or
/// the whole row.
using Origin = std::variant<std::monostate, size_t, std::string, WholeRow>;

/// What decided a column's type: the user, earlier files, or the files that are being read.
enum class Typing { Declared, GuessedEarlier, Guessed };

/// A column that the feed is to deliver.
struct WantedColumn {
  std::string name;
  Type type;
  /// A guessed type may rest on the first rows only. A direct load fails at a value that would have
  /// changed it.
  Typing typing = Typing::Declared;
  /// A value that does not fit the type is passed on as written, for a contract to validate.
  bool keeps_misfits = false;
};

/// A file to read, with the origin of each wanted column in it.
struct FeedFile {
  std::string name;
  std::shared_ptr<const Table> table;
  std::vector<Origin> origins;
  /// One for each column of the file; not owned. A direct load adds the values that it reads.
  std::vector<ColumnInference*> inferences;
};

struct FeedOptions {
  /// For a direct load: files are split into parts of this size and read in parallel, and the first
  /// bad row is an error. Zero reads in order, and reports bad rows in kProblem.
  size_t direct_part_bytes = 0;
};

/// The files' rows as a source that a DuckDB query can scan. Each value is normalized so that a
/// cast to its wanted type reads it correctly.
std::shared_ptr<duck::Feed> feed_of(std::vector<FeedFile> files, std::vector<WantedColumn> wanted,
                                    FeedOptions options);

}  // namespace ingot::files
