#pragma once

#include "duck/feed.h"
#include "server/postgres/copy.h"

namespace ingot::server::postgres {

/// The letter of each escape of the text format, followed by its character.
inline constexpr std::string_view kEscapes = "b\bf\fn\nr\rt\tv\v";
inline constexpr std::string_view kBinarySignature{"PGCOPY\n\377\r\n\0", 11};

/// Reads the data of COPY FROM STDIN, as text that casts to each field's type.
std::unique_ptr<duck::Feed::Part> copy_rows(std::string_view data, const Copy& copy,
                                            const Fields& fields, Strings& warnings);

}  // namespace ingot::server::postgres
