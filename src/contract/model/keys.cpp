#include "contract/model/keys.h"

#include "base/ranges.h"

namespace ingot::contract {
namespace {

/// The allowed keys of the maps at `paths`: those that Ingot reads, and those that it accepts and
/// ignores. Maps at other paths have user-defined keys.
struct KnownKeys {
  std::string_view paths;
  std::string_view read;
  std::string_view peripheral = {};
};

// A path has no list indexes, and restarts at each of these keys.
constexpr std::string_view kStarts =
    "row_rules dataset_rules schema_policy unknown_member post_ingestion";

// clang-format off
constexpr KnownKeys kKeys[] = {
    {"", "version info dataset primary_key model source links schema_policy transformations quality quarantine materialization lineage external_logic server stages soft_deletes environments metadata tier layer target_layer target_lag",
     "upstream upstream_contracts upstream_sources downstream schedule ownership natural_key logic contract_file_name extensions service_levels extraction compliance observatory"},
    {"info", "title version database table_name renamed_from description owner contact target_layer status classification domain system data_product data_product_output"},
    {"model", "fields grain grain_key"},
    {"model.fields", "name renamed_from type required description rules accepted_values pii phi sensitive masking masking_format security_groups classification milestone generated range", "nullable min max max_length foreign_key"},
    {"model.fields.rules", "name sql category description severity phase"},
    {"source", "type path table format options load_mode on_change cdc_op_field cdc_timestamp_field cdc_sequence_field cdc_delete_values pattern query partition empty_behavior flatten_nested post_ingestion watermark_field watermark_strategy lookback from_date to_date record_length encoding skip_rows skip_footer strip",
     "target_path pipeline_log_table pipeline_name manifest_path watermark_date_parts partition_filters"},
    {"source.options", "delimiter quote_char encoding comment_prefix null_values skip_rows decimal_comma implied_decimals date_formats sheet_name header_row skip_footer date_format decimal_handling_mode has_header archive_member row_tag columns record_length strip "
     "kind connection table publication password cdc_provider topic brokers group_id starting_offsets envelope security_protocol sasl_mechanism sasl_username sasl_password connection_string ssl_ca_file schema_registry",
     "checkpoint batch_size trigger processing_time max_offsets_per_trigger fetch_size partition_column partition_num partition_lower_bound partition_upper_bound"},
    {"source.options.columns", "name start width"},
    {"source.partition", "format lookback_days start_date end_date file_pattern"},
    {"post_ingestion", "action archive_path cleanup_is_blocking"},
    {"links", "name path type table columns filter query broadcast"},
    {"schema_policy", "evolution unknown_fields"},
    {"server", "type path format mode cast_to_string schema_policy schema_evolution allow_schema_drift post_ingestion"},
    {"external_logic", "type path engine entrypoint args output_path output_format handles_output kernel_name timeout_seconds"},
    {"soft_deletes", "enabled flag_field timestamp_field reason_field"},
    {"transformations", "phase name description rename filter deduplicate deduplicate_by_latest select drop cast trim lower upper coalesce split explode map_values sql derive json_extract lookup join pivot unpivot rollup bucket date_diff date_range_explode"},
    {"transformations.filter", "sql"},
    {"transformations.deduplicate", "on by sort_by order blank_keys"},
    {"transformations.deduplicate_by_latest", "key_columns timestamp_column"},
    {"transformations.select transformations.drop transformations.cast", "columns"},
    {"transformations.trim", "fields side"},
    {"transformations.lower transformations.upper", "fields"},
    {"transformations.coalesce", "field sources default output"},
    {"transformations.split", "field delimiter output"},
    {"transformations.explode", "field output"},
    {"transformations.map_values", "field mapping default output"},
    {"transformations.derive", "field sql sql_duckdb sql_spark"},
    {"transformations.json_extract", "field source path cast"},
    {"transformations.lookup", "field reference on key value default_value"},
    {"transformations.join", "reference on key fields type prefix defaults"},
    {"transformations.pivot", "id_vars pivot_col pivot_cols value_col value_cols values pivot_values agg aggs fill_value separator name_template value_aliases"},
    {"transformations.unpivot", "id_vars value_vars value_cols key_field value_field include_nulls value_aliases"},
    {"transformations.rollup", "group_by aggregations keys key_expr distinct rollup_keys_column rollup_keys_count_column upstream_run_id_column upstream_run_ids_column"},
    {"transformations.bucket", "field source bins default"},
    {"transformations.bucket.bins", "label lt lte gt gte eq"},
    {"transformations.date_diff", "field from_col to_col unit"},
    {"transformations.date_range_explode", "output start_col end_col interval"},
    {"quality", "enforce_required fail_pipeline_on_dataset_error on_dataset_failure quarantine_scope row_rules dataset_rules"},
    {"row_rules", "name sql category description severity phase not_null accepted_values regex_match range referential_integrity lifecycle_window"},
    {"row_rules.not_null", "field column fields columns name category description severity"},
    {"row_rules.regex_match", "field column pattern name category description severity"},
    {"row_rules.range", "field column min max inclusive name category description severity"},
    {"row_rules.referential_integrity", "field column reference contract key name category description severity"},
    {"row_rules.lifecycle_window", "event_ts timestamp_field event_key field reference dim_table reference_key dim_key start_field end_field end_default name category description severity"},
    {"dataset_rules", "name sql category description severity must_be_between must_be_less_than must_be_greater_than unique null_ratio row_count_between"},
    {"dataset_rules.unique", "field column fields columns name category description severity"},
    {"dataset_rules.null_ratio", "field column max threshold name category description severity"},
    {"dataset_rules.row_count_between", "min max name category description severity"},
    {"quarantine", "enabled target table format write_mode include_error_reason fail_on_quarantine", "location notifications notifications_enabled strict_notifications"},
    {"materialization", "strategy target_path path format partition_by primary_key reprocess_policy reprocess_date_column merge_dedup_guard scd1 scd2 track_columns unknown_member soft_delete_column soft_delete_value soft_delete_time_column soft_delete_reason_column deletion fact",
     "location cluster_by table_properties compaction secondary_targets dlt_destination dlt_dataset_name dlt_credentials"},
    {"materialization.scd1", "surrogate_key surrogate_key_strategy unknown_member"},
    {"materialization.scd2", "surrogate_key surrogate_key_strategy effective_from_field effective_to_field current_flag_field version_column change_reason_column track_columns timestamp_field change_date_field sequence_field "
     "start_date_default effective_from_default end_date_default effective_to_default default_effective_from merge_dedup_guard unknown_member business_key effective_from effective_to current_flag hash_columns"},
    {"materialization.deletion", "strategy max_delete_ratio scope"},
    {"materialization.fact", "type milestone_dates"},
    {"unknown_member", "enabled surrogate_key_value default_values"},
    {"lineage", "enabled capture_source_path source_column_name capture_timestamp timestamp_column_name capture_run_id run_id_column_name run_id_source capture_contract_name contract_name_column_name capture_domain domain_column_name "
     "capture_system system_column_name capture_created_at created_at_column_name capture_created_by created_by_column_name created_by_override preserve_upstream upstream_prefix"},
};
// clang-format on

const KnownKeys* keys_at(const std::string& path) {
  const auto* found = std::ranges::find_if(
      kKeys, [&](const KnownKeys& keys) { return contains(split(keys.paths, ' '), path); });
  return found == std::end(kKeys) ? nullptr : found;
}

// LakeLogic ignores every key that it does not know. In a rule or a step that would let rows
// through unchecked, so there it is an error, as is any key that looks misspelt.
bool holds_logic(const std::string& path) {
  return is_one_of(split(path + ".", '.')[0], "quality row_rules dataset_rules transformations") ||
         is_one_of(path, "model model.fields.rules");
}

// A slip of indentation can put a section's key, such as row_rules, at the top.
bool is_misplaced(const std::string& path, const std::string& key) {
  return path.empty() && std::ranges::any_of(kKeys, [&](const KnownKeys& keys) {
           return !is_one_of(keys.paths, "info") && !is_one_of(key, "name description type") &&
                  is_one_of(key, keys.read);
         });
}

void check(const Value& value, const std::string& path, Strings& idle) {
  const KnownKeys* keys = keys_at(path);
  if (!keys) return;
  const Strings read = split(keys->read, ' ');
  const Strings peripheral = split(keys->peripheral, ' ');
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const auto& item : value.items) {
    if (!value.is_map()) {
      check(item, path, idle);
    } else if (contains(read, item.key)) {
      check(item, is_one_of(item.key, kStarts) ? item.key : prefix + item.key, idle);
    } else if (const std::string nearest = did_you_mean(item.key, concatenated(read, peripheral));
               !contains(peripheral, item.key) &&
               (item.key.empty() || holds_logic(path) || !nearest.empty() ||
                is_misplaced(path, item.key))) {
      throw item.error(
          fmt::format("{} has no key {}", path.empty() ? "a contract" : path, item.key),
          nearest.empty() ? "Its keys are " + join(read, ", ") + "." : nearest);
    } else if ((!item.items.empty() || !item.scalar.empty()) &&
               !contains(idle, prefix + item.key)) {
      idle.push_back(prefix + item.key);
    }
  }
}

}  // namespace

Strings check_keys(const Value& root) {
  Strings idle;
  check(root, "", idle);
  const auto has_range = [](const Value& field) { return static_cast<bool>(field["range"]); };
  if (!same_name(root["source"]["format"].text(), "fixed_width") &&
      std::ranges::any_of(root["model"]["fields"].list(), has_range))
    idle.emplace_back("model.fields.range");
  const std::string format = root["source"]["format"].text();
  for (const auto& [key, reader] : {std::pair("row_tag", "xml"),
                                    {"columns", "fixed_width"},
                                    {"record_length", "fixed_width"}}) {
    const bool may_be_read =
        same_name(format, reader) || (format.empty() && same_name(reader, "xml"));
    if (root["source"]["options"][key] && !may_be_read)
      idle.push_back(std::string("source.options.") + key);
  }
  // A section that is written as a list or a word would read as empty.
  for (const auto& section :
       split("info model source schema_policy quality quarantine "
             "materialization lineage server soft_deletes metadata external_logic",
             ' '))
    root[section].members();
  return idle;
}

}  // namespace ingot::contract
