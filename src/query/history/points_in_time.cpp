#include "query/history/history.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/token_pass.h"

namespace ingot::query {
namespace {

using catalog::TableState;

constexpr std::string_view kStatement = "statement-";

Error version_unavailable(const catalog::Object& table, const std::string& point,
                          const std::string& why, Offset offset) {
  return invalid(
      fmt::format("time travel data is not available for {} at {}: {}", table.name, point, why),
      fmt::format("DESC HISTORY {} lists the versions that are kept.", table.name), offset);
}

std::string retention_of(const catalog::Object& table) {
  return (table.table().is_clone ? "that is before it was cloned, or beyond its retention of "
                                 : "that is beyond its retention of ") +
         format_duration(table.retention);
}

TableState by_time(Transaction& transaction, const catalog::Object& table, Time time,
                   Offset offset) {
  const Time now = transaction.warehouse().now();
  if (time > now)
    throw version_unavailable(table, format_time(time), "that is in the future", offset);
  std::optional<TableState> found;
  for (const auto& state : transaction.journal().versions(table.id)) {
    if (state.time <= time) found = state;
  }
  if (!found && transaction.catalog().horizon(table.id).version == 0)
    throw version_unavailable(table, format_time(time), "it did not exist yet", offset);
  if (!found || time < transaction.time() - table.retention)
    throw version_unavailable(table, format_time(time), retention_of(table), offset);
  return *found;
}

Time time_of_statement(const std::string& id, Offset offset) {
  const auto micros =
      id.starts_with(kStatement) ? parse_integer(id.substr(kStatement.size())) : std::nullopt;
  if (micros) return from_micros(*micros);
  throw invalid(fmt::format("'{}' is not the id of a committed statement", id),
                "Take it from LAST_QUERY_ID(); for a transaction, after its COMMIT.", offset);
}

TableState by_version(Transaction& transaction, const catalog::Object& table,
                      catalog::Version version, Offset offset) {
  const std::string point = "version " + std::to_string(version);
  TableState latest = transaction.catalog().state(table.id);
  if (version == latest.version) return latest;
  if (version < 0 || version > latest.version)
    throw version_unavailable(table, point, "its latest is " + std::to_string(latest.version),
                              offset);
  const auto versions = transaction.journal().versions(table.id);
  for (size_t i = 0; i < versions.size(); ++i) {
    const bool is_expired =
        i + 1 < versions.size() && versions[i + 1].time <= transaction.time() - table.retention;
    if (versions[i].version == version && !is_expired) return versions[i];
  }
  throw version_unavailable(table, point, retention_of(table), offset);
}

}  // namespace

std::string statement_id(std::optional<Time> committed) {
  static std::atomic<int64_t> uncommitted = 0;
  return committed ? std::string(kStatement) + std::to_string(to_micros(*committed))
                   : "in-transaction-" + std::to_string(++uncommitted);
}

sql::Name name_in_string(const sql::Expr& text) {
  if (text.kind != sql::ExprKind::String)
    throw invalid("expected a name in single quotes", {}, text.offset);
  sql::Cursor cursor({text.text}, sql::Dialect::Snowflake);
  sql::Name name = cursor.name();
  cursor.expect_end();
  name.offset = text.offset;
  return name;
}

TableState state_at(Transaction& transaction, const catalog::Object& table, const sql::Expr& clause,
                    const Environment& environment) {
  const std::string forms =
      "Write TIMESTAMP => time, OFFSET => -seconds, VERSION => number, STATEMENT => id or STREAM "
      "=> 'name'.";
  if (clause.args.size() != 1)
    throw syntax_error("expected one point in time", clause.offset, forms);
  const sql::ExprPtr& point = clause.args[0];
  const int step_back = sql::is_call(clause, "_before") ? 1 : 0;
  if (same_name(point->alias, "TIMESTAMP")) {
    return by_time(transaction, table,
                   evaluate_time(transaction, point, environment) - Duration(step_back),
                   clause.offset);
  }
  if (same_name(point->alias, "STATEMENT")) {
    const duck::Cell id = evaluate(transaction, point, Type("VARCHAR"), environment);
    return by_time(transaction, table,
                   time_of_statement(id.value_or("NULL"), clause.offset) - Duration(step_back),
                   clause.offset);
  }
  if (same_name(point->alias, "OFFSET")) {
    const sql::ExprPtr micros = sql::infix(sql::cast(sql::aliased(point, ""), Type("DOUBLE")), "*",
                                           sql::integer(1'000'000));
    const Duration offset(
        duck::as_integer(evaluate(transaction, micros, Type("BIGINT"), environment)));
    return by_time(transaction, table, transaction.time() + offset - Duration(step_back),
                   clause.offset);
  }
  if (same_name(point->alias, "VERSION")) {
    const duck::Cell version = evaluate(transaction, point, Type("BIGINT"), environment);
    if (!version) throw invalid("this version is NULL", {}, clause.offset);
    return by_version(transaction, table, duck::as_integer(version) - step_back, clause.offset);
  }
  if (!same_name(point->alias, "STREAM"))
    throw unsupported(fmt::format("time travel by {} is not supported", upper(point->alias)), forms,
                      clause.offset);
  const catalog::ObjectPtr stream = access::Rights(transaction, environment.actor)
                                        .get(transaction.catalog(), name_in_string(*point),
                                             catalog::Kind::Stream, environment.path());
  const catalog::Progress progress = transaction.catalog().progress(stream->id);
  if (!progress.frontier.contains(table.id))
    return by_time(transaction, table, progress.last_attempt.value_or(stream->created),
                   clause.offset);
  TableState offset = progress.frontier.at(table.id);
  require_history(transaction.catalog(), table.id, offset.version, "Create the stream again.");
  return offset;
}

std::pair<catalog::ObjectPtr, sql::ExprPtr> relation_point(Transaction& transaction,
                                                           const sql::Fragment& text,
                                                           const Environment& environment) {
  const sql::TablePtr ref = sql::parse_table(text, environment.dialect);
  const bool is_versioned = ref->function &&
                            sql::is_call(*ref->function, sql::marker::kVersioned) &&
                            ref->function->args.size() == 2;
  if ((!is_versioned && ref->kind != sql::TableKind::Named) || !ref->alias.empty())
    throw syntax_error("expected a table's name", text.offset);
  const sql::Name name{is_versioned ? ref->function->args[0]->path : ref->name, text.offset};
  const catalog::Catalog& names = transaction.catalog();
  const access::Rights rights(transaction, environment.actor);
  const catalog::ObjectPtr relation =
      rights.get(names, name, catalog::Kind::Table, environment.path());
  rights.require(*relation, "SELECT", name.offset);
  return {relation, is_versioned ? ref->function->args[1] : nullptr};
}

TablePoint table_point(Transaction& transaction, const sql::Fragment& text,
                       const Environment& environment) {
  const auto [table, clause] = relation_point(transaction, text, environment);
  if (!table->has_rows())
    throw invalid(fmt::format("{} is a {}, not a table", table->name, to_string(table->kind)), {},
                  text.offset);
  return {table, clause ? std::optional(state_at(transaction, *table, *clause, environment))
                        : std::nullopt};
}

void require_history(const catalog::Catalog& catalog, ObjectId table, catalog::Version from,
                     const std::string& remedy) {
  if (from >= catalog.horizon(table).version) return;
  throw invalid(fmt::format("the offset is stale: the changes of {} since version {} have expired",
                            catalog.display_name(table), from),
                remedy);
}

}  // namespace ingot::query
