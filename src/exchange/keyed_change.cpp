#include "exchange/keyed_change.h"

#include "base/ranges.h"
#include "sql/build.h"

namespace ingot::exchange {
namespace {

using sql::QueryPtr;

// `rows` EXCEPT `others`. Floats are compared as text, which tells 0.0 from -0.0.
QueryPtr lacking_in(const QueryPtr& rows, const QueryPtr& others, const Fields& fields) {
  const sql::Exprs items = mapped(fields, [](const Field& field) {
    const sql::ExprPtr value = sql::name(field.name);
    return sql::aliased(field.type.has_lookalikes() ? sql::cast(value, Type("VARCHAR")) : value,
                        field.name);
  });
  sql::Query difference = *sql::union_all(
      {sql::select(items, sql::subquery(rows)), sql::select(items, sql::subquery(others))});
  difference.kind = sql::QueryKind::Except;
  return sql::select({sql::star()}, sql::subquery(sql::share(std::move(difference))));
}

std::string best_key(storage::Transaction& transaction, const QueryPtr& rows, const Fields& fields,
                     const Strings& key) {
  std::pair<int64_t, std::string> best;
  for (const Field& field : fields) {
    if (!find_name(key, field.name) || !(field.type.is_integer() || field.type.is_text())) continue;
    const sql::ExprPtr value = sql::name(field.name);
    const duck::Row counts =
        transaction
            .run(sql::select({sql::call("count_star"), sql::call("count", {value}),
                              sql::approximate_call("approx_count_distinct", {value})},
                             sql::subquery(rows)))
            .all_rows()
            .at(0);
    if (counts[0] == counts[1]) best = std::max(best, {duck::as_integer(counts[2]), field.name});
  }
  return best.second;
}

}  // namespace

std::optional<KeyedChange> change_by_key(storage::Transaction& transaction,
                                         const QueryPtr& old_rows, const QueryPtr& new_rows,
                                         const Strings& key) {
  const Fields fields = transaction.connection().describe(new_rows);
  if (fields != transaction.connection().describe(old_rows)) return std::nullopt;
  const std::string name = best_key(transaction, sql::union_all({old_rows, new_rows}), fields, key);
  // pyiceberg would take a dot for a struct's field.
  if (name.empty() || contains(name, '.')) return std::nullopt;
  const QueryPtr differences = sql::union_all(
      {lacking_in(old_rows, new_rows, fields), lacking_in(new_rows, old_rows, fields)});
  const plan::Relation touched =
      transaction.store(sql::select({sql::name(name)}, sql::subquery(differences)));
  const auto weighted = [&](const QueryPtr& rows, int weight) {
    return sql::select(
        {sql::star(), sql::aliased(sql::integer(weight), "_ingot_weight")}, sql::subquery(rows),
        sql::in_query(sql::name(name), sql::select({sql::star()}, sql::table(touched.name))));
  };
  return KeyedChange{name, sql::union_all({weighted(old_rows, -1), weighted(new_rows, 1)})};
}

}  // namespace ingot::exchange
