#include "sql/dialects/singdata/rules.h"

#include "base/ranges.h"

namespace ingot::sql::dialects {
namespace {

// The scalar, aggregate and window functions of Singdata's manual. Those on bitmaps, vectors,
// files, addresses and places are left out, as they share no name with DuckDB's.
constexpr std::string_view kSingdataFunctions =
    "abs acos acosh asin asinh atan atan2 atanh bit_count bitnot bround cbrt ceil ceiling cos cosh "
    "cot csc degrees e erf exp exp2 expm1 floor greatest hypot isnan least lgamma ln log log10 "
    "log1p log2 mod monotonically_increasing_id negative pi pmod positive pow power radians rand "
    "randn random round shiftleft shiftright shiftrightunsigned sign sin sinh sqrt tan tanh tgamma "
    "truncate truncate_presto "
    "aes_decrypt aes_decrypt_mysql aes_encrypt aes_encrypt_mysql ascii base64 binary btrim char "
    "char_length character_length chr collation_sort_key concat concat_ws contains conv endswith "
    "find_in_set format format_string gunzip gzip hex instr is_ascii is_utf8 lcase left length "
    "lengthb locate lower lpad ltrim mask mask_inner mask_outer octet_length parse_url position "
    "regexp_count regexp_extract regexp_extract_all regexp_instr regexp_replace "
    "regexp_split_to_array repeat replace reverse right rlike rpad rtrim space split "
    "split_by_regexp split_by_string split_part startswith str_to_map strpos substr substring "
    "substring_index translate trim ucase unbase64 unhex upper url_decode url_encode uuid "
    "bucket crc32 general_complexhash2 general_hash general_murmurhash3 hash_combine "
    "hash_combine_commutative md5 murmurhash murmurhash3_32 murmurhash3_64 sha1 sha2 sha224 sha256 "
    "sha384 sha512 sm3 "
    "add_days add_months add_years adddate convert_timezone date_add date_format date_format_mysql "
    "date_format_pg date_sub date_trunc dateadd datediff day dayofmonth dayofweek dayofweek_iso "
    "dayofyear days days_diff from_unixtime from_utc_timestamp hour hours hours_diff last_day "
    "make_date make_dt_interval make_ym_interval milliseconds_diff minute minutes_diff month "
    "months months_between months_diff next_day quarter second seconds_diff str_to_date_mysql "
    "sub_days subdate timestamp_micros timestamp_millis timestamp_seconds timestampadd "
    "timestampdiff to_date to_start_of_interval to_timestamp to_timestamp_ntz to_unix_timestamp "
    "to_unix_timestamp_ms to_unix_timestamp_us to_utc_timestamp toyyyymmdd trunc unix_timestamp "
    "week weekday weekofyear weeks_diff year yearofweek years years_diff "
    "assert_true coalesce decode ifnull multiif nullif nvl nvl2 raise_error typeof "
    "array array_aggregate array_append array_compact array_contains array_distinct array_except "
    "array_filter_doris array_intersect array_join array_map_doris array_max array_min "
    "array_position array_prepend array_remove array_repeat array_size array_sort "
    "array_sort_by_key array_sort_reverse array_union arrays_overlap arrays_zip cardinality "
    "element_at filter flatten forall map map_concat map_concat_array map_contains_key map_entries "
    "map_equal map_except map_filter map_from_arrays map_from_entries map_keys map_values "
    "map_zip_with multimap_from_entries named_struct sequence size slice sort_array struct "
    "struct_insert struct_update trans_array transform transform_keys transform_values "
    "try_element_at zip_with "
    "from_json get_json_object get_multiple_json_objects json_array json_array_get json_contains "
    "json_extract json_extract_bigint json_extract_boolean json_extract_date json_extract_double "
    "json_extract_float json_extract_int json_extract_string json_extract_timestamp "
    "json_extract_timestamp_ntz json_length json_minify json_normalize json_object json_parse "
    "json_remove json_type json_unquote json_valid parse_json schema_of_json to_json try_from_json "
    "any_value approx_count_distinct approx_histogram approx_percentile approx_top_k array_agg avg "
    "bit_and bit_or bit_xor bool_and bool_or collect_list collect_list_on_array collect_set "
    "collect_set_on_array corr count count_if covar_pop covar_samp first first_value group_concat "
    "histogram json_array_agg json_merge_agg json_object_agg last last_value map_agg map_union_sum "
    "max max_by median min min_by mode percentile percentile_approx percentile_rank std stddev "
    "stddev_pop stddev_samp sum sum0 topn topn_array var_pop var_samp variance wm_concat "
    "cume_dist dense_rank lag lead nth_value ntile percent_rank rank row_number";

// clang-format off
constexpr Rule kCommonRules[] = {
    // These pass through: either DuckDB's function gives Singdata's value once the other rules have
    // converted its arguments, or the call is in a form that only DuckDB has.
    handled("abs acos acosh asin asinh atan atan2 atanh bit_count cbrt ceil ceiling cos cosh cot degrees exp floor "
            "lgamma pi pow power radians random round sign sin sinh sqrt tan tanh trunc "
            "char_length character_length concat_ws contains format hex length md5 octet_length regexp_extract "
            "regexp_extract_all regexp_replace regexp_split_to_array repeat sha1 sha256 "
            "date_sub date_trunc day dayofmonth dayofyear hour last_day make_date minute month quarter second week weekofyear year "
            "assert_true array_aggregate array_contains array_sort cardinality filter flatten map map_entries map_from_entries map_keys "
            "map_values struct_insert struct_update json_array json_object json_type json_valid "
            "any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or count covar_pop covar_samp first first_value group_concat "
            "histogram last last_value max max_by median min min_by mode stddev stddev_pop stddev_samp sum var_pop var_samp variance "
            "cume_dist dense_rank lag lead nth_value ntile percent_rank rank row_number", kAnyArity, pass_through),
};
// clang-format on

}  // namespace

ExprPtr singdata::null_if_any_is(const Exprs& arguments, const ExprPtr& result) {
  const Exprs unknown =
      filtered(arguments, [](const ExprPtr& value) { return value->kind != ExprKind::String; });
  if (unknown.empty()) return result;
  const auto is_given = [](const ExprPtr& value) { return is_not_null(aliased(value, "")); };
  return case_when({all_of(mapped(unknown, is_given)), aliased(result, ""), null()});
}

const RuleBook& singdata_rules() {
  static const RuleBook book(
      {singdata::cast_rules(), singdata::comparison_rules(), singdata::number_rules(),
       singdata::array_rules(), singdata::map_rules(), singdata::lambda_rules(),
       singdata::string_rules(), singdata::date_rules(), singdata::json_rules(),
       singdata::aggregate_rules(), kCommonRules},
      kSingdataFunctions, singdata::convert_argument);
  return book;
}

}  // namespace ingot::sql::dialects
