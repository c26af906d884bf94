#pragma once

#include "base/clock.h"
#include "connectors/kafka/client.h"

namespace ingot::connectors::kafka {

/// One message of a topic. Its views are valid while it and its Consumer live.
class Message {
 public:
  using Bytes = std::optional<std::string_view>;

  explicit Message(rd_kafka_message_t* message) : message_(message, rd_kafka_message_destroy) {}

  int partition() const { return message_->partition; }
  int64_t offset() const { return message_->offset; }
  Bytes key() const { return bytes_at(message_->key, message_->key_len); }
  Bytes value() const { return bytes_at(message_->payload, message_->len); }
  std::optional<Time> time() const;
  /// Whether the broker set the time, rather than the producer.
  bool has_append_time() const;
  std::vector<std::pair<std::string_view, Bytes>> headers() const;

 private:
  static Bytes bytes_at(const void* data, size_t size) {
    return data ? Bytes({static_cast<const char*>(data), size}) : std::nullopt;
  }

  std::unique_ptr<rd_kafka_message_t, void (*)(rd_kafka_message_t*)> message_;
};

/// Reads a topic's committed messages from offsets that the caller keeps. It joins no group.
class Consumer {
 public:
  /// The offsets of `group`, which may be empty, can be read and stored.
  Consumer(const Settings& settings, const std::string& topic, const std::string& group,
           Interrupt interrupt);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer();

  Client& client() { return client_; }
  void start(int partition, int64_t offset);
  /// For each partition that was started, the offset after all that `poll` has given.
  const Offsets& positions() const { return positions_; }
  /// Appends up to a few thousand messages that arrive within `wait`. Returns their size in bytes.
  size_t poll(std::vector<Message>& messages, Duration wait);
  void store_in_group(const Offsets& offsets);

 private:
  Client client_;
  std::unique_ptr<rd_kafka_queue_t, void (*)(rd_kafka_queue_t*)> queue_;
  Offsets positions_;
};

}  // namespace ingot::connectors::kafka
