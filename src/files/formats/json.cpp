#include <algorithm>

#include "files/formats/json_cells.h"

namespace ingot::files {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

size_t after_blanks(std::string_view text, size_t at) {
  return std::min(text.find_first_not_of(kBlanks, at), text.size());
}

size_t end_of_string(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
    at += text[at] == '\\' ? 1 : 0;
  return std::min(at + 1, text.size());
}

// Finds where a record ends by its brackets alone, so that a bad one costs only its own line.
size_t end_of_value(std::string_view text, size_t at) {
  if (text[at] == '"') return end_of_string(text, at);
  if (text[at] != '{' && text[at] != '[')
    return std::min(text.find_first_of(",]} \t\r\n", at + 1), text.size());
  for (int depth = 0; at < text.size();) {
    const char c = text[at];
    at = c == '"' ? end_of_string(text, at) : at + 1;
    depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    if (depth == 0) break;
  }
  return at;
}

/// Reads each top-level value, or each element of a top-level array, as a row. An object's members
/// are its cells.
class JsonRecords final : public Records {
 public:
  JsonRecords(BytesPtr bytes, const Format& format)
      : bytes_(std::move(bytes)),
        text_(without_bom(bytes_->view())),
        splits_array_(format.splits_array),
        cells_(format) {}

  bool next(Record& record) override {
    if (!find_value()) return false;
    record.reset(line_);
    if (line_end_ <= at_) line_end_ = std::min(text_.find('\n', at_), text_.size());
    const size_t line_end = line_end_;
    size_t end = end_of_value(is_by_line_ ? text_.substr(0, line_end) : text_, at_);
    require_bounded(record, end - at_, 0);
    const bool is_valid = cells_.read(text_.substr(at_, end - at_), record);
    if (!is_valid && !in_array_) end = end_of_bad_value(line_end, record);
    is_by_line_ = is_by_line_ ||
                  (!in_array_ && end <= line_end && text_.substr(line_end).starts_with("\n{\""));
    record.text = text_.substr(at_, end - at_);
    move_to(end);
    return true;
  }

  std::unique_ptr<Records> clone() const override { return std::make_unique<JsonRecords>(*this); }
  const Strings* keys() const override { return &cells_.keys(); }

 private:
  void move_to(size_t at) {
    line_ += std::ranges::count(text_.substr(at_, at - at_), '\n');
    at_ = at;
  }

  bool find_value() {
    for (;; ++at_) {
      move_to(after_blanks(text_, at_));
      if (at_ == text_.size() && in_array_)
        throw bad_file("its JSON array is not closed", "The file may be cut short; copy it again.");
      if (at_ == text_.size()) return false;
      const char c = text_[at_];
      if (in_array_ ? c == ']' : c == '[' && splits_array_) {
        in_array_ = !in_array_;
      } else if (c != ',') {
        return true;
      }
    }
  }

  // In JSON Lines, reading resumes on the next line. In other layouts the next row cannot be found,
  // so this throws.
  size_t end_of_bad_value(size_t line_end, const Record& record) const {
    const bool next_is_row =
        text_.substr(line_end).starts_with("\n{") || after_blanks(text_, line_end) == text_.size();
    if (!is_by_line_ && !next_is_row)
      throw bad_file(fmt::format("line {}: {}", line_, record.problem));
    return line_end - (text_[line_end - 1] == '\r' ? 1 : 0);
  }

  BytesPtr bytes_;
  std::string_view text_;
  size_t at_ = 0;
  size_t line_end_ = 0;
  int64_t line_ = 1;
  bool splits_array_;
  JsonCells cells_;
  bool in_array_ = false;
  bool is_by_line_ = false;
};

}  // namespace

std::unique_ptr<Records> json_records(const BytesPtr& utf8, const Format& format) {
  return std::make_unique<JsonRecords>(utf8, format);
}

}  // namespace ingot::files
