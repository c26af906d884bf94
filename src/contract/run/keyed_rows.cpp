#include "contract/run/keyed_rows.h"

#include "base/ranges.h"
#include "contract/materialize/completing.h"
#include "contract/materialize/snapshots.h"
#include "contract/materialize/surrogate_keys.h"
#include "contract/rules/outputs.h"
#include "contract/rules/row_rules.h"
#include "contract/run/widening.h"
#include "contract/steps/steps.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;
using sql::name;

/// Distinguishes the target's rows from the stored observations while they are compared.
constexpr const char* kSide = "_ingot_side";
constexpr const char* kTarget = "target";
constexpr const char* kState = "state";

bool has_column(const Fields& fields, const std::string& column) {
  return find_name(mapped(fields, std::mem_fn(&Field::name)), column).has_value();
}

QueryPtr with_side(const QueryPtr& rows, const char* side) {
  return sql::select({sql::star(), aliased(sql::string(side), kSide)}, sql::subquery(rows));
}

QueryPtr no_rows_of(const QueryPtr& rows) {
  return sql::select({sql::star()}, sql::subquery(rows), sql::boolean(false));
}

/// Derives the rows of one merge or scd2.
class KeyedMerge {
 public:
  KeyedMerge(Workspace& workspace, const Contract& contract, const KeyedTarget& target,
             const Batch& batch)
      : workspace_(workspace),
        contract_(contract),
        target_(target),
        batch_(batch),
        fields_(describe(batch.observations)) {}

  KeyedRows run() const {
    const QueryPtr earlier = target_.rows ? earlier_observations(target_.rows) : nullptr;
    QueryPtr all =
        earlier ? workspace_.lossless_union(with_numbers_marked(earlier), batch_.observations)
                : batch_.observations;
    if (earlier && contract_["materialization"]["deletion"])
      all = union_by_name(all, missing_keys(earlier));
    const Observations observations = stored(all);
    return {(is_merge() ? merged : scd2_history)(contract_, completed(contract_, observations)),
            !keeps_state() ? nullptr
            : is_merge()   ? deciding_observations(contract_, observations)
                           : without_repeats(observations)};
  }

 private:
  bool is_merge() const { return contract_.strategy == Strategy::Merge; }

  /// Marks the numbers of earlier observations that this batch turns into text.
  QueryPtr with_numbers_marked(const QueryPtr& earlier) const {
    const Fields texts = filtered(fields_, [](const Field& field) { return field.type.is_text(); });
    const Fields fields = is_merge() ? Fields() : describe(earlier);
    Exprs items{sql::star()};
    for (const auto& field : fields) {
      const std::string mark = was_number_column(field.name);
      if (field.type.is_number() && has_column(texts, field.name) && !has_column(fields, mark))
        items.push_back(aliased(sql::boolean(true), mark));
    }
    return items.size() == 1 ? earlier : sql::select(items, sql::subquery(earlier));
  }

  // For a key that another writer has changed, the target's row wins over the stored observations.
  QueryPtr earlier_observations(const QueryPtr& existing) const {
    QueryPtr shown = typed_as_batch(observed_in(existing));
    if (!keeps_state() || !target_.observations) return shown;
    QueryPtr kept = typed_as_batch(target_.observations);
    const Workspace::Stored changed = keys_changed_by_others(shown, kept);
    if (changed.is_known_empty) return kept;
    const auto among_changed = [&](sql::JoinKind kind, const QueryPtr& rows) {
      return matching(kind, rows, sql::select({sql::star()}, changed.table), contract_.primary_key);
    };
    return workspace_.lossless_union(among_changed(sql::JoinKind::Anti, kept),
                                     among_changed(sql::JoinKind::Semi, shown));
  }

