#include "contract/steps/masking.h"

#include <regex>

#include "base/ranges.h"
#include "contract/steps/steps.h"
#include "files/formats/header.h"
#include "pii/masks.h"
#include "sql/print.h"
#include "sql/rewrite.h"

namespace ingot::contract {
namespace {

// Fills a slot of a mask's format, such as {last4}. Digits are preferred, as in a card or telephone
// number.
ExprPtr slot(const std::string& name, const ExprPtr& text) {
  if (name == "domain")
    return formula("CASE WHEN contains(#1, '@') THEN split_part(#1, '@', -1) ELSE '' END", {text});
  const ExprPtr count = sql::integer(name.back() - '0');
  const ExprPtr digits = formula("regexp_replace(#1, '[^0-9]', '', 'g')", {text});
  return sql::call(
      name.starts_with("first") ? "left" : "right",
      {formula("CASE WHEN length(#1) >= #2 THEN #1 ELSE #3 END", {digits, count, text}), count});
}

ExprPtr partly_hidden(const Value& format, const ExprPtr& text) {
  const std::string pattern = format.text();
  if (pattern.empty() || is_one_of(pattern, "email phone")) {
    return formula(
        "CASE WHEN contains(#1, '@') THEN left(#1, 1) || '***@' || split_part(#1, '@', -1) WHEN "
        "length(regexp_replace(#1, '[^0-9]', '', 'g')) >= 7 THEN '***-***-' || #2 "
        "WHEN length(#1) > 2 THEN left(#1, 1) || repeat('*', length(#1) - 2) || right(#1, 1) ELSE "
        "repeat('*', length(#1)) END",
        {text, slot("last4", text)});
  }
  const std::regex slots(R"(\{(domain|(?:first|last)[1-9])\})");
  Exprs parts;
  std::string rest = pattern;
  for (std::smatch match; std::regex_search(rest, match, slots); rest = match.suffix())
    append(parts, {sql::string(match.prefix()), slot(match[1], text)});
  return sql::case_when({sql::is_not_null(text),
                         sql::call("concat", concatenated(parts, {sql::string(rest)})),
                         sql::null()});
}

using Copies = std::vector<std::pair<std::string, std::string>>;

/// Whether a mask follows only copies of a value, or also what is computed from it.
enum class Following { Copies, ComputedValues };

// The names whose values flow into an expression. The arguments of a count and a window's order
// reveal no value, and are left out.
void collect_names(const sql::Expr& value, Strings& names) {
  if (sql::is_call(value, "count")) return;
  if (value.kind == sql::ExprKind::Name) append(names, value.path);
  for (const auto& argument : value.args) collect_names(*argument, names);
  for (const auto& item : value.kind == sql::ExprKind::Scalar ? value.query->items : Exprs())
    collect_names(*item, names);
}

/// Finds the select items that give a column, or a value that is computed from it, another name.
class Aliases final : public sql::Rewriter {
 public:
  explicit Aliases(Following following) : following_(following) {}

  QueryPtr query(const QueryPtr& node) override {
    for (const auto& item : node->items) {
      Strings names;
      if (following_ == Following::ComputedValues) collect_names(*item, names);
      if (item->kind == sql::ExprKind::Name) names = {item->path.back()};
      for (const auto& name : item->alias.empty() ? Strings() : names)
        found.emplace_back(name, item->alias);
      for (const auto& [from, to] :
           item->star ? item->star->rename : decltype(item->star->rename)())
        found.emplace_back(from.back(), to);
    }
    return Rewriter::query(node);
  }

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (!node->column_aliases.empty() && same_name(join(node->name, "."), kSource))
      throw invalid("a mask cannot follow a list of new names for the columns of source",
                    "Rename each column with AS.");
    return Rewriter::table(node);
  }

  Copies found;

