#include "contract/run/keyed_write.h"

#include "base/ranges.h"
#include "contract/materialize/completing.h"
#include "contract/materialize/surrogate_keys.h"
#include "contract/rules/outputs.h"
#include "contract/rules/row_rules.h"
#include "contract/steps/steps.h"

namespace ingot::contract {
namespace {

namespace fs = std::filesystem;
using namespace carried;
using Keep = FileTarget::Keep;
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

/// A semi or an anti join.
QueryPtr matching(sql::JoinKind kind, const QueryPtr& rows, const QueryPtr& others,
                  const Strings& columns) {
  const Exprs same = mapped(columns, [](const std::string& column) {
    return sql::same(name("_own", column), name("_other", column));
  });
  return sql::select({sql::star()},
                     sql::joined(kind, sql::subquery(rows, "_own"), sql::subquery(others, "_other"),
                                 sql::all_of(same)));
}

/// One merge or scd2 into files.
class KeyedWrite {
 public:
  KeyedWrite(storage::Transaction& transaction, const Contract& contract, const FileTarget& target,
             const Batch& batch)
      : transaction_(transaction),
        contract_(contract),
        target_(target),
        batch_(batch),
        fields_(describe(batch.observations)),
        state_{target.path.parent_path() /
               ("." + target.path.filename().string() + ".observations")} {}

  // The observations are published first. If the run dies before the target is, the next run
  // derives the target from them.
  void run(AtomicWrite& atomic_write) const {
    const exchange::TaskResult existing = target_.read(transaction_);
    const QueryPtr earlier = existing.rows ? earlier_observations(existing.rows) : nullptr;
    QueryPtr all =
        earlier ? lossless_union(transaction_, with_numbers_marked(earlier), batch_.observations)
                : batch_.observations;
    if (earlier && contract_["materialization"]["deletion"])
      all = union_by_name(all, missing_keys(earlier));
    const Observations observations = stored(all);
    if (keeps_state())
      state_.write(transaction_, atomic_write,
                   is_merge() ? deciding_observations(contract_, observations)
                              : without_repeats(observations),
                   Keep::Nothing);
    sql::Query rows = *sql::select(
        {sql::star()}, sql::subquery(with_keys_of(existing.rows, derived(observations))));
    for (const auto& column : key_columns(contract_)) rows.order.push_back({column});
    if (!is_merge()) rows.order.push_back({name(history_columns(contract_)[kVersionNumber])});
    target_.write(transaction_, atomic_write, sql::share(std::move(rows)), Keep::Nothing,
                  existing.cursor);
  }

 private:
  bool is_merge() const { return contract_.strategy == Strategy::Merge; }

  QueryPtr derived(const Observations& observations) const {
    return (is_merge() ? merged : scd2_history)(contract_, completed(contract_, observations));
  }

  QueryPtr with_keys_of(const QueryPtr& existing, const QueryPtr& rows) const {
    const QueryPtr outdated =
        existing ? outdated_keys(contract_, describe(rows), existing, describe(existing)) : nullptr;
    return outdated ? with_stored_keys(contract_, rows, sql::subquery(outdated, "_outdated"))
                    : rows;
  }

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
    if (!keeps_state() || !fs::exists(state_.path)) return shown;
    QueryPtr kept = typed_as_batch(state_.existing_rows(transaction_));
    const plan::Relation changed = keys_changed_by_others(shown, kept);
    if (changed.rows == 0) return kept;
    const auto among_changed = [&](sql::JoinKind kind, const QueryPtr& rows) {
      return matching(kind, rows, sql::select({sql::star()}, sql::table(changed.name)),
                      contract_.primary_key);
    };
    return lossless_union(transaction_, among_changed(sql::JoinKind::Anti, kept),
                          among_changed(sql::JoinKind::Semi, shown));
  }

