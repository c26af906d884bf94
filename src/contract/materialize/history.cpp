#include "contract/materialize/history.h"

#include "base/ranges.h"
#include "contract/materialize/surrogate_keys.h"
#include "contract/rules/outputs.h"
#include "contract/rules/validation.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;
using sql::name;

ExprPtr deleted_flag(const Contract& contract) {
  const Value& flag = contract["materialization"]["soft_delete_value"];
  return flag ? flag.literal() : sql::boolean(true);
}

// The flag of a live row: the opposite of a boolean, and null for a flag such as 'Y'.
ExprPtr live_flag(const Contract& contract) {
  const ExprPtr deleted = deleted_flag(contract);
  return deleted->kind == sql::ExprKind::Literal && is_one_of(deleted->text, "true false")
             ? sql::boolean(same_name(deleted->text, "false"))
             : nullptr;
}

ExprPtr placeholder(const Contract& contract, const Value& member, const std::string& column,
                    const Type& type) {
  if (column == surrogate_key_of(contract))
    return sql::string(member["surrogate_key_value"].text("-1"));
  if (const Value& given = member["default_values"].member(column))
    return sql::string(given.text());
  const Strings history = history_columns(contract);
  if (const auto role = find_name(history, column); role && *role > kEffectiveTo)
    return *role == kCurrentFlag     ? sql::boolean(true)
           : *role == kVersionNumber ? sql::integer(0)
                                     : sql::string("unknown_member");
  if (find_name(history, column))
    return sql::text_or_null(column == history[kEffectiveFrom] ? "1900-01-01" : "9999-12-31");
  if (find_name(soft_delete_columns(contract), column) == 0 && live_flag(contract))
    return live_flag(contract);
  if (find_name(lineage_columns(contract), column) ||
      find_name(soft_delete_columns(contract), column))
    return sql::null();
  return type.is_text()     ? sql::string("Unknown")
         : type.is_number() ? sql::integer(-1)
                            : sql::null();
}

}  // namespace

Fields Observations::columns() const {
  return filtered(fields, [](const Field& field) { return !field.name.starts_with(kPrefix); });
}

ExprPtr Observations::carried(const char* column) const {
  return std::ranges::count(fields, column, &Field::name) > 0 ? name(column) : nullptr;
}

ExprPtr Observations::deletes() const {
  return carried(kDeletes) ? holds(name(kDeletes)) : sql::boolean(false);
}

Exprs order_items(const Fields& change_columns) {
  return concatenated(names_of(change_columns), {name(kArrival), name(kFile), name(kLine)});
}

ExprPtr seen_now(const Contract& contract) {
  const Value& fixed = contract.scd2()["default_effective_from"];
  return aliased(fixed ? sql::cast(sql::string(fixed.text()), Type("TIMESTAMP"))
                       : formula("timezone('UTC', now())", {}),
                 kSeen);
}

Exprs key_columns(const Contract& contract) {
  return mapped(contract.primary_key, [](const std::string& key) { return name(key); });
}

// A sequence in text is most often a number, such as a position in a log.
sql::Ordering change_order(const Observations& observations) {
  Exprs terms;
  if (observations.carried(kTime)) terms.push_back(name(kTime));
  if (contains(observations.fields, Field{kSequence, Type("VARCHAR")}))
    terms.push_back(sql::try_cast(name(kSequence), Type("HUGEINT")));
  if (observations.carried(kSequence)) terms.push_back(name(kSequence));
  return terms.empty() ? observations.order : descending(terms);
}

sql::WindowSpec latest_of_key(const Contract& contract, const Observations& observations) {
  return {key_columns(contract), concatenated(change_order(observations), latest_first())};
}

const Value* unknown_member_of(const Contract& contract) {
  const Value& materialization = contract["materialization"];
  const Value& own =
      materialization[contract.strategy == Strategy::Scd2 ? "scd2" : "scd1"]["unknown_member"];
  const Value& member = own ? own : materialization["unknown_member"];
  return member && member["enabled"].flag(true) ? &member : nullptr;
}

Strings soft_delete_columns(const Contract& contract) {
  const Value& own = contract["materialization"];
  const Value& shared = contract["soft_deletes"];
  const bool is_usual =
      shared["enabled"].flag(shared || (contract["source"]["load_mode"].text() == "cdc" &&
                                        contract.strategy == Strategy::Merge));
  const Strings names{own["soft_delete_column"].text(
                          is_usual ? shared["flag_field"].text("_lakelogic_is_deleted") : ""),
                      own["soft_delete_time_column"].text(
                          is_usual ? shared["timestamp_field"].text("_lakelogic_deleted_at") : ""),
                      own["soft_delete_reason_column"].text(
                          is_usual ? shared["reason_field"].text("_lakelogic_delete_reason") : "")};
  return names[0].empty() ? Strings() : names;
}

