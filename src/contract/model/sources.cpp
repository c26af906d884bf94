#include "contract/model/sources.h"

#include <filesystem>

#include "base/ranges.h"
#include "contract/model/live_sources.h"
#include "contract/steps/steps.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::contract {
namespace {

namespace fs = std::filesystem;

/// The columns that a step or an option parses itself, and that must therefore be loaded as
/// written.
Strings parsed_by_hand(const Contract& contract) {
  Strings names;
  for (const char* option : {"implied_decimals", "date_formats"})
    append(names,
           mapped(contract["source"]["options"][option].members(), std::mem_fn(&Value::key)));
  for (const auto& step : transformations_of(contract)) {
    if (step.phase == Phase::Post) continue;
    if (step.is("map_values split")) names.push_back(step.spec["field"].text());
    if (!step.is("sql derive")) continue;
    sql::mentions(step.is("sql") ? query_in(step.spec)
                                 : sql::select({expression_in(step.spec.need("sql_duckdb sql"))}),
                  [&](const sql::Expr& node) {
                    if (sql::is_call(node,
                                     "replace regexp_replace regexp_extract strptime try_strptime "
                                     "substr substring left right split_part translate"))
                      append(names, names_in(sql::select(node.args)));
                    return false;
                  });
  }
  return names;
}

Strings text_columns(const Contract& contract) {
  Strings names = mapped(contract.fields, std::mem_fn(&ModelField::name));
  std::vector<std::pair<std::string, Type>> casts;
  for (const auto& step : transformations_of(contract)) {
    for (const auto& [from, to] :
         step.is("rename") ? renamings_in(step.spec) : decltype(renamings_in({}))()) {
      if (declared_as(contract, from)) names.push_back(from);
    }
    for (const auto& member : step.is("cast") && step.phase == Phase::Pre
                                  ? step.spec["columns"].members()
                                  : std::vector<Value>())
      casts.emplace_back(member.key, type_named(member.text()));
  }
  const Strings untouched = parsed_by_hand(contract);
  const auto entry = [&](const std::string& name, const Type& type) {
    const ModelField* field = declared_as(contract, name);
    const bool is_respelled =
        (type.is_number() || type.is_date() || type.is_timestamp() || type.name() == "BOOLEAN") &&
        !find_name(untouched, name) && !(field && find_name(untouched, field->name));
    return name + ":" + (is_respelled ? type.name() : "VARCHAR");
  };
  return concatenated(
      concatenated(mapped(names,
                          [&](const std::string& name) {
                            return entry(name, declared_as(contract, name)->type);
                          }),
                   mapped(casts, [&](const auto& cast) { return entry(cast.first, cast.second); })),
      mapped(untouched, [](const std::string& name) { return name + ":VARCHAR"; }));
}

// Collects the link's keys that are joined to a string field, where 1.1 must differ from 1.10.
void collect_text_keys(const Contract& contract, const std::string& link, const Value& spec,
                       Strings& keys) {
  const auto word = [&](const char* key) { return spec.is_map() ? spec[key].scalar : ""; };
  const ModelField* field = contract.field(word("on event_key field column"));
  const std::string key = word("key reference_key dim_key column");
  if (same_name(word("reference contract dim_table"), link) && field && field->type.is_text() &&
      !key.empty() && !find_name(keys, key + ":VARCHAR"))
    keys.push_back(key + ":VARCHAR");
  for (const auto& item : spec.items) collect_text_keys(contract, link, item, keys);
}

void add_type(sql::FileOptions& options, const Value& format) {
  if (format && !is_one_of(format.text(), "delta iceberg"))
    options.push_back(
        {"TYPE",
         {format.choice(
             "csv tsv json jsonl ndjson parquet excel xlsx xls xml avro orc fixed_width")},
         format.offset});
}

void add_reader_options(sql::FileOptions& options, const Value& written) {
  for (const auto& [key, option] : {std::pair("delimiter", "FIELD_DELIMITER"),
                                    {"quote_char", "QUOTE"},
                                    {"encoding", "ENCODING"},
                                    {"comment_prefix", "COMMENT_PREFIX"},
                                    {"null_values", "NULL_IF"},
                                    {"sheet_name", "SHEET"},
                                    {"row_tag", "ROW_TAG"},
                                    {"archive_member", "ARCHIVE_MEMBER"},
                                    {"record_length", "RECORD_LENGTH"},
                                    {"skip_footer", "SKIP_FOOTER"},
                                    {"date_format", "DATE_FORMAT"}}) {
    if (written[key]) options.push_back({option, written[key].texts(), written[key].offset});
  }
  if (!written["strip"].flag(true)) options.push_back({"PRESERVE_SPACE", {"TRUE"}});
  if (written["decimal_comma"])
    options.push_back({"DECIMAL_SEPARATOR", {written["decimal_comma"].flag(false) ? "," : "."}});
  const int64_t skipped = written["skip_rows"] ? written["skip_rows"].count()
                          : written["header_row"]
                              ? std::max<int64_t>(0, written["header_row"].count() - 1)
                              : -1;
  if (skipped >= 0) options.push_back({"SKIP_HEADER", {std::to_string(skipped)}});
  if (skipped >= 0 || written["has_header"])
    options.push_back({"HEADER", {written["has_header"].flag(true) ? "TRUE" : "FALSE"}});
}

// `range` counts from zero and leaves out its end; `start` counts from one.
Strings column_positions(const Contract& contract) {
  const Value& source = contract["source"];
  Strings positions;
  for (const Value& column : source["options"]["columns"].list()) {
    const int64_t start = column.need("start").count();
    if (start < 1 || column.need("width").count() < 1)
      throw column.error("start and width must be at least 1");
    positions.push_back(fmt::format("{}:{}-{}", column.need("name").text(), start,
                                    start + column["width"].count() - 1));
  }
  if (!positions.empty()) return positions;
  for (const ModelField& field : contract.fields) {
    const Value& range = field.spec["range"];
    if (!range) continue;
    if (range.list().size() != 2 || range.items[0].count() >= range.items[1].count())
      throw range.error("a range is a start and a later end, as in [0, 4]");
    positions.push_back(
        fmt::format("{}:{}-{}", field.name, range.items[0].count() + 1, range.items[1].count()));
  }
  if (positions.empty())
    throw source["format"].error("nothing says where the columns of a fixed-width file are",
                                 "Give each field a range, as in range: [0, 4].");
  return positions;
}

std::string glob_as_pattern(const std::string& glob) {
  std::string pattern = "(.*/)?";
  for (const char c : replace_all(glob, "**/", ""))
    pattern += c == '*'   ? "[^/]*"
               : c == '?' ? "[^/]"
               : std::string_view("\\^$.|+(){}").find(c) != std::string_view::npos
                   ? std::string{'\\', c}
                   : std::string{c};
  return pattern;
}

}  // namespace

