#include "contract/rules/validation.h"

#include <utility>

#include "base/ranges.h"
#include "contract/model/hook.h"
#include "contract/rules/dataset_rules.h"
#include "contract/rules/row_rules.h"
#include "contract/rules/schema.h"
#include "contract/rules/unchanged_values.h"
#include "contract/rules/unpacking.h"

namespace ingot::contract {
namespace {

using namespace carried;

/// Puts a contract's steps and rules in order, and applies them to a Flow.
class Validator {
 public:
  Validator(const Contract& contract, const Input& input, const Describe& describe)
      : contract_(contract),
        input_(input),
        flow_(contract, describe),
        steps_(transformations_of(contract)) {}

  Validated run() {
    unpack(flow_, input_);
    merge_former_names(flow_);
    if (shows_latest_load(contract_) && input_.has_several_files && !input_.is_untracked)
      exclude_earlier_loads();
    if (input_.prefilter) input_.prefilter(flow_);
    has_superseded_ = !supersedes();
    run_hook_at(HookPlace::BeforeValidation);
    apply(Phase::Pre);
    supersede();
    const Drift drift = apply_schema(flow_);
    note_change_columns();
    std::vector<RowRule> early;
    std::vector<RowRule> late;
    for (const auto& rule : row_rules_of(contract_))
      (phase_of(rule) == Phase::Pre ? early : late).push_back(rule);
    apply_rules(flow_, early);
    flow_.reject();
    if (contains(mapped(steps_, std::mem_fn(&Transformation::phase)), Phase::Post))
      release_corrected();
    const Strings consumed =
        regroups() ? mapped(flow_.columns(), std::mem_fn(&Field::name)) : Strings();
    apply(Phase::Post);
    add_missing_fields(flow_, consumed);
    apply_rules(flow_, late);
    run_hook_at(HookPlace::Last);
    if (contract_.is_keyed()) check_change_columns();
    flow_.reject();
    release_corrected();
    if (on_dataset_failure(contract_) == OnFailure::Quarantine) reject_failing_groups(flow_);
    if (contract_.is_keyed()) note_unchanged_values(flow_, input_);
    return finish(drift);
  }

 private:
  void apply(Phase phase) {
    for (const auto& step : filtered(
             steps_, [&](const Transformation& candidate) { return candidate.phase == phase; })) {
      const bool drops_rows =
          step.is("filter deduplicate deduplicate_by_latest sql explode join pivot unpivot rollup");
      if (drops_rows && has_keys()) supersede();
      step.spec.blame([&] {
        const Fields before = flow_.columns();
        step.apply(flow_, step.spec);
        if (phase == Phase::Post && step.is_cleansing)
          flow_.cast(filtered(contract_.fields, [&](const ModelField& field) {
            return flow_.find(field.name) && !contains(before, *flow_.find(field.name));
          }));
      });
    }
  }

  void run_hook_at(HookPlace place) {
    if (place != place_of_hook(contract_)) return;
    if (has_keys()) supersede();
    if (place == HookPlace::Last) {
      flow_.reject();
      release_corrected();
    }
    const Fields given = place == HookPlace::Last ? final_columns(flow_) : flow_.columns();
    contract_["external_logic"].blame([&] {
      flow_.reshape(sql::select({sql::star()}, input_.hook(flow_.whole(flow_.good_rows(given)))));
    });
    flow_.has_own_columns = place == HookPlace::Last;
  }

  // Whether later files replace earlier files' rows by key. A step that deduplicates by the key
  // decides that itself.
  bool supersedes() const {
    // The rows that a hook returns no longer say which file they came from.
    if (contract_.is_keyed() && contract_["external_logic"])
      return !time_field(contract_) && !sequence_field(contract_);
    return contract_.strategy == Strategy::None && !contract_.primary_key.empty() &&
           input_.has_several_files && !contract_.key_order;
  }

  Exprs typed_keys() const {
    return mapped(contract_.primary_key, [&](const std::string& key) {
      return flow_.typed(flow_.column(Value::word(key, contract_["primary_key"].offset)));
    });
  }

