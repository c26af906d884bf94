#pragma once

#include <optional>
#include <vector>

#include "catalog/objects.h"

/// The types of Postgres that stand for Ingot's.
namespace ingot::query {

/// The OIDs of the types that are not arrays.
enum class PgOid : int {
  Bool = 16,
  Bytea = 17,
  Char = 18,
  Name = 19,
  Int8 = 20,
  Int2 = 21,
  Int4 = 23,
  Text = 25,
  Oid = 26,
  Json = 114,
  Float4 = 700,
  Float8 = 701,
  Bpchar = 1042,
  Varchar = 1043,
  Date = 1082,
  Time = 1083,
  Timestamp = 1114,
  TimestampTz = 1184,
  Interval = 1186,
  Numeric = 1700,
  Uuid = 2950,
  Jsonb = 3802,
};

struct PgType {
  PgOid oid;
  std::string name;
  /// The name in SQL.
  std::string spelling;
  int length;
  char category;
  /// The start of the names of its input and output functions, as `int4` in int4recv.
  std::string routines;
  /// The OID of an array of it; zero for an array.
  int array = 0;
  /// Set for an array.
  std::optional<PgOid> element;
};

const std::vector<PgType>& pg_types();
/// A list of plain values is an array. Other lists, structs and maps are JSON.
const PgType& pg_type_of(const Type& type);
/// Null for an OID that `pg_types` lacks.
const PgType* pg_type_numbered(int oid);
inline const PgType& pg_type_numbered(PgOid oid) {
  return *pg_type_numbered(static_cast<int>(oid));
}
/// Postgres's type modifier, which encodes a decimal's precision and scale; -1 for other types.
int pg_modifier_of(const Type& type);

/// The overloads for a column also take its maximum length into account.
const PgType& pg_type_of(const catalog::Column& column);
int pg_modifier_of(const catalog::Column& column);

}  // namespace ingot::query
