#pragma once

#include <ostream>

#include "session/session.h"

namespace ingot::cli {

enum class Format { Table, Csv, Json };

void write_rows(std::ostream& out, session::Rows& rows, Format format);
/// `null_text` stands for NULL.
void write_table(std::ostream& out, session::Rows& rows, const std::string& null_text);
/// Without control characters, which a terminal would obey.
std::string printable(std::string_view text);

}  // namespace ingot::cli
