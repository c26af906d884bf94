#include <algorithm>
#include <array>
#include <map>

#include "files/formats/records.h"
#include "files/inference/values.h"

namespace ingot::files {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool ends_line(char c) { return c == '\n' || c == '\r'; }

// A line ends with LF, CRLF or CR.
int64_t line_ends_in(std::string_view text) {
  int64_t count = 0;
  for (size_t at = text.find('\n'); at != kNone; at = text.find('\n', at + 1)) ++count;
  for (size_t at = text.find('\r'); at != kNone; at = text.find('\r', at + 1))
    count += text.substr(at + 1, 1) == "\n" ? 0 : 1;
  return count;
}

/// Parses delimited text. Cells point into the file unless they had to be unescaped.
class CsvRecords final : public Records {
 public:
  CsvRecords(BytesPtr bytes, std::string_view text, int64_t line, const Format& format)
      : bytes_(std::move(bytes)), text_(text), line_(line), format_(format) {
    for (const char c : {'\n', '\r', format_.delimiter[0]})
      stops_[static_cast<unsigned char>(c)] = true;
    if (format_.bare_escape != 0) stops_[static_cast<unsigned char>(format_.bare_escape)] = true;
  }

  bool next(Record& record) override {
    while (at_ < text_.size()) {
      record.reset(line_);
      const size_t start = at_;
      const bool is_comment =
          !format_.comment.empty() && text_.substr(at_).starts_with(format_.comment);
      if (is_comment || !read_cells(record)) {
        // Skip only the row's first line, so that a stray quote does not swallow later rows.
        at_ = std::min(text_.find_first_of("\r\n", start), text_.size());
        line_ = record.line;
      }
      record.text = text_.substr(start, at_ - start);
      require_bounded(record, record.text.size(), 0);
      at_ += text_.substr(at_, 2) == "\r\n" ? 2 : 1;
      ++line_;
      if (!record.problem.empty() || !is_empty(record)) return true;
    }
    bytes_->release(text_);
    return false;
  }

  std::unique_ptr<Records> clone() const override { return std::make_unique<CsvRecords>(*this); }

  std::unique_ptr<Records> split(size_t bytes) override {
    const size_t end =
        format_.escape == 0 && format_.comment.empty() ? row_start_after(at_ + bytes) : kNone;
    if (end == kNone) return nullptr;
    const std::string_view block = text_.substr(at_, end - at_);
    if (has_escaped_boundary(block)) return nullptr;
    auto part = std::make_unique<CsvRecords>(bytes_, block, line_, format_);
    line_ += line_ends_in(block);
    at_ = end;
    return part;
  }

 private:
  bool is_empty(const Record& record) const {
    const bool has_fields = format_.defaults == Defaults::Snowflake && !record.cells.empty() &&
                            (record.cells.size() > 1 || record.cells[0].kind == CellKind::Quoted);
    return !has_fields && std::ranges::all_of(record.cells, &Cell::is_empty);
  }

  bool sees_delimiter() const {
    return text_[at_] == format_.delimiter[0] &&
           (format_.delimiter.size() == 1 || text_.substr(at_).starts_with(format_.delimiter));
  }
  bool ends_cell() const {
    return at_ >= text_.size() || ends_line(text_[at_]) || sees_delimiter();
  }
  size_t past_blanks(size_t at) const {
    while (at < text_.size() && text_[at] == ' ' && format_.delimiter != " ") ++at;
    return at;
  }

  bool read_cells(Record& record) {
    while (true) {
      const size_t first = past_blanks(at_);
      if (first < text_.size() && text_[first] == format_.quote && format_.quote != 0) {
        if (!read_quoted(record, first + 1)) return false;
      } else {
        read_bare(record);
      }
      if (at_ >= text_.size() || ends_line(text_[at_])) return true;
      require_bounded(record, 0, record.cells.size() + 1);
      at_ += format_.delimiter.size();
    }
  }

