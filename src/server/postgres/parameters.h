#pragma once

#include "server/postgres/values.h"

/// A statement's $n, which are replaced by constants before it runs.
namespace ingot::server::postgres {

/// The text with each $n that has a constant replaced by it.
std::string with_parameters(const std::string& text, const Strings& constants,
                            sql::Dialect dialect);
/// The highest $n in the text. Zero for a statement over a stage, where $1 is a column.
size_t count_parameters(const std::string& text, sql::Dialect dialect);

/// For describing a statement: a NULL of each type, and query::kParameter for each OID that is 0.
Strings stand_ins_for(const std::vector<int>& types);

}  // namespace ingot::server::postgres
