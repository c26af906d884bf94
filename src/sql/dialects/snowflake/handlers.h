#pragma once

#include "sql/dialects/rule.h"

/// Snowflake's handlers, for translations that need more than a fixed template.
namespace ingot::sql::dialects::snowflake {

// casts.cpp
ExprPtr cast_value(Site& site);
ExprPtr to_char(Site& site);
ExprPtr to_numeric(Site& site);
ExprPtr to_time_type(Site& site);
ExprPtr to_binary(Site& site);
ExprPtr to_boolean(Site& site);

// comparisons.cpp, which converts several values to a common type
ExprPtr compare(Site& site);
ExprPtr choose(Site& site);
ExprPtr choose_extreme(Site& site);
ExprPtr decode_cases(Site& site);
ExprPtr null_if_equal(Site& site);
ExprPtr list_or_array(Site& site);
ExprPtr offset_value(Site& site);
ExprPtr sort_key(Site& site);
ExprPtr group_key(Site& site);
ExprPtr hash_by_value(Site& site);

// arithmetic.cpp
ExprPtr convert_operands(Site& site);
ExprPtr add(Site& site);
ExprPtr widen_integers(Site& site);
ExprPtr whole_number(Site& site);
ExprPtr shift_bits(Site& site);
ExprPtr sequence_number(Site& site);
ExprPtr random_integer(Site& site);
ExprPtr uniform(Site& site);

// aggregates.cpp
ExprPtr extreme_value(Site& site);
ExprPtr value_at_extreme(Site& site);
ExprPtr collect_array(Site& site);
ExprPtr collect_object(Site& site);
ExprPtr collect_text(Site& site);
ExprPtr count_distinct(Site& site);
ExprPtr null_if_undefined(Site& site);
ExprPtr exactly_one(Site& site);
ExprPtr hash_rows(Site& site);
ExprPtr most_frequent(Site& site);
ExprPtr unite_arrays(Site& site);
ExprPtr count_events(Site& site);

// dates.cpp
ExprPtr add_to_time(Site& site);
ExprPtr time_difference(Site& site);
ExprPtr truncate_to_unit(Site& site);
ExprPtr truncate_if_time(Site& site);
ExprPtr extract_part(Site& site);
ExprPtr last_day_of_unit(Site& site);
ExprPtr time_slice(Site& site);
ExprPtr add_months(Site& site);
ExprPtr adjacent_weekday(Site& site);
ExprPtr time_from_parts(Site& site);
ExprPtr timestamp_from_parts(Site& site);
ExprPtr timestamp_of_date_and_time(Site& site);
ExprPtr zoned_timestamp_from_parts(Site& site);
ExprPtr convert_to_zone(Site& site);

// strings.cpp
ExprPtr on_bytes(Site& site);
ExprPtr concatenation(Site& site);
ExprPtr substring(Site& site);
ExprPtr pad(Site& site);
ExprPtr split(Site& site);
ExprPtr split_text(const ExprPtr& text, const ExprPtr& separator);
ExprPtr digest(Site& site);
ExprPtr encode_base64(Site& site);
ExprPtr decode_base64(Site& site);
ExprPtr refuse_collation(Site& site);
ExprPtr like(Site& site);

// regex.cpp
ExprPtr regexp_like(Site& site);
ExprPtr regexp_replace(Site& site);
ExprPtr regexp_matches(Site& site);
ExprPtr regexp_instr(Site& site);

// variants.cpp
ExprPtr element_of(Site& site);
ExprPtr field_of(Site& site);
ExprPtr parse_json(Site& site);
ExprPtr type_name(Site& site);
ExprPtr type_name_in_variant(Site& site);
ExprPtr text_at_duckdb_path(Site& site);
ExprPtr construct_object(Site& site);
ExprPtr construct_array(Site& site);
ExprPtr choose_members(Site& site);
ExprPtr sort_array(Site& site);
ExprPtr exact_number_in(Site& site);

// names.cpp
std::string_view function_names();

}  // namespace ingot::sql::dialects::snowflake