 private:
  Following following_;
};

Copies computed_by_pivot(const Value& spec) {
  Copies found;
  for (const auto& column : spec["value_col value_cols"].texts()) {
    if (spec["aggs"].member(column).text(spec["agg"].text()).starts_with("count")) continue;
    for (const auto& value : spec["values pivot_values"].texts())
      found.emplace_back(column, pivoted_name(spec, column, value));
  }
  return found;
}

Copies computed_by_rollup(const Value& spec, const std::string& keys_column) {
  Exprs items = mapped(spec["aggregations"].members(), [](const Value& member) {
    return sql::aliased(expression_in(member), member.key);
  });
  if (spec["key_expr"]) items.push_back(sql::aliased(expression_in(spec["key_expr"]), keys_column));
  Aliases aliases(Following::ComputedValues);
  aliases.query(sql::select(items));
  return aliases.found;
}

Copies copies_in(const Transformation& step, Following following) {
  const Value& spec = step.spec;
  if (step.is("rename")) return renamings_in(spec);
  const auto into = [](const Value& sources, const std::string& to) {
    return mapped(sources.texts(), [&](const std::string& from) { return std::pair(from, to); });
  };
  if (step.is("coalesce split explode") || (step.is("map_values") && !spec["default"]))
    return into(spec["sources field"], spec["output field"].text());
  if (step.is("unpivot"))
    return into(spec["value_vars value_cols"], spec["value_field"].text("value"));
  if (step.is("rollup")) {
    const std::string keys = spec["rollup_keys_column"].text("_lakelogic_rollup_keys");
    return concatenated(into(spec["keys"], keys), following == Following::ComputedValues
                                                      ? computed_by_rollup(spec, keys)
                                                      : Copies());
  }
  if (following == Following::ComputedValues && step.is("pivot")) return computed_by_pivot(spec);
  if (following == Following::ComputedValues && step.is("map_values bucket json_extract date_diff"))
    return step.is("map_values")  ? into(spec["field"], spec["output field"].text())
           : step.is("date_diff") ? concatenated(into(spec["from_col"], spec["field"].text()),
                                                 into(spec["to_col"], spec["field"].text()))
                                  : into(spec["source"], spec["field"].text());
  Aliases aliases(following);
  if (step.is("sql")) spec.blame([&] { aliases.query(query_in(spec)); });
  if (step.is("derive"))
    aliases.query(sql::select(
        {sql::aliased(expression_in(spec.need("sql_duckdb sql")), spec["field"].text())}));
  return aliases.found;
}

/// The names that steps copy a field's values to.
Strings later_names(const Contract& contract, const ModelField& field, Following following) {
  Strings names{files::loose_key(field.name)};
  for (const auto& step : transformations_of(contract)) {
    const Copies copies = copies_in(step, following);
    for (size_t known = 0; known < names.size(); ++known) {
      for (const auto& [from, to] : copies) {
        if (names[known] == files::loose_key(from) && !contains(names, files::loose_key(to)))
          names.push_back(files::loose_key(to));
      }
    }
  }
  names.erase(names.begin());
  // A field that says `pii: false` is declared harmless, though a copy is not.
  if (following == Following::ComputedValues) {
    const Strings copies = later_names(contract, field, Following::Copies);
    std::erase_if(names, [&](const std::string& name) {
      const ModelField* own = contract.field(name);
      return own && !own->spec["pii"].flag(true) && !contains(copies, name);
    });
  }
  return names;
}

bool reaches(const Contract& contract, const ModelField& field, const std::string& column,
             Following following) {
  return (!field.former_name().empty() &&
          files::loose_key(column) == files::loose_key(field.former_name())) ||
         contains(later_names(contract, field, following), files::loose_key(column));
}

Following stored_following(const Contract& contract) {
  return contract.masks_computed_values ? Following::ComputedValues : Following::Copies;
}

// A copy of a field inherits its mask, unless it declares its own.
const ModelField* mask_for(const Contract& contract, const std::string& column) {
  const ModelField* own = declared_as(contract, column);
  if (own && own->spec["masking"]) return is_masked(*own) ? own : nullptr;
  for (const auto& field : contract.fields) {
    if (is_masked(field) && reaches(contract, field, column, stored_following(contract)))
      return &field;
  }
  return nullptr;
}

bool is_masked_for_this_user(const ModelField& field) {
  const Strings groups = mapped(split(contract_variable("USER_GROUPS"), ','),
                                [](const std::string& group) { return std::string(trim(group)); });
  return field.spec["masking"] &&
         std::ranges::none_of(field.spec["security_groups"].texts(),
                              [&](const std::string& group) { return contains(groups, group); });
}

bool is_personal(const ModelField& field) {
  return field.spec["masking"] || field.spec["security_groups"] || field.spec["pii"].flag(false) ||
         field.spec["phi"].flag(false) || field.spec["sensitive"].flag(false);
}

const ModelField* personal_field_in(const Contract& contract, const std::string& column) {
  if (const ModelField* own = declared_as(contract, column); own && is_personal(*own)) return own;
  const auto copied = std::ranges::find_if(contract.fields, [&](const ModelField& field) {
    return is_personal(field) && reaches(contract, field, column, Following::ComputedValues);
  });
  return copied == contract.fields.end() ? nullptr : &*copied;
}

ExprPtr mask_of(const ModelField& declared, const Field& column, const ExprPtr& value) {
  const Value& masking = declared.spec["masking"];
  const std::string kind =
      masking ? masking.choice("redact nullify hash encrypt partial") : "redact";
  if (kind == "encrypt" && contract_variable(pii::kKeyVariable).empty())
    throw masking.error("there is no key to encrypt with", "Set INGOT_PII_KEY.");
  const ExprPtr text = as_text(value, column.type);
  if (kind == "nullify") return sql::cast(sql::null(), column.type.storable());
  if (kind == "redact")
    return formula("CASE WHEN #1 IS NOT NULL THEN '***REDACTED***' END", {value});
  if (kind == "partial") return partly_hidden(declared.spec["masking_format"], text);
  return sql::call(kind == "hash" ? pii::kMaskByHash : pii::kMaskByEncryption,
                   {text, sql::string(pii::secret_check(kind == "hash" ? pii::kSaltVariable
                                                                       : pii::kKeyVariable))});
}

}  // namespace

