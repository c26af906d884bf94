#include "server/postgres/copy_rows.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/ranges.h"
#include "duck/functions/postgres/values.h"
#include "files/encoding.h"
#include "query/postgres/rounding.h"
#include "sql/dialects/postgres.h"

namespace ingot::server::postgres {
namespace {

/// Parses COPY data as strictly as Postgres does: an empty line is a row too.
class CopyRows final : public duck::Feed::Part {
 public:
  CopyRows(std::string_view text, const Copy& copy, const Fields& fields, Strings& warnings)
      : text_(text), copy_(copy), fields_(fields), warnings_(warnings), is_rounded_(fields.size()) {
    if (is_binary()) read_signature();
    if (copy.has_header && !is_binary() && !is_done()) next_row();
  }

  void fill(duck::Batch& batch) override {
    while (!batch.is_full() && !is_done()) {
      const duck::Row row = is_binary() ? next_binary_row() : next_row();
      if (row.size() != fields_.size())
        throw flaw(rows_, counted(std::ssize(row), "value") + ", for " +
                              counted(std::ssize(fields_), "column"));
      for (size_t i = 0; i < row.size(); ++i) {
        row[i] ? batch.copy_text(i, for_column(i, row[i].value_or(""))) : batch.set_null(i);
      }
      batch.finish_row();
    }
  }

 private:
  static Error flaw(int64_t row, const std::string& what) {
    return {ErrorKind::Data, "row " + std::to_string(row) + " has " + what};
  }

  bool is_binary() const { return copy_.format == Copy::Format::Binary; }

  std::string take(int64_t count) {
    if (count < 0 || count > std::ssize(text_)) throw flaw(rows_ + 1, "been cut short");
    std::string taken(text_.substr(0, static_cast<size_t>(count)));
    text_.remove_prefix(taken.size());
    return taken;
  }
  int64_t take_integer(size_t size) {
    return Reader(take(static_cast<int64_t>(size))).integer(size);
  }

  void read_signature() {
    if (!text_.starts_with(kBinarySignature))
      throw Error(ErrorKind::Data, "the data lacks the signature of binary COPY");
    take(std::ssize(kBinarySignature) + 4);
    take(take_integer(4));
  }

  duck::Row next_binary_row() {
    duck::Row row;
    for (int64_t left = take_integer(2); left > 0; --left) {
      const int64_t length = take_integer(4);
      duck::Cell& cell = row.emplace_back(length == -1 ? duck::Cell() : take(length));
      if (!cell || row.size() > types_.size()) continue;
      // The client may take a JSON column for jsonb, whose values start with a version.
      const bool is_jsonb = types_[row.size() - 1] == query::PgOid::Json && cell->starts_with('\1');
      cell = text_of_binary(*cell, is_jsonb ? query::PgOid::Jsonb : types_[row.size() - 1]);
      files::require_utf8(files::Bytes(*cell));
    }
    ++rows_;
    return row;
  }

  // DuckDB reads a list of JSON values as one JSON array, which has no place for SQL's NULL.
  static std::string json_element(const duck::Cell& value) {
    if (!value) throw unsupported("COPY takes no NULL in an array of JSON", "Use INSERT.");
    if (!nlohmann::json::accept(*value))
      throw Error(ErrorKind::Data, "an element of an array is not JSON: " + *value);
    return *value;
  }

  // An array as the text from which DuckDB's cast reads a list.
  static std::string as_list(const Type& type, const std::string& array) {
    const Type element = element_type(type);
    const auto written = [&](const duck::Cell& value) {
      if (element.is_json()) return json_element(value);
      if (!value) return std::string("NULL");
      return '"' + replace_all(replace_all(for_type(element, *value), "\\", "\\\\"), "\"", "\\\"") +
             '"';
    };
    return "[" + join(mapped(duck::postgres::read_array(array), written), ",") + "]";
  }

  static std::string for_type(const Type& type, const std::string& value) {
    if (query::pg_type_of(type).element && value.starts_with('{')) return as_list(type, value);
    if (type.is_date() || type.is_timestamp()) return sql::date_for_duckdb(value);
    return type.name() == "BLOB" ? escaped_bytes(bytes_written_as(value)) : value;
  }

