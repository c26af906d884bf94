#include "base/ranges.h"
#include "session/statements.h"
#include "sql/parse.h"
#include "sql/rewrites/constants.h"

namespace ingot::session {
namespace {

// Session parameters of Snowflake and Singdata that are accepted only with the values that match
// Ingot's behaviour.
constexpr std::pair<std::string_view, std::string_view> kFixedSettings[] = {
    {"error_on_nondeterministic_merge", "true"},
    {"autocommit", "true"},
    {"cz.sql.cast.mode", "strict"},
    {"timestamp_type_mapping", "timestamp_ntz"}};

constexpr std::chrono::seconds kLongestTimeout = std::chrono::days(7);

// Postgres's setting: milliseconds, unless a unit follows.
Duration postgres_timeout(const std::string& value, Offset offset) {
  if (same_name(value, "default")) return {};
  const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const std::map<std::string_view, Duration> units{
      {"", std::chrono::milliseconds(1)}, {"ms", std::chrono::milliseconds(1)},
      {"s", std::chrono::seconds(1)},     {"min", std::chrono::minutes(1)},
      {"h", std::chrono::hours(1)},       {"d", std::chrono::days(1)}};
  const auto unit = units.find(trim(std::string_view(value).substr(digits)));
  const auto count = parse_integer(value.substr(0, digits));
  if (!count || unit == units.end() || *count > std::chrono::days(25) / unit->second)
    throw invalid(fmt::format("'{}' is not a value for statement_timeout", value),
                  "Write a whole number of milliseconds, or one with ms, s, min, h or d.", offset);
  return *count * unit->second;
}

}  // namespace

Duration timeout_in_seconds(const std::string& value, Offset offset) {
  const auto seconds = same_name(value, "default") ? 0 : parse_integer(value);
  if (!seconds || *seconds < 0 || *seconds > kLongestTimeout.count())
    throw invalid(fmt::format("'{}' is not a value for STATEMENT_TIMEOUT_IN_SECONDS", value),
                  "Write a whole number up to 604800, or 0 for no limit.", offset);
  return std::chrono::seconds(*seconds);
}

bool set_week_rule(sql::WeekRules& week, const std::string& name, const std::string& value,
                   Offset offset) {
  if (!is_one_of(name, "week_start week_of_year_policy")) return false;
  const bool is_start = same_name(name, "week_start");
  const auto number = same_name(value, "default") ? 0 : parse_integer(value);
  if (!number || *number < 0 || *number > (is_start ? 7 : 1))
    throw invalid(fmt::format("'{}' is not a value for {}", value, upper(name)),
                  is_start ? "Write 1 for Monday up to 7 for Sunday, or 0." : "Write 0 or 1.",
                  offset);
  (is_start ? week.start : week.policy) = *number;
  return true;
}

void require_automatic_format(const std::string& name, const std::string& value, Offset offset) {
  if (!is_one_of(value, "default auto") && !upper(value).starts_with("YYYY-MM-DD"))
    throw unsupported(fmt::format("the setting {} = {} is not supported", upper(name), value),
                      "Give the format to TO_DATE or TO_TIMESTAMP.", offset);
}

static void apply(Context& context, const sql::Setting& set) {
  const std::string name = lower(set.name.text());
  const bool is_unset = same_name(set.value, "default");
  if (set_week_rule(context.state.week, name, set.value, set.name.offset)) return;
  if (name == "dialect") {
    context.state.chosen_dialect = sql::dialect_named(set.value);
  } else if (is_one_of(name, "timezone time_zone cz.sql.timezone")) {
    context.connection.use_time_zone(is_unset ? "UTC" : set.value);
    context.state.time_zone = is_unset ? "UTC" : set.value;
  } else if (name.starts_with("dt.args.")) {
    context.state.configs[name] = set.value;
  } else if (is_one_of(name, "date_input_format timestamp_input_format")) {
    require_automatic_format(name, set.value, set.name.offset);
  } else if (name == "executor") {
    context.connection.use_executor(storage::executor_named(set.value));
    context.state.variables[name] = sql::typed_literal(set.value, Type("VARCHAR"));
  } else if (is_one_of(name, "threads memory_limit")) {
    context.connection.run(sql::command::Set{name, set.value});
  } else if (name == "statement_timeout_in_seconds") {
    context.state.statement_timeout = timeout_in_seconds(set.value, set.name.offset);
  } else if (name == "statement_timeout") {
    context.state.statement_timeout = postgres_timeout(set.value, set.name.offset);
  } else if (is_one_of(name,
                       "query_tag use_cached_result lock_timeout log_level trace_level "
                       "statement_queued_timeout_in_seconds "
                       "client_session_keep_alive abort_detached_query cz.sql.job.fast.mode")) {
    if (!is_unset) context.notice(upper(name) + " has no effect", set.name.offset);
  } else if (!is_unset || !name.ends_with("_format")) {
    for (const auto& [fixed, values] : kFixedSettings) {
      if (name == fixed && (is_unset || is_one_of(set.value, values))) return;
    }
    throw unsupported(
        fmt::format("the setting {} = {} is not supported", set.name.text(), set.value),
        "The settings are dialect, timezone, week_start, week_of_year_policy, executor, "
        "statement_timeout_in_seconds, threads and memory_limit.",
        set.name.offset);
  }
}

void run(Context& context, const sql::SetSettings& set) {
  for (const auto& setting : set.settings) apply(context, setting);
}

void run(Context& context, const sql::SetVariables& set) {
  if (set.values.empty()) {
    for (const auto& name : set.names) context.state.variables.erase(lower(name));
    return;
  }
  Rows rows = context.rows_of(context.prepare(sql::parse_query(set.values, context.dialect)).query);
  const std::vector<duck::Row> values = rows.values.all_rows();
  if (values.size() != 1 || values[0].size() != set.names.size())
    throw invalid("SET needs one value for each variable", {}, set.values.offset);
  if (find_name(set.names, "executor"))
    context.notice("this sets only the variable $executor; the setting takes auto, native or sql",
                   set.values.offset);
  for (size_t i = 0; i < set.names.size(); ++i)
    context.state.variables[lower(set.names[i])] =
        sql::typed_literal(values[0][i], rows.fields[i].type);
}

void run(Context& context, const sql::Use& use) {
  const catalog::Catalog& catalog = context.catalog();
  const bool is_database =
      use.kind ? use.kind == Kind::Database : catalog.find(use.name, Kind::Database, 0) != nullptr;
  if (!is_database) {
    context.state.use_schema(catalog.get(use.name, Kind::Schema, context.state.schema)->id);
    return;
  }
  catalog.get(use.name, Kind::Database, 0);
  context.state.use_schema(
      catalog
          .get({concatenated(use.name.parts, {catalog::kPublic}), use.name.offset}, Kind::Schema, 0)
          ->id);
}

}  // namespace ingot::session