// Tables that the first release wrote have a NULL flag on live rows.
ExprPtr is_flagged(const Contract& contract) {
  const ExprPtr flag = name(soft_delete_columns(contract).at(0));
  return live_flag(contract)
             ? formula("coalesce(TRY_CAST(#1 AS BOOLEAN) = #2, #1 IS NOT NULL)",
                       {flag, deleted_flag(contract)})
             : formula("coalesce(TRY_CAST(#1 AS BOOLEAN), #1 IS NOT NULL) OR #2",
                       {flag, sql::same(sql::cast(flag, Type("VARCHAR")),
                                        sql::cast(deleted_flag(contract), Type("VARCHAR")))});
}

ExprPtr is_current(const Contract& contract) {
  if (contract.strategy == Strategy::Scd2) return name(history_columns(contract)[kCurrentFlag]);
  return contract.is_keyed() && !soft_delete_columns(contract).empty()
             ? sql::negation(is_flagged(contract))
             : nullptr;
}

Exprs soft_delete_items(const Contract& contract, const ExprPtr& is_deleted, const ExprPtr& time) {
  const Strings columns = soft_delete_columns(contract);
  const Exprs values{deleted_flag(contract), time,
                     sql::string(contract["materialization"]["deletion"] ? "missing_from_snapshot"
                                                                         : "cdc_delete_signal")};
  Exprs items;
  for (size_t i = 0; i < columns.size(); ++i) {
    const ExprPtr otherwise = i == 0 && live_flag(contract) ? live_flag(contract) : sql::null();
    if (!columns[i].empty())
      items.push_back(aliased(sql::case_when({is_deleted, values[i], otherwise}), columns[i]));
  }
  return items;
}

QueryPtr finished(const Contract& contract, Exprs items, const sql::TablePtr& rows,
                  const ExprPtr& where, const Fields& types) {
  const Strings lineage = lineage_columns(contract);
  std::ranges::stable_partition(
      items, [&](const ExprPtr& item) { return !find_name(lineage, item->alias); });
  QueryPtr query = sql::select(items, rows, where);
  const Value* member = unknown_member_of(contract);
  if (!member) return query;
  return sql::union_all({query, sql::select(mapped(items, [&](const ExprPtr& item) {
                           const auto field = std::ranges::find(types, item->alias, &Field::name);
                           const ExprPtr value =
                               placeholder(contract, *member, item->alias,
                                           field == types.end() ? Type() : field->type);
                           return field == types.end() ? value : sql::cast(value, field->type);
                         }))});
}

QueryPtr deciding_observations(const Contract& contract, const Observations& observations) {
  sql::Query query = *sql::select({sql::star()}, observations.rows);
  sql::WindowSpec window = latest_of_key(contract, observations);
  if (observations.carried(kSeen))
    window.order.push_back({name(kSeen), sql::Direction::Descending, sql::Nulls::Last});
  if (observations.carried(kDeletes)) window.partition.push_back(observations.deletes());
  if (observations.carried(kUnchanged)) window.partition.push_back(name(kUnchanged));
  query.qualify = observations.carried(kTruncates)
                      ? sql::any_of({comes_first(window), holds(name(kTruncates))})
                      : comes_first(window);
  return sql::share(std::move(query));
}

// A deleted key keeps the values that it last had, as a delete may bring only the key.
QueryPtr merged(const Contract& contract, const Observations& observations) {
  QueryPtr rows = deciding_observations(contract, observations);
  const auto time = std::ranges::find(observations.fields, kTime, &Field::name);
  ExprPtr is_deleted = sql::boolean(false);
  ExprPtr deleted_at = sql::cast(sql::null(), Type("TIMESTAMP"));
  if (observations.carried(kDeletes)) {
    const sql::WindowSpec latest = latest_of_key(contract, observations);
    const ExprPtr when = time != observations.fields.end() ? as_time(name(kTime), time->type)
                         : observations.carried(kSeen)     ? name(kSeen)
                                                           : deleted_at;
    sql::Query query = *sql::select(
        {sql::star(),
         aliased(sql::over(sql::call("first_value", {observations.deletes()}), latest),
                 "_ingot_is_gone"),
         aliased(sql::over(sql::call("first_value", {when}), latest), "_ingot_gone_at")},
        sql::subquery(rows));
    query.qualify = comes_first({key_columns(contract), {{observations.deletes()}}});
    std::tie(rows, is_deleted, deleted_at) =
        std::tuple(sql::share(std::move(query)), name("_ingot_is_gone"), name("_ingot_gone_at"));
  }
  const Strings generated =
      concatenated(soft_delete_columns(contract), {surrogate_key_of(contract)});
  const Fields columns = filtered(observations.columns(), [&](const Field& column) {
    return !find_name(generated, column.name);
  });
  Exprs items =
      mapped(columns, [](const Field& column) { return aliased(name(column.name), column.name); });
  if (!generated.back().empty())
    items.insert(items.begin(),
                 aliased(surrogate_key(contract, columns, nullptr), generated.back()));
  return finished(
      contract, concatenated(items, soft_delete_items(contract, is_deleted, deleted_at)),
      sql::subquery(rows), generated.size() > 1 ? nullptr : sql::negation(is_deleted), columns);
}

}  // namespace ingot::contract