bool is_masked(const ModelField& field) {
  return !field.is_masked_on_reading && is_masked_for_this_user(field);
}

bool has_masks(const Contract& contract) {
  return std::ranges::any_of(contract.fields, is_masked_for_this_user);
}

Contract storing(Contract contract, StoredMasks stored) {
  for (ModelField& field : contract.fields)
    field.is_masked_on_reading =
        stored == StoredMasks::None ||
        (stored == StoredMasks::WithoutGroups && field.spec["security_groups"]);
  return contract;
}

std::vector<catalog::ContractMask> masks_on_reading(const Contract& contract, const Fields& columns,
                                                    Rows rows) {
  const std::vector<ModelField> personal = filtered(contract.fields, is_personal);
  if (personal.empty()) return {};
  // What may hold any field's value is for those who may see them all.
  catalog::ContractMask others{.groups = personal[0].spec["security_groups"].texts()};
  for (const ModelField& field : personal)
    std::erase_if(others.groups, [&](const std::string& group) {
      return !contains(field.spec["security_groups"].texts(), group);
    });
  std::vector<catalog::ContractMask> masks;
  for (const Field& column : columns) {
    const ModelField* field = personal_field_in(contract, column.name);
    if (field || declared_as(contract, column.name)) others.clear_columns.push_back(column.name);
    if (!field || (rows == Rows::Output && mask_for(contract, column.name))) continue;
    const bool has_mask = field->spec["masking"] || column.type.is_text();
    masks.push_back({column.name,
                     {},
                     has_mask ? sql::to_sql(mask_of(*field, column, sql::name(column.name))) : "",
                     field->spec["security_groups"].texts(),
                     rows == Rows::Output && is_masked_for_this_user(*field)});
  }
  if (rows == Rows::Raw) return concatenated(masks, {others});
  const bool is_quarantine = std::ranges::count(columns, "_source_text", &Field::name) > 0;
  if (has_masks(contract) || !is_quarantine) return masks;
  // A quarantine quotes malformed lines.
  return concatenated(masks,
                      {{"_source_text", {}, "", others.groups},
                       {"_lakelogic_errors",
                        {},
                        "list_transform(_lakelogic_errors, lambda _e: CASE WHEN starts_with(_e, "
                        "'Malformed line') THEN 'Malformed line' ELSE _e END)",
                        others.groups}});
}

ExprPtr masked(const Contract& contract, const Field& column, const ExprPtr& value) {
  const ModelField* field = mask_for(contract, column.name);
  if (!field) return value;
  const Value& masking = field->spec["masking"];
  const std::string kind = masking.choice("redact nullify hash encrypt partial");
  if (contract.is_keyed() &&
      (find_name(contract.primary_key, field->name) ||
       find_name(contract.primary_key, column.name)) &&
      !is_one_of(kind, "hash encrypt"))
    throw masking.error("this mask would make keys equal", "Mask a key with hash or encrypt.");
  return mask_of(*field, column, value);
}

std::string masking_signature(const Contract& contract) {
  std::string signature;
  for (const auto& field : filtered(contract.fields, is_masked))
    signature += field.name + field.spec["masking"].text() + field.spec["masking_format"].text() +
                 pii::secret_check(pii::kSaltVariable) + pii::secret_check(pii::kKeyVariable) +
                 join(later_names(contract, field, stored_following(contract)), " ");
  return signature;
}

}  // namespace ingot::contract
