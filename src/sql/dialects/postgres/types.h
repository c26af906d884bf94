#pragma once

#include "sql/dialects/rule.h"

/// Postgres's functions, operators and casts.
///
/// The letters of a signature are: t text, b bytea, o boolean, w a whole number of any size, i one
/// that is made an INTEGER, n numeric, r real, f double precision, d date, m time, s timestamp, z
/// timestamptz, v interval, j JSON, a an array, and p an array of text. In upper case a letter
/// takes only a value that has the type already; in lower case it also takes what Postgres converts
/// by itself, such as a quoted constant.
namespace ingot::sql::dialects::postgres {

/// The digits of a NUMERIC with no precision, and of any result whose scale would depend on its
/// value.
inline constexpr Digits kUnconstrained{38, 20};
/// Marker types, as the targets of casts.
inline constexpr const char* kBareNumeric = "_numeric";
inline constexpr const char* kJsonb = "_jsonb";
inline constexpr const char* kPaddedText = "_char";
/// `x = ANY (array)` is `x = ANY (_elements(array))`, to tell it from a subquery.
inline constexpr const char* kElements = "_elements";
/// Wraps the argument of an unnest that the user wrote, so that its dimensions are checked.
inline constexpr const char* kFlat = "_flat";
/// `a # b` is `a | _xor() | b`, which keeps its precedence.
inline constexpr const char* kXor = "_xor";

inline constexpr const char* kInstant = "TIMESTAMP WITH TIME ZONE";

std::span<const Rule> number_rules();
std::span<const Rule> text_rules();
std::span<const Rule> time_rules();
std::span<const Rule> collection_rules();
std::span<const Rule> comparison_rules();
std::span<const Rule> padding_rules();

/// Throws if a comparison may have a char(n) operand that is not written as a cast, and its result
/// would then depend on that.
void require_known_padding(const QueryPtr& query);

/// A call of one of the functions in duck/functions/postgres. `name` omits the prefix `_pg_`.
ExprPtr routine(const std::string& name, const Exprs& args);
/// Converts a time zone's name to DuckDB's spelling.
ExprPtr time_zone(const ExprPtr& name);
ExprPtr as_jsonb(const ExprPtr& json);
/// Casts the text that a `routine` returns to a numeric.
ExprPtr as_numeric(const ExprPtr& text, int scale = 0);
/// An exact number as text, to pass to a `routine`.
ExprPtr numeric_text(const ExprPtr& value, const Type& type);
/// The value as Postgres prints it. A cast to text differs only in spelling out a boolean.
ExprPtr output_text(const ExprPtr& value, const Type& type);
/// Casts a value as Postgres does.
ExprPtr converted(const ExprPtr& value, const Type& from, const Type& to);
/// `converted` and `output_text` for an argument. They ask for its type before taking its value, as
/// Site requires.
ExprPtr converted(Site& site, size_t index, const Type& to);
ExprPtr output_text(Site& site, size_t index);
/// Applies `map` to each element of a list.
ExprPtr each_element(const ExprPtr& list, const ExprMap& map);

/// Whether an argument is a quoted constant or NULL, whose type comes from its context.
bool is_untyped(Site& site, size_t index);
ExprPtr convert_argument(Site& site, size_t index, char kind);
ExprPtr translate_cast(Site& site);

}  // namespace ingot::sql::dialects::postgres