  // A later file's row replaces an earlier file's with the same key. Does nothing if only a later
  // step makes the key.
  void supersede() {
    if (std::exchange(has_superseded_, true) || !has_keys()) return;
    sql::WindowSpec window{typed_keys(), latest_first()};
    window.order.pop_back();
    flow_.exclude_rows(sql::all_of(concatenated(mapped(window.partition, sql::is_not_null),
                                                {sql::infix(sql::over(sql::call("rank"), window),
                                                            ">", sql::integer(1))})),
                       RowStatus::Deduplicated);
  }

  /// A partition key that lets a window see rejected rows beside the good ones.
  static ExprPtr is_good_or_rejected() {
    return sql::any_of({has_status(RowStatus::Good), has_status(RowStatus::Quarantined)});
  }

  void exclude_earlier_loads() {
    const ExprPtr latest =
        sql::over(sql::call("max", {sql::name(kArrival)}), {{is_good_or_rejected()}});
    flow_.set({{kRowStatus,
                sql::case_when({sql::infix(sql::name(kArrival), "<", latest),
                                status_number(RowStatus::Filtered), sql::name(kRowStatus)})}});
  }

  // A rejected row leaves the quarantine when a later file has a row with the same key, and with
  // the same change time if the rejected row has one.
  void release_corrected() {
    const bool keeps_rows = contract_.is_keyed() || contract_.strategy == Strategy::Append;
    if (!keeps_rows || !input_.has_several_files || contract_.primary_key.empty() || !has_keys())
      return;
    const Exprs keys = typed_keys();
    const auto has_later_file = [&](const Exprs& more) {
      sql::WindowSpec window{concatenated(concatenated(keys, more), {is_good_or_rejected()}),
                             latest_first()};
      window.order.pop_back();
      return sql::infix(sql::over(sql::call("rank"), window), ">", sql::integer(1));
    };
    Exprs moment;
    for (const char* column : {kTime, kSequence})
      append(moment, flow_.find_carried(column) ? Exprs{sql::name(column)} : Exprs());
    Exprs corrections{has_later_file(moment)};
    if (flow_.find_carried(kTime))
      corrections.push_back(sql::all_of({sql::is_null(sql::name(kTime)), has_later_file({})}));
    const ExprPtr is_released =
        sql::all_of(concatenated(mapped(keys, sql::is_not_null),
                                 {has_status(RowStatus::Quarantined), sql::any_of(corrections)}));
    flow_.set({{kRowStatus, sql::case_when({is_released, status_number(RowStatus::Deduplicated),
                                            sql::name(kRowStatus)})}});
  }

  bool regroups() const {
    return std::ranges::any_of(steps_, [](const Transformation& step) {
      return step.phase == Phase::Post && step.is("pivot unpivot rollup");
    });
  }

  bool has_keys() const {
    return std::ranges::all_of(contract_.primary_key,
                               [&](const std::string& key) { return flow_.find(key); });
  }

  Phase phase_of(const RowRule& rule) const {
    const Strings later = made_later(contract_);
    const bool has_sql = std::ranges::any_of(steps_, [](const Transformation& step) {
      return step.phase == Phase::Post && step.is("sql pivot rollup");
    });
    // A column that a later step only rewrites is validated as it arrives.
    const auto is_late = [&](const std::string& name) {
      return !flow_.find(name) && (has_sql || find_name(later, name));
    };
    return rule.phase.value_or(
        std::ranges::any_of(rule.columns, is_late) && (!has_sql || !binds(rule)) ? Phase::Post
                                                                                 : Phase::Pre);
  }

  bool binds(const RowRule& rule) const {
    try {
      return flow_.binds(sql::select({rule.condition(flow_)}, flow_.rows()));
    } catch (const Error&) {
      return false;
    }
  }

  // Copies the change columns into carried ones. Runs twice, as later steps may drop or create
  // them.
  void note_change_columns() {
    if (!contract_.is_keyed()) return;
    Assignments values;
    const Value& time = time_field(contract_);
    const Field* column = flow_.find(time || contract_.strategy != Strategy::Scd2
                                         ? time.text()
                                         : history_columns(contract_)[kEffectiveFrom]);
    if (column && !flow_.find_carried(kTime))
      values.emplace_back(kTime, column->type.is_number() && contract_.strategy == Strategy::Merge
                                     ? value_of(*column)
                                     : as_time(value_of(*column), column->type));
    column = flow_.find(sequence_field(contract_).text());
    if (column && !flow_.find_carried(kSequence)) values.emplace_back(kSequence, value_of(*column));
    if (!flow_.delete_values.empty() && flow_.find(contract_["source"]["cdc_op_field"].text()) &&
        !flow_.find_carried(kDeletes))
      values.emplace_back(kDeletes, flow_.deletes());
    flow_.set(values);
  }

