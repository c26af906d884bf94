#pragma once

#include "contract/model/contract.h"
#include "sql/statements/statement.h"

namespace ingot::contract {

/// Whether the source is a database or a stream of PostgreSQL or Kafka.
bool is_live_source(const Value& source);

/// What a pipe would read for such a source, without its target. Throws if the contract holds a
/// secret.
sql::LiveSource live_source_of(const Contract& contract);

/// Whether the contract reads the same table, query or topic.
bool reads_same_source(const Contract& contract, const sql::LiveSource& other);

}  // namespace ingot::contract
