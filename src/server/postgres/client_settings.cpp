#include "server/postgres/client_settings.h"

#include <utility>

#include "base/ranges.h"
#include "duck/functions/postgres/input.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::server::postgres {
namespace {

/// What setting a value does.
enum class Effect { Applies, IsFixed, None };

struct Setting {
  std::string_view name;
  const char* first_value;
  Effect effect;
};

// The settings with Effect::None concern features that Ingot lacks, and are only remembered.
constexpr Setting kSettings[] = {
    {"application_name", "", Effect::Applies},
    {"client_encoding", "UTF8", Effect::Applies},
    {"client_min_messages", "notice", Effect::Applies},
    {"default_transaction_read_only", "off", Effect::Applies},
    {"dialect", "", Effect::Applies},
    {"search_path", "public", Effect::Applies},
    {"statement_timeout", "0", Effect::Applies},
    {"timezone", "UTC", Effect::Applies},
    {"transaction_read_only", "off", Effect::Applies},
    {"bytea_output", "hex", Effect::IsFixed},
    {"datestyle", "ISO, MDY", Effect::IsFixed},
    {"default_transaction_isolation", "repeatable read", Effect::IsFixed},
    {"idle_in_transaction_session_timeout", "0", Effect::IsFixed},
    {"in_hot_standby", "off", Effect::IsFixed},
    {"integer_datetimes", "on", Effect::IsFixed},
    {"intervalstyle", "postgres", Effect::IsFixed},
    {"is_superuser", "off", Effect::IsFixed},
    {"lc_collate", "C", Effect::IsFixed},
    {"lc_ctype", "C", Effect::IsFixed},
    {"lock_timeout", "0", Effect::IsFixed},
    {"max_connections", "100", Effect::IsFixed},
    {"max_identifier_length", "255", Effect::IsFixed},
    {"max_index_keys", "32", Effect::IsFixed},
    {"server_encoding", "UTF8", Effect::IsFixed},
    {"server_version", sql::kPostgresVersion, Effect::IsFixed},
    {"server_version_num", "140000", Effect::IsFixed},
    {"standard_conforming_strings", "on", Effect::IsFixed},
    {"transaction_isolation", "repeatable read", Effect::IsFixed},
    {"transaction_timeout", "0", Effect::IsFixed},
    {"check_function_bodies", "on", Effect::None},
    {"default_table_access_method", "heap", Effect::None},
    {"default_tablespace", "", Effect::None},
    {"extra_float_digits", "1", Effect::None},
    {"jit", "off", Effect::None},
    {"row_security", "on", Effect::None},
    {"synchronous_commit", "on", Effect::None},
    {"work_mem", "4MB", Effect::None},
    {"xmloption", "content", Effect::None}};

constexpr std::string_view kReported =
    "server_version server_encoding client_encoding DateStyle IntervalStyle TimeZone "
    "integer_datetimes standard_conforming_strings application_name is_superuser "
    "default_transaction_read_only in_hot_standby";

const Setting* setting_named(std::string_view name) {
  const auto* found = std::ranges::find(kSettings, name, &Setting::name);
  return found == std::end(kSettings) ? nullptr : found;
}

// Splits at spaces. A backslash escapes the next character.
Strings arguments_in(const std::string& options) {
  Strings arguments(1);
  for (size_t at = 0; at < options.size(); ++at) {
    if (options[at] == ' ') {
      arguments.emplace_back();
    } else {
      arguments.back() +=
          options[at] == '\\' && at + 1 < options.size() ? options[++at] : options[at];
    }
  }
  return arguments;
}

// Postgres ignores the punctuation in an encoding's name, and asyncpg sends it in quotes.
bool reads_as_utf8(std::string encoding) {
  std::erase_if(encoding, [](unsigned char c) { return std::isalnum(c) == 0; });
  return is_one_of(encoding, "UTF8 unicode SQLASCII auto");
}

// As Postgres shows it: in the largest unit that divides it.
std::string timeout_text(Duration timeout) {
  using namespace std::chrono_literals;
  if (timeout == Duration::zero()) return "0";
  for (const auto& [length, unit] :
       {std::pair<Duration, const char*>(24h, "d"), {1h, "h"}, {1min, "min"}, {1s, "s"}}) {
    if (timeout % length == Duration::zero()) return fmt::format("{}{}", timeout / length, unit);
  }
  return fmt::format("{}ms", timeout / 1ms);
}

Strings schemas_in(const std::string& search_path) {
  Strings names;
  for (const auto& part : split(search_path, ',')) {
    const std::string name = replace_all(std::string(trim(part)), "\"", "");
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

// Postgres counts the hours of GMT+2 westwards, and those of a bare number eastwards. JDBC sends
// the first form for a zone without a name.
std::string zone_for_duckdb(const std::string& zone) {
  const size_t sign = zone.find_first_of("+-0123456789");
  if (sign == std::string::npos || (sign > 0 && !is_one_of(zone.substr(0, sign), "GMT UTC")))
    return zone;
  const bool has_minutes = contains(zone, ':');
  const bool is_east = (zone[sign] == '-') == (sign > 0 || has_minutes);
  const std::string amount = zone.substr(std::isdigit(zone[sign]) != 0 ? sign : sign + 1);
  if (has_minutes && !amount.ends_with(":00")) return (is_east ? "GMT+" : "GMT-") + amount;
  try {
    return duck::postgres::read_zone((is_east ? "-" : "+") + amount);
  } catch (const Error&) {
    return zone;  // The session reports it.
  }
}

std::string name_in(sql::Cursor& in) {
  if (in.accept("TIME ZONE")) return "timezone";
  if (in.accept("TRANSACTION ISOLATION LEVEL")) return "transaction_isolation";
  if (in.peek(1).kind == sql::TokenKind::String && in.accept("NAMES|SCHEMA"))
    return in.previous().is("NAMES") ? "client_encoding" : "search_path";
  return in.peek().is_name() ? lower(in.name().text()) : "";
}

std::string value_in(sql::Cursor& in) {
  Strings values;
  do {
    const std::string sign = in.accept("-|+") ? in.previous().text : "";
    values.push_back(sign + in.value());
  } while (in.accept(","));
  return join(values, ", ");
}

void copy_settings(const session::State& from, session::State& to) {
  std::tie(to.chosen_dialect, to.time_zone, to.schema, to.variables, to.statement_timeout,
           to.search_path, to.other_schemas, to.week, to.configs) =
      std::tie(from.chosen_dialect, from.time_zone, from.schema, from.variables,
               from.statement_timeout, from.search_path, from.other_schemas, from.week,
               from.configs);
}

}  // namespace

ClientSettings::ClientSettings(session::Session& session, Wire& wire)
    : session_(session), wire_(wire) {
  for (const Setting& setting : kSettings) values_.emplace(setting.name, setting.first_value);
  session_.state().client_settings = &values_;
}

void ClientSettings::start(const std::map<std::string, std::string>& parameters) {
  const std::string options = parameters.contains("options") ? parameters.at("options") : "";
  for (std::string argument : arguments_in(options)) {
    if (argument.starts_with("-c") || argument.starts_with("--")) argument.erase(0, 2);
    const size_t equals = argument.find('=');
    if (equals != std::string::npos)
      set(replace_all(lower(argument.substr(0, equals)), "-", "_"), argument.substr(equals + 1));
  }
  for (const auto& [name, value] : parameters) {
    if (has(lower(name))) set(lower(name), value);
  }
  follow_session();
  first_ = snapshot();
}

// A name with a dot is the application's own, unless it is Singdata's.
bool ClientSettings::has(const std::string& name) const {
  return setting_named(name) ||
         (contains(name, '.') && !name.starts_with("cz.") && !name.starts_with("dt.args."));
}

// Returns the value as SHOW gives it.
std::string ClientSettings::applied(const std::string& name, const std::string& value) {
  const Setting* setting = setting_named(name);
  if (setting && setting->effect == Effect::IsFixed) {
    const std::string& fixed = values_.at(name);
    if (!same_name(value, fixed) && !(name == "datestyle" && upper(value).starts_with("ISO")))
      wire_.send_report("WARNING", "01000",
                        fmt::format("{} has no effect: it stays {}", name, fixed));
    return fixed;
  }
  if (name == "client_encoding" && !reads_as_utf8(value))
    throw unsupported("the only encoding is UTF8");
  if (name == "client_encoding") return "UTF8";
  if (name.ends_with("transaction_read_only"))
    return is_one_of(value, "off false no 0") ? "off" : "on";
  if (name == "search_path") {
    session_.state().search_path = schemas_in(value);
    session_.state().follow_search_path(*session_.instance().warehouse.catalog());
  } else if (is_one_of(name, "timezone dialect statement_timeout") || !has(name)) {
    const std::string given = name == "timezone" ? zone_for_duckdb(value) : value;
    session_.execute({"", {sql::SetSettings{{{{{name}}, given}}}}});
  }
  return value;
}

void ClientSettings::set(const std::string& name, const std::string& value, Scope scope) {
  if (scope == Scope::Transaction && levels_.empty())
    return wire_.send_report("WARNING", "25P01", "SET LOCAL has no effect outside a transaction");
  const std::string shown = applied(name, value);
  if (!has(name)) return;
  scope == Scope::Transaction
      ? static_cast<void>(after_transaction_.try_emplace(name, values_[name]))
      : static_cast<void>(after_transaction_.erase(name));
  values_[name] = shown;
}

void ClientSettings::reset(const std::string& name, Scope scope) {
  session::State& state = session_.state();
  if (name == "executor") {
    session_.connection().use_executor(
        session_.instance().warehouse.options().executor.value_or(storage::ExecutorChoice::Auto));
    state.variables.erase(name);
    return;
  }
  if (!has(name))
    throw invalid("there is no setting " + name + " to reset", "SHOW ALL lists them.")
        .with(Condition::UndefinedSetting);
  const Setting* setting = setting_named(name);
  if (setting && setting->effect == Effect::IsFixed) return;
  if (name != "dialect")
    set(name, first_.values.contains(name) ? first_.values.at(name) : "", scope);
  if (name == "dialect") state.chosen_dialect = first_.state.chosen_dialect;
  if (name == "search_path" && !first_.state.search_path) state.use_schema(first_.state.schema);
}

// A pool hands the connection to its next user after this.
void ClientSettings::reset_all() { restore(first_); }

std::optional<Answer> ClientSettings::change(sql::Cursor in) {
  if (!in.accept("SET|RESET")) return std::nullopt;
  const bool resets = in.previous().is("RESET");
  const Scope scope =
      in.peek(1).is_name() && in.sees("LOCAL") ? Scope::Transaction : Scope::Session;
  if (in.peek(1).is_name() && !in.peek(1).is("TO")) in.accept("LOCAL|SESSION");
  const std::string name = name_in(in);
  if (!resets && !has(name)) return std::nullopt;
  if (!resets) in.accept("=|TO");
  const bool takes_first =
      resets || in.accept("DEFAULT") || (name == "timezone" && in.accept("LOCAL"));
  const std::string value = takes_first ? "" : value_in(in);
  in.accept(";");
  in.expect_end();
  if (name == "all") {
    reset_all();
  } else {
    takes_first ? reset(name, scope) : set(name, value, scope);
  }
  return Answer{resets ? "RESET" : "SET"};
}

std::optional<Answer> ClientSettings::show(sql::Cursor in) const {
  if (!in.accept("SHOW")) return std::nullopt;
  const std::string name = name_in(in);
  in.accept(";");
  if (!in.at_end()) return std::nullopt;
  if (name == "all")
    return Answer::showing({"name", "setting", "description"},
                           mapped(values_, [](const auto& entry) {
                             return duck::Row{entry.first, entry.second, ""};
                           }));
  if (!values_.contains(name)) return std::nullopt;
  const Strings reported = split(kReported, ' ');
  const auto spelled = find_name(reported, name);
  return Answer::showing({spelled ? reported[*spelled] : name}, {{values_.at(name)}});
}

void ClientSettings::follow_session() {
  const session::State& state = session_.state();
  if (zone_for_duckdb(values_["timezone"]) != state.time_zone)
    values_["timezone"] = state.time_zone;
  if (levels_.empty()) values_["transaction_read_only"] = values_["default_transaction_read_only"];
  values_["dialect"] = to_string(state.dialect());
  values_["statement_timeout"] = timeout_text(state.statement_timeout);
  // Clients that quote their own constants rely on this setting.
  values_["standard_conforming_strings"] = is_warehouse(state.dialect()) ? "off" : "on";
  const catalog::ObjectPtr schema = session_.instance().warehouse.catalog()->find(state.schema);
  if (!state.search_path && schema) values_["search_path"] = schema->name;
}

void ClientSettings::report() {
  follow_session();
  for (const auto& name : split(kReported, ' ')) {
    const std::string& value = values_[lower(name)];
    if (!reported_.contains(name) || reported_[name] != value)
      wire_.send('S', terminated(name) + terminated(reported_[name] = value));
  }
}

ClientSettings::Snapshot ClientSettings::snapshot() const {
  Snapshot snapshot{values_, after_transaction_};
  copy_settings(session_.state(), snapshot.state);
  return snapshot;
}

void ClientSettings::restore(const Snapshot& snapshot) {
  const auto executor_in = [](const session::State& state) {
    return state.variables.contains("executor") ? state.variables.at("executor") : "";
  };
  if (executor_in(snapshot.state).empty()) reset("executor", Scope::Session);
  std::tie(values_, after_transaction_) = std::tie(snapshot.values, snapshot.after_transaction);
  copy_settings(snapshot.state, session_.state());
}

void ClientSettings::return_to_level(size_t level) {
  if (level >= levels_.size()) return;
  keep_levels(level + 1);
  restore(levels_.back());
}

void ClientSettings::end_transaction() {
  levels_.clear();
  for (const auto& [name, value] : std::exchange(after_transaction_, {})) set(name, value);
  follow_session();
}

std::vector<Assignment> assignments_in(const session::Parsed& parsed) {
  if (lower(parsed.text).find("set_config") == std::string::npos) return {};
  int64_t calls = 0;
  for (sql::Cursor in({parsed.text}, parsed.dialect); !in.at_end(); in.next())
    calls += in.sees("set_config (") ? 1 : 0;
  const auto* select = std::get_if<sql::Select>(&parsed.statement.action);
  const sql::QueryPtr query = select ? sql::parse_query(select->query, parsed.dialect) : nullptr;
  std::vector<Assignment> assignments;
  const bool runs_once = query && !query->from && !query->where && !query->limit;
  for (const auto& item : runs_once ? query->items : sql::Exprs()) {
    if (!sql::is_call(*item, "set_config") || item->args.size() != 3) continue;
    const sql::Exprs given = mapped(item->args, sql::without_casts);
    if (given[0]->kind != sql::ExprKind::String || given[1]->kind != sql::ExprKind::String ||
        !is_one_of(given[2]->text, "true t false f"))
      continue;
    assignments.push_back({lower(given[0]->text), given[1]->text,
                           is_one_of(given[2]->text, "true t") ? ClientSettings::Scope::Transaction
                                                               : ClientSettings::Scope::Session});
  }
  if (std::ssize(assignments) != calls)
    throw unsupported("set_config takes constants, in a SELECT without FROM", "Use SET.");
  return assignments;
}

}  // namespace ingot::server::postgres