  std::string for_column(size_t index, const std::string& value) {
    const Type& type = fields_[index].type;
    if (!is_rounded_[index] && value.find_first_of(".eE") != std::string::npos) {
      const auto warning = query::rounding_warning(fields_[index], value);
      if (warning) warnings_.push_back(*warning);
      is_rounded_[index] = warning.has_value();
    }
    return for_type(type, value);
  }

  // A line that holds only \. ends the data.
  bool is_done() {
    if (is_binary()) return text_.empty() || text_ == "\xFF\xFF";
    if (text_.starts_with("\\.") && (text_.size() == 2 || text_[2] == '\n' || text_[2] == '\r')) {
      if (!trim(text_.substr(2)).empty())
        warnings_.push_back(
            "the line \\. ends the data, so what follows it is not loaded. In CSV, quote a value "
            "\\.");
      text_ = {};
    }
    return text_.empty();
  }

  void end_line() {
    const std::string_view end = text_.substr(0, text_.starts_with("\r\n") ? 2 : 1);
    if (rows_ == 0) ends_with_return_ = end == "\r";
    if (!end.empty() && ends_with_return_ != (end == "\r"))
      throw flaw(rows_ + 1, "a line break that is neither quoted nor escaped");
    text_.remove_prefix(end.size());
  }

  duck::Row next_row() {
    duck::Row row{next_cell()};
    while (text_.starts_with(copy_.delimiter)) {
      text_.remove_prefix(1);
      row.push_back(next_cell());
    }
    end_line();
    ++rows_;
    return row;
  }

  // Leaves `at` on the escape's last character.
  char unescaped(size_t& at) const {
    if (text_[at] == '.') throw flaw(rows_ + 1, "the end marker \\. beside other text");
    const bool is_hex = text_[at] == 'x';
    const std::string_view digits = is_hex ? text_.substr(at + 1, 2) : text_.substr(at, 3);
    unsigned value = 0;
    const auto [end, failure] =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, is_hex ? 16 : 8);
    if (failure != std::errc()) {
      const size_t named = kEscapes.find(text_[at]);
      return named % 2 == 0 ? kEscapes[named + 1] : text_[at];
    }
    if (value > 127) throw flaw(rows_ + 1, "an escape for a byte that is not ASCII");
    at = static_cast<size_t>(end - text_.data()) - 1;
    return static_cast<char>(value);
  }

  duck::Cell next_cell() {
    std::string value;
    bool is_quoted = false;
    size_t at = 0;
    for (; at < text_.size() &&
           (is_quoted || (text_[at] != copy_.delimiter && text_[at] != '\n' && text_[at] != '\r'));
         ++at) {
      const bool is_quote = copy_.is_csv() && text_[at] == copy_.quote;
      if (is_quote && !(is_quoted && text_.substr(at + 1).starts_with(copy_.quote))) {
        is_quoted = !is_quoted;
      } else {
        value += is_quote                                                        ? text_[++at]
                 : !copy_.is_csv() && text_[at] == '\\' && at + 1 < text_.size() ? unescaped(++at)
                                                                                 : text_[at];
      }
    }
    if (is_quoted) throw flaw(rows_ + 1, "a quote that is not closed");
    const bool is_null = text_.substr(0, at) == copy_.null;
    text_.remove_prefix(at);
    return is_null ? std::nullopt : duck::Cell(std::move(value));
  }

  std::string_view text_;
  const Copy& copy_;
  const Fields& fields_;
  std::vector<query::PgOid> types_ = oids_of(fields_);
  Strings& warnings_;
  std::vector<bool> is_rounded_;
  bool ends_with_return_ = false;
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<duck::Feed::Part> copy_rows(std::string_view data, const Copy& copy,
                                            const Fields& fields, Strings& warnings) {
  return std::make_unique<CopyRows>(data, copy, fields, warnings);
}

}  // namespace ingot::server::postgres
