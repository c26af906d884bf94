#include "files/formats/file_feed.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include <functional>
#include <mutex>

#include "base/ranges.h"

namespace ingot::files {
namespace {

enum FeedColumn : size_t { kFileColumn, kLineColumn, kProblemColumn, kTextColumn, kFirstValue };

/// The type in which the feed hands a column's values to DuckDB.
enum class Delivery : uint8_t { Text, Integer, Date };

// Converting a checked cell here spares DuckDB a second parse. A staged load needs the text, to
// report a value that does not fit.
Delivery delivery_of(const WantedColumn& column, const FeedOptions& options) {
  if (options.direct_part_bytes == 0 || column.keeps_misfits) return Delivery::Text;
  if (column.type.is_date()) return Delivery::Date;
  return is_one_of(column.type.name(), "BIGINT INTEGER SMALLINT") ? Delivery::Integer
                                                                  : Delivery::Text;
}

struct Wanted {
  std::vector<WantedColumn> columns;
  std::vector<Shape> shapes;
  std::vector<Delivery> deliveries;
  FeedOptions options;
};

bool may_change_type(const ColumnInference& inference, const WantedColumn& column) {
  if (!column.type.is_number()) return false;
  if (inference.is_codes()) return true;
  if (!column.type.is_float()) return inference.has_fractions();
  return inference.has_long_numbers() ||
         (column.typing == Typing::Guessed && inference.spellings().has_uneven_fractions());
}

/// One range of a file, which one thread converts to batches of rows.
class FilePart final : public duck::Feed::Part {
 public:
  FilePart(const FeedFile& file, const Wanted& wanted, std::unique_ptr<Records> records,
           std::mutex& inference_mutex)
      : file_(file),
        table_(*file.table),
        wanted_(wanted),
        records_(std::move(records)),
        inference_mutex_(inference_mutex),
        inferences_(table_.is_sampled_whole ? 0 : wanted.columns.size()),
        file_text_(table_.bytes ? table_.bytes->view() : std::string_view()) {
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      if (!table_.columns[i].is_named && table_.has_names() &&
          table_.columns[i].inference.is_blank())
        blank_columns_.push_back(i);
    }
  }

  void fill(duck::Batch& batch) override {
    while (!batch.is_full() && records_->next(record_) && record_.line < table_.footer_line) {
      problem_ = table_.fault_in(record_);
      if (is_direct()) check_unsampled_rows();
      for (size_t i = 0; i < wanted_.shapes.size(); ++i) {
        if (!problem_.empty() || !set_value(batch, i)) batch.set_null(kFirstValue + i);
      }
      if (!problem_.empty() && is_direct()) throw bad_file(problem_);
      batch.borrow_text(kFileColumn, file_.name);
      batch.set_number(kLineColumn, record_.line);
      batch.copy_text(kProblemColumn, problem_);
      set_text(batch, kTextColumn, record_.text);
      batch.finish_row();
    }
    if (!batch.is_full()) finish_inference();
  }

 private:
  bool is_direct() const { return wanted_.options.direct_part_bytes > 0; }

  // Merges this part's inference into the file's, because two spellings of one number may lie in
  // different parts. Throws if the guessed type no longer holds.
  void finish_inference() {
    for (size_t i = 0; i < inferences_.size(); ++i) {
      const auto* column = std::get_if<size_t>(&file_.origins[i]);
      if (!column || inferences_[i].is_blank()) continue;
      inferences_[i].resolve(table_.columns[*column].context);
      const std::scoped_lock lock(inference_mutex_);
      ColumnInference& whole = *file_.inferences.at(*column);
      whole.add(inferences_[i]);
      if (may_change_type(whole, wanted_.columns[i]))
        throw bad_file("the type was guessed from too few rows");
    }
  }

  void check_unsampled_rows() {
    for (const size_t column : blank_columns_) {
      if (column < record_.cells.size() && !record_.cells[column].is_empty())
        problem_ = "a column without a name has a value";
    }
  }

  void set_text(duck::Batch& batch, size_t column, std::string_view text) const {
    const bool lasts = std::less_equal()(file_text_.data(), text.data()) &&
                       std::less()(text.data(), file_text_.data() + file_text_.size());
    lasts ? batch.borrow_text(column, text) : batch.copy_text(column, text);
  }

  // Writes the value of a wanted column. Returns false if it is NULL or invalid.
  bool set_value(duck::Batch& batch, size_t index) {
    const Origin& origin = file_.origins[index];
    Cell cell;
    Conventions conventions{DecimalMark::Point};
    if (const auto* column = std::get_if<size_t>(&origin)) {
      if (*column < record_.cells.size()) cell = record_.cells[*column];
      if (cell.kind != CellKind::Exact) conventions = table_.columns[*column].context.conventions;
      if (record_.text[0] != '{' && has_json_rows(table_.format.type))
        problem_ = "it is not a JSON object";
    } else if (const auto* constant = std::get_if<std::string>(&origin)) {
      cell = {*constant, CellKind::Bare};
    } else if (std::holds_alternative<WholeRow>(origin)) {
      cell = {record_.text, CellKind::Nested};
    }
    if (table_.is_null(cell)) return false;
    const Shape shape = wanted_.shapes[index];
    const bool has_value = shape == Shape::Text   ? normalize_text(cell)
                           : shape == Shape::Json ? normalize_json(cell)
                           : shape == Shape::Binary && table_.format.binary != BinaryFormat::Escaped
                               ? normalize_binary(cell, index)
                               : normalize_typed(cell, index, conventions);
    if (has_value) deliver(batch, index, cell.text);
    return has_value;
  }

