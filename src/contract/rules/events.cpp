#include "contract/rules/events.h"

#include "base/ranges.h"
#include "contract/rules/row_rules.h"
#include "contract/rules/unchanged_values.h"
#include "duck/functions/debezium.h"

namespace ingot::contract {
namespace {

using namespace carried;

const Value& operation_field(const Contract& contract) {
  return contract["source"]["cdc_op_field"];
}

/// Locates the parts of an event, which are in top-level columns, in a column `payload`, or in
/// either.
class Envelope {
 public:
  explicit Envelope(const Flow& flow) : columns_(flow) {
    const Field* payload = flow.find("payload");
    const bool has_operation = flow.find(operation_field(flow.contract).text()) != nullptr;
    const auto is_object = [&](const char* name) {
      return flow.find(name) && flow.find(name)->type.is_json();
    };
    // A truncate has neither `before` nor `after`.
    const bool lacks_key = std::ranges::any_of(
        flow.contract.primary_key, [&](const std::string& key) { return !flow.find(key); });
    is_bare_ = (flow.find("after") && flow.find("before")) ||
               (has_operation && lacks_key &&
                (is_object("after") || is_object("before") || is_object("source")));
    is_wrapped_ = payload && payload->type.is_json() && (is_bare_ || !has_operation);
  }

  bool exists() const { return is_bare_ || is_wrapped_; }

  ExprPtr text(const Strings& path) const { return part("json_extract_string", path); }
  ExprPtr text_in_row(const std::string& column) const {
    return in_row("json_extract_string", column);
  }
  ExprPtr json_in_row(const std::string& column) const {
    return sql::cast(in_row("json_extract", column), Type("VARCHAR"));
  }
  ExprPtr row() const { return sql::call("coalesce", {text({"after"}), text({"before"})}); }

  /// The event's schema block; empty text if there is none.
  ExprPtr schema() const {
    const Field* block = columns_.find("schema");
    return block ? formula("coalesce(CAST(#1 AS VARCHAR), '')",
                           {block->type.is_nested() ? as_text(value_of(*block), block->type)
                                                    : value_of(*block)})
                 : sql::string("");
  }

  // A tombstone is null, or a wrapper around null.
  ExprPtr is_tombstone() const {
    const ExprPtr is_null = holds(formula("trim(#1) = 'null'", {sql::name(kText)}));
    Exprs is_empty{sql::boolean(is_wrapped_), has_status(RowStatus::Good)};
    for (const auto& column : columns_.columns()) {
      if (!same_name(column.name, "schema"))
        is_empty.push_back(sql::is_null(as_text(value_of(column), column.type)));
    }
    return sql::any_of({is_null, sql::all_of(is_empty)});
  }

 private:
  ExprPtr part(const char* function, const Strings& path) const {
    Exprs found;
    if (const Field* top = is_bare_ ? columns_.find(path[0]) : nullptr)
      found.push_back(path.size() == 1 ? as_text(value_of(*top), top->type)
                                       : member_of(*top, {path.begin() + 1, path.end()}, function));
    if (is_wrapped_) found.push_back(member_of(*columns_.find("payload"), path, function));
    return found.empty()       ? sql::cast(sql::null(), Type("VARCHAR"))
           : found.size() == 1 ? found[0]
                               : sql::call("coalesce", found);
  }

  // A delete has its row under `before`.
  ExprPtr in_row(const char* function, const std::string& column) const {
    return sql::case_when({sql::is_not_null(text({"after"})), part(function, {"after", column}),
                           part(function, {"before", column})});
  }

  /// The flow before the events were opened.
  Flow columns_;
  bool is_bare_ = false;
  bool is_wrapped_ = false;
};

/// Replaces an envelope's columns with the model's fields, taken from the event's row.
class EventReader {
 public:
  EventReader(Flow& flow, const Input& input, const Envelope& envelope)
      : flow_(flow),
        contract_(flow.contract),
        input_(input),
        envelope_(envelope),
        own_{operation_field(contract_).text(), time_field(contract_).text(),
             sequence_field(contract_).text()},
        decimals_(contract_["source"]["options"]["decimal_handling_mode"]) {
    decimals_.choice("precise string double");
  }

