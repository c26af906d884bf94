#pragma once

#include "storage/transaction.h"

namespace ingot::exchange {

using Warn = std::function<void(const std::string&)>;

/// Brings the published copy of each table that has PUBLISH_TO up to date. Returns the failures,
/// and throws only a cancellation.
std::vector<Error> publish_pending(storage::Connection& connection, const Warn& warn);

/// Identifies a published state. The copy records this mark in the same commit as its rows, and a
/// change is applied only to the state that it starts from, so the process may die at any point.
std::string mark_of(const catalog::Object& table, const catalog::TableState& state);

/// Whether the table's published copy is out of date or missing.
bool awaits_publishing(const catalog::Catalog& catalog, const catalog::Object& table);

}  // namespace ingot::exchange
