#pragma once

#include "ingest/sources/runner.h"
#include "session/ddl/creation.h"
#include "session/dml/pipes.h"

namespace ingot::session {

/// The part of CREATE PIPE that is particular to a live source.
void create_live_pipe(Context& context, Creation& creation, const sql::LiveSource& source);

/// Catches up with the pipe's source, and tells the listener what is of note.
ingest::SourceRun run_live_pipe(storage::Connection& connection, ObjectId pipe,
                                const Listener& listener);
/// Like `run_live_pipe`, but returns a row of REFRESH PIPE for each table that has changed.
ingest::Loads load_live_pipe(storage::Connection& connection, const Object& pipe,
                             const Listener& listener);

/// Drops the slots of dropped pipes, and warns of each that stays.
void release_slots(storage::Connection& connection, const Listener& listener);

ingest::Notice notices_to(const Listener& listener);

}  // namespace ingot::session