  void run() {
    const Strings names = concatenated(mapped(contract_.fields, std::mem_fn(&ModelField::name)),
                                       filtered(own_, [&](const std::string& name) {
                                         return !name.empty() && !contract_.field(name);
                                       }));
    const ExprPtr is_no_change = sql::any_of({envelope_.is_tombstone(), has_operation("m")});
    flow_.set({{kRowStatus, sql::case_when({is_no_change, status_number(RowStatus::Filtered),
                                            sql::name(kRowStatus)})}});
    check_columns(concatenated(names, mapped(filtered(contract_.fields,
                                                      [](const ModelField& field) {
                                                        return !field.former_name().empty();
                                                      }),
                                             std::mem_fn(&ModelField::former_name))));
    check_decimals();
    if (contract_.is_keyed()) flow_.set({{kTruncates, has_operation("t")}});
    const Strings large = large_fields(contract_);
    note_placeholders(flow_, large,
                      [&](const std::string& name) { return envelope_.text_in_row(name); });
    flow_.keep(
        mapped(names, [&](const std::string& name) { return std::pair(name, value(name)); }));
    flow_.origins.clear();
    if (flow_.delete_values.empty()) flow_.delete_values = {"d"};
    if (contract_.is_keyed()) flow_.delete_values.emplace_back("t");
    fill_in_values(flow_, large);
  }

 private:
  ExprPtr has_operation(const char* letter) const {
    return holds(sql::equal(envelope_.text(split(own_[0], '.')), sql::string(letter)));
  }

  // Spark has no function to read the schema block, so there it is ignored.
  bool reads_schema() const { return input_.reads_schema_blocks; }

  ExprPtr in_row(const std::string& name, const Type& type) const {
    const bool has_usual_scale = type.is_decimal() && same_name(decimals_.text(), "precise");
    if (!reads_schema() && !has_usual_scale && type.name() != "BLOB")
      return envelope_.text_in_row(name);
    const int scale = type.digits().value_or(Digits()).scale;
    return sql::call(
        duck::kDebeziumValue,
        {envelope_.json_in_row(name), envelope_.schema(), sql::string(name),
         sql::string(type.name()), sql::string(has_usual_scale ? std::to_string(scale) : "")});
  }

  // Without a schema block, a date is in days since 1970, and a time is an epoch time.
  ExprPtr value(const std::string& name) const {
    const ModelField* field = contract_.field(name);
    const Type type = field ? field->type : Type();
    const Value& options = contract_["source"]["options"];
    const bool is_spelled_by_hand =
        options["date_formats"].member(name) || options["implied_decimals"].member(name);
    ExprPtr text = is_spelled_by_hand ? envelope_.text_in_row(name) : in_row(name, type);
    if (field && !field->former_name().empty())
      text = sql::call("coalesce", {text, in_row(field->former_name(), type)});
    if (find_name(own_, name))
      text = sql::call("coalesce", {envelope_.text(split(name, '.')), text});
    if (is_spelled_by_hand || (!type.is_date() && !type.is_timestamp())) return text;
    const ExprPtr time = type.is_date()
                             ? formula("try(DATE '1970-01-01' + TRY_CAST(#1 AS INTEGER))", {text})
                             : as_time(text, Type("BIGINT"));
    return formula("coalesce(CAST(#1 AS VARCHAR), #2)", {time, text});
  }

  // Only the model's columns are taken from an event, so any other would be dropped silently.
  void check_columns(const Strings& known) {
    const std::string policy = contract_.policy("unknown_fields");
    if (policy == "drop") return;
    flow_.check(
        {{{"unknown_fields", "Unknown fields present: the event has columns that the model lacks",
           "schema", policy == "quarantine" ? "error" : "warning"},
          formula(
              "coalesce(list_has_all(#1, json_keys(TRY_CAST(#2 AS JSON))), true)",
              {sql::call("list_value", mapped(known, sql::string)), envelope_.text({"after"})})}});
  }

