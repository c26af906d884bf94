#include "ingest/postgres/chosen_tables.h"

#include "base/ranges.h"

namespace ingot::ingest {
namespace {

using WrittenTable = sql::LiveSource::Table;

// A name matches in any case, unless that would be ambiguous.
std::vector<pg::TableName> matching(const std::vector<pg::TableName>& all,
                                    const WrittenTable& written) {
  const auto those = [&](const auto& is_same) {
    return filtered(all, [&](const pg::TableName& table) {
      return (written.schema == "*" || is_same(table.schema, written.schema)) &&
             (written.name == "*" ? table.unfit_kind.empty() && !table.is_partition
                                  : is_same(table.name, written.name));
    });
  };
  const std::vector<pg::TableName> exact = those(std::equal_to());
  return exact.empty() ? those(same_name) : exact;
}

class Chooser {
 public:
  Chooser(pg::Client& client, const SourceJob& job, const catalog::Catalog& catalog)
      : client_(client), job_(job), catalog_(catalog), all_(pg::list_tables(client)) {
    if (publication_.empty()) return;
    published_ = pg::published_tables(client, publication_);
    if (!published_)
      throw invalid("PostgreSQL has no publication " + publication_,
                    "Create it there, or leave out PUBLICATION.");
  }

  ChosenTables run() {
    const std::vector<WrittenTable>& written = job_.statement.tables;
    for (const WrittenTable& entry : written) {
      if (entry.name != "*") add_named(entry);
    }
    for (const WrittenTable& entry :
         written.empty() ? std::vector<WrittenTable>{{"*", "*"}} : written) {
      if (entry.name == "*") add_all(entry);
    }
    const std::vector<pg::SourceTable> described = pg::describe_tables(client_, names_);
    for (const pg::SourceTable& table : described) {
      const std::optional<Error> fault = fault_of(table, described);
      fault ? leave_out(*fault, named_.contains(table.oid)
                                    ? std::optional(chosen_.replicas.at(table.oid))
                                    : std::nullopt)
            : chosen_.tables.push_back(table);
    }
    return chosen_;
  }

 private:
  sql::Name replica_called(const std::string& name) const {
    return {concatenated(job_.statement.target.parts, {name})};
  }

  void leave_out(const Error& fault, const std::optional<sql::Name>& named_replica) {
    const catalog::ObjectPtr table = named_replica ? job_.table(catalog_, *named_replica) : nullptr;
    const bool is_new = named_replica ? !table || !job_.position_in(catalog_, table->id)
                                      : tables_filled_by(catalog_, job_.pipe->id).empty();
    if (is_new) throw Error(fault);
    chosen_.faults.push_back(fault);
  }

  void add_named(const WrittenTable& entry) {
    const std::vector<pg::TableName> found = matching(all_, entry);
    const std::string name = entry.schema + "." + entry.name;
    if (found.size() != 1) {
      const std::string nearest =
          did_you_mean(name, mapped(all_, std::mem_fn(&pg::TableName::text)));
      return leave_out(
          invalid(
              "PostgreSQL has no table " + name,
              nearest.empty() ? "Create it there, or take it out of the pipe's TABLES." : nearest),
          replica_called(entry.alias.empty() ? entry.name : entry.alias));
    }
    if (!named_.insert(found[0].oid).second) throw invalid(name + " is in TABLES twice");
    chosen_.replicas[found[0].oid] =
        replica_called(entry.alias.empty() ? found[0].name : entry.alias);
    names_.push_back(found[0]);
  }

  void add_all(const WrittenTable& entry) {
    const std::vector<pg::TableName> found = matching(all_, entry);
    if (found.empty() && entry.schema != "*")
      leave_out(invalid(fmt::format("PostgreSQL has no table in a schema {}", entry.schema),
                        "Check the name."),
                std::nullopt);
    for (const pg::TableName& table : found) {
      if ((!published_ || published_->contains(table.oid)) &&
          chosen_.replicas.emplace(table.oid, replica_called(table.name)).second)
        names_.push_back(table);
    }
  }

  std::optional<Error> fault_of(const pg::SourceTable& table,
                                const std::vector<pg::SourceTable>& all) const {
    const std::string name = table.text();
    if (!table.unfit_kind.empty())
      return invalid(
          fmt::format("{} is {}, whose changes PostgreSQL does not log", name, table.unfit_kind),
          "Load it with COPY INTO a table FROM CONNECTION, and a QUERY.");
    if (table.columns.empty())
      return invalid(name + " has no columns", "Leave it out of the pipe's TABLES.");
    if (!table.is_readable)
      return invalid(
          "this login may not read " + name,
          fmt::format("Run this in PostgreSQL: GRANT SELECT ON {} TO {};", table.quoted(client_),
                      client_.run("SELECT quote_ident(session_user)").at(0).at(0)));
    // Publishing such a table would make PostgreSQL refuse its updates and deletes.
    if (!table.unidentified.empty())
      return invalid(
          name +
              " has no primary key, so its updates and deletes would not say which row they change",
          "Give it one, or run this in PostgreSQL: " +
              join(mapped(table.unidentified,
                          [](const std::string& part) {
                            return "ALTER TABLE " + part + " REPLICA IDENTITY FULL;";
                          }),
                   " "));
    if (published_ && !published_->contains(table.oid))
      return invalid(fmt::format("the publication {} lacks {}", publication_, name),
                     fmt::format("Run this in PostgreSQL: ALTER PUBLICATION {} {};",
                                 client_.quoted_name(publication_),
                                 table.is_partitioned
                                     ? "SET (publish_via_partition_root = true), and add the table"
                                     : "ADD TABLE " + table.quoted(client_)));
    return clash_of(table, all);
  }

  // Of two tables for one replica, the older keeps it.
  std::optional<Error> clash_of(const pg::SourceTable& table,
                                const std::vector<pg::SourceTable>& all) const {
    const sql::Name& replica = chosen_.replicas.at(table.oid);
    for (const pg::SourceTable& other : all) {
      if (table.is_partition && contains(other.partitions, table.oid))
        return invalid(
            fmt::format("{} is a partition of {}, which has its rows", table.text(), other.text()),
            "Name only one of them.");
      if (other.oid < table.oid &&
          same_name(chosen_.replicas.at(other.oid).parts.back(), replica.parts.back()))
        return invalid(
            fmt::format("{} and {} would both be {}", other.text(), table.text(), replica.text()),
            fmt::format("Write {} AS another name in TABLES.", table.text()));
    }
    return std::nullopt;
  }

  pg::Client& client_;
  const SourceJob& job_;
  const catalog::Catalog& catalog_;
  std::vector<pg::TableName> all_;
  std::string publication_ = job_.statement.option("PUBLICATION");
  std::optional<pg::Memberships> published_;
  std::vector<pg::TableName> names_;
  std::set<int64_t> named_;
  ChosenTables chosen_;
};

}  // namespace

ChosenTables choose_tables(pg::Client& client, const SourceJob& job,
                           const catalog::Catalog& catalog) {
  return Chooser(client, job, catalog).run();
}

}  // namespace ingot::ingest
