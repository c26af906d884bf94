#include "session/ddl/options.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/limits.h"
#include "base/ranges.h"
#include "exchange/task.h"
#include "exchange/topics.h"
#include "query/write/partitions.h"
#include "session/tasks/task_statements.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

using catalog::Timing;
using sql::Option;

constexpr int64_t kMostDays = 90;

std::string text_of(const Option& option) { return option.value ? option.value->text : ""; }

Error bad_value(const Option& option, const std::string& allowed) {
  return invalid(fmt::format("'{}' is not a value for {}", text_of(option), option.key),
                 fmt::format("Write {}.", allowed), option.offset);
}

template <typename T>
T one_of(const Option& option, const std::vector<std::pair<std::string, T>>& choices) {
  for (const auto& [name, value] : choices) {
    if (same_name(name, text_of(option))) return value;
  }
  throw bad_value(option,
                  join(mapped(choices, [](const auto& choice) { return choice.first; }), " or "));
}

bool flag_of(const Option& option) {
  return option.value && one_of<bool>(option, {{"TRUE", true}, {"FALSE", false}});
}

Duration period_of(const Option& option) {
  const auto period = parse_duration(text_of(option));
  if (!period || *period < std::chrono::milliseconds(100))
    throw bad_value(
        option,
        "a number of milliseconds, seconds, minutes, hours or days, from 100 milliseconds up");
  return *period;
}

Duration days_of(const Option& option, Duration when_unset) {
  if (!option.value) return when_unset;
  const auto days = parse_integer(text_of(option));
  if (!days || *days < 0 || *days > kMostDays)
    throw bad_value(option, "a number of days from 0 to 90");
  return std::chrono::days(*days);
}

void set_target_lag(Context& /*context*/, Object& table, const Option& option) {
  catalog::Schedule& schedule = table.edit_dynamic().schedule;
  const bool is_downstream = same_name(text_of(option), "DOWNSTREAM");
  schedule = {is_downstream ? Timing::Downstream : Timing::Lag,
              is_downstream ? Duration() : period_of(option), std::nullopt,
              schedule.is_disabled() ? std::optional(true) : schedule.scheduler};
}

void set_scheduler(Context& /*context*/, Object& table, const Option& option) {
  catalog::Schedule& schedule = table.edit_dynamic().schedule;
  schedule.scheduler = one_of<bool>(option, {{"ENABLE", true}, {"DISABLE", false}});
  if (schedule.is_disabled()) schedule = {.scheduler = false};
}

void set_mode(Context& /*context*/, Object& table, const Option& option) {
  using Mode = catalog::RefreshMode;
  table.edit_dynamic().mode = one_of<Mode>(option, {{"AUTO", Mode::Auto},
                                                    {"ADAPTIVE", Mode::Adaptive},
                                                    {"INCREMENTAL", Mode::Incremental},
                                                    {"FULL", Mode::Full},
                                                    {"CUSTOM_INCREMENTAL", Mode::Custom}});
}

void set_initialization(Context& /*context*/, Object& table, const Option& option) {
  using catalog::Initialization;
  table.edit_dynamic().initialization = one_of<Initialization>(
      option,
      {{"ON_CREATE", Initialization::OnCreate}, {"ON_SCHEDULE", Initialization::OnSchedule}});
}

void set_interval(Context& /*context*/, Object& table, const Option& option) {
  table.edit_dynamic().schedule.timing = Timing::Interval;
  table.edit_dynamic().schedule.period = period_of(option);
}

void set_start(Context& context, Object& table, const Option& option) {
  table.edit_dynamic().schedule.start = query::evaluate_time(
      context.transaction, sql::parse_expr(option.value.value_or(sql::Fragment()), context.dialect),
      context.environment());
}

void set_change_tracking(Context& context, Object& /*object*/, const Option& option) {
  if (!flag_of(option)) context.notice("change tracking is always on", option.offset);
}

std::string path_to_publish(Context& context, const Option& option) {
  if (context.options.is_confined) throw access::denied("write the server's files", option.offset);
  if (text_of(option).empty()) throw bad_value(option, "a path, or a URL");
  std::string path = exchange::open_table_place(context.state.folder, text_of(option));
  std::error_code missing;
  if (std::filesystem::equivalent(path, context.instance.warehouse.options().path, missing))
    throw bad_value(option, "a path that is not the warehouse");
  return path;
}