  // How many characters the unquoted escape at `at` makes literal. Zero if it escapes nothing, and
  // is itself text.
  size_t escaped_length(size_t at) const {
    if (format_.bare_escape == 0 || at + 1 >= text_.size() || text_[at] != format_.bare_escape)
      return 0;
    const std::string_view rest = text_.substr(at + 1);
    if (rest.starts_with("\r\n")) return 2;
    if (rest.starts_with(format_.delimiter)) return format_.delimiter.size();
    const bool is_quote = rest[0] == format_.quote && format_.quote != 0;
    return ends_line(rest[0]) || rest[0] == format_.bare_escape || is_quote ? 1 : 0;
  }

  void read_bare(Record& record) {
    size_t start = at_;
    std::string* unescaped = nullptr;
    while (true) {
      size_t at = at_;
      while (at < text_.size() && !stops_[static_cast<unsigned char>(text_[at])]) ++at;
      at_ = at;
      if (ends_cell()) break;
      const size_t length = escaped_length(at_++);
      if (length == 0) continue;
      if (!unescaped) unescaped = &record.rewritten.emplace_back();
      unescaped->append(text_.substr(start, at - start));
      start = at_;
      at_ += length;
      line_ += line_ends_in(text_.substr(start, length));
    }
    const std::string_view rest(text_.data() + start, at_ - start);
    Cell& cell = record.cells.emplace_back();
    cell.text = unescaped ? unescaped->append(rest) : rest;
    cell.kind = unescaped ? CellKind::Escaped : CellKind::Bare;
  }

  // Whether an escape may hide a line end, or a delimiter before a quote, from `row_start_after`.
  bool has_escaped_boundary(std::string_view block) const {
    if (format_.bare_escape == 0) return false;
    for (size_t at = block.find(format_.bare_escape); at != kNone;
         at = block.find(format_.bare_escape, at + 1)) {
      const std::string_view rest = block.substr(at + 1);
      if (rest.empty() || ends_line(rest[0]) ||
          (rest.starts_with(format_.delimiter) &&
           trim(rest.substr(format_.delimiter.size())).starts_with(format_.quote)))
        return true;
    }
    return false;
  }

  bool is_escaped(size_t at) const {
    const bool has_next = at + 1 < text_.size();
    return has_next && ((text_[at + 1] == format_.quote &&
                         (text_[at] == format_.quote || text_[at] == format_.escape)) ||
                        (text_[at] == format_.escape && text_[at + 1] == format_.escape));
  }

  bool read_quoted(Record& record, size_t start) {
    bool has_escapes = false;
    bool has_lines = false;
    for (at_ = start; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      has_lines = has_lines || ends_line(c);
      if (c != format_.quote && (c != format_.escape || c == 0)) continue;
      if (is_escaped(at_)) {
        has_escapes = true;
        ++at_;
      } else if (c == format_.quote) {
        break;
      }
    }
    const size_t end = at_;
    at_ = past_blanks(at_ + 1);
    if (end >= text_.size() || !ends_cell()) {
      record.problem =
          "the quote that opens value " + std::to_string(record.cells.size() + 1) +
          (end >= text_.size() || has_lines ? " is not closed" : " closes before the value ends");
      return false;
    }
    const std::string_view text = text_.substr(start, end - start);
    if (has_lines) line_ += line_ends_in(text);
    record.cells.push_back(
        {has_escapes ? record.rewritten.emplace_back(unescaped(start, end)) : text,
         CellKind::Quoted});
    return true;
  }

  std::string unescaped(size_t at, size_t end) const {
    std::string text;
    for (; at < end; ++at) text += text_[is_escaped(at) ? ++at : at];
    return text;
  }

  bool opens_cell(size_t quote) const {
    const std::string_view before = text_.substr(at_, quote - at_);
    const std::string_view kept =
        format_.delimiter == " " ? before : before.substr(0, before.find_last_not_of(' ') + 1);
    return kept.empty() || ends_line(kept.back()) || kept.ends_with(format_.delimiter);
  }

