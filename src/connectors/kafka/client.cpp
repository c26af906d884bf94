#include "connectors/kafka/client.h"

#include <array>
#include <thread>

#include "base/clock.h"
#include "base/ranges.h"

namespace ingot::connectors::kafka {
namespace {

// A password goes over TLS unless the connection says otherwise.
Properties properties_of(const Settings& settings) {
  const bool has_tls = settings.has("SSL_CA") || settings.has("SSL_CERTIFICATE");
  Properties properties{{"client.id", "ingot"},
                        {"log_level", "0"},
                        {"socket.keepalive.enable", "true"},
                        {"socket.nagle.disable", "true"},
                        {"reconnect.backoff.max.ms", "1000"},
                        {"security.protocol", settings.has("USER") ? "SASL_SSL"
                                              : has_tls            ? "SSL"
                                                                   : "PLAINTEXT"},
                        {"sasl.mechanism", "PLAIN"}};
  for (const auto& [key, property] : {std::pair("BROKERS", "bootstrap.servers"),
                                      {"SECURITY_PROTOCOL", "security.protocol"},
                                      {"SASL_MECHANISM", "sasl.mechanism"},
                                      {"USER", "sasl.username"},
                                      {"PASSWORD", "sasl.password"},
                                      {"SSL_CA", "ssl.ca.pem"},
                                      {"SSL_CERTIFICATE", "ssl.certificate.pem"},
                                      {"SSL_KEY", "ssl.key.pem"},
                                      {"SSL_KEY_PASSWORD", "ssl.key.password"}}) {
    if (settings.has(key)) properties[property] = settings.value(key);
  }
  properties["sasl.mechanism"] = upper(properties["sasl.mechanism"]);
  if (!is_one_of(properties["sasl.mechanism"], "PLAIN SCRAM-SHA-256 SCRAM-SHA-512"))
    throw unsupported("SASL_MECHANISM takes PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
  if (!is_one_of(properties["security.protocol"], "PLAINTEXT SSL SASL_PLAINTEXT SASL_SSL"))
    throw invalid("SECURITY_PROTOCOL takes PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL");
  return properties;
}

bool is_transient(rd_kafka_resp_err_t code) {
  return contains(
      std::array{RD_KAFKA_RESP_ERR__TIMED_OUT, RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE,
                 RD_KAFKA_RESP_ERR__TRANSPORT, RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN,
                 RD_KAFKA_RESP_ERR__WAIT_COORD, RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
                 RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
                 RD_KAFKA_RESP_ERR_NOT_COORDINATOR, RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE,
                 RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT,
                 RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS},
      code);
}

rd_kafka_resp_err_t first_error(rd_kafka_resp_err_t code, const PartitionList& list) {
  for (int i = 0; i < list->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; ++i)
    code = list->elems[i].err;
  return code;
}

Offsets all_at(const std::vector<int>& partitions, int64_t offset) {
  Offsets offsets;
  for (const int partition : partitions) offsets[partition] = offset;
  return offsets;
}

}  // namespace

Client::Client(const Settings& settings, rd_kafka_type_t type, const Properties& properties,
               const std::string& topic, Interrupt interrupt)
    : interrupt_(std::move(interrupt)),
      handle_(nullptr,
              [](rd_kafka_t* handle) {
                rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
              }),
      topic_(nullptr, rd_kafka_topic_destroy) {
  std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)> configuration(rd_kafka_conf_new(),
                                                                             rd_kafka_conf_destroy);
  std::array<char, 512> fault{};
  for (const Properties& some : {properties_of(settings), properties}) {
    for (const auto& [name, value] : some) {
      if (rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), fault.data(),
                            fault.size()) != RD_KAFKA_CONF_OK)
        throw invalid("Kafka's client does not take this value for " + name,
                      "Check the connection's settings.");
    }
  }
  rd_kafka_conf_set_opaque(configuration.get(), this);
  rd_kafka_conf_set_error_cb(configuration.get(), note_error);
  if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(configuration.get(), note_delivery);
  rd_kafka_conf_set_log_cb(configuration.get(), nullptr);
  handle_.reset(rd_kafka_new(type, configuration.get(), fault.data(), fault.size()));
  if (!handle_)
    throw invalid(std::string("Kafka: ") + fault.data(), "Check the connection's settings.");
  std::ignore = configuration.release();  // The handle owns it now.
  topic_.reset(rd_kafka_topic_new(handle(), topic.c_str(), nullptr));
  if (!topic_) throw invalid(topic + " is not the name of a topic");
}