  void check_change_columns() {
    note_change_columns();
    for (const auto& [name, field] : {std::pair(kTime, &time_field(contract_)),
                                      {kSequence, &sequence_field(contract_)},
                                      {kDeletes, &contract_["source"]["cdc_op_field"]}}) {
      if (*field && !flow_.find_carried(name)) flow_.column(*field);
    }
    const std::string time = time_field(contract_).text(
        history_columns(contract_).empty() ? "" : history_columns(contract_)[kEffectiveFrom]);
    if (flow_.find_carried(kTime))
      flow_.check(
          {{{time + "_is_change_time",
             rule_failed(time + "_is_change_time", '"' + time + "\" is a time"), "completeness"},
            sql::is_not_null(sql::name(kTime))}});
    const bool has_order = flow_.find_carried(kTime) || flow_.find_carried(kSequence) ||
                           (contract_["source"]["cdc_op_field"] && input_.has_order) ||
                           contract_["materialization"]["merge_dedup_guard"].flag(false) ||
                           contract_.scd2()["merge_dedup_guard"].flag(false);
    if (has_order) return;
    flow_.reject();
    const sql::WindowSpec batch{
        concatenated(typed_keys(), {sql::name(kArrival), sql::name(kFile)})};
    const ExprPtr content = sql::approximate_call("hash", names_of(flow_.columns()));
    const std::string name = join(contract_.primary_key, "_") + "_unique_in_batch";
    flow_.check(
        {{{name,
           rule_failed(
               name,
               "the batch has differing rows for this key, and nothing says which is the latest"),
           "uniqueness"},
          sql::equal(sql::over(sql::call("min", {content}), batch),
                     sql::over(sql::call("max", {content}), batch))}});
  }

  Validated finish(const Drift& drift) const {
    Validated validated{
        nullptr,       final_columns(flow_), {}, flow_.checks, {}, flow_.is_reshaped, drift.missing,
        drift.unknown, flow_.delete_values};
    Exprs items = names_of(validated.columns);
    for (const auto& field : flow_.carried_columns()) {
      if (field.name.starts_with(kWas))
        validated.originals.push_back(
            {field.name.substr(std::string_view(kWas).size()), field.type});
      const bool tells_of_change =
          contract_.is_keyed() &&
          contains(Strings{kTime, kSequence, kDeletes, kTruncates, kUnchanged}, field.name);
      if (tells_of_change) validated.change_columns.push_back(field);
      if (field.name.starts_with(kWas) || tells_of_change ||
          contains(Strings{kRowStatus, kFailed, kReasons, kArrival, kFile, kLine, kText},
                   field.name))
        items.push_back(sql::name(field.name));
    }
    validated.query = flow_.whole(sql::select(items, flow_.rows()));
    return validated;
  }

  const Contract& contract_;
  const Input& input_;
  Flow flow_;
  std::vector<Transformation> steps_;
  bool has_superseded_ = false;
};

}  // namespace

Validated validate(const Contract& contract, const Input& input, const Describe& describe) {
  return Validator(contract, input, describe).run();
}

bool shows_latest_load(const Contract& contract) {
  return contract.strategy == Strategy::Overwrite &&
         contract["source"]["load_mode"].text() == "incremental";
}

Strings history_columns(const Contract& contract) {
  if (contract.strategy != Strategy::Scd2) return {};
  const Value& scd2 = contract.scd2();
  return {scd2["surrogate_key"].text("_sk"),
          scd2["effective_from_field effective_from"].text("effective_from"),
          scd2["effective_to_field effective_to"].text("effective_to"),
          scd2["current_flag_field current_flag"].text("is_current"),
          scd2["version_column"].text("_version"),
          scd2["change_reason_column"].text("_change_reason")};
}

}  // namespace ingot::contract
