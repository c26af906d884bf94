#include "base/ranges.h"
#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"
#include "sql/token_pass.h"

namespace ingot::sql::dialects::snowflake {
namespace {

ExprPtr step_to_key(const ExprPtr& key) {
  if (key->kind == ExprKind::String)
    return string(".\"" + replace_all(key->text, "\"", "\"\"") + "\"");
  return expand(R"('."' || replace(#1, '"', '""') || '"')", {key});
}

ExprPtr step_to(const Operand& index) {
  if (index.type.is_text()) return step_to_key(index.value);
  if (integer_value(*index.value)) return string("[" + index.value->text + "]");
  if (!index.type.is_json()) return expand("'[' || #1 || ']'", {converted(index, Type("BIGINT"))});
  return expand("CASE WHEN _variant_type(#1) = 'VARCHAR' THEN #2 ELSE '[' || #3 || ']' END",
                {index.value, step_to_key(as_text(index)), converted(index, Type("BIGINT"))});
}

// Constant steps join into one path, so that the document is searched once.
ExprPtr variant_at(const ExprPtr& variant, const ExprPtr& step) {
  const bool continues = is_call(*variant, "_variant_at") && variant->args.size() == 2 &&
                         variant->args[1]->kind == ExprKind::String &&
                         step->kind == ExprKind::String;
  return call("_variant_at",
              continues ? Exprs{variant->args[0], string(variant->args[1]->text + step->text)}
                        : Exprs{variant, step});
}

Exprs variants_from(Site& site, size_t first) {
  Exprs variants;
  for (size_t i = first; i < site.arity(); ++i) variants.push_back(as_variant(operand(site, i)));
  return variants;
}

}  // namespace

ExprPtr element_of(Site& site) {
  const Operand container = operand(site, 0);
  if (const Expr& written = *site.original().args[1]; is_call(written, marker::kKey)) {
    // Text is not a variant, but DuckDB reads it as JSON.
    const ExprPtr variant =
        container.type.is_text() ? cast(container.value, Type("JSON")) : as_variant(container);
    return variant_at(variant, step_to_key(written.args[0]));
  }
  if (container.type.is_json()) return variant_at(container.value, step_to(operand(site, 1)));
  if (!container.type.is_list()) return expand("(#1)[#2]", site.args());
  const ExprPtr index = argument_of_kind(site, 1, 'i');
  if (!index) throw site.refusal("needs a number as the index of an array");
  return expand("list_extract(#1, CASE WHEN #2 >= 0 THEN #2 + 1 END)", {container.value, index});
}

ExprPtr field_of(Site& site) {
  if (!site.may_hold_json() || !site.type(0).is_json()) return nullptr;
  return variant_at(site.arg(0), step_to_key(string(site.original().text)));
}

ExprPtr parse_json(Site& site) {
  const std::string parameter = site.arity() > 1 ? site.constant_text(1, "parameter") : "s";
  if (!is_one_of(parameter, "d s")) throw site.refusal("takes the parameter 'd' or 's'");
  const ExprPtr parsed = call("_parse_json", {site.arg(0), boolean(same_name(parameter, "d"))});
  return is_call(site.original(), "try_parse_json") ? call("try", {parsed}) : parsed;
}

ExprPtr type_name(Site& site) {
  const Operand from = operand(site, 0);
  if (from.type.is_json()) return call("_variant_type", {from.value});
  if (from.type.digits() || from.type.is_nested())
    site.warn(
        "TYPEOF gives DuckDB's name for the type of a value that is not a variant; for "
        "Snowflake's, cast the value to VARIANT");
  return site.node();
}

// Dates, times and binary values become text in a variant, so their type is named before that.
ExprPtr type_name_in_variant(Site& site) {
  const Operand from = operand(site, 0);
  const std::string name = is_instant(from.type)        ? "TIMESTAMP_LTZ"
                           : from.type.is_timestamp()   ? "TIMESTAMP_NTZ"
                           : from.type.name() == "BLOB" ? "BINARY"
                                                        : from.type.name();
  if (!is_one_of(name, "TIMESTAMP_LTZ TIMESTAMP_NTZ BINARY DATE TIME"))
    return call("_variant_type", {as_variant(from)});
  return case_when({is_not_null(from.value), string(name), null()});
}

// $.a, /a, an index and a list are DuckDB's paths, which no Snowflake path can be mistaken for.
ExprPtr text_at_duckdb_path(Site& site) {
  const Expr& path = *site.original().args[1];
  const bool is_rooted =
      path.kind == ExprKind::String && (path.text == "$" || path.text.starts_with("$.") ||
                                        path.text.starts_with("$[") || path.text.starts_with('/'));
  return is_rooted || integer_value(path) || is_call(path, "list_value") ? site.node() : nullptr;
}

ExprPtr construct_object(Site& site) {
  if (site.arity() % 2 != 0) throw site.refusal("needs keys and values in pairs");
  if (site.arity() == 0) return expand("'{}'::JSON", {});
  const bool keeps_null = is_call(site.original(), "object_construct_keep_null");
  Exprs members{string(",")};
  for (size_t i = 0; i < site.arity(); i += 2) {
    const ExprPtr key = as_text(operand(site, i));
    const ExprPtr value = as_variant(operand(site, i + 1));
    members.push_back(
        member_text(key, keeps_null ? expand("coalesce(#1::VARCHAR, 'null')", {value}) : value));
  }
  return object_of(call("concat_ws", members));
}

ExprPtr construct_array(Site& site) {
  const Exprs variants = variants_from(site, 0);
  if (variants.empty() || !is_call(site.original(), "array_construct_compact"))
    return array_of(variants);
  return expand("_parse_json('[' || #1 || ']', true)",
                {call("concat_ws", concatenated({string(",")}, variants))});
}

// OBJECT_PICK also takes its keys in one array.
ExprPtr choose_members(Site& site) {
  const bool has_array = site.arity() == 2 && !site.type(1).is_text();
  const Exprs keys = variants_from(site, 1);
  return call(
      "_object_members",
      {site.arg(0), has_array ? expand("coalesce(_variant_array(#1), '[]')", keys) : array_of(keys),
       boolean(is_call(site.original(), "object_pick"))});
}

ExprPtr sort_array(Site& site) {
  const Operand array = operand(site, 0);
  // Text such as 'DESC' is DuckDB's form.
  if (site.arity() > 1 && site.type(1).is_text()) return site.node();
  const ExprPtr ascends =
      site.arity() > 1 ? converted(operand(site, 1), Type("BOOLEAN")) : boolean(true);
  const ExprPtr nulls_first =
      site.arity() > 2 ? converted(operand(site, 2), Type("BOOLEAN")) : negation(ascends);
  if (!array.type.is_list() || array.type.name().find("JSON") != std::string::npos)
    return expand("_array_list(_array_sort(#1, #2, #3))",
                  {as_variant(array), ascends, nulls_first});
  return expand(
      "list_sort(#1, CASE WHEN #2 THEN 'ASC' WHEN NOT #2 THEN 'DESC' END, CASE WHEN #3 THEN 'NULLS "
      "FIRST' WHEN NOT #3 THEN 'NULLS LAST' END)",
      {array.value, ascends, nulls_first});
}

ExprPtr exact_number_in(Site& site) {
  const auto digits = [&](size_t index, int otherwise) {
    const auto given =
        index < site.arity() ? integer_value(*site.original().args[index]) : otherwise;
    if (!given) throw site.refusal("needs constants as its precision and scale");
    return static_cast<int>(*given);
  };
  const ExprPtr text =
      expand("CASE WHEN _variant_type(#1) IN ('INTEGER', 'DECIMAL') THEN _variant_text(#1) END",
             {site.arg(0)});
  return cast(text, Type::decimal({digits(1, 38), digits(2, 0)}));
}

}  // namespace ingot::sql::dialects::snowflake
