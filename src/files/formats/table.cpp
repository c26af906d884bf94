#include "files/formats/table.h"

#include <algorithm>
#include <set>

#include "base/ranges.h"
#include "files/content.h"
#include "files/encoding.h"
#include "files/formats/footer.h"
#include "files/formats/xml.h"

namespace ingot::files {
namespace {

// Chooses the sheet with the most expected columns, or else the first that holds a table.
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
  Format& format = table.format;
  if (has_json_rows(format.type) && format.skip_lines.value_or(0) > 0)
    table.notes.emplace_back("SKIP_HEADER has no effect on JSON and XML");
  if (format.record_length && format.type != FileType::FixedWidth)
    table.notes.emplace_back("RECORD_LENGTH has no effect without COLUMN_POSITIONS");
  table.bytes = format.type == FileType::Xml ? xml_as_json(content, format, table.notes)
                                             : decoded(content, format.encoding, table.notes);
  table.records = has_json_rows(format.type) ? json_records(table.bytes, format)
                  : format.type == FileType::FixedWidth
                      ? fixed_width_records(table.bytes, format, table.notes)
                      : csv_records(table.bytes, format);
}

void infer_from_row(Table& table, const Record& record) {
  if (!table.fault_in(record).empty()) return;
  for (size_t i = 0; i < std::min(record.cells.size(), table.columns.size()); ++i) {
    if (!table.is_null(record.cells[i]))
      table.columns[i].inference.add(record.cells[i], record.line);
  }
}

void infer_from_rows(Table& table, int64_t rows) {
  const auto records = table.records->clone();
  // The last rows are buffered, so that a footer does not affect any type.
  const int64_t held_back =
      table.format.skip_footer.value_or(records->keys() ? 0 : kMostFooterRows);
  std::deque<Record> waiting(1);
  int64_t last_line = 0;
  for (int64_t seen = 0; records->next(waiting.back());) {
    if (++seen > rows) return;
    if (records->keys()) table.columns.resize(records->keys()->size());
    if (std::ssize(waiting) <= held_back) {
      waiting.emplace_back();
      continue;
    }
    infer_from_row(table, waiting.front());
    last_line = waiting.front().line;
    waiting.push_back(std::move(waiting.front()));
    waiting.pop_front();
  }
  waiting.pop_back();
  take_footer(table, waiting);
  if (table.footer_line == last_line)
    throw bad_file(fmt::format("SKIP_FOOTER leaves out whole lines, and line {} has other rows too",
                               last_line),
                   "Remove SKIP_FOOTER, or write each row on a line of its own.");
  for (const Record& record : waiting) infer_from_row(table, record);
  if (records->keys()) table.heading.names = *records->keys();
  table.columns.resize(table.heading.names.size());
  table.is_sampled_whole = true;
}

// The line of the first matching cell among the first rows; zero if there is none.
template <typename Predicate>
int64_t first_line_with(const Table& table, Predicate is_sought) {
  constexpr int kRows = 1000;
  const auto records = table.records->clone();
  Record record;
  for (int row = 0; row < kRows && records->next(record); ++row) {
    if (std::ranges::any_of(record.cells, is_sought)) return record.line;
  }
  return 0;
}

void note_quotes(Table& table) {
  if (const int64_t line =
          first_line_with(table, [](const Cell& cell) { return cell.kind == CellKind::Quoted; }))
    table.notes.push_back("took the quotes off values, as on line " + std::to_string(line) +
                          "; FIELD_OPTIONALLY_ENCLOSED_BY = NONE keeps them, as Snowflake does");
}

void note_unused_delimiter(Table& table) {
  const auto has_delimiter = [](const Cell& cell) {
    return cell.kind == CellKind::Bare && cell.text.find_first_of(";\t|") != std::string_view::npos;
  };
  if (const int64_t line = first_line_with(table, has_delimiter))
    table.notes.push_back("read as one column, though line " + std::to_string(line) +
                          " could be split; FIELD_DELIMITER says where");
}

// Title lines above a header with no rows could also be the values of a single column.
void require_rows_below(const Table& table) {
  Record record;
  if (table.heading.rows_above == 0 || table.heading.matches > 0 ||
      table.records->clone()->next(record))
    return;
  throw bad_file("its last line may be a header with no rows, or the last value of a single column",
                 "Say which with SKIP_HEADER, or with FIELD_DELIMITER = ','.");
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
          fmt::format("its header has {} twice", column.name),
          "Rename one of them, or load by position with HEADER = FALSE and SKIP_HEADER = 1.");
  }
}

// A column's convention comes from the option, or else from its own values, or else from the other
// columns.
template <typename Convention>
std::optional<Convention> convention_of(const Table& table, const FileColumn& column,
                                        Convention given,
                                        std::optional<Convention> (ColumnInference::*told)()
                                            const) {
  if (given != Convention::Unknown) return given;
  std::optional<Convention> found = (column.inference.*told)();
  if (found) return found;
  for (const auto& other : table.columns) {
    if (const auto said = (other.inference.*told)())
      found = !found || found == said ? *said : Convention::Unknown;
  }
  return found;
}

