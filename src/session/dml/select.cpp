#include <mutex>

#include "base/ranges.h"
#include "session/statements.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/parse.h"
#include "sql/print.h"

namespace ingot::session {
namespace {

struct Bound {
  sql::QueryPtr query;
  Fields fields;
  std::map<int, Type> parameter_types;
};

/// A cache of bound SELECTs. Dashboards send the same few queries again and again, and binding one
/// takes longer than running it.
class BoundQueries {
 public:
  std::optional<Bound> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return known_.contains(key) ? std::optional(known_.at(key)) : std::nullopt;
  }

  void add(const std::string& key, const Bound& bound) {
    constexpr size_t kMostQueries = 200;
    constexpr size_t kLongestKey = 10'000;
    const std::scoped_lock lock(mutex_);
    if (known_.size() == kMostQueries) known_.clear();
    if (key.size() <= kLongestKey) known_.emplace(key, bound);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Bound> known_;
};

// No two catalogs in a process share an epoch.
std::string key_of(Context& context, const sql::Select& select) {
  const auto numbers = mapped(
      std::vector<int64_t>{context.catalog().epoch(), context.instance.warehouse.catalog()->epoch(),
                           select.query.offset, context.is_postgres, context.options.is_confined,
                           context.parameter_types != nullptr, context.state.week.start,
                           context.state.week.policy},
      [](int64_t number) { return std::to_string(number); });
  return join(concatenated(numbers, {context.state.path().text(), to_string(context.dialect),
                                     context.state.time_zone, context.state.actor.text(),
                                     select.query.text}),
              std::string(1, '\0'));
}

Bound bound_query(Context& context, const sql::Select& select) {
  static auto& queries = *new BoundQueries();
  const std::string key = key_of(context, select);
  if (auto known = queries.find(key)) return std::move(*known);
  const sql::QueryPtr parsed = sql::parse_query(select.query, context.dialect);
  const query::Prepared prepared = context.prepare(parsed);
  Bound bound{prepared.query, context.connection.describe(prepared.query)};
  if (context.parameter_types) bound.parameter_types = *context.parameter_types;
  if (context.is_postgres) sql::give_postgres_labels(*parsed, bound.fields);
  if (!context.in_explicit_transaction && prepared.is_reusable()) queries.add(key, bound);
  return bound;
}

// The query before a FOR UPDATE or a FOR SHARE; unset if it has neither.
std::optional<sql::Fragment> before_locking_clause(const sql::Fragment& query,
                                                   sql::Dialect dialect) {
  if (lower(query.text).find("for") == std::string::npos) return std::nullopt;
  sql::Cursor in(query, dialect);
  sql::Fragment before = in.until({"FOR UPDATE|SHARE", "FOR NO KEY UPDATE", "FOR KEY SHARE"});
  if (!in.accept("FOR")) return std::nullopt;
  while (in.accept("NO|KEY|UPDATE|SHARE")) {
  }
  if (in.accept("OF")) in.names();
  if (in.sees("NOWAIT|SKIP|WAIT"))
    throw unsupported("FOR UPDATE locks whole tables, and waits for them",
                      fmt::format("Leave out {}.", upper(in.peek().text)), in.offset());
  in.expect_end();
  return before;
}

void lock_tables_of(Context& context, const sql::Fragment& query) {
  const storage::CatalogPtr latest = context.transaction.peek();
  if (context.rights().only_queries()) throw access::denied("lock tables");
  for (const ObjectId id : context.tables_in(*latest, query)) {
    if (latest->get(id).kind != Kind::Table) continue;
    if (!context.rights().has(latest->get(id), "UPDATE DELETE"))
      throw Error(ErrorKind::Denied,
                  "permission denied: FOR UPDATE needs UPDATE or DELETE on each table");
    context.transaction.lock(id);
  }
}

}  // namespace

Rows run(Context& context, const sql::Select& select) {
  if (const auto query = before_locking_clause(select.query, context.dialect)) {
    if (context.in_explicit_transaction && !select.wants_columns_only)
      lock_tables_of(context, *query);
    return run(context, sql::Select{*query, select.wants_columns_only});
  }
  if (!select.wants_columns_only) refresh_views_in(context, select.query);
  const auto [query, fields, parameter_types] = bound_query(context, select);
  if (context.parameter_types) *context.parameter_types = parameter_types;
  if (select.wants_columns_only) return {fields, duck::Result(std::vector<duck::Row>())};
  if (!context.options.streams || context.transaction.has_side_effect())
    return context.rows_of(query, fields);
  return {fields, context.connection.stream(as_texts(context.connection.engine().collected(query),
                                                     fields, context.options))};
}

}  // namespace ingot::session
