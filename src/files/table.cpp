#include "files/table.h"

#include <algorithm>
#include <set>

#include "base/ranges.h"
#include "files/content.h"

namespace ingot::files {
namespace {

// The sheet with the most expected columns, and else the first that holds a table.
void open_sheet(Table& table, const Bytes& content, const Strings& expected) {
  auto sheets = xlsx_sheets(content, table.format);
  table.format.allows_ragged_rows = true;
  size_t best = 0;
  std::pair<size_t, bool> best_score;
  for (size_t i = 0; sheets.size() > 1 && i < sheets.size(); ++i) {
    auto records = sheets[i].second->clone();
    Format probing = table.format;
    probing.header = Header::Present;
    const Heading heading = read_heading(records, probing, expected);
    Record record;
    const std::pair score{heading.matches, heading.names.size() > 1 && records->next(record)};
    if (score > best_score) std::tie(best, best_score) = std::pair(i, score);
  }
  if (sheets.size() > 1)
    table.notes.push_back("read the sheet " + sheets[best].first + ", of " +
                          std::to_string(sheets.size()) + "; SHEET names another");
  table.records = std::move(sheets[best].second);
}

void open_text(Table& table, const BytesPtr& content) {
  table.bytes = as_utf8(content, table.format.encoding, table.notes);
  const std::string_view start = table.bytes->view().substr(0, 4096);
  if (std::ranges::count(start, '\0') > 8)
    throw bad_file("it is not text", "Ingot reads CSV, JSON, Parquet and xlsx, plain or gzipped.");
  table.records = table.format.type == FileType::Json ? json_records(table.bytes, table.format)
                                                      : csv_records(table.bytes, table.format);
}

bool is_totals_row(const Record& record) {
  const auto first = std::ranges::find_if_not(record.cells, &Cell::is_empty);
  const std::string label =
      first == record.cells.end() ? "" : replace_all(loose_key(first->text), ":", "");
  return is_one_of(label, "total totals grandtotal sum summe gesamt totaal totale");
}

bool may_end_with_totals(const Table& table) {
  const std::string_view text = trim(table.bytes->view());
  Format format = table.format;
  Record last;
  return csv_records(
             std::make_shared<const Bytes>(std::string(text.substr(text.find_last_of("\r\n") + 1))),
             format)
             ->next(last) &&
         is_totals_row(last);
}

void survey_rows(Table& table, int64_t rows) {
  const auto records = table.records->clone();
  const auto footer = table.format.skip_footer;
  // The last rows wait their turn, so that a footer does not decide any type.
  std::deque<Record> waiting(1);
  const auto survey = [&](const Record& record) {
    if (records->keys()) table.columns.resize(records->keys()->size());
    if (!table.fault_in(record).empty()) return;
    for (size_t i = 0; i < std::min(record.cells.size(), table.columns.size()); ++i) {
      if (!table.is_null(record.cells[i]))
        table.columns[i].survey.add(record.cells[i], record.line);
    }
  };
  for (int64_t seen = 0; records->next(waiting.back()); waiting.emplace_back()) {
    if (++seen > rows) return;
    if (std::ssize(waiting) <= footer.value_or(1)) continue;
    survey(waiting.front());
    waiting.pop_front();
  }
  waiting.pop_back();
  if (!waiting.empty() && footer) table.footer_line = waiting.front().line;
  if (!waiting.empty() && !footer && !records->keys() && is_totals_row(waiting.front()))
    table.totals_line = waiting.front().line;
  if (!waiting.empty() && !footer) survey(waiting.front());
  if (records->keys()) table.heading.names = *records->keys();
  table.columns.resize(table.heading.names.size());
}

void name_columns(Table& table) {
  std::set<std::string> seen;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    FileColumn& column = table.columns[i];
    column.name = trim(table.heading.names[i]);
    column.is_named = !column.name.empty();
    if (!column.is_named) column.name = "column" + std::to_string(i + 1);
    if (!seen.insert(lower(column.name)).second)
      throw bad_file(
          "its header has " + column.name + " twice",
          "Rename one of them, or load by position with HEADER = FALSE and SKIP_HEADER = 1.");
  }
}

// What the option says, or else the column's own values, or else those of the other columns.
template <typename Convention>
std::optional<Convention> convention_of(const Table& table, const FileColumn& column,
                                        Convention given,
                                        std::optional<Convention> (ColumnSurvey::*told)() const) {
  if (given != Convention::Unknown) return given;
  std::optional<Convention> found = (column.survey.*told)();
  if (found) return found;
  for (const auto& other : table.columns) {
    if (const auto said = (other.survey.*told)())
      found = !found || found == said ? *said : Convention::Unknown;
  }
  return found;
}

void settle_conventions(Table& table) {
  const Format& format = table.format;
  const bool is_point_usual = format.delimiter == "," || format.type == FileType::Json;
  for (auto& column : table.columns) {
    const DecimalMark usual =
        is_point_usual || (format.delimiter != ";" && !column.survey.has_lone_commas())
            ? DecimalMark::Point
            : DecimalMark::Unknown;
    column.conventions = {
        convention_of(table, column, format.decimal_mark, &ColumnSurvey::decimal_mark)
            .value_or(usual),
        convention_of(table, column, format.date_order, &ColumnSurvey::date_order)
            .value_or(DateOrder::Unknown)};
    column.survey.settle(column.conventions.decimal_mark, column.conventions.date_order);
  }
}

}  // namespace

