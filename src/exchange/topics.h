#pragma once

#include "connectors/settings.h"
#include "storage/transaction.h"

namespace ingot::exchange {

/// Where kafka://connection/topic, or kafka://host:port/topic, leads.
struct TopicAddress {
  /// Throws if the URL is malformed, or names no connection to Kafka.
  TopicAddress(const catalog::Catalog& catalog, const std::string& url);

  connectors::Settings settings;
  std::string topic;
};

/// Sends the changes of a table that its topic lacks, in one Kafka transaction. Returns the state
/// that the topic has reached. Called under Warehouse::publishing_mutex.
catalog::Published publish_to_topic(storage::Connection& connection, catalog::ObjectId table);

}  // namespace ingot::exchange