  /// The keys with a target row that no observation explains, and live keys that the target has
  /// lost.
  Workspace::Stored keys_changed_by_others(const QueryPtr& shown, const QueryPtr& kept) const {
    const Strings keys = contract_.primary_key;
    const bool has_keys = std::ranges::all_of(keys, [&](const std::string& key) {
      return has_column(describe(shown), key) && has_column(describe(kept), key);
    });
    // A spreadsheet-safe CSV file alters some values, so they cannot be compared.
    if (!has_keys || target_.is_spreadsheet_safe) return {.is_known_empty = true};
    const QueryPtr both = union_by_name(with_side(shown, kTarget), with_side(kept, kState));
    const Observations all = stored(union_by_name(both, no_rows_of(batch_.observations)));
    const auto side = [&](const char* which) {
      return sql::select({sql::star()}, all.rows, sql::equal(name(kSide), sql::string(which)));
    };
    const Observations own =
        completed(contract_, {sql::subquery(side(kState)), all.fields, all.order});
    Strings compared = keys;
    for (const auto& column : target_.is_text ? Fields() : describe(shown)) {
      if (!column.name.starts_with(kPrefix) && !find_name(lineage_columns(contract_), column.name))
        compared.push_back(column.name);
    }
    const auto live = [&](sql::Query rows) {
      return sql::select({sql::star()}, sql::subquery(sql::share(std::move(rows))),
                         sql::negation(all.deletes()));
    };
    const sql::Query observed = *sql::select({sql::star()}, own.rows);
    sql::Query latest = observed;
    latest.qualify = comes_first(latest_of_key(contract_, own));
    const auto keys_in = [&](const QueryPtr& rows) {
      return sql::select(key_columns(contract_), sql::subquery(rows));
    };
    return workspace_.store(sql::union_all(
        {keys_in(matching(sql::JoinKind::Anti, live(*side(kTarget)), live(observed), compared)),
         keys_in(matching(sql::JoinKind::Anti, live(latest), side(kTarget), keys))}));
  }

  Fields describe(const QueryPtr& query) const { return workspace_.describe(query); }

  Observations stored(const QueryPtr& rows) const {
    return {workspace_.store(rows).table, describe(rows), order_across_runs()};
  }

  // Orders rows of several runs as the deduplicate step would within one run. Not with deletes,
  // which have no values to sort by.
  sql::Ordering order_across_runs() const {
    if (contract_.strategy != Strategy::Merge || contract_["materialization"]["deletion"] ||
        has(kDeletes))
      return {};
    const Value& step = contract_.key_order;
    sql::Ordering order;
    for (const auto& column : step["sort_by timestamp_column"].texts()) {
      const auto field = std::ranges::find_if(
          fields_, [&](const Field& other) { return same_name(other.name, column); });
      const ModelField* declared = contract_.field(column);
      if (field == fields_.end() || (declared && declared->spec["masking"])) return {};
      order.push_back({sql::try_cast(name(column), field->type),
                       step["order"].choice("desc asc") == "desc" ? sql::Direction::Descending
                                                                  : sql::Direction::Ascending,
                       sql::Nulls::Last});
    }
    return order;
  }

  bool has(const char* column) const {
    return std::ranges::count(fields_, column, &Field::name) > 0;
  }

  bool keeps_state() const {
    return needs_observations(contract_, fields_) || target_.is_spreadsheet_safe;
  }

  // A value that no longer fits its declared type is an error. A type that was only inferred from
  // the batch says nothing about earlier rows.
  QueryPtr typed_as_batch(const QueryPtr& rows) const {
    const Fields texts =
        filtered(describe(rows), [](const Field& field) { return field.type.is_text(); });
    return workspace_.losslessly_cast(rows, filtered(fields_, [&](const Field& field) {
                                        return has_column(texts, field.name) &&
                                               (contract_.field(field.name) ||
                                                field.name.starts_with(kPrefix) ||
                                                field.type.is_nested());
                                      }));
  }

