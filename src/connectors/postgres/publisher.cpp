#include "connectors/postgres/publisher.h"

#include "base/ranges.h"

namespace ingot::connectors::postgres {
namespace {

// On Amazon RDS the role rds_replication takes the place of the REPLICATION attribute.
constexpr const char* kServerSettings = R"(
SELECT current_setting('wal_level'), current_setting('max_wal_senders'), current_setting('max_replication_slots'),
       quote_ident(rolname), rolsuper OR rolreplication OR EXISTS (
         SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'member')),
       pg_is_in_recovery()
FROM pg_roles WHERE rolname = session_user)";

constexpr const char* kSlotStatus = R"(
SELECT pg_current_wal_flush_lsn(),
       database = current_database() AND wal_status <> 'lost', confirmed_flush_lsn, restart_lsn
FROM (SELECT) AS one LEFT JOIN pg_replication_slots ON slot_name = {})";

constexpr const char* kPublication = R"(
SELECT oid, pubinsert AND pubupdate AND pubdelete AND pubtruncate, xmin FROM pg_publication WHERE pubname = {})";

constexpr const char* kPublishedTables = R"(
SELECT t.relid, r.oid, t.relid::regclass, coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs')
FROM pg_get_publication_tables({}) t LEFT JOIN pg_publication_rel r ON r.prrelid = t.relid AND r.prpubid = {})";

constexpr const char* kInsufficientPrivilege = "42501";

}  // namespace

void require_replication(Client& client) {
  const Strings row = client.run(kServerSettings).at(0);
  if (row[5] == "t") throw invalid("this PostgreSQL is a standby", "Connect to the primary.");
  Strings changes;
  if (row[0] != "logical") changes.emplace_back("ALTER SYSTEM SET wal_level = logical;");
  if (std::stoi(row[1]) < 2) changes.emplace_back("ALTER SYSTEM SET max_wal_senders = 10;");
  if (std::stoi(row[2]) < 2) changes.emplace_back("ALTER SYSTEM SET max_replication_slots = 10;");
  const bool needs_restart = !changes.empty();
  if (row[4] != "t") changes.push_back("ALTER ROLE " + row[3] + " REPLICATION;");
  if (!changes.empty())
    throw invalid("PostgreSQL is not set up for logical replication",
                  fmt::format("Run this there as a superuser{}: {}",
                              needs_restart ? ", and restart the server" : "", join(changes, " ")));
}

void require_free_slot(Client& client) {
  for (const auto& [setting, view] : {std::pair("max_replication_slots", "pg_replication_slots"),
                                      std::pair("max_wal_senders", "pg_stat_replication")}) {
    const Strings row =
        client.run(fmt::format("SELECT count(*), current_setting('{}') FROM {}", setting, view))
            .at(0);
    if (std::stoi(row[0]) >= std::stoi(row[1]))
      throw invalid(fmt::format("PostgreSQL has reached its {} of {}", setting, row[1]),
                    fmt::format("Free one of those in {}, or run this there and restart the "
                                "server: ALTER SYSTEM SET {} = {};",
                                view, setting, std::stoi(row[1]) + 10));
  }
}

// The server sends only what is flushed. A message in a transaction of its own flushes what an
// asynchronous commit has left.
Lsn current_position(Client& client) {
  const Strings row =
      client.run("SELECT pg_current_wal_flush_lsn(), pg_current_wal_insert_lsn()").at(0);
  if (row[0] == row[1]) return lsn_in(row[0]);
  client.run(
      "SET LOCAL synchronous_commit = local; SELECT pg_logical_emit_message(true, 'ingot', "
      "''::text)");
  return lsn_in(client.run("SELECT pg_current_wal_flush_lsn()").at(0).at(0));
}

SlotStatus slot_status(Client& client, const std::string& slot) {
  const Strings row = client.run(fmt::format(kSlotStatus, client.quoted_text(slot))).at(0);
  const Lsn end = lsn_in(row[0]);
  return {row[1] == "t", lsn_in(row[2]),
          row[3].empty() ? 0 : static_cast<int64_t>(end - std::min(end, lsn_in(row[3]))), end};
}

void drop_slot(Client& client, const std::string& slot, const Interrupt& interrupt) {
  when_slot_is_free(interrupt, [&] {
    client.run(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = " +
        client.quoted_text(slot));
  });
}

std::optional<Memberships> published_tables(Client& client, const std::string& publication) {
  const Rows found = client.run(fmt::format(kPublication, client.quoted_text(publication)));
  if (found.empty()) return std::nullopt;
  if (found[0][1] != "t")
    throw invalid(fmt::format("the publication {} leaves out some kinds of change", publication),
                  fmt::format("Run this in PostgreSQL: ALTER PUBLICATION {} SET (publish = "
                              "'insert, update, delete, truncate');",
                              client.quoted_name(publication)));
  Memberships tables;
  for (const Strings& row :
       client.run(fmt::format(kPublishedTables, client.quoted_text(publication), found[0][0]))) {
    if (!row[3].empty())
      throw unsupported(fmt::format("the publication {} has only some rows or columns of {}",
                                    publication, row[2]),
                        "Publish the whole table, and filter it in a dynamic table.");
    tables[std::stoll(row[0])] = join({found[0][0], found[0][2], row[1]}, " ");
  }
  return tables;
}

void publish_tables(Client& client, const std::string& publication,
                    const std::vector<SourceTable>& tables) {
  const std::string name = client.quoted_name(publication);
  const std::string list =
      join(mapped(tables, [&](const SourceTable& table) { return "ONLY " + table.quoted(client); }),
           ", ");
  const bool exists = published_tables(client, publication).has_value();
  if (exists && tables.empty()) return;
  const auto creation = [&](const std::string& called) {
    return fmt::format("CREATE PUBLICATION {}{} WITH (publish_via_partition_root = true)", called,
                       tables.empty() ? "" : " FOR TABLE " + list);
  };
  try {
    client.run(exists ? fmt::format("ALTER PUBLICATION {} SET TABLE {}", name, list)
                      : creation(name));
  } catch (const ServerError& error) {
    if (error.state() != kInsufficientPrivilege) throw;
    throw invalid(
        "this login may not publish the tables: " + error.message(),
        fmt::format("Have their owner run this, and add PUBLICATION = 'ingot' to the pipe: {};",
                    creation("ingot")));
  }
}

void drop_publication(Client& client, const std::string& publication) {
  client.run("DROP PUBLICATION IF EXISTS " + client.quoted_name(publication));
}

Snapshot::Snapshot(const Settings& settings, const Interrupt& interrupt, const std::string& slot,
                   Slot kind)
    : client(settings, Client::Mode::Replication, interrupt) {
  client.run("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
  position = lsn_in(
      client
          .run(fmt::format("CREATE_REPLICATION_SLOT {} {} LOGICAL pgoutput USE_SNAPSHOT",
                           client.quoted_name(slot), kind == Slot::Temporary ? "TEMPORARY" : ""))
          .at(0)
          .at(1));
}

std::string system_of(const Settings& settings, const Interrupt& interrupt) {
  return Client(settings, Client::Mode::Replication, interrupt).run("IDENTIFY_SYSTEM").at(0).at(0);
}

}  // namespace ingot::connectors::postgres
