#include "base/ranges.h"
#include "contract/materialize/history.h"
#include "contract/materialize/surrogate_keys.h"
#include "contract/rules/outputs.h"
#include "contract/rules/row_rules.h"
#include "contract/rules/validation.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;
using sql::name;

constexpr const char* kAt = "_ingot_at";
constexpr const char* kEnds = "_ingot_ends";
constexpr const char* kReason = "_ingot_reason";
constexpr const char* kUntil = "_ingot_until";
constexpr const char* kIsEnded = "_ingot_is_ended";
constexpr const char* kNumber = "_ingot_number";

/// Derives an scd2's versions from its observations, as a chain of window queries.
class HistoryBuilder {
 public:
  HistoryBuilder(const Contract& contract, const Observations& observations)
      : contract_(contract),
        observations_(observations),
        names_(history_columns(contract)),
        by_time_{key_columns(contract), {{name(kAt)}}} {
    const ModelField* declared = contract.field(names_[kEffectiveFrom]);
    const auto time = std::ranges::find(observations.fields, kTime, &Field::name);
    time_type_ = declared && (declared->type.is_date() || declared->type.is_timestamp())
                     ? declared->type
                 : time == observations.fields.end() ? Type("TIMESTAMP")
                                                     : time->type;
    is_text_ = declared && declared->type.is_text();
    const Strings generated = concatenated(names_, soft_delete_columns(contract));
    columns_ = filtered(observations.columns(),
                        [&](const Field& column) { return !find_name(generated, column.name); });
  }

  Fields tracked() const {
    const Value& listed = contract_.tracked_columns();
    const Strings names = mapped(columns_, std::mem_fn(&Field::name));
    for (const auto& column : listed.list()) {
      if (!find_name(names, column.text()))
        throw column.error(fmt::format("there is no column {} to track", column.text()),
                           did_you_mean(column.text(), names));
    }
    const Strings untracked = concatenated(
        contract_.primary_key, {time_field(contract_).text(), sequence_field(contract_).text(),
                                contract_["source"]["cdc_op_field"].text()});
    return filtered(own_columns(), [&](const Field& column) {
      return listed ? find_name(listed.texts(), column.name).has_value()
                    : !find_name(untracked, column.name) && !column.name.starts_with("_lakelogic_");
    });
  }

  QueryPtr build() const { return versions(with_ends(changes(one_for_each_time()))); }

 private:
  static QueryPtr layer(const sql::TablePtr& rows, const Exprs& more, const ExprPtr& where,
                        const ExprPtr& qualify) {
    sql::Query query = *sql::select(concatenated({sql::star()}, more), rows, where);
    query.qualify = qualify;
    return sql::share(std::move(query));
  }

  Fields own_columns() const {
    return filtered(columns_, [&](const Field& column) {
      return !find_name(lineage_columns(contract_), column.name);
    });
  }

  // Keeps one observation for each key and time. With a change time, ties are broken by the
  // sequence and then by the values, never by arrival. By the clock, a row counts only if no later
  // row had been seen by then.
  QueryPtr one_for_each_time() const {
    const ExprPtr ends = aliased(observations_.deletes(), kEnds);
    const ExprPtr at =
        aliased(sql::cast(name(observations_.carried(kTime) ? kTime : kSeen), time_type_), kAt);
    const sql::TablePtr rows =
        sql::subquery(layer(observations_.rows, {at, ends}, nullptr, nullptr));
    if (!observations_.carried(kTime)) {
      const sql::WindowSpec later{
          key_columns(contract_),
          concatenated(concatenated(change_order(observations_), latest_first()),
                       {{name(kAt), sql::Direction::Descending}}),
          sql::FrameUnit::Rows,
          {sql::BoundKind::UnboundedPreceding},
          {sql::BoundKind::Preceding, sql::integer(1)}};
      return layer(rows, {}, nullptr,
                   formula("coalesce(#1 < #2, true)",
                           {name(kAt), sql::over(sql::call("min", {name(kAt)}), later)}));
    }
    sql::WindowSpec window{
        concatenated(key_columns(contract_), {name(kAt)}),
        concatenated(change_order(observations_), {{name(kEnds), sql::Direction::Descending}})};
    for (const auto& value : names_of(own_columns()))
      window.order.push_back({value, sql::Direction::Descending, sql::Nulls::Last});
    append(window.order, {{name(kArrival)}, {name(kFile)}, {name(kLine)}});
    return layer(rows, {}, nullptr, comes_first(window));
  }

  ExprPtr before(const std::string& column) const {
    return sql::over(sql::call("lag", {name(column)}), by_time_);
  }

