#pragma once

#include "connectors/kafka/client.h"

namespace ingot::connectors::kafka {

/// Writes to a topic in transactions. Each transaction also stores a mark of the writer's progress,
/// in the metadata of a group's offset, so that a writer can resume after a crash. After an error,
/// make a new Producer.
class Producer {
 public:
  /// Fences any earlier writer with the same `name`, and completes or aborts its last transaction.
  Producer(const Settings& settings, const std::string& topic, const std::string& name,
           const Interrupt& interrupt);

  /// The mark of the last transaction; empty if the brokers have none.
  const std::string& mark() const { return mark_; }
  bool is_topic_empty();

  void begin();
  /// Messages with the same `route` go to the same partition.
  void send(const std::optional<std::string>& key, const std::string& value,
            std::string_view route);
  void send_to_each_partition(const std::string& value);
  void commit(const std::string& mark);

 private:
  /// Throws the cause if a message has failed.
  void await_delivery();
  void produce(int partition, const std::optional<std::string>& key, const std::string& value);
  void transact(const std::string& purpose, const std::function<rd_kafka_error_t*(int)>& call);

  std::string name_;
  Client client_;
  Client group_;
  std::vector<int> partitions_;
  std::string mark_;
};

}  // namespace ingot::connectors::kafka