void Client::note_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* self) {
  auto& client = *static_cast<Client*>(self);
  // A failure purges the other messages, and their reports may come before its own.
  const rd_kafka_resp_err_t known = client.delivery_fault_;
  const bool lacks_cause = known == RD_KAFKA_RESP_ERR_NO_ERROR ||
                           known == RD_KAFKA_RESP_ERR__PURGE_QUEUE ||
                           known == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT;
  if (lacks_cause && message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
    client.delivery_fault_ = message->err;
}

void Client::note_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* self) {
  auto& client = *static_cast<Client*>(self);
  const std::scoped_lock lock(client.mutex_);
  if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) client.last_fault_ = reason;
  client.is_refused_ = client.is_refused_ || code == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
                       code == RD_KAFKA_RESP_ERR__SSL;
}

Error Client::failure(const std::string& purpose, rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC)
    return invalid("Kafka has no topic " + topic_name(), "Check its name, or create it.");
  const std::scoped_lock lock(mutex_);
  return invalid(fmt::format("Kafka failed to {}: {}", purpose,
                             is_transient(code) && !last_fault_.empty() ? last_fault_
                                                                        : rd_kafka_err2str(code)),
                 "Check the brokers, and the connection's BROKERS, SECURITY_PROTOCOL and login.");
}

// The timeout grows, so that a cancellation is seen soon and a slow broker still gets its time.
void Client::request(const std::string& purpose,
                     const std::function<rd_kafka_resp_err_t(int)>& send) {
  constexpr double kTimeoutMs = 10'000;
  constexpr int kLongestTryMs = 4'000;
  const Stopwatch watch;
  for (int timeout = 500;; timeout = std::min(kLongestTryMs, timeout * 2)) {
    interrupt_();
    const rd_kafka_resp_err_t code = send(timeout);
    rd_kafka_poll(handle(), 0);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (!is_transient(code) || is_refused_ || watch.milliseconds() > kTimeoutMs)
      throw failure(purpose, code);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

std::string Client::cluster_id() const {
  const std::unique_ptr<char, void (*)(char*)> id(
      rd_kafka_clusterid(handle(), 0), [](char* text) { rd_kafka_mem_free(nullptr, text); });
  return id ? id.get() : "";
}

std::vector<int> Client::partitions() {
  std::vector<int> found;
  request("describe " + topic_name(), [&](int timeout) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code = rd_kafka_metadata(handle(), 0, topic(), &answer, timeout);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    const std::unique_ptr<const rd_kafka_metadata_t, void (*)(const rd_kafka_metadata_t*)> owner(
        answer, rd_kafka_metadata_destroy);
    if (answer->topic_cnt != 1) return RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    found.clear();
    for (int i = 0; i < answer->topics->partition_cnt; ++i)
      found.push_back(answer->topics->partitions[i].id);
    return answer->topics->err;
  });
  return found;
}

PartitionList Client::list_of(const Offsets& offsets) const {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())),
                     rd_kafka_topic_partition_list_destroy);
  for (const auto& [partition, offset] : offsets)
    rd_kafka_topic_partition_list_add(list.get(), topic_name().c_str(), partition)->offset = offset;
  return list;
}

Offsets Client::offsets_at(const std::vector<int>& partitions, int64_t time) {
  if (partitions.empty()) return {};
  Offsets offsets;
  request("list the offsets of " + topic_name(), [&](int timeout) {
    const PartitionList list = list_of(all_at(partitions, time));
    const rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(handle(), list.get(), timeout);
    for (int i = 0; i < list->cnt; ++i) offsets[list->elems[i].partition] = list->elems[i].offset;
    return first_error(code, list);
  });
  if (time < 0) return offsets;
  // A partition with no message since that time has no such offset.
  const auto idle = filtered(partitions, [&](int partition) { return offsets[partition] < 0; });
  for (const auto& [partition, end] : offsets_at(idle, RD_KAFKA_OFFSET_END))
    offsets[partition] = end;
  return offsets;
}

std::map<int, GroupOffset> Client::group_offsets(const std::vector<int>& partitions) {
  std::map<int, GroupOffset> offsets;
  request("read a group's offsets", [&](int timeout) {
    const PartitionList list = list_of(all_at(partitions, RD_KAFKA_OFFSET_INVALID));
    const rd_kafka_resp_err_t code = rd_kafka_committed(handle(), list.get(), timeout);
    for (int i = 0; i < list->cnt; ++i) {
      const rd_kafka_topic_partition_t& entry = list->elems[i];
      if (entry.offset >= 0)
        offsets[entry.partition] = {
            entry.offset, {static_cast<const char*>(entry.metadata), entry.metadata_size}};
    }
    return first_error(code, list);
  });
  return offsets;
}

}  // namespace ingot::connectors::kafka
