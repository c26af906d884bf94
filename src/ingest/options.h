#pragma once

#include "base/clock.h"
#include "base/type.h"
#include "files/format.h"
#include "sql/statements/statement.h"

/// From files to the rows of a table: COPY INTO and pipes.
namespace ingot::ingest {

using Form = sql::FileSource::Form;

/// The columns that `keeps_bad_lines` adds. The last is as in |id|name|, in loose keys.
inline constexpr const char* kLoadError = "_load_error";
inline constexpr const char* kLoadText = "_load_text";
inline constexpr const char* kFileColumns = "_file_columns";

enum class OnError { Abort, SkipFile, Continue };

/// What happens to a loaded file whose content changes.
enum class OnChange {
  Report,
  Replace,
  /// As Replace, but a row that is still in the file is left alone, and so counts as no newer.
  Mend,
  Append,
};

/// What is not set has a default that depends on the statement.
struct Options {
  files::Format format;
  std::optional<bool> strips_array;
  bool matches_names = false;
  /// New columns are text, whatever they hold.
  bool keeps_text = false;
  /// These are text too, in the plain spelling of the type where they can be read as one.
  Fields text_columns;
  /// Bad lines become rows, and each row says what its file's columns were.
  bool keeps_bad_lines = false;
  bool takes_text_if_unsure = false;
  /// Whether a column whose type was guessed becomes text, where else a value would be an error.
  bool falls_back_to_text() const { return takes_text_if_unsure || keeps_bad_lines; }

  std::string url;
  std::string endpoint;
  std::string subdirectory;
  std::string pattern;
  Strings files;
  bool is_recursive = true;
  std::optional<Duration> quiet_period;

  std::optional<OnError> on_error;
  /// Under SkipFile, a file with fewer bad rows than this many, or this share, is loaded.
  int64_t error_limit = 1;
  bool limit_is_percent = false;
  std::optional<OnChange> on_change;
  std::optional<bool> skips_duplicates;
  bool forces = false;
  bool purges = false;
  bool overwrites = false;

  /// Differs whenever the options do.
  std::string signature;
  /// Those that were accepted and do nothing.
  Strings idle;

  /// Null unless it is one of `text_columns`.
  const Field* text_column(const std::string& name) const;
};

/// A later option overrides an earlier one.
Options read_options(const sql::FileOptions& written, Form form);

}  // namespace ingot::ingest
