#pragma once

#include "connectors/kafka/consumer.h"
#include "ingest/job.h"
#include "ingest/sources/source.h"

namespace ingot::ingest {

namespace kafka = connectors::kafka;

/// What a message means for the table.
enum class Envelope {
  /// A row to add.
  None,
  /// The latest row of its key. Without a value, it deletes that row.
  Upsert,
  Debezium,
};

/// The options of a COPY from a topic.
struct TopicOptions {
  /// Throws for a wrong option.
  explicit TopicOptions(const sql::LiveSource& statement);

  std::string topic;
  /// A consumer group to which the offsets are also committed; may be empty.
  std::string group;
  bool starts_at_end = false;
  Envelope envelope = Envelope::None;
  /// The fields that identify a row; empty if the message's key does.
  Strings key;
  /// The file options, which say how to parse a message's value.
  sql::FileOptions format;
};

/// The COPY that stages the topic's messages as if they were a file's lines.
Job staging_job(storage::Connection& connection, const catalog::Catalog& catalog,
                const SourceJob& job, const TopicOptions& options);

/// The columns that describe a row's message.
namespace message_column {
inline constexpr const char* kKey = "_kafka_key";
inline constexpr const char* kHeaders = "_kafka_headers";
inline constexpr const char* kPartition = "_kafka_partition";
inline constexpr const char* kOffset = "_kafka_offset";
inline constexpr const char* kTime = "_kafka_timestamp";
const Fields& all();
bool is_one(std::string_view name);
}  // namespace message_column

/// UTF-8 as it is, and other bytes as \xNN.
std::string as_readable(std::string_view bytes);

}  // namespace ingot::ingest