  // The start of the first row after `target`. Skips from quote to quote, which is much faster than
  // parsing the cells.
  size_t row_start_after(size_t target) const {
    size_t end = text_.find('\n', target);
    for (size_t at = at_; end != kNone;) {
      const size_t quote =
          format_.quote == 0 ? kNone : text_.substr(0, end).find(format_.quote, at);
      if (quote == kNone) return end + 1;
      at = quote + 1;
      for (bool is_open = opens_cell(quote); is_open; at += is_open ? 1 : 0) {
        at = text_.find(format_.quote, at);
        if (at++ == kNone) return kNone;
        is_open = at < text_.size() && text_[at] == format_.quote;
      }
      if (at > end) end = text_.find('\n', at);
    }
    return kNone;
  }

  BytesPtr bytes_;
  std::string_view text_;
  size_t at_ = 0;
  int64_t line_;
  Format format_;
  std::array<bool, 256> stops_{};
};

/// One of the first rows, as a candidate delimiter splits it.
struct Split {
  int64_t line = 0;
  size_t width = 0;
  bool has_number = false;
};

std::vector<Split> first_splits(const BytesPtr& bytes, std::string_view text, Format format,
                                const char* delimiter) try {
  constexpr size_t kRows = 100;
  format.delimiter = delimiter;
  CsvRecords records(bytes, text.substr(0, size_t{1} << 20), 1, format);
  std::vector<Split> splits;
  const auto is_number = [](const Cell& cell) {
    return !trim(cell.text).empty() && is_digit(trim(cell.text)[0]);
  };
  for (Record record; splits.size() < kRows && records.next(record);)
    splits.push_back({record.line, record.problem.empty() ? record.cells.size() : 0,
                      std::ranges::any_of(record.cells, is_number)});
  return splits;
} catch (const Error&) {
  return {};
}

// Whether the `count` rows of `width` cells are a table below title lines, rather than values of a
// single column that happen to contain the delimiter.
bool is_table(const std::vector<Split>& splits, size_t width, size_t count) {
  const auto header = std::ranges::find(splits, width, &Split::width);
  const auto singles = static_cast<size_t>(std::ranges::count(splits, size_t{1}, &Split::width));
  if (splits[0].width > 1 || count > singles || header == splits.begin()) return true;
  const bool follows_gap = header->line > splits[0].line + (header - splits.begin());
  const auto below = header + 1;
  const bool has_data = below != splits.end() && below->width == width && below->has_number;
  return follows_gap || (has_data && !header->has_number);
}

// Scores a delimiter: how many rows have the commonest number of cells, and that number.
std::pair<size_t, size_t> regularity(const std::vector<Split>& splits) {
  std::map<size_t, size_t> widths;
  for (const auto& split : splits) {
    if (split.width > 1) ++widths[split.width];
  }
  std::pair<size_t, size_t> best;
  for (const auto& [width, rows] : widths) best = std::max(best, {rows, width});
  return best.first > 0 && is_table(splits, best.second, best.first) ? best : decltype(best)();
}

std::string likeliest_delimiter(const BytesPtr& bytes, std::string_view text,
                                const Format& format) {
  const auto is_wide_enough = [&](const Split& split) { return split.width >= format.comma_width; };
  if (format.comma_width &&
      std::ranges::all_of(first_splits(bytes, text, format, ","), is_wide_enough))
    return ",";
  std::pair<size_t, size_t> best;
  std::string found = ",";
  for (const char* delimiter : {",", ";", "\t", "|"}) {
    const auto score = regularity(first_splits(bytes, text, format, delimiter));
    if (score > best) std::tie(best, found) = std::pair(score, delimiter);
  }
  return found;
}

}  // namespace

std::unique_ptr<Records> csv_records(const BytesPtr& utf8, Format& format) {
  std::string_view text = without_bom(utf8->view());
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  // Excel's way to name the delimiter.
  const bool names_delimiter = text.starts_with("sep=") && text.size() > 5 && ends_line(text[5]);
  if (names_delimiter) format.delimiter = text.substr(4, 1);
  if (names_delimiter) text.remove_prefix(5);
  if (format.delimiter.empty()) format.delimiter = likeliest_delimiter(utf8, text, format);
  return std::make_unique<CsvRecords>(utf8, text, 1, format);
}

}  // namespace ingot::files
