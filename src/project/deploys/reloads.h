#pragma once

#include "ingest/runs.h"
#include "project/step.h"
#include "refresh/schedule/refresher.h"

/// A loaded table that a deploy puts upstream of filled tables, as --rebuild does, is marked until
/// its load has ended. Meanwhile nothing is refreshed from it, or those tables would lose their
/// rows and then get them again.
namespace ingot::project {

/// The qualified names of the tables that the step's COPY or pipe fills.
std::vector<sql::Name> loaded_tables(const Step& step);
/// Those of them that exist.
std::set<catalog::ObjectId> loaded_tables(const Step& step, const catalog::Catalog& catalog);

/// Marks each loaded table that the transaction has made again, and each that has never had rows
/// and that it has put upstream of a filled table.
void begin_reloads(storage::Transaction& transaction, refresh::Refresher& refresher,
                   const Steps& steps);
/// Whether the run has left out a file whose rows the replaced table had. If the table replaces
/// none, the readers may have had them from any other.
bool lacks_former_files(storage::Connection& connection, const ingest::Job& job,
                        const ingest::PipeRun& pipe_run);
/// Removes the table's mark, if it has one.
void end_reload(storage::Connection& connection, catalog::ObjectId table);
/// Removes the marks of the tables that nothing reads any more.
void end_needless_reloads(storage::Connection& connection, refresh::Refresher& refresher);

}  // namespace ingot::project
