#pragma once

#include "ingest/kafka/events.h"
#include "ingest/loader.h"

namespace ingot::ingest {

/// A rejected message, which goes to sys.load_errors.
struct BadMessage {
  int partition = 0;
  int64_t offset = 0;
  std::string reason;
  std::string text;
};

/// One batch of a topic's messages, within one transaction.
struct MessageLoad {
  Transaction& transaction;
  const Job& job;
  const TopicOptions& options;
  Target& target;
  std::span<const kafka::Message> messages;
  /// A TRUNCATE has a place among the other events only if the topic has one partition.
  size_t partitions = 1;
  std::vector<BadMessage> bad_messages;
  Strings notices;
};

/// Reads the messages' values as rows, and creates or widens the table for them.
void load_values(MessageLoad& load, DocumentReader& reader, Depth depth);

/// Runs the SELECT of a READ_KAFKA over the messages. A data error names no message.
void load_selection(MessageLoad& load, const sql::Fragment& select);

/// Puts the bad messages into the table's load history.
void record_bad_messages(const MessageLoad& load);

/// The headers as a JSON object of strings; unset if there are none. Of a repeated name, the last
/// counts.
std::optional<std::string> headers_as_json(const kafka::Message& message,
                                           std::string (*spell)(std::string_view));

}  // namespace ingot::ingest