// A topic gets the rows without their policies, so only an administrator may publish to one.
std::string topic_to_publish(Context& context, const Option& option) try {
  context.rights().require_admin("publish to a topic");
  [[maybe_unused]] const exchange::TopicAddress valid(context.catalog(), text_of(option));
  return text_of(option);
} catch (const Error& error) {
  throw error.at(option.offset);
}

void set_publish_to(Context& context, Object& table, const Option& option) {
  catalog::Publication& publication = table.edit<catalog::TableDetails>().publication;
  publication.path.clear();
  if (!option.value) return;
  const bool is_topic = catalog::Publication{text_of(option)}.is_topic();
  publication.path =
      is_topic ? topic_to_publish(context, option) : path_to_publish(context, option);
  if (is_topic != (publication.format == "json")) publication.format = is_topic ? "json" : "";
  if (publication.format.empty() && publication.path.ends_with(".parquet"))
    publication.format = "parquet";
  if (publication.format.empty() && publication.path.starts_with("iceberg://"))
    publication.format = "iceberg";
  for (const auto& [id, other] : context.catalog().objects()) {
    if (other->table().publication.path == publication.path && context.catalog().is_live(id) &&
        (other->parent != table.parent || !same_name(other->name, table.name)))
      throw invalid(context.catalog().display_name(id) + " is published there already",
                    "Name another path.", option.offset);
  }
}

void set_publish_format(Context& /*context*/, Object& table, const Option& option) {
  table.edit<catalog::TableDetails>().publication.format =
      !option.value ? ""
                    : one_of<std::string>(option, {{"PARQUET", "parquet"},
                                                   {"DELTA", "delta"},
                                                   {"ICEBERG", "iceberg"},
                                                   {"JSON", "json"}});
}

int64_t number_of(const Option& option, int64_t most, int64_t when_unset) {
  const auto number = option.value ? parse_integer(text_of(option)) : when_unset;
  if (!number || *number < 0 || *number > most)
    throw bad_value(option, fmt::format("a whole number from 0 to {}", most));
  return *number;
}

catalog::TaskDetails& details_of(Object& task) { return task.edit<catalog::TaskDetails>(); }

void set_task_schedule(Context& context, Object& task, const Option& option) try {
  if (option.value) catalog::require_valid_schedule(text_of(option));
  details_of(task).schedule = text_of(option);
  details_of(task).resumed = context.transaction.time();
} catch (const Error& error) {
  throw error.at(option.offset);
}

void set_finalized_root(Context& context, Object& task, const Option& option) {
  details_of(task).finalizes = 0;
  if (!option.value) return;
  const sql::Name root{sql::Cursor(*option.value, sql::Dialect::Snowflake).name().parts,
                       option.offset};
  details_of(task).finalizes = owned_task(context, root, task.definition.path());
}

void set_task_config(Context& /*context*/, Object& task, const Option& option) {
  if (option.value && !nlohmann::json::parse(text_of(option), nullptr, false).is_object())
    throw bad_value(option, "a JSON object");
  details_of(task).config = text_of(option);
}

void set_task_timeout(Context& /*context*/, Object& task, const Option& option) {
  constexpr int64_t kWeek = 604'800'000;
  details_of(task).timeout = !option.value ? catalog::TaskDetails().timeout
                             : option.key == "USER_TASK_TIMEOUT_MS"
                                 ? std::chrono::milliseconds(number_of(option, kWeek, 0))
                                 : timeout_in_seconds(text_of(option), option.offset);
}

void set_task_zone(Context& context, Object& task, const Option& option) {
  task.definition.time_zone = option.value ? text_of(option) : "UTC";
  context.connection.use_time_zone(task.definition.time_zone);
  context.connection.use_time_zone(context.state.time_zone);
}

void set_first_offsets(Context& context, Object& pipe, const Option& option) {
  const std::string value = same_name(text_of(option), "none") ? "" : lower(text_of(option));
  if (!value.empty() && !is_one_of(value, "valid earliest latest") &&
      parse_integer(value).value_or(-1) < 0)
    throw bad_value(option, "'none', 'valid', 'earliest', 'latest' or milliseconds since 1970");
  if (!value.empty() && value != "valid" && value != pipe.pipe().first_offsets &&
      context.catalog().progress(pipe.id).source)
    context.notice(
        "a pipe that has begun keeps its offsets; drop it and create it again to read from "
        "elsewhere",
        option.offset);
  pipe.edit<catalog::PipeDetails>().first_offsets = value;
}

