#include "ingest/options.h"

#include <regex>

#include "base/ranges.h"
#include "files/content.h"
#include "files/encoding.h"
#include "files/formats/header.h"

namespace ingot::ingest {
namespace {

using sql::FileOption;

Error bad_value(const FileOption& option, const std::string& allowed) {
  return invalid(fmt::format("'{}' is not a value for {}", join(option.values, ", "), option.key),
                 fmt::format("Write {}.", allowed), option.offset);
}

const std::string& text_of(const FileOption& option) {
  if (option.values.size() != 1) throw bad_value(option, "one value");
  return option.values[0];
}

template <typename T>
T one_of(const FileOption& option, const std::vector<std::pair<std::string, T>>& choices) {
  for (const auto& [names, value] : choices) {
    if (is_one_of(text_of(option), names)) return value;
  }
  throw bad_value(
      option, join(mapped(choices, [](const auto& choice) { return split(choice.first, ' ')[0]; }),
                   " or "));
}

bool flag_of(const FileOption& option) {
  return one_of<bool>(option, {{"TRUE", true}, {"FALSE", false}});
}

int64_t count_of(const FileOption& option) {
  const auto count = parse_integer(text_of(option));
  if (!count || *count < 0) throw bad_value(option, "a whole number");
  return *count;
}

// The duckdb dialect has no escapes in strings, and Snowflake also takes hexadecimal and octal.
std::string characters_of(const FileOption& option) {
  const std::string& text = text_of(option);
  if (text == "\\t") return "\t";
  const bool is_hex = text.size() == 4 && text.starts_with("0x") &&
                      text.find_first_not_of("0123456789abcdefABCDEF", 2) == std::string::npos;
  const bool is_octal = text.size() == 4 && text[0] == '\\' &&
                        text.find_first_not_of("01234567", 1) == std::string::npos;
  if (is_octal) return {static_cast<char>(std::stoi(text.substr(1), nullptr, 8))};
  return is_hex ? std::string(1, static_cast<char>(std::stoi(text, nullptr, 16))) : text;
}

char character_of(const FileOption& option) {
  const std::string text = characters_of(option);
  if (text.empty() || same_name(text, "NONE")) return 0;
  if (text.size() > 1) throw bad_value(option, "one character, or NONE");
  return text[0];
}

void set_type(Options& options, const FileOption& option) {
  using files::FileType;
  options.format.type = one_of<FileType>(option, {{"CSV TSV", FileType::Csv},
                                                  {"JSON JSONL NDJSON", FileType::Json},
                                                  {"PARQUET", FileType::Parquet},
                                                  {"XLSX XLS EXCEL", FileType::Xlsx},
                                                  {"XML", FileType::Xml},
                                                  {"AVRO", FileType::Avro},
                                                  {"ORC", FileType::Orc},
                                                  {"FIXED_WIDTH", FileType::FixedWidth},
                                                  {"AUTO", FileType::Auto}});
  if (same_name(text_of(option), "TSV")) options.format.delimiter = "\t";
}

void set_delimiter(Options& options, const FileOption& option) {
  const std::string text = characters_of(option);
  if (text.empty() || text.find_first_of("\r\n") != std::string::npos)
    throw bad_value(option, "a delimiter such as ','");
  // No line contains a line end, so this delimiter never splits one.
  options.format.delimiter = same_name(text, "NONE") ? "\n" : text;
}

void set_encoding(Options& options, const FileOption& option) {
  if (!files::is_known_encoding(text_of(option)))
    throw bad_value(option, "an encoding such as 'UTF-8' or 'Windows-1252'");
  options.format.encoding = text_of(option);
}

// Only the order of day and month is taken from the format; the readers detect the rest.
void set_date_order(Options& options, const FileOption& option) {
  const std::string format = upper(text_of(option));
  if (format == "AUTO") return;
  options.time_formats[replace_all(option.key, "_", "")] = text_of(option);
  const size_t day = format.find('D');
  const size_t month = format.find('M');
  if (day == std::string::npos || month == std::string::npos)
    throw bad_value(option, "'DD/MM/YYYY' or 'MM/DD/YYYY'");
  if (format.find('Y') < std::min(day, month)) {
    if (day < month ||
        (format.find("YYYY") == std::string::npos && format.find("%Y") == std::string::npos))
      throw bad_value(option,
                      "a year of four digits before the month and the day, or else the year last");
    return;
  }
  const bool has_dots = contains(format.substr(0, day), '.');
  options.format.date_order = day < month ? files::DateOrder::DayFirst
                              : has_dots  ? files::DateOrder::MonthFirstWithDots
                                          : files::DateOrder::MonthFirst;
}

void set_quote(Options& options, const FileOption& option) {
  options.format.quote = character_of(option);
  options.format.notes_quotes = false;
}

void set_binary_format(Options& options, const FileOption& option) {
  using files::BinaryFormat;
  options.format.binary = one_of<BinaryFormat>(option, {{"HEX", BinaryFormat::Hex},
                                                        {"BASE64", BinaryFormat::Base64},
                                                        {"UTF8 UTF-8", BinaryFormat::Utf8}});
}

void set_on_error(Options& options, const FileOption& option) {
  std::smatch limit;
  if (std::regex_match(text_of(option), limit,
                       std::regex("SKIP_FILE_([1-9][0-9]{0,8})(%?)", std::regex::icase))) {
    options.on_error = OnError::SkipFile;
    options.error_limit = std::stoll(limit[1]);
    options.limit_is_percent = limit[2].length() > 0;
    return;
  }
  options.on_error = one_of<OnError>(option, {{"ABORT_STATEMENT ABORT", OnError::Abort},
                                              {"SKIP_FILE", OnError::SkipFile},
                                              {"CONTINUE", OnError::Continue}});
}

void set_pattern(Options& options, const FileOption& option) {
  try {
    std::ignore = std::regex(options.pattern = text_of(option));
  } catch (const std::regex_error&) {
    throw bad_value(option, "a regular expression, such as '.*[.]csv'");
  }
}

void set_quiet_period(Options& options, const FileOption& option) {
  options.quiet_period = text_of(option) == "0" ? Duration() : parse_duration(text_of(option));
  if (!options.quiet_period) throw bad_value(option, "a time such as '10 seconds', or 0");
}

// Parses a list such as ('amount:DOUBLE', 'note').
void set_text_columns(Options& options, const FileOption& option) {
  options.text_columns = mapped(option.values, [](const std::string& column) {
    const size_t colon = std::min(column.rfind(':'), column.size());
    return Field{column.substr(0, colon),
                 Type(colon < column.size() ? upper(column.substr(colon + 1)) : "VARCHAR")};
  });
}

// Parses a list such as ('id:1-4', 'name:5-20'), whose positions count from one.
void set_positions(Options& options, const FileOption& option) {
  static const std::regex position(R"((.+):\s*([1-9]\d{0,8})\s*-\s*(\d{1,9}))");
  options.format.ranges = mapped(option.values, [&](const std::string& column) {
    std::smatch parts;
    if (column.size() > 1000 || !std::regex_match(column, parts, position) ||
        std::stoul(parts[3]) < std::stoul(parts[2]))
      throw bad_value(option,
                      "each column's first and last position, as in ('id:1-4', 'name:5-20')");
    return files::ColumnRange{parts[1], std::stoul(parts[2]) - 1, std::stoul(parts[3])};
  });
  if (options.format.type == files::FileType::Auto)
    options.format.type = files::FileType::FixedWidth;
}

void set_record_length(Options& options, const FileOption& option) {
  if (count_of(option) == 0) throw bad_value(option, "a number above zero");
  options.format.record_length = count_of(option);
}

void set_archive_folder(Options& options, const FileOption& option) {
  if (text_of(option).empty() || is_url(text_of(option))) throw bad_value(option, "a local folder");
  options.archive_to = text_of(option);
}

void set_compression(Options& options, const FileOption& option) {
  options.compression = upper(text_of(option));
  if (!is_one_of(text_of(option), "AUTO AUTO_DETECT GZIP ZIP NONE SNAPPY"))
    throw bad_value(option, "AUTO, GZIP, ZIP or NONE");
}

void check_line_end(Options& /*options*/, const FileOption& option) {
  if (!contains(Strings{"\n", "\r\n", "\r", "\\n", "\\r\\n"}, characters_of(option)))
    throw bad_value(option, "'\\n' or '\\r\\n'");
}

void has_no_effect(Options& options, const FileOption& option) {
  options.idle.push_back(option.key);
}

void is_always_on(Options& options, const FileOption& option) {
  if (same_name(text_of(option), "FALSE")) options.idle.push_back(option.key + " = FALSE");
}

void is_automatic(Options& /*options*/, const FileOption& /*option*/) {}

struct OptionRule {
  std::string_view keys;
  void (*apply)(Options&, const FileOption&);
};

// Snowflake's names, then Singdata's, then DuckDB's.
// clang-format off
constexpr OptionRule kOptionRules[] = {
    {"TYPE FORMAT", set_type},
    {"FIELD_DELIMITER SEP DELIMITER DELIM", set_delimiter},
    {"RECORD_DELIMITER LINESEP", check_line_end},
    {"ENCODING CHARSET", set_encoding},
    {"COMPRESSION SOURCE_COMPRESSION", set_compression},
    {"FILE_EXTENSION", [](Options& to, const FileOption& from) { to.file_extension = text_of(from); }},
    {"FIELD_OPTIONALLY_ENCLOSED_BY QUOTE", set_quote},
    {"BINARY_FORMAT", set_binary_format},
    {"ESCAPE_UNENCLOSED_FIELD", [](Options& to, const FileOption& from) { to.format.bare_escape = character_of(from); }},
    {"ESCAPE", [](Options& to, const FileOption& from) { to.format.escape = character_of(from); }},
    {"COMMENT_PREFIX", [](Options& to, const FileOption& from) { to.format.comment = text_of(from); }},
    {"HEADER PARSE_HEADER", [](Options& to, const FileOption& from) { to.format.header = flag_of(from) ? files::Header::Present : files::Header::Absent; }},
    {"SKIP_HEADER", [](Options& to, const FileOption& from) { to.format.skip_lines = count_of(from); }},
    {"SKIP_FOOTER", [](Options& to, const FileOption& from) { to.format.skip_footer = count_of(from); }},
    {"SHEET", [](Options& to, const FileOption& from) { to.format.sheet = text_of(from); }},
    {"TRIM_SPACE", [](Options& to, const FileOption& from) { to.format.trims_text = flag_of(from); }},
    {"EMPTY_FIELD_AS_NULL", [](Options& to, const FileOption& from) { to.format.empty_is_null = flag_of(from); }},
    {"ERROR_ON_COLUMN_COUNT_MISMATCH", [](Options& to, const FileOption& from) { to.format.allows_ragged_rows = !flag_of(from); }},
    {"NULL_IF NULLVALUE NULLSTR", [](Options& to, const FileOption& from) { to.format.nulls = from.values; }},
    {"DECIMAL_SEPARATOR", [](Options& to, const FileOption& from) { to.format.decimal_mark = one_of<files::DecimalMark>(from, {{".", files::DecimalMark::Point}, {",", files::DecimalMark::Comma}}); }},
    {"DATE_FORMAT TIMESTAMP_FORMAT DATEFORMAT TIMESTAMPFORMAT", set_date_order},
    {"STRIP_OUTER_ARRAY STRIP_OUTER_ELEMENT EXPLODEARRAY", [](Options& to, const FileOption& from) { to.strips_array = flag_of(from); }},
    {"ROW_TAG", [](Options& to, const FileOption& from) { to.format.row_tag = text_of(from); }},
    {"PRESERVE_SPACE", [](Options& to, const FileOption& from) { to.format.keeps_padding = flag_of(from); }},
    {"DISABLE_AUTO_CONVERT", [](Options& to, const FileOption& from) { to.format.converts_xml_text = !flag_of(from); }},
    {"COLUMN_POSITIONS", set_positions},
    {"RECORD_LENGTH", set_record_length},
    {"ARCHIVE_MEMBER", [](Options& to, const FileOption& from) { to.archive_member = text_of(from); }},
    {"ARCHIVE_TO", set_archive_folder},
    {"MATCH_BY_COLUMN_NAME", [](Options& to, const FileOption& from) { to.matches_names = one_of<bool>(from, {{"CASE_INSENSITIVE CASE_SENSITIVE", true}, {"NONE", false}}); }},
    {"ALL_VARCHAR", [](Options& to, const FileOption& from) { to.keeps_text = flag_of(from); }},
    {"TEXT_COLUMNS", set_text_columns},
    {"TEXT_IF_UNSURE", [](Options& to, const FileOption& from) { to.takes_text_if_unsure = flag_of(from); }},
    {"KEEP_BAD_LINES", [](Options& to, const FileOption& from) { to.keeps_bad_lines = flag_of(from); }},
    {"FLATTEN", [](Options& to, const FileOption& from) { to.format.flattened = from.values; }},
    {"URL", [](Options& to, const FileOption& from) { to.url = text_of(from); }},
    {"ENDPOINT", [](Options& to, const FileOption& from) { to.endpoint = text_of(from); }},
    {"SUBDIRECTORY FILE", [](Options& to, const FileOption& from) { to.subdirectory = text_of(from); }},
    {"PATTERN REGEXP", set_pattern},
    {"FILES", [](Options& to, const FileOption& from) { to.files = from.values; }},
    {"RECURSIVE", [](Options& to, const FileOption& from) { to.is_recursive = flag_of(from); }},
    {"QUIET_PERIOD", set_quiet_period},
    {"ON_ERROR", set_on_error},
    {"ON_CHANGE", [](Options& to, const FileOption& from) { to.on_change = one_of<OnChange>(from, {{"REPORT", OnChange::Report}, {"REPLACE", OnChange::Replace}, {"MEND", OnChange::Mend}, {"APPEND", OnChange::Append}}); }},
    {"SKIP_DUPLICATES", [](Options& to, const FileOption& from) { to.skips_duplicates = flag_of(from); }},
    {"SNAPSHOTS", [](Options& to, const FileOption& from) { to.loads_snapshots = flag_of(from); }},
    {"FORCE", [](Options& to, const FileOption& from) { to.forces = flag_of(from); }},
    {"PURGE", [](Options& to, const FileOption& from) { to.purges = flag_of(from); }},
    {"OVERWRITE", [](Options& to, const FileOption& from) { to.overwrites = flag_of(from); }},
    {"SKIP_BLANK_LINES SKIP_BYTE_ORDER_MARK MULTI_LINE MULTILINE", is_always_on},
    {"COMMENT FORMAT_NAME LOAD_UNCERTAIN_FILES USE_LOGICAL_TYPE USE_VECTORIZED_SCANNER PARALLEL", is_automatic},
    {"AUTO_COMPRESS TIME_FORMAT STRIP_NULL_VALUES ALLOW_DUPLICATE ENABLE_OCTAL IGNORE_UTF8_ERRORS REPLACE_INVALID_CHARACTERS VALIDATE_UTF8 BINARY_AS_TEXT ENFORCE_LENGTH TRUNCATECOLUMNS RETURN_FAILED_ONLY DISABLE_SNOWFLAKE_DATA", has_no_effect},
};
// clang-format on

void use_snowflake_defaults(files::Format& format) {
  format.nulls = {"\\N"};
  format.bare_escape = '\\';
  format.binary = files::BinaryFormat::Hex;
  format.defaults = files::Defaults::Snowflake;
  format.notes_quotes = true;
}

const OptionRule& rule_for(const FileOption& option) {
  Strings known;
  for (const auto& rule : kOptionRules) {
    if (is_one_of(option.key, rule.keys)) return rule;
    append(known, split(rule.keys, ' '));
  }
  const std::string nearest = did_you_mean(option.key, known);
  throw invalid("files have no option " + option.key,
                nearest.empty() ? "docs/loading.md lists the options." : nearest, option.offset);
}

}  // namespace

const Field* Options::text_column(const std::string& name) const {
  const auto found =
      std::ranges::find(text_columns, files::loose_key(name),
                        [](const Field& column) { return files::loose_key(column.name); });
  return found == text_columns.end() ? nullptr : &*found;
}

Options read_options(const sql::FileOptions& written, Form form) {
  Options options;
  if (form != Form::Path) options.format.header = files::Header::IfItMatches;
  if (form == Form::Stage) use_snowflake_defaults(options.format);
  if (form == Form::Volume) options.format.escape = '\\';
  for (const auto& option : written) {
    rule_for(option).apply(options, option);
    options.signature += option.key + "=" + join(option.values, ",") + "\n";
  }
  if (options.matches_names && options.format.header == files::Header::IfItMatches)
    options.format.header = files::Header::Find;
  return options;
}

}  // namespace ingot::ingest
