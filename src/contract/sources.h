#pragma once

#include "contract/contract.h"
#include "sql/statements/statement.h"

namespace ingot::contract {

/// Whether a source or a link is a table of the warehouse.
bool names_table(const Value& source);

/// "delta" or "iceberg" for a source or a link that says so; else empty.
std::string open_format_of(const Value& source);

/// As it is written, unless it exists only beside the contract. `folder` is where paths start.
std::string path_of(const Contract& contract, const std::string& written,
                    const std::string& folder);

/// How the source's files are read: the model's columns as text, and bad lines kept.
sql::FileOptions source_options(const Contract& contract);
sql::FileOptions link_options(const Contract& contract, const Value& link);

/// What becomes of a file after its run; null if it stays.
const Value& post_ingestion(const Contract& contract);

}  // namespace ingot::contract