void has_no_effect(Context& context, Object& /*object*/, const Option& option) {
  context.notice(option.key + " has no effect", option.offset);
}
void check_flag(Context& /*context*/, Object& /*object*/, const Option& option) { flag_of(option); }
void left_to_create(Context& /*context*/, Object& /*object*/, const Option& /*option*/) {}

enum class OptionScope { Any, TablesAndContainers, Tables, DynamicTables, Streams, Pipes, Tasks };
enum class Mutability { Changeable, Fixed };

/// How an option is applied, and which objects take it.
struct Rule {
  std::string_view keys;
  OptionScope scope;
  void (*apply)(Context&, Object&, const Option&);
  Mutability mutability = Mutability::Changeable;
};

constexpr Rule kRules[] = {
    {"COMMENT", OptionScope::Any,
     [](Context&, Object& object, const Option& option) { object.comment = text_of(option); }},
    {"TRANSIENT", OptionScope::TablesAndContainers,
     [](Context&, Object& object, const Option& option) { object.transient = flag_of(option); },
     Mutability::Fixed},
    {"DATA_RETENTION_TIME_IN_DAYS", OptionScope::TablesAndContainers,
     [](Context&, Object& object, const Option& option) {
       object.retention = days_of(option, Object().retention);
     }},
    {"MAX_DATA_EXTENSION_TIME_IN_DAYS", OptionScope::TablesAndContainers,
     [](Context&, Object& object, const Option& option) {
       object.extension = days_of(option, Object().extension);
     }},
    {"CLUSTER_BY PARTITIONED_BY", OptionScope::Tables,
     [](Context&, Object& table, const Option& option) {
       table.edit<catalog::TableDetails>().cluster_by = text_of(option);
     }},
    {"CHANGE_TRACKING", OptionScope::Any, set_change_tracking},
    {"ROW_TIMESTAMP", OptionScope::Tables, check_flag},
    {"LOG_LEVEL INITIALIZATION_WAREHOUSE ENABLE_SCHEMA_EVOLUTION DATA_LIFECYCLE", OptionScope::Any,
     has_no_effect},
    {"TARGET_LAG", OptionScope::DynamicTables, set_target_lag},
    {"SCHEDULER", OptionScope::DynamicTables, set_scheduler},
    {"REFRESH_INTERVAL", OptionScope::DynamicTables, set_interval},
    {"WAREHOUSE VCLUSTER", OptionScope::DynamicTables,
     [](Context&, Object& table, const Option& option) {
       table.edit_dynamic().warehouse = text_of(option);
     }},
    {"STATEMENT_TIMEOUT_IN_SECONDS", OptionScope::DynamicTables,
     [](Context&, Object& table, const Option& option) {
       table.edit_dynamic().timeout =
           option.value ? timeout_in_seconds(text_of(option), option.offset) : Duration();
     }},
    {"FROZEN_WHERE", OptionScope::DynamicTables,
     [](Context&, Object& table, const Option& option) {
       table.edit_dynamic().frozen_where = text_of(option);
     }},
    {"PUBLISH_TO", OptionScope::Tables, set_publish_to},
    {"PUBLISH_FORMAT", OptionScope::Tables, set_publish_format},
    {"REFRESH_MODE", OptionScope::DynamicTables, set_mode, Mutability::Fixed},
    {"INITIALIZE", OptionScope::DynamicTables, set_initialization, Mutability::Fixed},
    {"START_WITH", OptionScope::DynamicTables, set_start, Mutability::Fixed},
    {"BACKFILL_FROM START_AT", OptionScope::DynamicTables, left_to_create, Mutability::Fixed},
    {"APPEND_ONLY", OptionScope::Streams,
     [](Context&, Object& stream, const Option& option) {
       stream.edit<catalog::StreamDetails>().append_only = flag_of(option);
     },
     Mutability::Fixed},
    {"TABLE_STREAM_MODE", OptionScope::Streams,
     [](Context&, Object& stream, const Option& option) {
       stream.edit<catalog::StreamDetails>().append_only =
           one_of<bool>(option, {{"APPEND_ONLY", true}, {"STANDARD", false}});
     },
     Mutability::Fixed},
    {"PIPE_EXECUTION_PAUSED", OptionScope::Pipes,
     [](Context&, Object& pipe, const Option& option) {
       pipe.edit<catalog::PipeDetails>().is_paused = flag_of(option);
     }},
    {"MAX_SILENCE", OptionScope::Pipes,
     [](Context&, Object& pipe, const Option& option) {
       pipe.edit<catalog::PipeDetails>().max_silence =
           option.value ? period_of(option) : Duration();
     }},
    {"MAX_LAG", OptionScope::Pipes,
     [](Context&, Object& pipe, const Option& option) {
       pipe.edit<catalog::PipeDetails>().max_lag =
           option.value ? std::optional(period_of(option)) : std::nullopt;
     }},
    {"MAX_RETAINED_WAL_IN_MB", OptionScope::Pipes,
     [](Context&, Object& pipe, const Option& option) {
       constexpr auto kMebibyte = static_cast<int64_t>(limits::kMebibyte);
       pipe.edit<catalog::PipeDetails>().max_retained_bytes =
           number_of(option, INT32_MAX, catalog::PipeDetails().max_retained_bytes / kMebibyte) *
           kMebibyte;
     }},
    {"BATCH_INTERVAL_IN_SECONDS", OptionScope::Pipes,
     [](Context&, Object& pipe, const Option& option) {
       pipe.edit<catalog::PipeDetails>().interval =
           std::chrono::seconds(std::max<int64_t>(1, number_of(option, INT32_MAX, 60)));
     }},
    {"RESET_KAFKA_GROUP_OFFSETS", OptionScope::Pipes, set_first_offsets},
    {"AUTO_INGEST", OptionScope::Pipes, check_flag},
    {"VIRTUAL_CLUSTER INGEST_MODE COPY_JOB_HINT AWS_SNS_TOPIC INTEGRATION ERROR_INTEGRATION "
     "BATCH_SIZE_PER_KAFKA_PARTITION MAX_SKIP_BATCH_COUNT_ON_ERROR INITIAL_DELAY_IN_SECONDS",
     OptionScope::Pipes, has_no_effect},
    {"SHOW_INITIAL_ROWS", OptionScope::Streams, check_flag, Mutability::Fixed},
    {"SCHEDULE", OptionScope::Tasks, set_task_schedule},
    {"FINALIZE", OptionScope::Tasks, set_finalized_root},
    {"CONFIG", OptionScope::Tasks, set_task_config},
    {"USER_TASK_TIMEOUT_MS STATEMENT_TIMEOUT_IN_SECONDS", OptionScope::Tasks, set_task_timeout},
    {"TIMEZONE", OptionScope::Tasks, set_task_zone},
    {"WAREHOUSE", OptionScope::Tasks,
     [](Context&, Object& task, const Option& option) {
       details_of(task).warehouse = text_of(option);
     }},
    {"TASK_AUTO_RETRY_ATTEMPTS", OptionScope::Tasks,
     [](Context&, Object& task, const Option& option) {
       details_of(task).retries = number_of(option, 30, 0);
     }},
    {"SUSPEND_TASK_AFTER_NUM_FAILURES", OptionScope::Tasks,
     [](Context&, Object& task, const Option& option) {
       details_of(task).failures_before_suspension =
           number_of(option, INT32_MAX, catalog::TaskDetails().failures_before_suspension);
     }},
    {"USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", OptionScope::Tasks,
     [](Context&, Object& task, const Option& option) {
       details_of(task).trigger_interval = std::chrono::seconds(number_of(option, 604'800, 1));
     }},
    {"WEEK_START WEEK_OF_YEAR_POLICY", OptionScope::Tasks,
     [](Context&, Object& task, const Option& option) {
       set_week_rule(task.definition.week, option.key, option.value ? text_of(option) : "default",
                     option.offset);
     }},
    {"DATE_INPUT_FORMAT TIMESTAMP_INPUT_FORMAT", OptionScope::Tasks,
     [](Context&, Object&, const Option& option) {
       if (option.value) require_automatic_format(option.key, text_of(option), option.offset);
     }},
    {"ALLOW_OVERLAPPING_EXECUTION", OptionScope::Tasks,
     [](Context& context, Object&, const Option& option) {
       if (flag_of(option)) context.notice("the runs of a graph never overlap", option.offset);
     }},
    {"USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE SERVERLESS_TASK_MIN_STATEMENT_SIZE "
     "SERVERLESS_TASK_MAX_STATEMENT_SIZE "
     "TARGET_COMPLETION_INTERVAL ERROR_INTEGRATION SUCCESS_INTEGRATION OVERLAP_POLICY QUERY_TAG",
     OptionScope::Tasks, has_no_effect},
};

bool takes(OptionScope scope, const Object& object) {
  switch (scope) {
    case OptionScope::TablesAndContainers:
      return object.has_rows() || object.kind == Kind::Schema || object.kind == Kind::Database;
    case OptionScope::Tables: return object.has_rows();
    case OptionScope::DynamicTables: return object.kind == Kind::DynamicTable;
    case OptionScope::Streams: return object.kind == Kind::Stream;
    case OptionScope::Pipes: return object.kind == Kind::Pipe;
    case OptionScope::Tasks: return object.kind == Kind::Task;
    case OptionScope::Any: break;
  }
  return true;
}

const Rule& rule_for(const Option& option, const Object& object) {
  Strings known;
  for (const auto& rule : kRules) {
    if (!takes(rule.scope, object)) continue;
    if (is_one_of(option.key, rule.keys)) return rule;
    append(known, split(rule.keys, ' '));
  }
  const bool is_of_files = object.kind == Kind::Volume || object.kind == Kind::FileFormat;
  throw invalid(fmt::format("a {} has no option {}{}", to_string(object.kind), option.key,
                            is_of_files ? " that ALTER can change" : ""),
                is_of_files ? "Use CREATE OR REPLACE." : did_you_mean(option.key, known),
                option.offset);
}

}  // namespace

void apply_options(Context& context, Object& object, const sql::Options& options,
                   Occasion occasion) {
  const Option* scheduler = find_option(options, "SCHEDULER");
  const Option* lag = find_option(options, "TARGET_LAG");
  if (lag && scheduler && same_name(text_of(*scheduler), "DISABLE"))
    throw invalid("a table with SCHEDULER = DISABLE has no TARGET_LAG", "Leave out one of them.",
                  lag->offset);
  if (lag && find_option(options, "REFRESH_INTERVAL"))
    throw invalid("TARGET_LAG excludes REFRESH INTERVAL", "Leave out one of them.", lag->offset);
  for (const auto& option : options) {
    const Rule& rule = rule_for(option, object);
    if (find_option(options, option.key) != &option && option.key != "CLUSTER_BY")
      throw invalid(option.key + " is given twice", {}, option.offset);
    if (occasion == Occasion::Alter && rule.mutability == Mutability::Fixed)
      throw invalid(option.key + " cannot be altered", "Use CREATE OR REPLACE.", option.offset);
    rule.apply(context, object, option);
  }
  const catalog::Publication& publication = object.table().publication;
  if (!publication.path.empty() && publication.format.empty())
    throw invalid("PUBLISH_TO needs a PUBLISH_FORMAT",
                  "Add PUBLISH_FORMAT = DELTA, ICEBERG or PARQUET.", options.at(0).offset);
  const Option* path = find_option(options, "PUBLISH_TO");
  if (!publication.path.empty() && publication.is_topic() != (publication.format == "json"))
    throw invalid("JSON is the PUBLISH_FORMAT of a topic, and of nothing else", {},
                  options.at(0).offset);
  if ((path || find_option(options, "PUBLISH_FORMAT")) && !publication.path.empty() &&
      !publication.is_topic())
    exchange::require_open_table_place(publication.format, publication.path,
                                       path ? path->offset : kNoOffset);
}

const Option* find_option(const sql::Options& options, std::string_view key) {
  const auto found = std::ranges::find(options, key, &Option::key);
  return found == options.end() ? nullptr : &*found;
}

std::optional<bool> flag_option(const sql::Options& options, std::string_view key) {
  const Option* option = find_option(options, key);
  return option ? std::optional(flag_of(*option)) : std::nullopt;
}

void apply_partitioning(const Context& context, Object& table, const sql::Options& options) {
  if (table.kind != Kind::Table) return;
  if (const Option* keys = find_option(options, "PARTITIONED_BY")) {
    query::set_partition_keys(table, keys->value.value_or(sql::Fragment()), context.dialect);
  } else if (find_option(options, "CLUSTER_BY")) {
    query::confirm_partition_keys(table);
  }
}

bool has_singdata_clauses(const sql::Create& create) {
  return std::ranges::any_of(create.options, [](const Option& option) {
    return is_one_of(option.key, "REFRESH_INTERVAL START_WITH VCLUSTER VIRTUAL_CLUSTER");
  });
}

}  // namespace ingot::session
