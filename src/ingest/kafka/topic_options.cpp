#include "ingest/kafka/topic_options.h"

#include "base/digest.h"
#include "base/ranges.h"

namespace ingot::ingest {
namespace {

constexpr std::string_view kOwnOptions = "TOPIC GROUP START ENVELOPE KEY";
constexpr std::string_view kFormatOptions =
    "TYPE FORMAT_NAME FIELD_DELIMITER FIELD_OPTIONALLY_ENCLOSED_BY QUOTE ESCAPE NULL_IF TRIM_SPACE "
    "EMPTY_FIELD_AS_NULL DATE_FORMAT TIMESTAMP_FORMAT DECIMAL_SEPARATOR BINARY_FORMAT FLATTEN "
    "TEXT_COLUMNS ALL_VARCHAR TEXT_IF_UNSURE KEEP_BAD_LINES MATCH_BY_COLUMN_NAME";

size_t choice_of(const sql::LiveSource& statement, const char* key, const Strings& words) {
  const std::string value = statement.option(key);
  const std::optional<size_t> index = value.empty() ? 0 : find_name(words, value);
  if (!index)
    throw invalid(fmt::format("'{}' is not a value for {}", value, key),
                  "Write " + join(words, " or ") + ".");
  return *index;
}

}  // namespace

TopicOptions::TopicOptions(const sql::LiveSource& statement)
    : topic(statement.option("TOPIC")),
      group(statement.option("GROUP")),
      starts_at_end(statement.option("START").empty()
                        ? !statement.select.empty()
                        : choice_of(statement, "START", {"EARLIEST", "LATEST"}) == 1),
      envelope(
          static_cast<Envelope>(choice_of(statement, "ENVELOPE", {"NONE", "UPSERT", "DEBEZIUM"}))) {
  for (const auto& option : statement.options) {
    if (option.key == "KEY") key = option.values;
    if (is_one_of(option.key, kFormatOptions)) {
      format.push_back(option);
    } else if (!is_one_of(option.key, kOwnOptions)) {
      throw invalid("a COPY from a topic has no option " + option.key,
                    did_you_mean(option.key, concatenated(split(kOwnOptions, ' '),
                                                          split(kFormatOptions, ' '))));
    }
  }
  if (topic.empty())
    throw invalid("this COPY names no TOPIC", "Add TOPIC = 'name', or for PostgreSQL a QUERY.");
  if (contains(topic, ','))
    throw unsupported("a pipe reads one topic",
                      "Make a pipe for each; they may fill the same table.");
  if (!key.empty() && envelope == Envelope::None)
    throw invalid("KEY has no effect on rows that are only added", "Add ENVELOPE = UPSERT.");
}

Job staging_job(storage::Connection& connection, const catalog::Catalog& catalog,
                const SourceJob& job, const TopicOptions& options) {
  // The path is never listed. Its form makes the load create and widen the table.
  Job staging(connection, catalog,
              {job.statement.target, job.statement.columns, {{.path = "."}, {}, options.format}},
              job.environment, job.pipe.get());
  using files::FileType;
  const FileType type = staging.options().format.type;
  if (!contains(std::array{FileType::Auto, FileType::Json, FileType::Csv, FileType::Avro}, type))
    throw unsupported("a topic's messages are read as JSON, CSV or AVRO",
                      "Name one of them as the TYPE.");
  if (type == FileType::Avro && !job.settings.has("SCHEMA_REGISTRY"))
    throw invalid("Avro messages need their schemas", "Give the connection a SCHEMA_REGISTRY.");
  if (type == FileType::Csv && options.envelope == Envelope::Debezium)
    throw invalid("Debezium writes JSON or Avro, and no CSV", "Name one of those as the TYPE.");
  return staging;
}

const Fields& message_column::all() {
  static const Fields fields{{kKey, Type("VARCHAR")},
                             {kHeaders, Type("JSON")},
                             {kPartition, Type("INTEGER")},
                             {kOffset, Type("BIGINT")},
                             {kTime, Type("TIMESTAMP WITH TIME ZONE")}};
  return fields;
}

bool message_column::is_one(std::string_view name) {
  return std::ranges::any_of(all(),
                             [&](const Field& field) { return same_name(field.name, name); });
}

std::string as_readable(std::string_view bytes) {
  return is_utf8(bytes) && !contains(bytes, '\0') ? std::string(bytes) : escaped_bytes(bytes);
}

}  // namespace ingot::ingest