ColumnContext::Commas commas_in(const Table& table) {
  const bool has_points = std::ranges::any_of(table.columns, [](const FileColumn& column) {
    return column.inference.decimal_mark().value_or(DecimalMark::Comma) != DecimalMark::Comma;
  });
  // Files are delimited by semicolons where the comma is the decimal mark.
  if (table.format.delimiter == ";")
    return has_points ? ColumnContext::Commas::Unusual : ColumnContext::Commas::Usual;
  return has_points ? ColumnContext::Commas::BesidePoints : ColumnContext::Commas::Unusual;
}

DecimalMark decimal_mark_of(const Table& table, const FileColumn& column) {
  const Format& format = table.format;
  const bool is_point_usual = format.delimiter == "," || has_json_rows(format.type);
  const auto told =
      convention_of(table, column, format.decimal_mark, &ColumnInference::decimal_mark);
  if (told == DecimalMark::Unknown && is_point_usual && !column.inference.decimal_mark())
    return DecimalMark::Point;
  return told.value_or(is_point_usual ||
                               (format.delimiter != ";" && !column.inference.has_lone_commas())
                           ? DecimalMark::Point
                           : DecimalMark::Unknown);
}

void resolve_conventions(Table& table) {
  const Format& format = table.format;
  const ColumnContext::Commas commas = commas_in(table);
  const DateOrder usual_order =
      format.defaults == Defaults::Snowflake ? DateOrder::MonthFirst : DateOrder::Unknown;
  for (auto& column : table.columns) {
    column.context = {
        {decimal_mark_of(table, column),
         convention_of(table, column, format.date_order, &ColumnInference::date_order)
             .value_or(usual_order)},
        format.decimal_mark != DecimalMark::Unknown,
        format.date_order != DateOrder::Unknown || format.defaults == Defaults::Snowflake,
        commas};
    column.inference.resolve(column.context);
  }
}

void find_collisions(Table& table) {
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].inference.may_collide()) continue;
    CollisionFinder finder;
    table.compare_cells(i, finder);
    table.columns[i].inference.set_collision(finder.result());
  }
}

}  // namespace

std::string Table::fault_in(const Record& record) const {
  if (!record.problem.empty() || records->keys()) return record.problem;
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
         (!format.nulls.empty() && cell.kind != CellKind::Escaped &&
          contains(format.nulls, format.trims_text ? trim(cell.text) : cell.text));
}

bool Table::compare_cells(size_t column, CollisionFinder& finder) const {
  const auto rows = records->clone();
  for (Record record; rows->next(record) && record.line < footer_line;) {
    if (column >= record.cells.size() || !fault_in(record).empty()) continue;
    const Cell& cell = record.cells[column];
    if (cell.kind != CellKind::Exact && !is_null(cell) &&
        !finder.add(cell.text, columns[column].context.conventions))
      return false;
  }
  return true;
}

Table open_table(const BytesPtr& content, Format format, const Strings& expected,
                 int64_t rows_to_sample) {
  const bool finds_delimiter = format.delimiter.empty() && !format.comma_width;
  Table table{std::move(format)};
  if (content->view().empty()) table.format.type = FileType::Csv;
  table.format.type == FileType::Xlsx ? open_sheet(table, *content, expected)
                                      : open_text(table, content);
  if (!table.records->keys()) table.heading = read_heading(table.records, table.format, expected);
  if (finds_delimiter && !table.format.skip_lines && table.format.type == FileType::Csv)
    require_rows_below(table);
  if (table.heading.rows_above > 0)
    table.notes.push_back("skipped " + counted(table.heading.rows_above, "line") +
                          " above the header");
  if (table.heading.is_spaced && table.format.defaults == Defaults::Own)
    table.format.trims_text = true;
  if (finds_delimiter && table.format.type == FileType::Csv && table.heading.names.size() == 1)
    note_unused_delimiter(table);
  if (table.format.notes_quotes && table.format.type == FileType::Csv) note_quotes(table);
  for (const auto& name : table.heading.names) table.columns.push_back({.is_named = !name.empty()});
  const bool needs_all = table.format.type != FileType::Csv || may_have_footer(table);
  infer_from_rows(table, needs_all ? kAllRows : rows_to_sample);
  name_columns(table);
  resolve_conventions(table);
  if (table.is_sampled_whole) find_collisions(table);
  return table;
}

Table table_of(std::unique_ptr<Records> records, Format format) {
  Table table{std::move(format), nullptr, std::move(records)};
  infer_from_rows(table, kAllRows);
  name_columns(table);
  resolve_conventions(table);
  find_collisions(table);
  return table;
}

}  // namespace ingot::files
