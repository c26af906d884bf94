#include "ingest/sources/source.h"

#include "access/statement_rules.h"
#include "base/ranges.h"

namespace ingot::ingest {

using catalog::Kind;

namespace {

connectors::Settings settings_of(const catalog::Object& connection) {
  return {connection.connection_settings(), connection.definition.folder};
}

}  // namespace

connectors::Settings checked_settings(const sql::FileOptions& written, const std::string& folder) {
  connectors::Settings settings{{}, folder};
  for (const auto& [key, values, offset] : written) {
    if (!settings.written.emplace(key, join(values, ",")).second)
      throw invalid(key + " is given twice", {}, offset);
  }
  const connectors::ServerType type = settings.type();
  // These errors have no offset, since showing the line would show the secret.
  for (const auto& [key, value] : settings.written) connectors::Settings::check(type, key, value);
  settings.require_complete();
  return settings;
}

SourceJob::SourceJob(const catalog::Catalog& catalog, catalog::ObjectPtr owner)
    : pipe(std::move(owner)),
      statement(std::get<sql::LiveSource>(
          sql::parse_statement({pipe->definition.text}, pipe->definition.dialect).action)),
      environment(query::Environment::of(pipe->definition)) {
  authorize(catalog);
  if (!statement.connection.parts.empty())
    connection = catalog.get(statement.connection, Kind::Connection, environment.path());
  settings = connection ? settings_of(*connection)
                        : checked_settings(statement.settings, environment.folder);
  const bool reads_topic = statement.kind == sql::LiveSource::Kind::Topic;
  if (reads_topic != (settings.type() == connectors::ServerType::Kafka))
    throw reads_topic ? invalid("this connection is to PostgreSQL, which has no topics",
                                "Use REPLICATE INTO, or give the COPY a QUERY.")
                      : invalid("this connection is to Kafka, which has no tables",
                                "Use COPY INTO a table FROM CONNECTION, with a TOPIC.");
}

void SourceJob::authorize(const catalog::Catalog& catalog) const {
  access::authorize({storage::CatalogPtr(storage::CatalogPtr(), &catalog), environment.actor},
                    catalog, environment.path(), {.action = statement}, pipe->definition.dialect);
}

bool SourceJob::is_current(const catalog::Catalog& catalog) const {
  if (!catalog.is_live(pipe->id)) return false;
  const catalog::Object& now = catalog.get(pipe->id);
  const catalog::ObjectPtr named =
      connection ? catalog.find(statement.connection, Kind::Connection, 0) : nullptr;
  return now.definition.text == pipe->definition.text &&
         now.pipe().is_paused == pipe->pipe().is_paused &&
         now.pipe().first_offsets == pipe->pipe().first_offsets &&
         now.pipe().interval == pipe->pipe().interval &&
         (named == connection || (named && settings_of(*named) == settings));
}

catalog::ObjectPtr SourceJob::table(const catalog::Catalog& catalog, const sql::Name& name) const {
  catalog::ObjectPtr found = catalog.find(name, Kind::Table, environment.path());
  if (!found) return nullptr;
  if (found->kind != Kind::Table)
    throw invalid(
        fmt::format("{} is a {}, and a pipe fills tables", name.text(), to_string(found->kind)),
        "Name another table.");
  if (const catalog::ObjectPtr other = catalog.replicating_pipe(found->id);
      other && other->id != pipe->id)
    throw invalid(
        fmt::format("{} is a replica, which only the pipe {} writes", name.text(), other->name),
        "Name another table or schema, or drop that pipe.");
  return found;
}

std::optional<catalog::SourcePosition> SourceJob::position_in(const catalog::Catalog& catalog,
                                                              ObjectId table) const {
  const auto positions = catalog.progress(table).positions;
  return positions.contains(pipe->id) ? std::optional(positions.at(pipe->id)) : std::nullopt;
}

void SourceJob::set_position(Transaction& transaction, ObjectId table,
                             const catalog::SourcePosition& position) const {
  catalog::Progress progress = transaction.catalog().progress(table);
  std::erase_if(progress.positions, [&](const auto& entry) {
    return entry.second.source == position.source && !transaction.catalog().is_live(entry.first);
  });
  progress.positions[pipe->id] = position;
  transaction.edit({table, progress});
}

std::optional<catalog::SourcePosition> SourceJob::position_left_in(const catalog::Catalog& catalog,
                                                                   ObjectId table,
                                                                   const std::string& source) {
  for (const auto& [other, position] : catalog.progress(table).positions) {
    if (position.source == source && !catalog.is_live(other)) return position;
  }
  return std::nullopt;
}

std::vector<catalog::ObjectPtr> tables_filled_by(const catalog::Catalog& catalog, ObjectId pipe) {
  return filtered(catalog.live(Kind::Table), [&](const catalog::ObjectPtr& table) {
    return catalog.progress(table->id).positions.contains(pipe);
  });
}

}  // namespace ingot::ingest
