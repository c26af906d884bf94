#pragma once

#include <map>

#include "base/clock.h"
#include "base/type.h"
#include "files/formats/format.h"
#include "sql/statements/statement.h"

/// From files to the rows of a table: COPY INTO and pipes.
namespace ingot::ingest {

using Form = sql::FileSource::Form;

/// The columns that `keeps_bad_lines` adds. The last lists the file's columns by their loose keys,
/// as in |id|name|.
inline constexpr const char* kLoadError = "_load_error";
inline constexpr const char* kLoadText = "_load_text";
inline constexpr const char* kFileColumns = "_file_columns";

enum class OnError { Abort, SkipFile, Continue };

/// What happens to a loaded file whose content changes.
enum class OnChange {
  Report,
  Replace,
  /// Like Replace, but rows that are still in the file are untouched, and keep their arrival order.
  Mend,
  Append,
};

/// The options of a COPY, a pipe or a stage. An unset one has a default that depends on the
/// statement.
struct Options {
  files::Format format;
  std::optional<bool> strips_array;
  bool matches_names = false;
  /// New columns are text, whatever they hold.
  bool keeps_text = false;
  /// Columns that are stored as text. A value that reads as the given type gets its plain spelling.
  Fields text_columns;
  /// Bad lines are loaded as rows, and each row lists the columns of its file.
  bool keeps_bad_lines = false;
  bool takes_text_if_unsure = false;
  /// Whether an inferred column becomes text where a value would otherwise be an error.
  bool falls_back_to_text() const { return takes_text_if_unsure || keeps_bad_lines; }

  std::string url;
  std::string endpoint;
  std::string subdirectory;
  std::string pattern;
  Strings files;
  /// A glob for the members of zip archives. Without it, their extensions decide.
  std::string archive_member;
  bool is_recursive = true;
  std::optional<Duration> quiet_period;

  std::optional<OnError> on_error;
  /// Under SkipFile, a file is still loaded if its bad rows are below this count or percentage.
  int64_t error_limit = 1;
  bool limit_is_percent = false;
  std::optional<OnChange> on_change;
  std::optional<bool> skips_duplicates;
  bool forces = false;
  /// The pending files are one delivery, which loads whole or not at all.
  bool loads_snapshots = false;
  bool purges = false;
  /// The folder that loaded files are moved to.
  std::string archive_to;
  bool overwrites = false;
  /// The compression of files that are written. When reading, it is detected from the content.
  std::string compression = "AUTO";
  std::string file_extension;
  /// DATE_FORMAT and the like, as they were written, by their keys.
  std::map<std::string, std::string> time_formats;

  /// Changes whenever the options do.
  std::string signature;
  /// The options that were accepted but have no effect.
  Strings idle;

  /// The entry of `text_columns` for `name`; null if there is none.
  const Field* text_column(const std::string& name) const;
};

/// Parses the written options, and throws for a bad one. A later option overrides an earlier one.
Options read_options(const sql::FileOptions& written, Form form);

}  // namespace ingot::ingest