  void deliver(duck::Batch& batch, size_t index, std::string_view plain) const {
    const size_t column = kFirstValue + index;
    switch (wanted_.deliveries[index]) {
      case Delivery::Text: return set_text(batch, column, plain);
      case Delivery::Date: {
        const std::chrono::year_month_day day = day_in(plain);
        if (!day.ok()) throw bad_file("a date does not exist");
        return batch.set_date(column, day);
      }
      case Delivery::Integer:
        const std::optional<int64_t> value = parse_integer(plain);
        if (!value) throw bad_file("a whole number is too large");
        return batch.set_number(column, *value);
    }
  }

  // "" is empty text, unless the writer quotes everything and has no other way to write NULL.
  bool normalize_text(Cell& cell) const {
    if (table_.format.trims_text && cell.kind != CellKind::Quoted) cell.text = trim(cell.text);
    if (!cell.text.empty() || !table_.format.empty_is_null || cell.kind == CellKind::String)
      return true;
    return cell.kind == CellKind::Quoted &&
           (table_.format.defaults == Defaults::Snowflake ||
            contains(mapped(record_.cells, std::mem_fn(&Cell::kind)), CellKind::Bare));
  }

  bool normalize_binary(Cell& cell, size_t index) {
    if (!normalize_text(cell)) return false;
    if (read_binary(cell.text, table_.format.binary, buffer_)) {
      cell.text = buffer_;
      return true;
    }
    problem_ = "column " + wanted_.columns[index].name + ": '" + std::string(cell.text) +
               "' is not " +
               (table_.format.binary == BinaryFormat::Hex ? "hexadecimal" : "base64") +
               "; BINARY_FORMAT takes HEX, BASE64 or UTF8";
    return false;
  }

  bool normalize_json(Cell& cell) {
    const bool is_json = table_.format.type == FileType::Json;
    if (is_json && cell.kind == CellKind::Exact) return true;
    if ((is_json && cell.kind == CellKind::String) ||
        (cell.kind != CellKind::Nested && !cell.is_empty() && !nlohmann::json::accept(cell.text)))
      cell.text = buffer_ = nlohmann::json(cell.text).dump();
    return !cell.is_empty();
  }

  bool normalize_typed(Cell& cell, size_t index, Conventions conventions) {
    const Shape shape = wanted_.shapes[index];
    const std::string_view written = cell.text;
    const Reading reading = read_value(cell.text, shape, conventions, buffer_);
    const WantedColumn& field = wanted_.columns[index];
    if (!inferences_.empty() && field.typing != Typing::Declared) {
      if (reading == Reading::Value)
        inferences_[index].add_read({written, cell.kind}, cell.text, shape);
      if (reading == Reading::Null) inferences_[index].add({written, cell.kind}, record_.line);
    }
    if (reading == Reading::Value || (reading == Reading::Invalid && field.keeps_misfits))
      return true;
    if (reading != Reading::Null)
      problem_ = "column " + field.name + ": " + misfit_message(written, shape, reading);
    return false;
  }

  const FeedFile& file_;
  const Table& table_;
  const Wanted& wanted_;
  std::unique_ptr<Records> records_;
  std::mutex& inference_mutex_;
  /// The inference over this part's values, by wanted column. Empty if the file was sampled whole.
  std::vector<ColumnInference> inferences_;
  std::string_view file_text_;
  std::vector<size_t> blank_columns_;
  Record record_;
  std::string problem_;
  std::string buffer_;
};

class FileFeed final : public duck::Feed {
 public:
  FileFeed(std::vector<FeedFile> files, Wanted wanted)
      : files_(std::move(files)), wanted_(std::move(wanted)) {}

  Fields fields() const override {
    const Type text("VARCHAR");
    Fields fields{{kFile, text}, {kLine, Type("BIGINT")}, {kProblem, text}, {kText, text}};
    const std::array types{text, Type("BIGINT"), Type("DATE")};
    for (size_t i = 0; i < wanted_.deliveries.size(); ++i)
      fields.push_back({value_name(i), types.at(static_cast<size_t>(wanted_.deliveries[i]))});
    return fields;
  }

  bool is_parallel() const override { return wanted_.options.direct_part_bytes > 0; }

  std::unique_ptr<Part> next_part() override {
    if (!rest_ && started_ == files_.size()) return nullptr;
    if (!rest_) rest_ = files_[started_++].table->records->clone();
    auto part = is_parallel() ? rest_->split(wanted_.options.direct_part_bytes) : nullptr;
    return std::make_unique<FilePart>(files_[started_ - 1], wanted_,
                                      part ? std::move(part) : std::move(rest_), inference_mutex_);
  }

 private:
  std::vector<FeedFile> files_;
  Wanted wanted_;
  size_t started_ = 0;
  std::mutex inference_mutex_;
  std::unique_ptr<Records> rest_;
};

}  // namespace

std::shared_ptr<duck::Feed> feed_of(std::vector<FeedFile> files, std::vector<WantedColumn> wanted,
                                    FeedOptions options) {
  const auto shapes =
      mapped(wanted, [](const WantedColumn& column) { return shape_of(column.type); });
  const auto deliveries =
      mapped(wanted, [&](const WantedColumn& column) { return delivery_of(column, options); });
  return std::make_shared<FileFeed>(std::move(files),
                                    Wanted{std::move(wanted), shapes, deliveries, options});
}

}  // namespace ingot::files
