#pragma once

#include "connectors/postgres/change_stream.h"
#include "connectors/postgres/tables.h"

/// What logical replication needs on the server: its settings, a publication and a slot.
namespace ingot::connectors::postgres {

/// Throws, with the statements that would fix the setup, unless this login can replicate from the
/// server.
void require_replication(Client& client);
/// Throws likewise unless there is room for one more slot and its reader.
void require_free_slot(Client& client);

/// A position after every transaction that has committed so far.
Lsn current_position(Client& client);

struct SlotStatus {
  /// Whether it belongs to this database, and the server still has the log that it needs.
  bool is_usable = false;
  Lsn confirmed = 0;
  int64_t retained_bytes = 0;
  /// The end of the server's log.
  Lsn end = 0;
};
SlotStatus slot_status(Client& client, const std::string& slot);
void drop_slot(Client& client, const std::string& slot, const Interrupt& interrupt);

/// For each table of a publication, a text that changes if the table leaves it and comes back, or
/// the publication is altered.
using Memberships = std::map<int64_t, std::string>;
/// Unset if there is no such publication. Throws if it leaves out some changes of its tables.
std::optional<Memberships> published_tables(Client& client, const std::string& publication);
/// Creates or alters the publication so that it has just these tables.
void publish_tables(Client& client, const std::string& publication,
                    const std::vector<SourceTable>& tables);
void drop_publication(Client& client, const std::string& publication);

/// A read-only transaction that sees just the transactions which committed before `position`.
struct Snapshot {
  enum class Slot { Kept, Temporary };

  /// Creates the slot, which waits until the transactions that are open on the server have ended.
  Snapshot(const Settings& settings, const Interrupt& interrupt, const std::string& slot,
           Slot kind);

  Client client;
  Lsn position = 0;
};

/// PostgreSQL's identifier of the cluster.
std::string system_of(const Settings& settings, const Interrupt& interrupt);

}  // namespace ingot::connectors::postgres
