#include "server/http/results.h"

#include "base/ranges.h"
#include "base/scratch_folder.h"
#include "duck/vectors/row_batch.h"
#include "files/bytes.h"
#include "sql/build.h"
#include "sql/print.h"
#include "sql/script.h"

namespace ingot::server {
namespace {

// A spreadsheet would take such text for a formula.
sql::ExprPtr as_inert_text(const sql::ExprPtr& text) {
  return sql::case_when({sql::call("regexp_matches", {text, sql::string("^[=+@\\t\\r-]")}),
                         sql::infix(sql::string("'"), "||", text), text});
}

// DuckDB would write a 128-bit integer as a double.
Type parquet_type(const Type& type, const std::vector<duck::Row>& rows, size_t column) {
  if (!is_one_of(type.name(), "HUGEINT UHUGEINT")) return type.storable();
  const auto fits = [&](const duck::Row& row) { return row[column].value_or("").size() <= 38; };
  return Type(std::ranges::all_of(rows, fits) ? "DECIMAL(38,0)" : "VARCHAR");
}

/// The line and the browser's string index of the place in `script` that follows `before`, the
/// start of a statement that begins on `first_line`.
Json place_of(const std::string& script, int first_line, std::string_view before) {
  const auto begins_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
  const int64_t line = first_line + std::ranges::count(before, '\n');
  int64_t lines_left = line - 1;
  int64_t columns_left =
      std::ranges::count_if(before.substr(before.rfind('\n') + 1), begins_character);
  int64_t position = 0;
  for (const unsigned char byte : script) {
    if (!begins_character(byte)) continue;
    if (lines_left == 0 && columns_left-- == 0) break;
    if (lines_left > 0 && byte == '\n') --lines_left;
    position += byte >= 0xF0U ? 2 : 1;
  }
  return {{"line", line}, {"position", position}};
}

// Rows are computed as they are read, so a statement may fail after it has been logged.
Json described(session::Session& session, session::Rows& rows,
               const std::function<Json(session::Rows&)>& describe) try {
  return describe(rows);
} catch (const Error& error) {
  const Error explained = session.activity().explained(error);
  session.log_late_failure(explained);
  session.abort();
  throw Error(explained);
}

}  // namespace

KeptRows KeptRows::read(session::Rows& result, size_t most_rows, size_t most_bytes) {
  KeptRows kept{result.fields};
  for (auto batch = result.values.next_rows(); !batch.empty(); batch = result.values.next_rows()) {
    for (duck::Row& row : batch) {
      kept.is_cut = kept.rows.size() == most_rows || kept.bytes > most_bytes;
      if (kept.is_cut) return kept;
      for (const duck::Cell& cell : row) kept.bytes += sizeof(cell) + (cell ? cell->size() : 0);
      kept.rows.push_back(std::move(row));
    }
  }
  return kept;
}

Json KeptRows::page(size_t offset, size_t count) const {
  Json shown = Json::array();
  for (size_t i = offset; i < rows.size() && i - offset < count; ++i)
    shown.push_back(
        mapped(rows[i], [](const duck::Cell& cell) { return cell ? Json(*cell) : Json(); }));
  const auto columns = mapped(fields, [](const Field& field) {
    return Json{
        {"name", field.name}, {"type", field.type.name()}, {"isNumber", field.type.is_number()}};
  });
  return {{"columns", columns}, {"rows", shown}, {"total", rows.size()}, {"isCut", is_cut}};
}

std::string KeptRows::as_file(storage::Warehouse& warehouse, const std::string& format) const {
  if (!is_one_of(format, "csv parquet")) throw invalid("a result is downloaded as csv or parquet");
  const bool is_csv = same_name(format, "csv");
  Strings names;
  sql::Exprs items;
  for (const auto& [name, type] : fields) {
    sql::ExprPtr value = sql::name(names.emplace_back("f" + std::to_string(names.size())));
    if (type.is_nested()) value = sql::cast(value, Type("JSON"));
    if (!is_csv) value = sql::cast(value, parquet_type(type, rows, names.size() - 1));
    const bool is_formula = is_csv && name.find_first_of("=+-@\t\r") == 0;
    items.push_back(sql::aliased(is_csv && type.is_text() ? as_inert_text(value) : value,
                                 is_formula ? "'" + name : name));
  }
  const duck::RegisteredBatch batch(duck::RowBatch::of_texts(rows, fields.size()));
  const ScratchFolder folder;
  engine::Activity activity;
  storage::Connection connection(warehouse, activity);
  const sql::command::CopyTo copy{sql::select(items, sql::row_batch(batch.id(), "_rows", names)),
                                  folder.file("rows"),
                                  {{"format", {sql::string(lower(format))}}}};
  connection.local().raw().run(sql::print(copy).text());
  return std::string(files::read_bytes(copy.path)->view());
}

session::SessionOptions collecting(Strings& remarks, session::SessionOptions options) {
  options.listener = [&remarks](const sql::Diagnostic& diagnostic) {
    remarks.push_back(diagnostic.message +
                      (diagnostic.remedy.empty() ? "" : ". " + diagnostic.remedy));
  };
  return options;
}

Json run_script(session::Session& session, Strings& remarks, const std::string& text,
                const std::function<Json(session::Rows&)>& describe) {
  sql::Script script;
  script.append(text);
  script.close();
  Json results = Json::array();
  while (const auto statement = script.next(session.state().dialect())) {
    const Stopwatch watch;
    Json& result = results.emplace_back(Json::object());
    try {
      if (std::optional<session::Rows> rows = session.execute(statement->text))
        result = described(session, *rows, describe);
    } catch (const Error& error) {
      // Filling in variables moves the rest of a statement.
      const bool has_place = error.offset() >= 0 && session.statement_text() == statement->text;
      const size_t first =
          std::min(statement->text.find_first_not_of(" \t\r\n"), statement->text.size());
      result = place_of(text, statement->line,
                        std::string_view(statement->text)
                            .substr(0, has_place ? static_cast<size_t>(error.offset()) : first));
      result.update(
          {{"error", fmt::format("Line {}: {}", result["line"].get<int64_t>(), error.message())},
           {"message", error.message()},
           {"hint", error.hint()}});
    }
    result["remarks"] = std::exchange(remarks, {});
    result["milliseconds"] = watch.milliseconds();
    if (result.contains("error")) break;
  }
  return results;
}

}  // namespace ingot::server
