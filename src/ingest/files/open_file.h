#pragma once

#include "files/formats/file_feed.h"
#include "ingest/files/converter.h"
#include "ingest/load_history.h"

namespace ingot::ingest {

struct OpenFile;

/// A column of one file, or of several files merged.
struct SourceColumn {
  std::string name;
  /// The type that the file declares; unknown if it must be inferred from the values.
  Type type;
  files::ColumnInference inference;
  /// Whether the column has neither a name nor a value.
  bool is_blank = false;
  /// The value of a column that comes from a `key=value` folder.
  std::optional<std::string> constant;
  /// For a merged column: the inference without the files in which it is text, so that a bad file
  /// does not keep the column from widening for the others.
  files::ColumnInference typed_inference;
  /// For a merged column: each file, and the column's index in it.
  std::vector<std::pair<const OpenFile*, size_t>> sources;
  /// For a Parquet column: its name in the file, and then those of the struct members that lead to
  /// it.
  Strings path;
};

/// What another process needs to open a file.
struct Opening {
  files::Address address;
  files::Listed listed;
  /// The file's name in the load history.
  std::string name;
  files::Format format;
  Strings expected;
  bool lists_columns = false;
};

/// A file whose rows are ready to be read.
struct OpenFile {
  files::Listed listed;
  Load load;
  files::BytesPtr bytes;
  /// Null for Parquet, which DuckDB reads from `parquet`.
  std::shared_ptr<const files::Table> table;
  std::shared_ptr<const std::string> parquet;
  /// The file's own columns, and then those from its `key=value` folders.
  std::vector<SourceColumn> columns;
  files::FileType type = files::FileType::Parquet;
  bool has_header = false;
  bool has_rows = true;
  /// Set if an executor opened the file. This process then has neither its bytes nor its rows.
  std::shared_ptr<const Opening> remote;

  /// How many columns the file itself has.
  size_t width() const;
  bool has_names() const { return has_header || has_documents(); }
  bool has_documents() const {
    return type == files::FileType::Parquet || files::has_json_rows(type);
  }
  /// Whether the file lacks even a header.
  bool is_empty() const { return width() == 0 && !has_rows; }
  /// A column's index by its exact name, or else by its loose key.
  std::optional<size_t> find(const std::string& name) const;
  /// Whether the file's note already names its unused columns, as a file may be matched twice.
  bool has_left_out_columns = false;

  void note(const std::string& text) { load.note += (load.note.empty() ? "" : "; ") + text; }
};

using OpenFiles = std::vector<OpenFile*>;

/// Replaces blanks, with which a name would need quotes in every query.
std::string as_column_name(const std::string& heading);

/// Reads the file, decompresses it and hashes its content.
OpenFile fetch(const Location& location, const files::Listed& listed);
OpenFile fetch(files::Store& store, const files::Listed& listed, const std::string& name);

/// Throws if the file has changed since it was listed.
void require_unchanged(const OpenFile& file, files::Store& store);

/// The notes of files that are read without a load history. Throws if a file has changed.
Strings final_notes(const OpenFiles& files, files::Store& store);

/// Detects the format and the columns of a fetched file. `side` must be outside any transaction,
/// which a damaged file would abort.
void open(OpenFile& file, storage::Connection& side, Converter& converter, files::Format format,
          const Strings& expected, int64_t rows_to_sample);

/// Adds the constant column kFileColumns, which lists the file's columns.
void list_columns(OpenFile& file);

/// The error's message and hint on one line.
std::string one_line(const Error& error);

}  // namespace ingot::ingest
