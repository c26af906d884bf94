#include "contract/rules/unchanged_values.h"

#include <regex>

#include "base/ranges.h"
#include "contract/rules/row_rules.h"
#include "duck/functions/debezium.h"

namespace ingot::contract {
namespace {

using namespace carried;

/// The columns for which the event has the placeholder, listed as in kUnchanged.
constexpr const char* kLeftOut = "_ingot_left_out";

bool names_column(const Value& spec, const std::string& column) {
  static const std::regex others("[^a-z0-9_]+");
  const auto words = [](const std::string& text) {
    return std::regex_replace(" " + lower(text) + " ", others, " ");
  };
  return words(spec.key + " " + spec.scalar).find(words(column)) != std::string::npos ||
         std::ranges::any_of(spec.items,
                             [&](const Value& item) { return names_column(item, column); });
}

bool is_read_by_step(const Contract& contract, const std::string& column) {
  return names_column(contract["source"]["query"], column) ||
         std::ranges::any_of(transformations_of(contract), [&](const Transformation& step) {
           return !step.is("trim lower upper select drop") && names_column(step.spec, column);
         });
}

ExprPtr listed_where(const Strings& columns,
                     const std::function<ExprPtr(const std::string&)>& applies) {
  return formula(
      "nullif(#1, '')",
      {sql::call("concat", mapped(columns, [&](const std::string& column) {
                   return sql::case_when({applies(column), list_entry(column), sql::string("")});
                 }))});
}

bool has_primary_key(const Flow& flow) {
  return std::ranges::all_of(flow.contract.primary_key,
                             [&](const std::string& key) { return flow.find(key); });
}

/// A window over each key's events, from the current one back in time.
sql::WindowSpec earlier_events(const Flow& flow) {
  const Contract& contract = flow.contract;
  Exprs terms;
  if (const Field* time = flow.find(time_field(contract).text()))
    terms.push_back(as_time(value_of(*time), time->type));
  if (const Field* sequence = flow.find(sequence_field(contract).text()))
    append(terms, {sql::try_cast(value_of(*sequence), Type("DECIMAL(38,0)")), value_of(*sequence)});
  const Exprs key = mapped(contract.primary_key,
                           [&](const std::string& part) { return flow.typed(*flow.find(part)); });
  return looking_back({key, concatenated(descending(terms), latest_first())});
}

// Tags each value: 'v' before a value, 'n' for NULL, and '?' if it is unknown, as after a delete.
ExprPtr tagged_value(const Flow& flow, const std::string& name) {
  const ExprPtr is_left_out = lists(kLeftOut, name);
  const ExprPtr tagged =
      formula("CASE WHEN NOT #1 THEN coalesce('v' || #2, 'n') WHEN #3 THEN '?' END",
              {is_left_out, value_of(name), flow.deletes()});
  const ExprPtr known = formula("CASE WHEN #1 THEN '?' ELSE #2 END", {flow.deletes(), tagged});
  return sql::case_when(
      {is_left_out, sql::over(sql::call("first_value", {known}), earlier_events(flow)), tagged});
}

std::pair<Check, ExprPtr> availability(const Contract& contract, const std::string& column) {
  const std::string name = column + "_is_available";
  const bool can_wait = contract.is_keyed() && !is_read_by_step(contract, column);
  const std::string fault =
      "the event leaves the value out, and no earlier event of the source has it";
  return {{name, rule_failed(name, can_wait ? fault + "; the key keeps the one it has" : fault),
           "completeness", can_wait ? "warning" : "error"},
          sql::negation(lists(kUnchanged, column))};
}

}  // namespace

Strings large_fields(const Contract& contract) {
  if (contract.primary_key.empty()) return {};
  const Strings always_there = concatenated(
      contract.primary_key, {contract["source"]["cdc_op_field"].text(), time_field(contract).text(),
                             sequence_field(contract).text()});
  return mapped(filtered(contract.fields,
                         [&](const ModelField& field) {
                           return !find_name(always_there, field.name) &&
                                  may_be_unchanged(field.type);
                         }),
                std::mem_fn(&ModelField::name));
}

void note_placeholders(Flow& flow, const Strings& fields,
                       const std::function<ExprPtr(const std::string&)>& text_of) {
  if (fields.empty()) return;
  flow.set({{kLeftOut, listed_where(fields, [&](const std::string& name) {
               return holds(sql::in_list(text_of(name),
                                         mapped(duck::unavailable_value_spellings(), sql::string)));
             })}});
}

void fill_in_values(Flow& flow, const Strings& fields) {
  if (fields.empty() || !has_primary_key(flow)) return;
  flow.set(mapped(
      fields, [&](const std::string& name) { return std::pair(name, tagged_value(flow, name)); }));
  Assignments values{{kUnchanged, listed_where(fields, [&](const std::string& name) {
                        return formula("coalesce(#1, '?') = '?' AND NOT #2",
                                       {value_of(name), flow.deletes()});
                      })}};
  for (const auto& name : fields)
    values.emplace_back(
        name, formula("CASE WHEN starts_with(#1, 'v') THEN substr(#1, 2) END", {value_of(name)}));
  flow.set(values);
  flow.check(
      mapped(fields, [&](const std::string& name) { return availability(flow.contract, name); }));
}

// A run sees only its own files, and an earlier run may have had a newer value. So a filled-in
// value is marked unchanged again, unless its key has a row in this run that is not good: such a
// row leaves no observation to take the value from.
void note_unchanged_values(Flow& flow, const Input& input) {
  const Contract& contract = flow.contract;
  if (!input.is_untracked || !flow.find_carried(kLeftOut) || !flow.find_carried(kUnchanged) ||
      !has_primary_key(flow))
    return;
  // A partition that names the row status lets the window see excluded rows too.
  const Exprs key = concatenated(
      mapped(contract.primary_key, [](const std::string& name) { return value_of(name); }),
      {sql::is_null(sql::name(kRowStatus))});
  const ExprPtr are_all_good = sql::equal(
      sql::over(sql::call("max", {sql::name(kRowStatus)}), {key}), status_number(RowStatus::Good));
  const Strings columns =
      filtered(mapped(contract.fields, std::mem_fn(&ModelField::name)),
               [&](const std::string& name) { return !is_read_by_step(contract, name); });
  if (columns.empty()) return;
  const ExprPtr left_out =
      listed_where(columns, [](const std::string& name) { return lists(kLeftOut, name); });
  flow.set({{kUnchanged, sql::case_when({are_all_good, left_out, sql::name(kUnchanged)})}});
}

}  // namespace ingot::contract
