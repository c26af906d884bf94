#include "server/http/studio_request.h"

#include "access/visibility.h"
#include "sql/print.h"

namespace ingot::server {

StudioRequest::StudioRequest(session::Instance& served, const session::SessionOptions& options,
                             const Monitor& watcher)
    : instance(served),
      monitor(watcher),
      login(options),
      rights(served.warehouse.catalog(), options.actor),
      catalog(access::visible_part(rights, rights.catalog())),
      session(served, collecting(remarks, options)) {}

catalog::ObjectPtr StudioRequest::table(catalog::ObjectId id) const {
  if (!catalog.is_live(id) || !catalog.get(id).has_rows() || catalog.get(id).session != 0)
    throw invalid("this table no longer exists");
  return catalog.find(id);
}

Strings StudioRequest::name_of(const catalog::Object& object) const {
  return {catalog.database_of(object.id).name, catalog.schema_of(object.id).name, object.name};
}

KeptRows StudioRequest::rows_of(const std::string& statement, size_t most_rows) {
  constexpr size_t kMostBytes = size_t{32} << 20U;
  std::optional<session::Rows> rows =
      session.execute(session::parse(statement, sql::Dialect::DuckDB));
  return rows ? KeptRows::read(*rows, most_rows, kMostBytes) : KeptRows();
}

KeptRows StudioRequest::rows_of(const sql::QueryPtr& query, size_t most_rows) {
  return rows_of(sql::print(query).text(), most_rows);
}

Json StudioRequest::rows_or_error(const sql::QueryPtr& query, size_t most_rows) try {
  return rows_of(query, most_rows).page();
} catch (const Error& error) {
  return {{"error", error.message()}};
}

}  // namespace ingot::server
