#include "base/ranges.h"
#include "query/access.h"
#include "query/activity.h"
#include "query/history/history.h"
#include "query/resolver.h"
#include "query/sequences.h"
#include "query/write/write_query.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/print.h"

namespace ingot::query {
namespace {

using catalog::Kind;
using sql::ExprKind;
using sql::ExprPtr;

// DuckDB reads a.f(x) as f(a, x), unless a is one of its own schemas.
ExprPtr as_plain_call(const ExprPtr& node) {
  if (node->path.empty() || is_one_of(node->path.back(), "main pg_catalog system")) return node;
  sql::Expr copy = *node;
  copy.args.insert(
      copy.args.begin(),
      sql::share(sql::Expr{.kind = ExprKind::Name, .path = node->path, .offset = node->offset}));
  copy.path.clear();
  return sql::share(std::move(copy));
}

// LAST_QUERY_ID(n) counts from the session's first statement, or back from its last if n is
// negative.
ExprPtr earlier_statement(const Strings* ids, const sql::Expr& call) {
  const auto number = call.args.empty() ? -1 : sql::integer_value(*call.args[0]);
  if (!ids || !number)
    throw invalid("LAST_QUERY_ID takes a constant number, and cannot be used in a definition", {},
                  call.offset);
  const int64_t index = *number < 0 ? std::ssize(*ids) + *number : *number - 1;
  return index >= 0 && index < std::ssize(*ids) ? sql::string((*ids)[index]) : sql::null();
}

/// Throws for a function of a family that Ingot leaves out.
void refuse_by_family(const sql::Expr& call) {
  const std::string name = lower(call.text);
  const bool is_model = find_name(call.path, "cortex") || name.starts_with("ai_") ||
                        (find_name(call.path, "snowflake") && find_name(call.path, "ml"));
  const bool is_spatial =
      name.starts_with("st_") || name.starts_with("h3_") ||
      is_one_of(name, "to_geography try_to_geography to_geometry try_to_geometry");
  if (is_model || is_spatial)
    throw unsupported(fmt::format("{} is not supported: Ingot has no {} functions", upper(name),
                                  is_model ? "Cortex or AI" : "geospatial"),
                      "A Python function can do the work.", call.offset);
  if (name.starts_with("system$"))
    throw unsupported(upper(name) + " is not supported", "docs/functions.md lists the functions.",
                      call.offset);
}

ExprPtr serial_sequence(const catalog::Catalog& catalog, const sql::Expr& table_name,
                        const sql::Expr& column_name, const catalog::SearchPath& path) {
  const catalog::ObjectPtr table = catalog.get(name_in_string(table_name), Kind::Table, path);
  const catalog::Column& column = table->column({{column_name.text}, column_name.offset});
  // pg_dump writes SERIAL as a sequence of this name, and a default that reads it.
  const bool has_own = !column.sequence.empty() ||
                       catalog.child(table->parent, serial_name(*table, column), Kind::Sequence);
  if (!has_own) return sql::cast(sql::null(), Type("VARCHAR"));
  const auto quoted = [](const std::string& name) {
    return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos
               ? name
               : sql::quote_name(name);
  };
  return sql::string(quoted(catalog.get(table->parent).name) + "." +
                     quoted(serial_name(*table, column)));
}

}  // namespace

ExprPtr Resolver::call(const ExprPtr& node) {
  if (ExprPtr value = setting(node)) return value;
  if (environment_.is_confined) require_harmless_call(*node, rights());
  if (const catalog::ObjectPtr function = find_function(*node))
    return user_function(*function, node);
  if (ExprPtr value = access_function(*node)) return value;
  if (sql::is_call(*node, kSessionValues) &&
      (environment_.dialect == sql::Dialect::Snowflake || !sql::is_call(*node, "getvariable")))
    return session_for(*node).value_of(*node);
  if (sql::is_call(*node, "session_configs"))
    throw unsupported("SESSION_CONFIGS() gives one value at a time",
                      "Write SESSION_CONFIGS()['dt.args.name'], or SHOW PARAMETERS.", node->offset);
  if (sql::is_call(*node, "nextval setval currval lastval pg_get_serial_sequence"))
    return sequence_call(node);
  if (sql::is_call(
          *node,
          "pg_advisory_lock pg_advisory_xact_lock pg_try_advisory_lock pg_try_advisory_xact_lock"))
    throw unsupported("advisory locks are not supported", "SELECT ... FOR UPDATE locks a table.",
                      node->offset);
  if (sql::is_call(*node, "system$cancel_query pg_cancel_backend"))
    return cancellation(*Rewriter::expr(node), environment_);
  if (sql::is_call(*node, "last_query_id system$stream_has_data pg_backend_pid"))
    prepared_.is_momentary = true;
  if (sql::is_call(*node, "last_query_id"))
    return earlier_statement(environment_.statement_ids, *node);
  if (sql::is_call(*node, "pg_backend_pid")) return sql::integer(environment_.session);
  if (sql::is_call(*node, "current_schema"))
    return sql::string(catalog().get(environment_.schema).name);
  if (sql::is_call(*node, "current_schemas") && node->args.size() == 1) {
    sql::Exprs names = mapped(concatenated({path_.schema}, path_.others), [&](ObjectId id) {
      return sql::string(catalog().find(id) ? catalog().get(id).name : "");
    });
    if (!same_name(node->args[0]->text, "false"))
      names.insert(names.begin(), sql::string("pg_catalog"));
    return sql::call("list_value", names);
  }
  if (sql::is_call(*node, "current_database"))
    return sql::string(catalog().schema_of(environment_.schema).name);
  if (environment_.dialect == sql::Dialect::Snowflake && sql::is_call(*node, "current_session")) {
    prepared_.is_momentary = true;
    return sql::string(std::to_string(environment_.session));
  }
  if (sql::is_call(*node, "system$stream_has_data") && node->args.size() == 1) {
    const catalog::ObjectPtr found = usable(name_in_string(*node->args[0]), Kind::Stream, "SELECT");
    const auto consumed = prepared_.streams;
    const sql::QueryPtr rows =
        sql::select({sql::integer(1)}, sql::share(stream(*found, node->offset)));
    prepared_.streams = consumed;
    return sql::share(sql::Expr{.kind = ExprKind::Exists, .query = rows});
  }
  if (sql::is_warehouse(environment_.dialect)) refuse_by_family(*node);
  return Rewriter::expr(as_plain_call(node));
}

// Null unless the call reads or sets a Postgres client's setting. The server does the setting.
ExprPtr Resolver::setting(const ExprPtr& node) {
  if (!environment_.settings || !sql::is_call(*node, "current_setting set_config") ||
      node->args.empty() || sql::without_casts(node->args[0])->kind != ExprKind::String)
    return nullptr;
  prepared_.is_momentary = true;
  if (sql::is_call(*node, "set_config") && node->args.size() == 3) return expr(node->args[1]);
  const std::string name = lower(sql::without_casts(node->args[0])->text);
  if (environment_.settings->contains(name)) return sql::string(environment_.settings->at(name));
  if (node->args.size() == 2 && is_one_of(sql::without_casts(node->args[1])->text, "true t"))
    return sql::cast(sql::null(), Type("VARCHAR"));
  if (is_one_of(name, "threads memory_limit")) return nullptr;
  throw invalid("there is no setting " + name, "SHOW ALL lists them.", node->offset)
      .with(Condition::UndefinedSetting);
}

ExprPtr Resolver::sequence_call(const ExprPtr& node) {
  if (sql::is_call(*node, "currval lastval"))
    throw unsupported(lower(node->text) + " is not supported", "Use INSERT ... RETURNING.",
                      node->offset);
  const auto constant = [&](size_t index) -> ExprPtr {
    ExprPtr value = index < node->args.size() ? sql::without_casts(node->args[index]) : sql::null();
    if (sql::is_call(*value, "pg_get_serial_sequence")) value = sequence_call(value);
    return value->kind == ExprKind::String ? value : nullptr;
  };
  const ExprPtr first = constant(0);
  if (sql::is_call(*node, "pg_get_serial_sequence")) {
    if (!first || !constant(1)) return sql::cast(sql::null(), Type("VARCHAR"));
    rights().get(catalog(), name_in_string(*first), Kind::Table, path_);
    return serial_sequence(catalog(), *first, *constant(1), path_);
  }
  if (environment_.settings && environment_.settings->at("transaction_read_only") == "on")
    throw invalid(lower(node->text) + " writes, and this transaction is READ ONLY", {},
                  node->offset)
        .with(Condition::ReadOnlyTransaction);
  const bool sets = sql::is_call(*node, "setval");
  if (!first || (sets ? node->args.size() < 2 || node->args.size() > 3 : node->args.size() != 1))
    throw invalid(lower(node->text) + " takes the name of a sequence in quotes" +
                      (sets ? ", and a value" : ""),
                  {}, node->offset);
  transaction_.note_side_effect();
  if (!sets && first->text.starts_with("_ingot.")) return node;
  // A sequence in a column's default needs no privilege of its own.
  if (node->id == 0 && !rights().is_admin())
    usable(name_in_string(*first), Kind::Sequence, sets ? "OWNERSHIP" : "USAGE");
  // In a column's default, `id` is the schema in which the default was written.
  const catalog::Column counter =
      counter_named(catalog(), name_in_string(*first),
                    node->id == 0 ? path_ : catalog::SearchPath(node->id, {}, path_.session));
  if (!sets) return next_value(counter);
  require_unshared(catalog(), counter, node->offset);
  return set_value(counter, expr(node->args[1]),
                   node->args.size() == 3 ? expr(node->args[2]) : sql::boolean(true));
}

// Null unless the node is SESSION_CONFIGS()['name'].
ExprPtr Resolver::session_config(const ExprPtr& node) {
  if (node->kind != ExprKind::Subscript || !sql::is_call(*node->args[0], "session_configs"))
    return nullptr;
  if (node->args.size() != 2 || node->args[1]->kind != ExprKind::String)
    throw invalid("SESSION_CONFIGS() takes a name in quotes",
                  "Write SESSION_CONFIGS()['dt.args.name'].", node->offset);
  const std::string name = lower(node->args[1]->text);
  prepared_.configs.insert(name);
  prepared_.is_momentary = true;
  const auto found = environment_.configs.find(name);
  return sql::cast(found == environment_.configs.end() ? sql::null() : sql::string(found->second),
                   Type("VARCHAR"));
}

SessionFunctions& Resolver::session_for(const sql::Expr& call) {
  if (rights().only_queries()) throw access::denied("use " + call.text + "()", call.offset);
  if (!environment_.session_functions)
    throw invalid(fmt::format("a definition cannot call {}", upper(call.text)),
                  "Store its result in a table.", call.offset);
  prepared_.is_momentary = true;
  return *environment_.session_functions;
}

}  // namespace ingot::query
