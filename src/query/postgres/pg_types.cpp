#include "query/postgres/pg_types.h"

#include <algorithm>

namespace ingot::query {
namespace {

/// Each modifier has this added, for the header of a value.
constexpr int kModifierOffset = 4;

constexpr std::pair<std::string_view, PgOid> kTypeOids[] = {
    {"BOOLEAN", PgOid::Bool},
    {"BLOB", PgOid::Bytea},
    {"TINYINT UTINYINT SMALLINT", PgOid::Int2},
    {"USMALLINT INTEGER", PgOid::Int4},
    {"UINTEGER BIGINT", PgOid::Int8},
    {"UBIGINT HUGEINT UHUGEINT", PgOid::Numeric},
    {"FLOAT", PgOid::Float4},
    {"DOUBLE", PgOid::Float8},
    {"DATE", PgOid::Date},
    {"TIME", PgOid::Time},
    {"TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS", PgOid::Timestamp},
    {"INTERVAL", PgOid::Interval},
    {"UUID", PgOid::Uuid}};

std::vector<PgType> all_types() {
  const std::vector<PgType> plain{
      {PgOid::Text, "text", "text", -1, 'S', "text", 1009},
      {PgOid::Bool, "bool", "boolean", 1, 'B', "bool", 1000},
      {PgOid::Bytea, "bytea", "bytea", -1, 'U', "bytea", 1001},
      {PgOid::Char, "char", "\"char\"", 1, 'S', "char", 1002},
      {PgOid::Name, "name", "name", 64, 'S', "name", 1003},
      {PgOid::Int8, "int8", "bigint", 8, 'N', "int8", 1016},
      {PgOid::Int2, "int2", "smallint", 2, 'N', "int2", 1005},
      {PgOid::Int4, "int4", "integer", 4, 'N', "int4", 1007},
      {PgOid::Oid, "oid", "oid", 4, 'N', "oid", 1028},
      {PgOid::Json, "json", "json", -1, 'U', "json_", 199},
      {PgOid::Float4, "float4", "real", 4, 'N', "float4", 1021},
      {PgOid::Float8, "float8", "double precision", 8, 'N', "float8", 1022},
      {PgOid::Bpchar, "bpchar", "character", -1, 'S', "bpchar", 1014},
      {PgOid::Varchar, "varchar", "character varying", -1, 'S', "varchar", 1015},
      {PgOid::Date, "date", "date", 4, 'D', "date_", 1182},
      {PgOid::Time, "time", "time without time zone", 8, 'D', "time_", 1183},
      {PgOid::Timestamp, "timestamp", "timestamp without time zone", 8, 'D', "timestamp_", 1115},
      {PgOid::TimestampTz, "timestamptz", "timestamp with time zone", 8, 'D', "timestamptz_", 1185},
      {PgOid::Interval, "interval", "interval", 16, 'T', "interval_", 1187},
      {PgOid::Numeric, "numeric", "numeric", -1, 'N', "numeric_", 1231},
      {PgOid::Uuid, "uuid", "uuid", 16, 'U', "uuid_", 2951},
      {PgOid::Jsonb, "jsonb", "jsonb", -1, 'U', "jsonb_", 3807}};
  std::vector<PgType> types = plain;
  for (const PgType& type : plain)
    types.push_back({static_cast<PgOid>(type.array), "_" + type.name, type.spelling + "[]", -1, 'A',
                     "array_", 0, type.oid});
  return types;
}

}  // namespace

const std::vector<PgType>& pg_types() {
  static const std::vector<PgType> types = all_types();
  return types;
}

const PgType* pg_type_numbered(int oid) {
  const auto found = std::ranges::find(pg_types(), static_cast<PgOid>(oid), &PgType::oid);
  return found == pg_types().end() ? nullptr : &*found;
}

const PgType& pg_type_of(const Type& type) {
  // Drivers ask the catalog about most array types, in a query that must itself use this one.
  if (type.name() == "UINTEGER[]") return *pg_type_numbered(pg_type_numbered(PgOid::Oid).array);
  if (type.is_list()) {
    const Type element = element_type(type);
    if (!element.is_nested()) return *pg_type_numbered(pg_type_of(element).array);
  }
  const auto* named = std::ranges::find_if(
      kTypeOids, [&](const auto& entry) { return is_one_of(type.name(), entry.first); });
  return pg_type_numbered(named != std::end(kTypeOids)         ? named->second
                          : type.is_nested() || type.is_json() ? PgOid::Json
                          : type.is_decimal()                  ? PgOid::Numeric
                          : type.is_timestamp()                ? PgOid::TimestampTz
                                                               : PgOid::Text);
}

int pg_modifier_of(const Type& type) {
  const Digits digits = type.digits().value_or(Digits());
  return type.is_decimal() ? (digits.precision << 16) + digits.scale + kModifierOffset : -1;
}

const PgType& pg_type_of(const catalog::Column& column) {
  return column.max_length > 0 ? pg_type_numbered(PgOid::Varchar) : pg_type_of(column.type);
}

int pg_modifier_of(const catalog::Column& column) {
  return column.max_length > 0 ? static_cast<int>(column.max_length) + kModifierOffset
                               : pg_modifier_of(column.type);
}

}  // namespace ingot::query