  /// Reconstructs observations from the rows of a target.
  QueryPtr observed_in(const QueryPtr& rows) const {
    const Fields fields = describe(rows);
    const auto find = [&](const std::string& column) {
      return std::ranges::find_if(
          fields, [&](const Field& field) { return same_name(field.name, column); });
    };
    const Strings history = history_columns(contract_);
    const Strings generated = concatenated(concatenated(history, soft_delete_columns(contract_)),
                                           {surrogate_key_of(contract_)});
    Exprs items = names_of(
        filtered(fields, [&](const Field& field) { return !find_name(generated, field.name); }));
    const auto time =
        history.empty() ? find(time_field(contract_).text()) : find(history[kEffectiveFrom]);
    if (!history.empty() && time == fields.end())
      throw invalid(fmt::format("{} has no column {}, so it is no history", target_.name,
                                history[kEffectiveFrom]),
                    "Name another target.");
    for (const auto& wanted : fields_) {
      if (time != fields.end() && (wanted.name == kTime || wanted.name == kSeen))
        items.push_back(
            aliased(sql::try_cast(wanted.type.is_number() ? name(time->name)
                                                          : as_time(name(time->name), time->type),
                                  wanted.type),
                    wanted.name));
    }
    const Strings flags = soft_delete_columns(contract_);
    if (history.empty() && !flags.empty() && find(flags[0]) != fields.end())
      items.push_back(aliased(is_flagged(contract_), kDeletes));
    const QueryPtr observed =
        sql::select(items, sql::subquery(rows), is_real_member(contract_, fields));
    return history.empty() ? observed : union_by_name(observed, deletions_in(rows, *time));
  }

  /// A delete for each closed version that no other version follows immediately.
  QueryPtr deletions_in(const QueryPtr& rows, const Field& start) const {
    const Strings history = history_columns(contract_);
    const Field clock = has(kTime) ? *std::ranges::find(fields_, kTime, &Field::name)
                                   : Field{kSeen, Type("TIMESTAMP")};
    sql::Query query = *sql::select(
        concatenated(
            key_columns(contract_),
            {aliased(sql::cast(as_time(name(history[kEffectiveTo]), start.type), clock.type),
                     clock.name),
             aliased(sql::boolean(true), kDeletes)}),
        sql::subquery(rows));
    query.qualify = formula("NOT CAST(#1 AS BOOLEAN) AND #2 IS DISTINCT FROM #3",
                            {name(history[kCurrentFlag]), name(history[kEffectiveTo]),
                             sql::over(sql::call("lead", {name(start.name)}),
                                       {key_columns(contract_), {{name(start.name)}}})});
    return sql::share(std::move(query));
  }

  QueryPtr without_repeats(const Observations& observations) const {
    sql::Query query = *sql::select({sql::star()}, observations.rows);
    if (!observations.carried(kTime)) return sql::share(std::move(query));
    const Strings incidental =
        concatenated(lineage_columns(contract_), {kArrival, kFile, kLine, kSeen});
    const sql::WindowSpec window{
        names_of(filtered(observations.fields,
                          [&](const Field& field) { return !find_name(incidental, field.name); })),
        {{name(kArrival)}}};
    query.qualify = comes_first(window);
    return sql::share(std::move(query));
  }