  // "1234" is base64 for -2658824, and only a schema block or the contract can tell which is meant.
  // For a whole number, plain digits are by far the likelier reading.
  void check_decimals() {
    std::vector<std::pair<Check, ExprPtr>> tests;
    const ExprPtr is_undescribed =
        reads_schema() ? formula("NOT contains(#1, '\"after\"')", {envelope_.schema()})
                       : sql::boolean(true);
    for (const auto& field : contract_.fields) {
      const bool is_told =
          decimals_ && (field.type.is_decimal() || !same_name(decimals_.text(), "precise"));
      if (!field.type.is_number() || is_told) continue;
      const ExprPtr text = envelope_.text_in_row(field.name);
      const ExprPtr may_be_base64 = holds(formula(
          R"(#1 AND contains(#2, #3 || '":"' || #4) AND #4 <> 'Infinity' AND length(#4) % 4 = 0 AND regexp_matches(#4, '^[A-Za-z0-9+/]+=*$'))",
          {is_undescribed, envelope_.row(), sql::string('"' + field.name), text}));
      const ExprPtr is_whole = field.type.is_integer()
                                   ? holds(formula("regexp_matches(#1, '^[0-9]+$')", {text}))
                                   : sql::boolean(false);
      const std::string name = field.name + "_may_be_base64";
      Check check{name,
                  rule_failed(name,
                              "no schema block says how this number is encoded; set "
                              "source.options.decimal_handling_mode"),
                  "schema"};
      tests.emplace_back(check, sql::any_of({sql::negation(may_be_base64), is_whole}));
      check.severity = "warning";
      if (field.type.is_integer())
        tests.emplace_back(check, sql::negation(sql::all_of({may_be_base64, is_whole})));
    }
    flow_.check(tests);
  }

  Flow& flow_;
  const Contract& contract_;
  const Input& input_;
  const Envelope& envelope_;
  /// The names of the operation, time and sequence fields.
  Strings own_;
  const Value& decimals_;
};

// Debezium's ExtractNewRecordState unpacks an event, and leaves its placeholders in the row.
void open_flattened_events(Flow& flow) {
  if (!is_one_of(operation_field(flow.contract).text(), "__op __deleted")) return;
  const Strings large = filtered(large_fields(flow.contract), [&](const std::string& name) {
    return flow.find(name) && flow.find(name)->type.is_text();
  });
  note_placeholders(flow, large, [](const std::string& name) { return value_of(name); });
  fill_in_values(flow, large);
  const Value& decimals = flow.contract["source"]["options"]["decimal_handling_mode"];
  decimals.choice("precise string double");
  if (!same_name(decimals.text(), "precise")) return;
  for (const auto& field : flow.contract.fields) {
    const Field* column = flow.find(field.name);
    if (!field.type.is_decimal() || !column || !column->type.is_text()) continue;
    const ExprPtr json = formula("CAST(to_json(#1) AS VARCHAR)", {value_of(*column)});
    const std::string scale = std::to_string(field.type.digits().value_or(Digits()).scale);
    flow.set({{column->name, sql::call(duck::kDebeziumValue,
                                       {json, sql::string(""), sql::string(field.name),
                                        sql::string(field.type.name()), sql::string(scale)})}});
  }
}

// Rows that come back from Python have lost their carried columns.
void reopen_validated_events(Flow& flow) {
  const Field* operation = flow.find(operation_field(flow.contract).text());
  if (operation && contains(flow.delete_values, "t")) {
    Exprs is_truncate{sql::equal(as_text(value_of(*operation), operation->type), sql::string("t"))};
    for (const auto& key : flow.contract.primary_key)
      is_truncate.push_back(sql::is_null(value_of(key)));
    flow.set({{kTruncates, holds(sql::all_of(is_truncate))}});
  }
  const Field* unchanged = flow.find(kUnchangedInFrames);
  if (!unchanged) return;
  flow.set({{kUnchanged, sql::cast(value_of(*unchanged), Type("VARCHAR"))}});
  flow.drop(kUnchangedInFrames);
}

}  // namespace

void open_events(Flow& flow, const Input& input) {
  if (!operation_field(flow.contract)) return;
  if (flow.contract.takes_validated_rows) return reopen_validated_events(flow);
  const bool is_unpacked_by_hand =
      std::ranges::any_of(transformations_of(flow.contract), [](const Transformation& step) {
        return step.phase == Phase::Pre && step.is("json_extract sql derive");
      });
  const Envelope envelope(flow);
  if (!envelope.exists()) return open_flattened_events(flow);
  if (!is_unpacked_by_hand) EventReader(flow, input, envelope).run();
}

}  // namespace ingot::contract
