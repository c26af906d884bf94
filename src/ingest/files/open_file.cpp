#include "ingest/files/open_file.h"

#include <unistd.h>

#include <filesystem>

#include "base/ranges.h"
#include "files/content.h"
#include "files/formats/signature.h"
#include "ingest/files/parquet.h"

namespace ingot::ingest {
namespace {

std::string percent_decoded(const std::string& text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '%' && at + 2 < text.size() && text[at + 1] >= '2' &&
                           text[at + 1] <= '7' &&
                           std::isxdigit(static_cast<unsigned char>(text[at + 2])) != 0;
    result +=
        is_escape ? static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)) : text[at];
    at += is_escape ? 2 : 0;
  }
  return result;
}

std::vector<SourceColumn> folder_columns(const std::string& name) {
  Strings folders = split(name, '/');
  folders.pop_back();
  std::vector<SourceColumn> columns;
  for (const auto& folder : folders) {
    const size_t equals = folder.find('=');
    if (equals == std::string::npos || equals == 0 || lower(folder).ends_with(".zip!")) continue;
    const std::string value = folder.ends_with("=__HIVE_DEFAULT_PARTITION__")
                                  ? ""
                                  : percent_decoded(folder.substr(equals + 1));
    columns.push_back({.name = folder.substr(0, equals), .constant = value});
    columns.back().inference.add({value, files::CellKind::Bare}, 0);
    columns.back().inference.resolve({{files::DecimalMark::Point}});
  }
  return columns;
}

std::shared_ptr<const std::string> temporary_copy(std::string_view bytes) {
  std::string path = std::filesystem::temp_directory_path() / "ingot-XXXXXX";
  close(mkstemp(path.data()));
  std::shared_ptr<const std::string> owner(new std::string(path), [](const std::string* name) {
    unlink(name->c_str());
    delete name;
  });
  files::write_whole(path, bytes);
  return owner;
}

void require_distinct_names(const OpenFile& file) {
  for (size_t i = 0; i < file.columns.size(); ++i) {
    if (file.find(file.columns[i].name) != i)
      throw files::bad_file("two of its columns would be called " + file.columns[i].name,
                            "Rename one of them.");
  }
}

}  // namespace

std::string as_column_name(const std::string& heading) {
  return join(filtered(split(heading, ' '), [](const std::string& word) { return !word.empty(); }),
              "_");
}

size_t OpenFile::width() const {
  return static_cast<size_t>(
      std::ranges::count_if(columns, [](const SourceColumn& column) { return !column.constant; }));
}

std::optional<size_t> OpenFile::find(const std::string& name) const {
  const auto exact = std::ranges::find_if(
      columns, [&](const SourceColumn& column) { return same_name(column.name, name); });
  const std::string key = files::loose_key(name);
  const auto found = exact != columns.end()
                         ? exact
                         : std::ranges::find_if(columns, [&](const SourceColumn& column) {
                             return files::loose_key(column.name) == key;
                           });
  return found == columns.end() ? std::nullopt
                                : std::optional(static_cast<size_t>(found - columns.begin()));
}

OpenFile fetch(const Location& location, const files::Listed& listed) {
  return fetch(location.store(), listed, location.name_of(listed));
}

OpenFile fetch(files::Store& store, const files::Listed& listed, const std::string& name) {
  OpenFile file{listed, {.file = name, .size = listed.size, .stamp = listed.stamp}};
  if (!listed.fault.empty()) throw files::bad_file(listed.fault);
  const files::BytesPtr stored = store.fetch(listed);
  file.bytes = files::unpacked(stored);
  file.load.hash = files::content_hash(*file.bytes);
  // The same bytes in another partition are different rows.
  for (const auto& column : folder_columns(listed.name))
    file.load.hash += "/" + column.name + "=" + column.constant.value_or("");
  // DuckDB can read the file in place only if its path is valid UTF-8.
  if (const std::string path = store.local_path(listed);
      !path.empty() && file.bytes == stored && is_utf8(path))
    file.parquet = std::make_shared<const std::string>(path);
  return file;
}

void require_unchanged(const OpenFile& file, files::Store& store) {
  if (!store.is_unchanged(file.listed) || (file.bytes && !file.bytes->is_intact()))
    throw invalid(file.load.file + " changed while it was read", "Try again when it is complete.");
}

Strings final_notes(const OpenFiles& files, files::Store& store) {
  Strings notes;
  for (const OpenFile* file : files) {
    require_unchanged(*file, store);
    if (!file->load.note.empty()) notes.push_back(file->load.file + ": " + file->load.note);
  }
  return notes;
}

void open(OpenFile& file, storage::Connection& side, Converter& converter, files::Format format,
          const Strings& expected, int64_t rows_to_sample) {
  const files::FileType written = files::type_of(file.bytes->view(), file.listed.name, format.type);
  format.type = Converter::readable_type(written);
  const files::BytesPtr content = format.type == written
                                      ? file.bytes
                                      : converter.convert(*file.bytes, written, side.activity());
  if (!file.listed.note.empty()) file.note(file.listed.note);
  if (format.type == files::FileType::Parquet) {
    if (!file.parquet || content != file.bytes) file.parquet = temporary_copy(content->view());
    file.columns = parquet_columns(side, *file.parquet, format.flattened);
    if (!format.flattened.empty()) require_distinct_names(file);
    if (format.trims_text) file.note("TRIM_SPACE has no effect on Parquet");
  } else {
    file.table = std::make_shared<const files::Table>(
        files::open_table(content, std::move(format), expected, rows_to_sample));
    files::Record first;
    file.type = file.table->format.type;
    file.has_header = file.table->heading.is_present || file.type == files::FileType::FixedWidth;
    file.has_rows = file.table->records->clone()->next(first);
    file.columns = mapped(file.table->columns, [&](const files::FileColumn& column) {
      return SourceColumn{as_column_name(column.name),
                          {},
                          column.inference,
                          !column.is_named && file.has_names() && column.inference.is_blank()};
    });
    require_distinct_names(file);
    for (const auto& note : file.table->notes) file.note(note);
  }
  for (const auto& column : folder_columns(file.listed.name)) {
    if (!file.find(column.name)) file.columns.push_back(column);
  }
}

std::string one_line(const Error& error) {
  return error.message() + (error.hint().empty() ? "" : ". " + error.hint());
}

void list_columns(OpenFile& file) {
  std::string keys = "|";
  for (const auto& column : file.columns)
    keys += column.is_blank ? "" : files::loose_key(column.name) + "|";
  file.columns.push_back({.name = kFileColumns, .constant = keys});
}

}  // namespace ingot::ingest
