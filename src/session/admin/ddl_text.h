#pragma once

#include "session/statements.h"

/// The statements that would make objects again, for GET_DDL and SHOW CREATE.
namespace ingot::session {

enum class Names { Bare, Qualified };

/// The statement for the object that a SHOW CREATE names, and for a container also its contents.
std::string ddl_of(Context& context, const sql::Show& show, Names names);

/// A name or a column's type as the dialect reads it.
std::string name_as_written(const std::string& name, sql::Dialect dialect);
std::string type_as_written(const catalog::Column& column, sql::Dialect dialect);

/// "(a INT, b STRING)", and "INT" or "TABLE (n BIGINT)".
std::string parameters_as_written(const Object& routine);
std::string result_as_written(const Object& routine);

}  // namespace ingot::session
