#include "contract/run/report.h"

#include <cmath>

#include "base/ranges.h"
#include "contract/model/hook.h"
#include "contract/steps/masking.h"
#include "contract/steps/steps.h"

namespace ingot::contract {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson counts_json(const Verdict& counts) {
  const int64_t total = counts.good + counts.quarantined;
  return {{"source", counts.read},
          {"total", total},
          {"good", counts.good},
          {"quarantined", counts.quarantined},
          {"quarantine_ratio",
           total == 0 ? 0.0 : static_cast<double>(counts.quarantined) / static_cast<double>(total)},
          {"pre_transform_dropped", counts.filtered + counts.deduplicated},
          {"filtered", counts.filtered},
          {"deduplicated", counts.deduplicated},
          {"added", counts.added}};
}

OrderedJson number_json(const duck::Cell& value) {
  const double number = value ? std::strtod(value->c_str(), nullptr) : NAN;
  return !std::isfinite(number) ? OrderedJson()
         : number == std::trunc(number) && std::abs(number) < 1e15
             ? OrderedJson(static_cast<int64_t>(number))
             : OrderedJson(number);
}

// The steps run as one query, so only the whole run has a time, and only its ends have counts.
OrderedJson steps_json(const Contract& contract, const Report& report) {
  OrderedJson steps = OrderedJson::array();
  if (report.verdicts.empty()) return steps;
  const Verdict& counts = report.verdicts[0];
  const auto add = [&](const std::string& name, const OrderedJson& details) -> OrderedJson& {
    return steps.emplace_back(OrderedJson{{"step", name},
                                          {"input_rows", nullptr},
                                          {"output_rows", nullptr},
                                          {"status", "ok"},
                                          {"details", details}});
  };
  const auto add_phase = [&](Phase phase, HookPlace place) {
    const bool has_hook = place_of_hook(contract) == place;
    if (has_hook && phase == Phase::Pre) add("external_logic", OrderedJson::object());
    for (const auto& step : filtered(transformations_of(contract),
                                     [&](const Transformation& own) { return own.phase == phase; }))
      add(step.spec.key,
          {{"phase", phase == Phase::Pre ? "pre" : "post"}, {"settings", to_json(step.spec)}});
    if (has_hook && phase == Phase::Post) add("external_logic", OrderedJson::object());
  };
  const auto add_rules = [&](const char* kind) -> OrderedJson& {
    const auto failed = filtered(report.verdicts, [&](const Verdict& verdict) {
      return verdict.kind == kind && !verdict.passed;
    });
    OrderedJson& step = add(kind + std::string("_rules"),
                            {{"failed", mapped(failed, std::mem_fn(&Verdict::rule))}});
    if (!failed.empty())
      step["status"] = std::ranges::any_of(failed, &Verdict::stops) ? "error" : "warning";
    return step;
  };
  add("load_source", OrderedJson::object())["output_rows"] = counts.read;
  add_phase(Phase::Pre, HookPlace::BeforeValidation);
  if (!contract.fields.empty()) add("schema", OrderedJson::object());
  add_rules("row")["details"]["quarantined"] = counts.quarantined;
  add_phase(Phase::Post, HookPlace::Last);
  add_rules("dataset").update({{"input_rows", counts.good}, {"output_rows", counts.good}});
  if (const auto masked = filtered(contract.fields, is_masked); !masked.empty())
    add("masking", {{"fields", mapped(masked, std::mem_fn(&ModelField::name))}});
  if (report.request.materializes && !report.stop)
    add("materialize", OrderedJson::object())["input_rows"] = counts.good;
  return steps;
}

}  // namespace

void Report::take_verdicts(const std::vector<duck::Row>& rows) {
  verdicts = mapped(rows, [](const duck::Row& row) { return Verdict(row); });
  std::ranges::stable_partition(
      verdicts, [](const Verdict& verdict) { return verdict.kind == "reconciliation"; });
  const Strings causes =
      mapped(filtered(verdicts, std::mem_fn(&Verdict::stops)), std::mem_fn(&Verdict::message));
  if (!causes.empty())
    stop = Error(ErrorKind::Gate, join(causes, "; "),
                 "No good row was written. Mend the rows or the rule, and run again.");
}

OrderedJson report_of_empty_run(const Contract& contract, const std::string& source,
                                Report& report) {
  const Value& behavior = contract["source"]["empty_behavior"];
  if (behavior.choice("skip fail") == "fail")
    throw behavior.error("there is nothing new to read at " + source);
  report.notices.push_back("there is nothing new to read at " + source);
  return report_json(contract, report, {}, "");
}

void log_run(const RunLog& log, nlohmann::ordered_json json,
             const std::map<std::string, std::string>& processed, Time now, Report& report) {
  json["timestamp"] = format_time(now);
  if (!processed.empty()) json["files"] = processed;
  log.add(json);
  report.json = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

OrderedJson report_json(const Contract& contract, const Report& report, const Validated& validated,
                        const std::string& run_id) {
  OrderedJson json{{"run_id", run_id},
                   {"contract", contract["info"]["title"].text(contract.file)},
                   {"table", join(contract.table(), ".")},
                   {"environment", contract.environment},
                   {"target", written_target(contract)},
                   {"status", report.stop               ? "stopped"
                              : report.verdicts.empty() ? "no_new_data"
                                                        : "succeeded"},
                   {"counts", counts_json(report.verdicts.empty() ? Verdict(duck::Row(15))
                                                                  : report.verdicts[0])},
                   {"row_rule_failures", OrderedJson::array()},
                   {"dataset_rules", OrderedJson::array()},
                   {"schema_drift",
                    {{"missing_fields", validated.missing_fields},
                     {"unknown_fields", validated.unknown_fields}}},
                   {"steps", steps_json(contract, report)}};
  for (const auto& verdict : report.verdicts) {
    if (verdict.kind == "row" && !verdict.passed)
      json["row_rule_failures"].push_back({{"name", verdict.rule},
                                           {"message", verdict.message},
                                           {"count", verdict.failed_rows},
                                           {"category", verdict.category},
                                           {"severity", verdict.severity}});
    if (verdict.kind == "dataset")
      json["dataset_rules"].push_back({{"name", verdict.rule},
                                       {"value", number_json(verdict.value)},
                                       {"passed", verdict.passed},
                                       {"severity", verdict.severity}});
  }
  return json;
}

}  // namespace ingot::contract
