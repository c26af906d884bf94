#pragma once

#include "ingest/sources/source.h"

/// Running the pipes of live sources. Any thread may call these functions; a mutex lets one at a
/// time read each source.
namespace ingot::ingest {

/// Throws if the pipe's options are wrong. It reaches no server.
void check_definition(storage::Connection& connection, const catalog::Catalog& catalog,
                      const catalog::ObjectPtr& pipe);

/// See Source::shape. The pipe may be one that the transaction has just defined.
void shape_tables(Transaction& transaction, const catalog::ObjectPtr& pipe, const Notice& notice);

/// What one catch-up has done.
struct SourceRun {
  struct Table {
    ObjectId id = 0;
    /// The source's table or topic.
    std::string source;
    storage::RowCounts counts;
  };
  std::vector<Table> tables;
  int64_t rejected = 0;
  /// What could not be read, though the rest was.
  std::string fault;
};

/// Reads up to the source's present position.
SourceRun catch_up(storage::Connection& connection, ObjectId pipe, const Notice& notice);

/// Reads the source until the pipe is changed or dropped, the work is cancelled, or it fails. For a
/// paused pipe, it only measures how far behind that is. A fault is also kept in the pipe's state.
void follow(storage::Connection& connection, ObjectId pipe, const Notice& notice);

/// The pipe's state: as a server that follows it has last seen it, or else by asking the source.
catalog::SourceState source_state(storage::Connection& connection, ObjectId pipe);

/// First skips the slots that this process has already tried to drop, so that an unreachable server
/// does not delay every statement.
enum class Attempts { First, All };

/// Drops the slots and publications of pipes that no longer replicate. Returns the failures.
std::vector<Error> drop_abandoned_slots(storage::Connection& connection, Attempts attempts);

}  // namespace ingot::ingest
