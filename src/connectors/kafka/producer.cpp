#include "connectors/kafka/producer.h"

#include <cstring>

#include "base/clock.h"

namespace ingot::connectors::kafka {

Producer::Producer(const Settings& settings, const std::string& topic, const std::string& name,
                   const Interrupt& interrupt)
    : name_(name),
      client_(settings, RD_KAFKA_PRODUCER,
              {{"transactional.id", name},
               {"transaction.timeout.ms", "900000"},
               // A partition that is still being created may refuse a first batch and take the
               // second. The first is then lost, with no error.
               {"max.in.flight", "1"},
               {"compression.type", "lz4"},
               {"queue.buffering.max.kbytes", "65536"},
               {"message.max.bytes", "67108864"},
               {"retry.backoff.ms", "20"}},
              topic, interrupt),
      group_(settings, RD_KAFKA_CONSUMER,
             {{"group.id", name},
              {"isolation.level", "read_committed"},
              {"enable.auto.commit", "false"}},
             topic, interrupt),
      partitions_(client_.partitions()) {
  transact("begin transactions",
           [&](int timeout) { return rd_kafka_init_transactions(client_.handle(), timeout); });
  mark_ = group_.group_offsets({0})[0].metadata;
}

bool Producer::is_topic_empty() {
  return group_.offsets_at(partitions_, RD_KAFKA_OFFSET_BEGINNING) ==
         group_.offsets_at(partitions_, RD_KAFKA_OFFSET_END);
}

// librdkafka resumes a transactional call that has timed out when the call is repeated.
void Producer::transact(const std::string& purpose,
                        const std::function<rd_kafka_error_t*(int)>& call) {
  constexpr double kTimeoutMs = 30'000;
  for (const Stopwatch watch;; client_.check_interrupt()) {
    const std::unique_ptr<rd_kafka_error_t, void (*)(rd_kafka_error_t*)> error(
        call(1000), rd_kafka_error_destroy);
    rd_kafka_poll(client_.handle(), 0);
    if (!error) return;
    if (rd_kafka_error_is_retriable(error.get()) == 0)
      throw invalid(
          fmt::format("Kafka failed to {}: {}", purpose, rd_kafka_error_string(error.get())));
    if (watch.milliseconds() > kTimeoutMs)
      throw invalid(
          client_.failure(purpose, rd_kafka_error_code(error.get())).message(),
          "Check the brokers. Fewer than three need transaction.state.log.replication.factor, "
          "transaction.state.log.min.isr and offsets.topic.replication.factor set to 1.");
  }
}

void Producer::begin() {
  transact("begin a transaction",
           [&](int /*timeout*/) { return rd_kafka_begin_transaction(client_.handle()); });
}

void Producer::send(const std::optional<std::string>& key, const std::string& value,
                    std::string_view route) {
  produce(rd_kafka_msg_partitioner_murmur2(client_.topic(), route.data(), route.size(),
                                           static_cast<int>(partitions_.size()), nullptr, nullptr),
          key, value);
}

void Producer::send_to_each_partition(const std::string& value) {
  for (const int partition : partitions_) produce(partition, std::nullopt, value);
}

void Producer::produce(int partition, const std::optional<std::string>& key,
                       const std::string& value) {
  while (rd_kafka_produce(client_.topic(), partition, RD_KAFKA_MSG_F_COPY,
                          const_cast<char*>(value.data()), value.size(),
                          key ? key->data() : nullptr, key ? key->size() : 0, nullptr) != 0) {
    if (const rd_kafka_resp_err_t code = rd_kafka_last_error();
        code != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      await_delivery();
      throw client_.failure("write to " + client_.topic_name(), code);
    }
    client_.check_interrupt();
    rd_kafka_poll(client_.handle(), 10);
  }
}

void Producer::await_delivery() {
  constexpr double kTimeoutMs = 30'000;
  for (const Stopwatch watch; rd_kafka_flush(client_.handle(), 100) != RD_KAFKA_RESP_ERR_NO_ERROR &&
                              watch.milliseconds() < kTimeoutMs;)
    client_.check_interrupt();
  const rd_kafka_resp_err_t code = client_.delivery_fault();
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
    throw invalid("a row is too large for " + client_.topic_name(),
                  "Raise the topic's max.message.bytes; nothing is skipped meanwhile.");
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw client_.failure("write to " + client_.topic_name(), code);
}

void Producer::commit(const std::string& mark) {
  await_delivery();
  const PartitionList offsets = client_.list_of({{0, 0}});
  // The list takes ownership of the metadata.
  std::tie(offsets->elems->metadata, offsets->elems->metadata_size) =
      std::pair(strdup(mark.c_str()), mark.size());
  const std::unique_ptr<rd_kafka_consumer_group_metadata_t,
                        void (*)(rd_kafka_consumer_group_metadata_t*)>
      group(rd_kafka_consumer_group_metadata_new(name_.c_str()),
            rd_kafka_consumer_group_metadata_destroy);
  transact("store the published version", [&](int timeout) {
    return rd_kafka_send_offsets_to_transaction(client_.handle(), offsets.get(), group.get(),
                                                5 * timeout);
  });
  transact("commit",
           [&](int timeout) { return rd_kafka_commit_transaction(client_.handle(), timeout); });
  mark_ = mark;
}

}  // namespace ingot::connectors::kafka
