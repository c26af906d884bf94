#pragma once

#include "query/postgres/pg_types.h"
#include "server/postgres/wire.h"
#include "sql/dialect.h"

namespace ingot::server::postgres {

enum class Encoding { Text, Binary };

std::vector<query::PgOid> oids_of(const Fields& fields);

/// Encodes a value for the client, from DuckDB's text for it.
std::string to_wire(const std::string& text, query::PgOid type, Encoding encoding);

/// Like `to_wire`, for a client that was told to expect the type `promised`. Unset if that type
/// cannot hold the value.
std::optional<std::string> to_wire_as(const std::string& text, query::PgOid type,
                                      query::PgOid promised, Encoding encoding);

/// The type's name in a cast, which every dialect reads alike.
std::string cast_name(const query::PgType& type);

/// Turns a parameter into a SQL constant. `type` is its OID, or 0 to let the query decide.
std::string as_constant(const duck::Cell& bytes, int type, Encoding encoding, sql::Dialect dialect,
                        Strings& warnings);

/// Postgres's text for a value that a client has sent in binary.
std::string text_of_binary(const std::string& bytes, query::PgOid type);

/// Decodes the text of a bytea.
std::string bytes_written_as(std::string_view text);
/// A constant for the bytes of a bytea's text, valid in every dialect.
std::string bytes_constant(std::string_view text);

}  // namespace ingot::server::postgres
