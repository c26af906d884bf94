#include "base/ranges.h"
#include "session/statements.h"
#include "session/variables.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

// Session parameters of Snowflake and Singdata that are accepted only with the values that match
// Ingot's behaviour.
constexpr std::pair<std::string_view, std::string_view> kFixedSettings[] = {
    {"error_on_nondeterministic_merge", "true"},
    {"week_start", "0 1"},
    {"autocommit", "true"},
    {"cz.sql.cast.mode", "strict"},
    {"timestamp_type_mapping", "timestamp_ntz"}};

std::string constant_of(const duck::Cell& value, const Type& type) {
  if (!value) return "NULL";
  if (type.is_text()) return string_literal(*value);
  if (type.digits() || type.name() == "BOOLEAN")
    return value->starts_with('-') ? "(" + *value + ")" : *value;
  // TIMESTAMP alone has a zone in Singdata's dialect.
  return "CAST(" + string_literal(*value) + " AS " +
         (type.name() == "TIMESTAMP" ? "TIMESTAMP WITHOUT TIME ZONE" : type.name()) + ")";
}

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

void run(Context& context, const sql::SetSetting& set) {
  const std::string name = lower(set.name.text());
  if (name == "dialect") {
    context.state.chosen_dialect = sql::dialect_named(set.value);
  } else if (is_one_of(name, "timezone time_zone cz.sql.timezone")) {
    context.connection.use_time_zone(set.value);
    context.state.time_zone = set.value;
  } else if (name == "executor") {
    context.connection.use_executor(storage::executor_named(set.value));
    context.state.variables[name] = constant_of(set.value, Type("VARCHAR"));
  } else if (is_one_of(name, "threads memory_limit")) {
    context.connection.run(sql::command::Set{name, set.value});
  } else if (name == "statement_timeout_in_seconds") {
    context.state.statement_timeout = timeout_in_seconds(set.value, set.name.offset);
  } else if (name == "statement_timeout") {
    context.state.statement_timeout = postgres_timeout(set.value, set.name.offset);
  } else if (is_one_of(name, "query_tag use_cached_result")) {
    context.notice(upper(name) + " has no effect", set.name.offset);
  } else {
    for (const auto& [fixed, values] : kFixedSettings) {
      if (name == fixed && is_one_of(set.value, values)) return;
    }
    throw unsupported(
        fmt::format("the setting {} = {} is not supported", set.name.text(), set.value),
        "The settings are dialect, timezone, executor, statement_timeout_in_seconds, threads and "
        "memory_limit.",
        set.name.offset);
  }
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
    context.state.variables[lower(set.names[i])] = constant_of(values[0][i], rows.fields[i].type);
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
