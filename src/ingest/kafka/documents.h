#pragma once

#include <deque>

#include "duck/functions/debezium.h"
#include "files/formats/json_parser.h"
#include "ingest/kafka/avro.h"
#include "ingest/kafka/topic_options.h"

namespace ingot::ingest {

/// A message's value as JSON, with the types that its schema declares.
struct Document {
  std::string_view json;
  /// Null if it has no schema.
  const Fields* types = nullptr;
};

/// A Debezium change event: its op, and the row before and after.
struct DebeziumEvent {
  std::string operation;
  /// Empty where the event has null.
  Document before;
  Document after;
};

/// Reads keys and values: JSON, perhaps with Kafka Connect's schema block, or Avro in a schema
/// registry's framing. It keeps the schemas. A bad message throws a data error.
class DocumentReader {
 public:
  /// Owns the texts that differ from the message's bytes.
  using Texts = std::deque<std::string>;

  explicit DocumentReader(const connectors::Settings& settings) : settings_(settings) {}

  /// Forgets the ids that the registry lacked, and bounds the schemas that messages brought.
  /// Earlier documents become invalid.
  void start_batch();
  Document value(std::string_view bytes, files::FileType type, Texts& texts);
  DebeziumEvent debezium_event(std::string_view bytes, files::FileType type, Texts& texts);
  /// A message's key without its schema block or its framing, so that the key stays the same when
  /// only those change.
  std::string key(std::string_view bytes, files::FileType type);

 private:
  struct Registered {
    explicit Registered(const std::string& text)
        : schema(text), fields(schema.fields()), row_fields(schema.fields("after")) {}

    AvroSchema schema;
    Fields fields;
    Fields row_fields;
  };
  struct SchemaBlock {
    Fields fields;
    std::map<std::string, duck::ConnectField, std::less<>> encoded;
  };

  const Registered& registered(std::string_view framed);
  /// Returns the schema block, or nothing, and leaves the payload in `json`.
  std::string_view unwrap(std::string_view& json);
  const SchemaBlock& block_of(std::string_view text);
  Document decoded(std::string_view json, std::string_view block, Texts& texts);
  void parse(std::string_view json);
  std::string_view member(std::string_view name) const;

  const connectors::Settings& settings_;
  files::JsonParser parser_;
  /// Null for an id that the registry does not know.
  std::map<int64_t, std::unique_ptr<Registered>> registered_;
  std::map<std::string, SchemaBlock, std::less<>> blocks_;
};

}  // namespace ingot::ingest