  /// Deletes for the keys that a snapshot no longer has.
  QueryPtr missing_keys(const QueryPtr& earlier) const {
    const Value& deletion = contract_["materialization"]["deletion"];
    const Observations before = stored(union_by_name(earlier, no_rows_of(batch_.observations)));
    sql::Query latest = *sql::select({sql::star()}, before.rows);
    latest.qualify = comes_first(latest_of_key(contract_, before));
    const auto has_match = [](const Strings& columns, const QueryPtr& rows) {
      return has_row(sql::subquery(rows, "_new"), have_same(columns, "_live", "_new"));
    };
    const sql::TablePtr live = sql::subquery(sql::share(latest), "_live");
    const ExprPtr is_live = sql::all_of(
        {before.carried(kDeletes) ? sql::negation(holds(name(kDeletes))) : sql::boolean(true),
         deletion["scope"] ? has_match(deletion["scope"].texts(), batch_.rows)
                           : sql::boolean(true)});
    const ExprPtr is_missing =
        sql::all_of({is_live, sql::negation(has_match(contract_.primary_key, batch_.keys))});
    const auto count = [](const sql::TablePtr& rows, const ExprPtr& condition) {
      return sql::share(
          sql::Expr{.kind = sql::ExprKind::Scalar,
                    .query = sql::select({sql::call("count_star")}, rows, condition)});
    };
    const std::vector<int64_t> counts = workspace_.counts(sql::select(
        {aliased(count(live, is_missing), "missing"), aliased(count(live, is_live), "live"),
         aliased(count(sql::subquery(batch_.keys), has_no_key(contract_)), "keyless")}));
    const int64_t missing = counts.at(0);
    if (missing > 0 && counts.at(2) > 0)
      throw Error(ErrorKind::Gate,
                  fmt::format("the snapshot seems to lack {}, but has {} whose key cannot be read",
                              counted(missing, "key"), counted(counts[2], "row")),
                  "The target is as it was. Mend or remove those rows.");
    if (const int64_t all = counts.at(1);
        static_cast<double>(missing) > max_delete_ratio(contract_) * static_cast<double>(all))
      throw Error(
          ErrorKind::Gate,
          fmt::format("the snapshot lacks {} of {}, which is more than max_delete_ratio allows",
                      missing, counted(all, "key")),
          "The target is as it was. Check that the snapshot is whole, or raise the ratio.");
    Exprs items = concatenated(key_columns(contract_),
                               {aliased(sql::boolean(true), kDeletes),
                                aliased(sql::integer(to_micros(batch_.time)), kArrival),
                                aliased(sql::timestamp(batch_.time), kSeen)});
    for (const char* column : {kTime, kSequence})
      append(items, before.carried(column) ? Exprs{name(column)} : Exprs());
    return sql::select(items, live, is_missing);
  }

  Workspace& workspace_;
  const Contract& contract_;
  const KeyedTarget& target_;
  const Batch& batch_;
  Fields fields_;
};

}  // namespace

QueryPtr matching(sql::JoinKind kind, const QueryPtr& rows, const QueryPtr& others,
                  const Strings& columns) {
  return sql::select({sql::star()},
                     sql::joined(kind, sql::subquery(rows, "_own"), sql::subquery(others, "_other"),
                                 have_same(columns, "_own", "_other")));
}

ExprPtr is_real_member(const Contract& contract, const Fields& fields) {
  const Value* member = unknown_member_of(contract);
  if (!member) return nullptr;
  const auto is_placeholder = [&](const std::string& column) {
    const ExprPtr text = sql::cast(name(column), Type("VARCHAR"));
    const Strings spellings{(*member)["surrogate_key_value"].text("-1"),
                            (*member)["default_values"].member(column).text("Unknown")};
    return sql::any_of({sql::in_list(text, mapped(spellings, sql::string)), sql::is_null(text),
                        sql::equal(sql::try_cast(text, Type("DOUBLE")), sql::integer(-1))});
  };
  if (std::ranges::count(fields, surrogate_key_of(contract), &Field::name) == 0)
    return sql::negation(holds(sql::all_of(mapped(contract.primary_key, is_placeholder))));
  return sql::negation(holds(sql::in_list(
      sql::cast(name(surrogate_key_of(contract)), Type("VARCHAR")),
      {sql::string((*member)["surrogate_key_value"].text("-1")), sql::string("Unknown")})));
}

bool needs_observations(const Contract& contract, const Fields& batch) {
  return contract.strategy == Strategy::Scd2 || has_column(batch, kTime) ||
         has_column(batch, kSequence) || has_column(batch, kDeletes) ||
         contract["materialization"]["deletion"];
}

KeyedRows keyed_rows(Workspace& workspace, const Contract& contract, const KeyedTarget& target,
                     const Batch& batch) {
  return KeyedMerge(workspace, contract, target, batch).run();
}

}  // namespace ingot::contract
