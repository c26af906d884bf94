#pragma once

#include "ingest/reader.h"
#include "worker/worker.h"

/// Reading a file on another machine, with the readers that would read it here. Both ends of each
/// message are in this file.
namespace ingot::ingest {

/// Asks for a file's hash and columns.
worker::Json survey_errand(const Opening& opening);
/// `fetch` and `open`, by the answer to that. They throw what those threw.
OpenFile fetched_by(const worker::Json& survey, const Opening& opening);
void open_by(const worker::Json& survey, OpenFile& file);

/// Asks for a file's careful rows in the temporary table `table`, and then for `statements`.
worker::Json rows_errand(const MatchedFile& file, const Columns& columns, const Options& options,
                         const std::string& table, const Strings& statements);

/// Does an errand. `connection` is to a warehouse that may be thrown away.
worker::Json answer_errand(const worker::Json& errand, engine::Connection& connection);

}  // namespace ingot::ingest