FileType type_of(std::string_view content, const std::string& name) {
  if (content.starts_with("PAR1") && content.size() > 4 && content[4] < ' ')
    return FileType::Parquet;
  if (content.starts_with("PK\x03\x04")) return FileType::Xlsx;
  std::string stem = lower(name);
  if (stem.ends_with(".gz")) stem.resize(stem.size() - 3);
  const std::string extension = stem.substr(stem.rfind('.') + 1);
  if (is_one_of(extension, "csv tsv tab psv")) return FileType::Csv;
  if (is_one_of(extension, "json jsonl ndjson")) return FileType::Json;
  if (is_one_of(extension, "parquet pq")) return FileType::Parquet;
  if (is_one_of(extension, "xlsx xlsm")) return FileType::Xlsx;
  if (is_one_of(extension,
                "xls ods xml html htm md pdf doc docx avro orc zst bz2 xz tar sql yaml yml"))
    throw bad_file("." + extension + " files cannot be read",
                   "Save it as CSV, JSON, Parquet or xlsx, or leave it out with PATTERN.");
  const std::string_view start = trim(without_mark(content.substr(0, 256)));
  return start.starts_with('{') || start.starts_with('[') ? FileType::Json : FileType::Csv;
}

std::string Table::fault_in(const Record& record) const {
  if (!record.problem.empty() || format.type == FileType::Json) return record.problem;
  if (record.line == totals_line)
    return "it looks like a row of totals; SKIP_FOOTER = 1 leaves it out, and SKIP_FOOTER = 0 "
           "loads it";
  if (heading.is_present && record.text == heading.text) return "it repeats the header";
  size_t width = record.cells.size();
  if (width == columns.size()) return "";
  while (width > columns.size() && record.cells[width - 1].is_empty()) --width;
  const auto is_needed = [&](const FileColumn& column) {
    return column.is_named || !heading.is_present;
  };
  const bool fits =
      width < columns.size()
          ? format.allows_ragged_rows ||
                std::none_of(columns.begin() + static_cast<ptrdiff_t>(width), columns.end(),
                             is_needed)
          : width == columns.size() || (format.allows_ragged_rows && format.type == FileType::Csv);
  if (fits) return "";
  return "it has " + counted(static_cast<int64_t>(width), "value") + ", and " +
         (heading.is_present ? "the header has " : "other rows have ") +
         std::to_string(columns.size());
}

bool Table::is_null(const Cell& cell) const {
  return cell.kind == CellKind::Null ||
         (!format.nulls.empty() &&
          contains(format.nulls, format.trims_text ? trim(cell.text) : cell.text));
}

Table open_table(const BytesPtr& content, Format format, const Strings& expected,
                 int64_t rows_to_survey) {
  Table table{std::move(format)};
  if (content->view().empty()) table.format.type = FileType::Csv;
  table.format.type == FileType::Xlsx ? open_sheet(table, *content, expected)
                                      : open_text(table, content);
  if (table.format.type != FileType::Json)
    table.heading = read_heading(table.records, table.format, expected);
  if (table.heading.rows_above > 0)
    table.notes.push_back("skipped " + counted(table.heading.rows_above, "line") +
                          " above the header");
  table.format.trims_text = table.format.trims_text || table.heading.is_spaced;
  for (const auto& name : table.heading.names) table.columns.push_back({.is_named = !name.empty()});
  const bool needs_all = table.format.type != FileType::Csv ||
                         table.format.skip_footer.value_or(0) > 0 || may_end_with_totals(table);
  survey_rows(table, needs_all ? kAllRows : rows_to_survey);
  name_columns(table);
  settle_conventions(table);
  return table;
}

}  // namespace ingot::files