  // Text with a leading zero was never read as a number, and a DOUBLE alone would lose digits.
  ExprPtr is_unchanged(const std::string& column) const {
    ExprPtr is_same = sql::same(name(column), before(column));
    const std::string mark = was_number_column(column);
    if (!observations_.carried(mark.c_str())) return is_same;
    return formula(
        "#1 OR coalesce((#2 OR #3) AND TRY_CAST(#4 AS DOUBLE) = TRY_CAST(#5 AS DOUBLE) AND "
        "TRY_CAST(#4 AS HUGEINT) IS NOT DISTINCT FROM TRY_CAST(#5 AS HUGEINT) AND "
        "NOT regexp_matches(#4, '^[-+]?0[0-9]'), false)",
        {is_same, name(mark), before(mark), name(column), before(column)});
  }

  // Adds the change reason, which is empty for an observation that changes nothing.
  QueryPtr changes(const QueryPtr& rows) const {
    Exprs differing{sql::string(","), sql::null()};
    for (const auto& column : tracked())
      differing.push_back(
          sql::case_when({is_unchanged(column.name), sql::null(), sql::string(column.name)}));
    const ExprPtr reason = formula(
        "CASE WHEN #1 THEN (CASE WHEN NOT #2 THEN 'deleted' ELSE '' END) WHEN #2 IS NULL OR #2 "
        "THEN 'reinserted' ELSE #3 END",
        {name(kEnds), before(kEnds), sql::call("concat_ws", differing)});
    return layer(sql::subquery(rows), {aliased(reason, kReason)}, nullptr, nullptr);
  }

  QueryPtr with_ends(const QueryPtr& rows) const {
    const auto next = [&](const char* column) {
      return sql::over(sql::call("lead", {name(column)}), by_time_);
    };
    const ExprPtr number =
        sql::over(formula("count(CASE WHEN NOT #1 THEN 1 END)", {name(kEnds)}), by_time_);
    return layer(
        sql::subquery(rows),
        {aliased(next(kAt), kUntil), aliased(next(kEnds), kIsEnded), aliased(number, kNumber)},
        sql::infix(name(kReason), "<>", sql::string("")), nullptr);
  }

  ExprPtr bound(const char* keys, const char* usual) const {
    const auto is_null = [&](const Value& member) {
      return is_one_of(member.key, keys) && !member;
    };
    return sql::cast(std::ranges::any_of(contract_.scd2().members(), is_null)
                         ? sql::null()
                         : sql::string(contract_.scd2()[keys].text(usual)),
                     time_type_);
  }

  QueryPtr versions(const QueryPtr& rows) const {
    const ExprPtr is_first = sql::equal(name(kNumber), sql::integer(1));
    const ExprPtr from = sql::case_when(
        {is_first,
         sql::call("least",
                   {bound("start_date_default effective_from_default", "1900-01-01"), name(kAt)}),
         name(kAt)});
    const ExprPtr until = formula(
        "coalesce(#1, CASE WHEN #2 IS NOT NULL THEN greatest(#2, #3) END)",
        {name(kUntil), bound("end_date_default effective_to_default", "9999-12-31"), name(kAt)});
    const Exprs generated{surrogate_key(contract_, columns_, from),
                          is_text_ ? spelled_time(from) : from,
                          is_text_ ? spelled_time(until) : until,
                          sql::is_null(name(kUntil)),
                          sql::cast(name(kNumber), Type("INTEGER")),
                          sql::case_when({is_first, sql::string("initial_load"), name(kReason)})};
    Exprs items = mapped(
        columns_, [](const Field& column) { return aliased(name(column.name), column.name); });
    for (size_t i = 0; i < generated.size(); ++i)
      items.insert(i < kVersionNumber ? items.begin() + static_cast<ptrdiff_t>(i) : items.end(),
                   aliased(generated[i], names_[i]));
    const Type shown = is_text_ ? Type("VARCHAR") : time_type_;
    return finished(
        contract_, concatenated(items, soft_delete_items(contract_, name(kIsEnded), name(kUntil))),
        sql::subquery(rows), sql::negation(name(kEnds)),
        concatenated(columns_, {{names_[kEffectiveFrom], shown}, {names_[kEffectiveTo], shown}}));
  }

  const Contract& contract_;
  const Observations& observations_;
  Strings names_;
  sql::WindowSpec by_time_;
  Fields columns_;
  Type time_type_;
  bool is_text_ = false;
};

}  // namespace

QueryPtr scd2_history(const Contract& contract, const Observations& observations) {
  return HistoryBuilder(contract, observations).build();
}

Fields tracked_fields(const Contract& contract, const Observations& observations) {
  return HistoryBuilder(contract, observations).tracked();
}

std::string was_number_column(const std::string& column) {
  return std::string(kPrefix) + "number_" + lower(column);
}

}  // namespace ingot::contract
