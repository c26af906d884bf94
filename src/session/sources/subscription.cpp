#include "session/sources/subscription.h"

#include <thread>
#include <utility>

#include "base/ranges.h"
#include "query/history/history.h"
#include "storage/purge.h"

namespace ingot::session {
namespace {

catalog::TableState state_of_version(storage::Transaction& transaction, const Object& table,
                                     catalog::Version version) {
  const catalog::Version latest = transaction.catalog().state(table.id).version;
  if (version > latest || version < 0)
    throw invalid(
        fmt::format("{} has no version {}", table.name, version),
        fmt::format(
            "Its latest is {}. If it has been replaced, subscribe again without AFTER VERSION.",
            latest));
  // Versions count from 1 again in a table that replaces another.
  for (const auto& [id, other] : transaction.catalog().objects()) {
    if (other->was_dropped() && other->has_rows() && other->parent == table.parent &&
        same_name(other->name, table.name) && version > 0 &&
        version <= transaction.catalog().state(id).version)
      throw invalid(
          fmt::format("{} has replaced a table that had a version {} too", table.name, version),
          "Subscribe again without AFTER VERSION.");
  }
  query::require_followable(transaction.catalog(), table, version);
  const std::vector<catalog::TableState> versions = transaction.journal().versions(table.id);
  const auto found = std::ranges::find(versions, version, &catalog::TableState::version);
  return found == versions.end() ? catalog::TableState{version} : *found;
}

// Within a version, deletions come first, and the progress row last.
sql::QueryPtr in_order(const sql::QueryPtr& rows) {
  sql::Query query = *sql::select({sql::star()}, sql::subquery(rows, "_changes"));
  query.order = {{sql::name("_version")},
                 {sql::equal(sql::name("_diff"), sql::integer(0))},
                 {sql::name("_diff")}};
  return sql::share(std::move(query));
}

}  // namespace

Subscription::Subscription(Context& context, const sql::Subscribe& statement)
    : connection_(context.connection),
      options_(context.options),
      statement_(statement),
      environment_(context.environment()),
      table_(context.catalog().get(statement.table, Kind::Table, context.state.path())),
      keeps_history_(connection_.warehouse().shared<storage::SubscribedTables>().add(table_->id)),
      work_{.session = context.state.id, .text = context.text, .user = context.state.actor.user} {
  if (!table_->has_rows())
    throw invalid(fmt::format("{} is a {}, and has no versions", statement.table.text(),
                              to_string(table_->kind)),
                  "Subscribe to a table or a dynamic table.", statement.table.offset);
  std::tie(environment_.dialect, environment_.is_subscription) =
      std::pair(sql::Dialect::DuckDB, true);
  environment_.session_functions.reset();
  const catalog::TableState latest = context.catalog().state(table_->id);
  if (!statement.has_snapshot)
    given_ =
        statement.after ? state_of_version(context.transaction, *table_, *statement.after) : latest;
  owes_mark_ = given_ && !statement.after && statement.marks_progress;
  fields_ = connection_.describe(prepared(context.transaction, std::nullopt, latest.version));
}

sql::QueryPtr Subscription::prepared(storage::Transaction& transaction,
                                     std::optional<catalog::Version> from,
                                     catalog::Version to) const {
  query::Environment environment = environment_;
  environment.now = transaction.time();
  const sql::ExprPtr call = sql::call(
      query::kVersionedChanges,
      {sql::integer(table_->id), from ? sql::integer(*from) : sql::null(), sql::integer(to)});
  return query::prepare(
             transaction,
             sql::select({sql::star()}, sql::share(sql::TableRef{.kind = sql::TableKind::Function,
                                                                 .function = call})),
             environment)
      .query;
}

bool Subscription::has_ended() const {
  return given_ && statement_.until && given_->version >= *statement_.until && !owes_mark_;
}

// Throws if the table is gone or has other columns, as deletions would not match the rows sent.
void Subscription::require_same_table(const catalog::Catalog& catalog) const {
  const auto shape = [](const Object& table) {
    return std::pair(storage::ids_of(table.visible_columns()), table.visible_fields());
  };
  const bool is_live = catalog.is_live(table_->id);
  if (!is_live ||
      (catalog.find(table_->id) != table_ && shape(catalog.get(table_->id)) != shape(*table_)))
    throw invalid(
        table_->name + (is_live ? " has changed its columns" : " has been dropped or replaced"),
        "Subscribe again, without AFTER VERSION.");
}

bool Subscription::await_change(Duration wait) const {
  constexpr Duration kPoll = std::chrono::milliseconds(5);
  for (;; wait -= kPoll) {
    connection_.activity().throw_if_cancelled();
    const storage::CatalogPtr catalog = connection_.warehouse().catalog();
    require_same_table(*catalog);
    if (!given_ || owes_mark_ || catalog->state(table_->id).version > given_->version) return true;
    if (wait <= Duration::zero()) return false;
    std::this_thread::sleep_for(kPoll);
  }
}

std::optional<Rows> Subscription::next(Duration wait) {
  if (!registration_)
    registration_.emplace(connection_.warehouse().activities(), connection_.activity(), work_);
  if (has_ended() || !await_change(wait)) return std::nullopt;
  const auto transaction = std::make_shared<storage::Transaction>(connection_);
  require_same_table(transaction->catalog());
  access::Rights(*transaction, environment_.actor).require_valid_login(transaction->time());
  catalog::TableState end = given_ ? query::end_of_batch(*transaction, table_->id, *given_)
                                   : transaction->catalog().state(table_->id);
  if (std::exchange(owes_mark_, false)) end = given_.value_or(end);
  if (statement_.until && end.version > *statement_.until &&
      (!given_ || given_->version < *statement_.until))
    end = state_of_version(*transaction, *table_, *statement_.until);
  sql::QueryPtr rows =
      prepared(*transaction, given_ ? std::optional(given_->version) : std::nullopt, end.version);
  if (connection_.describe(rows) != fields_)
    throw invalid(table_->name + " has changed its columns",
                  "Subscribe again, without AFTER VERSION.");
  if (statement_.marks_progress) {
    sql::Exprs mark{sql::integer(end.version), sql::integer(0)};
    mark.resize(fields_.size(), sql::null());
    rows = sql::union_all({rows, sql::constant_rows(fields_, {mark})});
  }
  if (given_ || statement_.marks_progress) rows = in_order(rows);
  rows = as_texts(connection_.engine().collected(rows), fields_, options_);
  Rows batch = options_.streams ? Rows{fields_, connection_.stream(rows), transaction}
                                : Rows{fields_, transaction->run(rows)};
  given_ = end;
  return batch;
}

Rows run(Context& context, const sql::Subscribe& subscribe) {
  context.refuse_in_transaction("SUBSCRIBE");
  if (!context.options.subscribes)
    throw unsupported(
        "SUBSCRIBE needs a client that reads a stream",
        "Use ingot sql, the Postgres port, or in Python the connection's subscribe().");
  const auto subscription = std::make_shared<Subscription>(context, subscribe);
  return {subscription->fields(), duck::Result(std::vector<duck::Row>()), nullptr, nullptr,
          subscription};
}

}  // namespace ingot::session
