#pragma once

#include "storage/connection.h"

namespace ingot::access {

/// Moves the audit log's files into the warehouse if they are small, so that a warehouse that is
/// used without a server stays a single file.
void store_audit_log(storage::Connection& connection);

/// The stored entries of one history that are within the retention, with these members.
sql::QueryPtr stored_entries(storage::Warehouse& warehouse, const std::string& history,
                             const Fields& members);

}  // namespace ingot::access
