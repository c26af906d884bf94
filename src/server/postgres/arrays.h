#pragma once

#include "server/postgres/values.h"

/// Arrays of one dimension, on the wire.
namespace ingot::server::postgres {

/// Encodes a list that is written as session::NestedStyle::Postgres says. Unset if the type
/// `promised` cannot hold an element.
std::optional<std::string> array_to_wire(const std::string& list, query::PgOid element,
                                         query::PgOid promised, Encoding encoding);

/// The elements of a binary array, which are binary themselves.
duck::Row binary_elements(const std::string& bytes);

/// A SQL constant for an array in Postgres's text form.
std::string array_constant(const std::string& text, const query::PgType& type, sql::Dialect dialect,
                           Strings& warnings);

}  // namespace ingot::server::postgres