bool looks_like_file(const std::string& path) {
  return contains(path, '/') ||
         is_one_of(fs::path(path).extension().string(),
                   ".csv .tsv .json .jsonl .ndjson .parquet .xlsx .xls .xml .avro .orc .gz .zip");
}

bool names_table(const Value& source) {
  const std::string path = source["path"].text();
  const bool is_file = looks_like_file(path);
  if (is_live_source(source) || (!open_format_of(source).empty() && !source["table"])) return false;
  return source["table"] || (source["type"].text() == "table" && !is_file) ||
         path.starts_with("table:");
}

std::string open_format_of(const Value& source) {
  for (const char* key : {"type", "format"}) {
    if (is_one_of(source[key].text(), "delta iceberg")) return lower(source[key].text());
  }
  return "";
}

std::string path_of(const Contract& contract, const std::string& written,
                    const std::string& folder) {
  const auto exists = [&](const fs::path& start) {
    return fs::exists(
        start / (written.find_first_of("*?[") == std::string::npos
                     ? fs::path(written)
                     : fs::path(written.substr(0, written.find_first_of("*?["))).parent_path()));
  };
  const fs::path start = fs::absolute(folder.empty() ? "." : folder);
  const fs::path own = fs::absolute(contract.file).parent_path();
  if (is_url(written) || exists(start) || !exists(own)) return written;
  return (own / written).lexically_normal().lexically_relative(start.lexically_normal());
}

sql::FileOptions source_options(const Contract& contract) {
  const Value& source = contract["source"];
  if (is_one_of(source["type"].text(), "dlt sftp"))
    throw source["type"].error(
        fmt::format("a source of the type {} is not supported", source["type"].text()),
        "Use files, a table, a database or a stream.");
  sql::FileOptions options{{"KEEP_BAD_LINES", {"TRUE"}}, {"TEXT_COLUMNS", text_columns(contract)}};
  add_type(options, source["format"]);
  add_reader_options(options, source);
  add_reader_options(options, source["options"]);
  if (same_name(source["format"].text(), "fixed_width"))
    options.push_back({"COLUMN_POSITIONS", column_positions(contract), source.offset});
  if (const Value& after = post_ingestion(contract); same_name(after["action"].text(), "archive"))
    options.push_back({"ARCHIVE_TO", {after.need("archive_path").text()}, after.offset});
  if (const Value& glob =
          source["pattern"] ? source["pattern"] : source["partition"]["file_pattern"])
    options.push_back({"PATTERN", {glob_as_pattern(glob.text())}, glob.offset});
  if (const Value& nested = source["flatten_nested"]; nested && !same_name(nested.scalar, "false"))
    options.push_back(
        {"FLATTEN", same_name(nested.scalar, "true") ? Strings{"*"} : nested.texts()});
  if (contract["server"]["cast_to_string"].flag(false))
    options.push_back({"ALL_VARCHAR", {"TRUE"}});
  return options;
}

// The files' format is detected, whatever `type` says.
sql::FileOptions link_options(const Contract& contract, const Value& link) {
  link["type"].choice("parquet csv json jsonl table delta iceberg");
  sql::FileOptions options{{"TEXT_IF_UNSURE", {"TRUE"}}};
  Strings keys;
  for (const char* section : {"transformations", "quality"})
    collect_text_keys(contract, link["name"].text(), contract[section], keys);
  if (!keys.empty()) options.push_back({"TEXT_COLUMNS", keys});
  return options;
}

const Value& post_ingestion(const Contract& contract) {
  static const Value none;
  const Value& written = contract["source"]["post_ingestion"]
                             ? contract["source"]["post_ingestion"]
                             : contract["server"]["post_ingestion"];
  return written["action"].choice("retain delete archive") == "retain" ? none : written;
}

}  // namespace ingot::contract
