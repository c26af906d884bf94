#include "storage/filters/runtime_filter.h"

#include <set>

#include "base/ranges.h"
#include "duck/functions/key_filter.h"
#include "plan/build.h"
#include "plan/to_query.h"
#include "sql/build.h"

namespace ingot::storage {
namespace {

constexpr int64_t kMostKeys = 10'000;

// Returns two cells for each match in each key row: the key as text, and its type. The text matters
// only for a type that can be filtered by.
std::vector<duck::Row> texts_and_types(Transaction& transaction, const plan::PlanPtr& keys,
                                       const delta::Matches& matches) {
  const plan::PlanPtr values =
      plan::project(keys, mapped(matches, [](const delta::Match& match) {
                      return plan::Assignment{plan::new_column(), match.key};
                    }));
  sql::Query query{.from = sql::subquery(plan::to_query(values)), .limit = sql::integer(kMostKeys)};
  for (const auto& key : plan::references(values->columns))
    append(query.items, {sql::cast(key, Type("VARCHAR")), sql::call("typeof", {key})});
  return transaction.run(sql::share(query)).all_rows();
}

/// Conditions that keep the values from the least key to the greatest.
sql::Exprs key_range(Transaction& transaction, const plan::PlanPtr& keys, const delta::Match& match,
                     const Type& type) {
  const auto extreme = [&](const char* function) {
    return sql::cast(sql::call(function, {match.key}), Type("VARCHAR"));
  };
  const duck::Row row =
      transaction
          .run(sql::select({extreme("min"), extreme("max"), sql::call("count_star"),
                            sql::call("count", {match.key})},
                           sql::subquery(plan::to_query(keys))))
          .all_rows()
          .at(0);
  if (match.null_matches_null && row[2] != row[3]) return {};
  return {sql::infix(match.value, ">=", sql::cast(sql::string(row[0].value_or("")), type)),
          sql::infix(match.value, "<=", sql::cast(sql::string(row[1].value_or("")), type))};
}

// IN lists of the keys, for an engine that lacks the key filter. Delta skips files, and Parquet
// skips row groups, only by constants.
sql::ExprPtr key_lists(Transaction& transaction, const plan::PlanPtr& keys,
                       const delta::Matches& matches) {
  constexpr int64_t kMostListed = 200;
  sql::Exprs conditions;
  for (const auto& match : matches) {
    sql::Query values =
        *sql::select({sql::aliased(match.key, "k")}, sql::subquery(plan::to_query(keys)));
    std::tie(values.duplicates, values.limit) =
        std::pair(sql::Duplicates::Remove, sql::integer(kMostListed));
    const Type type = transaction.connection().describe(sql::share(values)).at(0).type;
    if (!type.is_integer() && !type.is_text() && !type.is_date()) continue;
    const auto rows = transaction
                          .run(sql::select({sql::cast(sql::name("k"), Type("VARCHAR"))},
                                           sql::subquery(sql::share(values))))
                          .all_rows();
    if (std::ssize(rows) == kMostListed)
      append(conditions, key_range(transaction, keys, match, type));
    if (rows.empty() || std::ssize(rows) == kMostListed ||
        (match.null_matches_null && contains(rows, duck::Row(1))))
      continue;
    conditions.push_back(sql::in_list(
        match.value, mapped(rows, [&](const duck::Row& row) {
          return sql::cast(row[0] ? sql::string(row[0].value_or("")) : sql::null(), type);
        })));
  }
  return conditions.empty() ? nullptr : sql::all_of(conditions);
}

}  // namespace

sql::ExprPtr runtime_filter_for(Transaction& transaction, const plan::PlanPtr& keys,
                                const delta::Matches& matches) {
  if (!transaction.warehouse().capabilities().runs_own_functions)
    return key_lists(transaction, keys, matches);
  const std::vector<duck::Row> rows = texts_and_types(transaction, keys, matches);
  if (rows.empty() || std::ssize(rows) >= kMostKeys) return nullptr;

  // The key with the most distinct values lets the fewest rows through.
  sql::ExprPtr best;
  size_t distinct_count = 0;
  for (size_t i = 0; i < matches.size(); ++i) {
    const Type type(rows[0][2 * i + 1].value_or(""));
    std::set<std::string> values;
    bool wants_nulls = false;
    for (const auto& row : rows) {
      const duck::Cell& key = row[2 * i];
      if (key) values.insert(*key);
      wants_nulls = wants_nulls || (!key && matches[i].null_matches_null);
    }
    if (wants_nulls || !duck::can_filter_by(type) || values.size() <= distinct_count) continue;
    distinct_count = values.size();
    best = sql::call(duck::kKeyFilter,
                     {matches[i].value,
                      sql::string(duck::encode_key_set({values.begin(), values.end()}, type))});
  }
  return best;
}

}  // namespace ingot::storage
