#include "sql/types/type_names.h"

#include <span>

#include "sql/dialects/postgres.h"
#include "sql/nesting.h"
#include "sql/print.h"

namespace ingot::sql {
namespace {

struct Spelling {
  std::string_view pattern;
  std::string_view type;
};

constexpr std::string_view kDecimal = "NUMBER|DECIMAL|NUMERIC|DEC";
constexpr std::string_view kText = "VARCHAR|STRING|TEXT|CHAR|CHARACTER|NCHAR|NVARCHAR|NVARCHAR2";

constexpr Spelling kSnowflakeTypes[] = {
    {"INT|INTEGER|BIGINT|SMALLINT|TINYINT|BYTEINT", "BIGINT"},
    {"FLOAT|FLOAT4|FLOAT8|REAL", "DOUBLE"},
    {"TIMESTAMP_NTZ|TIMESTAMPNTZ|DATETIME", "TIMESTAMP"},
    {"TIMESTAMP_LTZ|TIMESTAMPLTZ|TIMESTAMP_TZ|TIMESTAMPTZ", "TIMESTAMPTZ"},
    {"BINARY|VARBINARY", "BLOB"},
    {"TIME", "TIME"},
    {"TIMESTAMP", "TIMESTAMP"},
};

constexpr Spelling kSingdataTypes[] = {
    {"TIMESTAMP_NTZ", "TIMESTAMP"},
    {"TIMESTAMP|TIMESTAMP_LTZ", "TIMESTAMPTZ"},
    {"BINARY", "BLOB"},
    {"LONG", "BIGINT"},
    {"SHORT", "SMALLINT"},
    {"BYTE", "TINYINT"},
};

std::string arguments(Cursor& cursor) {
  return cursor.sees("(") ? "(" + cursor.parenthesized().text + ")" : "";
}

std::string with_zone(Cursor& cursor, const std::string& type) {
  const std::string plain = type == "TIMESTAMPTZ" ? "TIMESTAMP" : type;
  if (cursor.accept("WITH TIME ZONE") || cursor.accept("WITH LOCAL TIME ZONE")) return plain + "TZ";
  return cursor.accept("WITHOUT TIME ZONE") ? plain : type;
}

std::string struct_fields(Cursor& cursor) {
  Strings fields;
  do {
    const std::string name = quote_name(cursor.identifier());
    cursor.accept(":");
    fields.push_back(name + " " + read_type(cursor).sql);
  } while (cursor.accept(","));
  cursor.expect(")|>");
  return join(fields, ", ");
}

std::optional<std::string> nested_type(Cursor& cursor) {
  if (cursor.accept("STRUCT|OBJECT (|<")) return "STRUCT(" + struct_fields(cursor) + ")";
  const bool is_map = cursor.sees("MAP");
  if (!cursor.accept("ARRAY|MAP (|<")) return std::nullopt;
  std::string inner = read_type(cursor).sql;
  if (is_map) {
    cursor.expect(",");
    inner += ", " + read_type(cursor).sql;
  }
  cursor.expect(")|>");
  return is_map ? "MAP(" + inner + ")" : inner + "[]";
}

WrittenType text_type(Cursor& cursor) {
  const bool is_single = cursor.next().is("CHAR CHARACTER NCHAR") && !cursor.accept("VARYING");
  std::optional<int64_t> length = is_single ? std::optional<int64_t>(1) : std::nullopt;
  if (cursor.accept("(")) {
    length = cursor.integer();
    cursor.expect(")");
  }
  return {.sql = "VARCHAR",
          .max_length = cursor.dialect() == Dialect::DuckDB ? std::nullopt : length,
          .cuts_text = cursor.dialect() == Dialect::Singdata};
}

std::optional<WrittenType> warehouse_type(Cursor& cursor) {
  const bool is_snowflake = cursor.dialect() == Dialect::Snowflake;
  if (auto nested = nested_type(cursor)) return WrittenType{*nested};
  if (cursor.accept("VARIANT|OBJECT|ARRAY")) return WrittenType{.sql = "JSON", .is_variant = true};
  if (cursor.accept(kDecimal)) {
    const std::string digits = arguments(cursor);
    return WrittenType{"DECIMAL" + (!digits.empty() ? digits : is_snowflake ? "(38,0)" : "(10,0)")};
  }
  using Spellings = std::span<const Spelling>;
  for (const auto& spelling :
       is_snowflake ? Spellings(kSnowflakeTypes) : Spellings(kSingdataTypes)) {
    if (!cursor.accept(spelling.pattern)) continue;
    const Token word = cursor.previous();
    const auto size = parse_integer(trim(cursor.sees("(") ? cursor.parenthesized().text : ""));
    const bool has_offset =
        is_snowflake && (word.is("TIMESTAMP_TZ TIMESTAMPTZ") ||
                         (word.is("TIMESTAMP") && cursor.sees("WITH TIME ZONE")));
    return WrittenType{.sql = with_zone(cursor, std::string(spelling.type)),
                       .fraction_digits = spelling.type.starts_with("TIME") ? size : std::nullopt,
                       .has_offset = has_offset};
  }
  return std::nullopt;
}

// No stored type ignores trailing blanks. Casts to char(n) are read before they get here.
void refuse_padded_text(const Cursor& cursor) {
  if (cursor.sees("CHAR|CHARACTER|NCHAR|BPCHAR") && !cursor.peek(1).is("VARYING"))
    throw unsupported(
        fmt::format("the type {}, which ignores trailing blanks, is supported only in a cast to "
                    "char(n)",
                    lower(cursor.peek().text)),
        "Use varchar(n) or text.", cursor.offset());
}

WrittenType element_type(Cursor& cursor) {
  if (cursor.dialect() == Dialect::Postgres) refuse_padded_text(cursor);
  if (cursor.sees(kText)) return text_type(cursor);
  if (cursor.accept("DOUBLE PRECISION")) return {"DOUBLE"};
  if (cursor.accept("JSONB")) return {"JSON"};
  if (auto type = cursor.dialect() == Dialect::Postgres ? postgres_type(cursor) : std::nullopt)
    return {*type};
  if (is_warehouse(cursor.dialect())) {
    if (auto type = warehouse_type(cursor)) return *type;
  }
  if (!cursor.peek().is_name()) throw cursor.expected("a type");
  const bool is_time = cursor.sees("TIME|TIMESTAMP");
  const Token& word = cursor.next();
  const std::string name = word.kind == TokenKind::Word ? word.text : quote_name(word.text);
  const std::string digits = arguments(cursor);
  const std::string zoned = is_time ? with_zone(cursor, name) : name;
  return {zoned == name ? name + digits : zoned};
}

}  // namespace

std::string type_family(std::string_view type) {
  constexpr std::string_view kFamilies[] = {
      ("NUMBER DECIMAL NUMERIC TINYINT SMALLINT INT INTEGER BIGINT HUGEINT INT2 INT4 INT8 UTINYINT "
       "USMALLINT UINTEGER UBIGINT"),
      "FLOAT DOUBLE REAL FLOAT4 FLOAT8",
      "VARCHAR TEXT STRING CHAR BPCHAR",
      "BOOLEAN BOOL",
      "BINARY BLOB BYTEA",
      "VARIANT JSON",
      "TIMESTAMP DATETIME",
      "TIMESTAMP_LTZ TIMESTAMPTZ"};
  if (type.ends_with(']')) return "ARRAY";
  if (same_name(type, "TIMESTAMP WITH TIME ZONE")) return "TIMESTAMP_LTZ";
  const std::string_view word = type.substr(0, type.find_first_of(" ("));
  for (const std::string_view family : kFamilies) {
    if (is_one_of(word, family)) return std::string(family.substr(0, family.find(' ')));
  }
  return upper(word);
}

WrittenType read_type(Cursor& cursor) {
  const NestingLevel level(cursor);
  if (is_warehouse(cursor.dialect()) && cursor.sees("GEOGRAPHY"))
    throw unsupported("GEOGRAPHY is not supported: Ingot has no geospatial types",
                      "Keep the value as text or as a VARIANT.", cursor.offset());
  WrittenType type = element_type(cursor);
  if (cursor.dialect() != Dialect::Singdata && cursor.sees("ARRAY") && !cursor.peek(1).is("[") &&
      cursor.accept("ARRAY"))
    return {type.sql + "[]"};
  while (cursor.accept("[")) {
    type = {type.sql + "[" + cursor.until({}).text + "]"};
    cursor.expect("]");
  }
  return type;
}

}  // namespace ingot::sql
