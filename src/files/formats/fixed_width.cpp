#include <algorithm>

#include "base/ranges.h"
#include "files/formats/records.h"

namespace ingot::files {
namespace {

/// EBCDIC's line end, which converts to U+0085.
constexpr std::string_view kNextLine = "\xC2\x85";

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

size_t length_of_line_end(std::string_view text) {
  if (text.starts_with("\r\n") || text.starts_with(kNextLine)) return 2;
  return text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

/// Cuts each line, or each run of `record_length` characters in a file without lines, into columns.
class FixedWidthRecords final : public Records {
 public:
  FixedWidthRecords(BytesPtr bytes, const Format& format)
      : bytes_(std::move(bytes)),
        rest_(without_bom(bytes_->view())),
        format_(format),
        names_(mapped(format.ranges, std::mem_fn(&ColumnRange::name))) {
    const std::string_view inner = rest_.substr(0, rest_.find_last_not_of("\r\n") + 1);
    const bool has_lines = inner.find_first_of("\r\n") != std::string_view::npos ||
                           inner.find(kNextLine) != std::string_view::npos;
    // One line that ends properly is a single record, unless it holds a whole number of them.
    const auto length =
        static_cast<size_t>(std::ranges::count_if(inner, std::not_fn(continues_character)));
    if (format.record_length && !has_lines &&
        (inner.size() == rest_.size() || length % *format.record_length == 0))
      longest_ = *format.record_length;
    for (int64_t i = 0; i < format.skip_lines.value_or(0) && !rest_.empty(); ++i) take_line();
  }

  bool next(Record& record) override {
    do {
      if (rest_.empty()) return false;
      record.text = take_line();
    } while (trim(record.text).empty());
    record.reset(line_);
    const size_t length = starts_.size() - 1;
    if (format_.record_length && length != *format_.record_length)
      record.problem =
          fmt::format("Line length mismatch: expected {}, got {}", *format_.record_length, length);
    for (const ColumnRange& range : format_.ranges) {
      const size_t start = starts_[std::min(range.start, length)];
      const std::string_view padded =
          record.text.substr(start, starts_[std::min(range.end, length)] - start);
      const std::string_view value = format_.keeps_padding ? padded : trim(padded);
      record.cells.push_back({value, value.empty() ? CellKind::Null : CellKind::Bare});
    }
    return true;
  }

  std::unique_ptr<Records> clone() const override {
    return std::make_unique<FixedWidthRecords>(*this);
  }
  const Strings* keys() const override { return &names_; }

  /// Without a record length, says where the first records do not end with the last column.
  Strings notes() const {
    constexpr int kRecords = 1000;
    const size_t end = std::ranges::max(format_.ranges, {}, &ColumnRange::end).end;
    FixedWidthRecords rest = *this;
    Record record;
    for (int i = 0; !format_.record_length && i < kRecords && rest.next(record); ++i) {
      const size_t length = rest.starts_.size() - 1;
      const auto is_cut = [&](const ColumnRange& range) {
        return range.start < length && length < range.end &&
               parse_integer(record.text.substr(rest.starts_[range.start]));
      };
      if (length > end && !trim(record.text.substr(rest.starts_[end])).empty())
        return {
            fmt::format("left out the text after position {}, as on line {}; RECORD_LENGTH says "
                        "how long a record is",
                        end, record.line)};
      if (std::ranges::any_of(format_.ranges, is_cut))
        return {fmt::format(
            "line {} ends within a number; RECORD_LENGTH rejects records that are cut short",
            record.line)};
    }
    return {};
  }

 private:
  std::string_view take_line() {
    ++line_;
    starts_.assign(1, 0);
    size_t at = 0;
    while (at < rest_.size() && starts_.size() <= longest_ &&
           length_of_line_end(rest_.substr(at)) == 0) {
      for (++at; at < rest_.size() && continues_character(rest_[at]);) ++at;
      starts_.push_back(static_cast<uint32_t>(at));
      if (at > limits::kLineBytes) require_bounded({.line = line_}, at, 0);
    }
    const std::string_view line = rest_.substr(0, at);
    rest_.remove_prefix(at + length_of_line_end(rest_.substr(at)));
    return line;
  }

  BytesPtr bytes_;
  std::string_view rest_;
  Format format_;
  Strings names_;
  size_t longest_ = std::string_view::npos;
  int64_t line_ = 0;
  /// The offset of each character of the last line, and of its end.
  std::vector<uint32_t> starts_;
};

}  // namespace

std::unique_ptr<Records> fixed_width_records(const BytesPtr& utf8, const Format& format,
                                             Strings& notes) {
  if (format.ranges.empty())
    throw bad_file("nothing says where its columns are",
                   "Set COLUMN_POSITIONS, as in ('id:1-4', 'name:5-20').");
  auto records = std::make_unique<FixedWidthRecords>(utf8, format);
  append(notes, records->notes());
  return records;
}

}  // namespace ingot::files
