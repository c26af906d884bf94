#include "cli/output.h"

#include <cctype>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/ranges.h"
#include "session/sources/subscription.h"

namespace ingot::cli {
namespace {

// An empty string is quoted, which tells it from NULL.
std::string csv_field(const session::Cell& cell) {
  if (!cell) return "";
  const bool needs_quotes = cell->empty() || cell->find_first_of(",\"\r\n") != std::string::npos;
  return needs_quotes ? '"' + replace_all(*cell, "\"", "\"\"") + '"' : *cell;
}

void write_csv_header(std::ostream& out, const Fields& fields) {
  out << join(mapped(fields, [](const Field& field) { return csv_field(field.name); }), ",")
      << '\n';
}

void write_csv_rows(std::ostream& out, session::Rows& rows) {
  for (auto batch = rows.values.next_rows(); !batch.empty(); batch = rows.values.next_rows()) {
    for (const auto& row : batch) out << join(mapped(row, csv_field), ",") << '\n';
  }
}

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// Numbers keep all their digits. NaN and the infinities, which JSON lacks, become strings.
std::string json_value(const session::Cell& cell, const Type& type) {
  if (!cell) return "null";
  if (type.is_number() && std::isdigit(static_cast<unsigned char>(cell->back()))) {
    return cell->starts_with('.') ? "0" + *cell : replace_all(*cell, "-.", "-0.");
  }
  if (type.name() == "BOOLEAN") return *cell;
  const bool is_json = (type.is_nested() || type.is_json()) && nlohmann::json::accept(*cell);
  return is_json ? replace_all(replace_all(*cell, "\n", " "), "\r", " ") : json_string(*cell);
}

// A repeated key would hide a column.
Strings json_keys(const Fields& fields) {
  Strings keys;
  for (const auto& field : fields) {
    std::string key = json_string(field.name);
    for (int copy = 1; contains(keys, key); ++copy)
      key = json_string(field.name + "_" + std::to_string(copy));
    keys.push_back(key);
  }
  return keys;
}

void write_json(std::ostream& out, session::Rows& rows) {
  const Strings keys = json_keys(rows.fields);
  const char* separator = "";
  out << '[';
  for (auto batch = rows.values.next_rows(); !batch.empty(); batch = rows.values.next_rows()) {
    for (const auto& row : batch) {
      out << std::exchange(separator, ",") << '{';
      for (size_t i = 0; i < row.size(); ++i)
        out << (i > 0 ? "," : "") << keys[i] << ':' << json_value(row[i], rows.fields[i].type);
      out << '}';
    }
  }
  out << "]\n";
}

void flush_result(std::ostream& out) {
  if (!out.flush())
    throw invalid("the result could not be written",
                  "Check that there is room where standard output goes.");
}

}  // namespace

void write_rows(std::ostream& out, session::Rows& rows, Format format) {
  switch (format) {
    case Format::Table: write_table(out, rows, "NULL"); break;
    case Format::Csv:
      write_csv_header(out, rows.fields);
      write_csv_rows(out, rows);
      break;
    case Format::Json: write_json(out, rows); break;
  }
  flush_result(out);
}

// CSV has one header for the whole stream, and the other formats a result for each batch.
void write_stream(std::ostream& out, session::Subscription& subscription, Format format) {
  if (format == Format::Csv) write_csv_header(out, subscription.fields());
  for (flush_result(out); !subscription.has_ended(); flush_result(out)) {
    if (auto rows = subscription.next(std::chrono::milliseconds(200)))
      format == Format::Csv ? write_csv_rows(out, *rows) : write_rows(out, *rows, format);
  }
}

void write_report(std::ostream& out, storage::Connection& connection,
                  const query::RowsBuilder& rows, Format format) {
  session::Rows result{rows.fields(), connection.run(rows.query())};
  format == Format::Table ? write_table(out, result, "") : write_rows(out, result, format);
  out.flush();
}

void write_report(std::ostream& out, const query::RowsBuilder& rows, Format format) {
  storage::Warehouse scratch({.threads = 1});
  engine::Activity activity;
  storage::Connection connection(scratch, activity);
  write_report(out, connection, rows, format);
}

}  // namespace ingot::cli