  /// The keys with a target row that no observation explains, and live keys that the target has
  /// lost.
  plan::Relation keys_changed_by_others(const QueryPtr& shown, const QueryPtr& kept) const {
    const Strings keys = contract_.primary_key;
    const bool has_keys = std::ranges::all_of(keys, [&](const std::string& key) {
      return has_column(describe(shown), key) && has_column(describe(kept), key);
    });
    // A spreadsheet-safe CSV file alters some values, so they cannot be compared.
    if (!has_keys || target_.is_spreadsheet_safe) return {};
    const QueryPtr both = union_by_name(with_side(shown, kTarget), with_side(kept, kState));
    const Observations all = stored(union_by_name(both, no_rows_of(batch_.observations)));
    const auto side = [&](const char* which) {
      return sql::select({sql::star()}, all.rows, sql::equal(name(kSide), sql::string(which)));
    };
    const Observations own =
        completed(contract_, {sql::subquery(side(kState)), all.fields, all.order});
    Strings compared = keys;
    for (const auto& column : target_.format == FileFormat::Csv ? Fields() : describe(shown)) {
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
    return transaction_.store(sql::union_all(
        {keys_in(matching(sql::JoinKind::Anti, live(*side(kTarget)), live(observed), compared)),
         keys_in(matching(sql::JoinKind::Anti, live(latest), side(kTarget), keys))}));
  }

  Fields describe(const QueryPtr& query) const { return transaction_.connection().describe(query); }

  Observations stored(const QueryPtr& rows) const {
    return {sql::table(transaction_.store(rows).name), describe(rows), order_across_runs()};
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

  // Whether observations are stored beside the target. A plain merge needs only the target.
  bool keeps_state() const {
    return contract_.strategy == Strategy::Scd2 || has(kTime) || has(kSequence) || has(kDeletes) ||
           contract_["materialization"]["deletion"] || target_.is_spreadsheet_safe;
  }

  // A value that no longer fits its declared type is an error. A type that was only inferred from
  // the batch says nothing about earlier rows.
  QueryPtr typed_as_batch(const QueryPtr& rows) const {
    const Fields texts =
        filtered(describe(rows), [](const Field& field) { return field.type.is_text(); });
    return losslessly_cast(transaction_, rows, filtered(fields_, [&](const Field& field) {
                             return has_column(texts, field.name) &&
                                    (contract_.field(field.name) ||
                                     field.name.starts_with(kPrefix) || field.type.is_nested());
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
      throw invalid(fmt::format("{} has no column {}, so it is no history", target_.path.string(),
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
    const QueryPtr observed = sql::select(items, sql::subquery(rows), is_real_member(fields));
    return history.empty() ? observed : union_by_name(observed, deletions_in(rows, *time));
  }

  ExprPtr is_real_member(const Fields& fields) const {
    const Value* member = unknown_member_of(contract_);
    if (!member) return nullptr;
    const bool has_key = std::ranges::count(fields, surrogate_key_of(contract_), &Field::name) > 0;
    const ExprPtr text = sql::cast(
        name(has_key ? surrogate_key_of(contract_) : contract_.primary_key[0]), Type("VARCHAR"));
    return sql::negation(holds(sql::in_list(
        text, {sql::string((*member)["surrogate_key_value"].text("-1")), sql::string("Unknown")})));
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
    deletion["strategy"].choice("snapshot_reconcile");
    const Observations before = stored(union_by_name(earlier, no_rows_of(batch_.observations)));
    sql::Query latest = *sql::select({sql::star()}, before.rows);
    latest.qualify = comes_first(latest_of_key(contract_, before));
    const auto has_match = [](const Strings& columns, const QueryPtr& rows) {
      const Exprs equal = mapped(columns, [](const std::string& column) {
        return sql::same(name("_live", column), name("_new", column));
      });
      return has_row(sql::subquery(rows, "_new"), sql::all_of(equal));
    };
    const sql::TablePtr live = sql::subquery(sql::share(latest), "_live");
    const ExprPtr is_live = sql::all_of(
        {before.carried(kDeletes) ? sql::negation(holds(name(kDeletes))) : sql::boolean(true),
         deletion["scope"] ? has_match(deletion["scope"].texts(), batch_.rows)
                           : sql::boolean(true)});
    const ExprPtr is_missing =
        sql::all_of({is_live, sql::negation(has_match(contract_.primary_key, batch_.keys))});
    const auto count = [&](const ExprPtr& condition) {
      return transaction_.run(sql::select({sql::call("count_star")}, live, condition)).count();
    };
    const int64_t missing = count(is_missing);
    if (const int64_t all = count(is_live);
        static_cast<double>(missing) >
        (deletion["max_delete_ratio"] ? deletion["max_delete_ratio"].number() : 0.2) *
            static_cast<double>(all))
      throw Error(
          ErrorKind::Gate,
          fmt::format("the snapshot lacks {} of {}, which is more than max_delete_ratio allows",
                      missing, counted(all, "key")),
          "The target is as it was. Check that the snapshot is whole, or raise the ratio.");
    Exprs items = concatenated(key_columns(contract_),
                               {aliased(sql::boolean(true), kDeletes),
                                aliased(sql::integer(to_micros(transaction_.time())), kArrival),
                                aliased(sql::timestamp(transaction_.time()), kSeen)});
    for (const char* column : {kTime, kSequence})
      append(items, before.carried(column) ? Exprs{name(column)} : Exprs());
    return sql::select(items, live, is_missing);
  }

  storage::Transaction& transaction_;
  const Contract& contract_;
  const FileTarget& target_;
  const Batch& batch_;
  Fields fields_;
  FileTarget state_;
};

}  // namespace

void write_keyed(storage::Transaction& transaction, AtomicWrite& atomic_write,
                 const Contract& contract, const FileTarget& target, const Batch& batch) {
  KeyedWrite(transaction, contract, target, batch).run(atomic_write);
}

}  // namespace ingot::contract
