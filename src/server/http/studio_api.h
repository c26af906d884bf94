#pragma once

#include "server/http/studio_request.h"

/// The Studio's JSON API: one function for each route.
namespace ingot::server::studio {

using catalog::ObjectId;

// pipeline.cpp
/// Every table, pipe, source and task with its health and what it reads, and all that is running.
Json graph(StudioRequest& request);

// definitions.cpp
/// Each object's text, for searching; with `earlier`, its former texts too.
Json definitions(StudioRequest& request, bool with_earlier);
/// The object's texts with their times, the oldest first, also from before it was replaced.
Json versions_of_definition(StudioRequest& request, const catalog::Object& object);
/// The object's text as it is now: a contract's YAML, or the statement that would make it.
std::string current_definition(StudioRequest& request, const catalog::Object& object);

// tables.cpp
Json details(StudioRequest& request, ObjectId id);
/// The details, with the first rows. The Studio does not use this route, but other clients may.
Json table(StudioRequest& request, ObjectId id);
/// `action` is refresh, suspend or resume.
Json act(StudioRequest& request, ObjectId id, const std::string& action);
Json column_lineage(StudioRequest& request, ObjectId id);
/// A contract's findings over time.
Json quality(StudioRequest& request, ObjectId id);
Json versions(StudioRequest& request, ObjectId id);

// table_rows.cpp
/// A page of rows. `choice` has `offset`, `sort` and `filters`, and for the difference between two
/// versions `from` and `to`.
Json rows(StudioRequest& request, ObjectId id, const Json& choice);
Json profile(StudioRequest& request, ObjectId id);
/// The rules that fail, and the rejected rows whose reasons contain `reason`.
Json quarantine(StudioRequest& request, ObjectId id, const std::string& reason, int64_t offset);
/// TRACE of the rows that have the values in `choice.row`, to the table `choice.to` if that is
/// given.
Json trace(StudioRequest& request, ObjectId id, const Json& choice);

// statements.cpp
/// Runs a script on a connection of its own.
Json run(StudioRequest& request, const std::string& text);
Json query_history(StudioRequest& request, const std::string& search, int64_t offset);
void cancel(StudioRequest& request, int64_t activity);

// uploads.cpp
struct Upload {
  std::string name;
  std::string_view bytes;
  /// Options of COPY, by their names.
  std::map<std::string, std::string> options;
};
/// How the file would be read into `table`, or into a new one if that is zero: its columns, first
/// rows and bad lines.
Json preview(StudioRequest& request, const Upload& upload, ObjectId table);
/// Loads it into the table of that name, which is created if there is none.
Json load(StudioRequest& request, const Upload& upload, const std::string& table);

/// The rows of one page.
inline constexpr int64_t kPageRows = 100;
/// `query` with one page of its rows, and one more row, which tells whether there is a next.
sql::QueryPtr paged(sql::Query query, int64_t offset);

}  // namespace ingot::server::studio
