#include "ingest/unload.h"

#include <filesystem>

#include "base/ranges.h"
#include "base/scratch_folder.h"
#include "sql/build.h"

namespace ingot::ingest {
namespace {

using files::FileType;
using sql::ExprPtr;

ExprPtr with_prefixed(ExprPtr text, const Strings& specials, char escape) {
  for (const auto& special : specials)
    text = sql::call("replace", {text, sql::string(special), sql::string(escape + special)});
  return text;
}

ExprPtr text_in_file(const ExprPtr& value, const Type& type, files::BinaryFormat binary) {
  using files::BinaryFormat;
  if (type.name() == "BLOB" && binary != BinaryFormat::Escaped)
    return sql::call(binary == BinaryFormat::Hex      ? "hex"
                     : binary == BinaryFormat::Base64 ? "base64"
                                                      : "decode",
                     {value});
  return sql::cast(type.is_nested() ? sql::call("to_json", {value}) : value, Type("VARCHAR"));
}

}  // namespace

FileWriter::FileWriter(const Options& options, Form form)
    : format_(options.format), extension_(options.file_extension) {
  if (format_.type == FileType::Auto) format_.type = FileType::Csv;
  if (format_.delimiter.empty()) format_.delimiter = ",";
  if (format_.type != FileType::Csv && format_.type != FileType::Json &&
      format_.type != FileType::Parquet)
    throw unsupported("files are written only as CSV, JSON or PARQUET");
  if (options.compression == "ZIP" ||
      (!format_.encoding.empty() && !is_one_of(format_.encoding, "UTF8 UTF-8")))
    throw unsupported("files are written only in UTF-8, with GZIP or no compression");
  if (extension_.find_first_of(std::string("/\0", 2)) != std::string::npos)
    throw invalid("FILE_EXTENSION cannot name a folder", "Write it as 'csv' or 'txt.gz'.");
  // Snowflake compresses unless it is told not to.
  is_compressed_ =
      format_.type != FileType::Parquet &&
      (options.compression == "GZIP" || (options.compression == "AUTO" && form == Form::Stage));
}

std::string FileWriter::extension() const {
  if (!extension_.empty()) return extension_.starts_with('.') ? extension_ : "." + extension_;
  if (format_.type == FileType::Parquet) return ".parquet";
  return std::string(format_.type == FileType::Csv ? ".csv" : ".json") +
         (is_compressed_ ? ".gz" : "");
}

// A value is enclosed only if it would otherwise read as something else, or if the options name the
// quote and it is text.
ExprPtr FileWriter::csv_field(const ExprPtr& value, const Type& type) const {
  const ExprPtr text = text_in_file(value, type, format_.binary);
  const ExprPtr null = sql::string(format_.nulls.empty() ? "" : format_.nulls[0]);
  Strings specials{format_.delimiter, "\n", "\r"};
  if (format_.bare_escape != 0) specials.insert(specials.begin(), {format_.bare_escape});
  const auto has_any = [&] {
    return sql::any_of(mapped(specials, [&](const std::string& special) {
      return sql::call("contains", {text, sql::string(special)});
    }));
  };
  if (format_.quote == 0) {
    const ExprPtr fault = sql::call(
        duck::kFail,
        {sql::string(
            "a value holds a delimiter, and the format has neither a quote nor an escape")});
    return sql::call("coalesce",
                     {format_.bare_escape != 0 ? with_prefixed(text, specials, format_.bare_escape)
                                               : sql::case_when({has_any(), fault, text}),
                      null});
  }
  const std::string quote(1, format_.quote);
  specials.push_back(quote);
  const bool has_escape = format_.escape != 0 && format_.escape != format_.quote;
  const ExprPtr inside = has_escape ? with_prefixed(text, {{format_.escape}, quote}, format_.escape)
                                    : with_prefixed(text, {quote}, format_.quote);
  const bool is_always =
      type.is_text() && format_.defaults == files::Defaults::Snowflake && !format_.notes_quotes;
  const ExprPtr needs_quotes =
      sql::any_of({sql::boolean(is_always), has_any(),
                   sql::in_list(text, mapped(concatenated(format_.nulls, {""}), sql::string))});
  return sql::case_when({sql::is_null(value), null, needs_quotes,
                         sql::call("concat", {sql::string(quote), inside, sql::string(quote)}),
                         text});
}

// One column with each row's line. Its name is the header's line.
sql::QueryPtr FileWriter::lines(Transaction& transaction, const sql::QueryPtr& rows,
                                const Fields& fields) const {
  Strings columns;
  sql::Exprs members;
  sql::Exprs values{sql::string(format_.delimiter)};
  sql::Exprs titles = values;
  for (const auto& [name, type] : fields) {
    const ExprPtr value = sql::name(columns.emplace_back("f" + std::to_string(columns.size())));
    append(members, {sql::string(name), value});
    values.push_back(csv_field(value, type));
    titles.push_back(csv_field(sql::string(name), Type("VARCHAR")));
  }
  const sql::TablePtr source = sql::subquery(rows, "_rows", columns);
  if (format_.type == FileType::Json) {
    const bool is_document =
        fields.size() == 1 && (fields[0].type.is_json() || fields[0].type.is_nested());
    const ExprPtr json = sql::cast(
        is_document ? sql::call("to_json", {members[1]}) : sql::call("json_object", members),
        Type("VARCHAR"));
    return sql::select({sql::call("coalesce", {json, sql::string("null")})}, source);
  }
  const duck::Cell header =
      transaction.run(sql::select({sql::call("concat_ws", titles)})).all_rows().at(0).at(0);
  return sql::select({sql::aliased(sql::call("concat_ws", values), header.value_or(""))}, source);
}

int64_t FileWriter::write(Transaction& transaction, const sql::QueryPtr& rows, const Fields& fields,
                          const std::string& path) const {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(path).parent_path();
  const fs::path hidden = folder / unique_name(".unload");
  const std::shared_ptr<void> cleanup(nullptr, [&](void* /*nothing*/) {
    std::error_code gone;
    fs::remove(hidden, gone);
  });
  std::error_code fault;
  if (fs::create_directories(folder, fault); fault)
    throw invalid("cannot make the folder " + folder.string() + ": " + fault.message());
  const sql::QueryPtr collected = transaction.engine().collected(rows);
  sql::command::CopyTo copy{collected, hidden, {{"FORMAT", {sql::string("parquet")}}}};
  if (format_.type != FileType::Parquet) {
    const bool has_header =
        format_.type == FileType::Csv && format_.header == files::Header::Present;
    copy = {lines(transaction, collected, fields),
            hidden,
            {{"FORMAT", {sql::string("csv")}},
             {"QUOTE", {sql::string("")}},
             {"ESCAPE", {sql::string("")}},
             {"HEADER", {sql::boolean(has_header)}},
             {"COMPRESSION", {sql::string(is_compressed_ ? "gzip" : "none")}}}};
  }
  const int64_t count = transaction.connection().local().run(copy).count();
  if (count == 0) return 0;
  flush_to_disk(hidden);
  if (fs::rename(hidden, path, fault); fault)
    throw invalid("cannot write " + path + ": " + fault.message());
  flush_to_disk(folder);
  return count;
}

}  // namespace ingot::ingest
