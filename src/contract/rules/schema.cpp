#include "contract/rules/schema.h"

#include "base/ranges.h"
#include "contract/rules/outputs.h"
#include "contract/rules/row_rules.h"
#include "contract/rules/validation.h"
#include "files/formats/header.h"

namespace ingot::contract {
namespace {

using namespace carried;

bool is_never_unknown(const Contract& contract, const std::string& name) {
  const Strings changes{contract["source"]["cdc_op_field"].text(), time_field(contract).text(),
                        sequence_field(contract).text()};
  return name.starts_with("_lakelogic_") || name.starts_with("_upstream_") ||
         is_one_of(name, "rn _row_number __index_level_0__") ||
         find_name(lineage_columns(contract), name) || find_name(changes, name);
}

// The table has the columns of all files, so each row lists those that its own file had.
ExprPtr was_in_file(const Flow& flow, const std::string& name) {
  const Field* column = flow.find(name);
  if (!column || !flow.origins.contains(column->name)) return sql::boolean(column != nullptr);
  return formula("coalesce(contains(#1, #2), true)",
                 {sql::name(kFileColumns),
                  sql::string("|" + files::loose_key(flow.origins.at(column->name)) + "|")});
}

void reject_for(Flow& flow, const std::string& rule, const std::string& message, Strings names,
                const std::function<ExprPtr(const std::string&)>& applies) {
  if (names.empty()) return;
  std::ranges::sort(names);
  const Exprs listed = mapped(names, [&](const std::string& name) {
    return sql::case_when({applies(name), sql::string(name), sql::null()});
  });
  const ExprPtr fails = sql::all_of({has_status(RowStatus::Good), sql::negation(flow.deletes()),
                                     sql::any_of(mapped(names, applies))});
  const ExprPtr reason =
      formula("concat_ws(#1, #2, #3 || #4)",
              {sql::string(kSeparator), sql::name(kReasons), sql::string(message),
               sql::call("concat_ws", concatenated({sql::string(", ")}, listed))});
  flow.set({{kReasons, sql::case_when({fails, reason, sql::name(kReasons)})}});
  flow.check({{{rule, "", "schema"}, sql::negation(fails)}});
}

/// The top-level member names in struct<a:int,b:struct<...>>.
Strings members_of(const std::string& type) {
  Strings names(1);
  int depth = 0;
  bool is_name = true;
  for (const char c : type.substr(type.find('<') + 1)) {
    depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
    if (depth == 0 && c == ',') names.emplace_back();
    is_name = depth == 0 && (c == ',' || (is_name && c != ':'));
    if (is_name && c != ',' && c != ' ') names.back() += c;
  }
  return filtered(names, [](const std::string& name) { return !name.empty(); });
}

void check_struct(Flow& flow, const ModelField& field) {
  const Field* found = flow.find(field.name);
  if (!found || !field.type_name.starts_with("struct<")) return;
  const ExprPtr json =
      sql::try_cast(sql::call("lower", {as_text(value_of(*found), found->type)}), Type("JSON"));
  const ExprPtr has_value = sql::is_not_null(value_of(*found));
  reject_for(flow, field.name + "_members",
             "Struct '" + field.name + "' is missing declared member(s): ",
             members_of(field.type_name), [&](const std::string& member) {
               return formula("#1 AND NOT coalesce(list_contains(json_keys(#2), #3), false)",
                              {has_value, json, sql::string(member)});
             });
}

// Renames columns to the model's spelling, such as "Order ID" to order_id.
void respell(Flow& flow) {
  const auto spelling = [&](const Field& column) {
    const ModelField* field = flow.contract.field(column.name);
    return field && *flow.find(field->name) == column ? field->name : column.name;
  };
  if (std::ranges::any_of(flow.columns(),
                          [&](const Field& column) { return spelling(column) != column.name; }))
    flow.keep(mapped(flow.columns(), [&](const Field& column) {
      return std::pair(spelling(column), value_of(column));
    }));
}

}  // namespace

Drift apply_schema(Flow& flow) {
  const Contract& contract = flow.contract;
  const bool is_strict = contract.policy("evolution") == "strict";
  const bool rejects_unknown = contract.policy("unknown_fields") == "quarantine";
  if (contract.fields.empty()) return {};
  respell(flow);
  const Strings later = made_later(contract);
  const Strings expected = filtered(
      mapped(contract.fields, std::mem_fn(&ModelField::name)), [&](const std::string& name) {
        return !find_name(later, name) && !find_name(history_columns(contract), name) &&
               !is_never_unknown(contract, name);
      });
  const Drift drift{
      filtered(expected, [&](const std::string& name) { return !flow.find(name); }),
      filtered(mapped(flow.columns(), std::mem_fn(&Field::name)), [&](const std::string& name) {
        return !contract.field(name) && !is_never_unknown(contract, name);
      })};
  // With an SQL step after validation, the model describes that step's output, not its input.
  const bool has_late_sql = std::ranges::any_of(
      transformations_of(contract),
      [](const Transformation& step) { return step.phase == Phase::Post && step.is("sql"); });
  if (is_strict && !has_late_sql)
    reject_for(flow, "missing_fields", "Missing fields: ", expected,
               [&](const std::string& name) { return sql::negation(was_in_file(flow, name)); });
  if (rejects_unknown && !has_late_sql)
    reject_for(flow, "unknown_fields", "Unknown fields present: ", drift.unknown,
               [&](const std::string& name) { return was_in_file(flow, name); });
  for (const auto& field : contract.fields) check_struct(flow, field);
  contract["model"].blame([&] {
    flow.cast(contract.fields);
    if (!has_late_sql) add_missing_fields(flow, later);
  });
  return drift;
}

void add_missing_fields(Flow& flow, const Strings& later) {
  Assignments values;
  for (const auto& field : flow.contract.fields) {
    if (!flow.find(field.name) && !find_name(later, field.name) &&
        !find_name(history_columns(flow.contract), field.name))
      values.emplace_back(
          field.name, sql::cast(sql::null(), field.type.is_known() ? field.type : Type("VARCHAR")));
  }
  flow.set(values);
}

Fields final_columns(const Flow& flow) {
  const Contract& contract = flow.contract;
  Fields columns = flow.columns();
  if (!contract.fields.empty() && !flow.has_own_columns &&
      contract.policy("unknown_fields") == "drop") {
    columns.clear();
    for (const auto& field : contract.fields)
      append(columns, flow.find(field.name) ? Fields{*flow.find(field.name)} : Fields());
    append(columns, filtered(flow.columns(), [&](const Field& column) {
             return column.name.starts_with("_upstream_") && !contract.field(column.name);
           }));
  }
  Strings generated = concatenated(lineage_columns(contract), history_columns(contract));
  const Value& operation = contract["source"]["cdc_op_field"];
  if (!contract.keeps_cdc_fields && operation && contract.is_keyed())
    append(generated, filtered(Strings{operation.text(), time_field(contract).text(),
                                       sequence_field(contract).text()},
                               [&](const std::string& name) { return !contract.field(name); }));
  return filtered(columns, [&](const Field& column) { return !find_name(generated, column.name); });
}

// Files from before a rename have the old name, and those after it the new one.
void merge_former_names(Flow& flow) {
  for (const auto& field : flow.contract.fields) {
    const Field* found = field.former_name().empty() ? nullptr : flow.find(field.former_name());
    if (!found) continue;
    const Field former = *found;
    ExprPtr value = value_of(former);
    const Field* present = flow.find(field.name);
    const std::string name = present ? present->name : field.name;
    if (present && present->type == former.type) {
      value = sql::call("coalesce", {value_of(*present), value});
    } else if (present) {
      value = sql::call("coalesce",
                        {as_text(value_of(*present), present->type), as_text(value, former.type)});
    }
    flow.keep(
        mapped(filtered(flow.columns(), [&](const Field& column) { return column.name != name; }),
               [&](const Field& column) {
                 return column == former ? std::pair(name, value)
                                         : std::pair(column.name, value_of(column));
               }));
    flow.origins.erase(name);
  }
}

}  // namespace ingot::contract
