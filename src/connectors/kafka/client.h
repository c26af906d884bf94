#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <mutex>

#include "connectors/settings.h"

namespace ingot::connectors::kafka {

/// An offset for each partition of a topic.
using Offsets = std::map<int, int64_t>;
using Properties = std::map<std::string, std::string>;
using PartitionList =
    std::unique_ptr<rd_kafka_topic_partition_list_t, void (*)(rd_kafka_topic_partition_list_t*)>;

/// What a consumer group has stored for a partition.
struct GroupOffset {
  int64_t offset = 0;
  std::string metadata;
};

/// librdkafka's client, for one topic. It logs nothing.
class Client {
 public:
  Client(const Settings& settings, rd_kafka_type_t type, const Properties& properties,
         const std::string& topic, Interrupt interrupt);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  rd_kafka_t* handle() const { return handle_.get(); }
  rd_kafka_topic_t* topic() const { return topic_.get(); }
  std::string topic_name() const { return rd_kafka_topic_name(topic()); }
  void check_interrupt() const { interrupt_(); }

  /// Empty if the brokers name none. Call `partitions` first.
  std::string cluster_id() const;
  /// Asks the brokers. Throws if the topic does not exist.
  std::vector<int> partitions();
  /// For each partition, the first offset at or after a time in milliseconds. The time may also be
  /// RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END.
  Offsets offsets_at(const std::vector<int>& partitions, int64_t time);
  /// Leaves out the partitions for which the client's group has stored nothing.
  std::map<int, GroupOffset> group_offsets(const std::vector<int>& partitions);
  PartitionList list_of(const Offsets& offsets) const;

  /// Repeats a request, which is given its timeout in milliseconds, until the brokers answer.
  /// Throws if they refuse it, or stay silent.
  void request(const std::string& purpose, const std::function<rd_kafka_resp_err_t(int)>& send);
  Error failure(const std::string& purpose, rd_kafka_resp_err_t code);

  /// The error of the first message whose delivery failed for a cause of its own.
  rd_kafka_resp_err_t delivery_fault() const { return delivery_fault_; }

 private:
  static void note_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* self);
  static void note_error(rd_kafka_t* handle, int code, const char* reason, void* self);

  Interrupt interrupt_;
  std::mutex mutex_;
  /// The last fault of a connection, which says more than a request's timeout does.
  std::string last_fault_;
  bool is_refused_ = false;
  rd_kafka_resp_err_t delivery_fault_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> handle_;
  std::unique_ptr<rd_kafka_topic_t, void (*)(rd_kafka_topic_t*)> topic_;
};

}  // namespace ingot::connectors::kafka
