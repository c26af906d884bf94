#pragma once

#include "sql/dialects/rule.h"

/// Singdata's functions, operators and casts. They follow its manual, and where that is silent,
/// Spark. In a signature `t` is text, `n` a number, `d` a date and `w` a date or a timestamp.
namespace ingot::sql::dialects::singdata {

std::span<const Rule> cast_rules();
std::span<const Rule> comparison_rules();
std::span<const Rule> number_rules();
std::span<const Rule> string_rules();
std::span<const Rule> date_rules();
std::span<const Rule> array_rules();
std::span<const Rule> map_rules();
std::span<const Rule> lambda_rules();
std::span<const Rule> json_rules();
std::span<const Rule> aggregate_rules();

// casts.cpp
/// Whether `text` is a date or time constant in a form that DuckDB and Singdata read alike.
bool is_plain_time(const Expr& text);
/// Converts a value as Singdata's CAST does. `kind` is Cast or TryCast.
ExprPtr converted(const ExprPtr& value, const Type& from, const Type& to, ExprKind kind);
/// Converts text to `type` as Singdata does. `cast` is Cast or TryCast.
ExprPtr from_text(const ExprPtr& text, const Type& type, ExprKind cast);
/// The dialect's Conversion, which interprets the letters of a signature.
ExprPtr convert_argument(Site& site, size_t index, char kind);
/// Converts text to a TIMESTAMP in the session's time zone.
ExprPtr local_time_in(const ExprPtr& text, ExprKind cast);
ExprPtr date_in(const ExprPtr& text, ExprKind cast);
/// A constant number in text keeps its own digits, and other text is read as `type`.
ExprPtr number_in(const ExprPtr& text, const Type& type, ExprKind cast);

// text_forms.cpp
/// `value` as Singdata casts it to STRING.
ExprPtr as_text(const ExprPtr& value, const Type& type);
ExprPtr text_argument(Site& site, size_t index);
/// Applies `change` to each element of a list.
ExprPtr map_elements(const ExprPtr& list, const Type& type,
                     const std::function<ExprPtr(const ExprPtr&, const Type&)>& change);

// maps.cpp
/// The map of a list of keys and values. Of two equal keys the earlier one counts.
ExprPtr map_of_first_entries(const ExprPtr& entries);

// json_schemas.cpp
/// FROM_JSON with a schema in Singdata's syntax for types.
ExprPtr read_json_as_type(Site& site);

// json.cpp
/// The text of a JSON value, without a string's quotes.
ExprPtr unquoted(const ExprPtr& json);
/// Prepares a value for TO_JSON. An instant is written as the session's time, without an offset.
ExprPtr ready_for_json(const ExprPtr& value, const Type& type);

// types.cpp
bool is_map(const Type& type);
bool is_binary(const Type& type);
bool is_instant(const Type& type);
/// The type's name as TYPEOF gives it.
std::string type_name(const Type& type);

// time_patterns.cpp
/// Formats a time by a Java pattern; `pattern` is the index of that constant argument.
ExprPtr formatted_time(const Site& site, const ExprPtr& time, size_t pattern);
/// Parses text by a Java pattern, to a TIMESTAMP, or a TIMESTAMPTZ if the pattern has a zone. Gives
/// NULL if the text does not match.
ExprPtr parsed_time(const Site& site, const ExprPtr& text, size_t pattern);
/// DATE_FORMAT_MYSQL and STR_TO_DATE_MYSQL.
ExprPtr format_as_mysql(Site& site);
ExprPtr parse_as_mysql(Site& site);

/// `result`, or NULL if any of `arguments` is NULL. For functions in which DuckDB would skip a
/// NULL.
ExprPtr null_if_any_is(const Exprs& arguments, const ExprPtr& result);

}  // namespace ingot::sql::dialects::singdata
