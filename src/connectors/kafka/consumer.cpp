#include "connectors/kafka/consumer.h"

#include <array>

namespace ingot::connectors::kafka {
namespace {

// librdkafka stops fetching for a second when its queue is full, so the queue is sized for more
// than a second's work.
Properties consumer_properties(const std::string& group) {
  Properties properties{
      {"isolation.level", "read_committed"},  {"auto.offset.reset", "error"},
      {"enable.auto.commit", "false"},        {"auto.commit.enable", "false"},
      {"enable.auto.offset.store", "false"},  {"enable.partition.eof", "true"},
      {"queued.min.messages", "1000000"},     {"queued.max.messages.kbytes", "131072"},
      {"fetch.message.max.bytes", "4194304"}, {"fetch.wait.max.ms", "100"}};
  if (!group.empty()) properties["group.id"] = group;
  return properties;
}

}  // namespace

std::optional<Time> Message::time() const {
  const int64_t milliseconds = rd_kafka_message_timestamp(message_.get(), nullptr);
  if (milliseconds < 0 || milliseconds > INT64_MAX / 2000) return std::nullopt;
  return Time(std::chrono::milliseconds(milliseconds));
}

bool Message::has_append_time() const {
  rd_kafka_timestamp_type_t type{};
  rd_kafka_message_timestamp(message_.get(), &type);
  return type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME;
}

std::vector<std::pair<std::string_view, Message::Bytes>> Message::headers() const {
  std::vector<std::pair<std::string_view, Bytes>> found;
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(message_.get(), &headers) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return found;
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  while (rd_kafka_header_get_all(headers, found.size(), &name, &value, &size) ==
         RD_KAFKA_RESP_ERR_NO_ERROR)
    found.emplace_back(name, bytes_at(value, size));
  return found;
}

Consumer::Consumer(const Settings& settings, const std::string& topic, const std::string& group,
                   Interrupt interrupt)
    : client_(settings, RD_KAFKA_CONSUMER, consumer_properties(group), topic, std::move(interrupt)),
      queue_(rd_kafka_queue_new(client_.handle()), rd_kafka_queue_destroy) {}

Consumer::~Consumer() {
  for (const auto& [partition, offset] : positions_)
    rd_kafka_consume_stop(client_.topic(), partition);
}

void Consumer::start(int partition, int64_t offset) {
  if (rd_kafka_consume_start_queue(client_.topic(), partition, offset, queue_.get()) != 0)
    throw client_.failure("read " + client_.topic_name(), rd_kafka_last_error());
  positions_[partition] = offset;
}

size_t Consumer::poll(std::vector<Message>& messages, Duration wait) {
  client_.check_interrupt();
  std::array<rd_kafka_message_t*, 4096> received{};
  const ssize_t count = rd_kafka_consume_batch_queue(
      queue_.get(), static_cast<int>(wait / std::chrono::milliseconds(1)), received.data(),
      received.size());
  rd_kafka_resp_err_t fault = count < 0 ? rd_kafka_last_error() : RD_KAFKA_RESP_ERR_NO_ERROR;
  size_t bytes = 0;
  for (ssize_t i = 0; i < count; ++i) {
    const rd_kafka_message_t& raw = *received[static_cast<size_t>(i)];
    Message message(received[static_cast<size_t>(i)]);
    if (raw.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      positions_[raw.partition] = raw.offset + 1;
      bytes += raw.len + raw.key_len;
      messages.push_back(std::move(message));
    } else if (raw.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      // The markers of transactions have offsets too.
      positions_[raw.partition] = std::max(positions_[raw.partition], raw.offset);
    } else {
      fault = raw.err;
    }
  }
  if (fault != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw client_.failure("read " + client_.topic_name(), fault);
  return bytes;
}

void Consumer::store_in_group(const Offsets& offsets) {
  const PartitionList list = client_.list_of(offsets);
  const std::unique_ptr<rd_kafka_queue_t, void (*)(rd_kafka_queue_t*)> replies(
      rd_kafka_queue_new(client_.handle()), rd_kafka_queue_destroy);
  client_.request("store a group's offsets", [&](int timeout) {
    const rd_kafka_resp_err_t code =
        rd_kafka_commit_queue(client_.handle(), list.get(), replies.get(), nullptr, nullptr);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    const std::unique_ptr<rd_kafka_event_t, void (*)(rd_kafka_event_t*)> reply(
        rd_kafka_queue_poll(replies.get(), timeout), rd_kafka_event_destroy);
    return reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  });
}

}  // namespace ingot::connectors::kafka
