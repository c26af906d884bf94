#pragma once

#include "base/error.h"
#include "base/type.h"

namespace ingot::engine::spark {

/// The DuckDB type in which values of `type` are exchanged with Spark.
Type carrier_of(const Type& type);

/// The name of the type in Spark's SQL. Throws for a type that Spark lacks.
std::string spark_type(const Type& type);

/// A string constant in Spark's SQL.
std::string spark_string(std::string_view text);

/// The Unsupported error for a construct that would not mean on Spark what it means on DuckDB.
Error refusal(const std::string& what);

/// On Spark a map is a list of its entries. Spark's own maps cannot be compared.
bool is_map(const Type& type);
Fields entry_of(const Type& map);
bool is_struct(const Type& type);
/// A struct's field, quoted. Throws for a name that Delta cannot store.
std::string member_name(const std::string& name);

}  // namespace ingot::engine::spark
