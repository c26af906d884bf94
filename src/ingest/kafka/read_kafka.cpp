#include "base/digest.h"
#include "base/ranges.h"
#include "ingest/kafka/message_loads.h"
#include "query/resolver.h"
#include "query/write/write.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

// Singdata's READ_KAFKA, whose SELECT gets each message as it is.

namespace ingot::ingest {
namespace {

class MessagePlacer final : public sql::Rewriter {
 public:
  explicit MessagePlacer(sql::QueryPtr messages) : messages_(std::move(messages)) {}

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->kind != sql::TableKind::Named || node->name != Strings{sql::kFiles})
      return Rewriter::table(node);
    return sql::share(
        query::translated_table(messages_, node->alias.empty() ? "read_kafka" : node->alias));
  }

 private:
  sql::QueryPtr messages_;
};

// A text column takes only UTF-8, so other bytes come escaped, in a column of their own.
void add_bytes(duck::Row& row, kafka::Message::Bytes bytes) {
  const bool is_text = bytes && is_utf8(*bytes);
  row.push_back(is_text ? duck::Cell(*bytes) : std::nullopt);
  row.push_back(bytes && !is_text ? duck::Cell(escaped_bytes(*bytes)) : std::nullopt);
}

duck::Row raw_row(const kafka::Message& message) {
  const std::optional<Time> time = message.time();
  duck::Row row{std::to_string(message.partition()), std::to_string(message.offset()),
                time ? duck::Cell(std::to_string(to_micros(*time))) : std::nullopt,
                message.has_append_time() ? "LogAppendTime" : "CreateTime",
                headers_as_json(message, escaped_bytes).value_or("{}")};
  add_bytes(row, message.key());
  add_bytes(row, message.value());
  return row;
}

sql::QueryPtr raw_messages(const std::string& topic, const sql::TablePtr& rows) {
  const auto typed = [](const sql::ExprPtr& value, const char* type) {
    return sql::cast(value, Type(type));
  };
  const auto bytes = [&](const std::string& name) {
    return sql::aliased(sql::call("coalesce", {sql::call("encode", {sql::name(name + "_text")}),
                                               typed(sql::name(name + "_bytes"), "BLOB")}),
                        name);
  };
  return sql::select(
      {sql::aliased(sql::string(topic), "topic"),
       sql::aliased(typed(sql::name("part"), "INTEGER"), "partition"),
       sql::aliased(typed(sql::name("place"), "BIGINT"), "offset"),
       sql::aliased(sql::call("make_timestamptz", {typed(sql::name("micros"), "BIGINT")}),
                    "timestamp"),
       sql::name("timestamp_type"),
       sql::aliased(typed(typed(typed(sql::name("header_json"), "JSON"), "MAP(VARCHAR, VARCHAR)"),
                          "MAP(VARCHAR, BLOB)"),
                    "headers"),
       bytes("key"), bytes("value")},
      rows);
}

}  // namespace

void load_selection(MessageLoad& load, const sql::Fragment& select) {
  const Strings names = split(
      "part place micros timestamp_type header_json key_text key_bytes value_text value_bytes",
      ' ');
  const duck::RegisteredBatch batch(
      duck::RowBatch::of_texts(mapped(load.messages, raw_row), names.size()));
  query::Environment environment = load.job.environment;
  environment.now = load.transaction.time();
  const sql::QueryPtr rows =
      MessagePlacer(
          raw_messages(load.options.topic, sql::row_batch(batch.id(), "_messages", names)))
          .query(sql::parse_query(select, environment.dialect));
  const sql::Write write{.target = {load.job.copy.table},
                         .action = sql::Insert{.columns = load.job.copy.columns, .rows = rows}};
  query::BoundWrite(load.transaction, load.target.table()->id, write, environment).run();
}

}  // namespace ingot::ingest
